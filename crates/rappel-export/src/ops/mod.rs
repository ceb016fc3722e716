//! The hooks of the llvm dialect.

mod arithmetic;
pub(crate) mod calls;
mod control;
mod declarations;
mod functions;
mod globals;
pub(crate) mod literals;
mod memory;
pub(crate) mod stack;
mod values;

pub(crate) use declarations::declaration;
use rappel_core::prelude::*;
use rappel_dialects::llvm;

use crate::{Amendment, Export, Hooks, attributes, ll, metadata};

pub(crate) fn register(hooks: &mut Hooks) {
    arithmetic::register(hooks);
    calls::register(hooks);
    control::register(hooks);
    functions::register(hooks);
    globals::register(hooks);
    memory::register(hooks);
    values::register(hooks);
    hooks.amend("llvm", amend);
    hooks.parameter_attribute("llvm", attributes::convert_parameter);
}

fn amend(cx: &mut Export, amendment: Amendment) -> Result<()> {
    if cx.is_root() { metadata::module::amend(cx, amendment.attribute) } else { metadata::amend(cx, amendment) }
}

/// The flags for an instruction that gives a value of type `ty`. Only floats can have any.
pub(crate) fn fast_math(cx: &Export, flags: llvm::FastMath, ty: ll::Type) -> ll::Flags {
    ll::Flags::fast_math(flags.bits()).when(flags != llvm::FastMath::NONE && ty.takes_fast_math(cx.llvm))
}

/// An alignment in bytes, if one is given. Zero stands for none.
#[inline]
pub(crate) fn given_alignment(alignment: Option<u64>) -> Result<Option<u64>> {
    let Some(bytes @ 1..) = alignment else { return Ok(None) };
    ensure!(bytes.is_power_of_two() && bytes <= 1 << 32, "an alignment is a power of two up to 2^32, unlike {bytes}");
    Ok(alignment)
}
