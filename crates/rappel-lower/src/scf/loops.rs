//! Sequential loops. A counted loop tests at its end, and its counter never wraps around.

use rappel_dialects::arith::{self, CmpIPredicate, Overflow};
use rappel_dialects::llvm::metadata::loops::LoopAnnotation;
use rappel_dialects::{cf, llvm, scf};

use super::{branch, branch_if, jump, must_stay};
use crate::affine::intervals::{Interval, interval_of, note_interval};
use crate::prelude::*;

pub fn register(table: &mut Patterns) {
    table.add(lower_for);
    table.add(lower_while);
}

/// Is given the counter and the carried values, and gives their next ones.
pub(super) type Round<'r> = dyn FnMut(&mut Lowering, Value, &[Value]) -> Result<Values> + 'r;

#[derive(Clone, Copy)]
pub(super) struct Range {
    pub lower: Value,
    pub upper: Value,
    pub step: Value,
    pub is_unsigned: bool,
}

impl Range {
    /// The number that a bound or the step is known to be, and the greatest that its type holds.
    fn known(self, cx: &Lowering, value: Value) -> Option<(i128, i128)> {
        let width = match cx.ty(value) {
            Type::INDEX => cx.options.index_width,
            ty => ty.integer_width(cx.ctx)?,
        };
        let number = i128::from(cx.known_int(value).filter(|_| width > 1)?);
        let greatest = (1 << (width.min(64) - u32::from(!self.is_unsigned))) - 1;
        match self.is_unsigned {
            true => (number >= 0 || width <= 64).then_some((number & greatest, greatest)),
            false => Some((number, greatest)),
        }
    }

    fn is_surely_entered(self, cx: &Lowering) -> bool {
        self.known(cx, self.lower).zip(self.known(cx, self.upper)).is_some_and(|(lower, upper)| lower < upper)
    }

    /// A loop that is not entered may have any step, as where a front end picks one of two by the step's sign.
    fn check_step(self, cx: &Lowering) -> Result<()> {
        let has_known_bounds = || self.known(cx, self.lower).and(self.known(cx, self.upper)).is_some();
        let is_endless = match self.known(cx, self.step) {
            Some((..=0, _)) if self.is_surely_entered(cx) => true,
            Some((0, _)) => !has_known_bounds(),
            _ => false,
        };
        ensure!(!is_endless, "the step must be positive");
        Ok(())
    }

    fn last_step_fits(self, cx: &Lowering) -> bool {
        let Some((step, greatest)) = self.known(cx, self.step) else { return false };
        let upper = || self.known(cx, self.upper).map(|(upper, _)| upper - 1);
        step == 1
            || upper().or_else(|| Some(self.counts(cx)?.greatest.into())).is_some_and(|last| last + step <= greatest)
    }

    /// What the counter may be within the loop.
    fn counts(self, cx: &Lowering) -> Option<Interval> {
        let (least, greatest) =
            (interval_of(cx, self.lower)?.least, interval_of(cx, self.upper)?.greatest.checked_sub(1)?);
        (!self.is_unsigned && cx.known_int(self.step) > Some(0)).then_some(Interval { least, greatest })
    }

    fn is_below_upper(self, cx: &mut Lowering, lhs: Value) -> Result<Value> {
        if cx.lowers(arith::CmpI::DEF) {
            let predicate = if self.is_unsigned { llvm::ICmpPredicate::Ult } else { llvm::ICmpPredicate::Slt };
            return cx.emit_as(llvm::ICmp { predicate, lhs, rhs: self.upper }, Type::I1);
        }
        let predicate = if self.is_unsigned { CmpIPredicate::Ult } else { CmpIPredicate::Slt };
        cx.emit(arith::CmpI { predicate, lhs, rhs: self.upper })
    }

    /// The counter's next value, and whether that is still in range.
    fn advance(self, cx: &mut Lowering, counter: Value) -> Result<(Value, Value)> {
        let next = if cx.lowers(arith::AddI::DEF) && cx.ty(counter) == Type::INDEX {
            let overflow = if self.is_unsigned { llvm::Overflow::NUW } else { llvm::Overflow::NSW };
            cx.arithmetic(IntOp::Add, counter, self.step, overflow)?
        } else {
            let overflow = if self.is_unsigned { Overflow::NUW } else { Overflow::NSW };
            cx.emit(arith::AddI { lhs: counter, rhs: self.step, overflow })?
        };
        if self.last_step_fits(cx) {
            return Ok((next, self.is_below_upper(cx, next)?));
        }
        let left = cx.emit(arith::SubI { lhs: self.upper, rhs: counter, overflow: Overflow::NONE })?;
        Ok((next, cx.emit(arith::CmpI { predicate: CmpIPredicate::Ugt, lhs: left, rhs: self.step })?))
    }

