//! Building ops. Each goes at the current position, and is lowered at once if there is a pattern for it.

use std::hash::{Hash, Hasher};

use rappel_core::build::Turn;
use rappel_core::prelude::*;

use super::{Identity, Lowering};

/// What makes two small pure ops equal.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Computation {
    kind: u32,
    ty: Type,
    operands: [Option<Identity>; 2],
    attrs: [Option<Attr>; 3],
}

/// A derived hash would also take each list's length and each variant's tag, which are twice as many bits again.
impl Hash for Computation {
    #[inline]
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        (self.kind, self.ty).hash(hasher);
        self.operands.iter().flatten().for_each(|operand| operand.hash(hasher));
        self.attrs.iter().flatten().for_each(|attr| attr.hash(hasher));
    }
}

impl<'a> Build<'a> for Lowering<'a> {
    #[inline]
    fn context(&self) -> &'a Context {
        self.ctx
    }

    #[inline]
    fn ir(&self) -> &Body {
        &self.body
    }

    #[inline]
    fn location(&self) -> Loc {
        self.loc
    }

    fn build_state(&mut self, state: &mut OpState) -> Result<Values> {
        let mut values = Values::new();
        match state.results.len() {
            0 => _ = self.place(state)?,
            1 => values.push(self.emit_state(state)?),
            _ => {
                let (types, op) = (state.results.clone(), self.place(state)?);
                for (result, ty) in self.body.results(op).zip(types) {
                    values.push(self.as_type(result, ty)?);
                }
            }
        }
        Ok(values)
    }

    #[inline]
    fn emit_state(&mut self, state: &mut OpState) -> Result<Value> {
        let (ty, op) = (state.results[0], self.place(state)?);
        self.as_type(self.body.result(op, 0), ty)
    }

    /// An integer, a float, or a vector's dense elements, of any source type. It costs an op only if it is used.
    #[inline]
    fn constant(&mut self, value: Attr) -> Value {
        self.pending_constant(value)
    }

    /// `true` is 1, and an `index` is wrapped to its width.
    #[inline]
    fn known_int(&self, value: Value) -> Option<i64> {
        let number = self.constant_of(value)?.as_int(self.ctx)?;
        let unused = if self.ty(value) == Type::INDEX { 64u32.saturating_sub(self.options.index_width) } else { 0 };
        Some(number << unused >> unused)
    }

    fn unfolded(&mut self, op: IntOp, lhs: Value, rhs: Value) -> Result<Value> {
        self.unfolded_with(op, lhs, rhs, default())
    }

    /// `index` mixes with the integer that it becomes. The result has the type of the left operand.
    fn integer(&mut self, op: IntOp, lhs: Value, rhs: Value) -> Result<Value> {
        self.arithmetic(op, lhs, rhs, default())
    }

    fn loop_by(&mut self, range: [Value; 3], inits: &[Value], body: &mut Turn<Self>) -> Result<Values> {
        self.counted_loop(range, inits, body)
    }

    fn if_else(
        &mut self,
        condition: Value,
        types: &[Type],
        branch: &mut dyn FnMut(&mut Self, bool) -> Result<Values>,
    ) -> Result<Values> {
        self.conditional(condition, types, branch)
    }
}

