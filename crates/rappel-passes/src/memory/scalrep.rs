//! Keeping in values what was loaded or stored: one walk, which notes when each kind of memory was last touched.

use rappel_core::prelude::*;
use rappel_dialects::affine;

use super::classes::{Class, Classes, Clocks, Family};
use super::{MemoryOps, Path, Role, Transfer};
use crate::Rewriter;
use crate::facts::is_isolated;
use crate::folds::drop_unread_buffer;
use crate::subscripts::must_stay_opaque;

/// The most `affine.apply` ops that are looked through for one access.
const MOST_MAPS: usize = 16;

/// Replaces a load by what an earlier load or store of the same place had, removes a store that is overwritten before
/// anything can read it, and removes the buffers that are then only written.
pub fn replace_with_scalars(ctx: &Context, body: &mut Body, table: &MemoryOps) {
    if table.find(body, |role| matches!(role, Role::Load(_) | Role::Store(..))).is_empty() {
        return;
    }
    let (is_open, rw) = (vec![false; body.block_count()], Rewriter::new(ctx, body));
    let (classes, (forms, known, reads, writes)) = (Classes::of(&rw), default());
    let mut pass = Pass { rw, table, classes, forms, known, reads, writes, is_open, now: 0, floor: 0 };
    pass.block(Body::ROOT);
    for op in pass.classes.allocations {
        drop_unread_buffer(pass.rw.take(op));
    }
}

struct Pass<'a> {
    rw: Rewriter<'a>,
    table: &'a MemoryOps,
    classes: Classes,
    forms: Forms,
    /// By the family and the constants in the indices.
    known: HashMap<(Family, Path), Known>,
    reads: Clocks,
    writes: Clocks,
    /// Whether a block is around the op being walked.
    is_open: Vec<bool>,
    now: usize,
    /// Nothing from before this time is known to hold.
    floor: usize,
}

/// The last access to a place.
#[derive(Clone, Copy)]
struct Known {
    value: Value,
    block: Block,
    time: usize,
    store: Option<Op>,
}

impl Pass<'_> {
    fn block(&mut self, block: Block) {
        self.is_open[block.index()] = true;
        let mut next = self.rw.body().first_op(block);
        while let Some(id) = next {
            next = self.rw.body().next_op(id);
            self.now += 1;
            if let Some(transfer) = self.table.transfer(self.rw.at(id)) {
                self.transfer(id, block, transfer);
                continue;
            }
            self.note_effects(id);
            if !self.rw.body().regions(id).is_empty() {
                self.regions(id);
            }
        }
        self.is_open[block.index()] = false;
    }

    fn regions(&mut self, id: Op) {
        let op = self.rw.at(id);
        let blocks: SmallVec<[Block; 2]> = op.regions().iter().flat_map(|&region| op.body.blocks(region)).collect();
        let has_branches = blocks.iter().any(|&block| op.body.next_block(block).is_some());
        let forgets = has_branches || is_isolated(op) || op.runs().is_none();
        if op.has(Trait::Graph) || !op.is_registered() {
            return self.note_effects_within(id);
        }
        if op.is_loop() {
            self.note_effects_within(id);
        }
        for block in blocks {
            self.floor = if forgets { self.now } else { self.floor };
            self.block(block);
        }
        self.now += 1;
        self.note_effects(id);
    }

    fn note_effects_within(&mut self, id: Op) {
        let mut inner = Vec::new();
        self.rw
            .at(id)
            .children()
            .for_each(|op| inner.extend((!op.def().has_no_effects() || !op.regions().is_empty()).then_some(op.id)));
        for op in inner {
            self.note_effects(op);
            self.note_effects_within(op);
        }
    }

    fn note_effects(&mut self, id: Op) {
        let op = self.rw.at(id);
        if op.def().has_no_effects() {
            return;
        }
        for Access { effect, on } in op.accesses() {
            let class = on.map_or(Class::Unknown, |buffer| self.classes.class(op, buffer));
            match effect {
                Effect::Read => self.reads.note(class, None, self.now),
                Effect::Write | Effect::Free => self.writes.note(class, None, self.now),
                Effect::Allocate | Effect::AllocateOnStack => {}
            }
            // To read and write one buffer may be atomic, and so show threads each other's writes.
            if effect == Effect::Write && op.accesses().any(|other| other == Access { effect: Effect::Read, on }) {
                self.reads.note(Class::Unknown, None, self.now);
                self.writes.note(Class::Unknown, None, self.now);
            }
        }
    }

    fn transfer(&mut self, id: Op, block: Block, transfer: Transfer) {
        let (op, Transfer { value, is_store, .. }) = (self.rw.at(id), transfer);
        let class = self.classes.class(op, transfer.address.buffer(op));
        let place @ (family, _) = self.forms.place(&self.rw, op, transfer);
        let earlier = self.known.get(&place).copied();
        let earlier = earlier.filter(|it| self.is_open[it.block.index()] && it.time > self.floor);
        if is_store {
            let unread = earlier.filter(|it| it.block == block && it.time > self.reads.last(class, family));
            if let Some(overwritten) = unread.and_then(|it| it.store) {
                self.rw.erase(overwritten);
            }
            self.writes.note(class, Some(family), self.now);
        } else if let Some(earlier) = earlier.filter(|it| it.time > self.writes.last(class, family))
            && !must_stay_opaque(&self.rw, value)
            && self.rw.take(id).replace(&[earlier.value]).is_some()
        {
            return;
        } else {
            self.reads.note(class, Some(family), self.now);
        }
        self.known.insert(place, Known { value, block, time: self.now, store: is_store.then_some(id) });
    }
}

