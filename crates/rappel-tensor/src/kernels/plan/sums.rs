//! A long reduction to one element has no tiles for threads to share, so it is made in parts. The parts follow from
//! its sizes alone, with threads or without, which keeps the result's bits the same.

use super::super::buffers::Buffer;
use super::super::form::{Form, each};
use super::super::nest::{Accumulator, Kind, Loop, Nest, Node, Place, Store};
use super::super::reading::neutral;
use super::Plan;

/// A reduction with fewer terms is made in one go.
const LONG: f64 = 32768.0;
/// How many parts there may be, from the most welcome.
const COUNTS: [std::ops::RangeInclusive<i64>; 2] = [24..=96, 8..=23];

impl Plan<'_, '_, '_> {
    /// The nest that makes the parts, if there are any, and the one that gives the result.
    pub(super) fn split_sum(&mut self, mut nest: Nest) -> (Option<Nest>, Nest) {
        let (&[accumulator], true) = (&nest.accumulators[..], nest.parallels() == 0) else { return (None, nest) };
        let ty = nest.nodes[accumulator.next].ty;
        let Some(combiner) = accumulator.combiner.filter(|_| nest.estimate(nest.all_loops()) >= LONG) else {
            return (None, nest);
        };
        nest.tidy();
        let size = nest.loops[0].size.clone();
        let divisor = COUNTS.into_iter().flatten().find(|&count| size.is_multiple_of(count));
        let Some(count) = divisor.map(Form::from).or((nest.loops.len() > 1).then(|| size.clone())) else {
            return (None, nest);
        };
        let (mut loops, mut counters) =
            (nest.loops.clone(), each(nest.all_loops()).map(Form::counter).collect::<Vec<_>>());
        loops[0].size = size.divided_by(&count).unwrap_or_default();
        counters[0] = &counters[0] + &(&Form::counter(loops.len()) * &loops[0].size);
        let place = Place { buffer: self.buffers.len(), index: Form::counter(loops.len()) };
        loops.push(Loop::parallel(count.clone()));
        self.buffers.push(Buffer::new(ty, vec![count.clone()]));

        let mut parts = nest.over(loops, &counters);
        if let Some(neutral) = neutral(self.library.ctx, combiner, ty) {
            parts.accumulators[0].start = parts.add(Node::leaf(Kind::Number(neutral), ty));
        }
        let value = parts.add(Node::leaf(Kind::Total(0), ty));
        parts.stores = vec![Store { place: place.clone(), value, is_inner: false }];
        parts.prune();
        parts = parts.reordered(&each(parts.all_loops()).filter(|&of| !parts.loops[of].size.is(1)).collect::<Vec<_>>());

        let mut whole =
            nest.over(vec![Loop { size: count, is_reduction: true }], &vec![Form::default(); nest.loops.len()]);
        let part = whole.add(Node::leaf(Kind::Load(Place { index: Form::counter(0), ..place }), ty));
        let carried = whole.add(Node::leaf(Kind::Carried(0), ty));
        whole.accumulators[0] =
            Accumulator { next: whole.add(Node::op(combiner, ty, &[carried, part])), ..accumulator };
        whole.prune();
        (Some(parts), whole)
    }
}
