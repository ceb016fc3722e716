//! The walk that carries out a plan: it gives each tensor a buffer, and frees each where its class dies.

mod control;
mod functions;
mod ops;

use rappel_core::prelude::*;
use rappel_dialects::{bufferization, func, scf};
use rappel_passes::Rewriter;

use super::layout::{self, fits};
use super::plan::{ClassId, Kind, Origin, Plan, Role, Touch, Verdict, blocks_in_order};
use super::{Buffers, Scope};

/// A tensor's elements.
#[derive(Clone, Copy, Default)]
struct View {
    memref: Value,
    window: Window,
}

/// Which elements of its buffer a view has.
#[derive(Clone, Copy, PartialEq, Eq, Default)]
enum Window {
    /// All of them, and they are dense.
    Whole,
    /// Those that the op takes from this memref, in that order.
    Slice { of: Value, op: Op },
    #[default]
    Unknown,
}

/// The buffer of a class.
#[derive(Clone, Copy, Default)]
struct Place {
    /// What is freed. Views that may overlap have the same one, unless one is a merge's.
    base: Value,
    hold: Hold,
}

#[derive(Clone, Copy, PartialEq, Eq, Default)]
enum Hold {
    Owned,
    /// It must be freed if the flag is set, and may not be written.
    OwnedIf(Value),
    /// It may be written, but is not the class's to free or to give away.
    Lent,
    #[default]
    Shared,
}

struct Walk<'r, 'a> {
    b: Buffers<'r, 'a>,
    ctx: &'a Context,
    scope: &'r Scope<'r>,
    plan: &'r Plan,
    /// By value.
    views: Vec<View>,
    /// By class, as is the op that last took the buffer from it.
    places: Vec<Place>,
    takers: Vec<Op>,
    /// What every element of a class is, if it was filled.
    fillings: HashMap<ClassId, Value>,
    /// By merge: the buffer that it stays in, if it does.
    pins: Vec<Option<(View, Place)>>,
    /// Buffers that last for the ops in hand.
    temporaries: Vec<Value>,
    /// The tensors that remain.
    foreign: HashSet<Value>,
    /// The memrefs in which several elements may have one address, so that none may be written.
    repeating: HashSet<Value>,
    function: functions::Function,
    scratch: Vec<bool>,
}

/// Gives the globals that the function now needs.
pub fn run(scope: &Scope, plan: &Plan, rw: &mut Rewriter, root: Op) -> Result<Vec<OpState>> {
    let (ctx, values) = (rw.ctx, rw.body().value_count());
    let mut walk = Walk {
        b: Buffers::new(rw, scope.options),
        ctx,
        scope,
        plan,
        views: vec![View::default(); values],
        places: vec![Place::default(); plan.classes.len()],
        takers: vec![Op::default(); plan.classes.len()],
        pins: vec![None; plan.merges.len()],
        fillings: default(),
        temporaries: default(),
        foreign: default(),
        repeating: default(),
        function: default(),
        scratch: default(),
    };
    walk.function = walk.begin(root);
    walk.regions(root)?;
    walk.leave()?;
    Ok(walk.b.finish())
}

impl Walk<'_, '_> {
    fn ty(&self, value: Value) -> Type {
        self.b.rw.ty(value)
    }

    fn view(&self, tensor: Value) -> View {
        self.views[tensor.index()]
    }

    fn place(&self, tensor: Value) -> Place {
        self.plan.class_of(tensor).map_or(Place::default(), |class| self.places[class])
    }

    fn bind(&mut self, tensor: Value, view: View, place: Place) {
        self.views[tensor.index()] = view;
        if let Some(class) = self.plan.class_from(tensor) {
            self.places[class] = place;
        }
    }

    /// Makes `memref` the tensor's whole buffer.
    fn bind_buffer(&mut self, tensor: Value, memref: Value, hold: Hold) {
        let ty = self.ty(memref);
        let is_dense = layout::is_dense(self.ctx, ty) || hold == Hold::Owned && ty.shape(self.ctx).is_none();
        let window = if is_dense { Window::Whole } else { Window::Unknown };
        self.bind(tensor, View { memref, window }, Place { base: memref, hold });
    }

    fn regions(&mut self, op: Op) -> Result<()> {
        for index in 0..self.b.rw.body().regions(op).len() {
            let body = self.b.rw.body();
            let blocks = blocks_in_order(body, body.regions(op)[index], &mut self.scratch);
            blocks.iter().skip(1).for_each(|&block| self.receive(block));
            blocks.into_iter().try_for_each(|block| self.block(op, block))?;
        }
        self.b.rw.take(op);
        Ok(())
    }