/// Numbers the families, and the parts of indices that are not sums, by what they are made of.
#[derive(Default)]
struct Forms {
    numbers: HashMap<Form, u32>,
    maps_left: usize,
}

type Form = SmallVec<[i64; 16]>;

/// An index: a constant, and multiples of terms. A term is a value's index, or the complement of a form's number.
#[derive(Default)]
struct Sum {
    constant: i64,
    terms: SmallVec<[(i64, i64); 4]>,
}

impl Sum {
    fn add(&mut self, term: i64, factor: i64) {
        match self.terms.binary_search_by_key(&term, |known| known.0) {
            Ok(index) => self.terms[index].1 = self.terms[index].1.wrapping_add(factor),
            Err(index) => self.terms.insert(index, (term, factor)),
        }
    }

    fn write_terms(&self, form: &mut Form) {
        let terms = self.terms.iter().filter(|term| term.1 != 0);
        form.push(terms.clone().count() as i64);
        form.extend(terms.flat_map(|&(term, factor)| [term, factor]));
    }
}

impl Forms {
    fn number(&mut self, form: Form) -> u32 {
        let next = self.numbers.len() as u32;
        *self.numbers.entry(form).or_insert(next)
    }

    fn place(&mut self, rw: &Rewriter, op: OpRef, Transfer { address, value, .. }: Transfer) -> (Family, Path) {
        let (buffer, inputs, map) = (address.buffer(op), address.inputs(op), address.map(op));
        let (mut form, mut constants): (Form, Path) =
            (smallvec![buffer.index() as i64, rw.ty(value).index() as i64], default());
        self.maps_left = MOST_MAPS;
        for index in 0..map.map_or(inputs.len(), |map| map.results.len()) {
            let mut sum = Sum::default();
            match map {
                Some(map) => self.add_expr(rw, &mut sum, map.results[index], inputs.split_at(map.dims as usize), 1),
                None => self.add_value(rw, &mut sum, inputs[index], 1),
            }
            sum.write_terms(&mut form);
            constants.push(sum.constant);
        }
        // Vectors at different indices may overlap, and so may elements under a layout.
        let is_dense = rw.ty(buffer).as_memref(rw.ctx).is_some_and(|memref| memref.layout.is_none());
        if !is_dense || (address.reach)(op) != Some(0) {
            form.extend(constants.drain(..));
        }
        (self.number(form), constants)
    }

    fn add_value(&mut self, rw: &Rewriter, sum: &mut Sum, value: Value, factor: i64) {
        if let Some(number) = rw.known_int(value) {
            sum.constant = sum.constant.wrapping_add(number.wrapping_mul(factor));
        } else if let Some(affine::Apply { map, inputs }) = rw.definition(value).filter(|_| self.maps_left > 0) {
            self.maps_left -= 1;
            self.add_expr(rw, sum, map.results[0], inputs.split_at(map.dims as usize), factor);
        } else {
            sum.add(value.index() as i64, factor);
        }
    }

    fn add_expr(&mut self, rw: &Rewriter, sum: &mut Sum, expr: Expr, inputs: (&[Value], &[Value]), factor: i64) {
        match expr.kind(rw.ctx) {
            ExprKind::Constant(number) => sum.constant = sum.constant.wrapping_add(number.wrapping_mul(factor)),
            ExprKind::Dim(position) => self.add_value(rw, sum, inputs.0[position as usize], factor),
            ExprKind::Symbol(position) => self.add_value(rw, sum, inputs.1[position as usize], factor),
            ExprKind::Binary(operator, lhs, rhs) => match (operator, rhs.as_constant(rw.ctx)) {
                (AffineOperator::Add, _) => {
                    [lhs, rhs].into_iter().for_each(|it| self.add_expr(rw, sum, it, inputs, factor))
                }
                (AffineOperator::Mul, Some(by)) => self.add_expr(rw, sum, lhs, inputs, factor.wrapping_mul(by)),
                _ => {
                    let mut form: Form = smallvec![!(operator as i64)];
                    for operand in [lhs, rhs] {
                        let mut inner = Sum::default();
                        self.add_expr(rw, &mut inner, operand, inputs, 1);
                        inner.write_terms(&mut form);
                        form.push(inner.constant);
                    }
                    sum.add(!i64::from(self.number(form)), factor);
                }
            },
        }
    }
}
