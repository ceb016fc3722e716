//! A reduction along many long rows, as in a matrix times a column. One core reads memory a third faster in several
//! places at once than in one, so each turn takes a row from each quarter.

use rappel_core::prelude::*;
use rappel_passes::Rewriter;

use super::super::form::{Form, each};
use super::super::nest::{Kind, Nest};
use super::{Frame, Span, part, sweep, with};

const ROWS: i64 = 4;
/// The rows that are left over take as many vectors a turn as the others, so that a sum does not depend on its row's place.
const VECTORS: i64 = 2;

/// The rows are the turns of the first loop.
pub fn emit(rw: &mut Rewriter, frame: &mut Frame, nest: &Nest, vector: usize) -> Result<()> {
    let size = &nest.loops[0].size;
    let share = frame.number(rw, size).and_then(|size| with(rw, IntOp::DivU, size, ROWS))?;
    let (share, left) =
        (frame.bind(rw, share), frame.number(rw, size).and_then(|size| with(rw, IntOp::RemU, size, ROWS))?);
    let rows = |first: i64, count: &Form| {
        let mut spans: Vec<_> = each(nest.all_loops()).map(|of| Span::new(of, nest.loops[of].size.clone())).collect();
        let mut corner = vec![Form::default(); spans.len()];
        (corner[0], spans[0].count) = (&share * &first.into(), count.clone());
        part(nest, &corner, &spans)
    };
    let together = (1..ROWS).fold(rows(0, &share), |all, first| beside(all, rows(first, &share)));
    for nest in [together, rows(ROWS, &frame.bind(rw, left))].iter().filter(|nest| !nest.loops[0].size.is(0)) {
        sweep::emit_by(rw, frame, nest, Some(vector), Some(VECTORS))?;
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
