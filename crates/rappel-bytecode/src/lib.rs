//! MLIR's bytecode, read and written in each of its versions.
//!
//! A file is a set of sections: strings, op names, a table of types and attributes, properties, resources, and the ops,
//! which name all the rest by number. The [reader](read()) decodes an entry of a table when it is first used, on
//! whichever thread that is. A function's body has its length, so it stays a stub until the module loads it.
//!
//! A [`Loc`](rappel_core::ir::Loc) holds the offset at which the op names its location, and that location unless it is
//! only a [position](Source::position).

#![deny(missing_docs)]

mod changes;
mod dating;
mod format;
mod layout;
mod llvm;
mod older;
mod producer;
mod read;
mod write;

use std::sync::Arc;

use rappel_core::prelude::*;
use rappel_core::source::Source;
use rappel_core::verify::verify_module;
use rappel_legacy::Version;

use self::dating::Dating;
pub use self::format::VERSION;
use self::producer::{CURRENT_RELEASE, Producer};
use self::read::{File, byte};
pub use self::write::write;

/// Reads a file of any release. Functions may be unread, and the module may not be verified.
pub fn read(ctx: &Context, source: &Arc<Source>) -> Result<Module> {
    read_as(ctx, source, Producer::of(source, None)?)
}

/// Reads and checks the whole of a file. A `stated` release counts for more than the one that the file names.
pub fn read_verified(ctx: &Context, source: &Arc<Source>, stated: Option<Version>) -> Result<Module> {
    let producer = Producer::of(source, stated)?;
    let module = read_as(ctx, source, producer)?;
    if producer.may_be_older() { Ok(module) } else { verified(ctx, module) }
}

/// The file as MLIR 22 has it, or `None` if it is sound and says that it is of that release.
pub fn upgrade(ctx: &Context, source: &Arc<Source>, stated: Option<Version>) -> Result<Option<Vec<u8>>> {
    let (module, mut bytes) = (read_verified(ctx, source, stated)?, Vec::new());
    let is_current =
        |stated| Producer::of(source, stated).map(|it| it.releases() == (CURRENT_RELEASE..=CURRENT_RELEASE));
    if is_current(None)? && is_current(stated)? {
        return Ok(None);
    }
    write(ctx, &module, VERSION, &mut bytes).map(|()| Some(bytes))
}

/// A module that may be an old one is verified, since that is how it shows.
fn read_as(ctx: &Context, source: &Arc<Source>, producer: Producer) -> Result<Module> {
    let dating = Arc::new(Dating::new(producer));
    if producer.may_be_older() {
        return older::read(ctx, source, &dating);
    }
    let file = File::open(ctx, None, source, &dating)?;
    // A new group of operands would pass for the next one, and no such file has shown which are new.
    if let Some(later) = producer.later_release().filter(|_| file.has_openmp(ctx)) {
        bail!(at byte(0), "the OpenMP ops in bytecode of MLIR {later} are not supported; have its producer write text");
    }
    file.module(ctx).map_err(|error| producer.explain(error))
}

fn verified(ctx: &Context, mut module: Module) -> Result<Module> {
    // In this order, each function is checked while it is in the cache.
    verify_module(ctx, &module)?;
    module.parse_functions(ctx).map(|()| module)
}
