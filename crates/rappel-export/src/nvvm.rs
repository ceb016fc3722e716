//! The `nvvm` dialect, as LLVM's intrinsics and attributes for PTX.

use rappel_core::prelude::*;
use rappel_dialects::{llvm, nvvm};

use crate::{Amendment, Export, Hooks, gpu, ll};

const ARCHITECTURES: &[ll::Arch] = &[ll::Arch::Nvptx, ll::Arch::Nvptx64];

pub(crate) fn register(hooks: &mut Hooks) {
    for &def in nvvm::registers::OPS {
        hooks.add_for(def, read_register);
    }
    hooks.add_for(nvvm::Barrier0::DEF, first_barrier);
    hooks.add_for(nvvm::SyncWarp::DEF, |cx| call_with_operands(cx, "bar.warp.sync"));
    hooks.add(barrier);
    hooks.add(shuffle);
    hooks.add(vote);
    hooks.amend("nvvm", amend_function);
    hooks.parameter_attribute("nvvm", |cx, attribute, list| {
        if attribute.name.is(cx.ctx, "nvvm.grid_constant") {
            list.push(cx.llvm.string_attribute("nvvm.grid_constant", ""));
        }
        Ok(())
    });
}

fn intrinsic(cx: &mut Export, name: &str, result: ll::Type, arguments: &[ll::Value]) -> Result<ll::Value> {
    cx.require_architecture(ARCHITECTURES, "this op")?;
    Ok(cx.intrinsic(&format!("llvm.nvvm.{name}"), &[], result, arguments))
}

fn call(cx: &mut Export, name: &str, arguments: &[ll::Value]) -> Result<()> {
    let ty = cx.result_type()?;
    let callee = intrinsic(cx, name, ty, arguments)?;
    let result = cx.function.call(ll::Call::new(callee, arguments, ty));
    cx.set_result(result);
    Ok(())
}

fn call_with_operands(cx: &mut Export, name: &str) -> Result<()> {
    let arguments = cx.values(cx.op.operands());
    call(cx, name, &arguments)
}

fn read_register(cx: &mut Export) -> Result<()> {
    let (ctx, ty) = (cx.ctx, cx.result_type()?);
    let name = cx.op.def().name.trim_start_matches("nvvm.");
    if name.contains("cluster") || name.contains("aggr") {
        require_capability(cx, 90)?;
    }
    // LLVM's attribute cannot say that a range is empty or full.
    let range = cx.op.attr("range").and_then(|range| range.get::<llvm::ConstantRange>(ctx));
    let result_attributes = match range.filter(|range| range.lower != range.upper) {
        Some(range) => {
            let bounds = ll::Attribute::Range(cx.constant(ty, range.lower)?, cx.constant(ty, range.upper)?);
            cx.llvm.attributes(&[bounds])
        }
        None => ll::Attributes::NONE,
    };
    let callee = intrinsic(cx, &name.replace(".smem.size", "_smem_size"), ty, &[])?;
    let result = cx.function.call(ll::Call { result_attributes, ..ll::Call::new(callee, &[], ty) });
    cx.set_result(result);
    Ok(())
}

fn require_capability(cx: &Export, least: u32) -> Result<()> {
    let Some(target) = nvvm::Target::of(cx.root()).filter(|target| target.verify_target) else { return Ok(()) };
    let is_enough = target.capability(cx.ctx).is_none_or(|capability| capability >= least);
    ensure!(is_enough, "this needs `sm_{least}` or later, and the target is `{}`", target.chip_name(cx.ctx));
    Ok(())
}

fn first_barrier(cx: &mut Export) -> Result<()> {
    call(cx, "barrier.cta.sync.aligned.all", &[ll::Value::i32(0)])
}

fn barrier(cx: &mut Export, op: nvvm::Barrier) -> Result<()> {
    match (op.reduction.zip(op.predicate), op.id, op.thread_count) {
        (Some((reduction, predicate)), ..) => reducing_barrier(cx, reduction, predicate),
        (None, None, _) => first_barrier(cx),
        (None, Some(_), None) => call_with_operands(cx, "barrier.cta.sync.aligned.all"),
        (None, Some(_), Some(_)) => call_with_operands(cx, "barrier.cta.sync.aligned.count"),
    }
}

fn reducing_barrier(cx: &mut Export, reduction: nvvm::Reduction, predicate: Value) -> Result<()> {
    let (differs, compared) = (ll::Operation::ICmp(ll::IntPredicate::Ne), [cx.value(predicate), ll::Value::i32(0)]);
    let arguments = [ll::Value::i32(0), cx.function.push(differs, ll::Flags::NONE, ll::Type::I1, &compared)];
    let name = format!("barrier.cta.red.{}.aligned.all", reduction.keyword());
    if reduction == nvvm::Reduction::Popc {
        return call(cx, &name, &arguments);
    }
    let callee = intrinsic(cx, &name, ll::Type::I1, &arguments)?;
    let bit = cx.function.call(ll::Call::new(callee, &arguments, ll::Type::I1));
    cx.emit_with(ll::Operation::Cast(ll::CastOp::ZExt), ll::Flags::NONE, &[bit])
}

fn shuffle(cx: &mut Export, op: nvvm::Shuffle) -> Result<()> {
    let ty = if cx.body.ty(op.value) == Type::F32 { "f32" } else { "i32" };
    let validity = if op.return_value_and_is_valid { "p" } else { "" };
    call_with_operands(cx, &format!("shfl.sync.{}.{ty}{validity}", op.kind.keyword()))
}

fn vote(cx: &mut Export, op: nvvm::Vote) -> Result<()> {
    call_with_operands(cx, &format!("vote.{}.sync", op.kind.keyword()))
}

pub(crate) fn make_kernel(cx: &mut Export) -> Result<()> {
    gpu::make_kernel(cx, ll::Convention::PTX_KERNEL, ARCHITECTURES)
}

fn amend_function(cx: &mut Export, amendment: Amendment) -> Result<()> {
    let (ctx, NamedAttr { name, value }) = (cx.ctx, amendment.attribute);
    let name = name.text(ctx);
    ensure!(cx.op.is::<llvm::Func>(), "`{name}` belongs on a function");
    let number = || value.as_int(ctx).unwrap_or_default().to_string();
    let (key, text) = match &*name {
        "nvvm.kernel" => return make_kernel(cx),
        key @ ("nvvm.maxntid" | "nvvm.reqntid" | "nvvm.cluster_dim") => {
            let sizes: Vec<_> = value.as_i32_array(ctx).unwrap_or_default().iter().map(i32::to_string).collect();
            (key, sizes.join(","))
        }
        key @ ("nvvm.minctasm" | "nvvm.maxnreg") => (key, number()),
        "nvvm.cluster_max_blocks" => ("nvvm.maxclusterrank", number()),
        key @ "nvvm.blocksareclusters" => (key, String::new()),
        _ => return Ok(()),
    };
    gpu::set_attribute(cx, key, text);
    Ok(())
}
