//! Machines whose stack has an address space of its own. A generic pointer to it is a cast of the machine's.

use rappel_core::prelude::*;

use crate::{Export, ll};

pub(crate) const CAST: ll::Operation = ll::Operation::Cast(ll::CastOp::AddrSpaceCast);

/// The type of a pointer to the stack, if that cannot be `ty`.
#[inline]
pub(crate) fn unlike(cx: &Export, ty: ll::Type) -> Result<Option<ll::Type>> {
    let (Some(own), Some(given)) = (cx.llvm.target.only_stack_space(), ty.address_space(cx.llvm)) else {
        return Ok(None);
    };
    ensure!(given == own || given == 0, "the stack of this target is in address space {own}, not in {given}");
    Ok((given != own).then(|| cx.llvm.pointer_type(own)))
}
