//! Structured ops that make one turn, on tensors of one element, become their bodies. Front ends spell all their scalar
//! arithmetic so.

use rappel_core::prelude::*;
use rappel_dialects::linalg::{Structured, element_of, shape_of};
use rappel_dialects::tensor;
use rappel_passes::Rewriter;

use super::nest::is_plain_number;
use super::symbols::plain_constant;
use crate::linalg::inline_turn;

/// How many reshapes are looked through for a tensor's one element.
const MOST_RESHAPES: usize = 8;

pub fn unwrap(rw: &mut Rewriter) -> Result<()> {
    for id in rw.all_ops() {
        let op = rw.at(id);
        if let Some(element) = op.get::<tensor::Extract>().and_then(|extract| known_element(rw, extract.source)) {
            rw.take(id).replace(&[element]);
        } else if let Some(structured) = Structured::of(op).filter(|structured| makes_one_turn(op, structured)) {
            replace(rw.take(id), &structured)?;
        }
    }
    Ok(())
}

fn makes_one_turn(op: OpRef, structured: &Structured) -> bool {
    let ctx = op.ctx;
    let is_single = |ty: Type| ty.is_scalar(ctx) || ty.is_tensor(ctx) && ty.element_count(ctx) == Some(1);
    !op.result_types().is_empty()
        && op.operand_types().all(|ty| is_plain_number(element_of(ctx, ty)) && is_single(ty))
        && structured.static_sizes(ctx, op.body).iter().all(|&size| size == 1)
}

fn known_element(rw: &Rewriter, tensor: Value) -> Option<Value> {
    let is_reshape = |op: &OpRef| op.is::<tensor::CollapseShape>() || op.is::<tensor::ExpandShape>();
    let source = |&value: &Value| rw.maker(value).filter(is_reshape).map(|op| op.operands()[0]);
    let origin = std::iter::successors(Some(tensor), source).take(MOST_RESHAPES).last()?;
    let &[only] = rw.definition::<tensor::FromElements>(origin)?.elements else { return None };
    Some(only)
}

fn element(rw: &mut Rewriter, source: Value) -> Result<Value> {
    if !rw.ty(source).is_tensor(rw.ctx) {
        Ok(source)
    } else if let Some(element) = known_element(rw, source) {
        Ok(element)
    } else if let Some(number) = plain_constant(rw, source).and(rw.splat_of(source)) {
        Ok(rw.constant(number))
    } else {
        let indices: Values = shape_of(rw.ctx, rw.ty(source)).iter().map(|_| rw.int(Type::INDEX, 0)).collect();
        rw.emit(tensor::Extract { source, indices: &indices })
    }
}

fn replace(rw: &mut Rewriter, op: &Structured) -> Result<()> {
    let counters: Values = op.iterators.iter().map(|_| rw.int(Type::INDEX, 0)).collect();
    let yielded = inline_turn(rw, op, &counters, |rw, position| element(rw, op.operands[position]))?;
    let wrap = |(value, &output)| rw.emit_as(tensor::FromElements { elements: &[value] }, rw.ty(output));
    let results = yielded.into_iter().zip(op.outputs()).map(wrap).collect::<Result<Values>>()?;
    rw.replace(&results);
    Ok(())
}
