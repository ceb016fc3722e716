//! What LLVM's attributes forbid a pass to do with a function. Lowering hands them on from a function of any dialect.

use rappel_core::prelude::*;
use rappel_dialects::llvm::{self, Linkage, TailCallKind};

use crate::facts::is_private;

/// Whether only its own symbol table can use the function, even once it is linked.
pub fn is_hidden(function: OpRef) -> bool {
    // An `llvm.func` is `external` unless it says otherwise.
    let says_nothing = Linkage::of(function) == Linkage::External && function.attr("llvm.linkage").is_none();
    is_private(function)
        && function.attr("llvm.emit_c_interface").is_none()
        && (says_nothing || Linkage::of(function).is_local())
}

/// Whether the linker may pick another definition, which does something else.
pub fn may_be_replaced(function: OpRef) -> bool {
    matches!(Linkage::of(function), Linkage::Weak | Linkage::Linkonce | Linkage::ExternWeak | Linkage::Common)
}

/// Whether the code that runs is made from this very body, and not from one that another compiler has optimised.
pub fn is_exact(function: OpRef) -> bool {
    let linkage = Linkage::of(function);
    (linkage.is_local() || linkage == Linkage::External) && !is_raw(function)
}

/// Whether the function takes or gives values in ways that its body does not show.
pub fn is_raw(function: OpRef) -> bool {
    passes_through(function, &["naked", "presplitcoroutine"])
}

/// The entries of the function's `passthrough`, each after its key.
pub fn passed_through(function: OpRef<'_>) -> impl Iterator<Item = (Name, Attr)> + '_ {
    let entries = function.attr("passthrough").and_then(|all| all.as_array(function.ctx)).unwrap_or_default();
    entries.iter().filter_map(move |&entry| {
        let key = entry.as_array(function.ctx).map_or(Some(entry), |pair| pair.first().copied())?;
        Some((key.as_string()?, entry))
    })
}

/// Whether the function's `passthrough` has one of these keys.
pub fn passes_through(function: OpRef, keys: &[&str]) -> bool {
    passed_through(function).any(|(key, _)| keys.iter().any(|wanted| key.is(function.ctx, wanted)))
}

/// Whether an argument of a function or a call has one of these attributes.
pub fn has_parameter(op: OpRef, names: &[&str]) -> bool {
    let all = op.attr("arg_attrs").and_then(|all| all.as_array(op.ctx)).unwrap_or_default();
    all.iter().any(|attrs| names.iter().any(|name| attrs.entry(op.ctx, name).is_some()))
}

/// Whether a call must keep its caller's signature, and be followed at once by the return of its result.
pub fn is_forced_tail_call(op: OpRef) -> bool {
    op.get::<llvm::Call>().is_some_and(|call| call.tail_call == TailCallKind::MustTail)
}
