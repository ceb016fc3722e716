//! The walk forward, which puts each tensor in a class and lists what each op needs of which.

mod borders;

use std::ops::Range;

use rappel_core::prelude::*;
use rappel_dialects::linalg::{self, Structured};
use rappel_dialects::{arith, bufferization, build, cf, func, omp, scf, tensor, vector};
use rappel_passes::Rewriter;

use super::{Class, Entry, Kind, Link, Member, Merge, MergeId, Origin, Plan, Role, Touch, blocks_in_order};
use crate::bufferize::Scope;
use crate::bufferize::layout;
use crate::bufferize::slices::is_insertion;
use crate::build::types_of;

/// An op with more operands is not searched for inputs that may share a buffer with an output.
const MOST_PAIRED: usize = 32;

struct Survey<'a> {
    plan: &'a mut Plan,
    scope: &'a Scope<'a>,
    rw: &'a Rewriter<'a>,
    ctx: &'a Context,
    root: Op,
    depth: u32,
    /// Where the operand of a terminator leads. `None` if the tensor is there already.
    lanes: HashMap<User, Option<MergeId>>,
    /// The memrefs that share a tensor's buffer, which lasts until their block ends.
    exposed: Vec<Value>,
    /// By callee and result: whether that may be a memref that the callee is given.
    may_be_argument: HashMap<(Attr, usize), bool>,
    spans: Vec<Range<usize>>,
    scratch: Vec<bool>,
}

/// Gives, by block, where the touches within it lie.
pub fn run(plan: &mut Plan, scope: &Scope, rw: &Rewriter, root: Op) -> Result<Vec<Range<usize>>> {
    let (ctx, spans) = (rw.ctx, vec![0..0; rw.body().block_count()]);
    let mut survey = Survey {
        plan,
        scope,
        rw,
        ctx,
        root,
        depth: 0,
        lanes: default(),
        exposed: default(),
        may_be_argument: default(),
        spans,
        scratch: default(),
    };
    survey.root(rw.at(root))?;
    Ok(survey.spans)
}

impl<'a> Survey<'a> {
    fn is_tensor(&self, value: Value) -> bool {
        self.rw.ty(value).is_tensor(self.ctx)
    }

    fn tensor_type(&self, value: Value) -> Option<Type> {
        self.is_tensor(value).then(|| self.rw.ty(value))
    }

    fn tensor_operands(&self, op: OpRef) -> SmallVec<[(usize, Value); 4]> {
        op.operands().iter().copied().enumerate().filter(|&(_, value)| self.is_tensor(value)).collect()
    }

    fn tensor_results(&self, op: OpRef) -> Values {
        op.body.results(op.id).filter(|&result| self.is_tensor(result)).collect()
    }

    fn tensor_arguments(&self, op: OpRef) -> Values {
        let arguments = op.regions().iter().flat_map(|&region| op.body.region_arguments(region));
        arguments.copied().filter(|&argument| self.is_tensor(argument)).collect()
    }

    fn dense(&self, value: Value) -> Type {
        self.scope.options.buffer_type(self.ctx, self.rw.ty(value))
    }

    /// Starts a class, at a result of the op in hand or at an argument of one of its blocks.
    fn define(&mut self, first: Value, origin: Origin, layout: Type) {
        let depth = self.depth + u32::from(self.rw.body().defining_op(first).is_none());
        let class = self.plan.classes.len() as u32;
        self.plan.classes.push(Class { origin, first, depth, is_touched: false, is_filled: false });
        self.plan.members[first.index()] = Some(Member { class, layout, tensor: self.tensor_type(first) });
    }

    fn view(&mut self, view: Value, source: Value, layout: Type) {
        let tensor = self.tensor_type(view);
        self.plan.members[view.index()] = self.plan.member(source).map(|member| Member { layout, tensor, ..member });
    }

