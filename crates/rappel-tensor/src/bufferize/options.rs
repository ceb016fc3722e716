//! How bufferization under `opt` may differ from that for compiling.

use rappel_core::prelude::*;

/// The layouts of the memrefs that stand for tensors at some border.
#[derive(Clone, Copy, PartialEq, Eq, Default)]
pub enum Layout {
    #[default]
    Identity,
    /// Any offset and strides.
    Dynamic,
    /// As `Dynamic`, but a function that is defined here gives the identity.
    Inferred,
}

#[derive(Default)]
pub struct Options {
    /// Whether no tensor may remain, and buffers are freed. Otherwise later passes see to both.
    pub owns_buffers: bool,
    /// Whether functions take and give memrefs.
    pub boundaries: bool,
    pub boundary_layout: Layout,
    pub foreign_layout: Layout,
    /// Whether public functions take any offset and strides.
    pub honours_strides: bool,
    pub allows_unknown_ops: bool,
    /// Those whose ops change. None means all.
    pub dialects: Vec<String>,
    pub alignment: Option<i64>,
    pub always_copies: bool,
    /// The functions in which every write goes to a copy.
    pub copying_functions: Vec<String>,
    pub encoding_is_space: bool,
    pub must_infer_space: bool,
}

impl Options {
    pub fn covers(&self, def: &OpDef) -> bool {
        self.dialects.is_empty() || self.dialects.iter().any(|dialect| dialect == def.dialect())
    }

    pub fn always_copies_in(&self, function: OpRef) -> bool {
        let is_named = |name: Name| self.copying_functions.iter().any(|listed| name.is(function.ctx, listed));
        self.always_copies || function.symbol_name().is_some_and(is_named)
    }
}
