//! The dialect's attributes, other than enums, metadata and debug information.

use rappel_core::prelude::fields::SymbolName;
use rappel_core::prelude::*;

use super::constraints::FloatAttr;
use super::enums::{FlagBehavior, ModRef, ProfileFormat};
use super::metadata::params::{Flag, Integer, ListOf, U32, U64};

attributes! {
    /// An address space of LLVM, as a memory space.
    AddressSpace = "llvm.address_space" {
        params { space: U32 }
        format "`<` $space `>`"
    }

    /// What a function or a call may do to each kind of memory.
    MemoryEffects = "llvm.memory_effects" {
        params {
            other: ModRef,
            arg_mem as "argMem": ModRef,
            inaccessible_mem as "inaccessibleMem": ModRef,
            errno_mem as "errnoMem": ModRef,
            target_mem0 as "targetMem0": ModRef,
            target_mem1 as "targetMem1": ModRef,
        }
        format "`<` struct(params) `>`"
    }

    /// The integers from `lower` up to, but without, `upper`. It may wrap around.
    ConstantRange = "llvm.constant_range" {
        params { lower: Integer, upper: Integer }
    }

    /// The bounds of `vscale` within a function.
    VScaleRange = "llvm.vscale_range" {
        params { min as "minRange": Integer, max as "maxRange": Integer }
        format "`<` struct(params) `>`"
    }

    /// Features of the processor that are on (`"+name"`) or off (`"-name"`).
    TargetFeatures<'a> = "llvm.target_features" {
        params { features: &'a [Attr] }
    }

    /// The machine that a module is for.
    Target<'a> = "llvm.target" {
        params { triple: Name, chip: Name, features: Option<Is<TargetFeatures<'a>>> }
        format "`<` struct(params) `>`"
    }

    /// An undefined value within a constant.
    UndefAttr = "llvm.undef" {}

    /// A poison value within a constant.
    PoisonAttr = "llvm.poison" {}

    /// A value of all zeros within a constant.
    ZeroAttr = "llvm.zero" {}

    /// A stand-in for a function that is within the same shared object.
    DsoLocalEquivalentAttr = "llvm.dso_local_equivalent" {
        params { symbol: SymbolName }
        format "$symbol"
    }

    /// The number by which a block's address is taken.
    BlockTagAttr = "llvm.blocktag" {
        params { id: U32 }
        format "`<` struct(params) `>`"
    }

    /// A tagged block of a function.
    BlockAddressAttr = "llvm.blockaddress" {
        params { function: SymbolName, tag: Is<BlockTagAttr> }
        format "`<` struct(params) `>`"
    }

    /// The type that an OpenCL kernel mostly computes with.
    VecTypeHint = "llvm.vec_type_hint" {
        params { hint: Type, is_signed: Flag = false }
        format "`<` struct(params) `>`"
    }

    /// The size of a GPU workgroup's buffer that is passed as an argument.
    WorkgroupAttribution = "llvm.mlir.workgroup_attribution" {
        params { count: Integer, element: Type }
        format "`<` $count `,` $element `>`"
    }

    /// How many bytes can be read at a pointer.
    Dereferenceable = "llvm.dereferenceable" {
        params { bytes: U64, may_be_null as "mayBeNull": Flag = false }
        format "`<` struct(params) `>`"
    }

    /// A fact about a module that linking keeps.
    ModuleFlag = "llvm.mlir.module_flag" {
        params { behavior: FlagBehavior, key: Name, value: Attr }
        format "`<` $behavior `,` $key `,` $value `>`"
    }

    /// How often one function called another in a profile.
    CgProfileEntry = "llvm.cgprofile_entry" {
        params { from: Option<SymbolName>, to: Option<SymbolName>, count: U64 }
        format "`<` struct(params) `>`"
    }

    /// One percentile of a profile's counts.
    ProfileSummaryDetailed = "llvm.profile_summary_detailed" {
        params { cut_off: U32, min_count: U64, num_counts: U32 }
        format "`<` struct(params) `>`"
    }

    /// The totals of a profile.
    ProfileSummary<'a> = "llvm.profile_summary" {
        params {
            format: ProfileFormat,
            total_count: U64,
            max_count: U64,
            max_internal_count: U64,
            max_function_count: U64,
            num_counts: U64,
            num_functions: U64,
            is_partial_profile: Option<U64>,
            partial_profile_ratio: Option<FloatAttr>,
            detailed_summary: ListOf<'a, Is<ProfileSummaryDetailed>>,
        }
        format "`<` struct(params) `>`"
    }

    /// Libraries that the linker is to add.
    DependentLibraries<'a> = "llvm.dependent_libraries" {
        params { libraries: &'a [Attr] }
    }
}
