//! Files that an older MLIR may have written.
//!
//! Most of their ops differ from today's only in lacking a property, and are read as they are. Otherwise the file is
//! spelled in the generic form, with no dialect known, and goes to the reader of older text.

use std::sync::Arc;

use rappel_core::prelude::*;
use rappel_core::source::Source;
use rappel_core::text::{PrintOptions, print_module};
use rappel_core::verify::verify_module;
use rappel_legacy::Version;

use crate::changes::LAST_WITH_OLD_OPENMP;
use crate::producer::CURRENT_RELEASE;
use crate::read::{File, byte};

/// The ops whose kinds had other numbers.
const RENUMBERED: [&[u8]; 2] = [b"memref.atomic_rmw", b"affine.parallel"];

pub fn read(ctx: &Context, file: &Arc<File>) -> Result<Module> {
    let as_it_is = || crate::verified(ctx, file.module(ctx)?);
    let release = file.producer.release.filter(|&release| release < CURRENT_RELEASE);
    if release.is_some_and(|release| release <= LAST_WITH_OLD_OPENMP) {
        let has_openmp = file.op_names(ctx).any(|name| name.starts_with(b"omp."));
        ensure!(!has_openmp, at byte(0), "the OpenMP ops in bytecode of MLIR {LAST_WITH_OLD_OPENMP} and before are not supported");
    }
    // These might pass for current ones, with another meaning or none.
    let is_doubtful =
        |name: &[u8]| ctx.op_def(name).is_none() || name.starts_with(b"llvm.") || RENUMBERED.contains(&name);
    let refusal = match release.is_some() && file.op_names(ctx).any(is_doubtful) {
        true => None,
        false => match as_it_is() {
            Ok(module) => return Ok(module),
            Err(refusal) => Some(refusal),
        },
    };
    let text = match as_text(ctx, file) {
        Ok(text) => Arc::new(Source::new(file.source.name(), text)),
        Err(error) => return Err(refusal.or_else(|| as_it_is().err()).unwrap_or(error)),
    };
    let Some(old) = rappel_legacy::read(ctx, &text, release.map(Version::nearest)) else {
        return refusal.map_or_else(as_it_is, Err);
    };
    let mut module = old.module.map_err(|errors| errors.map_each(out_of_the_text))?;
    module.top.locs_mut().for_each(|loc| *loc = only_spelled(*loc));
    module.source = file.source.clone();
    Ok(module)
}

fn as_text(ctx: &Context, file: &File) -> Result<Vec<u8>> {
    let mut bare = Context::default();
    (bare.allow_unregistered, bare.allow_foreign_attributes) = (true, ctx.allow_foreign_attributes);
    let module = Arc::new(File::open(&bare, Some(ctx), &file.source, file.producer)?).module(&bare)?;
    verify_module(&bare, &module)?;
    Ok(print_module(&bare, &module, PrintOptions { generic: true, locations: true, ..default() }))
}

/// An offset into a text that the user never sees is of no use.
fn only_spelled(loc: Loc) -> Loc {
    let mut kept = Loc::UNKNOWN;
    kept.spelled = loc.spelled;
    kept
}

fn out_of_the_text(error: Error) -> Error {
    let moved = Error::new(error.message()).at(only_spelled(error.loc()));
    error.notes().iter().fold(moved, |moved, (loc, note)| moved.note(only_spelled(*loc), note))
}
