//! Knowing a contraction by its indices and its body, and choosing its tile.
//!
//! Each term is a product. One factor gives a tile its rows, and is read an element at a time where it lies. The other
//! gives the columns, and is read as vectors from panels into which it has been packed.

use rappel_core::prelude::*;
use rappel_dialects::arith;

use super::Machine;
use super::buffers::Buffers;
use super::constants::{Table, is_known};
use super::form::{Form, LoopSet, each};
use super::nest::{DURING, Guard, Id, Kind, Loop, Nest, Node, Place, element_size};

/// With fewer products than this, packing costs more than a tile saves.
const FEWEST_PRODUCTS: f64 = 512.0;
/// The accumulators that keep two units of four or five cycles busy.
const BUSY: f64 = 9.0;

#[derive(Clone, Copy, Hash)]
pub struct Contraction {
    pub row_factor: Id,
    pub column_factor: Id,
    /// The loops that only the rows' factor runs along.
    pub rows: LoopSet,
    /// The loop that vectors run along.
    pub columns: usize,
    /// A tile's rows.
    pub height: i64,
    /// A tile's columns, which fill some vectors.
    pub width: i64,
    /// Whether the columns' factor is a load from panels that are made already. Its index is that of the first column.
    pub is_packed: bool,
}

/// Where a sum of products has the product among its operands, if the nest is one.
fn side_of_product(nest: &Nest) -> Option<usize> {
    let [accumulator] = nest.accumulators[..] else { return None };
    let sum = &nest.nodes[accumulator.next];
    let [add, multiply] = arithmetic(sum.ty)?;
    (sum.def() == Some(add) && nest.stores.iter().all(|store| !store.is_inner)).then_some(())?;
    let side = 1 - sum.operands.iter().position(|&id| nest.nodes[id].kind == Kind::Carried(0))?;
    (nest.nodes[sum.operands[side]].def() == Some(multiply)).then_some(side)
}

/// The two factors of each term, if the nest is one sum of products.
fn factors(nest: &Nest) -> Option<[Id; 2]> {
    let side = side_of_product(nest)?;
    let product = &nest.nodes[nest.nodes[nest.accumulators[0].next].operands[side]];
    Some([product.operands[0], product.operands[1]])
}

/// The ops that add and multiply, for a type that has tiles.
pub fn arithmetic(ty: Type) -> Option<[&'static OpDef; 2]> {
    match ty {
        Type::F32 | Type::F64 => Some([arith::AddF::DEF, arith::MulF::DEF]),
        Type::I32 => Some([arith::AddI::DEF, arith::MulI::DEF]),
        _ => None,
    }
}

/// The heights and the widths of the tiles that fit in the registers, from the widest.
fn tiles(machine: Machine, lanes: i64) -> impl Iterator<Item = (i64, i64)> {
    let height = move |vectors: i64| if machine.registers / vectors >= 16 { 8 } else { 6 };
    (1..=machine.registers / 8).rev().map(move |vectors| (height(vectors), vectors * lanes))
}

impl Contraction {
    /// The best way to tile a tidy nest, if it is a contraction that has rows and columns.
    pub fn of(nest: &Nest, buffers: &Buffers, machine: Machine) -> Option<Self> {
        let ([a, b], sets) = (factors(nest)?, nest.dependencies());
        ((sets[a] | sets[b]) & DURING == 0 && nest.estimate(nest.all_loops()) >= FEWEST_PRODUCTS).then_some(())?;
        let lanes = machine.vector_bytes / element_size(nest.nodes[a].ty);
        let mut choices = Vec::new();
        for (row_factor, column_factor) in [(a, b), (b, a)] {
            let own = |factor: Id, other: Id| sets[factor] & !sets[other] & nest.parallels();
            let rows = own(row_factor, column_factor);
            for columns in each(own(column_factor, row_factor)).filter(|_| rows != 0) {
                for (height, width) in tiles(machine, lanes) {
                    let choice = Self { row_factor, column_factor, rows, columns, height, width, is_packed: false };
                    choices.push((choice.cost(nest, buffers, lanes as f64), choice));
                }
            }
        }
        choices.into_iter().min_by(|(a, _), (b, _)| a.total_cmp(b)).map(|(_, choice)| choice)
    }

