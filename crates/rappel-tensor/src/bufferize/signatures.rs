//! What a module's symbols become. A function's buffers follow from its own op, so no thread waits for another.

use rappel_core::ir::Holder;
use rappel_core::limits::TENSOR_RANK;
use rappel_core::prelude::*;
use rappel_dialects::{bufferization, func, memref, ml_program};

use super::layout::{dense, strided};
use super::{Layout, Options};

/// The types that a function takes and gives, with memrefs for tensors.
#[derive(Clone)]
pub struct Signature {
    pub inputs: Types,
    pub results: Types,
}

/// Whether the type is a tensor, or a function's that names one.
pub fn has_tensor(ctx: &Context, ty: Type) -> bool {
    match ty.kind(ctx) {
        TypeKind::Tensor { .. } | TypeKind::UnrankedTensor(_) => true,
        TypeKind::Function { inputs, results } => inputs.iter().chain(results).any(|&ty| has_tensor(ctx, ty)),
        _ => false,
    }
}

pub fn is_declaration(function: OpRef) -> bool {
    function.regions().iter().all(|&region| function.body.entry(region).is_none())
}

pub fn argument_attr(function: OpRef, index: usize, name: &str) -> Option<Attr> {
    function.attr("arg_attrs")?.as_array(function.ctx)?.get(index)?.entry(function.ctx, name)
}

impl Options {
    /// Refuses a tensor that cannot have a buffer. Any other type passes.
    pub fn check_tensor(&self, ctx: &Context, ty: Type) -> Result<()> {
        if let TypeKind::Tensor { shape, encoding, .. } = ty.kind(ctx) {
            ensure!(shape.len() <= TENSOR_RANK, "a tensor may have at most {TENSOR_RANK} dimensions");
            if let Some(AttrKind::Opaque { dialect, .. }) = encoding.map(|encoding| encoding.kind(ctx)) {
                let advice = "convert it first, with `mlir-opt --sparsifier` or `--sparsification-and-bufferization`";
                ensure!(!dialect.is(ctx, "sparse_tensor"), "a sparse tensor has no plain buffer: {advice}");
            }
        }
        // The memrefs that `opt` gives must be read again, but those of `compile` need only be lowered.
        if !self.owns_buffers && !self.allows_unknown_ops && ty.is_tensor(ctx) {
            Holder::MemRef.check(ctx, ty.element_or_self(ctx))?;
        }
        Ok(())
    }

    /// The memref with the identity layout for a tensor.
    pub fn buffer_type(&self, ctx: &Context, tensor: Type) -> Type {
        let encoding = if let TypeKind::Tensor { encoding, .. } = tensor.kind(ctx) { encoding } else { None };
        dense(ctx, tensor, encoding.filter(|_| self.encoding_is_space))
    }

    /// The memref through which a tensor that remains one is read.
    pub fn foreign_type(&self, ctx: &Context, tensor: Type) -> Type {
        self.converted(ctx, tensor, self.foreign_layout != Layout::Identity)
    }

    /// Whether the function takes any offset and strides, and makes dense copies where it has to.
    pub fn gathers_arguments(&self, function: OpRef) -> bool {
        let visibility = function.attr("sym_visibility").and_then(Attr::as_string);
        self.honours_strides
            && visibility.is_none_or(|word| word.is(function.ctx, "public"))
            && function.attr("llvm.bareptr").is_none()
    }

    fn converted(&self, ctx: &Context, ty: Type, is_strided: bool) -> Type {
        match ty.kind(ctx) {
            _ if !has_tensor(ctx, ty) => ty,
            TypeKind::Function { .. } => {
                let Signature { inputs, results } = self.signature_of_type(ctx, ty, false);
                ctx.function_type(&inputs, &results)
            }
            _ if is_strided => strided(ctx, self.buffer_type(ctx, ty)),
            _ => self.buffer_type(ctx, ty),
        }
    }

    /// The type of a function as a value.
    pub fn function_type(&self, ctx: &Context, ty: Type) -> Type {
        self.converted(ctx, ty, false)
    }

    pub fn signature_of_type(&self, ctx: &Context, ty: Type, is_declared: bool) -> Signature {
        let (inputs, results) = ty.as_function(ctx).unwrap_or_default();
        let convert =
            |types: &[Type], is_strided| types.iter().map(|&ty| self.converted(ctx, ty, is_strided)).collect();
        let gives_strides =
            self.boundary_layout == Layout::Dynamic || self.boundary_layout == Layout::Inferred && is_declared;
        Signature {
            inputs: convert(inputs, self.boundary_layout != Layout::Identity),
            results: convert(results, gives_strides),
        }
    }

    pub fn signature(&self, function: OpRef) -> Signature {
        let (ctx, ty) = (function.ctx, function.attr("function_type").and_then(Attr::as_type).unwrap_or_default());
        let mut signature = self.signature_of_type(ctx, ty, is_declaration(function));
        let (gathers, (tensors, _)) = (self.gathers_arguments(function), ty.as_function(ctx).unwrap_or_default());
        for (index, input) in
            signature.inputs.iter_mut().enumerate().filter(|&(index, _)| tensors[index].is_tensor(ctx))
        {
            let layout = argument_attr(function, index, bufferization::BUFFER_LAYOUT);
            let memref = input.as_memref(ctx);
            match memref.zip(layout).map(|(memref, layout)| MemRefType { layout: Some(layout), ..memref }) {
                Some(memref) if has_rank_of(ctx, memref) => *input = memref.intern(ctx),
                _ if gathers => *input = strided(ctx, *input),
                _ => {}
            }
        }
        signature
    }

