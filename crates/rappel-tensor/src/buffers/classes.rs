//! Which memrefs may share a buffer, found in one walk.
//!
//! A memref is a view of its *root*. A root is new, comes from outside, or is a *merge*, which is one of several others:
//! a block's argument, a loop's result, a select. A merge is in one class with all that may flow into it.

use rappel_core::builtin::UnrealizedCast;
use rappel_core::limits;
use rappel_core::prelude::*;
use rappel_dialects::{bufferization, memref, omp};
use rappel_passes::Rewriter;

use super::{is_manual, memrefs_among};

/// What holds for some memref of a class.
pub type Facts = u16;

/// It is on the heap, and the function must free it.
pub const NEW: Facts = 1;
/// It is an argument, a global or on the stack.
pub const BORROWED: Facts = 1 << 1;
/// It is loaded from memory, or marked as freed by hand.
pub const FOREIGN: Facts = 1 << 2;
/// It is stored in memory, or freed by an op that is marked as manual, or by a task that it was not made in.
pub const KEPT: Facts = 1 << 3;
pub const MERGED: Facts = 1 << 4;
/// It is given to a terminator.
pub const PASSED: Facts = 1 << 5;
pub const RETURNED: Facts = 1 << 6;
pub const FREED: Facts = 1 << 7;
/// It is used in another block of its region.
pub const FAR: Facts = 1 << 8;
/// It may be reached in a way that the classes do not show: as an address, a tensor or a call's result, or later by a task.
pub const EXPOSED: Facts = 1 << 9;
/// It enters a merge through `memref.view`, whose address is not that of its buffer.
pub const SHIFTED: Facts = 1 << 10;
/// It is used by a task that it was not made in.
pub const IN_TASK: Facts = 1 << 11;
/// It is stored or freed in a way that does not tell which buffers of the class are [`KEPT`].
const UNSURE: Facts = 1 << 12;

#[derive(Clone, Copy)]
struct Node {
    root: Value,
    parent: Value,
    size: u32,
    /// Of the class, at its head.
    facts: Facts,
    /// [`NEW`], [`BORROWED`] or [`FOREIGN`] for such a root, with [`KEPT`] if it is, and [`SHIFTED`] for such a view.
    origin: Facts,
}

pub struct Classes {
    nodes: Vec<Node>,
    /// For each region around the walk, the block that the walk is in.
    open: HashMap<Region, Block>,
    /// The ops around the walk that may run their regions after they have ended.
    tasks: Vec<Op>,
    /// The results of `bufferization.to_buffer` that may be the memref that their tensor came from.
    round_trips: HashSet<Value>,
    is_reached: Vec<bool>,
}

impl Classes {
    /// A `bufferization.to_buffer` that is freed or stored gives a buffer of the program's own, which a first walk tells.
    pub fn of(rw: &Rewriter) -> Self {
        let first = Self::walk(rw, default());
        let ops = rw.all::<bufferization::ToBuffer>().into_iter().filter(|&op| disguised_in(rw.at(op)).is_some());
        let round_trips: HashSet<Value> =
            ops.map(|op| rw.body().result(op, 0)).filter(|&memref| !first.has(memref, FREED | KEPT)).collect();
        if round_trips.is_empty() { first } else { Self::walk(rw, round_trips) }
    }

    fn walk(rw: &Rewriter, round_trips: HashSet<Value>) -> Self {
        let node = |value| Node { root: value, parent: value, size: 1, facts: 0, origin: 0 };
        let nodes = (0..rw.body().value_count()).map(Value::from_index).map(node).collect();
        let mut classes = Self { nodes, open: default(), tasks: default(), round_trips, is_reached: default() };
        rw.body().ops(Body::ROOT).for_each(|op| classes.visit(rw, rw.at(op)));
        classes
    }

    /// How many values are known. Those that were made later are not.
    pub fn len(&self) -> usize {
        self.nodes.len()
    }

