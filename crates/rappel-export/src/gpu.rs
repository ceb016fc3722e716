//! The hooks of the `gpu` dialect.

use rappel_core::prelude::*;
use rappel_dialects::{gpu, llvm};

use crate::{Amendment, Export, Hooks, ll, nvvm, rocdl};

pub(crate) fn register(hooks: &mut Hooks) {
    // As the root, what it holds is exported already. Within the host's module, it is left out.
    hooks.add_for(gpu::ModuleOp::DEF, |_| Ok(()));
    hooks.amend("gpu", amend);
}

/// `gpu.kernel` makes a kernel of the target's kind. MLIR's translation leaves that to the passes before it.
fn amend(cx: &mut Export, Amendment { attribute, .. }: Amendment) -> Result<()> {
    let ll::Target { triple, purpose, .. } = &cx.llvm.target;
    match triple.arch {
        _ if !attribute.name.is(cx.ctx, "gpu.kernel") || *purpose == ll::Purpose::Translation => Ok(()),
        ll::Arch::AmdGpu => rocdl::make_kernel(cx),
        _ if triple.is_ptx() => nvvm::make_kernel(cx),
        _ => Ok(()),
    }
}

/// Makes the function in hand one that the host launches.
pub(crate) fn make_kernel(cx: &mut Export, convention: ll::Convention, architectures: &[ll::Arch]) -> Result<()> {
    ensure!(cx.op.is::<llvm::Func>(), "only a function can be a kernel");
    ensure!(cx.function.result == ll::Type::VOID, "a kernel cannot return a value");
    ensure!(!cx.function.is_variadic, "a kernel cannot be variadic");
    ensure!(cx.op.attr("llvm.emit_c_interface").is_none(), "a kernel cannot have a C wrapper");
    cx.function.convention = convention;
    cx.require_architecture(architectures, "this kind of kernel")
}

/// Gives the function in hand a string attribute.
pub(crate) fn set_attribute(cx: &mut Export, key: &str, value: impl AsRef<[u8]>) {
    cx.function.attributes = cx.llvm.with_attributes(cx.function.attributes, &[cx.llvm.string_attribute(key, value)]);
}
