//! A step that runs before lowering, on just the functions that have a `dual.pow`.

use rappel::prelude::*;
use rappel::rewrite::{Preparation, Steps};

use crate::dialect::{Make, Mul, Pow};

pub fn register(steps: &mut Steps) {
    steps.add("dual-powers", [Pow::DEF], expand_powers);
}

/// Squares and multiplies.
fn expand_powers(cx: &Preparation, rw: &mut Rewriter, powers: &[Op]) -> Result<()> {
    for &op in powers {
        let Pow { mut base, mut exponent } = rw.take(op).op().view();
        let mut power = None;
        while exponent > 0 {
            if exponent % 2 == 1 {
                power = Some(power.map_or(Ok(base), |lhs| rw.emit(Mul { lhs, rhs: base }))?);
            }
            (base, exponent) = (rw.emit(Mul { lhs: base, rhs: base })?, exponent / 2);
        }
        let one = Make { value: rw.float(Type::F64, 1.0), slope: rw.float(Type::F64, 0.0) };
        let power = power.map_or_else(|| rw.emit(one), Ok)?;
        rw.replace(&[power]);
    }
    // This drops the last square, which nothing uses.
    rw.simplify(cx.folds());
    Ok(())
}