    fn touch(&mut self, op: Op, position: Option<usize>, value: Value, kind: Kind) {
        let mut is_filled = false;
        if let Some(class) = self.plan.class_of(value) {
            self.plan.classes[class].is_touched = true;
            is_filled = self.plan.classes[class].is_filled;
        }
        let (kind, refills) = match kind {
            Kind::Write { result, keeps } => (Kind::Write { result, keeps: keeps && !is_filled }, keeps && is_filled),
            _ => (kind, is_filled),
        };
        self.plan.touches.push(Touch { refills, ..Touch::new(op, position, value, kind) });
    }

    fn touch_all(&mut self, op: OpRef, kind: Kind) {
        self.tensor_operands(op).into_iter().for_each(|(at, value)| self.touch(op.id, Some(at), value, kind));
    }

    fn write(&mut self, op: Op, position: Option<usize>, dest: Value, result: Option<Value>, keeps: bool) {
        let keeps = keeps && self.plan.origin_of(dest) != Origin::Undefined;
        self.touch(op, position, dest, Kind::Write { result, keeps });
    }

    fn merge(&mut self, ty: Type, outer_depth: Option<u32>) -> MergeId {
        let merge =
            Merge { ty, is_owned: false, has_flag: false, is_selection: false, outer_depth, lenders: default() };
        self.plan.merges.push(merge);
        self.plan.merges.len() - 1
    }

    fn root(&mut self, op: OpRef) -> Result<()> {
        match self.scope.signature(op) {
            Some(signature) => {
                for (index, &argument) in op.body.region_arguments(op.regions()[0]).iter().enumerate() {
                    if self.is_tensor(argument) {
                        let origin = if self.scope.writes_argument(op, index) { Origin::Lent } else { Origin::Fixed };
                        let gathers = self.scope.options.gathers_arguments(op);
                        self.define(
                            argument,
                            origin,
                            if gathers { self.dense(argument) } else { signature.inputs[index] },
                        );
                    }
                }
            }
            None => {
                let arguments = self.tensor_arguments(op);
                let is_allowed = arguments.is_empty() || op.has(Trait::Function) && !self.scope.options.owns_buffers;
                ensure!(is_allowed, at op.loc(), "{}: only a `func.func` can be given tensors", op.name());
                arguments.into_iter().for_each(|argument| self.foreign(argument));
            }
        }
        self.regions(op)
    }

    /// A tensor that stays one, and whose buffer is only looked at.
    fn foreign(&mut self, value: Value) {
        self.define(value, Origin::Fixed, self.scope.options.foreign_type(self.ctx, self.rw.ty(value)));
    }

    fn regions(&mut self, op: OpRef) -> Result<()> {
        for &region in op.regions() {
            let blocks = blocks_in_order(op.body, region, &mut self.scratch);
            for &argument in blocks.iter().skip(1).flat_map(|&block| op.body.arguments(block)) {
                if self.is_tensor(argument) && self.scope.covers(cf::Br::DEF) {
                    let merge = self.merge(self.dense(argument), None);
                    self.define(argument, Origin::Merged(merge), self.dense(argument));
                } else if self.is_tensor(argument) {
                    self.foreign(argument);
                }
            }
            self.depth += 1;
            for block in blocks {
                let (start, outer) = (self.plan.touches.len(), self.exposed.len());
                op.body.ops(block).try_for_each(|inner| self.op(op.at(inner), outer))?;
                self.spans[block.index()] = start..self.plan.touches.len();
            }
            self.depth -= 1;
        }
        Ok(())
    }

