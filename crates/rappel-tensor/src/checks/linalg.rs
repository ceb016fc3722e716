//! What linalg's ops ask of the sizes that are known only at run time.

use rappel_core::prelude::*;
use rappel_dialects::arith::CmpIPredicate;
use rappel_dialects::linalg::{self, Packing, Structured, shape_of};
use rappel_passes::Rewriter;

use super::Checks;
use crate::build::{compare, size_of};
use crate::linalg::{index_at, loop_sizes};

impl Checks<'_, '_> {
    /// For any of linalg's ops but the Winograd ones. The verifier has compared the sizes if all are static.
    pub(super) fn linalg(&mut self) -> Result<()> {
        let op = self.rw.op();
        if !op.operand_types().any(|ty| shape_of(op.ctx, ty).contains(&DYNAMIC)) {
            Ok(())
        } else if let Some(structured) = Structured::of(op) {
            self.structured(&structured)
        } else if let Some(packing) = Packing::of(op) {
            self.packing(&packing)
        } else if let Some(softmax) = op.get() {
            self.softmax(softmax)
        } else {
            Ok(())
        }
    }

    fn structured(&mut self, op: &Structured) -> Result<()> {
        let (ctx, sizes) = (self.rw.ctx, loop_sizes(self.rw, op)?);
        for (counter, position, dimension) in op.plain_dimensions(ctx) {
            let operand = op.operands[position];
            let is_its_source = self.rw.op().definition_of(sizes[counter]).is_some_and(|dim| {
                matches!(*dim.operands(), [source, at] if source == operand && self.rw.known_int(at) == Some(dimension as i64))
            });
            if !is_its_source {
                let complaint =
                    format!("dimension {dimension} of operand #{position} is not the size of loop #{counter}");
                self.has_size(operand, dimension, sizes[counter], &complaint)?;
            }
        }
        let maps = (0..op.maps.len())
            .map(|position| op.map(ctx, position).results.iter().enumerate().map(move |at| (position, at)));
        let computed: Vec<_> = maps.flatten().filter(|(_, (_, index))| index.as_dim(ctx).is_none()).collect();
        if computed.is_empty() {
            return Ok(());
        }
        let [zero, one] = [0, 1].map(|number| self.rw.int(Type::INDEX, number));
        let lasts = sizes.iter().map(|&size| self.rw.sub(size, one)).collect::<Result<Values>>()?;
        let fewest = sizes.iter().try_fold(one, |fewest, &size| self.rw.integer(IntOp::MinS, fewest, size))?;
        let has_no_turn = compare(self.rw, CmpIPredicate::Eq, fewest, zero)?;
        for (position, (dimension, &index)) in computed {
            let size = size_of(self.rw, op.operands[position], dimension)?;
            let [least, greatest] = bounds(self.rw, index, &lasts)?;
            // As unsigned, a negative index is too great.
            let worst = self.rw.integer(IntOp::MaxU, least, greatest)?;
            let is_within = compare(self.rw, CmpIPredicate::Ult, worst, size)?;
            let holds = self.rw.integer(IntOp::Or, has_no_turn, is_within)?;
            let complaint = format!("the loops reach outside dimension {dimension} of operand #{position}");
            self.messages.require(self.rw, holds, &complaint)?;
        }
        Ok(())
    }

    fn softmax(&mut self, op: linalg::Softmax) -> Result<()> {
        (0..shape_of(self.rw.ctx, self.rw.ty(op.input)).len()).try_for_each(|dimension| {
            let (size, complaint) = (
                size_of(self.rw, op.input, dimension)?,
                format!("the input and the output differ in dimension {dimension}"),
            );
            self.has_size(op.output, dimension, size, &complaint)
        })
    }

    fn packing(&mut self, op: &Packing) -> Result<()> {
        let must_be_whole = op.padding.is_none() && self.rw.op().is::<linalg::Pack>();
        let axes = op.tile_axes();
        for (place, &dimension) in op.outer.iter().enumerate() {
            let size = size_of(self.rw, op.plain, dimension as usize)?;
            let Some(axis) = axes[dimension as usize] else {
                self.has_size(op.tiled, place, size, &format!("the tensors differ in dimension {dimension}"))?;
                continue;
            };
            let tile = op.tiles[axis].value(self.rw);
            self.has_size(
                op.tiled,
                op.outer.len() + axis,
                tile,
                &format!("the tiles of dimension {dimension} have another size"),
            )?;
            let room = size_of(self.rw, op.tiled, place).and_then(|count| self.rw.mul(count, tile))?;
            let predicate = if must_be_whole { CmpIPredicate::Eq } else { CmpIPredicate::Uge };
            self.require(predicate, room, size, &format!("the tiles do not fit dimension {dimension}"))?;
        }
        Ok(())
    }
}

/// Two values that `index` takes, with each counter at 0 or at its last. They are its least and its greatest, unless it
/// has a remainder, or a counter both raises and lowers it.
fn bounds(rw: &mut Rewriter, index: Expr, lasts: &[Value]) -> Result<[Value; 2]> {
    let (ctx, zero) = (rw.ctx, rw.int(Type::INDEX, 0));
    let mut corners: [Values; 2] = [smallvec![zero; lasts.len()], lasts.into()];
    for_falling_counters(ctx, index, false, &mut |counter| {
        (corners[0][counter], corners[1][counter]) = (lasts[counter], zero)
    });
    Ok([index_at(rw, index, &corners[0])?, index_at(rw, index, &corners[1])?])
}

fn for_falling_counters(ctx: &Context, expr: Expr, is_negated: bool, visit: &mut dyn FnMut(usize)) {
    match expr.kind(ctx) {
        ExprKind::Dim(counter) if is_negated => visit(counter as usize),
        ExprKind::Binary(AffineOperator::Add, lhs, rhs) => {
            [lhs, rhs].into_iter().for_each(|term| for_falling_counters(ctx, term, is_negated, visit));
        }
        ExprKind::Binary(_, lhs, rhs) => {
            for_falling_counters(ctx, lhs, is_negated != rhs.as_constant(ctx).is_some_and(|by| by < 0), visit);
        }
        _ => {}
    }
}
