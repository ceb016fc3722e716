//! A long reduction to one element has no tiles for threads to share, so it is made in parts. The parts follow from
//! its sizes alone, with threads or without, which keeps the result's bits the same.

use rappel_core::prelude::*;

use super::Plan;
use crate::kernels::combiners::neutral;
use crate::kernels::form::Form;
use crate::kernels::nest::{Accumulator, Kind, Loop, Nest, Node, Place, Store};

/// A reduction with fewer terms is made in one go.
const LONG: f64 = 32768.0;
/// How many parts there may be, from the most welcome.
const COUNTS: [std::ops::RangeInclusive<i64>; 2] = [24..=96, 8..=23];

impl Plan<'_, '_> {
    /// The nest itself, or else one that makes the parts and one that combines them.
    pub(super) fn in_parts(&mut self, mut nest: Nest) -> Vec<Nest> {
        let is_long = nest.parallels() == 0 && nest.estimate(nest.all_loops()) >= LONG;
        let ([Accumulator { combiner: Some(combiner), next, .. }], true) = (&nest.accumulators[..], is_long) else {
            return vec![nest];
        };
        let (combiner, ty) = (*combiner, nest.nodes[*next].ty);
        nest.tidy();
        let Some((count, share)) = shares(&nest) else { return vec![nest] };
        let buffer = self.buffers.add(ty, vec![count.clone()]);

        let mut parts = nest.in_shares(0, share, Loop::parallel(count.clone()));
        if let Some(neutral) = neutral(self.library.ctx, combiner, ty) {
            parts.accumulators[0].start = parts.add(Node::leaf(Kind::Number(neutral), ty));
        }
        let total = parts.add(Node::leaf(Kind::Total(0), ty));
        parts.stores = vec![Store::outer(Place { buffer, index: Form::counter(nest.loops.len()) }, total)];
        parts.prune();

        let mut whole = nest.over(vec![Loop::reduction(count)], &vec![default(); nest.loops.len()]);
        let part = whole.add(Node::load(Place { buffer, index: Form::counter(0) }, ty));
        let carried = whole.add(Node::leaf(Kind::Carried(0), ty));
        whole.accumulators[0].next = whole.add(Node::op(combiner, ty, &[carried, part]));
        whole.prune();
        vec![parts.restricted(parts.loops_where(|of| !parts.loops[of].size.is(1))), whole]
    }
}

/// How many parts the first loop is cut into, and the turns of each.
fn shares(nest: &Nest) -> Option<(Form, Form)> {
    let size = &nest.loops[0].size;
    let even = COUNTS.into_iter().flatten().find_map(|count| Some((count.into(), size.divided_by(&count.into())?)));
    even.or_else(|| (nest.loops.len() > 1).then(|| (size.clone(), 1.into())))
}