    /// Builds the loop, and gives the last carried values.
    pub fn run(self, cx: &mut Lowering, inits: &[Value], hints: Option<Attr>, round: &mut Round) -> Result<Values> {
        let mut entering: Values = [self.lower].into_iter().chain(inits.iter().copied()).collect();
        let types: Types = entering.iter().map(|&value| cx.ty(value)).collect();
        let is_surely_entered = self.is_surely_entered(cx);
        let (inside, arguments) = cx.new_block(&types)?;
        let (after, merged) = cx.new_block(if is_surely_entered { &[] } else { &types[1..] })?;
        if is_surely_entered {
            jump(cx, inside, &entering)?;
        } else {
            let is_entered = self.is_below_upper(cx, self.lower)?;
            branch_if(cx, is_entered, (inside, &entering), (after, inits))?;
        }
        cx.enter(inside);
        note_interval(cx, arguments[0], self.counts(cx));
        let carried = round(cx, arguments[0], &arguments[1..])?;
        let (next, goes_on) = self.advance(cx, arguments[0])?;
        entering[0] = next;
        entering[1..].copy_from_slice(&carried);
        let (again, done) = ((inside, &entering[..]), (after, &carried[..merged.len()]));
        match hints {
            None => branch_if(cx, goes_on, again, done)?,
            Some(_) => branch_back(cx, branch(goes_on, again, done), hints)?,
        }
        cx.enter(after);
        Ok(if is_surely_entered { carried } else { merged })
    }
}

/// What the op in hand asks of LLVM's loop optimizer.
pub(super) fn loop_hints(cx: &Lowering) -> Option<Attr> {
    cx.op().discardable_attrs().iter().map(|entry| entry.value).find(|value| value.is::<LoopAnnotation>(cx.ctx))
}

/// The state of a loop, or of the branch back to its start, with these hints.
pub(super) fn with_hints<'o>(cx: &Lowering, op: impl Declared<'o>, hints: Option<Attr>) -> Result<OpState> {
    let mut state = OpState::of(cx.ctx, op, cx.loc);
    if let Some(hints) = hints {
        state.set_attr(cx.ctx, "loop_annotation", hints)?;
    }
    Ok(state)
}

fn branch_back<'o>(cx: &mut Lowering, branch: impl Declared<'o>, hints: Option<Attr>) -> Result<()> {
    cx.build_state(&mut with_hints(cx, branch, hints)?).map(drop)
}

pub(crate) fn lower_for(cx: &mut Lowering, op: scf::For) -> Result<Outcome> {
    if must_stay(cx) {
        return Ok(Outcome::Declined);
    }
    let scf::For { lower, upper, step, is_unsigned, inits, body } = op;
    let range = Range { lower, upper, step, is_unsigned };
    range.check_step(cx)?;
    let results = range.run(cx, inits, loop_hints(cx), &mut |cx, counter, carried| {
        let arguments: Values = [counter].iter().chain(carried).copied().collect();
        cx.allocation_scope(|cx| cx.inline_block(body, &arguments))
    })?;
    cx.replace(&results)
}

fn lower_while(cx: &mut Lowering, op: scf::While) -> Result<Outcome> {
    if must_stay(cx) {
        return Ok(Outcome::Declined);
    }
    let (hints, types) = (loop_hints(cx), cx.op().operand_types().collect::<Types>());
    let ((before, arguments), (inside, _), (after, _)) =
        (cx.new_block(&types)?, cx.new_block(&[])?, cx.new_block(&[])?);
    jump(cx, before, op.inits)?;
    cx.enter(before);
    let mut passed = cx.inline_block(op.before, &arguments)?;
    branch_if(cx, passed.remove(0), (inside, &[]), (after, &[]))?;
    cx.enter(inside);
    let values = &cx.inline_block(op.after, &passed)?;
    branch_back(cx, cf::Br { values, dest: before }, hints)?;
    cx.enter(after);
    cx.replace(&passed)
}
