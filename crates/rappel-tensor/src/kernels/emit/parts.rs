//! Parts of a nest: some of its points, or one stage of a reduction whose sums wait in memory.

use crate::kernels::form::{Form, each};
use crate::kernels::nest::{Kind, Loop, Nest, Node, Place, Store};

/// Some turns of a loop: how many, and how far apart.
pub struct Span {
    pub of: usize,
    pub count: Form,
    pub step: i64,
}

impl Span {
    pub fn new(of: usize, count: Form) -> Self {
        Self { of, count, step: 1 }
    }

    pub fn whole(nest: &Nest, of: usize) -> Self {
        Self::new(of, nest.loops[of].size.clone())
    }
}

/// The counters of a nest's first point.
pub fn origin(nest: &Nest) -> Vec<Form> {
    vec![Form::default(); nest.loops.len()]
}

/// A part of a nest, which has a loop for each span. `corner` has the counters of its first point.
pub fn part(nest: &Nest, corner: &[Form], spans: &[Span]) -> Nest {
    let mut counters = corner.to_vec();
    for (new, span) in spans.iter().enumerate() {
        counters[span.of] = counters[span.of].advancing(new, &span.step.into());
    }
    let loops = spans.iter().map(|span| Loop { size: span.count.clone(), ..nest.loops[span.of] });
    nest.over(loops.collect(), &counters)
}

/// With just `count` turns of one loop, from the turn `first` on.
pub fn narrowed(nest: &Nest, of: usize, first: Form, count: Form) -> Nest {
    let mut spans: Vec<_> = each(nest.all_loops()).map(|of| Span::whole(nest, of)).collect();
    let mut corner = origin(nest);
    (corner[of], spans[of].count) = (first, count);
    part(nest, &corner, &spans)
}

/// What stores each accumulator's start among the sums.
pub fn starting(mut nest: Nest, sums: &[Place]) -> Nest {
    let starts = sums.iter().zip(&nest.accumulators);
    nest.stores = starts.map(|(place, accumulator)| Store::outer(place.clone(), accumulator.start)).collect();
    nest.prune();
    nest
}

/// What adds some terms to the sums.
pub fn continuing(mut nest: Nest, sums: &[Place]) -> Nest {
    nest.stores.retain(|store| store.is_inner);
    for (of, place) in sums.iter().enumerate() {
        let ty = nest.nodes[nest.accumulators[of].next].ty;
        nest.accumulators[of].start = nest.add(Node::load(place.clone(), ty));
        let total = nest.add(Node::leaf(Kind::Total(of), ty));
        nest.stores.push(Store::outer(place.clone(), total));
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
