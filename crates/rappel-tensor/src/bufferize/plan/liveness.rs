//! The walk backward, which finds where each class is last needed, and so which touches may have its buffer.

use std::ops::Range;

use rappel_core::limits::{FREES, FREES_FOR_EACH_OP, LIVE_BLOCKS};
use rappel_core::prelude::*;
use rappel_dialects::bufferization;

use super::graph::{Ending, Graph};
use super::{ClassId, Kind, Origin, Plan, Role, Touch, Verdict, blocks_in_order, is_choice};
use crate::bufferize::slices::{extracts_for, is_insertion};

/// How many views may lie between a slice and a destination within it.
const MOST_VIEWS: usize = 8;

/// What the rest of the program needs of a class.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Need {
    Nothing,
    /// Only its room, for this touch, which can make do with a new buffer.
    Room(usize),
    /// Only what lies outside the part that this touch replaces.
    Outside(usize),
    /// Its elements, which this op is the next to read.
    Elements(Op),
}

/// What one op does with a class.
#[derive(Clone, Copy, Default)]
struct Tally {
    op: Op,
    count: u32,
    is_read: bool,
    is_claimed: bool,
}

struct Liveness<'a> {
    plan: &'a mut Plan,
    spans: &'a [Range<usize>],
    root: OpRef<'a>,
    /// These three are by class.
    needs: Vec<Need>,
    tallies: Vec<Tally>,
    /// The last touch of it, or of any class that may get its buffer.
    reaches: Vec<usize>,
    /// What `needs` held before each change.
    trail: Vec<(ClassId, Need)>,
    depth: u32,
    /// Classes of less depth are defined outside a region that may run again, so all of them is needed.
    barrier: u32,
    /// These two grow with the tensors times the blocks, so each has a limit.
    steps: usize,
    frees_on_edges: usize,
    scratch: Vec<bool>,
}

pub fn run(plan: &mut Plan, spans: &[Range<usize>], root: OpRef) -> Result<()> {
    let count = plan.classes.len();
    let (needs, tallies, reaches) = (vec![Need::Nothing; count], vec![Tally::default(); count], vec![0; count]);
    let (trail, scratch) = default();
    let (depth, barrier, steps, frees_on_edges) = default();
    let mut liveness =
        Liveness { plan, spans, root, needs, tallies, reaches, trail, depth, barrier, steps, frees_on_edges, scratch };
    liveness.enclosed(root).map_err(|error| root.blame(error))
}

