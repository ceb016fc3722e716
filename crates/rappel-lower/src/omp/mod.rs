//! The `omp` dialect. Its ops stay, for the exporter, and only take on the llvm dialect's types.

mod tasks;
mod threads;

use rappel_dialects::omp;
pub use threads::register_threads;

use crate::prelude::*;

pub fn register(table: &mut Patterns) {
    for def in omp::DIALECT.op_defs() {
        table.add_untyped(def, |cx, _| convert_types(cx));
    }
    tasks::register(table);
    // Any conversion may need casts, so this group is the one that is always on.
    table.in_group("builtin", |table| {
        // The regions of these hold nothing but certain other ops, so not even a cast.
        for def in omp::WRAPPERS.into_iter().chain([omp::AtomicCapture::DEF]) {
            table.add_untyped(def, |cx, _| prepare_within(cx, cx.op().id, &[]).map(|()| Outcome::Declined));
        }
    });
}

fn converts_types(cx: &Lowering) -> bool {
    cx.lowers(omp::Parallel::DEF)
}

fn convert_types(cx: &mut Lowering) -> Result<Outcome> {
    let op = cx.op().id;
    crate::names::check_openmp(cx)?;
    prepare_operands(cx, op, &[])?;
    for index in 0..cx.body.def(op).attrs.len() {
        if let Some(attr) = cx.body.props(op)[index] {
            cx.body.props_mut(op)[index] = Some(with_converted_types(cx, attr)?);
        }
    }
    cx.keep_converted()
}

/// Converts an attribute that is a type, or a list of them.
fn with_converted_types(cx: &mut Lowering, attr: Attr) -> Result<Attr> {
    let ctx = cx.ctx;
    let mut convert = |attr: Attr| attr.as_type().map_or(Ok(attr), |ty| cx.convert(ty).map(Attr::from));
    match attr.as_array(ctx) {
        Some(items) => Ok(ctx.array(&items.iter().copied().map(convert).collect::<Result<Vec<_>>>()?)),
        None => convert(attr),
    }
}

/// Computes the operands of the ops within a strict one ahead of it. `bound` are the arguments of the strict ops around.
fn prepare_within(cx: &mut Lowering, op: Op, bound: &[Value]) -> Result<()> {
    let bound = [bound, cx.body.region_arguments(cx.body.regions(op)[0])].concat();
    let within: SmallVec<[Op; 4]> = cx.body.op(cx.ctx, op).children().map(|child| child.id).collect();
    within.into_iter().try_for_each(|child| {
        prepare_operands(cx, child, &bound)?;
        if omp::WRAPPERS.contains(&cx.body.def(child)) { prepare_within(cx, child, &bound) } else { Ok(()) }
    })
}

/// Replaces an op's operands by values of the output, but for those that are not there `yet`. A memref that only names a
/// place becomes its address.
fn prepare_operands(cx: &mut Lowering, op: Op, yet: &[Value]) -> Result<()> {
    let yet: HashSet<_> = yet.iter().collect();
    for (group, declared) in cx.body.def(op).operands.iter().enumerate() {
        for index in cx.body.parts(cx.ctx, op).operand_range(group) {
            let operand = cx.body.operands(op)[index];
            let is_place = matches!(declared.name, "address" | "destination" | "depend" | "event");
            cx.body.operands_mut(op)[index] = match cx.ty(operand).as_memref(cx.ctx).filter(|_| is_place) {
                _ if yet.contains(&operand) => operand,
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
