//! How the commands meet a file of an older MLIR.

use std::sync::Arc;

use clap::Args;
use rappel_core::diagnostic::Error;
use rappel_core::ir::{Context, Loc};
use rappel_core::source::Source;
use rappel_legacy::Version;

use super::{Identity, report};
use crate::{Compiler, Note, pipeline};

#[derive(Args)]
#[command(next_help_heading = "Older MLIR")]
pub struct Era {
    /// The release that wrote the input, where its meaning has changed: 9 to 22, or the year 2019 or 2020
    #[arg(long, value_name = "N")]
    mlir_version: Option<Version>,
}

impl Era {
    /// Makes the compiler read old files as the flag says, and tell of each.
    pub fn apply_to(&self, mut compiler: Compiler) -> Compiler {
        compiler.era =
            pipeline::Era { stated: self.mlir_version.or(compiler.era.stated), on_old: Some(note_old_syntax) };
        compiler
    }
}

fn note_old_syntax(source: &Source, first_spelling: Loc) {
    let note = format!(
        "this file is in the syntax of an older MLIR, and `{} upgrade` rewrites it; it gets MLIR 22's ABI, which may \
         not be that of its time (in 2019 a memref was passed by a pointer to its descriptor)",
        Identity::current().name
    );
    report::note(&Note::at(source, first_spelling, note));
}

/// If the file is an old one, keeps the first error of a strict command and adds a note to it.
pub fn point_to_upgrade(ctx: &Context, source: &Arc<Source>, errors: Error) -> Error {
    let Some(old) = (!source.is_bytecode()).then(|| rappel_legacy::read(ctx, source, None)).flatten() else {
        return errors;
    };
    let name = Identity::current().name;
    let note = format!("this is a spelling of an older MLIR; `{name} upgrade` rewrites the file");
    errors.alone().note(old.first_spelling, note)
}
