//! The ops that read, update, view or make tensors.

use rappel_core::limits;
use rappel_core::prelude::*;
use rappel_dialects::shapes::Slice;
use rappel_dialects::{arith, bufferization, scf, tensor, ub};

use super::{Hold, Place, View, Walk, Window};
use crate::bufferize::layout;
use crate::bufferize::plan::{Kind, Origin, Touch};
use crate::bufferize::slices::{are_same, may_repeat};

impl Walk<'_, '_> {
    pub(super) fn declared(&mut self, op: Op) -> Result<()> {
        let (plan, old) = (self.plan, self.b.rw.body().state(op));
        if old.def == bufferization::ToBuffer::DEF {
            return self.expose(op);
        } else if old.def == bufferization::ToTensor::DEF {
            return self.adopt(op);
        }
        if let Some(shape) = self.only_a_shape(op) {
            let memref = self.b.rw.emit_as(ub::Poison::default(), plan.layout_of(shape))?;
            self.b.drop_if_unused(memref);
            self.bind_buffer(shape, memref, Hold::Shared);
            self.b.rw.erase(op);
            return Ok(());
        }
        let mut state = old.clone();
        for operand in state.operands.iter_mut().filter(|operand| plan.is_tensor(**operand)) {
            *operand = self.view(*operand).memref;
        }
        self.choose_destinations(op, &mut state)?;
        let aliases = self.b.rw.at(op).aliases();
        let views: SmallVec<[_; 1]> =
            aliases.filter(|alias| alias.1 == Aliasing::ViewOf && plan.is_tensor(alias.0)).collect();
        for &(view, _, position) in &views {
            state.operands[position] = self.viewed(op, old.operands[position], view)?;
        }
        if old.def == scf::Forall::DEF {
            let shared =
                self.b.rw.body().region_arguments(old.regions[0]).iter().filter(|&&argument| plan.is_tensor(argument));
            for (shared, result) in shared.copied().collect::<Values>().into_iter().zip(self.b.rw.body().results(op)) {
                self.bind(shared, self.view(result), Place { hold: Hold::Lent, ..self.place(result) });
            }
        }
        self.regions(op)?;

        let results: Values = self.b.rw.body().results(op).filter(|&result| !self.is_update(result)).collect();
        let values = self.build(op, &old, &mut state)?;
        ensure!(values.len() == results.len(), "its rewrite gives {} values, not {}", values.len(), results.len());
        for (result, value) in results.into_iter().zip(values) {
            match views.iter().find(|view| view.0 == result) {
                Some(&(.., position)) => {
                    self.bind_view(op, old.operands[position], state.operands[position], result, value)
                }
                None if !plan.is_tensor(result) => self.b.rw.replace_uses(result, value),
                None if plan.origin_of(result) == Origin::Fixed => self.bind_buffer(result, value, Hold::Shared),
                None => self.bind_buffer(result, value, Hold::Owned),
            }
        }
        self.b.rw.erase(op);
        Ok(())
    }

    /// Gives each operand that the op writes a buffer that may be written, which is then that of its result.
    fn choose_destinations(&mut self, op: Op, state: &mut OpState) -> Result<()> {
        let plan = self.plan;
        for touch in plan.touches_of(op) {
            let (Kind::Write { result, .. }, Some(position)) = (touch.kind, touch.position) else { continue };
            let (view, place) = self.destination(touch)?;
            state.operands[position] = view.memref;
            let Some(result) = result else { continue };
            let memref = self.b.cast(view.memref, layout::reshaped(self.ctx, self.ty(view.memref), self.ty(result)))?;
            self.bind(result, View { memref, ..view }, place);
            if let Some(class) = plan.class_from(result).filter(|&class| plan.classes[class].is_filled) {
                self.fillings.insert(class, state.operands[0]);
            }
        }
        Ok(())
    }

    /// The op has made `memref` of the buffer `viewed`, for its `result`, which is a view of the tensor `source`.
    fn bind_view(&mut self, op: Op, source: Value, viewed: Value, result: Value, memref: Value) {
        let (def, source, is_copied) =
            (self.b.rw.body().def(op), self.view(source), self.plan.class_from(result).is_some());
        let window = match is_copied {
            _ if def == tensor::ExtractSlice::DEF => Window::Slice { of: viewed, op },
            _ if !layout::keeps_order(def) => Window::Unknown,
            true => Window::Whole,
            false => source.window,
        };
        if !is_copied && self.repeating.contains(&source.memref) || may_repeat(self.b.rw.at(op)) {
            self.repeating.insert(memref);
        }
        self.views[result.index()] = View { memref, window };
    }

