//! Making, copying and freeing buffers.

use rappel_core::prelude::*;
use rappel_dialects::index_list::entries;
use rappel_dialects::memref;
use rappel_dialects::shapes::Slice;
use rappel_passes::Rewriter;

use super::Options;
use super::constants::global_name;
use super::layout;
use crate::build::{number_of, size_of, when};
use crate::linalg;

/// What a [rewrite](super::Rewrites) builds with.
pub struct Buffers<'r, 'a> {
    /// It has the op on tensors in hand.
    pub rw: &'r mut Rewriter<'a>,
    options: &'r Options,
    /// Each constant's global, with its `memref.get_global`s, in the order of their first use.
    globals: Vec<(OpState, Values)>,
    constants: HashMap<Attr, usize>,
    /// What every element of a constant is, by its buffer.
    splats: HashMap<Value, Attr>,
    /// Values that are taken out again if nothing comes to need them.
    optional: Vec<Value>,
}

impl<'r, 'a> Buffers<'r, 'a> {
    pub(super) fn new(rw: &'r mut Rewriter<'a>, options: &'r Options) -> Self {
        Self { rw, options, globals: default(), constants: default(), splats: default(), optional: default() }
    }

    /// The memref with the identity layout that stands for the first result of the op in hand.
    pub fn result_type(&self) -> Type {
        self.options.buffer_type(self.rw.ctx, self.rw.result_type())
    }

    /// A new buffer of a ranked type, given its dynamic sizes. If it becomes a result's, it is freed with that.
    pub fn allocate(&mut self, ty: Type, sizes: &[Value]) -> Result<Value> {
        let (ctx, options) = (self.rw.ctx, self.options);
        ensure!(ty.as_memref(ctx).is_some(), "there is no telling how large a `{}` is", ctx.show(ty));
        let alloc = memref::Alloc { sizes, symbols: &[], alignment: options.alignment };
        let mut state = OpState::of(ctx, alloc, self.rw.location());
        state.results.push(ty);
        if options.owns_buffers {
            state.set_attr(ctx, memref::CHECKED, Attr::UNIT)?;
        }
        self.rw.emit_state(&mut state).inspect(|&buffer| self.optional.push(buffer))
    }

    /// The size of a dimension of a ranked memref.
    pub fn size(&mut self, source: Value, dim: usize) -> Result<Value> {
        let shape = self.rw.ty(source).shape(self.rw.ctx).unwrap_or_default();
        match self.rw.definition::<memref::Alloc>(source).and_then(|alloc| entries(shape, alloc.sizes).nth(dim)) {
            Some(size) => Ok(size.value(self.rw)),
            None => size_of(self.rw, source, dim),
        }
    }

    /// A new buffer with the shape of `model`, that can be [cast](Buffers::cast) to `ty`.
    pub fn allocate_like(&mut self, model: Value, ty: Type) -> Result<Value> {
        let ctx = self.rw.ctx;
        let Some(shape) = ty.shape(ctx) else { return self.allocate_unranked(model, ty) };
        let dynamic = (0..shape.len()).filter(|&dim| shape[dim] == DYNAMIC);
        let sizes = dynamic.map(|dim| self.size(model, dim)).collect::<Result<Values>>()?;
        self.allocate(layout::allocated_for(ctx, ty)?, &sizes)
    }

    fn allocate_unranked(&mut self, model: Value, ty: Type) -> Result<Value> {
        let (ctx, rank) = (self.rw.ctx, self.rw.emit(memref::Rank { memref: model })?);
        let shape = self.allocate(ctx.memref_type(&[DYNAMIC], Type::INDEX), &[rank])?;
        let [zero, one] = [0, 1].map(|number| self.rw.int(Type::INDEX, number));
        let count = self.rw.for_loop(zero, rank, &[one], &mut |rw, index, count| {
            let value = rw.emit(memref::Dim { source: model, index })?;
            rw.effect(memref::Store { value, memref: shape, indices: &[index], ..default() })?;
            Ok(smallvec![rw.mul(count[0], value)?])
        })?;
        let flat = layout::dense(ctx, ty.with_shape(ctx, &[DYNAMIC]), ty.memory_space(ctx));
        let source = self.allocate(flat, &count)?;
        let buffer = self.rw.emit_as(memref::Reshape { source, shape }, ty)?;
        self.free(shape, None).map(|()| buffer)
    }

    /// A new buffer with the elements of `source`, that can be [cast](Buffers::cast) to `ty`.
    pub fn duplicate(&mut self, source: Value, ty: Type) -> Result<Value> {
        let target = self.allocate_like(source, ty)?;
        self.copy(source, target).map(|()| target)
    }

