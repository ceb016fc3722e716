//! What is known of a function's tensors before any of them gets a buffer.
//!
//! A *class* is a tensor with its views. Its buffer has one owner at a time: an update that finds the class dead hands
//! the buffer to the class of its result, and so does an edge into a loop, out of a branch or to a block. A *merge* is
//! where such edges meet. It owns its buffer if that may be written or returned. Otherwise it borrows what it can, and a
//! use of it counts as a use of its *lenders*.
//!
//! Each of the four walks takes time linear in the function, for a given depth of nesting.

mod chains;
mod graph;
mod liveness;
mod merges;
mod survey;

use std::ops::Range;

use rappel_core::prelude::*;
use rappel_dialects::bufferization;
use rappel_passes::Rewriter;

pub use self::chains::{Chains, Link};
use super::Scope;

pub type ClassId = usize;
pub type MergeId = usize;

pub struct Plan {
    pub chains: Chains,
    pub classes: Vec<Class>,
    pub merges: Vec<Merge>,
    /// In the order of the program, an op's before those within it.
    pub touches: Vec<Touch>,
    /// By value. A memref has one if it shares a tensor's buffer.
    members: Vec<Option<Member>>,
    /// By op.
    entries: Vec<Entry>,
    /// The classes that are needed no more once an op has run, by op.
    deaths: Vec<SmallVec<[u32; 4]>>,
    /// Those that are needed no more once a block is entered.
    deaths_on_entry: HashMap<Block, Vec<ClassId>>,
}

#[derive(Clone, Copy)]
struct Member {
    class: u32,
    /// A type that its buffer can be cast to, whichever updates are made in place.
    layout: Type,
    /// Its own type, unless it is a memref.
    tensor: Option<Type>,
}

pub struct Class {
    pub origin: Origin,
    /// The value that the others are views of.
    pub first: Value,
    /// How many regions lie around its definition.
    depth: u32,
    /// Whether anything needs its elements.
    pub is_touched: bool,
    /// Whether it is the result of a `linalg.fill`, which can be made again without its buffer.
    pub is_filled: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Origin {
    /// It lasts through the call, and may not be written: a constant, or a borrowed argument.
    Fixed,
    /// It may be written, but another frees it.
    Lent,
    /// A new buffer, whose elements may be anything.
    Undefined,
    /// A new buffer.
    Fresh,
    /// The buffer of a destination, or a copy of that.
    Updated,
    Merged(MergeId),
}

pub struct Merge {
    /// The type that every edge brings.
    pub ty: Type,
    /// Whether every edge brings a buffer that it may write, and must free.
    pub is_owned: bool,
    /// Whether only some edges bring one to free, so that an `i1` must tell.
    pub has_flag: bool,
    /// Whether its op picks among operands, whose buffers it can only borrow or copy.
    is_selection: bool,
    /// Classes of at most this depth are defined before its op. A block's argument has no op.
    outer_depth: Option<u32>,
    lenders: SmallVec<[ClassId; 2]>,
}

/// What an op needs of one tensor's buffer.
#[derive(Clone, Copy)]
pub struct Touch {
    pub op: Op,
    /// The operand's position, if it is one.
    pub position: Option<usize>,
    pub value: Value,
    pub kind: Kind,
    pub verdict: Verdict,
    /// Whether a new buffer for it must be filled as its class was.
    pub refills: bool,
}

impl Touch {
    /// One that needs the elements, and has not been judged.
    pub fn new(op: Op, position: Option<usize>, value: Value, kind: Kind) -> Self {
        Self { op, position, value, kind, verdict: Verdict::Blocked(op), refills: false }
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Read,
    /// A read that the op's own writes do not disturb.
    Glance,
    /// `keeps` is whether the old elements must come from the buffer.
    Write {
        result: Option<Value>,
        keeps: bool,
    },
    Give(MergeId),
    /// The buffer goes to someone who keeps it.
    Take,
}

/// Whether a touch may have the buffer for itself, as far as other uses go.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Verdict {
    Free,
    /// It may have its slice, which will be put back before anything else is read.
    OnLoan,
    /// This op needs the old elements. If that is the touch's own, it may be on a later turn of a loop.
    Blocked(Op),
}

#[derive(Clone, Copy, PartialEq, Eq, Default)]
pub enum Role {
    /// It has no tensor itself.
    #[default]
    Plain,
    /// Its declaration says what it does to its tensors.
    Declared,
    /// It hands tensors through its regions.
    Control,
    /// A terminator that hands tensors on.
    Edge,
    /// It gives one of its operands.
    Selection,
    Call,
    Return,
    /// `scf.forall.in_parallel`, whose touches are those of the ops within it.
    Insertions,
    /// It keeps its tensors.
    Opaque,
}

#[derive(Clone, Default)]
struct Entry {
    role: Role,
    touches: Range<u32>,
}

impl Plan {
    pub fn of(scope: &Scope, rw: &Rewriter, root: Op) -> Result<Self> {
        let body = rw.body();
        let mut plan = Self {
            chains: Chains::of(scope, rw, root),
            classes: Vec::new(),
            merges: Vec::new(),
            touches: Vec::new(),
            members: vec![None; body.value_count()],
            entries: vec![Entry::default(); body.op_count()],
            deaths: vec![SmallVec::new(); body.op_count()],
            deaths_on_entry: HashMap::new(),
        };
        let spans = survey::run(&mut plan, scope, rw, root)?;
        merges::settle(&mut plan, rw.ctx);
        liveness::run(&mut plan, &spans, rw.at(root))?;
        plan.free_deliveries(rw);
        Ok(plan)
    }

