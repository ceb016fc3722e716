//! Fusion: one walk over a block turns its ops on tensors into views and nests, and says when each nest runs.
//!
//! An op that only moves elements becomes a view, and costs nothing. Any other becomes a nest, which stays *open* until
//! something needs its result in memory. A nest takes in the open ones whose elements it reads just as they are made, so
//! no value is computed twice. Nothing reads an open nest's result, so no order of merging makes a cycle.

mod commit;
mod merge;
mod sums;
mod views;

use std::borrow::Cow;

use rappel_core::prelude::*;
use rappel_dialects::linalg::{self, IteratorType, Structured, element_of};
use rappel_dialects::{arith, tensor};
use rappel_passes::Rewriter;

use self::views::Home;
use super::Library;
use super::buffers::{Buffer, Buffers};
use super::constants::is_known;
use super::contraction::Contraction;
use super::form::{Form, each};
use super::nest::{Id, Kind, Nest, Node, Place, Store, element_size, inner_type};
use super::reading::{self, Obstacle, Reader, Reading};
use super::symbols::SymbolTable;
use super::view::View;

/// A result may have this many elements and be worked out while compiling, however few it comes from.
const SMALL_CONSTANT: f64 = 4096.0;
/// How many values may be worked out while compiling, for each element of a constant in the source.
const FOLDING_ALLOWANCE: f64 = 32.0;

/// Fewer terms side by side than this leave a tile more loop than work.
const SHORT_RUN: f64 = 16.0;

/// How many slices of slices are looked through.
const MOST_SLICES: usize = 4;

/// A nest, with the ops that it stands for.
struct Group {
    nest: Nest,
    /// The op that its remarks and its code are put down to.
    chief: Op,
    ops: usize,
}

enum Step {
    Run(Group),
    /// Gives a tensor's users its elements, which lie in order from a place on.
    Hand(Value, Place, Vec<Form>),
    /// Replaces a `tensor.dim`.
    Measure(Value, Form),
}

struct Plan<'p, 'l, 'a> {
    library: &'p mut Library<'l>,
    block: Block,
    /// The op that the walk has reached.
    op: Op,
    symbols: SymbolTable,
    buffers: Buffers<'a>,
    views: HashMap<Value, View>,
    /// The tensors that will not exist unless they are handed to their users.
    dissolved: HashSet<Value>,
    handed: HashSet<Value>,
    /// Those of them that other blocks use, and that are not handed on yet.
    escaping: Vec<Value>,
    /// The dissolved tensors that are views of each buffer.
    onlookers: HashMap<Home, Values>,
    /// The ops before the one that the walk has reached, and that one.
    passed: HashSet<Op>,
    /// The ops that views and nests stand for.
    taken: Vec<Op>,
    /// `None` once it has run or merged.
    groups: Vec<Option<Group>>,
    /// The groups before this one are not open.
    first_open: usize,
    /// The group that last had a store to each buffer.
    writers: HashMap<usize, usize>,
    /// Each goes before an op.
    steps: Vec<(Op, Step)>,
    folding_room: f64,
}

/// Replaces the block's structured ops on tensors by calls of kernels.
pub fn fuse<'a>(library: &mut Library, rw: &mut Rewriter<'a>, block: Block) -> Result<()> {
    let mut plan = Plan {
        library,
        block,
        op: default(),
        symbols: default(),
        buffers: default(),
        views: default(),
        dissolved: default(),
        handed: default(),
        escaping: default(),
        onlookers: default(),
        passed: default(),
        taken: default(),
        groups: default(),
        first_open: 0,
        writers: default(),
        steps: default(),
        folding_room: 0.0,
    };
    for op in rw.body().ops(block) {
        plan.visit(rw, rw.at(op));
    }
    plan.commit(rw)
}