    /// The result of a `tensor.empty`, if its type tells all that is needed of it, as for a pooling's window.
    fn only_a_shape(&self, op: Op) -> Option<Value> {
        let op = Some(self.b.rw.at(op)).filter(|op| op.is::<tensor::Empty>() && op.operands().is_empty())?;
        let class = self.plan.class_from(op.result(0)).filter(|_| self.scope.options.owns_buffers)?;
        (!self.plan.classes[class].is_touched).then(|| op.result(0))
    }

    fn is_update(&self, result: Value) -> bool {
        self.plan.class_from(result).is_some() && self.plan.origin_of(result) == Origin::Updated
    }

    /// The buffer that a view is made of: the source's own if its layout allows, or else a copy.
    fn viewed(&mut self, op: Op, source: Value, view: Value) -> Result<Value> {
        let (ctx, memref) = (self.ctx, self.view(source).memref);
        let ty = self.ty(memref);
        if self.plan.class_from(view).is_none() {
            return self.b.cast(memref, layout::viewed_type(ctx, self.b.rw.body().def(op), ty));
        }
        let base = self.plain_copy_for(&Touch::new(op, None, source, Kind::Read))?;
        self.bind(view, View::default(), Place { base, hold: Hold::Owned });
        Ok(base)
    }

    /// `state` is the op with memrefs for operands. Gives a value for each result that is no update.
    fn build(&mut self, op: Op, old: &OpState, state: &mut OpState) -> Result<Values> {
        if state.def == arith::Constant::DEF {
            let value = state.parts(self.ctx).view::<arith::Constant>().value;
            return Ok(smallvec![self.b.constant(self.scope.symbols, value, self.b.result_type())?]);
        }
        if state.def == tensor::InsertSlice::DEF {
            let (view, base) = (state.operands[1], self.place(self.b.rw.body().result(op, 0)).base);
            if !self.is_in_slice(op, view) {
                let source = self.apart_from(old.operands[0], |other| other == base)?;
                self.fill_slice(op, source, view)?;
            }
            return Ok(Values::new());
        }
        if state.def == bufferization::MaterializeInDestination::DEF {
            let base = self.b.rw.body().results(op).next().map(|result| self.place(result).base);
            if state.operands[0] != state.operands[1] {
                // The source may lie in the very memref that it goes to.
                let [from, to] =
                    [0, 1].map(|at| self.b.rw.viewed_through(state.operands[at], limits::NESTING as usize));
                let source = self.apart_from(old.operands[0], |other| base.map_or(from == to, |base| other == base))?;
                self.b.copy(source, state.operands[1])?;
            }
            return Ok(Values::new());
        }
        if let Some(rewrite) = self.scope.rewrites.get(state.def) {
            return rewrite(&mut self.b, state.parts(self.ctx));
        }
        let results: Values = self.b.rw.body().results(op).collect();
        let is_update: SmallVec<[bool; 4]> = results.iter().map(|&result| self.is_update(result)).collect();
        let retyped = |&result: &Value| match self.plan.is_tensor(result) {
            true if self.is_update(result) => self.ty(self.view(result).memref),
            true => self.plan.layout_of(result),
            false => self.ty(result),
        };
        let all: SmallVec<[Type; 4]> = results.iter().map(retyped).collect();
        state.results = all.iter().zip(&is_update).filter(|(_, is_update)| !**is_update).map(|(&ty, _)| ty).collect();
        if state.check_shape().is_ok() {
            return self.b.rw.build_state(state);
        }
        state.results = all;
        let values = self.b.rw.build_state(state)?;
        Ok(values.into_iter().zip(is_update).filter(|(_, is_update)| !is_update).map(|(value, _)| value).collect())
    }

    /// Whether the insertion's source is that very part of `dest`.
    fn is_in_slice(&self, insertion: Op, dest: Value) -> bool {
        let source = self.view(self.b.rw.body().operands(insertion)[0]);
        matches!(source.window, Window::Slice { of, op } if of == dest && are_same(self.b.rw.at(op), insertion))
    }

    /// The tensor's elements, in a buffer that is not about to be written.
    fn apart_from(&mut self, tensor: Value, is_written: impl Fn(Value) -> bool) -> Result<Value> {
        let (memref, op) = (self.view(tensor).memref, self.b.rw.op().id);
        if !is_written(self.place(tensor).base) {
            return Ok(memref);
        }
        self.plain_copy_for(&Touch::new(op, None, tensor, Kind::Glance)).inspect(|&copy| self.temporaries.push(copy))
    }

