//! The flags that choose a machine.

use std::sync::Mutex;

use clap::builder::TypedValueParser;
use clap::{Args, ValueEnum};

use super::report;
use crate::{Backend, Level, Options};

#[derive(Args)]
#[command(next_help_heading = "Code generation")]
pub struct Target {
    /// The target's triple, such as aarch64-linux-gnu. It gives the data layout, and so the width of `index`
    /// [default: the module's, else this machine's]
    #[arg(long = "target", value_name = "TRIPLE", conflicts_with = "data_layout")]
    triple: Option<String>,
    /// The processor, such as skylake, or `native` [default: the target's baseline]
    #[arg(long, value_name = "NAME")]
    cpu: Option<String>,
    #[command(flatten)]
    effort: Effort,
}

#[derive(Args)]
pub struct Effort {
    /// How hard to optimise, from 0 to 3 [default: 0, or what a GPU module's target says]
    #[arg(short = 'O', value_name = "LEVEL", value_parser = clap::value_parser!(u8).range(0..=3).try_map(Level::try_from))]
    level: Option<Level>,
    /// What makes the machine code
    #[arg(long, value_name = "WHICH", default_value = "auto")]
    backend: BackendName,
}

#[derive(Clone, Copy, ValueEnum)]
enum BackendName {
    /// Rappel's own at -O0 on x86-64 Linux, unless the module needs more, and else LLVM
    Auto,
    /// Rappel's own, which is for x86-64 Linux, needs no libLLVM and does not optimise
    Rappel,
    /// libLLVM
    Llvm,
}

impl Effort {
    pub fn added_to(&self, options: Options) -> Options {
        let backend = match self.backend {
            BackendName::Auto => Backend::Auto,
            BackendName::Rappel => Backend::Rappel,
            BackendName::Llvm => Backend::Llvm,
        };
        Options { level: self.level, backend, on_note: Some(note_once), ..options }
    }
}

/// Each part of a split input may give the same note.
fn note_once(message: &str) {
    static LAST: Mutex<String> = Mutex::new(String::new());
    if LAST.lock().is_ok_and(|mut last| std::mem::replace(&mut *last, message.into()) != message) {
        report::general_note(message);
    }
}

impl Target {
    pub fn added_to(&self, options: Options) -> Options {
        Options { target_triple: self.triple.clone(), cpu: self.cpu.clone(), ..self.effort.added_to(options) }
    }
}
