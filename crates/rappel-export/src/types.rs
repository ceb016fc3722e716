//! From MLIR's types to LLVM's.

use rappel_core::limits;
use rappel_core::prelude::*;
use rappel_dialects::llvm;

use crate::driver::spellable;
use crate::{ll, validate};

/// The widest integer type that LLVM has.
pub(crate) const WIDEST_INTEGER: u32 = 1 << 23;

#[derive(Default)]
pub(crate) struct TypeCache {
    /// By [`Type::index`]: the LLVM type, and how deep it nests.
    known: Vec<Option<(ll::Type, u32)>>,
    /// The types that are being converted, outermost first.
    open: Vec<Type>,
    /// How deep the parts of the innermost of those nest, so far.
    deepest: u32,
}

impl TypeCache {
    #[inline]
    pub fn convert(&mut self, ctx: &Context, llvm: &ll::Context, ty: Type) -> Result<ll::Type> {
        match self.known.get(ty.index()) {
            Some(&Some((converted, _))) => Ok(converted),
            _ => self.part(ctx, llvm, ty),
        }
    }

    #[inline(never)]
    fn part(&mut self, ctx: &Context, llvm: &ll::Context, ty: Type) -> Result<ll::Type> {
        if self.known.len() <= ty.index() {
            self.known.resize(ty.index() + 1, None);
        }
        // Named structs nest without their text doing so.
        let too_deep =
            || Error::new(format_args!("a type nests more than {} deep, which is the limit", limits::NESTING));
        let (converted, depth) = match self.known[ty.index()] {
            Some(known) => known,
            None if self.open.contains(&ty) => bail!("`{}` holds itself, so it has no size", ctx.show(ty)),
            None if self.open.len() >= limits::NESTING as usize => return Err(too_deep()),
            None => {
                self.open.push(ty);
                let outer = std::mem::take(&mut self.deepest);
                let kind = self.kind(ctx, llvm, ty);
                let depth = std::mem::replace(&mut self.deepest, outer) + 1;
                self.open.pop();
                if depth > limits::NESTING {
                    return Err(too_deep());
                }
                *self.known[ty.index()].insert((llvm.ty(kind?), depth))
            }
        };
        self.deepest = self.deepest.max(depth);
        Ok(converted)
    }

    fn parts(&mut self, ctx: &Context, llvm: &ll::Context, types: &[Type]) -> Result<Box<[ll::Type]>> {
        types.iter().map(|&ty| self.part(ctx, llvm, ty)).collect()
    }

    fn kind(&mut self, ctx: &Context, llvm: &ll::Context, ty: Type) -> Result<ll::TypeKind> {
        use ll::TypeKind::*;
        let unsupported = || Error::new(format_args!("LLVM IR has no type for `{}`", ctx.show(ty)));
        Ok(match ty.kind(ctx) {
            TypeKind::Integer { width: width @ 1..=WIDEST_INTEGER, .. } => Integer(width),
            TypeKind::Integer { .. } => {
                bail!("an integer of LLVM IR has 1 to {WIDEST_INTEGER} bits, unlike `{}`", ctx.show(ty))
            }
            TypeKind::Float(_) => Float(float_kind(ty).ok_or_else(unsupported)?),
            TypeKind::Vector(VectorType { shape: &[count], scalable, element }) => {
                let count = u32::try_from(count).map_err(|_| unsupported())?;
                Vector { count, is_scalable: scalable[0], element: self.part(ctx, llvm, element)? }
            }
            _ if let Some(pointer) = ty.get::<llvm::Pointer>(ctx) => {
                ensure!(pointer.space < 1 << 24, "an address space of LLVM IR is below 2^24, unlike {}", pointer.space);
                Pointer(pointer.space)
            }
            _ if let Some(array) = ty.get::<llvm::Array>(ctx) => {
                llvm::check_member(ctx, array.element)?;
                ensure!(!array.element.is::<llvm::X86Amx>(ctx), "an array cannot hold `!llvm.x86_amx`");
                Array { count: array.len, element: self.part(ctx, llvm, array.element)? }
            }
            _ if let Some(llvm::Struct { name, .. }) = ty.get(ctx) => {
                let name = name.map(|name| spellable(ctx, name)).transpose()?.map(|name| llvm.string(name));
                match llvm::struct_body(ctx, ty) {
                    Some(body) => {
                        // The parser has checked this, but lowering packs whatever results a function has.
                        body.fields.iter().try_for_each(|&field| llvm::check_member(ctx, field))?;
                        Struct { name, fields: self.parts(ctx, llvm, body.fields)?, is_packed: body.is_packed }
                    }
                    None => OpaqueStruct(name.unwrap_or_default()),
                }
            }
            _ if let Some(llvm::Function { result, inputs, is_variadic }) = ty.get(ctx) => Function {
                result: self.part(ctx, llvm, result)?,
                parameters: self.parts(ctx, llvm, inputs)?,
                is_variadic,
            },
            _ if let Some(target @ llvm::TargetExt { name, types, integers }) = ty.get(ctx) => {
                validate::check_target_type(ctx, target)?;
                Target {
                    name: llvm.string(name.bytes(ctx)),
                    types: self.parts(ctx, llvm, types)?,
                    integers: integers.iter().map(|&integer| integer as u32).collect(),
                }
            }
            _ if ty.is::<llvm::Void>(ctx) => Void,
            _ if ty.is::<llvm::Token>(ctx) => Token,
            _ if ty.is::<llvm::LabelType>(ctx) => Label,
            _ if ty.is::<llvm::MetadataType>(ctx) => Metadata,
            _ if ty.is::<llvm::X86Amx>(ctx) => X86Amx,
            _ if ty.is::<llvm::PpcFp128>(ctx) => Float(ll::FloatKind::PpcFp128),
            _ => return Err(unsupported()),
        })
    }
}

pub(crate) fn float_kind(ty: Type) -> Option<ll::FloatKind> {
    Some(match ty {
        Type::F16 => ll::FloatKind::Half,
        Type::BF16 => ll::FloatKind::BFloat,
        Type::F32 => ll::FloatKind::Float,
        Type::F64 => ll::FloatKind::Double,
        Type::F80 => ll::FloatKind::X86Fp80,
        Type::F128 => ll::FloatKind::Fp128,
        _ => return None,
    })
}
