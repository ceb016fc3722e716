//! A reduction down long columns, as in a row times a matrix. A few rows are read side by side from end to end, while
//! the sums wait in memory.

use rappel_core::prelude::*;
use rappel_passes::Rewriter;

use super::code::{for_each, in_runs, stack};
use super::frame::Frame;
use super::parts::{Span, continuing, finishing, origin, part, starting};
use super::sweep;
use crate::kernels::form::{Form, each};
use crate::kernels::nest::{Nest, Place, element_size};
use crate::kernels::schedule::STREAMED_ROWS;

/// The room for each accumulator's sums, which stay in the nearest cache.
const SUMS_BYTES: i64 = 16384;

/// The rows are the turns of the last loop.
pub fn emit(rw: &mut Rewriter, frame: &mut Frame, nest: &Nest, vector: usize) -> Result<()> {
    let types: Vec<Type> = nest.accumulators.iter().map(|accumulator| nest.nodes[accumulator.next].ty).collect();
    let length = SUMS_BYTES / types.iter().map(|&ty| element_size(ty)).fold(1, i64::max);
    let room =
        |&ty: &Type| stack(rw, length, ty).map(|sums| Place { buffer: frame.adopt(sums), index: Form::counter(0) });
    let sums = types.iter().map(room).collect::<Result<Vec<_>>>()?;

    let last = nest.loops.len() - 1;
    let (point_loops, term_loops) = (nest.parallels() & !(1 << vector), nest.reductions() & !(1 << last));
    let (point_sizes, term_sizes) = (frame.sizes(rw, nest, point_loops)?, frame.sizes(rw, nest, term_loops)?);
    let (rows, points) = (frame.points(rw, nest, 1 << last)?, frame.points(rw, nest, point_loops)?);
    let (terms, columns) = (frame.points(rw, nest, term_loops)?, frame.points(rw, nest, 1 << vector)?);
    let mut corner = origin(nest);
    for_each(rw, points, &mut |rw, point| {
        frame.locate(rw, &point_sizes, point, &mut corner)?;
        in_runs(rw, columns, length, &mut |rw, columns| {
            let width = frame.length_of(rw, columns, &nest.loops[vector].size, length)?;
            corner[vector] = frame.bind(rw, columns[0]);
            each(nest.reductions()).for_each(|of| corner[of] = default());
            let outside = part(nest, &corner, &[Span::new(vector, width.clone())]);
            sweep::emit(rw, frame, starting(outside.clone(), &sums), Some(0))?;
            for_each(rw, terms, &mut |rw, term| {
                frame.locate(rw, &term_sizes, term, &mut corner)?;
                in_runs(rw, rows, STREAMED_ROWS, &mut |rw, [first, end]| {
                    let height = match nest.loops[last].size.is_multiple_of(STREAMED_ROWS) {
                        true => STREAMED_ROWS.into(),
                        false => rw.sub(end, first).map(|count| frame.bind(rw, count))?,
                    };
                    corner[last] = frame.bind(rw, first);
                    let some_rows = part(nest, &corner, &[Span::new(vector, width.clone()), Span::new(last, height)]);
                    sweep::emit(rw, frame, continuing(some_rows, &sums), Some(0))
                })
            })?;
            sweep::emit(rw, frame, finishing(outside, &sums), Some(0))
        })
    })
}