    /// What a symbol becomes, if it changes. A function keeps its region.
    pub fn converted_symbol(&self, op: OpRef) -> Result<Option<OpState>> {
        let ctx = op.ctx;
        if !self.covers(op.def()) {
            return Ok(None);
        }
        if let Some(global) = op.get::<ml_program::Global>().filter(|global| self.has_buffer(ctx, global.ty)) {
            let global = self.converted_global(ctx, global).map_err(|error| op.blame(error))?;
            return Ok(Some(OpState::of(ctx, global, op.loc())));
        }
        let is_foreign = self.owns_buffers && is_of_ml_program(op);
        let mut function = match op.get::<func::Func>() {
            Some(function) if self.boundaries && has_tensor(ctx, function.function_type) => function,
            _ if is_foreign => op.view::<ml_program::Func>().as_func(),
            _ => return Ok(None),
        };
        let (inputs, results) = function.signature(ctx);
        inputs.iter().chain(results).try_for_each(|&ty| self.check_tensor(ctx, ty)).map_err(|error| op.blame(error))?;
        let Signature { inputs, results } = self.signature(op);
        function.function_type = ctx.function_type(&inputs, &results);
        function.arg_attrs = function.arg_attrs.and_then(|attrs| without_ours(ctx, attrs));
        Ok(Some(OpState { attrs: op.body.attrs(op.id), ..OpState::of(ctx, function, op.loc()) }))
    }

    /// Whether a global of this type becomes a memref.
    pub fn has_buffer(&self, ctx: &Context, ty: Type) -> bool {
        self.owns_buffers || ty.is_tensor(ctx)
    }

    pub fn converted_global(&self, ctx: &Context, global: ml_program::Global) -> Result<memref::Global> {
        let ml_program::Global { sym_name, sym_visibility, is_mutable, value, ty } = global;
        self.check_tensor(ctx, ty)?;
        let given = value.filter(|value| !value.is::<ml_program::Extern>(ctx));
        let (stored, initial_value) = match given.map(|value| (value, value.ty(ctx).unwrap_or_default())) {
            Some((value, own)) if !ty.is_tensor(ctx) => {
                ensure!(own == ty && ty.is_scalar(ctx), "its value must be a number of the type `{}`", ctx.show(ty));
                (ctx.tensor_type(&[], ty), Some(ctx.dense_of(ctx.tensor_type(&[], ty), [value])))
            }
            Some((value, own)) => {
                let suits = |(own, wanted): (&[i64], &[i64])| {
                    own.len() == wanted.len()
                        && own.iter().zip(wanted).all(|(own, wanted)| [*own, DYNAMIC].contains(wanted))
                };
                let fits = own.element(ctx) == ty.element(ctx) && own.shape(ctx).zip(ty.shape(ctx)).is_none_or(suits);
                ensure!(value.is_elements(ctx) && fits, "its value must be elements that fit `{}`", ctx.show(ty));
                (if is_mutable { ty } else { ty.with_shape(ctx, own.shape(ctx).unwrap_or_default()) }, Some(value))
            }
            None => {
                (if ty.is_tensor(ctx) { ty } else { ctx.tensor_type(&[], ty) }, value.is_none().then_some(Attr::UNIT))
            }
        };
        ensure!(stored.element_count(ctx).is_some(), "a global that is mutable or extern must have a static shape");
        let ty = self.buffer_type(ctx, stored);
        Ok(memref::Global { sym_name, sym_visibility, ty, initial_value, constant: !is_mutable, alignment: None })
    }
}

fn has_rank_of(ctx: &Context, memref: MemRefType) -> bool {
    match memref.layout.map(|layout| layout.kind(ctx)) {
        Some(AttrKind::AffineMap(map)) => map.dims as usize == memref.rank(),
        Some(AttrKind::Strided { strides, .. }) => strides.len() == memref.rank(),
        _ => false,
    }
}

fn without_ours(ctx: &Context, arg_attrs: Attr) -> Option<Attr> {
    let is_ours = |entry: &NamedAttr| {
        [bufferization::WRITABLE, bufferization::BUFFER_LAYOUT].iter().any(|name| entry.name.is(ctx, name))
    };
    let others = |attrs: &Attr| {
        attrs.as_dictionary(ctx).unwrap_or_default().iter().copied().filter(|entry| !is_ours(entry)).collect()
    };
    let mut lists: Vec<Vec<NamedAttr>> = arg_attrs.as_array(ctx)?.iter().map(others).collect();
    let is_needed = lists.iter().any(|list| !list.is_empty());
    is_needed.then(|| ctx.array(&lists.iter_mut().map(|list| ctx.dictionary(list)).collect::<Vec<_>>()))
}

/// Whether the op is a function of `ml_program`, which becomes a `func.func` where buffers are owned.
pub fn is_of_ml_program(function: OpRef) -> bool {
    function.is::<ml_program::Func>() || function.is::<ml_program::Subgraph>()
}