    pub fn root(&self, value: Value) -> Value {
        self.nodes[value.index()].root
    }

    /// The value that stands for the class.
    pub fn head(&self, value: Value) -> Value {
        let mut head = self.root(value);
        while self.nodes[head.index()].parent != head {
            head = self.nodes[head.index()].parent;
        }
        head
    }

    /// Whether any of these facts holds for the value's class.
    pub fn has(&self, value: Value, facts: Facts) -> bool {
        self.nodes[self.head(value).index()].facts & facts != 0
    }

    /// Whether the value's root is new, borrowed or foreign, as asked.
    pub fn comes_from(&self, value: Value, origins: Facts) -> bool {
        self.nodes[self.root(value).index()].origin & origins != 0
    }

    /// Whether the value is a view of a kept buffer, or its class has some that cannot be told from the others.
    pub fn is_kept(&self, value: Value) -> bool {
        self.comes_from(value, KEPT) || self.has(value, KEPT) && self.has(value, UNSURE)
    }

    fn note(&mut self, value: Value, facts: Facts) {
        let head = self.head(value);
        self.nodes[head.index()].facts |= facts;
    }

    fn start(&mut self, root: Value, origin: Facts) {
        self.nodes[root.index()].origin = origin;
        self.note(root, origin);
    }

    fn flow(&mut self, source: Value, merge: Value) {
        self.note(merge, MERGED | self.nodes[source.index()].origin & SHIFTED);
        // Nobody frees a borrowed buffer, so the merges that share one need not know of each other.
        if self.comes_from(source, BORROWED) {
            return self.note(merge, BORROWED);
        }
        let mut heads = [source, merge].map(|value| self.head(value));
        heads.sort_by_key(|head| self.nodes[head.index()].size);
        let [small, great] = heads;
        if small != great {
            let Node { size, facts, .. } = self.nodes[small.index()];
            self.nodes[small.index()].parent = great;
            self.nodes[great.index()].size += size;
            self.note(great, facts);
        }
    }

    fn visit(&mut self, rw: &Rewriter, op: OpRef) {
        let (body, is_task) = (op.body, op.is::<omp::Task>() || op.is::<omp::Taskloop>());
        self.tasks.extend(is_task.then_some(op.id));
        for &region in op.regions() {
            if op.has(Trait::Function) {
                body.region_arguments(region).iter().for_each(|&argument| self.start(argument, BORROWED));
            }
            let mut blocks = reverse_post_order(body, region, &mut self.is_reached);
            blocks.extend(body.blocks(region).filter(|block| !self.is_reached[block.index()]));
            for block in blocks {
                self.open.insert(region, block);
                body.ops(block).for_each(|inner| self.visit(rw, op.at(inner)));
            }
        }
        self.tasks.truncate(self.tasks.len() - usize::from(is_task));
        let operands = memrefs_among(rw, op.operands().iter().copied());
        operands.iter().for_each(|&operand| self.visit_use(rw, op, operand));
        let is_memref = |value: Value| body.ty(value).is_memref(op.ctx);
        for channel in op.channels() {
            for lane in 0..channel.width {
                for (user, position) in channel.sources_of(lane) {
                    let targets = channel.targets_of(lane).filter(|&target| is_memref(target));
                    targets.for_each(|target| self.flow(body.operands(user)[position], target));
                }
            }
        }
        for (&block, range) in op.successors().iter().zip(op.parts().successor_operand_ranges().unwrap_or_default()) {
            let pairs = op.operands()[range].iter().zip(body.arguments(block));
            pairs.filter(|(source, _)| is_memref(**source)).for_each(|(&source, &merge)| self.flow(source, merge));
        }
        if op.channels().next().is_none() {
            memrefs_among(rw, body.results(op.id)).into_iter().for_each(|result| self.define(op, result, &operands));
        }
    }

