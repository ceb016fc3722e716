//! The `scf` dialect, in terms of `cf` and `arith`.

mod conditionals;
pub(crate) mod loops;
pub(crate) mod parallel;
pub(crate) mod serial;

use rappel_dialects::{cf, scf};

use crate::prelude::*;

pub fn register(table: &mut Patterns) {
    conditionals::register(table);
    loops::register(table);
    parallel::register(table);
    let terminators =
        [scf::Yield::DEF, scf::Condition::DEF, scf::Reduce::DEF, scf::ReduceReturn::DEF, scf::InParallel::DEF];
    table.refuse(&terminators, "this op is lowered only together with the op that holds it");
}

/// Whether a conversion pass has to leave the op in hand, because it cannot become blocks here.
pub(crate) fn must_stay(cx: &mut Lowering) -> bool {
    if cx.options.is_complete {
        return false;
    }
    let types: Types = cx.op().operand_types().chain(cx.result_types()).collect();
    !cx.can_branch() || (cx.lowers(cf::Br::DEF) && cx.convert_all(&types).is_err())
}

// Where `cf` and `arith` are lowered too, the most common ops skip them: that saves a fifth of the work on a loop.

fn jump(cx: &mut Lowering, dest: Block, values: &[Value]) -> Result<()> {
    if cx.lowers(cf::Br::DEF) { cx.jump(dest, values) } else { cx.effect(cf::Br { values, dest }) }
}

fn branch_if(cx: &mut Lowering, condition: Value, then: Edge, otherwise: Edge) -> Result<()> {
    match cx.lowers(cf::Br::DEF) {
        true => cx.branch_if(condition, then, otherwise),
        false => cx.effect(branch(condition, then, otherwise)),
    }
}

type Edge<'a> = (Block, &'a [Value]);

fn branch<'a>(condition: Value, then: Edge<'a>, otherwise: Edge<'a>) -> cf::CondBr<'a> {
    let ((true_dest, true_values), (false_dest, false_values)) = (then, otherwise);
    cf::CondBr { condition, true_values, false_values, branch_weights: None, true_dest, false_dest }
}

/// Ends a source region of one block with another terminator, so that an op of another kind can take it.
pub(crate) fn replace_terminator<'o>(cx: &mut Lowering, region: Region, terminator: impl Declared<'o>) {
    let Some(block) = cx.body.entry(region) else { return };
    let Some(old) = cx.body.last_op(block) else { return };
    let new = cx.body.create(&OpState::of(cx.ctx, terminator, cx.body.loc(old)));
    cx.body.unlink(old);
    cx.body.append(block, new);
}