    fn block(&mut self, holder: Op, block: Block) -> Result<()> {
        let ops: Vec<Op> = self.b.rw.body().ops(block).collect();
        self.b.rw.take(holder).at_start(block);
        for argument in Values::from_slice(self.b.rw.body().arguments(block)) {
            if self.function.has_argument(self.b.rw.body(), holder, argument) && self.plan.is_tensor(argument) {
                self.enter(argument)?;
            } else if self.plan.class_from(argument).is_some() && self.plan.origin_of(argument) == Origin::Fixed {
                self.look_at(argument)?;
            }
        }
        self.plan.dying_on_entry(block).iter().try_for_each(|&class| self.release(class))?;
        ops.into_iter().try_for_each(|op| self.op(block, op).map_err(|error| self.b.rw.at(op).blame(error)))
    }

    fn op(&mut self, block: Block, op: Op) -> Result<()> {
        let (plan, body) = (self.plan, self.b.rw.body());
        let (role, has_regions, has_deaths) =
            (plan.role(op), !body.regions(op).is_empty(), plan.dying_at(op).next().is_some());
        let is_return = body.def(op) == func::Return::DEF && self.function.is(body.parent_op(op));
        self.function.returns.extend(is_return.then_some(op));
        if role == Role::Plain && !has_regions && !has_deaths {
            return Ok(());
        }
        let is_terminator = body.def(op).traits.has(Trait::Terminator);
        let is_sound = !is_terminator || !has_deaths || role == Role::Insertions || !self.needs_dying_within(op);
        ensure!(is_sound, "its regions cannot be the last to use a tensor");
        let (next, outer) = (if is_terminator { Some(op) } else { body.next_op(op) }, self.temporaries.len());
        self.b.rw.take(op);
        match role {
            Role::Plain => self.regions(op),
            Role::Declared => self.declared(op),
            Role::Control => self.control(op),
            Role::Edge => self.edge(op),
            Role::Selection => self.selection(op),
            Role::Call => self.call(op),
            Role::Return => self.give_results(op),
            Role::Insertions => self.insertions(op),
            Role::Opaque => self.opaque(op),
        }?;
        match next {
            Some(next) => self.b.rw.before(next),
            None => self.b.rw.at_end(block),
        };
        self.temporaries.split_off(outer).into_iter().try_for_each(|buffer| self.b.free(buffer, None))?;
        plan.dying_at(op).try_for_each(|class| if self.takers[class] == op { Ok(()) } else { self.release(class) })
    }

    /// Whether the op's regions use a buffer that dies with it.
    fn needs_dying_within(&self, op: Op) -> bool {
        let (plan, body, mut reached) = (self.plan, self.b.rw.body(), HashSet::new());
        for block in body.regions(op).iter().flat_map(|&region| body.blocks(region)) {
            body.walk(block, &mut |inner| {
                for touch in plan.touches_of(inner) {
                    reached.extend(plan.lenders_of(touch.value).iter().copied().chain(plan.class_of(touch.value)));
                }
            });
        }
        plan.dying_at(op).any(|class| reached.contains(&class))
    }

    fn release(&mut self, class: ClassId) -> Result<()> {
        match self.places[class] {
            Place { base, hold: Hold::Owned } => self.b.free(base, None),
            Place { base, hold: Hold::OwnedIf(flag) } => self.b.free(base, Some(flag)),
            _ => Ok(()),
        }
    }

    fn take_from(&mut self, tensor: Value) {
        if let Some(class) = self.plan.class_of(tensor) {
            self.takers[class] = self.b.rw.op().id;
        }
    }

    /// The buffer of a write's own tensor, if that may be written.
    fn in_place(&mut self, touch: &Touch) -> Option<(View, Place)> {
        let (view, place, Kind::Write { result, keeps }) =
            (self.view(touch.value), self.place(touch.value), touch.kind)
        else {
            return None;
        };
        let is_strided =
            self.ty(view.memref).as_memref(self.ctx).is_none_or(|memref| memref.strides(self.ctx).is_some());
        let is_writable = matches!(place.hold, Hold::Owned | Hold::Lent) && !self.repeating.contains(&view.memref);
        if !is_writable || !is_strided || self.function.always_copies {
            return None;
        }
        match touch.verdict {
            Verdict::OnLoan => Some((view, Place { hold: Hold::Lent, ..place })),
            // A part would hold on to all of the buffer, and could not be handed on.
            Verdict::Free if keeps || place.hold == Hold::Lent || view.window == Window::Whole => {
                if result.is_some() {
                    self.take_from(touch.value);
                }
                Some((view, place))
            }
            _ => None,
        }
    }

