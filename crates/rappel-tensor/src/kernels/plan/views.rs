//! Which view each tensor of a block has, and storing one in a buffer of its own.

use rappel_core::prelude::*;
use rappel_dialects::linalg::{self, element_of};
use rappel_dialects::tensor;
use rappel_passes::Rewriter;

use super::Plan;
use crate::kernels::nest::{Kind, Nest, Node, Place, Store, inner_type};
use crate::kernels::reading::Output;
use crate::kernels::symbols::plain_constant;
use crate::kernels::view::View;

/// How many updates and reshapes are looked through for where a tensor's buffer comes from.
pub const MOST_STEPS: usize = 16;
/// How many slices of slices are looked through.
const MOST_SLICES: usize = 4;

/// Where elements lie: in a tensor that the plan does not make, or in a buffer that it does.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Home {
    Foreign(Value),
    Own(usize),
}

impl Home {
    fn foreign(rw: &Rewriter, tensor: Value) -> Self {
        Self::Foreign(rw.viewed_through(tensor, MOST_STEPS))
    }
}

impl Plan<'_, '_> {
    /// The view of any [suitable](crate::kernels::reading::is_suitable_tensor) tensor.
    pub(super) fn view_of(&mut self, rw: &Rewriter, value: Value) -> &View {
        if !self.views.contains_key(&value) {
            // A slice from another block may have gaps, and would be copied for each kernel that reads it.
            let seen_through = self.outer_slice(rw, value).and_then(|slice| self.take_move(rw, slice));
            if seen_through.is_none() {
                let view = self.foreign_view(rw, value);
                self.views.insert(value, view);
            }
        }
        &self.views[&value]
    }