    fn fill_slice(&mut self, insertion: Op, source: Value, dest: Value) -> Result<()> {
        let state = self.b.rw.body().state(insertion);
        if self.plan.origin_of(state.operands[0]) == Origin::Undefined {
            return Ok(());
        }
        let target = self.b.subview(dest, Slice::of(state.parts(self.ctx)), self.ty(source))?;
        self.b.copy(source, target)
    }

    /// Every source is read before any part is written.
    pub(super) fn insertions(&mut self, op: Op) -> Result<()> {
        let pair = |insertion: OpRef| (insertion.id, insertion.operands()[0], insertion.operands()[1]);
        let insertions: Vec<_> = self.b.rw.at(op).children().map(pair).collect();
        let written: HashSet<Value> = insertions.iter().map(|&(.., dest)| self.place(dest).base).collect();
        let mut moves = Vec::new();
        for &(insertion, source, dest) in &insertions {
            let dest = self.view(dest).memref;
            if !self.is_in_slice(insertion, dest) {
                moves.push((insertion, self.apart_from(source, |base| written.contains(&base))?, dest));
            }
        }
        moves.into_iter().try_for_each(|(insertion, source, dest)| self.fill_slice(insertion, source, dest))?;
        insertions.into_iter().for_each(|(insertion, ..)| self.b.rw.erase(insertion));
        Ok(())
    }

    fn expose(&mut self, op: Op) -> Result<()> {
        let (result, touch) = (self.b.rw.body().result(op, 0), &self.plan.touches_of(op)[0]);
        let ty = self.ty(result);
        let memref = if touch.kind == Kind::Take {
            self.hand_over(touch, ty)?
        } else if let Some((view, place)) = self.in_place(touch) {
            self.bind(result, view, place);
            view.memref
        } else if self.plan.class_from(result).is_some() {
            self.copy_for(touch, ty).inspect(|&copy| self.bind_buffer(result, copy, Hold::Owned))?
        } else {
            self.view(touch.value).memref
        };
        let memref = self.b.cast(memref, ty)?;
        self.b.rw.replace(&[memref]);
        Ok(())
    }

    fn adopt(&mut self, op: Op) -> Result<()> {
        let (buffer, result) = (self.b.rw.body().operands(op)[0], self.b.rw.body().result(op, 0));
        match self.plan.origin_of(result) {
            Origin::Fixed => self.bind_buffer(result, buffer, Hold::Shared),
            Origin::Lent => self.bind_buffer(result, buffer, Hold::Lent),
            _ => {
                self.scope.remark(
                    self.b.rw.at(op),
                    "the buffer is copied, since it may change while the tensor is in use",
                    None,
                );
                let copy = self.b.duplicate(buffer, self.plan.layout_of(result))?;
                self.bind_buffer(result, copy, Hold::Owned);
            }
        }
        self.b.rw.erase(op);
        Ok(())
    }

    pub(super) fn selection(&mut self, op: Op) -> Result<()> {
        let (mut state, result) = (self.b.rw.body().state(op), self.b.rw.body().result(op, 0));
        let merge = &self.plan.merges[self.plan.merge_of(result).expect("a selection is a merge")];
        let touches = self.plan.touches_of(op).iter().filter_map(|touch| Some((touch, touch.position?)));
        let is_dense = !merge.is_owned || touches.clone().all(|(touch, _)| self.suits(touch.value, merge.ty));
        state.results[0] = if is_dense { merge.ty } else { layout::strided(self.ctx, merge.ty) };
        for (touch, position) in touches {
            state.operands[position] = match merge.is_owned {
                true => self.readable(touch, state.results[0])?,
                false => self.b.cast(self.view(touch.value).memref, merge.ty)?,
            };
        }
        let chosen = self.b.rw.emit_state(&mut state)?;
        if merge.is_owned {
            self.scope.remark(
                self.b.rw.at(op),
                "the chosen tensor is copied, since it needs a buffer of its own",
                None,
            );
            let copy = self.b.duplicate(chosen, merge.ty)?;
            self.bind_buffer(result, copy, Hold::Owned);
        } else {
            self.bind_buffer(result, chosen, Hold::Shared);
        }
        self.b.rw.erase(op);
        Ok(())
    }
}
