//! How a function's arguments and results cross its border. docs/abi.md has the rules.

use rappel_dialects::llvm;

use super::FunctionLike;
use super::c_abi::is_in_memory;
use crate::prelude::*;
use crate::types::Field;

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
            bare_pointer_type(cx, ty).map(|_| Passing::BarePointer)
        } else if is_in_memory(ctx, attrs) {
            Ok(if llvm::is_pointer(ctx, cx.convert(ty)?) { Passing::Direct } else { Passing::InMemory })
        } else {
            Ok(Passing::Direct)
        }
    }

    /// The types that an argument is passed as.
    pub fn parameter_types(&self, cx: &mut Lowering, index: usize) -> Result<Types> {
        let ty = self.function.inputs[index];
        match self.passing(cx, index)? {
            Passing::Direct => expanded_types(cx, ty),
            Passing::BarePointer => Ok(smallvec![bare_pointer_type(cx, ty)?]),
            Passing::InMemory => Ok(smallvec![cx.pointer]),
        }
    }

    /// The type of one result as it is returned.
    pub fn result_field_type(&self, cx: &mut Lowering, ty: Type) -> Result<Type> {
        if self.is_bare && ty.is_memref(cx.ctx) { bare_pointer_type(cx, ty) } else { cx.convert(ty) }
    }

    /// Several results are packed in a struct.
    pub fn returned_type(&self, cx: &mut Lowering) -> Result<Option<Type>> {
        let fields =
            self.function.results.iter().map(|&ty| self.result_field_type(cx, ty)).collect::<Result<Types>>()?;
        Ok(if fields.len() > 1 { Some(llvm::literal_struct(cx.ctx, &fields)) } else { fields.first().copied() })
    }

    pub fn function_type(&self, cx: &mut Lowering) -> Result<Type> {
        let mut inputs = Types::new();
        for index in 0..self.function.inputs.len() {
            inputs.extend(self.parameter_types(cx, index)?);
        }
        let result = self.returned_type(cx)?;
        Ok(llvm::function(cx.ctx, result.unwrap_or_else(|| llvm::void(cx.ctx)), &inputs, self.is_variadic))
    }

    /// `arg_attrs` for the lowered parameters. An argument that is passed as several loses its attributes.
    pub fn lowered_arg_attrs(&self, cx: &mut Lowering, all: Option<Attr>) -> Result<Option<Attr>> {
        let mut lowered = Vec::new();
        for index in 0..all.map_or(0, |_| self.function.inputs.len()) {
            let count = self.parameter_types(cx, index)?.len();
            let attrs = converted_parameter_attrs(cx, all.filter(|_| count == 1), index)?;
            lowered.resize(lowered.len() + count, attrs);
        }
        Ok(cx.ctx.parameter_attrs(lowered.into_iter()))
    }

    /// `res_attrs` for the lowered result. Results that are packed together lose their attributes.
    pub fn lowered_res_attrs(&self, cx: &mut Lowering, all: Option<Attr>) -> Result<Option<Attr>> {
        let attrs = converted_parameter_attrs(cx, all.filter(|_| self.function.results.len() == 1), 0)?;
        Ok(cx.ctx.parameter_attrs([attrs].into_iter()))
    }
}

pub(super) fn converted_parameter_attrs(cx: &mut Lowering, all: Option<Attr>, index: usize) -> Result<Option<Attr>> {
    let ctx = cx.ctx;
    let Some(entries) = ctx.attrs_of_parameter(all, index).and_then(|attrs| attrs.as_dictionary(ctx)) else {
        return Ok(None);
    };
    let mut entries = entries.to_vec();
    for entry in entries.iter_mut().filter(|entry| TYPED_ATTRS.iter().any(|name| entry.name.is(ctx, name))) {
        if let Some(ty) = entry.value.as_type() {
            entry.value = cx.convert(ty)?.into();
        }
    }
    Ok(Some(ctx.dictionary(&mut entries)))
}

/// The `!llvm.func` that a function-like op of the module is lowered to.
pub(crate) fn callee_type(cx: &mut Lowering, function: OpRef) -> Result<Type> {
    Convention::new(cx, FunctionLike::of(cx.ctx, function)).function_type(cx)
}

fn bare_pointer_type(cx: &mut Lowering, memref: Type) -> Result<Type> {
    let is_static = |fields: &[Field]| fields.len() > 2 && fields[2..].iter().all(|field| field.known.is_some());
    ensure!(
        cx.conversion(memref)?.expanded().is_some_and(is_static),
        "a bare pointer cannot stand for `{}`: its rank, sizes, strides and offset must all be static",
        cx.ctx.show(memref)
    );
    cx.data_pointer_type(memref)
}

/// The types of the values that [`expand`] gives.
fn expanded_types(cx: &mut Lowering, ty: Type) -> Result<Types> {
    let converted = cx.conversion(ty)?;
    let Some(fields) = converted.expanded() else { return Ok(smallvec![converted.whole]) };
    let mut types = Types::new();
    for field in fields {
        types.extend(expanded_types(cx, field.ty)?);
    }
    Ok(types)
}

/// Appends the values that an argument is passed directly as.
pub(super) fn expand(cx: &mut Lowering, value: Value, into: &mut Values) -> Result<()> {
    if cx.conversion(cx.ty(value))?.expanded().is_none() {
        into.push(value);
        return Ok(());
    }
    cx.parts(value)?.into_iter().try_for_each(|part| expand(cx, part, into))
}

/// The reverse of [`expand`].
pub(super) fn gather(cx: &mut Lowering, ty: Type, from: &mut dyn Iterator<Item = Value>) -> Result<Value> {
    let converted = cx.conversion(ty)?;
    let Some(fields) = converted.expanded() else { return cx.as_type(from.next().unwrap_or_default(), ty) };
    let parts = fields.iter().map(|field| gather(cx, field.ty, from)).collect::<Result<Values>>()?;
    cx.join(ty, &parts)
}

/// Which memrefs cross the borders of the module's functions as bare pointers.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum BarePointers {
    None,
    Arguments,
    Results,
}

impl BarePointers {
    pub fn of(cx: &mut Lowering) -> Self {
        *cx.module_fact(|cx| {
            let of_function = |op: OpRef| {
                let has_memref = |types: &[Type]| types.iter().any(|ty| ty.is_memref(cx.ctx));
                match Convention::new(cx, FunctionLike::of(cx.ctx, op)) {
                    Convention { is_bare: false, .. } => Self::None,
                    Convention { function, .. } if has_memref(function.results) => Self::Results,
                    // An earlier pass may have converted its types.
                    Convention { function, .. } if has_memref(function.inputs) || op.is::<llvm::Func>() => {
                        Self::Arguments
                    }
                    _ => Self::None,
                }
            };
            let may_be_bare = |op: &OpRef| cx.options.bare_pointers || !op.discardable_attrs().is_empty();
            let functions = cx.symbols.root().children().filter(|op| op.has(Trait::Function));
            functions.filter(may_be_bare).map(of_function).max().unwrap_or(Self::None)
        })
    }
}
