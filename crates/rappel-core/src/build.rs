//! Building ops, in the same way whether they go into a new module, a rewritten body or a lowered one.

use crate::declare::Declared;
use crate::diagnostic::Result;
use crate::ensure;
use crate::integer::{IntOp, Simplified};
use crate::ir::{Attr, Body, Context, Loc, OpState, Type, Value, Values};

/// Builds one turn of a loop. It is given the counter and the carried values, and gives their next ones.
pub type Turn<'f, B> = dyn FnMut(&mut B, Value, &[Value]) -> Result<Values> + 'f;

/// Builds one point of a loop nest. It is given the counters and the carried values, and gives their next ones.
pub type Point<'f, B> = dyn FnMut(&mut B, &[Value], &[Value]) -> Result<Values> + 'f;

/// Something that puts ops at a position of its own: a `Builder`, a `Rewriter` or a `Lowering`. A helper that takes
/// `&mut impl Build<'a>` serves all three.
pub trait Build<'a>: Sized {
    /// Where types and attributes are made.
    fn context(&self) -> &'a Context;

    /// The body that is being built, to read.
    fn ir(&self) -> &Body;

    /// The location that new ops get.
    fn location(&self) -> Loc;

    /// Builds an op that was put together by hand, and gives its results.
    fn build_state(&mut self, state: &mut OpState) -> Result<Values>;

    /// A value for a number or for dense elements.
    fn constant(&mut self, value: Attr) -> Value;

    /// The signed number that an integer or `index` is known to be.
    fn known_int(&self, value: Value) -> Option<i64>;

    /// Builds an operation on integers or vectors of them, as it is. [`Build::integer`] folds it first.
    fn unfolded(&mut self, op: IntOp, lhs: Value, rhs: Value) -> Result<Value>;

    /// For a `range` of `[lower, upper, step]`, counts from `lower` while below `upper`, as signed numbers. The step is
    /// positive. Gives the last of the carried values.
    fn loop_by(&mut self, range: [Value; 3], inits: &[Value], body: &mut Turn<Self>) -> Result<Values>;

    /// Calls `branch` with `true` and with `false`, and gives the values of the one that the condition picks.
    fn if_else(
        &mut self,
        condition: Value,
        types: &[Type],
        branch: &mut dyn FnMut(&mut Self, bool) -> Result<Values>,
    ) -> Result<Values>;

    /// As [`Build::build_state`], for an op that has one result.
    #[inline]
    fn emit_state(&mut self, state: &mut OpState) -> Result<Value> {
        self.build_state(state).map(|results| results[0])
    }

    /// Builds an op with these result types.
    fn build<'o>(&mut self, op: impl Declared<'o>, results: &[Type]) -> Result<Values> {
        let mut state = OpState::of(self.context(), op, self.location());
        results.iter().for_each(|&ty| state.results.push(ty));
        self.build_state(&mut state)
    }

    /// Builds an op that has no result.
    fn effect<'o>(&mut self, op: impl Declared<'o>) -> Result<()> {
        self.build_state(&mut OpState::of(self.context(), op, self.location())).map(drop)
    }

    /// Builds an op whose one result has the type that its declaration implies.
    fn emit<'o>(&mut self, op: impl Declared<'o>) -> Result<Value> {
        let mut state = OpState::of(self.context(), op, self.location());
        state.infer_result(self.context(), self.ir())?;
        self.emit_state(&mut state)
    }

    /// Builds an op with one result of this type.
    fn emit_as<'o>(&mut self, op: impl Declared<'o>, ty: Type) -> Result<Value> {
        let mut state = OpState::of(self.context(), op, self.location());
        state.results.push(ty);
        self.emit_state(&mut state)
    }

    /// `number` itself if `ty` is its type, or else a vector of it.
    fn splat(&mut self, ty: Type, number: Attr) -> Value {
        let ctx = self.context();
        self.constant(if ty.lane(ctx) == ty { number } else { ctx.dense_of(ty, [number]) })
    }

    /// An integer, or a vector that holds it in every element.
    fn int(&mut self, ty: Type, value: i64) -> Value {
        let ctx = self.context();
        self.splat(ty, ctx.int(ty.lane(ctx), value))
    }

    /// A float, or a vector that holds it in every element.
    fn float(&mut self, ty: Type, value: f64) -> Value {
        let ctx = self.context();
        self.splat(ty, ctx.float(ty.lane(ctx), value))
    }

    /// The result of an operation on integers, if it takes no op.
    #[inline]
    fn fold(&mut self, op: IntOp, lhs: Value, rhs: Value) -> Option<Value> {
        let (ty, known) = (self.ir().ty(lhs), [self.known_int(lhs), self.known_int(rhs)]);
        let lane = known[0].or(known[1]).map(|_| ty.lane(self.context()))?;
        let width = lane.integer_width(self.context()).unwrap_or(64);
        // What these make of a negative `index` depends on its width.
        let reads_high_bits = matches!(op, IntOp::DivU | IntOp::RemU | IntOp::CeilDivU | IntOp::ShrU);
        if lane == Type::INDEX && reads_high_bits && known.iter().flatten().any(|&number| number < 0) {
            return None;
        }
        Some(match op.simplify(known[0], known[1], width)? {
            Simplified::Lhs => lhs,
            Simplified::Rhs => rhs,
            Simplified::Number(number) => self.int(ty, number),
        })
    }

    /// An operation on integers or vectors of them, which is folded where that is possible.
    fn integer(&mut self, op: IntOp, lhs: Value, rhs: Value) -> Result<Value> {
        self.fold(op, lhs, rhs).map_or_else(|| self.unfolded(op, lhs, rhs), Ok)
    }

    /// `lhs + rhs`, which wraps.
    fn add(&mut self, lhs: Value, rhs: Value) -> Result<Value> {
        self.integer(IntOp::Add, lhs, rhs)
    }

    /// `lhs - rhs`, which wraps.
    fn sub(&mut self, lhs: Value, rhs: Value) -> Result<Value> {
        self.integer(IntOp::Sub, lhs, rhs)
    }

    /// `lhs * rhs`, which wraps.
    fn mul(&mut self, lhs: Value, rhs: Value) -> Result<Value> {
        self.integer(IntOp::Mul, lhs, rhs)
    }

    /// As [`Build::loop_by`], counting by one.
    fn for_loop(&mut self, lower: Value, upper: Value, inits: &[Value], body: &mut Turn<Self>) -> Result<Values> {
        let step = self.int(self.ir().ty(lower), 1);
        self.loop_by([lower, upper, step], inits, body)
    }

    /// Visits each point of a box that starts at zero, the last dimension fastest.
    fn loop_nest(&mut self, sizes: &[Value], inits: &[Value], body: &mut Point<Self>) -> Result<Values> {
        ensure!(sizes.len() < crate::limits::NESTING as usize, "{} loops are too many to nest", sizes.len());
        let Some((&size, inner)) = sizes.split_first() else { return body(self, &[], inits) };
        let zero = self.int(self.ir().ty(size), 0);
        self.for_loop(zero, size, inits, &mut |b, counter, carried| {
            b.loop_nest(inner, carried, &mut |b, counters, carried| body(b, &[&[counter], counters].concat(), carried))
        })
    }
}
