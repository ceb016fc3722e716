//! Folds: each looks at one op, and gives `None` if it changed nothing.

use rappel::prelude::*;

use crate::dialect::{Make, Split};

pub fn register(table: &mut Folds) {
    table.add::<Split>(split_of_make);
    table.add::<Make>(make_of_split);
}

/// Taking apart a number that was just made gives back what it was made of.
fn split_of_make(rw: &mut Rewriter, op: Split) -> Folded {
    let Make { value, slope } = rw.definition(op.number)?;
    rw.replace(&[value, slope])
}

fn make_of_split(rw: &mut Rewriter, op: Make) -> Folded {
    let split = rw.op().definition_of(op.value)?;
    let Split { number } = split.get()?;
    ([op.value, op.slope] == [split.result(0), split.result(1)]).then(|| rw.replace(&[number]))?
}