    /// A buffer that the touch may write.
    fn destination(&mut self, touch: &Touch) -> Result<(View, Place)> {
        if let Some(own) = self.in_place(touch) {
            return Ok(own);
        }
        ensure!(
            self.function.always_copies || !self.plan.is_delivery(self.b.rw, touch),
            "it would have no effect, since the destination's buffer cannot be written here and the result is not used"
        );
        let memref = self.plain_copy_for(touch)?;
        self.temporaries.extend(matches!(touch.kind, Kind::Write { result: None, .. }).then_some(memref));
        Ok((View { memref, window: Window::Whole }, Place { base: memref, hold: Hold::Owned }))
    }

    /// Whether the touch's tensor is all of a buffer that nothing else needs, and that can be cast to `ty`.
    fn can_move(&self, touch: &Touch, ty: Type) -> bool {
        touch.verdict == Verdict::Free && self.view(touch.value).window == Window::Whole && self.suits(touch.value, ty)
    }

    fn suits(&self, tensor: Value, ty: Type) -> bool {
        let (ctx, View { memref, window }) = (self.ctx, self.view(tensor));
        let own = self.ty(memref);
        // Its type cannot say so, but a function is given an unranked tensor dense too.
        if self.scope.options.owns_buffers && ty.shape(ctx).is_none() && window != Window::Whole {
            return false;
        }
        fits(ctx, own, ty) || window == Window::Whole && fits(ctx, layout::of_copy(ctx, own), ty)
    }

    /// A memref of the type `ty`, that its receiver owns.
    fn hand_over(&mut self, touch: &Touch, ty: Type) -> Result<Value> {
        let memref = if self.place(touch.value).hold == Hold::Owned && self.can_move(touch, ty) {
            self.take_from(touch.value);
            self.view(touch.value).memref
        } else {
            self.copy_for(touch, ty)?
        };
        self.b.cast(memref, ty)
    }

    /// A memref of the type `ty`, for the op in hand to read.
    fn readable(&mut self, touch: &Touch, ty: Type) -> Result<Value> {
        let mut memref = self.view(touch.value).memref;
        if !self.suits(touch.value, ty) {
            memref = self.copy_for(&Touch { kind: Kind::Read, ..*touch }, ty)?;
            self.temporaries.push(memref);
        }
        self.b.cast(memref, ty)
    }

    fn plain_copy_for(&mut self, touch: &Touch) -> Result<Value> {
        self.copy_for(touch, layout::of_copy(self.ctx, self.ty(self.view(touch.value).memref)))
    }

    /// A new buffer that can be cast to `ty`. It has the tensor's elements if those matter.
    fn copy_for(&mut self, touch: &Touch, ty: Type) -> Result<Value> {
        let source = self.view(touch.value).memref;
        let filling =
            self.plan.class_of(touch.value).and_then(|class| self.fillings.get(&class)).filter(|_| touch.refills);
        if let Some(&value) = filling {
            let target = self.b.allocate_like(source, ty)?;
            return self.b.fill(value, target).map(|()| target);
        }
        if matches!(touch.kind, Kind::Write { keeps: false, .. })
            || self.plan.origin_of(touch.value) == Origin::Undefined
        {
            return self.b.allocate_like(source, ty);
        }
        let is_writable = matches!(self.place(touch.value).hold, Hold::Owned | Hold::Lent);
        self.scope.tell_of_copy(self.plan, self.b.rw.at(touch.op), touch, is_writable);
        self.b.duplicate(source, ty)
    }

    /// Gives a tensor that remains one a buffer to read.
    fn look_at(&mut self, tensor: Value) -> Result<()> {
        let memref =
            self.b.rw.emit_as(bufferization::ToBuffer { tensor, read_only: true }, self.plan.layout_of(tensor))?;
        self.b.drop_if_unused(memref);
        self.foreign.insert(tensor);
        self.bind_buffer(tensor, memref, Hold::Shared);
        Ok(())
    }

    fn opaque(&mut self, op: Op) -> Result<()> {
        let parent = self.b.rw.at(op).parent().filter(|parent| parent.is::<scf::InParallel>());
        let first = parent.map_or(op, |parent| parent.id);
        self.b.rw.before(first);
        for touch in self.plan.touches_of(op) {
            let Some(position) = touch.position.filter(|_| !self.foreign.contains(&touch.value)) else { continue };
            let (own, ty) = (self.view(touch.value).memref, self.plan.tensor_type(touch.value));
            let plain = layout::dense(self.ctx, ty, self.ty(own).memory_space(self.ctx));
            let buffer = if touch.kind == Kind::Take { self.hand_over(touch, plain)? } else { own };
            let tensor = self.b.rw.emit_as(bufferization::ToTensor { buffer, ..default() }, ty)?;
            self.b.rw.set_operand(op, position, tensor);
        }
        self.regions(op)?;
        self.b.rw.after(op);
        let plan = self.plan;
        let results = self.b.rw.body().results(op);
        results.filter(|&result| plan.is_tensor(result)).try_for_each(|result| self.look_at(result))
    }
}
