//! The memory spaces of GPUs, numbered as PTX has them.

use rappel_dialects::{gpu, llvm, nvvm};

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

/// A GPU's heap is in global memory and its stack in local memory. `home` is the one that the op in hand allocates in.
pub fn check_allocation(cx: &mut Lowering, home: nvvm::MemorySpace) -> Result<()> {
    if cx.options.target.triple.is_ptx() {
        let (pointer, at_home) = (cx.data_pointer_type(cx.result_type())?, llvm::pointer(cx.ctx, home as u32));
        ensure!(
            pointer == cx.pointer || pointer == at_home,
            "on a GPU this op gives {} memory, which `{}` is not in: use a `memref.global` for that memory space",
            home.keyword(),
            cx.ctx.show(cx.result_type())
        );
    }
    Ok(())
}
