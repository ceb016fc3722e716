//! The intrinsics that take or give vectors.

use rappel_llvm::{BinaryOp, IntPredicate, Intrinsic, Operation, Type};

use super::memory::Lanes;
use crate::function::Result;
use crate::function::split::{Kind, Parts, Splitter, Val, Vals};
use crate::function::steps::{Address, Class, IntOp, Part};

/// How a reduction makes one value of two.
#[derive(Clone, Copy)]
pub(super) enum Combiner {
    Binary(BinaryOp),
    Intrinsic(Intrinsic),
}

impl Combiner {
    pub(super) fn of(reduction: Intrinsic) -> Option<Self> {
        use Intrinsic::*;
        Some(match reduction {
            VectorReduceAdd => Self::Binary(BinaryOp::Add),
            VectorReduceMul => Self::Binary(BinaryOp::Mul),
            VectorReduceAnd => Self::Binary(BinaryOp::And),
            VectorReduceOr => Self::Binary(BinaryOp::Or),
            VectorReduceXor => Self::Binary(BinaryOp::Xor),
            VectorReduceFadd => Self::Binary(BinaryOp::FAdd),
            VectorReduceFmul => Self::Binary(BinaryOp::FMul),
            VectorReduceSmax => Self::Intrinsic(Smax),
            VectorReduceSmin => Self::Intrinsic(Smin),
            VectorReduceUmax => Self::Intrinsic(Umax),
            VectorReduceUmin => Self::Intrinsic(Umin),
            VectorReduceFmax => Self::Intrinsic(Maxnum),
            VectorReduceFmin => Self::Intrinsic(Minnum),
            VectorReduceFmaximum => Self::Intrinsic(Maximum),
            VectorReduceFminimum => Self::Intrinsic(Minimum),
            _ => return None,
        })
    }

    pub(super) fn apply(self, s: &mut Splitter, a: Val, b: Val) -> Result<Val> {
        match self {
            Self::Binary(op) => s.apply(op, a, b),
            Self::Intrinsic(which) => s.intrinsic(which, a.ty, &[a, b]),
        }
    }
}

