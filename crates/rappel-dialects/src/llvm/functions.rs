//! Functions.

use rappel_core::prelude::fields::{Dictionaries, SymbolName, SymbolRef};
use rappel_core::prelude::*;

use super::attributes::{MemoryEffects, TargetFeatures, VScaleRange, VecTypeHint};
use super::constraints::FunctionType;
use super::enums::{CConv, FramePointer, Linkage, UnnamedAddr, UnwindTable, Visibility};
use super::types::Function;

ops! {
    /// Defines a function or, without a body, declares one.
    Func<'a> = "llvm.func" {
        attrs {
            sym_name: Name,
            function_type: FunctionType,
            sym_visibility: Option<Name>,
            arg_attrs: Option<Dictionaries>,
            res_attrs: Option<Dictionaries>,
            linkage: Linkage = Linkage::External,
            visibility as "visibility_": Visibility = Visibility::Default,
            unnamed_addr: UnnamedAddr where absent(UnnamedAddr::None),
            cconv as "CConv": CConv = CConv::C,
            dso_local: Unit,
            comdat: Option<SymbolRef>,
            section: Option<Name>,
            alignment: Option<u64>,
            personality: Option<SymbolName>,
            garbage_collector as "garbageCollector": Option<Name>,
            passthrough: Option<&'a [Attr]>,
            function_entry_count: Option<u64>,
            memory_effects: Option<Is<MemoryEffects>>,
            convergent: Unit,
            no_inline: Unit,
            always_inline: Unit,
            inline_hint: Unit,
            no_unwind: Unit,
            will_return: Unit,
            optimize_none: Unit,
            frame_pointer: Option<FramePointer>,
            uwtable_kind: Option<UnwindTable>,
            vscale_range: Option<Is<VScaleRange>>,
            target_cpu: Option<Name>,
            tune_cpu: Option<Name>,
            target_features: Option<Is<TargetFeatures<'a>>>,
            reciprocal_estimates: Option<Name>,
            prefer_vector_width: Option<Name>,
            no_infs_fp_math: Option<bool>,
            no_nans_fp_math: Option<bool>,
            no_signed_zeros_fp_math: Option<bool>,
            denormal_fp_math: Option<Name>,
            denormal_fp_math_f32: Option<Name>,
            fp_contract: Option<Name>,
            instrument_function_entry: Option<Name>,
            instrument_function_exit: Option<Name>,
            arm_streaming: Unit,
            arm_locally_streaming: Unit,
            arm_streaming_compatible: Unit,
            arm_new_za: Unit,
            arm_in_za: Unit,
            arm_out_za: Unit,
            arm_inout_za: Unit,
            arm_preserves_za: Unit,
            vec_type_hint: Option<Is<VecTypeHint>>,
            work_group_size_hint: Option<&'a [i32]>,
            reqd_work_group_size: Option<&'a [i32]>,
            intel_reqd_sub_group_size: Option<u32>,
        }
        regions { body }
        traits [Function, Symbol, Isolated, AffineScope, AllocationScope]
    }
}

impl Func<'_> {
    pub fn signature(self, ctx: &Context) -> Function<'_> {
        self.function_type.get(ctx).unwrap_or_default()
    }
}
