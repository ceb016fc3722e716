//! A tensor that is not stored as such: each element is a number, or lies somewhere in a buffer.

use rappel_core::prelude::*;

use super::form::Form;
use super::nest::{Guard, Id, Kind, Loop, MOST_LOOPS, Nest, Node, Place};

/// The [length](Form::length) of an index past which a view is stored, so that long chains of views take linear time.
const LONGEST: usize = 96;

/// A dimension is a run of loops, as a number is a run of digits. So a transposed tensor can be reshaped.
#[derive(Clone)]
pub struct View {
    /// It has no reduction and no store, and its last node is the element.
    pub nest: Nest,
    /// The loops of each dimension, outermost first. One of size 1 has none.
    pub dimensions: Vec<Vec<usize>>,
}

impl View {
    /// A tensor whose element is built from the counters of `nest`, which has a loop for each dimension but those of size 1.
    fn of_shape(shape: &[Form], element: impl FnOnce(&Nest) -> Node) -> Self {
        let mut nest = Nest::default();
        let dimensions = shape.iter().map(|size| add_loop(&mut nest.loops, size)).collect();
        nest.add(element(&nest));
        Self { nest, dimensions }
    }

    /// A tensor that has one value everywhere.
    pub fn filled(shape: &[Form], value: Node) -> Self {
        Self::of_shape(shape, |_| value)
    }

    /// A whole row-major buffer.
    pub fn dense(shape: &[Form], buffer: usize, ty: Type) -> Self {
        Self::of_shape(shape, |nest| Node::load(Place { buffer, index: nest.row_major_index(nest.all_loops()) }, ty))
    }

    /// A whole buffer with these strides.
    pub fn strided(shape: &[Form], strides: &[Form], buffer: usize, ty: Type) -> Self {
        let strides = strides.iter().zip(shape).filter(|(_, size)| !size.is(1)).enumerate();
        let index = strides.fold(Form::default(), |index, (of, (stride, _))| index.advancing(of, stride));
        Self::of_shape(shape, |_| Node::load(Place { buffer, index }, ty))
    }

    /// The node `element` of a nest, where these loops run along each dimension.
    pub fn of_node(nest: &Nest, element: Id, dimensions: &[Vec<usize>]) -> Self {
        let (nest, mut loops) = (nest.reordered(&dimensions.concat()).only(element), 0..);
        Self { nest, dimensions: dimensions.iter().map(|own| loops.by_ref().take(own.len()).collect()).collect() }
    }

    pub fn element(&self) -> &Node {
        &self.nest.nodes[self.nest.nodes.len() - 1]
    }

    /// The buffer that its elements come from.
    pub fn buffer(&self) -> Option<usize> {
        Some(self.element().place()?.buffer)
    }

    pub fn sizes_within(&self, dimension: usize) -> Vec<Form> {
        self.dimensions[dimension].iter().map(|&of| self.nest.loops[of].size.clone()).collect()
    }

    pub fn shape(&self) -> Vec<Form> {
        (0..self.dimensions.len()).map(|dimension| Form::product(&self.sizes_within(dimension))).collect()
    }

    /// Whether it is short enough to be looked through.
    pub fn is_modest(&self) -> bool {
        let sizes = self.nest.loops.iter().map(|own| &own.size);
        self.nest.loops.len() <= MOST_LOOPS
            && self.nest.indices().chain(sizes).map(Form::length).sum::<usize>() <= LONGEST
    }

    /// The buffer and the offset, if the elements lie there one after the other.
    pub fn as_run(&self) -> Option<Place> {
        let Kind::Load(Place { buffer, index }) = &self.element().kind else { return None };
        let offset = index - &self.nest.dense_index(&self.dimensions.concat());
        (offset.loops() == 0).then_some(Place { buffer: *buffer, index: offset })
    }

