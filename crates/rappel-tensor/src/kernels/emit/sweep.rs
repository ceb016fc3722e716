//! A nest as its loops, with vectors along one of them.
//!
//! Each value is worked out in the outermost loop that it can be. No lane is ever idle: the last elements, and those
//! near a padding, go in narrower vectors or one at a time. So nothing outside a buffer is touched, with no masks.

use rappel_core::prelude::*;
use rappel_dialects::arith::{self, CmpIPredicate};
use rappel_dialects::math;
use rappel_passes::Rewriter;

use super::code::{compare, offset, offset_by, repeat, runs, select, with};
use super::frame::Frame;
use super::vectors::{across_lanes, combine, widen};
use crate::kernels::combiners::neutral;
use crate::kernels::form::{Form, LoopSet, each};
use crate::kernels::nest::{AFTER, DURING, Id, Kind, Nest, Node, Place, position_or_push};
use crate::kernels::schedule::lanes;

/// The vectors that a turn takes: enough for a chain of additions to keep busy, and for other work to hide the loop's own.
const REDUCING: i64 = 4;
const MAPPING: i64 = 2;
/// A body with more nodes has enough to do with one vector, and would run out of registers with more.
const SHORT_BODY: usize = 40;

pub struct Sweep<'s> {
    pub nest: Nest,
    pub frame: &'s Frame,
    /// The loops and the marks that each node waits for.
    pub sets: Vec<LoopSet>,
    pub vector: Option<usize>,
    /// The lanes of each pass along the vectors' loop.
    widths: Vec<i64>,
    /// What the pointers of a scope follow. Places that differ by a constant share one.
    tracks: Vec<(Place, Type)>,
}

/// What is known within some loops.
#[derive(Clone)]
pub struct Scope {
    bound: LoopSet,
    pub counters: Vec<Value>,
    pointers: Vec<Value>,
    pub values: Vec<Option<Value>>,
    /// The lanes of each value that varies with the vectors' loop.
    pub width: i64,
}

pub fn emit(rw: &mut Rewriter, frame: &Frame, mut nest: Nest, vector: Option<usize>) -> Result<()> {
    if frame.settings.fuses_products() {
        fuse_products(&mut nest);
    }
    let vectors = vectors_for(&nest);
    emit_as_it_is(rw, frame, nest, vector, vectors)
}

/// With so many vectors in a turn, and with no more products fused than are already.
pub fn emit_as_it_is(rw: &mut Rewriter, frame: &Frame, nest: Nest, vector: Option<usize>, vectors: i64) -> Result<()> {
    let (sets, mut tracks) = (waits(&nest), Vec::new());
    let widths = vector.map_or(vec![1], |vector| widths(&nest, vector, vectors, frame));
    for (place, ty, _) in nest.accesses() {
        position_or_push(&mut tracks, (track_of(place), ty));
    }
    let sweep = Sweep { nest, frame, sets, vector, widths, tracks };
    let start = |(place, ty): &(Place, Type)| frame.address(rw, place.buffer, &place.index.start(), *ty);
    let pointers = sweep.tracks.iter().map(start).collect::<Result<_>>()?;
    let counters = vec![rw.int(Type::I64, 0); sweep.nest.loops.len()];
    let mut scope = Scope { bound: 0, counters, pointers, values: vec![None; sweep.nest.nodes.len()], width: 1 };
    sweep.evaluate(rw, &mut scope)?;
    sweep.parallel(rw, &sweep.order(sweep.nest.parallels()), scope)
}

fn track_of(place: &Place) -> Place {
    Place { buffer: place.buffer, index: &place.index - &place.index.constant().into() }
}