impl Splitter<'_> {
    pub(in crate::function::split) fn vector_intrinsic(
        &mut self,
        which: Intrinsic,
        ty: Type,
        all: &[Val],
    ) -> Result<Val> {
        use Intrinsic::*;
        self.part_count(ty)?;
        if let Some(result) = self.machine.packed_intrinsic(self, which, ty, all)? {
            return Ok(result);
        }
        let count = self.lane_count(ty);
        match (which, all) {
            (_, &[vector]) if let Some(combiner) = Combiner::of(which) => self.reduce(combiner, vector),
            (_, &[start, vector]) if let Some(combiner) = Combiner::of(which) => {
                self.lanes(vector)?.into_iter().try_fold(start, |sum, lane| combiner.apply(self, sum, lane))
            }
            (MaskedLoad, &[from, .., mask, rest]) => self.masked_load(Lanes::Adjacent(from.part()), mask, rest),
            (MaskedExpandload, &[from, mask, rest]) => self.masked_load(Lanes::Compressed(from.part()), mask, rest),
            (MaskedGather, &[from, .., mask, rest]) => self.masked_load(Lanes::Scattered(from), mask, rest),
            (MaskedStore, &[vector, to, .., mask]) => self.masked_store(Lanes::Adjacent(to.part()), mask, vector),
            (MaskedCompressstore, &[vector, to, mask]) => self.masked_store(Lanes::Compressed(to.part()), mask, vector),
            (MaskedScatter, &[vector, to, .., mask]) => self.masked_store(Lanes::Scattered(to), mask, vector),
            (VectorReverse, &[vector]) => self.picked(vector, count, |index| count - 1 - index),
            (VectorExtract, &[vector, start]) => {
                let start = self.immediate(start);
                self.picked(vector, count, |index| start.saturating_add(index))
            }
            (VectorInsert, &[vector, inner, start]) => {
                let (start, length) = (self.immediate(start), self.lane_count(inner.ty));
                let inside = |index: u32| index.checked_sub(start).filter(|&index| index < length);
                let source = |index| Some(inside(index).map_or((vector, index), |index| (inner, index)));
                self.shuffle(ty, &(0..count).map(source).collect::<Vec<_>>())
            }
            (VectorInterleave2, [_, _]) => {
                self.shuffle(ty, &(0..count).map(|at| Some((all[at as usize % 2], at / 2))).collect::<Vec<_>>())
            }
            (VectorDeinterleave2, &[vector]) => {
                let half = self.lane_count(vector.ty) / 2;
                let both = [self.picked(vector, half, |at| 2 * at)?, self.picked(vector, half, |at| 2 * at + 1)?];
                self.both(ty, both[0], both[1])
            }
            (Stepvector, _) => self.counting(count, ty.lane(self.llvm)),
            (GetActiveLaneMask, &[base, limit]) if let Kind::Int(bits) = self.kind(base.ty)? => {
                let [base, limit] = [base, limit].map(|value| self.zero_extend(value.part(), bits));
                let has_any = self.compare(IntPredicate::Ult, 64, base, limit);
                let left = self.int(IntOp::Sub, Class::I64, limit, base);
                let left = self.select(Class::I64, has_any, left, Part::ZERO);
                self.first_lanes(count, left)
            }
            (MatrixTranspose, &[matrix, rows, columns]) => {
                let (rows, columns) = (self.immediate(rows), self.immediate(columns).max(1));
                self.picked(matrix, count, |index| (index % columns).saturating_mul(rows) + index / columns)
            }
            (MatrixMultiply, &[left, right, rows, inner, _]) => {
                self.matrix_product(ty, [left, right], self.immediate(rows).max(1), self.immediate(inner))
            }
            (MatrixColumnMajorLoad, &[from, stride, is_volatile, rows, _]) => {
                let (addresses, is_volatile) =
                    (self.matrix_addresses(ty, from, stride, rows)?, self.immediate(is_volatile));
                let lanes =
                    addresses.into_iter().map(|from| self.load_value(ty.lane(self.llvm), from, is_volatile != 0));
                let lanes = lanes.collect::<Result<Vals>>()?;
                self.of_lanes(ty, &lanes)
            }
            (MatrixColumnMajorStore, &[matrix, to, stride, _, rows, _]) => {
                let mut all = self.matrix_addresses(matrix.ty, to, stride, rows)?.into_iter().zip(self.lanes(matrix)?);
                all.try_for_each(|(to, lane)| self.store_value(to, lane)).map(|()| Val::VOID)
            }
            _ if all.iter().any(|operand| operand.ty.is_vector(self.llvm)) => self.elementwise(which, ty, all),
            _ => self.refuse(&format!("llvm.{}", which.keyword()), ty),
        }
    }

    /// `llvm.vector.reduce.fadd` or `fmul` with `reassoc`.
    pub(in crate::function::split) fn reduce_in_any_order(
        &mut self,
        op: BinaryOp,
        start: Val,
        vector: Val,
    ) -> Result<Val> {
        let rest = self.reduce(Combiner::Binary(op), vector)?;
        self.apply(op, start, rest)
    }

    /// An argument that is always a constant.
    fn immediate(&self, argument: Val) -> u32 {
        self.known(argument.part()).map_or(0, |number| number.try_into().unwrap_or(u32::MAX))
    }

    /// The result is a vector, or a struct of them.
    fn elementwise(&mut self, which: Intrinsic, ty: Type, arguments: &[Val]) -> Result<Val> {
        let llvm = self.llvm;
        if ty.is_vector(llvm) {
            let lanes = self.each_lane(arguments, |s, lane| s.intrinsic(which, ty.lane(llvm), lane))?;
            return self.of_lanes(ty, &lanes);
        }
        let vectors: Vec<_> = (0..ty.part_count(llvm).unwrap_or(0)).filter_map(|index| ty.part(llvm, index)).collect();
        let of_a_lane = llvm.struct_type(&vectors.iter().map(|vector| vector.lane(llvm)).collect::<Vec<_>>());
        let (results, mut parts) =
            (self.each_lane(arguments, |s, lane| s.intrinsic(which, of_a_lane, lane))?, Parts::new());
        for (index, vector) in (0..).zip(vectors) {
            let lanes = results.iter().map(|result| self.member(result.as_type(of_a_lane), index));
            let lanes = lanes.collect::<Result<Vals>>()?;
            let member = self.of_lanes(vector, &lanes)?;
            parts.extend(self.parts(member));
        }
        self.whole(ty, &parts)
    }

    /// For combiners whose order does not matter. It folds the vector in halves.
    fn reduce(&mut self, combiner: Combiner, vector: Val) -> Result<Val> {
        if let (Combiner::Binary(op @ (BinaryOp::And | BinaryOp::Or)), Type::I1) = (combiner, vector.ty.lane(self.llvm))
            && let Some(flag) = self.mask_test(vector, op == BinaryOp::Or)?
        {
            return Ok(Val::one(Type::I1, flag));
        }
        let count = self.lane_count(vector.ty);
        if count < 4 || self.packed(vector.ty).is_none() {
            let lanes = self.lanes(vector)?;
            return lanes[1..].iter().try_fold(lanes[0], |sum, &lane| combiner.apply(self, sum, lane));
        }
        let half = count / 2;
        let (low, high) = (self.picked(vector, half, |at| at)?, self.picked(vector, half, |at| half + at)?);
        let folded = combiner.apply(self, low, high)?;
        let sum = self.reduce(combiner, folded)?;
        self.lanes_in(vector, 2 * half..count)?.into_iter().try_fold(sum, |sum, odd| combiner.apply(self, sum, odd))
    }

    /// 0, 1, 2 and so on.
    fn counting(&mut self, count: u32, element: Type) -> Result<Val> {
        let lanes = (0..count).map(|index| self.value(self.llvm.int(element, index.into())));
        let lanes = lanes.collect::<Result<Vals>>()?;
        self.of_lanes(self.vector_type(count, element), &lanes)
    }

    /// A mask that starts with so many set lanes, which is a number of 64 bits without a sign.
    pub(super) fn first_lanes(&mut self, count: u32, set: Part) -> Result<Val> {
        let all = Part::small(count as i32);
        let is_fewer = self.compare(IntPredicate::Ult, 64, set, all);
        let set = Val::one(Type::I32, self.select(Class::I32, is_fewer, set, all));
        let both = [self.counting(count, Type::I32)?, self.splat(count, set)?];
        self.operate(Operation::ICmp(IntPredicate::Slt), self.vector_type(count, Type::I1), &both)
    }

    /// Matrices lie column by column. Each column of the result is a sum of multiples of the left one's columns.
    fn matrix_product(&mut self, ty: Type, [left, right]: [Val; 2], rows: u32, inner: u32) -> Result<Val> {
        let (count, factors) = (self.lane_count(ty), self.lanes(right)?);
        let is_sound = rows.checked_mul(inner) == Some(self.lane_count(left.ty))
            && count.is_multiple_of(rows)
            && (count / rows).checked_mul(inner) == Some(factors.len() as u32);
        if !is_sound {
            return self.refuse("llvm.matrix.multiply", ty);
        }
        let is_float = ty.lane(self.llvm).float_kind(self.llvm).is_some();
        let ops = if is_float { [BinaryOp::FMul, BinaryOp::FAdd] } else { [BinaryOp::Mul, BinaryOp::Add] };
        let [times, plus] = ops.map(Combiner::Binary);
        let columns = (0..inner).map(|column| self.picked(left, rows, |row| column * rows + row));
        let (columns, mut sources) = (columns.collect::<Result<Vals>>()?, Vec::new());
        for factors in factors.chunks(inner as usize) {
            let mut sum = None;
            for (&column, &factor) in columns.iter().zip(factors) {
                let factor = self.splat(rows, factor)?;
                let product = times.apply(self, column, factor)?;
                sum = Some(sum.map_or(Ok(product), |sum| plus.apply(self, sum, product))?);
            }
            sources.extend((0..rows).map(|row| Some((sum?, row))));
        }
        self.shuffle(ty, &sources)
    }

    /// Of each element. The stride counts elements.
    fn matrix_addresses(&mut self, ty: Type, start: Val, stride: Val, rows: Val) -> Result<Vec<Address>> {
        let (size, rows) = (self.size_of("matrix access", ty.lane(self.llvm))?, self.immediate(rows).max(1));
        if 8 * size != u64::from(self.lane_width(ty)) {
            return self.refuse("matrix access", ty);
        }
        let (stride, mut column, mut addresses) = (self.as_count(stride)?, Address::at(start.part()), Vec::new());
        for row in (0..self.lane_count(ty)).map(|index| index % rows) {
            addresses.push(self.offset(column, i64::from(row) * size as i64));
            if row == rows - 1 {
                let next = self.indexed(column, stride, size);
                column = Address::at(self.pointer(next));
            }
        }
        Ok(addresses)
    }
}