    fn visit_use(&mut self, rw: &Rewriter, op: OpRef, operand: Value) {
        let (body, home) = (op.body, op.body.defining_block(self.root(operand)));
        let here = home.and_then(|home| self.open.get(&body.region_of(home)?).copied());
        let is_freed = op.is_registered()
            && op.accesses().any(|access| access.effect == Effect::Free && access.on == Some(operand));
        let is_stored = op.operand_types().any(|ty| ty.element(op.ctx) == Some(body.ty(operand)));
        let is_in_task = self.tasks.last().is_some_and(|&task| !rw.is_defined_within(self.root(operand), task));
        let is_kept = is_stored || is_freed && (is_in_task || is_manual(op) && self.comes_from(operand, NEW));
        if is_kept && self.comes_from(operand, NEW | FOREIGN) {
            let root = self.root(operand);
            self.nodes[root.index()].origin |= KEPT;
        }
        let exposes = !self.tasks.is_empty()
            || op.is::<memref::ExtractAlignedPointerAsIndex>()
            || op.is::<bufferization::ToTensor>()
            || op.is::<UnrealizedCast>()
            || op.callee().is_some() && op.result_types().iter().any(|ty| ty.is_memref(op.ctx));
        let facts = [
            (here != home, FAR),
            (is_freed, FREED),
            (is_kept, KEPT),
            ((is_kept || is_freed) && !self.comes_from(operand, KEPT), UNSURE),
            (is_in_task, IN_TASK),
            (exposes, EXPOSED),
            (op.has(Trait::Terminator), PASSED),
            (op.is_exit() && op.parent().is_some_and(|parent| parent.has(Trait::Function)), RETURNED),
        ];
        self.note(operand, facts.into_iter().filter(|fact| fact.0).fold(0, |all, fact| all | fact.1));
    }

    fn define(&mut self, op: OpRef, result: Value, operands: &[Value]) {
        let makes = |effect| op.accesses().any(|access| access == Access { effect, on: Some(result) });
        if let Some(source) = op.viewed_by(result).filter(|source| operands.contains(source)) {
            let shift = if op.is::<memref::View>() { SHIFTED } else { self.nodes[source.index()].origin & SHIFTED };
            (self.nodes[result.index()].root, self.nodes[result.index()].origin) = (self.root(source), shift);
        } else if makes(Effect::Allocate) || op.callee().is_some() {
            self.start(result, if is_manual(op) { FOREIGN } else { NEW });
            self.note(result, if op.callee().is_some() { EXPOSED } else { 0 });
        } else if makes(Effect::AllocateOnStack) || op.is::<memref::GetGlobal>() {
            self.start(result, BORROWED);
        } else if let Some(source) = disguised_in(op).filter(|&source| {
            let is_apart = op.is::<bufferization::ToBuffer>() && !self.round_trips.contains(&result);
            !is_apart && !self.comes_from(source, BORROWED | FOREIGN)
        }) {
            self.flow(source, result);
        } else if operands.is_empty() || op.operand_types().any(|ty| ty.element(op.ctx) == Some(op.body.ty(result))) {
            self.start(result, FOREIGN);
        } else {
            operands.iter().for_each(|&operand| self.flow(operand, result));
        }
    }
}

/// The memref that `op` may give back, after that was for a while a tensor or a value of some other type.
fn disguised_in(op: OpRef) -> Option<Value> {
    let is_memref = |value: &Value| op.body.ty(*value).is_memref(op.ctx);
    let source = |op: OpRef| {
        let converts = op.is::<UnrealizedCast>() || op.is::<bufferization::ToTensor>();
        op.operands().first().copied().filter(|&first| converts || op.body.ty(first).is_tensor(op.ctx))
    };
    let first = source(op).filter(|first| !is_memref(first));
    std::iter::successors(first, |&value| source(op.definition_of(value)?))
        .take(limits::NESTING as usize)
        .find(is_memref)
}
