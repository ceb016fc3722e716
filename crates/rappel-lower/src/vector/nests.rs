//! Contractions, outer products and reductions over several dimensions.
//!
//! Each is a nest of loops that combines terms into an accumulator. One loop becomes the lanes of a row, and the others
//! are unrolled. If the result has that loop, a step is one op on whole rows, and otherwise it is a reduction of a row.

use rappel_core::limits;
use rappel_dialects::arith::FastMath;
use rappel_dialects::llvm::intrinsics;
use rappel_dialects::vector::{self, CombiningKind, Dimension, dimensions, vector_of};

use super::combine::{Reducer, combine, convert_numbers, multiply_add, neutral};
use super::rows::*;
use crate::arith::rounding::is_native;
use crate::prelude::*;

type Loops = SmallVec<[usize; 4]>;

struct Operand<'a> {
    rows: Rows<'a>,
    /// For each loop.
    strides: Numbers,
}

struct Nest<'a> {
    kind: CombiningKind,
    extents: SmallVec<[Dimension; 4]>,
    /// A term is the product of these, which are one or two.
    factors: SmallVec<[Operand<'a>; 2]>,
    mask: Option<Operand<'a>>,
    /// Whether a product is added without being rounded, as an outer product's is and a contraction's is not.
    is_fused: bool,
}

pub fn contract(cx: &mut Lowering, op: vector::Contract, mask: Option<Value>) -> Result<Value> {
    let (ctx, [lhs, rhs, kept]) = (cx.ctx, op.loops(cx.ctx));
    let (from, to) = (cx.ty(op.lhs).lane(ctx), signless(ctx, cx.result_type().lane(ctx)));
    ensure!(from.is_scalar(ctx), "this op has no meaning, as values of type `{}` cannot be multiplied", ctx.show(from));
    let mut nest = Nest::new(cx, op.kind, op.extents(ctx, cx.ty(op.lhs), cx.ty(op.rhs)), mask)?;
    for (value, loops) in [(op.lhs, lhs), (op.rhs, rhs)] {
        let promoted = convert_numbers(cx, value, to)?;
        nest.factors.push(nest.operand(cx, promoted, &loops)?);
    }
    nest.accumulate(cx, Some(op.acc), &kept)
}

pub fn outer_product(cx: &mut Lowering, op: vector::OuterProduct, mask: Option<Value>) -> Result<Value> {
    let extents = dimensions(vector_of(cx.ctx, cx.result_type()));
    let loops: Loops = (0..extents.len()).collect();
    let mut nest = Nest::new(cx, op.kind, extents, mask)?;
    nest.factors = smallvec![nest.operand(cx, op.lhs, &loops[..1])?, nest.operand(cx, op.rhs, &loops[1..])?];
    nest.is_fused = true;
    nest.accumulate(cx, op.acc, &loops)
}

pub fn multi_reduction(cx: &mut Lowering, op: vector::MultiReduction, mask: Option<Value>) -> Result<Value> {
    let source = vector_of(cx.ctx, cx.ty(op.source));
    op.kind.check(cx.ctx, source.element)?;
    let (mut nest, mut loops) =
        (Nest::new(cx, op.kind, dimensions(source), mask)?, (0..source.rank()).collect::<Loops>());
    nest.factors.push(nest.operand(cx, op.source, &loops)?);
    let reduced: HashSet<i64> = op.reduction_dims.iter().copied().collect();
    loops.retain(|&mut index| !reduced.contains(&(index as i64)));
    nest.accumulate(cx, Some(op.acc), &loops)
}

impl<'a> Nest<'a> {
    fn new(
        cx: &mut Lowering<'a>,
        kind: CombiningKind,
        extents: SmallVec<[Dimension; 4]>,
        mask: Option<Value>,
    ) -> Result<Self> {
        let mut nest = Self { kind, extents, factors: SmallVec::new(), mask: None, is_fused: false };
        let loops: Loops = (0..nest.extents.len()).collect();
        nest.mask = mask.map(|mask| nest.operand(cx, mask, &loops)).transpose()?;
        Ok(nest)
    }

