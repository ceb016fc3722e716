//! Ops that run one of their regions, once.

use rappel_dialects::{arith, cf, scf};

use super::{branch_if, jump, must_stay};
use crate::prelude::*;

pub fn register(table: &mut Patterns) {
    table.add(lower_if);
    table.add(lower_switch);
    table.add(lower_execute_region);
}

/// Lowers a region into `block`, and goes on to `after` with what it yields.
fn lower_arm(cx: &mut Lowering, block: Block, region: Region, after: Block) -> Result<()> {
    cx.enter(block);
    let values = cx.inline_block(region, &[])?;
    jump(cx, after, &values)
}

fn lower_if(cx: &mut Lowering, op: scf::If) -> Result<Outcome> {
    if must_stay(cx) {
        return Ok(Outcome::Declined);
    }
    let ((after, results), (then, _)) = (cx.new_block(&cx.result_types())?, cx.new_block(&[])?);
    let otherwise = if cx.body.entry(op.otherwise).is_some() { cx.new_block(&[])?.0 } else { after };
    branch_if(cx, op.condition, (then, &[]), (otherwise, &[]))?;
    lower_arm(cx, then, op.then, after)?;
    if otherwise != after {
        lower_arm(cx, otherwise, op.otherwise, after)?;
    }
    cx.enter(after);
    cx.replace(&results)
}

/// The selector is compared in 64 bits, as the cases are given.
fn lower_switch(cx: &mut Lowering, op: scf::IndexSwitch) -> Result<Outcome> {
    if must_stay(cx) {
        return Ok(Outcome::Declined);
    }
    let (ctx, count) = (cx.ctx, op.cases.len());
    let ((after, results), (default_dest, _)) = (cx.new_block(&cx.result_types())?, cx.new_block(&[])?);
    let case_dests = &(0..count).map(|_| Ok(cx.new_block(&[])?.0)).collect::<Result<Vec<_>>>()?;
    let numbers = op.cases.iter().map(|&case| ctx.int(Type::I64, case));
    let switch = cf::Switch {
        flag: cx.emit_as(arith::IndexCast { value: op.selector }, Type::I64)?,
        case_values: (count > 0).then(|| ctx.dense_of(ctx.vector_type(&[count as i64], Type::I64), numbers)),
        case_operand_segments: &vec![0; count],
        default_dest,
        case_dests,
        ..default()
    };
    cx.effect(switch)?;
    case_dests.iter().zip(op.case_regions).try_for_each(|(&block, &region)| lower_arm(cx, block, region, after))?;
    lower_arm(cx, default_dest, op.default_region, after)?;
    cx.enter(after);
    cx.replace(&results)
}

fn lower_execute_region(cx: &mut Lowering, op: scf::ExecuteRegion) -> Result<Outcome> {
    if must_stay(cx) {
        return Ok(Outcome::Declined);
    }
    let ends_in_yield = cx.op().terminator_of(op.body).is_some_and(OpRef::is::<scf::Yield>);
    if ends_in_yield && cx.body.entry(op.body) == cx.body.last_block(op.body) {
        let values = cx.inline_block(op.body, &[])?;
        return cx.replace(&values);
    }
    let (after, results) = cx.new_block(&cx.result_types())?;
    cx.inline_region(op.body, &[], &mut |cx, last| match cx.body.def(last) == scf::Yield::DEF {
        true => jump(cx, after, &Values::from_slice(cx.body.operands(last))).map(|()| Outcome::Replaced),
        false => Ok(Outcome::Declined),
    })?;
    cx.enter(after);
    cx.replace(&results)
}