impl<'a> Plan<'_, '_, 'a> {
    fn visit(&mut self, rw: &Rewriter<'a>, op: OpRef) {
        self.op = op.id;
        self.passed.insert(op.id);
        if let Some(size) = op.get::<tensor::Dim>().filter(|dim| self.dissolved.contains(&dim.source)).and_then(|dim| {
            self.symbols.shape(rw, dim.source).get(usize::try_from(rw.known_int(dim.index)?).ok()?).cloned()
        }) {
            self.steps.push((op.id, Step::Measure(op.result(0), size)));
            return self.taken.push(op.id);
        }
        let is_last = rw.body().next_op(op.id).is_none();
        let is_taken = match Structured::of(op).filter(|_| !op.result_types().is_empty()) {
            _ if is_last => false,
            Some(structured) => {
                self.structured(rw, op, &structured).inspect_err(|why| self.library.refused(op, why)).is_ok()
            }
            None => self.view_op(rw, op).is_some(),
        };
        if is_taken {
            return self.taken.push(op.id);
        }
        let leads_elsewhere = is_last || !op.regions().is_empty();
        let escaping = if leads_elsewhere { std::mem::take(&mut self.escaping) } else { Vec::new() };
        let needed: Vec<_> = op
            .operands()
            .iter()
            .copied()
            .chain(escaping)
            .filter(|value| self.dissolved.contains(value) && self.handed.insert(*value))
            .collect();
        let places: Vec<_> = needed.iter().map(|&value| self.stored(rw, value, View::as_run)).collect();
        // A read that waits past an update would force a copy.
        let updated = op.aliases().filter(|alias| alias.1 == Aliasing::Updates).map(|alias| op.operands()[alias.2]);
        updated.for_each(|tensor| self.store_onlookers(rw, tensor));
        let may_update =
            op.operand_types().any(|ty| ty.is_tensor(op.ctx)) && !op.is::<tensor::Extract>() && !op.is::<tensor::Dim>();
        if leads_elsewhere || may_update {
            (std::mem::replace(&mut self.first_open, self.groups.len())..self.groups.len())
                .for_each(|group| self.close(group));
        }
        for (value, place) in needed.into_iter().zip(places) {
            self.writers.get(&place.buffer).copied().into_iter().for_each(|group| self.close(group));
            self.steps.push((op.id, Step::Hand(value, place, self.views[&value].shape())));
        }
    }

    /// The view of any tensor that [suits](reading::suits) kernels.
    fn view_of(&mut self, rw: &Rewriter<'a>, value: Value) -> &View {
        // A slice from another block may have gaps, and would be copied for each kernel that reads it.
        let slice = |value| {
            rw.definition::<tensor::ExtractSlice>(value).filter(|_| rw.body().defining_block(value) != Some(self.block))
        };
        let mut chain = std::iter::successors(Some(value), |&value| slice(value).map(|slice| slice.source));
        if !self.views.contains_key(&value) && slice(value).is_some() && chain.nth(MOST_SLICES + 1).is_none() {
            rw.body().defining_op(value).and_then(|op| self.view_op(rw, rw.at(op)));
        }
        if !self.views.contains_key(&value) {
            let view = self.foreign_view(rw, value);
            self.views.insert(value, view);
        }
        &self.views[&value]
    }

    fn foreign_view(&mut self, rw: &Rewriter<'a>, value: Value) -> View {
        let (ctx, shape) = (rw.ctx, self.symbols.shape(rw, value));
        let element = element_of(ctx, rw.ty(value));
        if let Some(filling) = self.filling(rw, value) {
            return View::filled(&shape, filling);
        }
        let mut buffer = Buffer { value: Some(value), ..Buffer::new(element, shape.clone()) };
        let constant = rw.constant_of(value).filter(|_| rw.definition::<arith::Constant>(value).is_some());
        let bytes = constant.and_then(|constant| match constant.kind(ctx) {
            AttrKind::Dense(dense) => Some(dense.bytes),
            AttrKind::DenseResource { resource, .. } => resource.data(ctx),
            _ => None,
        });
        if let Some(bytes) =
            bytes.filter(|bytes| (&buffer.count() * &element_size(element).unwrap_or(1).into()).is(bytes.len() as i64))
        {
            (buffer.is_constant, buffer.bytes) = (true, Cow::Borrowed(bytes));
            self.folding_room += FOLDING_ALLOWANCE * buffer.count().estimate();
        }
        self.buffers.push(buffer);
        View::dense(&shape, self.buffers.len() - 1, inner_type(element))
    }

