//! Building ops. Each goes at the current position, and is lowered at once if there is a pattern for it.

use rappel_core::prelude::*;

use super::Lowering;

/// What makes two pure ops equal.
#[derive(PartialEq, Eq, Hash)]
pub(super) struct Computation {
    def: &'static OpDef,
    operands: SmallVec<[Result<Value, Attr>; 2]>,
    props: SmallVec<[Option<Attr>; 4]>,
    ty: Type,
}

impl Lowering<'_> {
    /// Builds an op with these result types.
    pub fn build<'o>(&mut self, op: impl Declared<'o>, results: &[Type]) -> Result<Values> {
        let mut state = OpState::of(self.ctx, op, self.loc);
        results.iter().for_each(|&ty| state.results.push(ty));
        self.build_state(&mut state)
    }

    /// Builds an op that has no result.
    pub fn effect<'o>(&mut self, op: impl Declared<'o>) -> Result<()> {
        self.place(&mut OpState::of(self.ctx, op, self.loc)).map(drop)
    }

    /// Builds an op whose one result has the type that its declaration implies.
    pub fn emit<'o>(&mut self, op: impl Declared<'o>) -> Result<Value> {
        let mut state = OpState::of(self.ctx, op, self.loc);
        self.infer(&mut state);
        self.emit_state(&mut state)
    }

    /// Builds an op with one result of this type.
    pub fn emit_as<'o>(&mut self, op: impl Declared<'o>, ty: Type) -> Result<Value> {
        let mut state = OpState::of(self.ctx, op, self.loc);
        state.results.push(ty);
        self.emit_state(&mut state)
    }

    /// As [`Lowering::emit_as`] for a pure op, but reuses an equal one that was built this way and is in reach.
    pub fn shared<'o>(&mut self, op: impl Declared<'o>, ty: Type) -> Result<Value> {
        let mut state = OpState::of(self.ctx, op, self.loc);
        state.results.push(ty);
        self.share(&mut state)
    }

    fn share(&mut self, state: &mut OpState) -> Result<Value> {
        let operands = state.operands.iter().map(|&operand| self.identity(operand)).collect();
        let key = Computation { def: state.def, operands, props: state.props[..].into(), ty: state.results[0] };
        if let Some(&(value, _)) =
            self.scope.computed.get(&key).filter(|&&(_, block)| self.flow.dominates_position(block))
        {
            return Ok(value);
        }
        let value = self.emit_state(state)?;
        self.scope.computed.insert(key, (value, self.block()));
        Ok(value)
    }

    /// The state of an op of this kind at the current location, for a pattern that comes from a table.
    #[inline]
    pub fn state(&self, def: &'static OpDef, operands: &[Value], results: &[Type]) -> OpState {
        let mut state = OpState::new(def, self.loc);
        operands.iter().for_each(|&operand| state.operands.push(operand));
        results.iter().for_each(|&ty| state.results.push(ty));
        state
    }

    fn infer(&self, state: &mut OpState) {
        assert!(state.infer_results(self.ctx, &self.body), "{:?} must be given its result types", state.def);
    }

    /// Builds an op that has one result.
    #[inline]
    pub fn emit_state(&mut self, state: &mut OpState) -> Result<Value> {
        let (ty, op) = (state.results[0], self.place(state)?);
        self.as_type(self.body.result(op, 0), ty)
    }

    pub fn build_state(&mut self, state: &mut OpState) -> Result<Values> {
        let (types, op) = (state.results.clone(), self.place(state)?);
        self.body.results(op).zip(types).map(|(result, ty)| self.as_type(result, ty)).collect()
    }

    fn place(&mut self, state: &mut OpState) -> Result<Op> {
        if cfg!(debug_assertions) {
            state.check_shape().unwrap_or_else(|error| panic!("a pattern built a malformed {:?}: {error}", state.def));
        }
        if !state.def.name.starts_with("llvm.") {
            let op = self.body.create(state);
            return self.lower_op(op).map(|()| op);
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

    /// Replaces the op in hand by one with the same result types.
    pub fn replace_with<'o>(&mut self, op: impl Declared<'o>) -> Result<crate::Outcome> {
        let values = self.build(op, &self.result_types())?;
        self.replace(&values)
    }
}
