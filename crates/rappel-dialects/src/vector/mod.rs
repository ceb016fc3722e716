//! The `vector` dialect: values of many lanes, in any number of dimensions.

mod contract;
mod elements;
mod masks;
mod memory;
mod reductions;
mod shapes;
mod transfer;
mod types;

use rappel_core::prelude::*;

pub use contract::{Contract, IteratorType};
pub use elements::{
    Broadcast, Extract, FromElements, Insert, POISON_INDEX, Print, Punctuation, Step, ToElements, Vscale,
};
pub use masks::{ConstantMask, CreateMask, Mask, Yield};
pub use memory::{CompressStore, ExpandLoad, Gather, Load, MaskedLoad, MaskedStore, Scatter, Store, TypeCast};
pub use reductions::{CombiningKind, Fma, MultiReduction, OuterProduct, Reduction, Scan};
pub use shapes::{
    Bitcast, Deinterleave, ExtractStridedSlice, InsertStridedSlice, Interleave, ScalableExtract, ScalableInsert,
    ShapeCast, Shuffle, Transpose,
};
pub use transfer::{TransferRead, TransferWrite, mask_dimensions};
pub use types::{Dimension, dimensions, integers, vector_of, vector_with};

/// The dialect's declarations.
pub static DIALECT: Dialect = Dialect {
    name: "vector",
    ops: &[contract::OPS, elements::OPS, masks::OPS, memory::OPS, reductions::OPS, shapes::OPS, transfer::OPS],
    attributes: &[&[CombiningKind::ATTRIBUTE, IteratorType::ATTRIBUTE, Punctuation::ATTRIBUTE]],
    ..Dialect::EMPTY
};
