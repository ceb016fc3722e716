//! Functions.

use rappel_core::prelude::fields::{Dictionaries, SymbolName, SymbolRef};
use rappel_core::prelude::*;
use rappel_core::verify::check_function;

use super::attributes::{MemoryEffects, TargetFeatures, VScaleRange, VecTypeHint};
use super::constraints::FunctionType;
use super::control::{BlockTag, LandingPad, Resume};
use super::enums::{CConv, FramePointer, Linkage, UnnamedAddr, UnwindTable, Visibility};
use super::module::check_comdat;
use super::symbol_syntax::{parse_func, print_func};
use super::types::Function;
use super::types::is_compatible;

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
        syntax (parse_func, print_func)
        verify check_func
    }
}

impl Func<'_> {
    /// The parts of its type.
    pub fn signature(self, ctx: &Context) -> Function<'_> {
        self.function_type.get(ctx).unwrap_or_default()
    }
}

fn check_func(cx: &Verifier, op: Func) -> Result<()> {
    let signature = op.signature(cx.ctx);
    check_function(cx, signature.inputs, signature.value_result(cx.ctx).as_slice())?;
    if let Some(&ty) = signature.inputs.iter().chain([&signature.result]).find(|&&ty| !is_compatible(cx.ctx, ty)) {
        bail!("LLVM does not have the type `{}`", cx.show(ty));
    }
    ensure!(op.linkage != Linkage::Common, "a function cannot be `common`");
    check_comdat(cx, op.comdat)?;
    if cx.body.entry(op.body).is_none() {
        ensure!(op.linkage.suits_declaration(), "a function without a body must be `external` or `extern_weak`");
        return Ok(());
    }
    ensure!(!(op.no_inline && op.always_inline), "a function cannot be both `no_inline` and `always_inline`");
    ensure!(op.no_inline || !op.optimize_none, "a function that is `optimize_none` must be `no_inline` too");
    check_exceptions_and_tags(cx)
}

fn check_exceptions_and_tags(cx: &Verifier) -> Result<()> {
    let (mut exception, mut tags) = (None, HashSet::new());
    for op in cx.op.children() {
        if op.is::<LandingPad>() || op.is::<Resume>() {
            let ty = op.result_types().first().copied().unwrap_or_else(|| cx.ty(op.operands()[0]));
            let first = *exception.get_or_insert(ty);
            if ty != first {
                let message =
                    format!("its exceptions must have one type, not `{}` and `{}`", cx.show(first), cx.show(ty));
                return Err(Error::new(message).note(op.loc(), "the second is here"));
            }
        } else if op.get::<BlockTag>().is_some_and(|op| !tags.insert(op.tag)) {
            return Err(op.error("another block of this function has the same tag"));
        }
    }
    Ok(())
}