impl Liveness<'_> {
    fn need(&self, class: ClassId, asker: Op) -> Need {
        match self.needs[class] {
            need @ Need::Elements(_) => need,
            _ if self.plan.classes[class].depth < self.barrier => Need::Elements(asker),
            need => need,
        }
    }

    fn set(&mut self, class: ClassId, need: Need) {
        self.trail.push((class, std::mem::replace(&mut self.needs[class], need)));
    }

    /// The op is the last to need the class, unless a later one does.
    fn keep_until(&mut self, class: ClassId, op: Op, need: Need) {
        if self.need(class, op) == Need::Nothing {
            self.plan.deaths[op.index()].push(class as u32);
        }
        self.set(class, need);
    }

    fn is_mortal(&self, class: ClassId) -> bool {
        self.plan.classes[class].origin != Origin::Fixed
    }

    /// The classes whose buffers a use of the value may reach. Its own is the first.
    fn reached_by(&self, value: Value) -> SmallVec<[ClassId; 4]> {
        let own = self.plan.class_of(value).filter(|&class| self.is_mortal(class));
        own.into_iter().chain(self.plan.lenders_of(value).iter().copied()).collect()
    }

    fn unused(&self, value: Value) -> Option<ClassId> {
        self.plan.class_from(value).filter(|&class| self.is_mortal(class) && self.needs[class] == Need::Nothing)
    }

    fn block(&mut self, block: Block) -> Result<()> {
        let body = self.root.body;
        for op in std::iter::successors(body.last_op(block), |&op| body.previous_op(op)) {
            self.op(self.root.at(op))?;
        }
        for &argument in body.arguments(block) {
            if let Some(class) = self.unused(argument) {
                self.die_on_entry(block, class);
            }
        }
        Ok(())
    }

    fn die_on_entry(&mut self, block: Block, class: ClassId) {
        self.plan.deaths_on_entry.entry(block).or_default().push(class);
    }

    fn op(&mut self, op: OpRef) -> Result<()> {
        for result in op.body.results(op.id) {
            if let Some(class) = self.unused(result) {
                self.plan.deaths[op.id.index()].push(class as u32);
            }
        }
        if is_choice(op)
            && self.plan.touches_of(op.id).iter().all(|touch| touch.position.is_none() && touch.kind != Kind::Read)
        {
            return self.choice(op);
        }
        if !op.regions().is_empty() && self.plan.role(op.id) != Role::Insertions {
            self.enclosed(op)?;
        }
        self.judge(op.id);
        self.record(op.id);
        Ok(())
    }

    /// Takes back the changes since `mark`. Gives the classes from outside the op's regions that had any, in order.
    fn unwind(&mut self, mark: usize, op: Op) -> Vec<(ClassId, Op)> {
        let mut used = Vec::new();
        for (class, earlier) in self.trail.drain(mark..).rev() {
            let reader = match std::mem::replace(&mut self.needs[class], earlier) {
                Need::Elements(reader) => reader,
                _ => op,
            };
            used.extend((self.plan.classes[class].depth <= self.depth).then_some((class, reader)));
        }
        used.sort_by_key(|&(class, _)| class);
        used.dedup_by_key(|&mut (class, _)| class);
        used
    }

    /// What is used within the op's regions lasts until the op ends.
    fn enclosed(&mut self, op: OpRef) -> Result<()> {
        let (mark, barrier) = (self.trail.len(), self.barrier);
        self.depth += 1;
        self.barrier = self.depth;
        for &region in op.regions() {
            match &blocks_in_order(op.body, region, &mut self.scratch)[..] {
                &[only] => self.block(only)?,
                blocks => self.graph(blocks)?,
            }
        }
        (self.depth, self.barrier) = (self.depth - 1, barrier);
        for (class, reader) in self.unwind(mark, op.id) {
            self.keep_until(class, op.id, Need::Elements(reader));
        }
        Ok(())
    }

    /// Each branch starts from what is needed after the op, and frees what only the others need.
    fn choice(&mut self, op: OpRef) -> Result<()> {
        self.judge(op.id);
        let mut branches = SmallVec::<[(Block, Vec<(ClassId, Op)>); 2]>::new();
        for block in op.regions().iter().filter_map(|&region| op.body.entry(region)) {
            let mark = self.trail.len();
            self.depth += 1;
            self.block(block)?;
            self.depth -= 1;
            branches.push((block, self.unwind(mark, op.id)));
        }
        for &(class, reader) in branches.iter().flat_map(|(_, used)| used) {
            if self.need(class, op.id) == Need::Nothing {
                let idle =
                    branches.iter().filter(|(_, used)| used.binary_search_by_key(&class, |pair| pair.0).is_err());
                for &(block, _) in idle {
                    self.frees_on_edges += 1;
                    self.die_on_entry(block, class);
                }
                self.check_limits()?;
            }
            self.set(class, Need::Elements(reader));
        }
        self.record(op.id);
        Ok(())
    }

    /// For a region of several blocks. An edge that leaves a choice of them is the only one into its block.
    fn graph(&mut self, blocks: &[Block]) -> Result<()> {
        let body = self.root.body;
        let places: HashMap<Block, usize> = blocks.iter().copied().zip(0..).collect();
        let home = |plan: &Plan, class: ClassId| places.get(&body.defining_block(plan.classes[class].first)?).copied();

        let mut uses = Vec::new();
        for (place, block) in blocks.iter().enumerate() {
            for touch in &self.plan.touches[self.spans[block.index()].clone()] {
                let is_elsewhere = |&class: &ClassId| home(self.plan, class).is_some_and(|home| home != place);
                uses.extend(
                    self.reached_by(touch.value).into_iter().filter(is_elsewhere).map(|class| (class, place, touch.op)),
                );
            }
        }
        uses.sort_by_key(|&(class, ..)| class);

        let (mut graph, mut endings) = (Graph::new(body, blocks, &places), vec![Vec::new(); blocks.len()]);
        for uses in uses.chunk_by(|a, b| a.0 == b.0) {
            let (class, _, reader) = uses[0];
            let home = home(self.plan, class).expect("only the classes of these blocks are listed");
            for ending in graph.endings(home, uses.iter().map(|used| used.1).collect()) {
                match ending {
                    Ending::Within(place) => endings[place].push((class, reader)),
                    Ending::Before(place) => {
                        self.frees_on_edges += 1;
                        self.die_on_entry(blocks[place], class);
                    }
                }
            }
            self.needs[class] = Need::Elements(reader);
            self.steps += std::mem::take(&mut graph.steps);
            self.check_limits()?;
        }
        for (&block, ending) in blocks.iter().zip(endings).rev() {
            ending.iter().for_each(|&(class, _)| self.needs[class] = Need::Nothing);
            self.block(block)?;
            for (class, reader) in ending {
                if std::mem::replace(&mut self.needs[class], Need::Elements(reader)) == Need::Nothing {
                    self.die_on_entry(block, class);
                }
            }
        }
        Ok(())
    }

    fn check_limits(&self) -> Result<()> {
        ensure!(self.steps <= LIVE_BLOCKS, "its tensors live through more than {LIVE_BLOCKS} blocks in all");
        let most = FREES + FREES_FOR_EACH_OP * self.root.body.op_count();
        ensure!(
            self.frees_on_edges <= most,
            "so many tensors end on so many edges that it would need more than {most} frees"
        );
        Ok(())
    }

    /// Whether the touch wants the buffer for itself. One that cannot have it makes its copy before the op runs.
    fn claims(&self, touch: &Touch) -> bool {
        match touch.kind {
            Kind::Read | Kind::Glance => false,
            Kind::Give(merge) => !self.plan.borrows(merge, touch.value),
            Kind::Write { .. } | Kind::Take => true,
        }
    }

    fn judge(&mut self, op: Op) {
        for index in self.plan.span(op) {
            let touch = self.plan.touches[index];
            let is_read = touch.kind != Kind::Glance && !self.claims(&touch);
            for (place, class) in self.reached_by(touch.value).into_iter().enumerate() {
                let tally = &mut self.tallies[class];
                if tally.op != op {
                    *tally = Tally { op, ..default() };
                }
                tally.count += 1;
                tally.is_read |= is_read || place > 0;
            }
        }
        for index in self.plan.span(op) {
            let touch = self.plan.touches[index];
            let Some(class) = self.plan.class_of(touch.value).filter(|&class| self.is_mortal(class)) else { continue };
            let Tally { is_read, is_claimed, .. } = self.tallies[class];
            if self.claims(&touch) && !is_read && !is_claimed {
                let verdict = self.verdict(&touch, class, op);
                self.tallies[class].is_claimed = !matches!(verdict, Verdict::Blocked(_));
                self.plan.touches[index].verdict = verdict;
            }
        }
    }

    fn verdict(&mut self, touch: &Touch, class: ClassId, op: Op) -> Verdict {
        let body = self.root.body;
        match self.need(class, op) {
            Need::Nothing => Verdict::Free,
            Need::Elements(reader) => Verdict::Blocked(reader),
            Need::Outside(later) if self.stays_within(touch, later) => Verdict::OnLoan,
            Need::Room(later) if body.block_of(self.plan.touches[later].op) == body.block_of(op) => {
                let later = &mut self.plan.touches[later];
                later.verdict = Verdict::Blocked(op);
                self.plan.deaths[later.op.index()].retain(|dying| *dying as ClassId != class);
                self.set(class, Need::Nothing);
                Verdict::Free
            }
            Need::Outside(later) | Need::Room(later) => Verdict::Blocked(self.plan.touches[later].op),
        }
    }

    /// Whether the touch writes only the slice that a later one replaces, and what it writes is not needed after that.
    fn stays_within(&self, touch: &Touch, later: usize) -> bool {
        let Kind::Write { result, .. } = touch.kind else { return false };
        let reach = result.and_then(|result| self.plan.class_of(result)).map_or(0, |class| self.reaches[class]);
        let source = |&view: &Value| self.root.definition_of(view)?.viewed_by(view);
        let mut views = std::iter::successors(Some(touch.value), source).take(MOST_VIEWS);
        let Touch { op: replacer, value: dest, .. } = self.plan.touches[later];
        let is_replaced = |view| match is_insertion(self.root.body.def(replacer)) {
            true => self.root.definition_of(view).is_some_and(|maker| extracts_for(maker, replacer)),
            false => view == dest,
        };
        reach <= later && views.any(is_replaced)
    }

    fn record(&mut self, op: Op) {
        for index in self.plan.span(op) {
            let Touch { op: user, value, kind, verdict, position, .. } = self.plan.touches[index];
            let (def, is_blocked) = (self.root.body.def(user), matches!(verdict, Verdict::Blocked(_)));
            let (result, keeps) = if let Kind::Write { result, keeps } = kind { (result, keeps) } else { (None, true) };
            // It makes a buffer of its own, or else the branches within it say what they need.
            if is_blocked && (!keeps || position.is_none() && result.is_some()) {
                continue;
            }
            let heir = result.filter(|_| !is_blocked).and_then(|result| self.plan.class_of(result));
            let reach = heir.map_or(index, |heir| self.reaches[heir].max(index));
            for class in self.reached_by(value) {
                // The verdict says nothing of a lender, which may be needed later.
                let is_free = !is_blocked && self.plan.class_of(value) == Some(class);
                let is_alone = is_free && self.tallies[class].count == 1 && position.is_some();
                let need = match is_alone {
                    true if is_insertion(def) || def == bufferization::MaterializeInDestination::DEF => {
                        Need::Outside(index)
                    }
                    true if !keeps && verdict == Verdict::Free => Need::Room(index),
                    _ => Need::Elements(user),
                };
                self.keep_until(class, op, need);
                self.reaches[class] = self.reaches[class].max(reach);
            }
        }
    }
}
