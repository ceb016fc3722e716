//! Choosing how a nest runs, and laying out its constants to suit.

use rappel_core::prelude::*;

use super::Machine;
use super::buffers::Buffers;
use super::constants::Table;
use super::contraction::Contraction;
use super::form::each;
use super::nest::{DURING, Guard, Kind, Loop, Nest, Node, Place, element_size};

/// A sum down the columns of more bytes than this goes a few rows at a time, so that memory is read in order.
const STREAMED_BYTES: f64 = 65536.0;
/// The rows that it reads at once.
pub const STREAMED_ROWS: i64 = 4;
/// A row of fewer bytes fits in the accumulators of a few vectors.
const SHORT_ROW: f64 = 512.0;
/// It must have more rows than this, and no more sums in memory.
const FEW_ROWS: f64 = 16.0;
const MOST_STREAMED_SUMS: usize = 2;

/// Rows are taken several at a time if there are this many, with this many elements in all, and little is done with each.
const MANY_ROWS: f64 = 64.0;
const OUT_OF_CACHE: f64 = 131072.0;
const SIMPLE_SUM: usize = 32;

/// Roughly the instructions that it takes to combine a vector's lanes, and to move one element by itself.
const ACROSS_LANES: f64 = 8.0;
const LONE_ELEMENT: f64 = 2.0;
/// A store costs this much more than a load.
const STORE: f64 = 1.25;

#[derive(Clone, Hash)]
pub enum Schedule {
    /// The loops in their order, with vectors along one of them, which goes innermost among those of its kind.
    Sweep(Option<usize>),
    /// As `Sweep`, with the accumulators in memory, and a few turns of the reduction at a time.
    Stream(usize),
    /// As `Sweep` along a reduction, for several turns of the first loop at a time.
    Rows(usize),
    /// As `Sweep`, in blocks that are transposed on their way in or out.
    Turn(Turn),
    Tile(Contraction),
}

/// Vectors run along one loop, and some buffers along the other.
#[derive(Clone, Copy, Hash)]
pub struct Turn {
    pub along: usize,
    pub across: usize,
}

impl Turn {
    /// The loops for which the fewest elements are moved one at a time, if transposing does any good.
    pub fn of(nest: &Nest, machine: Machine) -> Option<Self> {
        let accesses: Vec<_> = nest.accesses().collect();
        let is_dense = |&of: &usize| {
            nest.loops[of].size.estimate() >= lanes(nest, of, machine) as f64
                && accesses.iter().any(|(place, ..)| place.index.step(of).is(1))
        };
        let loops: Vec<usize> = each(nest.all_loops()).filter(|_| nest.reductions() == 0).filter(is_dense).collect();
        let cost = |turn: Self| -> usize {
            let apart = accesses.iter().filter(|(place, ..)| is_apart(place, turn.along));
            apart.map(|&(place, ty, is_plain)| if is_plain && is_turned(place, ty, turn) { 1 } else { 4 }).sum()
        };
        let pairs = loops.iter().flat_map(|&along| loops.iter().map(move |&across| Self { along, across }));
        // A pair of one loop stands for not transposing.
        let best = pairs
            .filter(|turn| has_plain_edges(nest, turn.along))
            .min_by_key(|&turn| (cost(turn), turn.along != turn.across));
        best.filter(|turn| turn.along != turn.across)
    }
}

/// Whether the elements of a vector along this loop are neither side by side nor all the same one.
fn is_apart(place: &Place, of: usize) -> bool {
    ![Some(0), Some(1)].contains(&place.index.step(of).known())
}

/// Whether the elements at this place are transposed.
pub fn is_turned(place: &Place, ty: Type, turn: Turn) -> bool {
    element_size(ty) >= 4 && is_apart(place, turn.along) && place.index.step(turn.across).is(1)
}

impl Schedule {
    /// Tidies the nest, and may point its loads at new constants.
    pub fn choose(ctx: &Context, nest: &mut Nest, buffers: &mut Buffers, machine: Machine) -> Self {
        nest.tidy();
        if let Some(mut contraction) = Contraction::of(nest, buffers, machine) {
            contraction.order_terms(nest);
            contraction.pack(ctx, nest, buffers);
            nest.join_loops(nest.parallels().count_ones() as usize);
            return Self::Tile(contraction);
        }
        let Some(vector) = vector_loop(nest, machine, &|node| movable_place(buffers, nest, node).is_some()) else {
            return Turn::of(nest, machine).map_or(Self::Sweep(None), Self::Turn);
        };
        lay_out_constants(ctx, nest, buffers, vector);
        match Turn::of(nest, machine) {
            Some(turn) => Self::Turn(turn),
            None if is_streamed(nest, vector) => {
                spread_rows(nest, vector);
                Self::Stream(vector)
            }
            None if has_many_rows(nest, vector) => Self::Rows(vector),
            None => Self::Sweep(Some(vector)),
        }
    }
}

/// Where a node reads, if it reads a constant that can be laid out anew.
fn movable_place<'n>(buffers: &Buffers, nest: &Nest, node: &'n Node) -> Option<&'n Place> {
    let Kind::Load(place) = &node.kind else { return None };
    buffers.is_foreseen(nest, place).then_some(place)
}

/// Has the elements of each constant lie side by side along the vectors' loop.
fn lay_out_constants(ctx: &Context, nest: &mut Nest, buffers: &mut Buffers, vector: usize) {
    for id in 0..nest.nodes.len() {
        let place = movable_place(buffers, nest, &nest.nodes[id]);
        let Some(place) = place.filter(|place| is_apart(place, vector)) else { continue };
        let order: Vec<usize> = each(place.index.loops() & !(1 << vector)).chain([vector]).collect();
        if let Some(buffer) = buffers.holding(ctx, &Table::new(nest, id, &order, None)) {
            nest.nodes[id].kind = Kind::Load(Place { buffer, index: nest.dense_index(&order) });
        }
    }
}

