//! The `omp` dialect. Its ops stay, for the exporter, and only take on the llvm dialect's types.

mod tasks;
mod threads;

use rappel_dialects::omp;
pub use threads::register_threads;

use crate::prelude::*;

/// The ops whose regions may hold nothing but certain other ops, so not even a cast.
const STRICT: [&OpDef; 3] = [omp::Wsloop::DEF, omp::Simd::DEF, omp::AtomicCapture::DEF];

pub fn register(table: &mut Patterns) {
    for def in omp::DIALECT.op_defs() {
        table.add_untyped(def, |cx, _| convert_types(cx));
    }
    tasks::register(table);
    // Any conversion may need casts, so this group is the one that is always on.
    table.in_group("builtin", |table| {
        for def in STRICT {
            table.add_untyped(def, |cx, _| prepare_within(cx, cx.op().id).map(|()| Outcome::Declined));
        }
    });
}

fn converts_types(cx: &Lowering) -> bool {
    cx.lowers(omp::Parallel::DEF)
}

fn convert_types(cx: &mut Lowering) -> Result<Outcome> {
    let op = cx.op().id;
    crate::names::check_openmp(cx)?;
    prepare_operands(cx, op)?;
    for index in 0..cx.body.def(op).attrs.len() {
        if let Some(ty) = cx.body.props(op)[index].and_then(Attr::as_type) {
            cx.body.props_mut(op)[index] = Some(cx.convert(ty)?.into());
        }
    }
    cx.keep_converted()
}

/// Computes the operands of the ops within a strict one ahead of it.
fn prepare_within(cx: &mut Lowering, op: Op) -> Result<()> {
    let within: SmallVec<[Op; 4]> = cx.body.op(cx.ctx, op).children().map(|child| child.id).collect();
    within.into_iter().try_for_each(|child| match cx.body.def(child) == omp::Simd::DEF {
        true => prepare_within(cx, child),
        false => prepare_operands(cx, child),
    })
}

/// Replaces an op's operands by values of the output. A memref that only names a place becomes its address.
fn prepare_operands(cx: &mut Lowering, op: Op) -> Result<()> {
    for (group, declared) in cx.body.def(op).operands.iter().enumerate() {
        for index in cx.body.parts(cx.ctx, op).operand_range(group) {
            let operand = cx.body.operands(op)[index];
            let is_place = matches!(declared.name, "address" | "destination" | "depend");
            cx.body.operands_mut(op)[index] = match cx.ty(operand).as_memref(cx.ctx).filter(|_| is_place) {
                _ if !converts_types(cx) => cx.source_value(operand)?,
                Some(memref) => {
                    let origin = vec![cx.index(0); memref.rank()];
                    cx.element_address(operand, &origin, false).and_then(|address| cx.value(address))?
                }
                None => cx.value(operand)?,
            };
        }
    }
    Ok(())
}
