//! Fusion: one walk over a block turns its ops on tensors into views and nests, and says when each nest runs.
//!
//! An op that only moves elements becomes a view, and costs nothing. Any other becomes a nest, which stays *open* until
//! something needs its result in memory. A nest takes in the open ones whose elements it reads just as they are made, so
//! no value is computed twice. Nothing reads an open nest's result, so no order of merging makes a cycle.
//!
//! The walk changes nothing. Its steps are [carried out](commit) once it has seen all the block.

mod commit;
mod groups;
mod handing;
mod merge;
mod moves;
mod structured;
mod sums;
mod views;

use rappel_core::prelude::*;
use rappel_dialects::linalg::Structured;
use rappel_dialects::tensor;
use rappel_passes::Rewriter;

use self::groups::Group;
use self::views::Home;
use super::Library;
use super::buffers::Buffers;
use super::form::Form;
use super::nest::Place;
use super::symbols::SymbolTable;
use super::view::View;

enum Step {
    Run(Group),
    /// Gives a tensor's users its elements, which lie in order from a place on.
    Hand(Value, Place, Vec<Form>),
    /// Replaces a `tensor.dim`.
    Measure(Value, Form),
}

struct Plan<'p, 'a> {
    library: &'p mut Library<'a>,
    buffers: &'p mut Buffers<'a>,
    block: Block,
    /// The op that the walk has reached.
    op: Op,
    /// That op and those before it.
    passed: HashSet<Op>,
    /// The ops that views and nests stand for.
    taken: HashSet<Op>,
    symbols: SymbolTable,
    /// The tensor that holds each buffer, once there is one.
    tensors: HashMap<usize, Value>,
    views: HashMap<Value, View>,
    /// The tensors that will not exist unless they are handed to their users.
    dissolved: HashSet<Value>,
    /// Those of them that other blocks use, and that are not handed on yet.
    escaping: Vec<Value>,
    handed: HashSet<Value>,
    /// The dissolved tensors that are views of each buffer.
    onlookers: HashMap<Home, Values>,
    /// `None` once it has run or merged.
    groups: Vec<Option<Group>>,
    /// The groups before this one are not open.
    first_open: usize,
    /// The group that last had a store to each buffer.
    writers: HashMap<usize, usize>,
    /// Each goes before an op.
    steps: Vec<(Op, Step)>,
}

/// Replaces the block's structured ops on tensors by calls of kernels.
pub fn fuse<'a>(library: &mut Library<'a>, buffers: &mut Buffers<'a>, rw: &mut Rewriter, block: Block) -> Result<()> {
    let mut plan = Plan {
        library,
        buffers,
        block,
        op: default(),
        passed: default(),
        taken: default(),
        symbols: default(),
        tensors: default(),
        views: default(),
        dissolved: default(),
        escaping: default(),
        handed: default(),
        onlookers: default(),
        groups: default(),
        first_open: 0,
        writers: default(),
        steps: default(),
    };
    for op in rw.body().ops(block) {
        plan.op = op;
        plan.passed.insert(op);
        let is_last = rw.body().next_op(op).is_none();
        if !is_last && plan.take(rw, rw.at(op)) {
            plan.taken.insert(op);
        } else {
            plan.provide_for(rw, rw.at(op), is_last || !rw.body().regions(op).is_empty());
        }
    }
    plan.commit(rw)
}

impl Plan<'_, '_> {
    /// Has a size, a view or a nest stand for the op, and tells whether one can.
    fn take(&mut self, rw: &Rewriter, op: OpRef) -> bool {
        if let Some(dim) = op.get::<tensor::Dim>().filter(|dim| self.dissolved.contains(&dim.source)) {
            let Some(size) = self.symbols.measured(rw, dim) else { return false };
            self.steps.push((op.id, Step::Measure(op.result(0), size)));
            true
        } else if let Some(structured) = Structured::of(op).filter(|_| !op.result_types().is_empty()) {
            self.take_structured(rw, op, &structured).inspect_err(|why| self.library.refused(op, why)).is_ok()
        } else {
            self.take_move(rw, op).is_some()
        }
    }

    /// For an op that stays: hands it its tensors, and those of other blocks if it may lead there.
    fn provide_for(&mut self, rw: &Rewriter, op: OpRef, leads_elsewhere: bool) {
        let mut needed = op.operands().to_vec();
        if leads_elsewhere {
            needed.append(&mut self.escaping);
        }
        needed.retain(|value| self.dissolved.contains(value) && self.handed.insert(*value));
        let places: Vec<_> = needed.iter().map(|&value| self.stored(rw, value, View::as_run)).collect();
        // A read that waits past an update would force a copy.
        for (.., position) in op.aliases().filter(|&(_, how, _)| how == Aliasing::Updates) {
            self.store_onlookers(rw, op.operands()[position]);
        }
        let only_reads = op.is::<tensor::Extract>() || op.is::<tensor::Dim>();
        if leads_elsewhere || !only_reads && op.operand_types().any(|ty| ty.is_tensor(op.ctx)) {
            self.close_all();
        }
        for (value, place) in needed.into_iter().zip(places) {
            if let Some(writer) = self.open_writer(place.buffer) {
                self.close(writer);
            }
            self.steps.push((op.id, Step::Hand(value, place, self.views[&value].shape())));
        }
    }
}
