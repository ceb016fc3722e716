//! The lowering of `ub`.

use rappel_dialects::{llvm, ub};

use crate::prelude::*;

pub fn register(table: &mut Patterns) {
    table.add_untyped(ub::Poison::DEF, |cx, _| cx.replace_with(llvm::Poison {}));
    table.add_untyped(ub::Unreachable::DEF, |cx, _| cx.replace_with(llvm::Unreachable {}));
}