    /// `outer` is how many of the exposed memrefs are of other blocks.
    fn op(&mut self, op: OpRef, outer: usize) -> Result<()> {
        let start = self.plan.touches.len() as u32;
        let role = self.role(op).map_err(|error| op.blame(error))?;
        for &operand in op.operands() {
            if self.plan.member(operand).is_some_and(|member| member.tensor.is_none()) {
                self.touch(op.id, None, operand, Kind::Read);
                let views = op
                    .aliases()
                    .filter(|&(view, _, at)| op.operands()[at] == operand && !op.body.ty(view).is_tensor(op.ctx));
                views.for_each(|(view, ..)| self.view(view, operand, op.body.ty(view)));
            }
        }
        if op.body.next_op(op.id).is_none() {
            self.exposed.split_off(outer).into_iter().for_each(|memref| self.touch(op.id, None, memref, Kind::Glance));
        }
        self.plan.entries[op.id.index()] = Entry { role, touches: start..self.plan.touches.len() as u32 };
        if role != Role::Insertions {
            self.regions(op)?;
        }
        // Where buffers are freed here, a task has been given its own.
        let has_loose_tasks = op.get::<omp::Taskloop>().is_some_and(|taskloop| taskloop.nogroup);
        if has_loose_tasks || (op.is::<omp::Task>() && !self.scope.options.owns_buffers) {
            let mut classes =
                self.plan.touches[start as usize..].iter().filter_map(|touch| self.plan.class_of(touch.value));
            if classes.any(|class| self.plan.classes[class].depth <= self.depth) {
                return Err(
                    op.error("a task cannot use a tensor from outside it, whose buffer may be gone when it runs")
                );
            }
        }
        Ok(())
    }

    fn role(&mut self, op: OpRef) -> Result<Role> {
        if op.is::<scf::InParallel>() && op.children().next().is_some() && self.scope.covers(op.def()) {
            for insertion in op.children() {
                self.touch(insertion.id, Some(0), insertion.operands()[0], Kind::Glance);
                self.write(insertion.id, Some(1), insertion.operands()[1], None, true);
            }
            return Ok(Role::Insertions);
        }
        if !types_of(op).any(|ty| ty.is_tensor(op.ctx))
            && (op.regions().is_empty() || self.tensor_arguments(op).is_empty())
        {
            return Ok(Role::Plain);
        }
        let is_defined = |&(_, operand): &(usize, Value)| self.plan.member(operand).is_some();
        ensure!(
            self.tensor_operands(op).iter().all(is_defined),
            "a tensor must be defined before it is used, to have a buffer"
        );
        let known = if op.has(Trait::Terminator) {
            self.terminator(op)
        } else if !self.scope.covers(op.def()) || op.parent().is_some_and(OpRef::is::<scf::InParallel>) {
            None
        } else if op.callee().is_some() {
            self.call(op)
        } else if !op.def().meaning.passages.is_empty() {
            self.control(op)
        } else if op.aliases().any(|(_, how, _)| how == Aliasing::MayBe) {
            self.selection(op)
        } else {
            self.declared(op)?
        };
        known.map_or_else(|| self.opaque(op), Ok)
    }

    fn opaque(&mut self, op: OpRef) -> Result<Role> {
        ensure!(self.scope.may_keep_tensors(op), "{}", self.scope.why_unknown(op));
        let made: Values = self.tensor_results(op).into_iter().chain(self.tensor_arguments(op)).collect();
        let is_return = op.parent().is_some_and(|parent| parent.id == self.root) && op.is_exit();
        // What it gives may be a view of what it is given, which must then stay as it is for good.
        let may_keep = !made.is_empty() || op.has(Trait::Terminator) && !is_return;
        for (position, value) in self.tensor_operands(op) {
            let is_kept = may_keep && self.plan.origin_of(value) != Origin::Fixed;
            self.touch(op.id, Some(position), value, if is_kept { Kind::Take } else { Kind::Read });
        }
        made.into_iter().for_each(|value| self.foreign(value));
        Ok(Role::Opaque)
    }

