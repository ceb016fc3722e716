//! A function's type as plain data, which outlives the context that it was read from.

use std::fmt;

use rappel_core::prelude::*;
use rappel_dialects::{bufferization, llvm};
use rappel_lower::Extension;

use super::Scalar;
use super::glue::{Abi, Form, Passed};
use crate::functions::{self, FunctionType};

/// What a function takes and gives. It displays as MLIR spells it.
#[derive(Clone, PartialEq, Debug)]
#[non_exhaustive]
#[allow(missing_docs)]
pub struct Signature {
    pub inputs: Vec<Parameter>,
    pub results: Vec<Parameter>,
    pub(super) abi: Abi,
}

/// An argument or a result.
#[derive(Clone, PartialEq, Debug)]
#[non_exhaustive]
pub struct Parameter {
    /// What the text calls an argument, such as `%image`.
    pub name: Option<String>,
    /// Its type in MLIR.
    pub spelling: String,
    /// What Rust has for it.
    pub kind: Kind,
    /// Whether it, or its element, is an integer with a sign, such as `si8`. Its [`Scalar`] is the signless one.
    pub is_signed: bool,
    pub(super) index_width: u32,
}

/// What Rust has for an argument or a result.
#[derive(Clone, PartialEq, Debug)]
#[non_exhaustive]
pub enum Kind {
    /// A [`Number`](super::Number).
    Scalar(Scalar),
    /// A view, or for a result a [`Buffer`](super::Buffer).
    Buffer(BufferType),
}

/// The type of a memref or a tensor.
#[derive(Clone, PartialEq, Debug)]
#[non_exhaustive]
pub struct BufferType {
    /// An `index` of 32 bits is an `I32` here.
    pub element: Scalar,
    /// `None` if it is unranked. A size is `None` if it is dynamic.
    pub shape: Option<Vec<Option<usize>>>,
    /// Whether it is a tensor and not a memref.
    pub is_tensor: bool,
    /// Whether the function may change the elements of this argument. If its ops leave that open, it may.
    pub may_write: bool,
    /// `None` where the elements must be dense. That of an unranked memref is empty.
    pub(super) layout: Option<Strides>,
    pub(super) is_bare: bool,
    pub(super) index_width: u32,
}

/// Reads the types of one module.
pub(super) struct Reader<'a> {
    pub ctx: &'a Context,
    pub options: &'a rappel_lower::Options,
}

