//! Reads MLIR as it was written from late 2019 on, and gives a plain MLIR 22 module, or the same text as MLIR 22.
//!
//! The reader is the ordinary parser with [hooks](rappel_core::text::Hooks) set. It reads in order, and twice if
//! something depends on what the rest of the file says. Offsets in the module point into the old text.

#![deny(missing_docs)]

mod attributes;
mod era;
mod finish;
mod llvm_strings;
mod metadata;
mod ops;
mod reader;
mod rewrite;
mod types;

use std::sync::Arc;

pub use era::Version;
use rappel_core::prelude::*;
use rappel_core::source::Source;
use rappel_core::text::parse_module_with;
use rappel_core::verify::verify_module;
use reader::Reader;

/// What came of reading a file as an old one.
pub struct Old {
    /// The first spelling that MLIR 22 does not have. Unknown if there is none, and only the stated version tells.
    pub first_spelling: Loc,
    /// Verified.
    pub module: Result<Module>,
}

/// Reads a file of the `stated` version, or of any. `None` if nothing says that the file is old.
pub fn read(ctx: &Context, source: &Arc<Source>, stated: Option<Version>) -> Option<Old> {
    read_if_old(ctx, source, Reader::new(stated, false)).map(|(old, _)| old)
}

/// Reads a file whose text has the meaning of this release. It may have old spellings even if that is the current one.
pub fn read_release(ctx: &Context, source: &Arc<Source>, release: u32) -> Old {
    let reader = Reader::new(Some(Version(release)), false);
    conclude(ctx, source, read_once(ctx, source, &reader), reader).0
}

/// The text of an old file as MLIR 22, with its comments and with all that needs no change. `None` as for [`read`].
pub fn upgrade(ctx: &Context, source: &Arc<Source>, stated: Option<Version>) -> Option<Result<Vec<u8>>> {
    let (old, Reader { era, transcript, .. }) = read_if_old(ctx, source, Reader::new(stated, true))?;
    let transcript = transcript.expect("it was asked for").into_inner();
    Some(old.module.and_then(|module| rewrite::rewrite(ctx, &module, transcript, &era.reshaped.borrow())))
}

fn read_if_old(ctx: &Context, source: &Arc<Source>, reader: Reader) -> Option<(Old, Reader)> {
    let stated = reader.era.stated;
    if stated == Some(Version::CURRENT) {
        return None;
    }
    let module = read_once(ctx, source, &reader);
    (stated.is_some() || reader.era.first_spelling().is_some()).then(|| conclude(ctx, source, module, reader))
}

/// What follows the first reading.
fn conclude(ctx: &Context, source: &Arc<Source>, mut module: Result<Module>, mut reader: Reader) -> (Old, Reader) {
    if module.is_ok() && reader.must_read_again.get() {
        reader = reader.knowing_the_file();
        module = read_once(ctx, source, &reader);
    }
    let module = module.and_then(|module| verify_module(ctx, &module).map(|()| module));
    let first_spelling = reader.era.first_spelling().unwrap_or(Loc::UNKNOWN);
    let module = module.map_err(|error| error.map_each(|error| reader.respell(error)));
    (Old { first_spelling, module }, reader)
}

fn read_once(ctx: &Context, source: &Arc<Source>, reader: &Reader) -> Result<Module> {
    let mut module = parse_module_with(ctx, source.clone(), reader)?;
    finish::finish(reader, ctx, &mut module.top)?;
    Ok(module)
}
