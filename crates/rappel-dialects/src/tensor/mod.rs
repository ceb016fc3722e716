//! The `tensor` dialect: arrays that are values, so that an update gives a new one.
//!
//! An effect on a tensor is none on memory. It says what the op does to the tensor's buffer, once that has one.

mod elements;
mod making;
mod reshapes;
mod slices;

use rappel_core::prelude::*;

pub use elements::{Dim, Extract, Gather, Insert, Rank, Scatter};
pub use making::{Concat, Empty, FromElements, Generate, Pad, Splat, Yield};
pub use reshapes::{Bitcast, Cast, CollapseShape, ExpandShape, Reshape};
pub use slices::{ExtractSlice, InsertSlice, ParallelInsertSlice};

/// The dialect's declarations.
pub static DIALECT: Dialect =
    Dialect { name: "tensor", ops: &[elements::OPS, making::OPS, reshapes::OPS, slices::OPS], ..Dialect::EMPTY };

/// Names a result after its op: `%dim`, `%extracted_slice`.
fn op_name(op: OpRef, _: usize) -> Option<String> {
    let name = match op.def().name.strip_prefix("tensor.")? {
        "extract" => "extracted",
        "insert" => "inserted",
        "extract_slice" => "extracted_slice",
        "insert_slice" => "inserted_slice",
        "expand_shape" => "expanded",
        "collapse_shape" => "collapsed",
        "generate" => "generated",
        "pad" => "padded",
        same => same,
    };
    Some(name.into())
}

/// Whether the verifier has seen every size and position, so that the op stays in bounds wherever it runs.
fn is_static(op: OpRef, _: ()) -> bool {
    op.operand_types().chain(op.result_types().iter().copied()).all(|ty| ty.element_count(op.ctx).is_some())
}

/// The shape of a value that a declared constraint has shown to be ranked.
fn shape_of<'a>(cx: &Verifier<'a>, value: Value) -> &'a [i64] {
    cx.ty(value).shape(cx.ctx).unwrap_or_default()
}

fn result_shape<'a>(cx: &Verifier<'a>) -> &'a [i64] {
    shape_of(cx, cx.op.result(0))
}
