//! A reduction down long columns, as in a row times a matrix. A few rows are read side by side from end to end, while
//! the sums wait in memory.

use rappel_core::prelude::*;
use rappel_passes::Rewriter;

use super::super::form::{Form, each};
use super::super::nest::{Kind, Nest, Node, Place, Store, element_size};
use super::super::schedule::STREAMED_ROWS;
use super::{Frame, Span, for_each, in_runs, locate, part, sized, stack, sweep, up_to};

/// The room for each accumulator's sums, which stay in the nearest cache.
const SUMS_BYTES: i64 = 16384;

pub fn emit(rw: &mut Rewriter, frame: &mut Frame, nest: &Nest, vector: usize) -> Result<()> {
    let types: Vec<Type> = nest.accumulators.iter().map(|accumulator| nest.nodes[accumulator.next].ty).collect();
    let length = SUMS_BYTES / types.iter().filter_map(|&ty| element_size(ty)).max().unwrap_or(1);
    let room =
        |&ty: &Type| stack(rw, length, ty).map(|sums| Place { buffer: frame.adopt(sums), index: Form::counter(0) });
    let sums = types.iter().map(room).collect::<Result<Vec<_>>>()?;
    let last = each(nest.reductions()).next_back().unwrap_or_default();
    let outer = [nest.parallels() & !(1 << vector), nest.reductions() & !(1 << last)];
    let [points, terms] = [sized(rw, frame, nest, each(outer[0]))?, sized(rw, frame, nest, each(outer[1]))?];
    let mut whole = |count: &Form| frame.number(rw, count).map(|count| up_to(rw, count));
    let (size, depth) = (&nest.loops[vector].size, whole(&nest.loops[last].size)?);
    let (all_points, all_terms, columns) = (whole(&nest.count(outer[0]))?, whole(&nest.count(outer[1]))?, whole(size)?);
    let mut corner = vec![Form::default(); nest.loops.len()];
    for_each(rw, all_points, &mut |rw, point| {
        locate(rw, frame, &points, point, &mut corner)?;
        in_runs(rw, columns, length, &mut |rw, range| {
            let count = frame.length_of(rw, range, size, length)?;
            corner[vector] = frame.bind(rw, range[0]);
            let across = || Span::new(vector, count.clone());
            let mut outside = corner.clone();
            each(nest.reductions()).for_each(|of| outside[of] = default());
            sweep::emit(rw, frame, &starting(part(nest, &outside, &[across()]), &sums), Some(0))?;
            for_each(rw, all_terms, &mut |rw, term| {
                locate(rw, frame, &terms, term, &mut corner)?;
                in_runs(rw, depth, STREAMED_ROWS, &mut |rw, range| {
                    let count = match nest.loops[last].size.is_multiple_of(STREAMED_ROWS) {
                        true => STREAMED_ROWS.into(),
                        false => rw.sub(range[1], range[0]).map(|count| frame.bind(rw, count))?,
                    };
                    corner[last] = frame.bind(rw, range[0]);
                    sweep::emit(
                        rw,
                        frame,
                        &continuing(part(nest, &corner, &[across(), Span::new(last, count)]), &sums),
                        Some(0),
                    )
                })
            })?;
            sweep::emit(rw, frame, &finishing(part(nest, &outside, &[across()]), &sums), Some(0))
        })
    })
}

impl Frame {
    /// The length of a run of a loop of this size, with what is known to divide it.
    pub(super) fn length_of(
        &mut self,
        rw: &mut Rewriter,
        [start, end]: [Value; 2],
        size: &Form,
        longest: i64,
    ) -> Result<Form> {
        let divides = |&factor: &i64| longest % factor == 0 && size.is_multiple_of(factor);
        let factor = (0..8).rev().map(|power| 1 << power).find(divides).unwrap_or(1);
        let count = rw.sub(end, start).and_then(|count| super::with(rw, IntOp::DivU, count, factor))?;
        Ok(&self.bind(rw, count) * &factor.into())
    }
}

/// What stores each accumulator's start among the sums.
pub fn starting(mut nest: Nest, sums: &[Place]) -> Nest {
    let store = |(accumulator, place): (&super::super::nest::Accumulator, &Place)| Store {
        place: place.clone(),
        value: accumulator.start,
        is_inner: false,
    };
    nest.stores = nest.accumulators.iter().zip(sums).map(store).collect();
    nest.prune();
    nest
}

/// What adds some terms to the sums.
fn continuing(mut nest: Nest, sums: &[Place]) -> Nest {
    nest.stores.retain(|store| store.is_inner);
    for (of, place) in sums.iter().enumerate() {
        let ty = nest.nodes[nest.accumulators[of].next].ty;
        nest.accumulators[of].start = nest.add(Node::leaf(Kind::Load(place.clone()), ty));
        let value = nest.add(Node::leaf(Kind::Total(of), ty));
        nest.stores.push(Store { place: place.clone(), value, is_inner: false });
    }
    nest.prune();
    nest
}

/// What the nest does once the sums are whole.
pub fn finishing(mut nest: Nest, sums: &[Place]) -> Nest {
    nest.stores.retain(|store| !store.is_inner);
    for node in &mut nest.nodes {
        if let Kind::Total(of) = node.kind {
            node.kind = Kind::Load(sums[of].clone());
        }
    }
    nest.prune();
    nest
}