    /// Whether the touch materializes a tensor in a lent buffer, and gives one that nothing uses. It then runs only for
    /// what the lender will see.
    pub fn is_delivery(&self, rw: &Rewriter, touch: &Touch) -> bool {
        let Kind::Write { result: Some(result), .. } = touch.kind else { return false };
        rw.body().def(touch.op) == bufferization::MaterializeInDestination::DEF
            && self.origin_of(touch.value) == Origin::Lent
            && self.class_of(result).is_some_and(|class| !self.classes[class].is_touched)
    }

    /// Where a class is not read once its deliveries have begun, each may have its buffer, in any loop or branch.
    fn free_deliveries(&mut self, rw: &Rewriter) {
        let deliveries: Vec<_> =
            (0..self.touches.len()).filter(|&index| self.is_delivery(rw, &self.touches[index])).collect();
        let class_at = |plan: &Self, index: usize| plan.class_of(plan.touches[index].value);
        let mut firsts: HashMap<_, _> = deliveries.iter().rev().map(|&index| (class_at(self, index), index)).collect();
        if firsts.is_empty() {
            return;
        }
        for (index, touch) in self.touches.iter().enumerate().filter(|(_, touch)| !self.is_delivery(rw, touch)) {
            let Some((&Some(class), &first)) = firsts.get_key_value(&class_at(self, index)) else { continue };
            let is_harmless = match touch.kind {
                Kind::Write { keeps: false, .. } => matches!(touch.verdict, Verdict::Blocked(_)),
                Kind::Read | Kind::Glance => {
                    index < first
                        && rw.body().block_of(touch.op) == rw.body().defining_block(self.classes[class].first)
                        && !rw.is_defined_within(rw.body().result(self.touches[first].op, 0), touch.op)
                }
                _ => false,
            };
            if !is_harmless {
                firsts.remove(&Some(class));
            }
        }
        for index in deliveries {
            if firsts.contains_key(&class_at(self, index)) {
                self.touches[index].verdict = Verdict::Free;
            }
        }
    }

    /// Whether the value was a tensor when the plan was made.
    pub fn is_tensor(&self, value: Value) -> bool {
        self.member(value).is_some_and(|member| member.tensor.is_some())
    }

    pub fn tensor_type(&self, value: Value) -> Type {
        self.member(value).and_then(|member| member.tensor).expect("the survey has seen this tensor")
    }

    fn member(&self, value: Value) -> Option<Member> {
        *self.members.get(value.index())?
    }

    pub fn class_of(&self, value: Value) -> Option<ClassId> {
        self.member(value).map(|member| member.class as ClassId)
    }

    /// The class that starts at this value, if it is no view.
    pub fn class_from(&self, value: Value) -> Option<ClassId> {
        self.class_of(value).filter(|&class| self.classes[class].first == value)
    }

    pub fn origin_of(&self, value: Value) -> Origin {
        self.class_of(value).map_or(Origin::Fixed, |class| self.classes[class].origin)
    }

    pub fn merge_of(&self, value: Value) -> Option<MergeId> {
        if let Origin::Merged(merge) = self.origin_of(value) { Some(merge) } else { None }
    }

    pub fn layout_of(&self, value: Value) -> Type {
        self.member(value).map_or(Type::NONE, |member| member.layout)
    }

    pub fn role(&self, op: Op) -> Role {
        self.entries[op.index()].role
    }

    fn span(&self, op: Op) -> Range<usize> {
        let Range { start, end } = self.entries[op.index()].touches;
        start as usize..end as usize
    }

    pub fn touches_of(&self, op: Op) -> &[Touch] {
        &self.touches[self.span(op)]
    }

    pub fn dying_at(&self, op: Op) -> impl Iterator<Item = ClassId> + '_ {
        self.deaths[op.index()].iter().map(|&class| class as ClassId)
    }

    pub fn dying_on_entry(&self, block: Block) -> &[ClassId] {
        self.deaths_on_entry.get(&block).map_or(&[], Vec::as_slice)
    }

    /// Whether an edge that gives `value` to the merge leaves the buffer with its owner.
    pub fn borrows(&self, merge: MergeId, value: Value) -> bool {
        let merge = &self.merges[merge];
        let lasts = |class: ClassId| self.classes[class].origin == Origin::Fixed || self.is_outside(merge, class);
        (merge.is_selection || !merge.is_owned) && self.class_of(value).is_none_or(lasts)
    }

    fn is_outside(&self, merge: &Merge, class: ClassId) -> bool {
        merge.outer_depth.is_some_and(|depth| self.classes[class].depth <= depth)
    }

    pub fn lenders_of(&self, value: Value) -> &[ClassId] {
        self.merge_of(value).map_or(&[], |merge| &self.merges[merge].lenders)
    }
}

/// Past this many, each region would free what all the others use.
const MOST_CHOICES: usize = 16;

/// Whether just one block runs, once, so that a tensor may be used up in each.
fn is_choice(op: OpRef) -> bool {
    let regions = op.regions();
    let is_one_block =
        |&region: &Region| op.body.entry(region).is_some_and(|entry| op.body.next_block(entry).is_none());
    let runs_one = match op.runs() {
        Some(Runs::Once) => regions.len() == 1,
        Some(Runs::Maybe) => regions.len() <= MOST_CHOICES && !op.result_types().is_empty(),
        _ => false,
    };
    runs_one && regions.iter().all(is_one_block)
}

/// The region's blocks, each after those that dominate it.
pub fn blocks_in_order(body: &Body, region: Region, scratch: &mut Vec<bool>) -> SmallVec<[Block; 1]> {
    match body.entry(region) {
        Some(entry) if body.next_block(entry).is_some() => reverse_post_order(body, region, scratch).into(),
        entry => entry.into_iter().collect(),
    }
}
