//! The hooks for what goes straight to LLVM IR.

use rappel::export::{Amendment, Export, Hooks, ll};
use rappel::prelude::*;

use crate::dialect::{Edition, ModuleOp, MulAdd};

/// LLVM's number for a module flag whose values must agree when modules are linked.
const MUST_AGREE: i32 = 1;
/// LLVM's mask for NaNs and both infinities.
const NOT_FINITE: u64 = 0b10_0000_0111;

pub fn register(hooks: &mut Hooks) {
    // What the root holds is exported before its hook runs.
    hooks.add_for(ModuleOp::DEF, |cx| {
        ensure!(cx.is_root(), "this must be the outermost op of its file");
        Ok(())
    });
    hooks.add(export_mul_add);
    hooks.amend("dual", record_edition);
    hooks.parameter_attribute("dual", promise_finite);
}

fn export_mul_add(cx: &mut Export, op: MulAdd) -> Result<()> {
    let (ty, arguments) = (cx.result_type()?, cx.values(&[op.lhs, op.rhs, op.addend]));
    let result = cx.call_intrinsic("llvm.fmuladd", &[ty], ty, &arguments);
    cx.set_result(result);
    Ok(())
}

fn record_edition(cx: &mut Export, amendment: Amendment) -> Result<()> {
    if let Some(Edition { year }) = amendment.attribute.value.get(cx.ctx) {
        cx.fragment.add_module_flag(cx.llvm, MUST_AGREE, b"dual.edition", ll::Value::i32(year).into());
    }
    Ok(())
}

fn promise_finite(_: &mut Export, _: NamedAttr, attributes: &mut Vec<ll::Attribute>) -> Result<()> {
    attributes.push(ll::Attribute::Int("nofpclass", NOT_FINITE));
    Ok(())
}