/// Makes one op of each product and the one sum or difference that takes it.
pub fn fuse_products(nest: &mut Nest) {
    let (uses, old) = (nest.use_counts(), std::mem::take(&mut nest.nodes));
    let mut ids: Vec<Id> = Vec::new();
    for node in &old {
        let is_product = |&id: &Id| old[id].def() == Some(arith::MulF::DEF) && uses[id] == 1;
        let is_difference = node.def() == Some(arith::SubF::DEF);
        let may_fuse =
            [Type::F32, Type::F64].contains(&node.ty) && (is_difference || node.def() == Some(arith::AddF::DEF));
        let mut new = Node { operands: node.operands.iter().map(|&operand| ids[operand]).collect(), ..node.clone() };
        if let Some(side) = node.operands.iter().rposition(is_product).filter(|_| may_fuse) {
            let factors = &nest.nodes[new.operands[side]].operands;
            let mut operands = [factors[0], factors[1], new.operands[1 - side]];
            if is_difference {
                let negated = &mut operands[if side == 0 { 2 } else { 0 }];
                *negated = nest.add(Node::op(arith::NegF::DEF, node.ty, &[*negated]));
            }
            new = Node::op(math::Fma::DEF, node.ty, &operands);
        }
        ids.push(nest.add(new));
    }
    nest.renumber_ends(&ids);
    nest.prune();
}

/// As [`Nest::dependencies`], but what may trap stays within a reduction, which may have no turn.
fn waits(nest: &Nest) -> Vec<LoopSet> {
    let (mut sets, mut is_outer) = (nest.dependencies(), vec![false; nest.nodes.len()]);
    let outer = nest.stores.iter().filter(|store| !store.is_inner).map(|store| store.value);
    outer.chain(nest.accumulators.iter().map(|accumulator| accumulator.start)).for_each(|id| is_outer[id] = true);
    for (id, node) in nest.nodes.iter().enumerate().rev() {
        node.operands.iter().for_each(|&operand| is_outer[operand] |= is_outer[id]);
    }
    let may_be_empty = nest.reductions() & nest.loops_where(|of| !nest.loops[of].size.is_static());
    for (id, node) in nest.nodes.iter().enumerate().filter(|&(id, _)| !is_outer[id]) {
        let may_be_outside = node.place().is_some_and(|place| may_be_empty & !place.index.loops() != 0);
        let own = if node.may_trap() || may_be_outside { DURING } else { 0 };
        sets[id] = node.operands.iter().fold(sets[id] | own, |set, &operand| set | sets[operand]);
    }
    sets
}

fn has_edges(nest: &Nest, vector: usize) -> bool {
    nest.edges(vector).next().is_some()
}

fn vectors_for(nest: &Nest) -> i64 {
    match nest.accumulators.len() as i64 {
        _ if nest.weight() > SHORT_BODY => 1,
        // Polynomials have enough to do between one addition and the next.
        count @ 1.. if nest.weight() == nest.nodes.len() => (REDUCING / count).max(1),
        _ => MAPPING,
    }
}

/// The lanes of each pass, from the widest. What is left of a known size takes one pass of just that many, unless it is
/// reduced.
fn widths(nest: &Nest, vector: usize, vectors: i64, frame: &Frame) -> Vec<i64> {
    let (lanes, size) = (lanes(nest, vector, frame.settings.machine), &nest.loops[vector].size);
    let (mut widths, mut left) = (Vec::new(), size.known().filter(|_| !has_edges(nest, vector)));
    for width in [vectors * lanes, lanes, 1] {
        if left.is_none_or(|left| left >= width) && !widths.contains(&width) {
            widths.push(width);
            left = left.map(|left| left % width);
        }
        if size.is_multiple_of(width) && !has_edges(nest, vector) {
            break;
        } else if let Some(left) = left.filter(|_| !nest.loops[vector].is_reduction) {
            widths.push(left);
            break;
        }
    }
    widths
}

