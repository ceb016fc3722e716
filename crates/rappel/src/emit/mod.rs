//! From a file, bytes or a module to any kind of output. `rappel compile` is a thin layer on this.

mod job;
mod kind;
mod link;
mod linkage;
mod runtime;

use std::io::Write;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use rappel_core::ir::Module;
use rappel_core::source::Source;

pub use self::job::Job;
pub use self::kind::{Emit, KINDS};
pub use self::runtime::runtime_library;
use crate::files::{input, output};
use crate::pipeline::Given;
use crate::{Compiler, Diagnostic, Options};

/// What is compiled: text or bytecode in memory or in a file, or a `&Module`.
///
/// Text is streamed: a few functions at a time go through all stages and are then dropped. That takes less time and
/// much less memory than to [parse](Compiler::parse) it first.
#[derive(Clone)]
pub struct Input<'a>(Origin<'a>);

#[derive(Clone)]
enum Origin<'a> {
    Bytes(Arc<Source>),
    File(PathBuf),
    Module(&'a Module),
}

impl Input<'_> {
    /// Text or bytecode. `name` is for errors and line tables.
    pub fn bytes(name: &str, bytes: impl Into<Vec<u8>>) -> Self {
        Self(Origin::Bytes(Arc::new(Source::new(name, bytes.into()))))
    }

    /// A file of text or bytecode. It is mapped into memory while it is compiled, and must not change meanwhile: as with
    /// any mapping, to cut it short raises `SIGBUS`.
    pub fn file(path: impl AsRef<Path>) -> Self {
        Self(Origin::File(path.as_ref().into()))
    }
}

impl<'a> From<&'a Module> for Input<'a> {
    fn from(module: &'a Module) -> Self {
        Self(Origin::Module(module))
    }
}

impl Compiler {
    /// Compiles the input, and gives the bytes of the output.
    pub fn emit<'a>(&self, input: impl Into<Input<'a>>, kind: Emit, options: &Options) -> Result<Vec<u8>, Diagnostic> {
        let mut bytes = Vec::new();
        self.emit_to(input, kind, options, &mut bytes).map(|()| bytes)
    }

    /// As [`Compiler::emit`], into a writer. Nothing is written unless the input is sound.
    pub fn emit_to<'a>(
        &self,
        input: impl Into<Input<'a>>,
        kind: Emit,
        options: &Options,
        out: &mut (dyn Write + Send),
    ) -> Result<(), Diagnostic> {
        let job = Job::new(kind, options)?;
        self.with_input(input.into(), |given| job.run(self, given, out))
    }

    /// As [`Compiler::emit`], into a file. That gets its name only when it is whole, so a failure leaves an older one as
    /// it was. As for the command, `-` is standard output.
    pub fn emit_to_file<'a>(
        &self,
        input: impl Into<Input<'a>>,
        kind: Emit,
        options: &Options,
        path: impl AsRef<Path>,
    ) -> Result<(), Diagnostic> {
        let path = path.as_ref();
        let job = Job::new(kind.check_name(path)?, options)?;
        self.with_input(input.into(), |given| {
            output::write_with(path, job.nature(), |out| job.run(self, given, out))
                .map_err(|error| Diagnostic::new(output::complaint(path, &error)))?
        })
    }

    /// The module as it is, in bytecode. The `version` of the format is from 0 to 6, which is the default.
    pub fn to_bytecode(&self, module: &Module, version: Option<u8>) -> Result<Vec<u8>, Diagnostic> {
        let (mut bytes, version) = (Vec::new(), version.unwrap_or(rappel_bytecode::VERSION));
        self.verify(module)?;
        self.work_on(&module.source, || rappel_bytecode::write(&self.ctx, module, version, &mut bytes)).map(|()| bytes)
    }

    /// Calls `work` on the compiler's threads.
    fn with_input(
        &self,
        input: Input,
        work: impl FnOnce(Given) -> Result<(), Diagnostic> + Send,
    ) -> Result<(), Diagnostic> {
        let source = match input.0 {
            Origin::Bytes(source) => source,
            Origin::File(path) => input::map_text(&path)?,
            Origin::Module(module) => {
                return self.check_structure(module).and_then(|()| self.on_threads(|| work(Given::Module(module))));
            }
        };
        self.on_threads(|| work(Given::Source(&self.as_read(source))))
    }
}
