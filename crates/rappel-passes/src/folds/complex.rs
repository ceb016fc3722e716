//! Taking complex numbers apart and putting them together.

use rappel_core::prelude::*;
use rappel_dialects::complex;

use super::{Folded, Folds, add_identity, add_inverse, forward};
use crate::Rewriter;

pub(super) fn register(table: &mut Folds) {
    table.add::<complex::Re>(|rw, op| fold_part(rw, op.value, 0));
    table.add::<complex::Im>(|rw, op| fold_part(rw, op.value, 1));
    table.add::<complex::Create>(|rw, op| {
        let whole = rw.definition::<complex::Re>(op.real)?.value;
        (rw.definition::<complex::Im>(op.imaginary)?.value == whole).then(|| forward(rw, whole))?
    });
    add_identity(table, complex::Bitcast::DEF);
    for def in [complex::Neg::DEF, complex::Conj::DEF, complex::Bitcast::DEF] {
        add_inverse(table, def, def);
    }
}

fn fold_part(rw: &mut Rewriter, value: Value, part: usize) -> Folded {
    match rw.definition::<complex::Create>(value) {
        Some(parts) => rw.replace(&[[parts.real, parts.imaginary][part]]),
        None => rw.replace_with_constant(rw.definition::<complex::Constant>(value)?.value[part]),
    }
}
