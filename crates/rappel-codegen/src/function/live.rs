//! Which steps are needed, and until where each part is.
//!
//! A part lives from its step to one last position. If a loop uses what was made before it, that is the loop's end.
//! Here a loop is any run of blocks that an edge goes back over, so tangled branches need nothing more.

use std::cmp::Reverse;

use super::steps::{Class, Op, Part, Place, Reg, Steps, within};

/// How many steps a load may be put off, to be an operand of its user.
const LONGEST_DELAY: u32 = 12;

/// What is known of one step's result. The register allocator keeps its own notes here too.
#[derive(Clone, Copy, Default)]
pub struct Life {
    /// The last step that needs it, or 0.
    pub end: u32,
    /// Its offset from the frame pointer, or 0.
    pub slot: i32,
    pub register: MaybeReg,
    /// Where it had best be made.
    pub hint: MaybeReg,
    /// Of a phi: where its block finds it, if not in its slot.
    pub arrival: MaybeReg,
    pub class: Class,
    pub origin: Origin,
    has_many_uses: bool,
    /// How often the loop that is being planned uses it.
    pub weight: u16,
}

/// An `Option<Reg>` in one byte.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub struct MaybeReg(u8);

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum Origin {
    /// Nothing needs the step.
    #[default]
    Unused,
    Computed,
    Constant,
    /// A load or an address, which is left to its only user.
    Deferred,
}

/// Loops are nested or apart. `end` is the label after the last block.
#[derive(Clone, Copy)]
pub struct Loop {
    pub start: u32,
    pub end: u32,
    pub is_innermost: bool,
}

#[derive(Default)]
pub struct Liveness {
    /// By step.
    pub lives: Vec<Life>,
    /// By falling start.
    pub loops: Vec<Loop>,
    /// The positions of the calls, falling.
    pub calls: Vec<u32>,
    /// Some part is of class `V256`.
    pub has_wide_vectors: bool,
    by_end: Vec<Loop>,
    /// Those around the current step, the outermost first.
    open: Vec<Loop>,
}

impl MaybeReg {
    pub const NONE: Self = Self(0);

    #[inline]
    pub fn some(register: Reg) -> Self {
        Self(register.0 + 1)
    }

    #[inline]
    pub fn get(self) -> Option<Reg> {
        self.0.checked_sub(1).map(Reg)
    }
}

impl Liveness {
    /// The last step must be a label.
    pub fn find(&mut self, steps: &Steps) {
        self.lives.clear();
        self.lives.resize(steps.list.len(), Life::default());
        self.calls.clear();
        self.has_wide_vectors = false;
        self.find_loops(steps);
        for block in steps.starts.windows(2).rev() {
            while self.open.pop_if(|inner| inner.start > block[0]).is_some() {}
            while let Some(entered) = self.by_end.pop_if(|next| next.end > block[0]) {
                self.open.push(entered);
            }
            self.block(steps, block[0], block[1]);
        }
        self.open.clear();
    }

    fn find_loops(&mut self, steps: &Steps) {
        self.loops.clear();
        for &start in steps.starts.iter().rev() {
            let Some((_, latch)) = steps.blocks[steps.list[start as usize].number as usize].latch else { continue };
            let mut found = Loop { start, end: steps.starts[latch as usize + 1], is_innermost: true };
            while let Some(inner) = self.open.pop_if(|later| later.start < found.end) {
                (found.end, found.is_innermost) = (found.end.max(inner.end), false);
            }
            self.open.push(found);
            self.loops.push(found);
        }
        self.open.clear();
        self.by_end.clone_from(&self.loops);
        self.by_end.sort_unstable_by_key(|found| (found.end, Reverse(found.start)));
    }

    fn block(&mut self, steps: &Steps, start: u32, end: u32) {
        let mut next_effect = end;
        for position in (start..end).rev() {
            let (step, life) = (&steps.list[position as usize], &mut self.lives[position as usize]);
            let has_effect = step.op.has_effect();
            if life.end == 0 && !has_effect {
                continue;
            }
            life.class = step.class.kept();
            life.origin = if step.op.is_constant() { Origin::Constant } else { Origin::Computed };
            self.has_wide_vectors |= step.class == Class::V256;
            let (mut used_at, user) = (position, || &steps.list[life.end as usize]);
            let can_wait = match step.op {
                Op::Load { .. } => {
                    life.end <= next_effect.min(position + LONGEST_DELAY)
                        && takes_memory(user().op)
                        && user().operands.contains(&Part(position))
                }
                Op::Address { .. } => {
                    life.end < end && matches!(user().op, Op::NativeEffect(_)) && user().operands[0] == Part(position)
                }
                _ => false,
            };
            if can_wait && !life.has_many_uses {
                (life.origin, used_at) = (Origin::Deferred, life.end);
            }
            step.operands.iter().for_each(|&operand| self.used(steps, operand, used_at));
            if has_effect {
                next_effect = position;
                self.lists(steps, step.op, step.number, position);
            }
        }
    }

    /// The operands that a step has elsewhere.
    fn lists(&mut self, steps: &Steps, op: Op, number: i32, position: u32) {
        if let Op::Call | Op::Leave = op {
            self.calls.extend((op == Op::Call).then_some(position));
            for &(part, place) in within(&steps.placed, &steps.calls[number as usize].arguments) {
                if let (Some(life), Place::Reg(register)) = (self.lives.get_mut(part.0 as usize), place)
                    && life.end == 0
                {
                    life.hint = MaybeReg::some(register);
                }
                self.used(steps, part, position);
            }
        }
        for edge in within(&steps.edges, &steps.edges_of(op, number)) {
            let start = steps.start_of(edge.target);
            for (phi, &argument) in (start + 1..).zip(within(&steps.passed, &edge.arguments)) {
                // Not all uses of a loop's phi have been seen at the edge back.
                if start < position || self.lives[phi as usize].end != 0 {
                    self.used(steps, argument, position);
                }
            }
        }
    }

    #[inline]
    fn used(&mut self, steps: &Steps, part: Part, position: u32) {
        let Some(life) = self.lives.get_mut(part.0 as usize) else { return };
        life.has_many_uses = life.end != 0;
        if life.end >= position {
            return;
        }
        life.end = position;
        if let Some(innermost) = self.open.last() {
            let made = if steps.list[part.0 as usize].op.is_constant() { 0 } else { part.0 };
            if made < innermost.start {
                life.end = self.open[self.open.partition_point(|around| around.start <= made)].end;
            }
        }
    }
}

fn takes_memory(op: Op) -> bool {
    matches!(op, Op::Int(_) | Op::Float(_) | Op::Compare(_) | Op::Branch(_) | Op::SignExtend | Op::Native(_))
}
