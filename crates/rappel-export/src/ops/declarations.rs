//! What a back end must know of a global before it compiles a function that uses it.

use rappel_core::prelude::*;
use rappel_dialects::llvm;

use crate::{Export, ll};

/// `global` may be an op that has yet to be lowered.
pub(crate) fn declaration(cx: &mut Export, global: OpRef) -> Result<ll::Declaration> {
    let is_thread_local = global.get::<llvm::Global>().is_some_and(|variable| variable.thread_local)
        || global.get::<llvm::Alias>().is_some_and(|alias| alias.thread_local);
    let passed = global.attr("passthrough").and_then(|all| all.as_array(cx.ctx)).unwrap_or_default();
    let returns_twice = passed.iter().filter_map(|entry| entry.as_string()).any(|key| key.is(cx.ctx, "returns_twice"));
    let mut parameters = Vec::new();
    // The calls that lowering makes repeat their callee's attributes themselves.
    if let Some(function) = global.get::<llvm::Func>().filter(|_| cx.llvm.target.purpose.is_for_code()) {
        let sets = cx.each_parameter_attributes(function.arg_attrs)?;
        for (&input, attributes) in function.signature(cx.ctx).inputs.iter().zip(sets) {
            parameters.push(ll::Parameter { ty: cx.ty(input)?, attributes });
        }
    }
    Ok(ll::Declaration { is_thread_local, returns_twice, parameters })
}
