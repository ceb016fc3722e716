//! `llvm.func`.

use rappel_core::prelude::*;
use rappel_dialects::llvm;

use super::globals::{linked, placed};
use crate::ll::Attribute;
use crate::{Export, Hooks, Operands, attributes, debug_info, ll};

pub(super) fn register(hooks: &mut Hooks) {
    hooks.add(function);
}

fn function(cx: &mut Export, op: llvm::Func) -> Result<()> {
    let (signature, is_definition) = (op.signature(cx.ctx), cx.body.entry(op.body).is_some());
    let (header, result) = (linked!(cx, op), cx.ty(signature.result)?);
    cx.start_function(header.name, result)?;
    cx.function.header = placed(cx, header, op.section.filter(|_| is_definition), op.comdat, op.alignment)?;
    debug_info::enter_function(cx, is_definition)?;
    cx.function.result_attributes = cx.result_attributes(op.res_attrs)?;
    cx.function.is_variadic = signature.is_variadic;
    cx.function.convention = ll::Convention(op.cconv as u16);
    cx.function.garbage_collector = op.garbage_collector.map(|name| cx.string(name));

    let mut list = common_attributes(cx, op)?;
    if is_definition {
        add_definition_attributes(cx, op, &mut list);
    }
    cx.function.attributes = attributes::checked(cx.llvm, &list)?;

    let (mut sets, mut parameters) = (cx.each_parameter_attributes(op.arg_attrs)?.into_iter(), Operands::new());
    for &input in signature.inputs {
        let ty = cx.ty(input)?;
        parameters.push(cx.function.add_parameter(ty, sets.next().unwrap_or_default()));
    }
    if !is_definition {
        return Ok(());
    }
    if let Some(name) = op.personality {
        cx.function.personality = Some(cx.llvm.function_address(cx.symbol(name)?));
    }
    cx.function.new_block([]);
    cx.region(op.body, &parameters)
}

fn common_attributes(cx: &Export, op: llvm::Func) -> Result<Vec<Attribute>> {
    let flags = attributes::flags([
        (op.no_inline, "noinline"),
        (op.always_inline, "alwaysinline"),
        (op.inline_hint, "inlinehint"),
        (op.optimize_none, "optnone"),
        (op.convergent, "convergent"),
        (op.no_unwind, "nounwind"),
        (op.will_return, "willreturn"),
    ]);
    let mut list: Vec<_> = flags.chain(attributes::memory(cx.ctx, op.memory_effects)).collect();
    list.extend(op.frame_pointer.map(|kind| cx.llvm.string_attribute("frame-pointer", kind.keyword())));
    let unwind_table = op.uwtable_kind.filter(|&kind| kind != llvm::UnwindTable::None);
    list.extend(unwind_table.map(|kind| Attribute::Int("uwtable", kind as u64)));
    if let Some(llvm::TargetFeatures { features }) = op.target_features.and_then(|features| features.get(cx.ctx)) {
        let names: Vec<_> = features.iter().filter_map(|feature| Some(feature.as_string()?.bytes(cx.ctx))).collect();
        list.push(cx.llvm.string_attribute("target-features", names.join(&b',')));
    }
    for &entry in op.passthrough.unwrap_or_default() {
        list.push(attributes::passthrough(cx, entry)?);
    }
    Ok(list)
}

/// Those that say how to compile a body.
fn add_definition_attributes(cx: &Export, op: llvm::Func, list: &mut Vec<Attribute>) {
    let (ctx, llvm) = (cx.ctx, cx.llvm);
    let strings = [
        ("target-cpu", op.target_cpu),
        ("tune-cpu", op.tune_cpu),
        ("reciprocal-estimates", op.reciprocal_estimates),
        ("prefer-vector-width", op.prefer_vector_width),
        ("denormal-fp-math", op.denormal_fp_math),
        ("denormal-fp-math-f32", op.denormal_fp_math_f32),
        ("fp-contract", op.fp_contract),
        ("instrument-function-entry", op.instrument_function_entry),
        ("instrument-function-exit", op.instrument_function_exit),
    ];
    list.extend(strings.into_iter().filter_map(|(key, value)| Some(llvm.string_attribute(key, value?.bytes(ctx)))));

    let switches = [
        ("no-infs-fp-math", op.no_infs_fp_math),
        ("no-nans-fp-math", op.no_nans_fp_math),
        ("no-signed-zeros-fp-math", op.no_signed_zeros_fp_math),
    ];
    list.extend(switches.into_iter().filter_map(|(key, value)| Some(llvm.string_attribute(key, value?.to_string()))));

    // The modes of each group exclude one another.
    let streaming = [
        (op.arm_streaming, "aarch64_pstate_sm_enabled"),
        (op.arm_locally_streaming, "aarch64_pstate_sm_body"),
        (op.arm_streaming_compatible, "aarch64_pstate_sm_compatible"),
    ];
    let matrix = [
        (op.arm_new_za, "aarch64_new_za"),
        (op.arm_in_za, "aarch64_in_za"),
        (op.arm_out_za, "aarch64_out_za"),
        (op.arm_inout_za, "aarch64_inout_za"),
        (op.arm_preserves_za, "aarch64_preserves_za"),
    ];
    let modes = [&streaming[..], &matrix].into_iter().filter_map(|group| group.iter().find(|mode| mode.0));
    list.extend(modes.map(|mode| llvm.string_attribute(mode.1, "")));

    if let Some(llvm::VScaleRange { min, max }) = op.vscale_range.and_then(|range| range.get(ctx)) {
        let [min, max] = [min, max].map(|bound| bound.as_int(ctx).unwrap_or(0) as u32);
        list.extend((min != 0).then(|| Attribute::vscale_range(min, max)));
    }
}
