//! The memory spaces of GPUs, numbered as PTX has them.

use rappel_dialects::{gpu, nvvm};

use crate::prelude::*;

pub fn register(table: &mut Patterns) {
    table.add_memory_space(|ctx, space| nvvm::MemorySpace::from_attr(ctx, space).map(|space| space as u32));
    table.add_memory_space(|ctx, space| {
        Some(match gpu::AddressSpace::from_attr(ctx, space)? {
            gpu::AddressSpace::Global => nvvm::MemorySpace::Global,
            gpu::AddressSpace::Workgroup => nvvm::MemorySpace::Shared,
            // The stack is reached through generic pointers.
            gpu::AddressSpace::Private => nvvm::MemorySpace::Generic,
        } as u32)
    });
}
