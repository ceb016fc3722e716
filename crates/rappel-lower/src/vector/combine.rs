//! The arithmetic of each combining kind: on two values, and across the lanes of a row.

use rappel_dialects::arith::{self, AtomicRmwKind, FastMath};
use rappel_dialects::llvm::{self, intrinsics};
use rappel_dialects::vector::CombiningKind;

use super::masks::unless_all_set;
use super::rows::*;
use crate::formula::evaluate;
use crate::prelude::*;

/// How two values are combined, and the op that combines a row's lanes.
fn ops_of(kind: CombiningKind, is_float: bool) -> (AtomicRmwKind, &'static OpDef) {
    use CombiningKind::*;
    match kind {
        Add if is_float => (AtomicRmwKind::AddF, intrinsics::VectorReduceFAdd::DEF),
        Mul if is_float => (AtomicRmwKind::MulF, intrinsics::VectorReduceFMul::DEF),
        Add => (AtomicRmwKind::AddI, intrinsics::VectorReduceAdd::DEF),
        Mul => (AtomicRmwKind::MulI, intrinsics::VectorReduceMul::DEF),
        MinUI => (AtomicRmwKind::MinU, intrinsics::VectorReduceUMin::DEF),
        MinSI => (AtomicRmwKind::MinS, intrinsics::VectorReduceSMin::DEF),
        MaxUI => (AtomicRmwKind::MaxU, intrinsics::VectorReduceUMax::DEF),
        MaxSI => (AtomicRmwKind::MaxS, intrinsics::VectorReduceSMax::DEF),
        And => (AtomicRmwKind::AndI, intrinsics::VectorReduceAnd::DEF),
        Or => (AtomicRmwKind::OrI, intrinsics::VectorReduceOr::DEF),
        Xor => (AtomicRmwKind::XOrI, intrinsics::VectorReduceXor::DEF),
        MinNumF => (AtomicRmwKind::MinNumF, intrinsics::VectorReduceFMin::DEF),
        MaxNumF => (AtomicRmwKind::MaxNumF, intrinsics::VectorReduceFMax::DEF),
        MinimumF => (AtomicRmwKind::MinimumF, intrinsics::VectorReduceFMinimum::DEF),
        MaximumF => (AtomicRmwKind::MaximumF, intrinsics::VectorReduceFMaximum::DEF),
    }
}

pub fn combine(cx: &mut Lowering, kind: CombiningKind, lhs: Value, rhs: Value) -> Result<Value> {
    crate::arith::combine(cx, ops_of(kind, cx.ty(lhs).lane(cx.ctx).is_float()).0, lhs, rhs)
}

pub fn neutral(cx: &mut Lowering, kind: CombiningKind, ty: Type) -> Value {
    crate::arith::neutral(cx, ops_of(kind, ty.lane(cx.ctx).is_float()).0, ty)
}

/// `a * b + c` on rows of floats, rounded once.
pub fn multiply_add(cx: &mut Lowering, a: Value, b: Value, c: Value) -> Result<Value> {
    Ok(evaluate(cx, FastMath::NONE, [a, b, c], |[a, b, c]| [a.fma(b, c)])?[0])
}

/// Converts a number or a vector of numbers to another element type. Integers are signed.
pub fn convert_numbers(cx: &mut Lowering, value: Value, element: Type) -> Result<Value> {
    let (ctx, from) = (cx.ctx, cx.ty(value).lane(cx.ctx));
    let (ty, widths) = (cx.ty(value).with_element(ctx, element), [from, element].map(|ty| ty.bit_width(ctx)));
    let def = match (from.is_float(), element.is_float()) {
        _ if from == element => return Ok(value),
        (false, false) if widths.contains(&None) => arith::IndexCast::DEF,
        (false, false) if widths[0] < widths[1] => arith::ExtSI::DEF,
        (false, false) => arith::TruncI::DEF,
        (true, true) if widths[0] < widths[1] => arith::ExtF::DEF,
        (true, true) if widths[0] > widths[1] => arith::TruncF::DEF,
        (false, true) if from != Type::INDEX => arith::SIToFP::DEF,
        (true, false) if element != Type::INDEX => arith::FPToSI::DEF,
        (is_float, becomes_float) => {
            let between = convert_numbers(cx, value, if is_float && becomes_float { Type::F32 } else { Type::I64 })?;
            return convert_numbers(cx, between, element);
        }
    };
    let mut state = cx.state(def, &[value], &[ty]);
    cx.emit_state(&mut state)
}

