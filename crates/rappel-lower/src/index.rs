//! The lowering of `index`, whose ops mean what those of `arith` do.

use rappel_dialects::index;

use crate::arith::integer::BINARY_OPS;
use crate::arith::lower_resize;
use crate::prelude::*;

pub fn register(table: &mut Patterns) {
    BINARY_OPS.into_iter().for_each(|(_, def, rule)| rule.add(table, def));
    for (def, is_signed) in [(index::CastS::DEF, true), (index::CastU::DEF, false)] {
        table.add_untyped(def, move |cx, op| lower_resize(cx, op.operands[0], is_signed));
    }
    for def in [index::Constant::DEF, index::BoolConstant::DEF] {
        table.add_untyped(def, |cx, op| {
            let constant = cx.constant(op.props[0].unwrap_or_default());
            cx.replace(&[constant])
        });
    }
    table.add_untyped(index::SizeOf::DEF, |cx, _| {
        let width = cx.index(cx.options.index_width.into());
        cx.replace(&[width])
    });
}
