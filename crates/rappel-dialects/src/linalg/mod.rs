//! The `linalg` dialect: nests of loops over tensors or memrefs, each told as one op.
//!
//! Most of its ops are *structured*: they have inputs, outputs, a map from the loops to each operand's indices, and a
//! body that computes one element. The named ones differ from `linalg.generic` only in how they spell these, so code
//! that works on them reads a [`Structured`] and names no op.

mod bodies;
mod composite;
mod contractions;
mod enums;
mod formula;
mod generic;
mod named;
mod packing;
mod primitives;
mod rules;
mod syntax;
mod view;

use rappel_core::prelude::*;

pub use bodies::{converting_body, named_body};
pub use composite::{Softmax, WinogradFilterTransform, WinogradInputTransform, WinogradOutputTransform};
pub use contractions::{BatchMatmul, BatchReduceMatmul, Contract, Matmul};
pub use enums::{BinaryFn, ElementwiseKind, IteratorType, TernaryFn, TypeFn, UnaryFn, WinogradSize};
pub use generic::{Elementwise, Generic, Index, Yield};
pub use named::*;
pub use packing::{Pack, Packing, Unpack};
pub use primitives::{Broadcast, Map, Reduce, Transpose};
pub use view::{
    Iterators, Maps, Structured, element_of, is_structured, iterators_for, needed_operands, projection, shape_of,
};

/// The dialect's declarations.
pub static DIALECT: Dialect = Dialect {
    name: "linalg",
    ops: &[generic::OPS, primitives::OPS, contractions::OPS, named::OPS, packing::OPS, composite::OPS],
    attributes: &[&[
        BinaryFn::ATTRIBUTE,
        ElementwiseKind::ATTRIBUTE,
        IteratorType::ATTRIBUTE,
        TernaryFn::ATTRIBUTE,
        TypeFn::ATTRIBUTE,
        UnaryFn::ATTRIBUTE,
    ]],
    verify_attribute: Some(|cx, entry| {
        let name = entry.name.text(cx.ctx);
        ensure!(name == MEMOIZED_MAPS, "the linalg dialect has no attribute `{name}`");
        Ok(())
    }),
    ..Dialect::EMPTY
};

/// Where MLIR keeps the maps of a named op. Rappel prints it as MLIR does, and never reads it.
pub const MEMOIZED_MAPS: &str = "linalg.memoized_indexing_maps";

/// As [`ops!`], for structured ops, with the clauses that they all share.
macro_rules! structured_ops {
    ($($($(#[doc = $doc:literal])* $op:ident $(<$lifetime:lifetime>)? = $name:literal),+ {
        operands { $inputs:ident $([$input_arity:tt])? : $input_rule:ident, $outputs:ident $([$output_arity:tt])? : $output_rule:ident }
        $(attrs $attrs:tt)?
        results { results[*]: $result_rule:ident }
        $(traits [$trait:ident])?
        syntax $syntax:tt
        $(result_name $result_name:ident)?
        $(argument_name $argument_name:ident)?
        $(implied_attr $implied_attr:ident)?
        $(verify $verify:ident)?
    })* $(; $($others:tt)*)?) => {
        use $crate::linalg::rules::{check_structured, has_static_tensors};

        ops! {
            $($($(#[doc = $doc])* $op $(<$lifetime>)? = $name),+ {
                operands { $inputs $([$input_arity])? : $input_rule, $outputs $([$output_arity])? : $output_rule }
                $(attrs $attrs)?
                results { results[*]: $result_rule }
                regions { body }
                traits [RecursiveEffects $(, $trait)?]
                effects [Read($inputs), Read($outputs), Write($outputs)]
                speculatable if has_static_tensors
                aliases { results: Updates($outputs) }
                flow Repeatedly []
                terminator Yield
                syntax $syntax
                $(result_name $result_name)?
                $(argument_name $argument_name)?
                $(implied_attr $implied_attr)?
                $(verify $verify)?
                verify_regions check_structured
            })*
            $($($others)*)?
        }
    };
}
use structured_ops;