    fn terminator(&mut self, op: OpRef) -> Option<Role> {
        if op.is::<func::Return>() {
            let function = op.parent().filter(|&parent| parent.id == self.root && self.scope.converts(parent))?;
            self.touch_all(op, if self.scope.gives_own_results(function) { Kind::Take } else { Kind::Read });
            return Some(Role::Return);
        }
        let lane = |&(position, _): &(usize, Value)| match *op.successors() {
            [block] if op.is::<cf::Br>() => self.plan.merge_of(op.body.arguments(block)[position]).map(Some),
            _ => self.lanes.get(&(op.id, position)).copied(),
        };
        let operands = self.tensor_operands(op);
        let merges: SmallVec<[Option<MergeId>; 4]> = operands.iter().map(lane).collect::<Option<_>>()?;
        for ((position, value), merge) in operands.into_iter().zip(merges) {
            if let Some(merge) = merge {
                self.touch(op.id, Some(position), value, Kind::Give(merge));
            }
        }
        Some(Role::Edge)
    }

    fn call(&mut self, op: OpRef) -> Option<Role> {
        let callee = self.scope.callee(op)?;
        let first = op.operands().len() - callee.signature.inputs.len();
        for (position, value) in self.tensor_operands(op) {
            match self.scope.call_writes(&callee, position - first) {
                true => self.write(op.id, Some(position), value, None, true),
                false => self.touch(op.id, Some(position), value, Kind::Read),
            }
        }
        for (result, &ty) in op.body.results(op.id).zip(&callee.signature.results) {
            if self.is_tensor(result) {
                self.define(result, Origin::Fresh, ty);
            }
        }
        Some(Role::Call)
    }

    fn control(&mut self, op: OpRef) -> Option<Role> {
        let channels: SmallVec<[Channel; 2]> = op.channels().collect();
        let lanes = || channels.iter().flat_map(|channel| (0..channel.width).map(move |lane| (channel, lane)));
        let given = lanes().flat_map(|(channel, lane)| channel.sources_of(lane)).filter(|source| source.0 == op.id);
        let targets = lanes().flat_map(|(channel, lane)| channel.targets_of(lane));
        let handed = given.map(|(_, at)| op.operands()[at]).chain(targets).filter(|&value| self.is_tensor(value));
        let all = self.tensor_operands(op).len() + self.tensor_results(op).len() + self.tensor_arguments(op).len();
        if handed.count() != all || !(0..channels.len()).all(|index| self.rw.has_removable_lanes(op.id, index)) {
            return None;
        }
        let results = op.body.results(op.id);
        let carried: HashMap<usize, Value> = results
            .filter_map(|result| match self.plan.chains.link(result)? {
                Link::Carries(position) => Some((position, result)),
                _ => None,
            })
            .collect();
        for (channel, lane) in lanes() {
            if let Some(target) = channel.targets_of(lane).next().filter(|&target| self.is_tensor(target)) {
                self.lane(op, channel, lane, target, &carried);
            }
        }
        Some(Role::Control)
    }

    /// Follows a tensor through the op's regions. `target` is the first value that the lane leads to, and `carried` has
    /// the result that each updated operand becomes.
    fn lane(&mut self, op: OpRef, channel: &Channel, lane: usize, target: Value, carried: &HashMap<usize, Value>) {
        let link = self.plan.chains.link(target);
        let updated = match link {
            Some(Link::Same(source)) => {
                channel.targets_of(lane).for_each(|target| self.view(target, source, self.plan.layout_of(source)));
                let exits = channel.sources_of(lane).filter(|&(from, _)| from != op.id);
                return self.lanes.extend(exits.map(|exit| (exit, None)));
            }
            Some(Link::Updates(dest)) => Some(dest),
            Some(Link::Carries(position)) => Some(op.operands()[position]),
            None => None,
        };
        let layout = updated.map_or(self.dense(target), |dest| layout::of_update(self.ctx, self.plan.layout_of(dest)));
        let merge = self.merge(layout::of_copy(self.ctx, layout), Some(self.depth));
        self.plan.merges[merge].is_owned = updated.is_some();
        channel.targets_of(lane).for_each(|target| self.define(target, Origin::Merged(merge), layout));
        if let Some(Link::Updates(dest)) = link {
            self.write(op.id, None, dest, Some(target), true);
        }
        for (from, position) in channel.sources_of(lane) {
            let value = op.body.operands(from)[position];
            if from != op.id {
                self.lanes.insert((from, position), Some(merge));
            } else if updated.is_some() {
                self.write(from, Some(position), value, carried.get(&position).copied(), true);
            } else {
                self.touch(from, Some(position), value, Kind::Give(merge));
            }
        }
    }

