//! The intrinsics `llvm.vp.*`, which end in a mask and the number of lanes that count.

use rappel_llvm::{BinaryOp, CastOp, Intrinsic, Operation, Type, Value};

use super::intrinsics::Combiner;
use super::memory::Lanes;
use crate::function::split::{Splitter, Val};
use crate::function::{Result, unsupported};

/// What follows `vp.` in the name, without the types.
fn operation_in(name: &str) -> Option<String> {
    let rest = name.strip_prefix("llvm.vp.").or(name.strip_prefix("llvm.experimental.vp."))?;
    let words = rest.split('.').take_while(|word| !word.contains(|c: char| c.is_ascii_digit()));
    Some(words.collect::<Vec<_>>().join("."))
}

impl Splitter<'_> {
    /// An intrinsic that [`Intrinsic`] has no case for. All but the predicated ones are refused.
    pub(in crate::function::split) fn other_intrinsic(&mut self, name: &str, ty: Type, all: &[Value]) -> Result<Val> {
        let result = match operation_in(name) {
            Some(operation) => {
                self.part_count(ty)?;
                let all = self.values(all)?;
                self.predicated(&operation, ty, &all)?
            }
            None => self.machine.own_intrinsic(self, name, ty, all)?,
        };
        result.map_or_else(|| unsupported(format!("`{name}`")), Ok)
    }

    fn active_lanes(&mut self, mask: Val, length: Val) -> Result<Val> {
        let length = self.as_count(length)?;
        let first = self.first_lanes(self.lane_count(mask.ty), length)?;
        self.operate(Operation::Binary(BinaryOp::And), mask.ty, &[mask, first])
    }

    /// The result is poison in the lanes that are not active, so most operations need not look at the mask.
    fn predicated(&mut self, operation: &str, ty: Type, all: &[Val]) -> Result<Option<Val>> {
        use BinaryOp::{SDiv, SRem, UDiv, URem};
        if let ("select" | "merge", &[mask, a, b, length]) = (operation, all) {
            let mask = self.active_lanes(mask, length)?;
            return self.operate(Operation::Select, ty, &[mask, a, b]).map(Some);
        }
        let [ref operands @ .., mask, length] = *all else { return Ok(None) };
        if !mask.ty.is_vector(self.llvm) || mask.ty.lane(self.llvm) != Type::I1 {
            return Ok(None);
        }
        let (mask, blank) = (self.active_lanes(mask, length)?, self.zero(ty)?);
        let reduction = Intrinsic::from_keyword(&format!("vector.{operation}")).and_then(Combiner::of);
        let result = match (operation, operands) {
            ("load", &[from]) => self.masked_load(Lanes::Adjacent(from.part()), mask, blank),
            ("store", &[vector, to]) => self.masked_store(Lanes::Adjacent(to.part()), mask, vector),
            ("gather", &[from]) => self.masked_load(Lanes::Scattered(from), mask, blank),
            ("scatter", &[vector, to]) => self.masked_store(Lanes::Scattered(to), mask, vector),
            ("strided.load", &[from, stride]) => {
                let from = Lanes::Strided(from.part(), self.as_index(stride)?);
                self.masked_load(from, mask, blank)
            }
            ("strided.store", &[vector, to, stride]) => {
                let to = Lanes::Strided(to.part(), self.as_index(stride)?);
                self.masked_store(to, mask, vector)
            }
            (_, &[start, vector]) if let Some(combiner) = reduction => {
                self.lanes(vector)?.into_iter().zip(self.lanes(mask)?).try_fold(start, |sum, (lane, flag)| {
                    let more = combiner.apply(self, sum, lane)?;
                    self.choose(flag.part(), more, sum)
                })
            }
            (_, &[a, mut b]) if let Some(op) = BinaryOp::from_keyword(operation) => {
                if matches!(op, SDiv | SRem | UDiv | URem) {
                    let ones = self.value(self.llvm.splat(ty, self.llvm.int(ty.lane(self.llvm), 1)))?;
                    b = self.operate(Operation::Select, ty, &[mask, b, ones])?;
                }
                self.operate(Operation::Binary(op), ty, &[a, b])
            }
            (_, [_]) if let Some(op) = CastOp::from_keyword(operation) => {
                self.operate(Operation::Cast(op), ty, operands)
            }
            ("fneg", [_]) => self.operate(Operation::FNeg, ty, operands),
            (_, [_, ..]) if let Some(which) = Intrinsic::from_keyword(operation) => self.intrinsic(which, ty, operands),
            _ => return Ok(None),
        };
        result.map(Some)
    }
}
