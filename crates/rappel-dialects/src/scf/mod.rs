//! The `scf` dialect: loops and conditionals that hold regions.

mod conditionals;
mod loops;
mod parallel;

pub use conditionals::{ExecuteRegion, If, IndexSwitch};
pub use loops::{Condition, For, While};
pub use parallel::{Forall, InParallel, Parallel, Reduce, ReduceReturn};
use rappel_core::prelude::*;

/// The dialect's declarations.
pub static DIALECT: Dialect =
    Dialect { name: "scf", ops: &[OPS, conditionals::OPS, loops::OPS, parallel::OPS], ..Dialect::EMPTY };

ops! {
    /// Ends a region and hands values to the op that holds it.
    Yield<'a> = "scf.yield" {
        operands { values[*]: Any }
        traits [Terminator, Pure]
        parents ["scf.for", "scf.if", "scf.while", "scf.execute_region", "scf.index_switch"]
        format "attr-dict ($values^ `:` type($values))?"
    }
}
