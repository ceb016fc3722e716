//! Knowing a contraction by its indices and its body, and choosing its tile.
//!
//! Each term is a product. One factor gives a tile its rows, and is read an element at a time where it lies. The other
//! gives the columns, and is read as vectors from panels into which it has been packed.

use rappel_core::prelude::*;
use rappel_dialects::arith;

use super::Machine;
use super::buffers::{Buffer, Buffers, is_foreseen};
use super::constants::is_known;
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

/// The two factors of each term, if the nest is one sum of products.
fn factors(nest: &Nest) -> Option<[Id; 2]> {
    let [accumulator] = nest.accumulators[..] else { return None };
    let sum = &nest.nodes[accumulator.next];
    let [add, multiply] = match sum.ty {
        Type::F32 | Type::F64 => [arith::AddF::DEF, arith::MulF::DEF],
        Type::I32 => [arith::AddI::DEF, arith::MulI::DEF],
        _ => return None,
    };
    let is_carried = |id: Id| nest.nodes[id].kind == Kind::Carried(0);
    let product = match sum.operands[..] {
        [carried, term] | [term, carried] if is_carried(carried) && sum.def() == Some(add) => &nest.nodes[term],
        _ => return None,
    };
    let is_plain = product.def() == Some(multiply) && nest.stores.iter().all(|store| !store.is_inner);
    is_plain.then(|| [product.operands[0], product.operands[1]])
}

impl Contraction {
    /// The best way to tile a tidy nest, if it is a contraction that has rows and columns.
    pub fn of(nest: &Nest, buffers: &[Buffer], machine: Machine) -> Option<Self> {
        let ([a, b], sets) = (factors(nest)?, nest.dependencies());
        ((sets[a] | sets[b]) & DURING == 0 && nest.estimate(nest.all_loops()) >= FEWEST_PRODUCTS).then_some(())?;
        let lanes = machine.vector_bytes / element_size(nest.nodes[a].ty)?;
        let mut choices = Vec::new();
        for (row_factor, column_factor) in [(a, b), (b, a)] {
            let own = |factor: Id, other: Id| sets[factor] & !sets[other] & nest.parallels();
            let rows = own(row_factor, column_factor);
            for columns in each(own(column_factor, row_factor)).filter(|_| rows != 0) {
                for vectors in (1..=machine.registers / 8).rev() {
                    let height = if machine.registers / vectors >= 16 { 8 } else { 6 };
                    let choice = Self {
                        row_factor,
                        column_factor,
                        rows,
                        columns,
                        height,
                        width: vectors * lanes,
                        is_packed: false,
                    };
                    choices.push((choice.cost(nest, buffers, lanes as f64), choice));
                }
            }
        }
        choices.into_iter().min_by(|a, b| a.0.total_cmp(&b.0)).map(|(_, choice)| choice)
    }

    /// Roughly the cycles for each vector of products.
    fn cost(&self, nest: &Nest, buffers: &[Buffer], lanes: f64) -> f64 {
        let [rows, columns, depth] =
            [self.rows, 1 << self.columns, nest.reductions()].map(|loops| nest.estimate(loops));
        let (height, width) = (rows.min(self.height as f64), self.width as f64);
        let used = columns / ((columns / width).ceil() * width);
        let (vectors, loads) = (height * width / lanes, height + width / lanes);
        let products = 0.5 * vectors.max(BUSY).max(1.25 * loads) / vectors;
        let moving = |place: &Place| if place.index.step(self.columns).estimate() > 1.0 { 1.5 * lanes } else { 2.0 };
        let factor = self.alone(nest, self.column_factor);
        let packing: f64 = factor.loads().filter(|place| !is_foreseen(buffers, nest, place)).map(moving).sum();
        let storing: f64 = nest.stores.iter().map(|store| moving(&store.place)).sum();
        // Each row is read again for each run of columns.
        (products + packing / rows + storing / depth) / used + lanes / columns / 8.0
    }

    fn alone(&self, nest: &Nest, factor: Id) -> Nest {
        nest.clone().tabulating(factor, Place { buffer: 0, index: default() })
    }

    /// The loads of the rows' factor.
    pub fn row_loads(&self, nest: &Nest) -> Vec<Node> {
        self.alone(nest, self.row_factor).nodes.into_iter().filter(|node| node.place().is_some()).collect()
    }

    /// The loops that are neither the rows', the columns' nor reductions.
    pub fn batches(&self, nest: &Nest) -> LoopSet {
        nest.parallels() & !self.rows & !(1 << self.columns)
    }

    /// Has the sum follow the rows' factor through memory, if it may be reordered.
    pub fn order_terms(&self, nest: &mut Nest) {
        let (loads, mut terms) = (self.row_loads(nest), each(nest.reductions()).collect::<Vec<_>>());
        let reach =
            |&of: &usize| loads.iter().flat_map(Node::place).map(|place| place.index.step(of).estimate()).sum::<f64>();
        if nest.may_reorder() {
            terms.sort_by(|a, b| reach(b).total_cmp(&reach(a)));
        }
        let first = nest.loops.len() - terms.len();
        *nest = nest.reordered(&(0..first).chain(terms).collect::<Vec<_>>());
    }

    /// Makes the panels now, if the columns' factor is constant.
    pub fn pack(&mut self, ctx: &Context, nest: &mut Nest, buffers: &mut Buffers) {
        let (loops, columns) = (nest.dependencies()[self.column_factor] | nest.reductions(), self.columns);
        let (mut factor, ty) = (self.alone(nest, self.column_factor), nest.nodes[self.column_factor].ty);
        each(factor.all_loops() & !loops).for_each(|of| factor.loops[of].size = 1.into());
        let is_small = |place: &Place| factor.estimate(loops) <= buffers[place.buffer].count().estimate();
        if !is_known(ctx, buffers, &factor) || !factor.loads().any(is_small) {
            return;
        }
        let (size, lane) = (factor.loops[columns].size.clone(), factor.loops.len());
        let mut counters: Vec<_> = (0..lane).map(Form::counter).collect();
        counters[columns] = &(&counters[columns] * &self.width.into()) + &Form::counter(lane);
        let mut split = factor.loops.clone();
        split[columns].size = ((size.constant() + self.width - 1) / self.width).into();
        split.push(Loop::parallel(self.width.into()));
        let factor = factor.over(split, &counters);
        let order: Vec<usize> =
            each(loops & self.batches(nest)).chain([columns]).chain(each(nest.reductions())).chain([lane]).collect();
        let limit = Guard { index: counters[columns].clone(), size };
        let index = factor.dense_index(&order).without(1 << columns | 1 << lane);
        let buffer = buffers.table(ctx, &factor, &order, Some(&limit));
        // The old factor may serve the work after the sum too, so it stays.
        let next = nest.accumulators[0].next;
        let term =
            nest.nodes[next].operands.iter().position(|&id| nest.nodes[id].kind != Kind::Carried(0)).unwrap_or(0);
        let (mut sum, mut product) = (nest.nodes[next].clone(), nest.nodes[nest.nodes[next].operands[term]].clone());
        product.operands = smallvec![self.row_factor, nest.add(Node::leaf(Kind::Load(Place { buffer, index }), ty))];
        sum.operands[term] = nest.add(product);
        nest.accumulators[0].next = nest.add(sum);
        nest.prune();
        [self.row_factor, self.column_factor] = factors(nest).unwrap_or_default();
        self.is_packed = true;
    }
}
