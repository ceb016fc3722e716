//! The dialect's attributes, other than enums, metadata and debug information.

use rappel_core::prelude::fields::SymbolName;
use rappel_core::prelude::*;

use super::constraints::FloatAttr;
use super::enums::{FlagBehavior, ModRef, ProfileFormat};
use super::metadata::params::{Flag, Integer, ListOf, U32, U64};
use super::metadata::params::{parse_list, print_list};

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
        syntax (parse_range, print_range)
    }

    /// The bounds of `vscale` within a function.
    VScaleRange = "llvm.vscale_range" {
        params { min as "minRange": Integer, max as "maxRange": Integer }
        format "`<` struct(params) `>`"
    }

    /// Features of the processor that are on (`"+name"`) or off (`"-name"`).
    TargetFeatures<'a> = "llvm.target_features" {
        params { features: &'a [Attr] }
        syntax (parse_features, print_features)
        verify features_are_signed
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
        verify flag_suits_key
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
        syntax (parse_libraries, print_libraries)
    }
}

fn parse_range(p: &mut Parser) -> Result<Attr> {
    p.enclosed("<", ">", |p| {
        let (ctx, loc) = (p.ctx, p.loc());
        let Some(width) = p.ty()?.integer_width(ctx) else { bail!(at loc, "a range must have an integer type") };
        let mut bound = || {
            p.expect(",")?;
            // Any integer is taken, and wrapped to the range's width.
            let (loc, wide) = (p.loc(), p.attr_of_type(ctx.integer_type(width.max(128) + 1))?);
            let Some(value) = wide.as_big_int(ctx) else { bail!(at loc, "expected an integer") };
            Ok(ctx.big_int(ctx.integer_type(width), value))
        };
        Ok(ConstantRange { lower: bound()?, upper: bound()? }.intern(ctx))
    })
}

fn print_range(p: &mut Printer, range: ConstantRange) {
    let (ctx, ty) = (p.ctx, range.lower.ty(p.ctx).unwrap_or_default());
    p.text("<").ty(ty);
    for bound in [range.lower, range.upper] {
        let value = bound.as_big_int(ctx).unwrap_or_default();
        p.text(", ").text(&if ty == Type::I1 { -value } else { value }.to_string());
    }
    p.text(">");
}

fn parse_features(p: &mut Parser) -> Result<Attr> {
    let features: Vec<Attr> = p.enclosed("<", ">", |p| p.list("[", "]", |p| p.string().map(Attr::from)))?;
    Ok(TargetFeatures { features: &features }.intern(p.ctx))
}

fn print_features(p: &mut Printer, attr: TargetFeatures) {
    p.text("<[").separated(attr.features, |p, &feature| _ = p.attr(feature)).text("]>");
}

fn features_are_signed(ctx: &Context, attr: TargetFeatures) -> Result<()> {
    for feature in attr.features.iter().filter_map(|feature| feature.as_string()) {
        let is_valid = matches!(feature.bytes(ctx), [b'+' | b'-', name @ ..] if !name.contains(&b','));
        ensure!(is_valid, "the feature \"{}\" must start with `+` or `-`, and hold no comma", feature.text(ctx));
    }
    Ok(())
}

fn parse_libraries(p: &mut Parser) -> Result<Attr> {
    let libraries = p.enclosed("<", ">", parse_list::<Name>)?;
    Ok(DependentLibraries { libraries: libraries.as_array(p.ctx).unwrap_or_default() }.intern(p.ctx))
}

fn print_libraries(p: &mut Printer, attr: DependentLibraries) {
    let libraries = p.ctx.array(attr.libraries);
    print_list::<Name>(p.text("<"), libraries);
    p.text(">");
}

fn flag_suits_key(ctx: &Context, ModuleFlag { key, value, .. }: ModuleFlag) -> Result<()> {
    let (is_valid, wanted) = match key.bytes(ctx) {
        b"CG Profile" => (
            fields::all_items(ctx, value, |item| item.is::<CgProfileEntry>(ctx)),
            "an array of `#llvm.cgprofile_entry`",
        ),
        b"ProfileSummary" => (value.is::<ProfileSummary>(ctx), "a `#llvm.profile_summary`"),
        _ => (value.is_integer(ctx) || value.as_string().is_some(), "an integer or a string"),
    };
    ensure!(is_valid, "the value of the flag \"{}\" must be {wanted}", key.text(ctx));
    Ok(())
}