    fn selection(&mut self, op: OpRef) -> Option<Role> {
        let (&[result], operands) = (&self.tensor_results(op)[..], self.tensor_operands(op)) else { return None };
        if op.result_types().len() != 1 || !op.aliases().map(|(.., at)| at).eq(operands.iter().map(|operand| operand.0))
        {
            return None;
        }
        let merge = self.merge(self.dense(result), Some(self.depth));
        self.plan.merges[merge].is_selection = true;
        self.touch_all(op, Kind::Give(merge));
        self.define(result, Origin::Merged(merge), self.dense(result));
        Some(Role::Selection)
    }

    fn declared(&mut self, op: OpRef) -> Result<Option<Role>> {
        let (is_built_in, results) =
            (self.scope.rewrites.covers(op.def()) || op.is::<arith::Constant>(), self.tensor_results(op));
        let aliases: SmallVec<[(Value, Aliasing, usize); 2]> = op.aliases().collect();
        let allocates =
            |result| op.accesses().any(|access| access.effect == Effect::Allocate && access.on == Some(result));
        let is_explained = |&result: &Value| aliases.iter().any(|alias| alias.0 == result) || allocates(result);
        let is_declared = op.def().meaning.effects.is_some() && self.tensor_arguments(op).is_empty();
        let is_explained = aliases.len() == op.result_types().len() || results.iter().all(is_explained);
        if !is_built_in
            && (!is_declared || !is_explained || op.has(Trait::Elementwise) || op.def().dialect() == "builtin")
        {
            return Ok(None);
        }
        if let Some(exposure) = op.get::<bufferization::ToBuffer>() {
            self.expose(op, exposure);
        } else if let Some(adoption) = op.get::<bufferization::ToTensor>() {
            self.adopt(op, adoption);
        } else {
            self.operands(op, &aliases);
            for result in results.into_iter().filter(|&result| self.plan.member(result).is_none()).collect::<Values>() {
                let (origin, layout) = self.made_by(op, result)?;
                self.define(result, origin, layout);
            }
        }
        if op.is::<linalg::Fill>()
            && crate::linalg::only_copies(op)
            && !self.is_tensor(op.operands()[0])
            && let Some(class) = op.body.results(op.id).find_map(|result| self.plan.class_from(result))
        {
            self.plan.classes[class].is_filled = true;
        }
        if let Some(forall) = op.get::<scf::Forall>() {
            for (shared, &output) in self.tensor_arguments(op).into_iter().zip(forall.outputs) {
                self.define(shared, Origin::Lent, layout::of_update(self.ctx, self.plan.layout_of(output)));
            }
        }
        Ok(Some(Role::Declared))
    }

    /// For a result that shares no operand's buffer.
    fn made_by(&self, op: OpRef, result: Value) -> Result<(Origin, Type)> {
        let (ctx, alloc) = (self.ctx, op.get::<bufferization::AllocTensor>());
        let origin = match alloc {
            _ if op.is::<arith::Constant>() => Origin::Fixed,
            Some(alloc) if alloc.copy.is_none() => Origin::Undefined,
            _ if op.is::<tensor::Empty>() => Origin::Undefined,
            _ => Origin::Fresh,
        };
        let copied = alloc.and_then(|alloc| alloc.copy).or(op.viewed_by(result));
        let space = alloc.and_then(|alloc| alloc.memory_space);
        let is_inferred = space.is_some() || copied.is_some() || !self.scope.options.must_infer_space;
        ensure!(is_inferred, "nothing tells which memory space its buffer is in, and `must-infer-memory-space` is set");
        let space = space.or(copied.map_or(self.dense(result), |source| self.plan.layout_of(source)).memory_space(ctx));
        Ok((origin, layout::dense(ctx, self.rw.ty(result), space)))
    }