    /// Roughly the cycles for each vector of products.
    fn cost(&self, nest: &Nest, buffers: &Buffers, lanes: f64) -> f64 {
        let [rows, columns, depth] =
            [self.rows, 1 << self.columns, nest.reductions()].map(|loops| nest.estimate(loops));
        let (height, width) = (rows.min(self.height as f64), self.width as f64);
        let used = columns / ((columns / width).ceil() * width);
        let (vectors, loads) = (height * width / lanes, height + width / lanes);
        let products = 0.5 * vectors.max(BUSY).max(1.25 * loads) / vectors;
        let moving = |place: &Place| if place.index.step(self.columns).estimate() > 1.0 { 1.5 * lanes } else { 2.0 };
        let factor = nest.only(self.column_factor);
        let packing: f64 = factor.loads().filter(|place| !buffers.is_foreseen(nest, place)).map(moving).sum();
        let storing: f64 = nest.stores.iter().map(|store| moving(&store.place)).sum();
        // Each row is read again for each run of columns.
        (products + packing / rows + storing / depth) / used + lanes / columns / 8.0
    }

    /// The loops that are neither the rows', the columns' nor reductions.
    pub fn batches(&self, nest: &Nest) -> LoopSet {
        nest.parallels() & !self.rows & !(1 << self.columns)
    }

    /// Whether threads share out the panels, and not the rows. Each then reads only a part of the larger operand.
    pub fn shares_panels(&self, nest: &Nest) -> bool {
        nest.estimate(1 << self.columns) >= nest.estimate(self.rows)
    }

    /// Has the sum follow the rows' factor through memory, if it may be reordered.
    pub fn order_terms(&self, nest: &mut Nest) {
        let (rows, mut terms) = (nest.only(self.row_factor), Vec::from_iter(each(nest.reductions())));
        let reach = |&of: &usize| rows.loads().map(|place| place.index.step(of).estimate()).sum::<f64>();
        if nest.may_reorder() {
            terms.sort_by(|a, b| reach(b).total_cmp(&reach(a)));
        }
        let first = nest.loops.len() - terms.len();
        *nest = nest.reordered(&(0..first).chain(terms).collect::<Vec<_>>());
    }

    /// Makes the panels now, if the columns' factor is constant.
    pub fn pack(&mut self, ctx: &Context, nest: &mut Nest, buffers: &mut Buffers) {
        let Some((table, index)) = self.panels(ctx, nest, buffers) else { return };
        let Some(buffer) = buffers.holding(ctx, &table) else { return };
        // The old factor may serve the work after the sum too, so it stays.
        let side = side_of_product(nest).expect("it is a contraction");
        let mut sum = nest.nodes[nest.accumulators[0].next].clone();
        let operands = smallvec![self.row_factor, nest.add(Node::load(Place { buffer, index }, sum.ty))];
        sum.operands[side] = nest.add(Node { operands, ..nest.nodes[sum.operands[side]].clone() });
        nest.accumulators[0].next = nest.add(sum);
        nest.prune();
        [self.row_factor, self.column_factor] = factors(nest).expect("it is still a contraction");
        self.is_packed = true;
    }

    /// The panels of a constant factor that repeats no element, and the index of the first column there.
    fn panels(&self, ctx: &Context, nest: &Nest, buffers: &Buffers) -> Option<(Table, Form)> {
        let (loops, columns) = (nest.dependencies()[self.column_factor] | nest.reductions(), self.columns);
        let mut factor = nest.only(self.column_factor);
        each(factor.all_loops() & !loops).for_each(|of| factor.loops[of].size = 1.into());
        let is_small = factor.loads().any(|place| buffers.is_no_larger(factor.estimate(loops), place.buffer));
        (is_small && is_known(ctx, buffers, &factor)).then_some(())?;

        let (size, lane) = (factor.loops[columns].size.clone(), factor.loops.len());
        let (mut split, mut counters) = (factor.loops.clone(), factor.counters());
        counters[columns] = Form::counter(lane).advancing(columns, &self.width.into());
        split[columns].size = ceiling(size.constant(), self.width).into();
        split.push(Loop::parallel(self.width.into()));
        let factor = factor.over(split, &counters);
        let order: Vec<usize> =
            each(loops & self.batches(nest)).chain([columns]).chain(each(nest.reductions())).chain([lane]).collect();
        let limit = Guard { index: counters[columns].clone(), size };
        let index = factor.dense_index(&order).without(1 << columns | 1 << lane);
        Some((Table::new(&factor, factor.nodes.len() - 1, &order, Some(limit)), index))
    }
}

/// How many runs of `length` it takes to cover a count.
pub fn ceiling(count: i64, length: i64) -> i64 {
    (count + length - 1) / length
}
