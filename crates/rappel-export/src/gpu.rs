//! The hooks of the `gpu` dialect.

use rappel_dialects::gpu;

use crate::Hooks;

pub(crate) fn register(hooks: &mut Hooks) {
    // As the root, what it holds is exported already. Within the host's module, it is left out.
    hooks.add_for(gpu::ModuleOp::DEF, |_| Ok(()));
}
