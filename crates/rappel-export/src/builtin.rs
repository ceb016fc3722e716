//! The hooks of the `builtin` dialect.

use rappel_core::builtin::{ModuleOp, UnrealizedCast};
use rappel_core::prelude::*;

use crate::{Export, Hooks};

pub(crate) fn register(hooks: &mut Hooks) {
    // What the root holds is exported already, and a nested module is left out.
    hooks.add_for(ModuleOp::DEF, |_| Ok(()));
    hooks.add_for(UnrealizedCast::DEF, refuse_cast);
}

fn refuse_cast(cx: &mut Export) -> Result<()> {
    let show = |types: &mut dyn Iterator<Item = Type>| {
        types.map(|ty| format!("`{}`", cx.ctx.show(ty))).reduce(|list, next| format!("{list}, {next}"))
    };
    let from = show(&mut cx.op.operand_types()).unwrap_or("nothing".into());
    let to = show(&mut cx.op.result_types().iter().copied()).unwrap_or_default();
    bail!("nothing resolves this cast from {from} to {to}, and LLVM IR cannot express it")
}
