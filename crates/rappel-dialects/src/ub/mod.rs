//! The `ub` dialect: undefined behaviour, stated on purpose.

use rappel_core::declare::Codec;
use rappel_core::field_types;
use rappel_core::prelude::*;

/// The dialect's declarations.
pub static DIALECT: Dialect = Dialect { name: "ub", ops: &[OPS], attributes: &[ATTRIBUTES], ..Dialect::EMPTY };

attributes! {
    /// Says that all of a value is poison.
    PoisonAttr = "ub.poison" {}
}

/// The field that holds `#ub.poison`, which is the only kind of poison.
#[derive(Clone, Copy, Default, PartialEq)]
pub struct Wholly;

field_types! {
    Wholly => Wholly, Codec::new("`#ub.poison`", |ctx, attr| attr.is::<PoisonAttr>(ctx)),
        |_, _| Some(Wholly), |_, ctx| Some(PoisonAttr {}.intern(ctx));
}

ops! {
    /// A value that makes whatever depends on it undefined.
    Poison = "ub.poison" {
        attrs { value: Wholly = Wholly }
        results { result: Any }
        traits [Pure, ConstantLike]
        format "attr-dict (`<` $value^ `>`)? `:` type($result)"
    }

    /// Ends a block that never runs to its end.
    Unreachable = "ub.unreachable" {
        traits [Terminator, DeadEnd]
        format "attr-dict"
    }
}
