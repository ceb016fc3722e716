//! A pass with an option: it works on values and slopes apart, so that the built-in folds apply to them.

use rappel::prelude::*;
use rappel::{Pass, PassContext, PassOption};

use crate::dialect::{Add, Make, Mul, Split};
use crate::rules::{self, Pair};

const FUSE: PassOption<bool> = PassOption::new("fuse", "true", "Compute a product's slope with dual.mul_add");

pub const PASS: Pass = Pass::on_functions("dual-simplify", "Turns sums and products into arithmetic on f64", run)
    .with_options(&[&FUSE])
    .under("dual.func");

fn run(cx: &PassContext, body: &mut Body) -> Result<()> {
    let (mut rw, is_fused) = (Rewriter::new(cx.ctx, body), cx.option(&FUSE)?);
    for op in [rw.all::<Add>(), rw.all::<Mul>()].concat() {
        let Add { lhs, rhs } = rw.take(op).op().view();
        let (lhs, rhs) = (split(&mut rw, lhs)?, split(&mut rw, rhs)?);
        let [value, slope] = match rw.op().is::<Add>() {
            true => rules::sum(&mut rw, lhs, rhs)?,
            false => rules::product(&mut rw, lhs, rhs, is_fused)?,
        };
        rw.replace_with(Make { value, slope });
    }
    rw.canonicalize(cx.state()?);
    Ok(())
}

fn split(rw: &mut Rewriter, number: Value) -> Result<Pair> {
    rw.build(Split { number }, &[Type::F64; 2]).map(|parts| [parts[0], parts[1]])
}
