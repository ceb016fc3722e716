//! The ops of `tensor` that only say where elements are.

use rappel_core::prelude::*;
use rappel_dialects::index_list::entries;
use rappel_dialects::linalg::{self, element_of, shape_of};
use rappel_dialects::shapes::{Slice, groups, kept_by_sizes};
use rappel_dialects::{arith, tensor};
use rappel_passes::Rewriter;

use super::super::call::is_argument;
use super::super::form::Form;
use super::super::nest::{Kind, Node, inner_type};
use super::super::reading::suits;
use super::super::view::View;
use super::Plan;

/// How many updates and reshapes are looked through for where a tensor's buffer comes from.
const MOST_STEPS: usize = 16;

/// Whether a tensor's buffer may be a slice of another. Those that a function is given, or that an op makes, are dense.
fn may_have_gaps(rw: &Rewriter, tensor: Value) -> bool {
    let maker = |value| rw.body().defining_op(value).map(|op| rw.at(op));
    let earlier = |&value: &Value| {
        let op = maker(value).filter(|op| !op.is::<tensor::ExtractSlice>())?;
        op.aliases().find(|alias| alias.0 == value && alias.1 != Aliasing::MayBe).map(|alias| op.operands()[alias.2])
    };
    let origin = std::iter::successors(Some(tensor), earlier).take(MOST_STEPS).last().unwrap_or(tensor);
    maker(origin).map_or(!is_argument(rw, origin), |op| !op.regions().is_empty() || op.aliases().next().is_some())
}

/// Where elements lie: in a tensor that the plan does not make, or in a buffer that it does.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Home {
    Foreign(Value),
    Own(usize),
}

fn foreign_home(rw: &Rewriter, tensor: Value) -> Home {
    let viewed = |&view: &Value| rw.at(rw.body().defining_op(view)?).viewed_by(view);
    Home::Foreign(std::iter::successors(Some(tensor), viewed).take(MOST_STEPS).last().unwrap_or(tensor))
}

impl<'a> Plan<'_, '_, 'a> {
    pub(super) fn home_of(&self, rw: &Rewriter, view: &View) -> Option<Home> {
        let buffer = view.element().place()?.buffer;
        Some(self.buffers[buffer].value.map_or(Home::Own(buffer), |tensor| foreign_home(rw, tensor)))
    }

    /// Stores the views of a tensor's elements that are still to be read, but for those that repeat some.
    pub(super) fn store_onlookers(&mut self, rw: &Rewriter<'a>, tensor: Value) {
        let home = self.views.get(&tensor).map_or(Some(foreign_home(rw, tensor)), |view| self.home_of(rw, view));
        for value in home.and_then(|home| self.onlookers.remove(&home)).unwrap_or_default() {
            let is_read_later =
                rw.users(value).any(|(user, _)| !self.passed.contains(&user)) && !self.handed.contains(&value);
            let View { nest, .. } = &self.views[&value];
            let is_small = nest
                .loads()
                .all(|place| nest.estimate(nest.all_loops()) <= self.buffers[place.buffer].count().estimate());
            if is_read_later && is_small && self.home_of(rw, &self.views[&value]) == home {
                self.store(rw, value, None);
            }
        }
    }

    /// Gives the op's result a view, if it is such an op.
    pub(super) fn view_op(&mut self, rw: &Rewriter<'a>, op: OpRef) -> Option<()> {
        let (ctx, &[ty]) = (op.ctx, op.result_types()) else { return None };
        (ty.is_tensor(ctx) && suits(ctx, ty)).then_some(())?;
        if let Some(tensor::Empty { sizes }) = op.get() {
            let shape = self.list(rw, (shape_of(ctx, ty), sizes));
            return Form::are_sizes(&shape).then(|| self.symbols.set_shape(op.result(0), shape));
        }
        let source =
            *op.operands().first().filter(|&&source| rw.ty(source).is_tensor(ctx) && suits(ctx, rw.ty(source)))?;
        let view = if op.is::<tensor::ExtractSlice>() {
            self.slice(rw, op, source)?
        } else if let Some(pad) = op.get() {
            self.pad(rw, op, pad)?
        } else {
            let mut shape = self.new_shape(rw, op, source)?;
            shape
                .iter_mut()
                .zip(shape_of(ctx, ty))
                .filter(|(_, size)| **size != DYNAMIC)
                .for_each(|(form, &size)| *form = size.into());
            Form::are_sizes(&shape).then(|| self.stored(rw, source, |view| view.reshaped(&shape)))?
        };
        let is_kept = !op.is::<tensor::Pad>() && !op.operands().iter().any(|value| self.dissolved.contains(value));
        self.define(rw, op.result(0), view, is_kept);
        Some(())
    }