type Visit<'f, 'a> = dyn FnMut(&mut Rewriter<'a>, Scope, &[Value]) -> Result<Values> + 'f;

impl Sweep<'_> {
    fn order(&self, loops: LoopSet) -> Vec<usize> {
        each(loops)
            .filter(|&of| Some(of) != self.vector)
            .chain(self.vector.filter(|&of| loops & 1 << of != 0))
            .collect()
    }

    /// The address of a place, for the first lane.
    pub fn address(&self, rw: &mut Rewriter, scope: &Scope, place: &Place, ty: Type) -> Result<Value> {
        let track = (track_of(place), ty);
        let track = self.tracks.iter().position(|other| *other == track).expect("each access has a track");
        offset_by(rw, scope.pointers[track], place.index.constant(), ty)
    }

    /// Works out each node that has all that it waits for.
    fn evaluate(&self, rw: &mut Rewriter, scope: &mut Scope) -> Result<()> {
        for id in 0..self.nest.nodes.len() {
            if scope.values[id].is_none() && self.sets[id] & !scope.bound == 0 {
                scope.values[id] = Some(self.value(rw, scope, id)?);
            }
        }
        Ok(())
    }

    fn enter(&self, rw: &mut Rewriter, outer: &Scope, of: usize, counter: Value, width: i64) -> Result<Scope> {
        let mut scope = Scope { bound: outer.bound | 1 << of, width, ..outer.clone() };
        scope.counters[of] = counter;
        for (pointer, (place, ty)) in scope.pointers.iter_mut().zip(&self.tracks) {
            let count = self.frame.number(rw, &place.index.step(of)).and_then(|step| rw.mul(counter, step))?;
            *pointer = offset(rw, *pointer, count, *ty)?;
        }
        self.evaluate(rw, &mut scope).map(|()| scope)
    }

    /// Builds one loop. Along the vectors' loop, each width has its own share of the carried values.
    fn turns<'a>(
        &self,
        rw: &mut Rewriter<'a>,
        of: usize,
        scope: &Scope,
        inits: &[Value],
        visit: &mut Visit<'_, 'a>,
    ) -> Result<Values> {
        let (zero, size) = (rw.int(Type::I64, 0), self.frame.number(rw, &self.nest.loops[of].size)?);
        if Some(of) != self.vector {
            return repeat(rw, [zero, size], 1, inits, &mut |rw, counter, carried| {
                self.enter(rw, scope, of, counter, scope.width).and_then(|scope| visit(rw, scope, carried))
            });
        }
        let [first, last] = self.interior(rw, of, scope, size)?;
        let (mut start, mut results, share) = (first, Values::new(), inits.len() / self.widths.len());
        for (pass, &width) in self.widths.iter().enumerate() {
            let (is_last, skipped) = (pass + 1 == self.widths.len(), rw.sub(start, first)?);
            // The last pass takes the turns before the vectors too.
            let wraps = is_last && has_edges(&self.nest, of);
            let range = if wraps {
                [zero, rw.sub(size, skipped)?]
            } else if is_last {
                [start, size]
            } else {
                let over = rw.sub(last, start).and_then(|left| with(rw, IntOp::RemU, left, width))?;
                [start, rw.sub(last, over)?]
            };
            let turn = &mut |rw: &mut Rewriter<'a>, mut counter, carried: &[Value]| {
                if wraps {
                    let is_before = compare(rw, CmpIPredicate::Slt, counter, first)?;
                    counter = rw.add(counter, skipped).and_then(|after| select(rw, is_before, counter, after))?;
                }
                self.enter(rw, scope, of, counter, width).and_then(|scope| visit(rw, scope, carried))
            };
            results.extend(repeat(rw, range, width, &inits[pass * share..][..share], turn)?);
            start = range[1];
        }
        Ok(results)
    }

    /// The turns of the vectors' loop in which the guards that vary with it hold, on every turn of the loops within.
    fn interior(&self, rw: &mut Rewriter, vector: usize, scope: &Scope, size: Value) -> Result<[Value; 2]> {
        let (mut first, mut last) = (rw.int(Type::I64, 0), size);
        for guard in self.nest.edges(vector) {
            let inner = guard.index.loops() & !scope.bound & !(1 << vector);
            let (step, mut least) = (guard.index.step(vector).constant(), guard.index.without(!scope.bound));
            let mut greatest = least.clone();
            for of in each(inner) {
                let end = if guard.index.step(of).constant() < 0 { &mut least } else { &mut greatest };
                let last_turn = &self.nest.loops[of].size - &1.into();
                *end = &*end + &(&guard.index.step(of) * &last_turn);
            }
            let mut turns = |distance: Form| {
                let distance = self.frame.index(rw, &distance, &scope.counters)?;
                with(rw, IntOp::MaxS, distance, 0).and_then(|distance| runs(rw, distance, step))
            };
            let (from, to) = (turns(&Form::default() - &least)?, turns(&guard.size - &greatest)?);
            (first, last) = (rw.integer(IntOp::MaxS, first, from)?, rw.integer(IntOp::MinS, last, to)?);
        }
        if last != size || rw.known_int(first) != Some(0) {
            first = rw.integer(IntOp::MinS, first, last)?;
        }
        Ok([first, last])
    }

    fn parallel(&self, rw: &mut Rewriter, loops: &[usize], mut scope: Scope) -> Result<()> {
        if let Some((&of, inner)) = loops.split_first() {
            let visit: &mut Visit = &mut |rw, scope, _| self.parallel(rw, inner, scope).map(|()| Values::new());
            return self.turns(rw, of, &scope, &[], visit).map(drop);
        }
        if self.nest.reductions() != 0 || !self.nest.accumulators.is_empty() {
            let totals = self.totals(rw, &scope)?;
            self.reveal(rw, &mut scope, AFTER, &totals)?;
        }
        self.store_all(rw, &scope, false)
    }

    /// Gives the accumulators' nodes that have this mark their values, and works out what follows.
    fn reveal(&self, rw: &mut Rewriter, scope: &mut Scope, mark: LoopSet, values: &[Value]) -> Result<()> {
        for (node, value) in self.nest.nodes.iter().zip(&mut scope.values) {
            if let (&Kind::Carried(of), DURING) | (&Kind::Total(of), AFTER) = (&node.kind, mark) {
                *value = Some(values[of]);
            }
        }
        scope.bound |= mark;
        self.evaluate(rw, scope)
    }

    fn totals(&self, rw: &mut Rewriter, scope: &Scope) -> Result<Values> {
        let (accumulators, order) = (&self.nest.accumulators, self.order(self.nest.reductions()));
        let starts = accumulators.iter().map(|accumulator| self.operand(rw, scope, accumulator.start, scope.width));
        let mut totals = starts.collect::<Result<Values>>()?;
        if !self.vector.is_some_and(|of| self.nest.loops[of].is_reduction) {
            return self.reduce(rw, &order, scope.clone(), &totals);
        }
        let combiners: Vec<_> = accumulators.iter().map(|own| own.combiner.expect("lanes may be reordered")).collect();
        let mut inits = Values::new();
        for &width in &self.widths {
            for (combiner, &start) in combiners.iter().zip(&totals) {
                let init = neutral(rw.ctx, combiner, rw.ty(start)).map_or(start, |neutral| rw.constant(neutral));
                inits.push(widen(rw, init, width)?);
            }
        }
        for (position, part) in self.reduce(rw, &order, scope.clone(), &inits)?.into_iter().enumerate() {
            let of = position % accumulators.len();
            let part = across_lanes(rw, combiners[of], part)?;
            totals[of] = combine(rw, combiners[of], totals[of], part)?;
        }
        Ok(totals)
    }

    fn reduce(&self, rw: &mut Rewriter, loops: &[usize], mut scope: Scope, carried: &[Value]) -> Result<Values> {
        if let Some((&of, inner)) = loops.split_first() {
            return self
                .turns(rw, of, &scope, carried, &mut |rw, scope, carried| self.reduce(rw, inner, scope, carried));
        }
        self.reveal(rw, &mut scope, DURING, carried)?;
        self.store_all(rw, &scope, true)?;
        let nexts = self.nest.accumulators.iter().map(|accumulator| accumulator.next);
        nexts.map(|next| self.operand(rw, &scope, next, scope.width)).collect()
    }
}