    /// Notes what an op's result is. If `is_kept`, the op itself can still give it.
    fn define(&mut self, rw: &Rewriter<'a>, value: Value, mut view: View, is_kept: bool) {
        view.nest.loops.iter_mut().for_each(|each| each.size = self.symbols.shortened(std::mem::take(&mut each.size)));
        let is_modest = view.is_modest();
        self.symbols.set_shape(value, view.shape());
        let home = self.home_of(rw, &view);
        self.views.insert(value, view);
        if !is_kept {
            home.into_iter().for_each(|home| self.onlookers.entry(home).or_default().push(value));
            self.dissolved.insert(value);
            let is_elsewhere = rw.users(value).any(|(user, _)| rw.body().block_of(user) != Some(self.block));
            self.escaping.extend(is_elsewhere.then_some(value));
        }
        if !is_modest {
            self.store(rw, value, None);
        }
    }

    /// What `find` finds in a tensor's view, once the tensor has been made dense if that is what it takes.
    fn stored<T>(&mut self, rw: &Rewriter<'a>, value: Value, find: impl Fn(&View) -> Option<T>) -> T {
        find(self.view_of(rw, value)).unwrap_or_else(|| {
            self.store(rw, value, None);
            find(&self.views[&value]).expect("a dense view serves every purpose")
        })
    }

    /// Gives a tensor a buffer of its own. That has its view's loops in this order, or else is row-major.
    fn store(&mut self, rw: &Rewriter<'a>, value: Value, order: Option<Vec<usize>>) {
        let View { mut nest, dimensions } = self.views[&value].clone();
        let (shape, element) = (self.views[&value].shape(), element_of(rw.ctx, rw.ty(value)));
        let (is_any_layout, order) = (order.is_some(), order.unwrap_or_else(|| dimensions.concat()));
        let last = nest.nodes.len() - 1;
        let view = self.add_store(&mut nest, last, element, &order, &dimensions);
        let view = if is_any_layout { view } else { View::dense(&shape, self.buffers.len() - 1, inner_type(element)) };
        self.views.insert(value, view);
        self.admit(rw, Group { nest, chief: rw.body().defining_op(value).unwrap_or(self.op), ops: 1 });
    }

    /// Has the nest store a node in a new buffer with these loops for dimensions, and gives the view of that.
    fn add_store(
        &mut self,
        nest: &mut Nest,
        value: Id,
        element: Type,
        order: &[usize],
        dimensions: &[Vec<usize>],
    ) -> View {
        let place = Place { buffer: self.buffers.len(), index: nest.dense_index(order) };
        self.buffers.push(Buffer::new(element, order.iter().map(|&of| nest.loops[of].size.clone()).collect()));
        let mut load = Nest { loops: nest.loops.clone(), ..default() };
        load.add(Node::leaf(Kind::Load(place.clone()), inner_type(element)));
        nest.stores.push(Store { place, value, is_inner: false });
        View::of_node(&load, 0, dimensions)
    }