    fn operands(&mut self, op: OpRef, aliases: &[(Value, Aliasing, usize)]) {
        if op.is::<tensor::Dim>() || op.is::<tensor::Rank>() {
            return;
        }
        let (ctx, needed) = (self.ctx, linalg::needed_operands(op));
        let writes: SmallVec<[Value; 2]> =
            op.accesses().filter(|access| access.effect == Effect::Write).filter_map(|access| access.on).collect();
        let mut aliases = SmallVec::<[_; 2]>::from_slice(aliases);
        aliases.sort_unstable_by_key(|alias| alias.2);
        for (position, value) in self.tensor_operands(op) {
            let (source, at) = (self.plan.layout_of(value), Some(position));
            let is_needed = needed.as_ref().map_or(!overwrites(op), |needed| needed[position]);
            match aliases.binary_search_by_key(&position, |alias| alias.2).map(|index| aliases[index]) {
                Ok((result, Aliasing::Updates, _)) => {
                    self.write(op.id, at, value, Some(result), is_needed);
                    let updated = layout::reshaped(ctx, layout::of_update(ctx, source), self.rw.ty(result));
                    self.define(result, Origin::Updated, updated);
                }
                Ok((view, ..)) if layout::is_viewable(op.parts(), source) => {
                    self.view(view, value, layout::view_type(op.parts(), source, self.rw.ty(view)));
                }
                Err(_) if aliases.is_empty() && writes.contains(&value) => self.write(op.id, at, value, None, true),
                _ if !is_needed && needed.is_some() && self.is_only_a_shape(value) => {}
                _ if needed.is_some() && !is_needed || self.is_undisturbed(op, position) => {
                    self.touch(op.id, at, value, Kind::Glance);
                }
                _ => self.touch(op.id, at, value, Kind::Read),
            }
        }
    }

    /// Whether an input that the op does not read can do without a buffer. MLIR's loops would load from it.
    fn is_only_a_shape(&self, value: Value) -> bool {
        self.scope.options.owns_buffers && self.plan.origin_of(value) == Origin::Undefined
    }

    /// Whether the op gives the right result even if this input shares its buffer with a destination.
    fn is_undisturbed(&self, op: OpRef, position: usize) -> bool {
        if is_insertion(op.def()) || op.is::<bufferization::MaterializeInDestination>() {
            return true;
        }
        let (operands, input) = (op.operands(), op.operands()[position]);
        let shares =
            |&other: &usize| other != position && self.plan.class_of(operands[other]) == self.plan.class_of(input);
        if operands.len() > MOST_PAIRED || !(0..operands.len()).any(|other| shares(&other)) {
            return false;
        }
        let Some(structured) = Structured::of(op) else { return false };
        let is_in_step =
            |output: usize| operands[output] == input && structured.maps[output] == structured.maps[position];
        structured.map(op.ctx, position).is_permutation(op.ctx)
            && (structured.input_count..operands.len()).filter(shares).all(is_in_step)
    }
}

/// Whether the op surely writes every element of its destination, and reads none.
fn overwrites(op: OpRef) -> bool {
    let ctx = op.ctx;
    let shape = |value| op.body.ty(value).shape(ctx).filter(|shape| !shape.contains(&DYNAMIC));
    if let Some(insertion) = op.get::<tensor::InsertSlice>() {
        return shape(insertion.dest) == Some(insertion.static_sizes)
            && insertion.static_strides.iter().all(|&stride| stride == 1);
    }
    if let Some(write) = op.get::<vector::TransferWrite>() {
        return write.mask.is_none()
            && write.permutation_map.is_identity(ctx)
            && shape(write.base).is_some_and(|whole| shape(write.value) == Some(whole))
            && write.indices.iter().all(|&index| build::known_int(ctx, op.body, index) == Some(0));
    }
    op.is::<bufferization::MaterializeInDestination>()
}