    /// The same elements in the same order under another shape, unless the loops cannot be dealt out to it.
    pub fn reshaped(&self, shape: &[Form]) -> Option<Self> {
        let mut nest = self.nest.reordered(&self.dimensions.concat());
        nest.join_loops(0);
        let (mut loops, mut dimensions) = (Vec::new(), vec![Vec::new(); shape.len()]);
        let mut counters = vec![Form::default(); nest.loops.len()];
        // What is left of each loop, and how many of its turns one turn of the next new loop stands for.
        let mut left: Vec<(Form, Form)> = nest.loops.iter().map(|old| (old.size.clone(), 1.into())).collect();
        for (dimension, size) in shape.iter().enumerate().rev() {
            let mut wanted = size.clone();
            while !wanted.is(1) {
                let of = left.len().saturating_sub(1);
                let Some((rest, weight)) = left.last_mut() else {
                    dimensions[dimension] = add_loop(&mut loops, &wanted);
                    break;
                };
                // The counts agree, so the outermost loop has just the turns that are still wanted.
                let piece =
                    if of == 0 { std::mem::replace(&mut wanted, 1.into()) } else { take_common(&mut wanted, rest)? };
                counters[of] = counters[of].advancing(loops.len(), weight);
                *weight = &*weight * &piece;
                dimensions[dimension].insert(0, loops.len());
                loops.push(Loop::parallel(piece));
                left.pop_if(|(rest, _)| of > 0 && rest.is(1));
                (loops.len() <= MOST_LOOPS).then_some(())?;
            }
        }
        Some(Self { nest: nest.over(loops, &counters), dimensions })
    }

    /// Gives each dimension a new size, and puts `offset + stride * counter` in the place of its counter. That may be
    /// done to a dimension of several loops only if nothing changes. Gives each dimension's old index too.
    fn remapped(&self, parts: &[[Form; 3]]) -> Option<(Self, Vec<Form>)> {
        let (mut loops, mut counters) = (Vec::new(), vec![Form::default(); self.nest.loops.len()]);
        let (mut dimensions, mut indices) = (Vec::new(), Vec::new());
        for ((old, whole), [offset, size, stride]) in self.dimensions.iter().zip(self.shape()).zip(parts) {
            if offset.is(0) && stride.is(1) && *size == whole {
                let own: Vec<usize> = (loops.len()..).take(old.len()).collect();
                old.iter().zip(&own).for_each(|(&old, &new)| counters[old] = Form::counter(new));
                loops.extend(old.iter().map(|&of| self.nest.loops[of].clone()));
                dimensions.push(own);
                indices.push(Form::default());
                continue;
            }
            let own = add_loop(&mut loops, size);
            let index = own.iter().fold(offset.clone(), |index, &of| index.advancing(of, stride));
            (old.len() < 2 && loops.len() <= MOST_LOOPS).then_some(())?;
            old.iter().for_each(|&of| counters[of] = index.clone());
            dimensions.push(own);
            indices.push(index);
        }
        (loops.len() <= MOST_LOOPS).then(|| (Self { nest: self.nest.over(loops, &counters), dimensions }, indices))
    }

    /// A part, given each dimension's offset, size and stride.
    pub fn sliced(&self, parts: &[[Form; 3]]) -> Option<Self> {
        self.remapped(parts).map(|(view, _)| view)
    }

    /// With `value` around it, given each dimension's padding at its start, and its new size.
    pub fn padded(&self, sides: &[[Form; 2]], value: Node) -> Option<Self> {
        let parts: Vec<_> = sides.iter().map(|[low, size]| [&Form::default() - low, size.clone(), 1.into()]).collect();
        let (mut view, indices) = self.remapped(&parts)?;
        let (place, mut guards) = match view.element().kind.clone() {
            _ if view.nest.nodes == std::slice::from_ref(&value) && value.place().is_none() => return Some(view),
            Kind::Load(place) => (place, Vec::new()),
            Kind::Padded(place, guards) if view.nest.nodes[0] == value => (place, guards),
            _ => return None,
        };
        let changed = indices.into_iter().zip(self.shape()).zip(sides);
        let changed = changed.filter(|((_, size), [low, whole])| !low.is(0) || size != whole);
        guards.extend(changed.map(|((index, size), _)| Guard { index, size }));
        let ty = value.ty;
        view.nest.nodes = vec![value, Node { kind: Kind::Padded(place, guards), ty, operands: smallvec![0] }];
        Some(view)
    }
}

/// If one size divides the other, divides both by it, and gives it.
pub fn take_common(a: &mut Form, b: &mut Form) -> Option<Form> {
    let (greater, lesser) = if a.divided_by(b).is_some() { (a, b) } else { (b, a) };
    *greater = greater.divided_by(lesser)?;
    Some(std::mem::replace(lesser, 1.into()))
}

/// Adds a loop, unless it would have one turn, and gives those that it has added.
fn add_loop(loops: &mut Vec<Loop>, size: &Form) -> Vec<usize> {
    let first = loops.len();
    loops.extend((!size.is(1)).then(|| Loop::parallel(size.clone())));
    (first..loops.len()).collect()
}