/// How to combine the lanes of a row.
#[derive(Clone, Copy)]
pub struct Reducer {
    pub kind: CombiningKind,
    pub fastmath: FastMath,
}

impl Reducer {
    /// Combines the accumulator and the lanes that the mask sets, in that order.
    pub fn reduce(self, cx: &mut Lowering, row: Value, mask: Option<Value>, acc: Option<Value>) -> Result<Value> {
        let (ctx, kind, element) = (cx.ctx, self.kind, cx.ty(row).lane(cx.ctx));
        // `f32` holds every value of the formats that LLVM lacks.
        let wide = if element.is_float() && !llvm::is_compatible(ctx, element) { Type::F32 } else { element };
        // One of them has no zero.
        let mut row = convert_numbers(cx, row, if kind == CombiningKind::Add { wide } else { element })?;
        let mut acc =
            acc.map(|acc| cx.as_type(acc, element).and_then(|acc| convert_numbers(cx, acc, wide))).transpose()?;
        let mut fastmath = self.fastmath;
        if let Some(mask) = mask.and_then(|mask| unless_all_set(cx, mask)) {
            let filler = neutral(cx, kind, cx.ty(row));
            row = cx.select(mask, row, filler)?;
            // What was promised of the lanes does not hold of the filler.
            fastmath =
                FastMath::from_bits(fastmath.bits() & !(FastMath::NNAN | FastMath::NINF).bits()).unwrap_or_default();
            if acc.is_none() && kind == CombiningKind::Add && wide.is_float() {
                // The sum of nothing is +0, but only -0 leaves every other sum as it is.
                let (any, zeros) = (cx.emit_as(intrinsics::VectorReduceOr { value: mask }, Type::I1)?, [-0.0, 0.0]);
                let [negative, positive] = zeros.map(|zero| cx.float(wide, zero));
                acc = Some(cx.select(any, negative, positive)?);
            }
        }
        let row = convert_numbers(cx, row, wide)?;
        let result = Self { fastmath, ..self }.reduce_all(cx, row, acc)?;
        convert_numbers(cx, result, element)
    }

    fn reduce_all(self, cx: &mut Lowering, row: Value, acc: Option<Value>) -> Result<Value> {
        let (kind, shape) = (self.kind, Shape::of(cx, cx.ty(row))?);
        let (element, is_float) = (shape.element, shape.element.is_float());
        let start = acc.unwrap_or_else(|| neutral(cx, kind, element));
        // No target has an instruction for these. LLVM cannot unroll the first, and on x86 fails on the second.
        let is_wide_extreme = matches!(element, Type::F80 | Type::F128)
            && matches!(kind, CombiningKind::MaximumF | CombiningKind::MinimumF);
        if (shape.is_scalable && kind == CombiningKind::Mul) || is_wide_extreme {
            let (first, count) = (cx.index(0), shape.lane_count(cx)?);
            let last = cx.for_loop(first, count, &[start], &mut |cx, lane, so_far| {
                let next = extract_lane(cx, row, lane)?;
                Ok(smallvec![combine(cx, kind, so_far[0], next)?])
            })?;
            return Ok(last[0]);
        }
        let takes_start = is_float && matches!(kind, CombiningKind::Add | CombiningKind::Mul);
        let mut state = cx.state(ops_of(kind, is_float).1, &[start, row][usize::from(!takes_start)..], &[element]);
        let may_reorder = takes_start && cx.options.reassociate_reductions;
        let fastmath = self.fastmath | if may_reorder { FastMath::REASSOC } else { FastMath::NONE };
        if is_float && fastmath != FastMath::NONE {
            state.set_attr(cx.ctx, "fastmathFlags", crate::arith::llvm_fastmath(fastmath).intern(cx.ctx))?;
        }
        let result = cx.emit_state(&mut state)?;
        acc.filter(|_| !takes_start).map_or(Ok(result), |acc| combine(cx, kind, acc, result))
    }
}
