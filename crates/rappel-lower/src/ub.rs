//! The lowering of `ub`.

use rappel_dialects::{llvm, ub};

use crate::prelude::*;

pub fn register(table: &mut Patterns) {
    table.add_untyped(ub::Poison::DEF, |cx, _| match cx.result_type().kind(cx.ctx) {
        // Passing one along copies its descriptor, unless that is at null.
        TypeKind::UnrankedMemRef { .. } => cx.replace_with(llvm::Zero {}),
        _ => cx.replace_with(llvm::Poison {}),
    });
    table.add_untyped(ub::Unreachable::DEF, |cx, _| cx.replace_with(llvm::Unreachable {}));
}