impl Lowering<'_> {
    /// As [`Build::emit_as`] for a pure op, but reuses an equal one that was built this way and is in reach.
    pub fn shared<'o>(&mut self, op: impl Declared<'o>, ty: Type) -> Result<Value> {
        let mut state = OpState::of(self.ctx, op, self.loc);
        state.results.push(ty);
        self.share(&mut state)
    }

    fn share(&mut self, state: &mut OpState) -> Result<Value> {
        if state.operands.len() > 2 || state.props.len() > 3 {
            return self.emit_state(state);
        }
        let key = Computation {
            kind: state.def.index() as u32,
            ty: state.results[0],
            operands: std::array::from_fn(|index| state.operands.get(index).map(|&operand| self.identity(operand))),
            attrs: std::array::from_fn(|index| state.props.get(index).copied().flatten()),
        };
        if let Some(&(value, _)) = self.scope.computed.get(&key).filter(|known| self.flow.dominates_position(known.1)) {
            return Ok(value);
        }
        let value = self.emit_state(state)?;
        self.scope.computed.insert(key, (value, self.block()));
        Ok(value)
    }

    /// Replaces the op in hand by an `llvm` op that has these operands and the same one result. `attr` is its first attribute.
    #[inline]
    pub(crate) fn rename(
        &mut self,
        def: &'static OpDef,
        operands: &[Value],
        attr: Option<Attr>,
    ) -> Result<crate::Outcome> {
        let (op, ty) = (self.op, self.result_type());
        if self.convert(ty)? != ty || self.body.operands(op).len() != operands.len() || def.has_segments() {
            let mut state = self.state(def, operands, &[ty]);
            state.props.iter_mut().take(1).for_each(|first| *first = attr);
            let result = self.emit_state(&mut state)?;
            return self.replace(&[result]);
        }
        // Most ops end here, and keep their place in the body.
        for (index, &operand) in operands.iter().enumerate() {
            self.body.operands_mut(op)[index] = self.value(operand)?;
        }
        self.body.set_def(op, def);
        if attr.is_some() {
            self.body.props_mut(op)[0] = attr;
        }
        self.values.keep(self.body.result(op, 0));
        self.link(op);
        Ok(crate::Outcome::Replaced)
    }

    /// The state of an op of this kind at the current location, for a pattern that comes from a table.
    #[inline]
    pub(crate) fn state(&self, def: &'static OpDef, operands: &[Value], results: &[Type]) -> OpState {
        let mut state = OpState::new(def, self.loc);
        operands.iter().for_each(|&operand| state.operands.push(operand));
        results.iter().for_each(|&ty| state.results.push(ty));
        state
    }

    fn place(&mut self, state: &mut OpState) -> Result<Op> {
        if cfg!(debug_assertions) {
            state.check_shape().unwrap_or_else(|error| panic!("a pattern built a malformed {:?}: {error}", state.def));
        }
        if !state.def.name.starts_with("llvm.") {
            let op = self.body.create(state);
            return self.lower_op(op, Some(state)).map(|()| op);
        }
        for operand in &mut state.operands {
            *operand = self.value(*operand)?;
        }
        for ty in &mut state.results {
            *ty = self.convert(*ty)?;
        }
        Ok(self.place_as_is(state))
    }

    /// Links an op whose operands are values of the output, and whose regions are lowered already.
    pub(crate) fn place_as_is(&mut self, state: &OpState) -> Op {
        let op = self.body.create(state);
        self.link(op);
        op
    }

    /// Links an op whose regions came from [`Lowering::new_region`], without looking for a pattern.
    pub fn build_with_lowered_regions(&mut self, state: &mut OpState) -> Result<Values> {
        for operand in &mut state.operands {
            *operand = self.source_value(*operand)?;
        }
        let op = self.place_as_is(state);
        Ok(self.body.results(op).collect())
    }

    /// [`Lowering::build_with_lowered_regions`], for an op with these result types.
    pub(crate) fn build_around<'o>(&mut self, op: impl Declared<'o>, results: &[Type]) -> Result<Values> {
        let mut state = OpState::of(self.ctx, op, self.loc);
        state.results = results.into();
        self.build_with_lowered_regions(&mut state)
    }

    /// Replaces the op in hand by one with the same result types.
    pub fn replace_with<'o>(&mut self, op: impl Declared<'o>) -> Result<crate::Outcome> {
        let mut state = OpState::of(self.ctx, op, self.loc);
        for &ty in self.body.result_types(self.op) {
            state.results.push(ty);
        }
        let values = self.build_state(&mut state)?;
        self.replace(&values)
    }
}