    /// The order in which a nest would best lay out a result: that of its main input, or with a contraction's columns last.
    fn layout(&self, nest: &Nest, dimensions: &[Vec<usize>]) -> Vec<usize> {
        let (mut order, mut tidy) = (dimensions.concat(), nest.clone());
        tidy.tidy();
        let sets = nest.dependencies();
        let is_whole = |place: &&Place| place.index.loops() & nest.parallels() == nest.parallels();
        if let Some(contraction) = Contraction::of(&tidy, &self.buffers, self.library.settings.machine) {
            let own = sets[contraction.column_factor] & !sets[contraction.row_factor];
            order.sort_by_key(|&of| own & 1 << of != 0);
        } else if let Some(main) = nest.loads().filter(|place| !self.buffers[place.buffer].is_constant).find(is_whole) {
            order.sort_by(|&a, &b| main.index.step(b).estimate().total_cmp(&main.index.step(a).estimate()));
        }
        order
    }

    fn structured(
        &mut self,
        rw: &Rewriter<'a>,
        op: OpRef,
        structured: &Structured,
    ) -> std::result::Result<(), &'static str> {
        let sources = reading::sources(op, structured)?;
        if !sources.iter().all(|&source| rw.ty(source).is_tensor(op.ctx)) {
            return Err("it has both tensors and memrefs");
        }
        sources.iter().for_each(|&source| _ = self.view_of(rw, source));
        let mut reading = self.read(rw, op, structured)?;
        if self.ready_operands(rw, structured, &reading.nest) {
            reading = self.read(rw, op, structured)?;
        }
        let Reading { mut nest, outputs } = reading;
        let results = rw.body().results(op.id).zip(outputs).filter(|&(result, _)| rw.is_used(result));
        for (result, (element, dimensions)) in results {
            let moves = |view: &View| match view.element().kind {
                Kind::Op { may_trap: false, .. } => {
                    matches!(&view.nest.nodes[..], [only, _] if matches!(only.kind, Kind::Index(_)))
                }
                Kind::Op { .. } | Kind::Gather(_) | Kind::Total(_) | Kind::Carried(_) => false,
                _ => true,
            };
            let view = Some(View::of_node(&nest, element, &dimensions)).filter(moves);
            let is_kept = view.is_some()
                && op.is::<linalg::Fill>()
                && !op.operands().iter().any(|value| self.dissolved.contains(value));
            let view = view.unwrap_or_else(|| {
                let order = self.layout(&nest, &dimensions);
                self.add_store(&mut nest, element, element_of(op.ctx, rw.ty(result)), &order, &dimensions)
            });
            self.define(rw, result, view, is_kept);
        }
        if !nest.stores.is_empty() {
            nest.prune();
            reading::find_combiners(&mut nest, self.library.settings.is_strict);
            let (first, whole) = self.split_sum(nest);
            [first, Some(whole)]
                .into_iter()
                .flatten()
                .for_each(|nest| self.admit(rw, Group { nest, chief: op.id, ops: 1 }));
        }
        Ok(())
    }

    /// A tile reads its operands with no checks, once for each place in a window, and best in long runs of terms. So
    /// one that is padded, or whose channels are not innermost, is stored anew. Gives whether any was.
    fn ready_operands(&mut self, rw: &Rewriter<'a>, op: &Structured, nest: &Nest) -> bool {
        let Some(contraction) = Contraction::of(nest, &self.buffers, self.library.settings.machine) else {
            return false;
        };
        let rows = contraction.row_loads(nest);
        let index = rows.first().and_then(Node::place).map_or(default(), |place| place.index.clone());
        let runs = each(nest.reductions()).filter(|&of| index.step(of).is(1)).map(|of| nest.loops[of].size.estimate());
        let has_short_runs = runs.fold(1.0, f64::max) < SHORT_RUN;
        let mut has_changed = false;
        for (position, source) in op.inputs().iter().enumerate() {
            let Some(view @ View { nest: own, dimensions }) = self.views.get(source) else { continue };
            let has_windows = op
                .map(rw.ctx, position)
                .results
                .iter()
                .any(|index| index.as_binary(rw.ctx, AffineOperator::Add).is_some());
            let is_channel =
                |&(of, at, _): &(usize, usize, usize)| at == position && op.iterators[of] == IteratorType::Reduction;
            let is_rows =
                rows.iter().any(|load| load.place().map(|at| at.buffer) == view.element().place().map(|at| at.buffer));
            let channels =
                op.plain_dimensions(rw.ctx).filter(|_| has_windows && has_short_runs && is_rows).filter(is_channel);
            let channels: Vec<usize> = channels.flat_map(|(.., dimension)| dimensions[dimension].clone()).collect();
            let mut order = self.layout(own, dimensions);
            let is_ready = view.element().guards().is_empty() && order.ends_with(&channels);
            order.sort_by_key(|of| channels.contains(of));
            if !is_ready {
                self.store(rw, *source, Some(order));
                has_changed = true;
            }
        }
        has_changed
    }

    fn read(
        &mut self,
        rw: &Rewriter<'a>,
        op: OpRef,
        structured: &Structured,
    ) -> std::result::Result<Reading, &'static str> {
        let mut stored = Values::new();
        loop {
            let is_open =
                |place: &Place| self.writers.get(&place.buffer).is_some_and(|&group| self.groups[group].is_some());
            let is_strict = self.library.settings.is_strict;
            let mut reader = Reader { rw, symbols: &mut self.symbols, views: &self.views, is_strict };
            match reader.read(op, structured, &|view| view.nest.loads().any(is_open)) {
                Ok(reading) => return Ok(reading),
                Err(Obstacle::Layout(source)) if !stored.contains(&source) => {
                    stored.push(source);
                    self.store(rw, source, None);
                }
                Err(Obstacle::Layout(_)) => return Err("its indices are too tangled"),
                Err(Obstacle::Refusal(why)) => return Err(why),
            }
        }
    }

    fn is_foldable(&self, ctx: &Context, nest: &Nest) -> bool {
        let (count, read) =
            (nest.estimate(nest.all_loops()), nest.loads().map(|place| self.buffers[place.buffer].count().estimate()));
        nest.loads().next().is_some()
            && count <= SMALL_CONSTANT.max(2.0 * read.fold(0.0, f64::max))
            && count * nest.nodes.len() as f64 <= self.folding_room
            && is_known(ctx, &self.buffers, nest)
    }

    /// Opens a group, which takes in the open ones that it reads, or else has them run first.
    fn admit(&mut self, rw: &Rewriter<'a>, mut group: Group) {
        let is_constant = self.is_foldable(rw.ctx, &group.nest);
        let open_input = |plan: &Self, nest: &Nest| {
            let inputs = nest.loads().filter_map(|place| Some((*plan.writers.get(&place.buffer)?, place.buffer)));
            inputs.filter(|&(writer, _)| plan.groups[writer].is_some()).max()
        };
        while let Some((writer, buffer)) = open_input(self, &group.nest) {
            let Some(producer) =
                self.groups[writer].as_ref().filter(|_| self.buffers[buffer].is_constant == is_constant)
            else {
                self.close(writer);
                continue;
            };
            match merge::merge(&producer.nest, &group.nest, buffer) {
                Ok(nest) => {
                    let chief = if producer.nest.reductions() == 0 { group.chief } else { producer.chief };
                    group = Group { nest, chief, ops: group.ops + producer.ops };
                    self.groups[writer] = None;
                }
                Err(why) => {
                    self.library.kept_apart(rw.at(self.op), rw.at(producer.chief), why);
                    self.close(writer);
                }
            }
        }
        if is_constant {
            self.folding_room -= group.nest.estimate(group.nest.all_loops()) * group.nest.nodes.len() as f64;
        }
        for store in &group.nest.stores {
            self.writers.insert(store.place.buffer, self.groups.len());
            self.buffers[store.place.buffer].is_constant = is_constant;
        }
        self.groups.push(Some(group));
    }

    fn close(&mut self, group: usize) {
        self.steps.extend(self.groups[group].take().map(|group| (self.op, Step::Run(group))));
    }
}
