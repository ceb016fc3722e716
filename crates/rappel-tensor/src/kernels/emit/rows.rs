//! A reduction along many long rows, as in a matrix times a column. One core reads memory a third faster in several
//! places at once than in one, so each turn takes a row from each quarter.

use rappel_core::prelude::*;
use rappel_passes::Rewriter;

use super::code::with;
use super::frame::Frame;
use super::parts::narrowed;
use super::sweep;
use crate::kernels::form::Form;
use crate::kernels::nest::{Kind, Nest};

const ROWS: i64 = 4;
const VECTORS: i64 = 2;

/// The rows are the turns of the first loop. Which of them are left over depends on the number of threads, so those take
/// as many vectors a turn as the others, and have the same products fused.
pub fn emit(rw: &mut Rewriter, frame: &mut Frame, mut nest: Nest, vector: usize) -> Result<()> {
    if frame.settings.fuses_products() {
        sweep::fuse_products(&mut nest);
    }
    let mut divided = |op| {
        let size = frame.number(rw, &nest.loops[0].size)?;
        with(rw, op, size, ROWS).map(|count| frame.bind(rw, count))
    };
    let (quarter, left) = (divided(IntOp::DivU)?, divided(IntOp::RemU)?);
    let rows = |quarters: i64, count: &Form| narrowed(&nest, 0, &quarter * &quarters.into(), count.clone());
    let together = (1..ROWS).fold(rows(0, &quarter), |all, quarters| beside(all, rows(quarters, &quarter)));
    for part in [together, rows(ROWS, &left)].into_iter().filter(|part| !part.loops[0].size.is(0)) {
        sweep::emit_as_it_is(rw, frame, part, Some(vector), VECTORS)?;
    }
    Ok(())
}

/// The work of two nests that have the same loops.
fn beside(mut both: Nest, mut other: Nest) -> Nest {
    for node in &mut other.nodes {
        if let Kind::Carried(of) | Kind::Total(of) = &mut node.kind {
            *of += both.accumulators.len();
        }
    }
    let ids = both.import(std::mem::take(&mut other.nodes));
    both.adopt_ends(other, &ids);
    both
}