    /// What every element is, if the tensor's maker tells. Those of an empty one may be anything.
    pub(super) fn filling(&mut self, rw: &Rewriter<'a>, value: Value) -> Option<Node> {
        let (ctx, maker) = (rw.ctx, rw.at(rw.body().defining_op(value)?));
        let ty = inner_type(element_of(ctx, rw.ty(value)));
        let number = if maker.is::<tensor::Empty>() {
            if ty.is_float() { ctx.float(ty, 0.0) } else { ctx.int(ty, 0) }
        } else if maker.is::<arith::Constant>() {
            rw.splat_of(value).and_then(|number| {
                if ty == Type::I64 { Some(ctx.int(ty, number.as_int(ctx)?)) } else { Some(number) }
            })?
        } else {
            let is_one = maker.is::<tensor::FromElements>() && maker.operands().len() == 1;
            let is_fill = maker.is::<linalg::Fill>() && crate::linalg::only_copies(maker);
            let scalar =
                *maker.operands().first().filter(|&&scalar| (is_one || is_fill) && inner_type(rw.ty(scalar)) == ty)?;
            return Some(self.symbols.scalar(rw, scalar));
        };
        Some(Node::leaf(Kind::Number(number), ty))
    }

    fn list(&mut self, rw: &Rewriter<'a>, (numbers, values): (&[i64], &[Value])) -> Vec<Form> {
        entries(numbers, values).map(|entry| self.symbols.mixed(rw, entry)).collect()
    }

    fn new_shape(&mut self, rw: &Rewriter<'a>, op: OpRef, source: Value) -> Option<Vec<Form>> {
        let (ctx, old) = (op.ctx, self.symbols.shape(rw, source));
        let stated = shape_of(ctx, op.result_types()[0]);
        if op.is::<tensor::Cast>() {
            Some(old)
        } else if let Some(collapse) = op.get::<tensor::CollapseShape>() {
            Some(groups(ctx, collapse.reassociation).map(|group| Form::product(&old[group])).collect())
        } else if let Some(expand) = op.get::<tensor::ExpandShape>() {
            let mut shape = self.list(rw, (expand.static_output_shape, expand.output_shape));
            // As for a buffer, a group's one dynamic size follows from the source.
            for (group, whole) in groups(ctx, expand.reassociation).zip(&old) {
                let (dynamic, fixed): (Vec<usize>, Vec<usize>) =
                    group.partition(|&dimension| stated[dimension] == DYNAMIC);
                let others = fixed.iter().fold(1, |all: i64, &dimension| all.wrapping_mul(stated[dimension]));
                if let (&[only], Some(size)) = (&dynamic[..], whole.divided_by(&others.into())) {
                    shape[only] = size;
                }
            }
            Some(shape)
        } else if !stated.contains(&DYNAMIC) {
            op.is::<tensor::Reshape>().then(|| stated.iter().map(|&size| size.into()).collect())
        } else {
            let sizes = rw.definition::<tensor::FromElements>(op.get::<tensor::Reshape>()?.shape)?.elements;
            sizes.iter().all(|&size| [Type::INDEX, Type::I64, Type::I32].contains(&rw.ty(size))).then_some(())?;
            Some(sizes.iter().map(|&size| self.symbols.form(rw, size)).collect())
        }
    }

    fn slice(&mut self, rw: &Rewriter<'a>, op: OpRef, source: Value) -> Option<View> {
        let slice = Slice::of(op.parts());
        let kept = kept_by_sizes(slice.sizes.0, shape_of(op.ctx, op.result_types()[0]))?;
        let [offsets, sizes, strides] = [slice.offsets, slice.sizes, slice.strides].map(|list| self.list(rw, list));
        // A kernel would have all of such a source copied, each time that a loop takes a tile of it.
        let is_tile_of_gaps =
            !offsets.iter().all(Form::is_static) && !self.dissolved.contains(&source) && may_have_gaps(rw, source);
        (Form::are_sizes(&sizes) && !is_tile_of_gaps).then_some(())?;
        let parts: Vec<_> = offsets
            .into_iter()
            .zip(sizes)
            .zip(strides)
            .map(|((offset, size), stride)| [offset, size, stride])
            .collect();
        let mut view = self.stored(rw, source, |view| view.sliced(&parts));
        view.dimensions =
            view.dimensions.into_iter().zip(kept).filter_map(|(loops, is_kept)| is_kept.then_some(loops)).collect();
        Some(view)
    }

    fn pad(&mut self, rw: &Rewriter<'a>, op: OpRef, pad: tensor::Pad) -> Option<View> {
        let (block, value) = (rw.body().entry(pad.body), op.terminator_of(pad.body)?.operands()[0]);
        let is_uniform = rw.body().defining_block(value) != block || rw.definition::<arith::Constant>(value).is_some();
        let is_plain = op.children().all(|inner| inner.has(Trait::Terminator) || inner.is::<arith::Constant>());
        let [low, high] = [(pad.static_low, pad.low), (pad.static_high, pad.high)].map(|list| self.list(rw, list));
        (is_uniform
            && is_plain
            && low.iter().chain(&high).all(|amount| amount.known().is_none_or(|amount| amount >= 0)))
        .then_some(())?;
        let (mut sides, stated) = (Vec::new(), shape_of(op.ctx, op.result_types()[0]));
        for (((low, high), size), &stated) in
            low.into_iter().zip(high).zip(self.view_of(rw, pad.source).shape()).zip(stated)
        {
            let size = if stated == DYNAMIC { self.symbols.shortened(&(&low + &size) + &high) } else { stated.into() };
            sides.push([low, size]);
        }
        Form::are_sizes(sides.iter().map(|[_, size]| size)).then_some(())?;
        let value = self.symbols.scalar(rw, value);
        Some(self.stored(rw, pad.source, |view| view.padded(&sides, value.clone())))
    }
}