    /// The slice in another block that gives `value`, unless a long chain of such leads to it.
    fn outer_slice<'r>(&self, rw: &'r Rewriter, value: Value) -> Option<OpRef<'r>> {
        let is_outer_slice =
            |op: &OpRef| op.is::<tensor::ExtractSlice>() && op.body.block_of(op.id) != Some(self.block);
        let slice = |value| rw.maker(value).filter(is_outer_slice);
        let mut chain = std::iter::successors(slice(value), |op| slice(op.operands()[0]));
        slice(value).filter(|_| chain.nth(MOST_SLICES).is_none())
    }

    /// The view of a tensor that the plan does not make.
    fn foreign_view(&mut self, rw: &Rewriter, value: Value) -> View {
        let (ctx, shape) = (self.library.ctx, self.symbols.shape(rw, value));
        if let Some(filling) = self.filling(rw, value) {
            return View::filled(&shape, filling);
        }
        let element = element_of(ctx, rw.ty(value));
        let constant = plain_constant(rw, value).and_then(|attr| self.buffers.constant(ctx, attr, element, &shape));
        let buffer = constant.unwrap_or_else(|| self.buffers.add(element, shape.clone()));
        // Of equal constants, the one that is read first is there for every kernel.
        self.tensors.entry(buffer).or_insert(value);
        View::dense(&shape, buffer, inner_type(element))
    }

    /// What every element is, if the tensor's maker tells. Those of an empty one may be anything.
    fn filling(&mut self, rw: &Rewriter, value: Value) -> Option<Node> {
        let (ctx, maker) = (rw.ctx, rw.maker(value)?);
        let ty = inner_type(element_of(ctx, rw.ty(value)));
        let is_single = maker.is::<tensor::FromElements>() && maker.operands().len() == 1;
        if is_single || maker.is::<linalg::Fill>() && crate::linalg::only_copies(maker) {
            let scalar = maker.operands()[0];
            return (inner_type(rw.ty(scalar)) == ty).then(|| self.symbols.scalar(rw, scalar));
        }
        let number = match (maker.is::<tensor::Empty>(), ty.is_float()) {
            (true, true) => ctx.float(ty, 0.0),
            (true, false) => ctx.int(ty, 0),
            (false, true) => plain_constant(rw, value).and(rw.splat_of(value))?,
            (false, false) => ctx.int(ty, plain_constant(rw, value).and(rw.splat_of(value))?.as_int(ctx)?),
        };
        Some(Node::leaf(Kind::Number(number), ty))
    }

    /// Whether none of the op's operands is dissolved, so that it can still run as it is.
    pub(super) fn has_its_operands(&self, op: OpRef) -> bool {
        !op.operands().iter().any(|value| self.dissolved.contains(value))
    }

    /// Notes what an op's result is. If `is_kept`, the op itself can still give it.
    pub(super) fn define(&mut self, rw: &Rewriter, value: Value, mut view: View, is_kept: bool) {
        view.nest.loops.iter_mut().for_each(|own| own.size = self.symbols.shortened(std::mem::take(&mut own.size)));
        self.symbols.set_shape(value, view.shape());
        if !is_kept {
            self.dissolved.insert(value);
            if let Some(home) = self.home_of(rw, &view) {
                self.onlookers.entry(home).or_default().push(value);
            }
            if rw.users(value).any(|(user, _)| rw.body().block_of(user) != Some(self.block)) {
                self.escaping.push(value);
            }
        }
        let is_modest = view.is_modest();
        self.views.insert(value, view);
        if !is_modest {
            self.store(rw, value);
        }
    }

    /// What `find` finds in a tensor's view, once the tensor has been made dense if that is what it takes.
    pub(super) fn stored<T>(&mut self, rw: &Rewriter, value: Value, find: impl Fn(&View) -> Option<T>) -> T {
        find(self.view_of(rw, value)).unwrap_or_else(|| {
            self.store(rw, value);
            find(&self.views[&value]).expect("a dense view serves every purpose")
        })
    }

    /// Gives a tensor a row-major buffer of its own, and a view with one loop for each dimension.
    pub(super) fn store(&mut self, rw: &Rewriter, value: Value) {
        self.store_in_order(rw, value, &self.views[&value].dimensions.concat());
        let view = &self.views[&value];
        let buffer = view.buffer().expect("it has just been stored");
        self.views.insert(value, View::dense(&view.shape(), buffer, view.element().ty));
    }

    /// Gives a tensor a buffer of its own, which has the loops of its view in this order.
    pub(super) fn store_in_order(&mut self, rw: &Rewriter, value: Value, order: &[usize]) {
        let View { mut nest, dimensions } = self.views[&value].clone();
        let output = Output { element: nest.nodes.len() - 1, dimensions };
        let view = self.add_store(&mut nest, &output, element_of(rw.ctx, rw.ty(value)), order);
        self.views.insert(value, view);
        self.open(rw, nest, rw.body().defining_op(value).unwrap_or(self.op));
    }

    /// Has the nest store an output in a new buffer with the loops of `order` for dimensions, and gives the view of that.
    pub(super) fn add_store(&mut self, nest: &mut Nest, output: &Output, element: Type, order: &[usize]) -> View {
        let buffer = self.buffers.add(element, order.iter().map(|&of| nest.loops[of].size.clone()).collect());
        let place = Place { buffer, index: nest.dense_index(order) };
        nest.stores.push(Store::outer(place.clone(), output.element));
        let load = Nest { loops: nest.loops.clone(), nodes: vec![Node::load(place, inner_type(element))], ..default() };
        View::of_node(&load, 0, &output.dimensions)
    }

    fn home_of(&self, rw: &Rewriter, view: &View) -> Option<Home> {
        let buffer = view.buffer()?;
        Some(self.tensors.get(&buffer).map_or(Home::Own(buffer), |&tensor| Home::foreign(rw, tensor)))
    }

    /// Stores the views of a tensor's elements that are still to be read, but for those that repeat some.
    pub(super) fn store_onlookers(&mut self, rw: &Rewriter, tensor: Value) {
        let home = self.views.get(&tensor).map_or(Some(Home::foreign(rw, tensor)), |view| self.home_of(rw, view));
        for value in home.and_then(|home| self.onlookers.remove(&home)).unwrap_or_default() {
            let is_read_later =
                !self.handed.contains(&value) && rw.users(value).any(|(user, _)| !self.passed.contains(&user));
            let view = &self.views[&value];
            let count = view.nest.estimate(view.nest.all_loops());
            let is_small = view.buffer().is_some_and(|buffer| self.buffers.is_no_larger(count, buffer));
            if is_read_later && is_small && self.home_of(rw, view) == home {
                self.store(rw, value);
            }
        }
    }
}