    /// Copies between buffers that do not overlap.
    pub fn copy(&mut self, source: Value, target: Value) -> Result<()> {
        let is_ranked = self.rw.ty(target).shape(self.rw.ctx).is_some();
        let Some(&number) = self.splats.get(&source).filter(|_| is_ranked) else {
            return self.rw.effect(memref::Copy { source, target });
        };
        let value = self.rw.constant(number);
        self.fill(value, target)
    }

    /// Puts a value in every element of a buffer. One that has no rank must be [new](Buffers::allocate_like).
    pub(super) fn fill(&mut self, value: Value, mut target: Value) -> Result<()> {
        if self.rw.ty(target).shape(self.rw.ctx).is_none() {
            let Some(reshape) = self.rw.definition::<memref::Reshape>(target) else {
                bail!("an unranked buffer cannot be filled")
            };
            target = reshape.source;
        }
        linalg::fill(self.rw, value, target).map(drop)
    }

    /// The same buffer under a type that is known to suit it.
    pub fn cast(&mut self, value: Value, ty: Type) -> Result<Value> {
        if self.rw.ty(value) == ty {
            return Ok(value);
        }
        self.rw.emit_as(memref::Cast { value }, ty).inspect(|&cast| self.optional.push(cast))
    }

    /// Frees a buffer, if there is no condition or it holds. Under `opt` that is left to a later pass.
    pub fn free(&mut self, memref: Value, condition: Option<Value>) -> Result<()> {
        match condition {
            _ if !self.options.owns_buffers => Ok(()),
            None => self.rw.effect(memref::Dealloc { memref }),
            Some(condition) => when(self.rw, condition, &mut |rw| rw.effect(memref::Dealloc { memref })),
        }
    }

    /// The part of `source` that an op on slices names, with the shape of `shaped`.
    pub(super) fn subview(&mut self, source: Value, slice: Slice, shaped: Type) -> Result<Value> {
        let (ctx, Slice { offsets, sizes, strides }) = (self.rw.ctx, slice);
        let ty = layout::slice_type(ctx, slice, self.rw.ty(source), shaped.shape(ctx).unwrap_or_default());
        let ((static_offsets, offsets), (static_sizes, sizes), (static_strides, strides)) = (offsets, sizes, strides);
        let subview = memref::Subview { source, offsets, sizes, strides, static_offsets, static_sizes, static_strides };
        self.rw.emit_as(subview, ty).inspect(|&view| self.optional.push(view))
    }

    /// The buffer of a constant, which is a global that all equal ones share.
    pub(super) fn constant(&mut self, symbols: &Symbols, value: Attr, ty: Type) -> Result<Value> {
        let ctx = self.rw.ctx;
        ensure!(
            value.is_elements(ctx) && ty.element_count(ctx).is_some(),
            "only elements of a static shape have a buffer"
        );
        let index = *self.constants.entry(value).or_insert_with(|| {
            let global = memref::Global {
                sym_name: global_name(symbols, value, ty),
                sym_visibility: Some(ctx.name("private")),
                ty,
                initial_value: Some(value),
                constant: true,
                alignment: self.options.alignment,
            };
            self.globals.push((OpState::of(ctx, global, self.rw.location()), Values::new()));
            self.globals.len() - 1
        });
        let name = self.globals[index].0.parts(ctx).view::<memref::Global>().sym_name;
        let buffer = self.rw.emit_as(memref::GetGlobal { name }, ty)?;
        self.globals[index].1.push(buffer);
        self.optional.push(buffer);
        if self.options.owns_buffers {
            self.splats.extend(number_of(self.rw, self.rw.op().result(0)).map(|number| (buffer, number)));
        }
        Ok(buffer)
    }

    pub(super) fn drop_if_unused(&mut self, value: Value) {
        self.optional.push(value);
    }

    /// Takes out what nothing has needed, and gives the globals that remain.
    pub(super) fn finish(self) -> Vec<OpState> {
        let rw = self.rw;
        for &value in self.optional.iter().rev() {
            let Some(maker) = rw.body().defining_op(value) else { continue };
            let is_only_freed = rw.at(maker).is::<memref::Alloc>()
                && rw.users(value).all(|(user, _)| rw.at(user).is::<memref::Dealloc>());
            if is_only_freed || !rw.is_used(value) {
                let frees: SmallVec<[Op; 2]> = rw.users(value).map(|(user, _)| user).collect();
                frees.into_iter().chain([maker]).for_each(|op| rw.erase(op));
            }
        }
        let is_used = |uses: &Values| uses.iter().any(|&buffer| rw.is_used(buffer));
        self.globals.into_iter().filter(|(_, uses)| is_used(uses)).map(|(global, _)| global).collect()
    }
}