/// Has the rows that are read at once lie far apart, if the sum allows. Each is then followed in memory by the next in
/// its place.
fn spread_rows(nest: &mut Nest, vector: usize) {
    let last = nest.loops.len() - 1;
    let share = nest.loops[last].size.divided_by(&STREAMED_ROWS.into()).filter(|_| nest.may_reorder());
    let spread = share.map(|share| nest.in_shares(last, share, Loop::reduction(STREAMED_ROWS.into())));
    if let Some(spread) = spread.filter(|spread| has_plain_edges(spread, vector)) {
        *nest = spread;
    }
}

fn has_many_rows(nest: &Nest, vector: usize) -> bool {
    let is_shared = |place: &Place| place.index.varies_with(vector) && !place.index.varies_with(0);
    let (points, is_dynamic) = (nest.estimate(nest.all_loops()), !nest.count(nest.all_loops()).is_static());
    nest.loops[vector].is_reduction
        && !nest.loops[0].is_reduction
        && nest.loops[0].size.estimate() >= MANY_ROWS
        && nest.accumulators.len() == 1
        && nest.weight() <= SIMPLE_SUM
        && (points >= OUT_OF_CACHE || is_dynamic && nest.loads().any(is_shared))
}

fn is_streamed(nest: &Nest, vector: usize) -> bool {
    let (Some(last), row) = (each(nest.reductions()).next_back(), nest.loops[vector].size.estimate()) else {
        return false;
    };
    let is_far = |node: &Node| {
        let Some(place) = node.place() else { return false };
        let [down, along] = [last, vector].map(|of| place.index.step(of).estimate() * element_size(node.ty) as f64);
        along > 0.0
            && row * along >= SHORT_ROW
            && down >= row * along
            && down * nest.loops[last].size.estimate() >= STREAMED_BYTES
    };
    vector != last
        && !nest.loops[vector].is_reduction
        && nest.accumulators.len() <= MOST_STREAMED_SUMS
        && nest.loops[last].size.estimate() > FEW_ROWS
        && nest.nodes.iter().any(is_far)
}

/// How many elements fill a register, going by the widest type that varies with the loop and is no mere index.
pub fn lanes(nest: &Nest, vector: usize, machine: Machine) -> i64 {
    let varying = nest.nodes.iter().zip(nest.dependencies()).filter(|(_, loops)| loops & 1 << vector != 0);
    let stored = nest.stores.iter().map(|store| &nest.nodes[store.value]);
    let nodes =
        varying.map(|(node, _)| node).filter(|node| node.def().is_some() || node.place().is_some()).chain(stored);
    let size = |node: &Node| if node.ty == Type::I64 && node.def().is_some() { 4 } else { element_size(node.ty) };
    machine.vector_bytes / nodes.map(size).max().map_or(4, |widest| widest.max(2))
}

/// The loop along which vectors do the most good, if any does. A load that is movable can be laid out anew.
pub fn vector_loop(nest: &Nest, machine: Machine, is_movable: &dyn Fn(&Node) -> bool) -> Option<usize> {
    let may_be = |&of: &usize| (nest.may_reorder() || !nest.loops[of].is_reduction) && has_plain_edges(nest, of);
    let choices = each(nest.all_loops()).rev().filter(may_be).map(Some).chain([None]);
    let costs = choices.map(|vector| (sweep_cost(nest, machine, vector, is_movable), vector));
    costs.min_by(|(a, _), (b, _)| a.total_cmp(b)).and_then(|(_, vector)| vector)
}

/// Roughly the instructions for each point, with vectors along this loop.
fn sweep_cost(nest: &Nest, machine: Machine, vector: Option<usize>, is_movable: &dyn Fn(&Node) -> bool) -> f64 {
    let (sets, depth) = (nest.dependencies(), nest.estimate(nest.reductions()).max(1.0));
    let is_reduced = vector.is_some_and(|of| nest.loops[of].is_reduction);
    let mean_width = vector.map_or(1.0, |of| {
        let size = nest.loops[of].size.estimate().max(1.0);
        size / (size / lanes(nest, of, machine) as f64).ceil()
    });
    let lies_apart = |place: &Place| vector.is_some_and(|of| is_apart(place, of));
    let each_point = |is_inner: bool, is_lone: bool| {
        let share = if is_inner { 1.0 } else { 1.0 / depth };
        match is_lone {
            true => LONE_ELEMENT * share,
            false if is_reduced && !is_inner => share,
            false => share / mean_width,
        }
    };
    let mut total = if is_reduced { ACROSS_LANES / depth } else { 0.0 };
    for (node, loops) in nest.nodes.iter().zip(&sets).filter(|(_, loops)| **loops != 0) {
        let is_gathered =
            matches!(node.kind, Kind::Gather(_)) && vector.is_some_and(|of| sets[node.operands[0]] & 1 << of != 0);
        let is_lone = is_gathered || node.place().is_some_and(lies_apart) && !is_movable(node);
        total += each_point(loops & (nest.reductions() | DURING) != 0, is_lone);
    }
    total + nest.stores.iter().map(|store| STORE * each_point(store.is_inner, lies_apart(&store.place))).sum::<f64>()
}

/// Whether the turns of this loop in which every guard holds are one run that can be worked out beforehand.
pub fn has_plain_edges(nest: &Nest, vector: usize) -> bool {
    nest.edges(vector).all(|Guard { index, .. }| {
        index.step(vector).known() > Some(0) && each(nest.reductions()).all(|of| index.step(of).known().is_some())
    })
}
