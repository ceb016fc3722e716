//! From the text of an older MLIR to that of MLIR 22.

use std::sync::Arc;

use rappel_core::prelude::*;
use rappel_core::source::Source;

use super::read;
use crate::Compiler;

/// The file's new bytes, or `None` if it is sound as it is.
pub fn upgrade(compiler: &Compiler, source: &Arc<Source>) -> Result<Option<Vec<u8>>> {
    let (ctx, stated) = (compiler.context(), compiler.era.stated);
    if source.is_bytecode() {
        return rappel_bytecode::upgrade(ctx, source, stated);
    }
    match rappel_legacy::upgrade(ctx, source, stated) {
        Some(Err(_)) if stated.is_none() && read(ctx, source).is_ok() => Ok(None),
        Some(upgraded) => Ok(Some(upgraded?).filter(|new| *new != as_saved(source))),
        None => read(ctx, source).map(|_| None),
    }
}

/// All of the file's bytes.
pub fn as_saved(source: &Source) -> Vec<u8> {
    [source.byte_order_mark(), source.text()].concat()
}
