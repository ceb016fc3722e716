//! Telling whether two ops name the same part of a tensor.

use rappel_core::prelude::*;
use rappel_dialects::index_list::{Mixed, entries};
use rappel_dialects::shapes::Slice;
use rappel_dialects::{build, tensor};

/// How far back two computations of an index are compared.
const DEPTH: u32 = 3;

/// Whether the op puts its first operand into a part of its second.
pub fn is_insertion(def: &OpDef) -> bool {
    def == tensor::InsertSlice::DEF || def == tensor::ParallelInsertSlice::DEF
}

/// Whether `op` takes out of a tensor just the part that `insertion` replaces in it.
pub fn extracts_for(op: OpRef, insertion: Op) -> bool {
    op.is::<tensor::ExtractSlice>() && op.operands()[0] == op.at(insertion).operands()[1] && are_same(op, insertion)
}

/// Whether the op takes a slice that may have a stride of 0, and so one element several times.
pub fn may_repeat(op: OpRef) -> bool {
    let repeats = |(size, stride)| number(op, size) != Some(1) && number(op, stride).is_none_or(|stride| stride == 0);
    op.is::<tensor::ExtractSlice>() && {
        let Slice { sizes, strides, .. } = Slice::of(op.parts());
        entries(sizes.0, sizes.1).zip(entries(strides.0, strides.1)).any(repeats)
    }
}

fn number(any: OpRef, entry: Mixed) -> Option<i64> {
    match entry {
        Mixed::Static(number) => Some(number),
        Mixed::Dynamic(value) => build::known_int(any.ctx, any.body, value),
    }
}

/// Whether the two surely have the same offsets, sizes and strides.
pub fn are_same(op: OpRef, other: Op) -> bool {
    let (first, second) = (Slice::of(op.parts()), Slice::of(op.at(other).parts()));
    let are_equal = |pair| match pair {
        (Mixed::Dynamic(a), Mixed::Dynamic(b)) if is_same_value(op, a, b, DEPTH) => true,
        (a, b) => number(op, a).is_some_and(|a| Some(a) == number(op, b)),
    };
    let lists = [(first.offsets, second.offsets), (first.sizes, second.sizes), (first.strides, second.strides)];
    lists.into_iter().all(|(a, b)| a.0.len() == b.0.len() && entries(a.0, a.1).zip(entries(b.0, b.1)).all(are_equal))
}

fn is_same_value(any: OpRef, a: Value, b: Value, depth: u32) -> bool {
    let is_alike = |(x, y): (OpRef, OpRef)| {
        let is_small = |op: OpRef| op.result_types() == [Type::INDEX] && op.operands().len() <= 8;
        (x.def(), x.props(), x.operands().len()) == (y.def(), y.props(), y.operands().len())
            && x.def().has_no_effects()
            && x.def().dialect() != "linalg"
            && x.regions().is_empty()
            && is_small(x)
            && is_small(y)
            && x.operands().iter().zip(y.operands()).all(|(&a, &b)| is_same_value(any, a, b, depth - 1))
    };
    a == b || depth > 0 && any.definition_of(a).zip(any.definition_of(b)).is_some_and(is_alike)
}
