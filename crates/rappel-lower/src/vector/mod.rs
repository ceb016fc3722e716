//! The `vector` dialect. An n-D vector is its rows, so each op is unrolled into ops on 1-D vectors.

mod access;
mod combine;
mod elements;
mod masks;
mod memory;
mod nests;
mod print;
mod reductions;
mod rows;
mod shapes;
mod transfer;
mod unrolling;

use rappel_dialects::vector;

pub(crate) use self::unrolling::is_multidimensional;
use crate::prelude::*;

pub fn register(table: &mut Patterns) {
    elements::register(table);
    masks::register(table);
    memory::register(table);
    shapes::register(table);
    table.add(print::lower_print);
    table.add(reductions::lower_fma);
    table.add(reductions::lower_scan);
    let maskable = [
        vector::Reduction::DEF,
        vector::MultiReduction::DEF,
        vector::OuterProduct::DEF,
        vector::Contract::DEF,
        vector::Gather::DEF,
        vector::TransferRead::DEF,
        vector::TransferWrite::DEF,
    ];
    for def in maskable {
        table.add_untyped(def, |cx, parts| lower_maskable(cx, parts, None, None));
    }
    table.refuse(&[vector::Yield::DEF], "this op has a meaning only at the end of `vector.mask`");
}

/// Lowers the op in hand, or else the op within the `vector.mask` in hand, whose results are the same.
fn lower_maskable(cx: &mut Lowering, op: Parts, mask: Option<Value>, passthru: Option<Value>) -> Result<Outcome> {
    let result = if op.def == vector::TransferWrite::DEF {
        return transfer::write(cx, op.view(), mask).map(|()| Outcome::Replaced);
    } else if op.def == vector::TransferRead::DEF {
        transfer::read(cx, op.view(), mask, passthru)
    } else if op.def == vector::Reduction::DEF {
        reductions::reduction(cx, op.view(), mask)
    } else if op.def == vector::MultiReduction::DEF {
        nests::multi_reduction(cx, op.view(), mask)
    } else if op.def == vector::OuterProduct::DEF {
        nests::outer_product(cx, op.view(), mask)
    } else if op.def == vector::Contract::DEF {
        nests::contract(cx, op.view(), mask)
    } else {
        memory::gather(cx, op.view(), mask)
    };
    cx.replace(&[result?])
}