impl Reader<'_> {
    /// `buffered` is the same function with memrefs for tensors. An error says why Rust cannot call it.
    pub fn signature(&self, function: OpRef, buffered: OpRef) -> Result<Signature, String> {
        let ctx = self.ctx;
        let (FunctionType { inputs, results, is_variadic }, buffered) =
            (FunctionType::of(function), FunctionType::of(buffered));
        if is_variadic {
            return Err("it is variadic".into());
        }
        let (arg_attrs, res_attrs) = (function.attr("arg_attrs"), function.attr("res_attrs"));
        let is_bare = functions::has_bare_pointers(function, self.options);
        let convention = function.attr("CConv").and_then(|attr| llvm::CConv::from_attr(ctx, attr));
        let abi = Abi { convention: convention.unwrap_or(llvm::CConv::C) as u16, ..default() };
        let mut signature = Signature { inputs: Vec::new(), results: Vec::new(), abi };
        for (index, (&ty, &buffered)) in inputs.iter().zip(&buffered.inputs).enumerate() {
            let attrs = ctx.attrs_of_parameter(arg_attrs, index);
            let entry = |name: &str| attrs?.entry(ctx, name);
            if let Some(name) = functions::unusual_passing(ctx, attrs) {
                return Err(format!("argument #{index} is `{name}`"));
            }
            let mut input = self.parameter(ty, buffered)?;
            match &mut input.kind {
                Kind::Scalar(scalar) => signature.abi.parameters.push(self.passed(*scalar, ty, attrs)),
                Kind::Buffer(buffer) => {
                    let access = entry(bufferization::ACCESS).and_then(Attr::as_string);
                    let is_written = match functions::has_body(function) {
                        true => entry(bufferization::WRITABLE).and_then(Attr::as_bool) == Some(true),
                        false => access.is_some_and(|word| word.bytes(ctx).ends_with(b"write")),
                    };
                    (buffer.may_write, buffer.is_bare) = (is_written || !buffer.is_tensor, is_bare);
                    let fields = if is_bare { vec![Form::Pointer] } else { buffer.descriptor().words() };
                    signature.abi.parameters.extend(fields.into_iter().map(Passed::from));
                }
            }
            signature.inputs.push(input);
        }
        let mut returned = Vec::new();
        for (&ty, &buffered) in results.iter().zip(&buffered.results) {
            let result = self.parameter(ty, buffered)?;
            returned.push(match &result.kind {
                Kind::Scalar(scalar) => self.passed(*scalar, ty, ctx.attrs_of_parameter(res_attrs, 0)),
                Kind::Buffer(_) if is_bare => return Err("it returns a bare pointer".into()),
                Kind::Buffer(buffer) => buffer.descriptor().into(),
            });
            signature.results.push(result);
        }
        signature.abi.result = match returned.len() {
            0 | 1 => returned.pop(),
            _ => Some(Form::Struct(returned.into_iter().map(|passed| passed.form).collect()).into()),
        };
        Ok(signature)
    }

    pub fn parameter(&self, ty: Type, buffered: Type) -> Result<Parameter, String> {
        let spelling = self.ctx.show(ty).to_string();
        let buffer = || self.buffer(buffered, ty.is_tensor(self.ctx)).map(Kind::Buffer);
        let element = match buffered.kind(self.ctx) {
            TypeKind::MemRef(memref) => memref.element,
            TypeKind::UnrankedMemRef { element, .. } => element,
            _ => ty,
        };
        let is_signed = matches!(element.kind(self.ctx), TypeKind::Integer { sign: Signedness::Signed, .. });
        match self.scalar(ty).map(Kind::Scalar).or_else(buffer) {
            Some(kind) => {
                Ok(Parameter { name: None, spelling, kind, is_signed, index_width: self.options.index_width })
            }
            None => Err(format!("its `{spelling}` has no counterpart in the host")),
        }
    }

    fn scalar(&self, ty: Type) -> Option<Scalar> {
        Some(match ty.kind(self.ctx) {
            TypeKind::Index if self.options.index_width <= 64 => Scalar::Index,
            TypeKind::Integer { width, sign } => integer(width, sign == Signedness::Unsigned)?,
            TypeKind::Float(FloatKind::F16) => Scalar::F16,
            TypeKind::Float(FloatKind::BF16) => Scalar::BF16,
            TypeKind::Float(FloatKind::F32) => Scalar::F32,
            TypeKind::Float(FloatKind::F64) => Scalar::F64,
            TypeKind::Complex(Type::F32) => Scalar::Complex32,
            TypeKind::Complex(Type::F64) => Scalar::Complex64,
            _ if llvm::is_pointer(self.ctx, ty) => Scalar::Pointer,
            _ => return None,
        })
    }

    fn buffer(&self, ty: Type, is_tensor: bool) -> Option<BufferType> {
        let index_width = Some(self.options.index_width).filter(|&width| width <= 64)?;
        let (element, shape, layout) = match ty.kind(self.ctx) {
            TypeKind::MemRef(memref) => {
                let layout = if memref.layout.is_some() { Some(memref.strides(self.ctx)?) } else { None };
                (memref.element, Some(memref.shape.iter().map(|&size| size.try_into().ok()).collect()), layout)
            }
            // Rust reads and writes its descriptor as words.
            TypeKind::UnrankedMemRef { element, .. } if index_width == 64 && usize::BITS == 64 => {
                (element, None, (!is_tensor).then(|| Strides { offset: DYNAMIC, strides: default() }))
            }
            _ => return None,
        };
        let element = match self.scalar(element)? {
            Scalar::Index if index_width != usize::BITS => integer(index_width, false)?,
            element => element,
        };
        Some(BufferType { element, shape, is_tensor, may_write: false, layout, is_bare: false, index_width })
    }

    fn passed(&self, scalar: Scalar, ty: Type, attrs: Option<Attr>) -> Passed {
        let form = match scalar {
            Scalar::I1 => Form::Integer(1),
            Scalar::Index => Form::Integer(self.options.index_width),
            Scalar::F16 => Form::Half,
            Scalar::BF16 => Form::BFloat,
            Scalar::F32 => Form::Float,
            Scalar::F64 => Form::Double,
            Scalar::Complex32 => Form::Struct(vec![Form::Float; 2]),
            Scalar::Complex64 => Form::Struct(vec![Form::Double; 2]),
            Scalar::Pointer => Form::Pointer,
            integer => Form::Integer(8 * integer.size() as u32),
        };
        let extension = Extension::stated(self.ctx, attrs).or_else(|| Extension::of(self.ctx, self.options, ty));
        Passed { form, extension: extension.map(|way| if way == Extension::Sign { "signext" } else { "zeroext" }) }
    }
}

fn integer(width: u32, is_unsigned: bool) -> Option<Scalar> {
    let unsigned = match width {
        1 => Scalar::I1,
        8 => Scalar::U8,
        16 => Scalar::U16,
        32 => Scalar::U32,
        64 => Scalar::U64,
        _ => return None,
    };
    Some(if is_unsigned { unsigned } else { unsigned.signless() })
}

impl Parameter {
    pub(super) fn buffer(&self) -> Option<&BufferType> {
        if let Kind::Buffer(buffer) = &self.kind { Some(buffer) } else { None }
    }

    pub(super) fn set_may_write(&mut self, may_write: bool) {
        if let Kind::Buffer(buffer @ BufferType { is_tensor: false, .. }) = &mut self.kind {
            buffer.may_write = may_write;
        }
    }
}

impl BufferType {
    fn descriptor(&self) -> Form {
        let index = Form::Integer(self.index_width);
        let Some(shape) = &self.shape else { return Form::Struct(vec![index, Form::Pointer]) };
        let each = Form::Array(shape.len(), Box::new(index.clone()));
        let mut fields = vec![Form::Pointer, Form::Pointer, index];
        if !shape.is_empty() {
            fields.extend([each.clone(), each]);
        }
        Form::Struct(fields)
    }
}

impl fmt::Display for Signature {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let list = |all: &[Parameter]| all.iter().map(|one| &*one.spelling).collect::<Vec<_>>().join(", ");
        match &self.results[..] {
            [only] => write!(f, "({}) -> {}", list(&self.inputs), only.spelling),
            results => write!(f, "({}) -> ({})", list(&self.inputs), list(results)),
        }
    }
}
