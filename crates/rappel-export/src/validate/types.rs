//! Which types LLVM has, and where each may be used.

use rappel_core::prelude::*;
use rappel_dialects::llvm;

use super::Checker;
use super::parameters::least_size;

/// LLVM knows the parameters of a few targets' types.
pub fn check_target_type(ctx: &Context, target: llvm::TargetExt) -> Result<()> {
    let (types, integers) = match target.name.bytes(ctx) {
        b"aarch64.svcount" => (0, 0),
        b"riscv.vector.tuple" => (1, 1),
        b"amdgcn.named.barrier" => (0, 1),
        _ => return Ok(()),
    };
    let is_valid = (types, integers) == (target.types.len(), target.integers.len());
    ensure!(is_valid, "the type \"{}\" takes {types} types and {integers} integers", target.name.text(ctx));
    Ok(())
}

/// The dialect gives a zero to every SPIR-V type, and LLVM only to most.
pub(super) fn has_zero(ctx: &Context, ty: Type) -> bool {
    const SPIRV_WITHOUT_ZERO: [&[u8]; 6] =
        [b"Image", b"SignedImage", b"Type", b"Padding", b"Literal", b"IntegralConstant"];
    let spirv = ty.get::<llvm::TargetExt>(ctx).and_then(|target| target.name.bytes(ctx).strip_prefix(b"spirv."));
    !ty.is::<llvm::X86Amx>(ctx) && spirv.is_none_or(|name| !SPIRV_WITHOUT_ZERO.contains(&name))
}

/// What holds of a type, by all that it contains.
#[derive(Clone, Copy, Default)]
pub(super) struct Facts {
    pub is_unsized: bool,
    pub is_scalable: bool,
    /// It holds a target's type that cannot be kept on the stack.
    pub shuns_stack: bool,
    /// It holds a target's type that cannot be kept in a global.
    pub shuns_globals: bool,
    /// It holds a vector that may be aligned to more than a call allows, since its size is its alignment.
    pub shuns_calls: bool,
}

impl Facts {
    const UNSIZED: Self =
        Self { is_unsized: true, is_scalable: false, shuns_stack: false, shuns_globals: false, shuns_calls: false };

    fn with(self, part: Self) -> Self {
        Self {
            is_unsized: self.is_unsized || part.is_unsized,
            is_scalable: self.is_scalable || part.is_scalable,
            shuns_stack: self.shuns_stack || part.shuns_stack,
            shuns_globals: self.shuns_globals || part.shuns_globals,
            shuns_calls: self.shuns_calls || part.shuns_calls,
        }
    }

    fn of_target(name: &[u8]) -> Self {
        let is_scalable = matches!(name, b"aarch64.svcount" | b"riscv.vector.tuple");
        let is_resource = name.starts_with(b"spirv.") || name.starts_with(b"dx.");
        let is_barrier = name == b"amdgcn.named.barrier";
        Self {
            is_unsized: !(is_scalable || is_resource || is_barrier),
            is_scalable,
            shuns_stack: !(is_scalable || is_resource),
            shuns_globals: !(is_resource || is_barrier),
            shuns_calls: false,
        }
    }
}

impl Checker<'_> {
    #[inline]
    pub(super) fn facts(&mut self, ty: Type) -> Facts {
        self.scratch.facts.get(ty.index()).copied().flatten().unwrap_or_else(|| self.find_facts(ty))
    }

    #[cold]
    fn find_facts(&mut self, ty: Type) -> Facts {
        let (ctx, known) = (self.ctx, &mut self.scratch.facts);
        known.resize(known.len().max(ty.index() + 1), None);
        // This stays only while the parts are looked at: a struct that holds itself has no size.
        known[ty.index()] = Some(Facts::UNSIZED);
        let facts = if let Some(fields) = llvm::struct_fields(ctx, ty) {
            let facts = fields.iter().fold(Facts::default(), |facts, &field| facts.with(self.facts(field)));
            let is_uniform = fields.iter().all(|&field| field == fields[0] && field.as_vector(ctx).is_some());
            Facts { is_unsized: facts.is_unsized || (facts.is_scalable && !is_uniform), ..facts }
        } else if let Some(array) = ty.get::<llvm::Array>(ctx) {
            self.facts(array.element)
        } else if let Some(vector) = ty.as_vector(ctx) {
            Facts { is_scalable: vector.is_scalable(), shuns_calls: least_size(ctx, ty) > 1 << 28, ..default() }
        } else if let Some(target) = ty.get::<llvm::TargetExt>(ctx) {
            Facts::of_target(target.name.bytes(ctx))
        } else {
            let is_unsized = !is_value(ctx, ty) || ty.is::<llvm::Token>(ctx);
            Facts { is_unsized, ..default() }
        };
        self.scratch.facts[ty.index()] = Some(facts);
        facts
    }

    #[inline]
    pub(super) fn check_sized(&mut self, ty: Type) -> Result<Facts> {
        let facts = self.facts(ty);
        ensure!(!facts.is_unsized, "`{}` has no size, so it cannot be in memory", self.ctx.show(ty));
        Ok(facts)
    }
}

#[inline]
fn is_value(ctx: &Context, ty: Type) -> bool {
    let TypeKind::Record { def, .. } = ty.kind(ctx) else { return true };
    if def == llvm::Struct::DEF {
        return llvm::struct_body(ctx, ty).is_some();
    }
    ![llvm::Void::DEF, llvm::Function::DEF, llvm::LabelType::DEF, llvm::MetadataType::DEF].contains(&def)
}

#[inline]
pub(super) fn check_is_value(ctx: &Context, ty: Type) -> Result<()> {
    ensure!(is_value(ctx, ty), "a value cannot have the type `{}`", ctx.show(ty));
    Ok(())
}

/// Checks the type of a value that is passed around freely: to a block, to a function or through a `select`.
#[inline]
pub(super) fn check_is_plain(ctx: &Context, ty: Type) -> Result<()> {
    ensure!(!ty.is::<llvm::Token>(ctx), "a token can only go straight to or from an intrinsic");
    check_is_value(ctx, ty)
}