    /// `loops` has the loop that runs along each of the value's dimensions.
    fn operand(&self, cx: &mut Lowering<'a>, value: Value, loops: &[usize]) -> Result<Operand<'a>> {
        let (rows, mut strides) = (Rows::of(cx, value)?, Numbers::from_elem(0, self.extents.len()));
        self.check_extents(cx.ctx, rows.shape.ty, loops)?;
        loops.iter().zip(rows.shape.strides()).for_each(|(&index, stride)| strides[index] = stride);
        Ok(Operand { rows, strides })
    }

    fn check_extents(&self, ctx: &Context, ty: Type, loops: &[usize]) -> Result<()> {
        ensure!(loops.iter().map(|&index| self.extents[index]).eq(dimensions(vector_of(ctx, ty))), "{MIXED_SCALES}");
        Ok(())
    }

    /// The loop that becomes lanes: a scalable one must, and the result's last is best unless it is trivial.
    fn lane_loop(&self, kept: &[usize]) -> Result<usize> {
        let mut scalable = (0..self.extents.len()).filter(|&index| self.extents[index].1);
        if let Some(index) = scalable.next() {
            ensure!(scalable.next().is_none(), "this op has no lowering: only one of its dimensions may be scalable");
            return Ok(index);
        }
        let is_reduced = |index: &usize| !kept.contains(index) && self.extents[*index].0 > 1;
        let contiguous = (0..self.extents.len()).filter(is_reduced).find(|&index| self.factors[0].strides[index] == 1);
        let last = kept.last().copied();
        Ok(last.filter(|&index| self.extents[index].0 > 1).or(contiguous).or(last).unwrap_or(self.extents.len() - 1))
    }

    /// All loops but `along`, the result's first, and their extents.
    fn unrolled_loops(&self, kept: &[usize], along: usize) -> Result<(Loops, Numbers)> {
        let others = (0..self.extents.len()).filter(|index| !kept.contains(index));
        let loops: Loops = kept.iter().copied().chain(others).filter(|&index| index != along).collect();
        let sizes: Numbers = loops.iter().map(|&index| self.extents[index].0).collect();
        let steps = sizes.iter().fold(1, |steps: u64, &size| steps.saturating_mul(size as u64));
        let (terms, most) = (steps.saturating_mul(self.extents[along].0 as u64), limits::VECTOR_TERMS);
        ensure!(terms <= most, "this op combines more than {most} terms, which is the limit");
        Ok((loops, sizes))
    }

    /// `kept` has the loop that runs along each of the result's dimensions.
    fn accumulate(&mut self, cx: &mut Lowering<'a>, acc: Option<Value>, kept: &[usize]) -> Result<Value> {
        let (ctx, to, along) = (cx.ctx, Shape::of_result(cx)?, self.lane_loop(kept)?);
        self.check_extents(ctx, to.ty, kept)?;
        let lanes = Shape::of(cx, vector::vector_with(ctx, [self.extents[along]], to.element))?;
        let (unrolled, sizes) = self.unrolled_loops(kept, along)?;
        let steps: i64 = sizes.iter().product();
        let keeps_lanes = kept.last() == Some(&along);
        let outputs = to.row_count() * if keeps_lanes { 1 } else { to.length as usize };
        let (each, mut acc, mut results) =
            (steps as usize / outputs, acc.map(|acc| Rows::of(cx, acc)).transpose()?, Values::new());
        // A contraction adds its sum to the accumulator, and for floats that order shows.
        let sums_first = self.factors.len() == 2 && (each > 1 || !keeps_lanes) && to.element.is_float();
        for output in 0..outputs {
            let first = |acc: &mut Rows| if keeps_lanes { acc.row(cx, output) } else { acc.element(cx, output as i64) };
            let mut sum = acc.as_mut().map(first).transpose()?;
            let deferred = sum.take_if(|_| sums_first);
            if let Some(acc) = deferred.filter(|_| self.mask.is_some()) {
                sum = Some(neutral(cx, self.kind, cx.ty(acc)));
            }
            for step in output * each..(output + 1) * each {
                let mut place = Numbers::from_elem(0, self.extents.len());
                unrolled.iter().zip(position(step, &sizes)).for_each(|(&index, at)| place[index] = at);
                let mut row = |operand: &mut Operand| {
                    operand.rows.strided(cx, offset(&place, &operand.strides), operand.strides[along], &lanes)
                };
                let factors = self.factors.iter_mut().map(&mut row).collect::<Result<Values>>()?;
                let mask = self.mask.as_mut().map(row).transpose()?;
                sum = Some(if keeps_lanes {
                    self.step(cx, &factors, mask, sum)?
                } else {
                    self.reduce(cx, &factors, mask, sum)?
                });
            }
            if let (Some(acc), Some(terms)) = (deferred, sum) {
                sum = Some(combine(cx, self.kind, acc, terms)?);
            }
            results.extend(sum);
        }
        if keeps_lanes { cx.join(to.ty, &results) } else { to.pack(cx, &results) }
    }

    fn step(&self, cx: &mut Lowering, factors: &[Value], mask: Option<Value>, acc: Option<Value>) -> Result<Value> {
        let Some(acc) = acc else { return product(cx, factors) };
        let format = cx.ty(acc).lane(cx.ctx).as_float().filter(|_| self.kind == CombiningKind::Add);
        let sum = match (factors, format) {
            (&[a, b], Some(_)) if self.is_fused => multiply_add(cx, a, b, acc)?,
            (&[a, b], Some(format)) if cx.options.reassociate_reductions && is_native(format) => {
                cx.emit(intrinsics::FMulAdd { a, b, c: acc, ..default() })?
            }
            _ => product(cx, factors).and_then(|term| combine(cx, self.kind, acc, term))?,
        };
        mask.map_or(Ok(sum), |mask| cx.select(mask, sum, acc))
    }

    fn reduce(&self, cx: &mut Lowering, factors: &[Value], mask: Option<Value>, acc: Option<Value>) -> Result<Value> {
        let terms = product(cx, factors)?;
        Reducer { kind: self.kind, fastmath: FastMath::NONE }.reduce(cx, terms, mask, acc)
    }
}

fn product(cx: &mut Lowering, factors: &[Value]) -> Result<Value> {
    factors[1..].iter().try_fold(factors[0], |product, &factor| combine(cx, CombiningKind::Mul, product, factor))
}
