//! A module's functions and globals as plain data, and whether a declaration suits a definition.

use rappel_core::prelude::*;
use rappel_dialects::llvm::{self, Linkage};
use rappel_dialects::memref;

use super::signature::Reader;
use super::{AnyView, BufferType, Parameter, Signature};
use crate::functions;

/// A function that a [`Program`](super::Program) defines.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct FunctionInfo {
    /// Without the `@`.
    pub name: String,
    /// Whether later modules can call it.
    pub is_public: bool,
    /// An error says why Rust cannot call it.
    pub signature: Result<Signature, String>,
}

pub(super) struct Symbol {
    pub entity: Entity,
    /// Its type, with tensors if it has them.
    spelling: String,
    is_llvm: bool,
    pub is_defined: bool,
    pub linkage: Linkage,
}

pub(super) enum Entity {
    Function(FunctionInfo),
    Global { name: String, is_public: bool, is_constant: bool, buffer: Option<BufferType> },
}

impl Symbol {
    /// `buffered` is the same op with memrefs for tensors. A name that is no UTF-8 stays within its module.
    pub fn of(reader: &Reader, op: OpRef, buffered: OpRef) -> Option<Self> {
        let (ctx, linkage) = (op.ctx, Linkage::of(op));
        let name = str::from_utf8(op.symbol_name()?.bytes(ctx)).ok()?.to_owned();
        let is_public = functions::is_public(op) && !linkage.is_local() && linkage != Linkage::AvailableExternally;
        let (ty, is_defined, entity) = if op.has(Trait::Function) {
            let function = FunctionInfo { name, is_public, signature: reader.signature(op, buffered) };
            (op.attr("function_type")?.as_type()?, functions::has_body(op), Entity::Function(function))
        } else if let Some(memref::Global { ty, initial_value, constant, .. }) = buffered.get() {
            let buffer = reader.parameter(ty, ty).ok().and_then(|global| global.buffer().cloned());
            (ty, initial_value.is_some(), Entity::Global { name, is_public, is_constant: constant, buffer })
        } else {
            let llvm::Global { ty, value, is_constant, .. } = op.get()?;
            (
                ty,
                value.is_some() || functions::has_body(op),
                Entity::Global { name, is_public, is_constant, buffer: None },
            )
        };
        let (spelling, is_llvm) = (ctx.show(ty).to_string(), op.def().dialect() == "llvm");
        Some(Self { entity, spelling, is_llvm, is_defined, linkage })
    }

    pub fn name(&self) -> &str {
        match &self.entity {
            Entity::Function(FunctionInfo { name, .. }) | Entity::Global { name, .. } => name,
        }
    }

    pub fn is_public(&self) -> bool {
        match self.entity {
            Entity::Function(FunctionInfo { is_public, .. }) | Entity::Global { is_public, .. } => is_public,
        }
    }

    pub fn function(&self) -> Option<&FunctionInfo> {
        if let Entity::Function(function) = &self.entity { Some(function) } else { None }
    }

    pub fn signature(&self) -> Option<&Signature> {
        self.function()?.signature.as_ref().ok()
    }

    pub fn is_llvm(&self) -> bool {
        self.is_llvm
    }

    /// An error says why this declaration cannot stand for an earlier module's definition. Between the llvm dialect and
    /// the others, only what is lowered can be compared.
    pub fn check_against(&self, definition: &Self) -> Result<(), String> {
        let is_same_level = self.is_llvm == definition.is_llvm;
        let signatures = self.signature().zip(definition.signature());
        if self.function().is_some() != definition.function().is_some()
            || (is_same_level && self.spelling != definition.spelling)
            || (!is_same_level && signatures.is_some_and(|(own, other)| !own.abi.agrees_with(&other.abi)))
        {
            return Err(format!("an earlier module defines it as `{}`", definition.spelling));
        }
        if let (Entity::Global { is_constant: false, .. }, Entity::Global { is_constant: true, .. }) =
            (&self.entity, &definition.entity)
        {
            return Err("an earlier module defines it as a constant".into());
        }
        let Some((own, other)) = signatures.filter(|_| is_same_level) else { return Ok(()) };
        if !own.abi.agrees_with(&other.abi) {
            return Err("an earlier module has compiled it with another convention or width of `index`".into());
        }
        let tensors = own.inputs.iter().map(Parameter::buffer).zip(other.inputs.iter().map(Parameter::buffer));
        for (index, (own, other)) in tensors.enumerate() {
            let Some((own, other)) = own.zip(other).filter(|(own, _)| own.is_tensor) else { continue };
            if other.may_write && !own.may_write {
                let advice = r#"so it needs `bufferization.access = "read-write"`"#;
                return Err(format!("an earlier module's definition writes argument #{index}, {advice}"));
            }
            let takes_any = |layout: &Strides| layout.strides.iter().chain([&layout.offset]).all(|&n| n == DYNAMIC);
            if own.layout != other.layout && !other.layout.as_ref().is_some_and(takes_any) {
                return Err(format!("an earlier module's definition has another layout for argument #{index}"));
            }
        }
        Ok(())
    }

    /// As [`Symbol::check_against`], for the host's data. A global of the llvm dialect is not checked.
    pub fn check_data(&self, data: &AnyView) -> Result<(), String> {
        let starts_at_data = |ty: &BufferType| ty.layout.as_ref().is_none_or(|layout| layout.offset == 0);
        let suits = match &self.entity {
            Entity::Global { buffer: Some(ty), .. } => starts_at_data(ty) && matches!(ty.route(data), Ok(Some(_))),
            Entity::Global { .. } => self.is_llvm,
            Entity::Function(_) => false,
        };
        let complaint = || format!("the host's data is of `{}` in the shape {:?}", data.element(), data.shape());
        suits.then_some(()).ok_or_else(complaint)
    }
}
