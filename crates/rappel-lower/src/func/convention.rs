//! How a function's arguments and results cross its border. docs/abi.md has the rules.

use rappel_dialects::llvm;

use super::FunctionLike;
use crate::prelude::*;

/// The parameter attributes whose value is a type.
const TYPED_ATTRS: [&str; 6] =
    ["llvm.byval", "llvm.byref", "llvm.inalloca", "llvm.sret", "llvm.elementtype", "llvm.preallocated"];

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Passing {
    /// As one value, or as each of its parts.
    Direct,
    BarePointer,
    /// By its address, for `llvm.byval` and `llvm.byref` on what is not a pointer already.
    InMemory,
}

pub(super) struct Convention<'a> {
    pub function: FunctionLike<'a>,
    pub is_bare: bool,
    pub is_variadic: bool,
}

impl<'a> Convention<'a> {
    pub fn new(cx: &Lowering, function: FunctionLike<'a>) -> Self {
        let is_bare = cx.options.bare_pointers || function.attr(cx.ctx, "llvm.bareptr").is_some();
        Self { function, is_bare, is_variadic: function.attr(cx.ctx, "func.varargs") == Some(true.into()) }
    }

    pub fn calling_convention(&self, ctx: &Context) -> llvm::CConv {
        self.function.attr(ctx, "CConv").and_then(|attr| llvm::CConv::from_attr(ctx, attr)).unwrap_or(llvm::CConv::C)
    }

    pub fn passing(&self, cx: &mut Lowering, index: usize) -> Result<Passing> {
        let (ctx, ty) = (cx.ctx, self.function.inputs[index]);
        let attrs = ctx.attrs_of_parameter(self.function.arg_attrs, index);
        if self.is_bare && ty.is_memref(ctx) {
            cx.bare_pointer_type(ty).map(|_| Passing::BarePointer)
        } else if attrs.is_some_and(|attrs| TYPED_ATTRS[..2].iter().any(|name| attrs.entry(ctx, name).is_some())) {
            Ok(if llvm::is_pointer(ctx, cx.convert(ty)?) { Passing::Direct } else { Passing::InMemory })
        } else {
            Ok(Passing::Direct)
        }
    }

    /// The types that an argument is passed as.
    pub fn parameter_types(&self, cx: &mut Lowering, index: usize) -> Result<Types> {
        let ty = self.function.inputs[index];
        match self.passing(cx, index)? {
            Passing::Direct => cx.expanded_types(ty),
            Passing::BarePointer => Ok(smallvec![cx.bare_pointer_type(ty)?]),
            Passing::InMemory => Ok(smallvec![cx.pointer]),
        }
    }

    pub fn function_type(&self, cx: &mut Lowering) -> Result<Type> {
        let mut inputs = Types::new();
        for index in 0..self.function.inputs.len() {
            inputs.extend(self.parameter_types(cx, index)?);
        }
        let result = cx.returned_type(self.function.results, self.is_bare)?;
        Ok(llvm::function(cx.ctx, result.unwrap_or_else(|| llvm::void(cx.ctx)), &inputs, self.is_variadic))
    }

    /// `arg_attrs` for the lowered parameters. An argument that is passed as several loses its attributes.
    pub fn lowered_arg_attrs(&self, cx: &mut Lowering, all: Option<Attr>) -> Result<Option<Attr>> {
        let mut lowered = Vec::new();
        for index in 0..all.map_or(0, |_| self.function.inputs.len()) {
            let count = self.parameter_types(cx, index)?.len();
            let attrs = cx.converted_parameter_attrs(all.filter(|_| count == 1), index)?;
            lowered.resize(lowered.len() + count, attrs);
        }
        Ok(cx.ctx.parameter_attrs(lowered.into_iter()))
    }

    /// `res_attrs` for the lowered result. Results that are packed together lose their attributes.
    pub fn lowered_res_attrs(&self, cx: &mut Lowering, all: Option<Attr>) -> Result<Option<Attr>> {
        let attrs = cx.converted_parameter_attrs(all.filter(|_| self.function.results.len() == 1), 0)?;
        Ok(cx.ctx.parameter_attrs([attrs].into_iter()))
    }
}

impl Lowering<'_> {
    /// The `!llvm.func` that a function-like op of the module is lowered to.
    pub(crate) fn callee_type(&mut self, function: OpRef) -> Result<Type> {
        Convention::new(self, FunctionLike::of(self.ctx, function)).function_type(self)
    }

    pub(super) fn converted_parameter_attrs(&mut self, all: Option<Attr>, index: usize) -> Result<Option<Attr>> {
        let ctx = self.ctx;
        let Some(entries) = ctx.attrs_of_parameter(all, index).and_then(|attrs| attrs.as_dictionary(ctx)) else {
            return Ok(None);
        };
        let mut entries = entries.to_vec();
        for entry in entries.iter_mut().filter(|entry| TYPED_ATTRS.iter().any(|name| entry.name.is(ctx, name))) {
            if let Some(ty) = entry.value.as_type() {
                entry.value = self.convert(ty)?.into();
            }
        }
        Ok(Some(ctx.dictionary(&mut entries)))
    }

    fn bare_pointer_type(&mut self, memref: Type) -> Result<Type> {
        let is_static = self
            .conversion(memref)?
            .expanded()
            .is_some_and(|fields| fields.len() > 2 && fields[2..].iter().all(|f| f.known.is_some()));
        ensure!(
            is_static,
            "a bare pointer cannot stand for `{}`: its rank, sizes, strides and offset must all be static",
            self.ctx.show(memref)
        );
        self.data_pointer_type(memref)
    }

    /// The types of the values that [`Lowering::expand`] gives.
    fn expanded_types(&mut self, ty: Type) -> Result<Types> {
        let converted = self.conversion(ty)?;
        let Some(fields) = converted.expanded() else { return Ok(smallvec![converted.whole]) };
        let mut types = Types::new();
        for field in fields {
            types.extend(self.expanded_types(field.ty)?);
        }
        Ok(types)
    }

    /// Appends the values that an argument is passed directly as.
    pub(super) fn expand(&mut self, value: Value, into: &mut Values) -> Result<()> {
        if self.conversion(self.ty(value))?.expanded().is_none() {
            into.push(value);
            return Ok(());
        }
        self.parts(value)?.into_iter().try_for_each(|part| self.expand(part, into))
    }

    /// The reverse of [`Lowering::expand`].
    pub(super) fn gather(&mut self, ty: Type, from: &mut dyn Iterator<Item = Value>) -> Result<Value> {
        let converted = self.conversion(ty)?;
        let Some(fields) = converted.expanded() else { return self.as_type(from.next().unwrap_or_default(), ty) };
        let parts = fields.iter().map(|field| self.gather(field.ty, from)).collect::<Result<Values>>()?;
        self.join(ty, &parts)
    }

    /// The type of one result as it is returned.
    pub(super) fn result_field_type(&mut self, ty: Type, is_bare: bool) -> Result<Type> {
        if is_bare && ty.is_memref(self.ctx) { self.bare_pointer_type(ty) } else { self.convert(ty) }
    }

    /// Several results are packed in a struct.
    pub(super) fn returned_type(&mut self, results: &[Type], is_bare: bool) -> Result<Option<Type>> {
        let fields = results.iter().map(|&ty| self.result_field_type(ty, is_bare)).collect::<Result<Types>>()?;
        Ok(if fields.len() > 1 { Some(llvm::literal_struct(self.ctx, &fields)) } else { fields.first().copied() })
    }
}
