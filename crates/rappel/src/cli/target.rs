//! The flags that choose a machine.

use clap::builder::TypedValueParser;
use clap::{Args, ValueEnum};
use rappel_llvm::Triple;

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
    /// The architecture, such as aarch64, in place of that of --target or else of this machine's triple
    #[arg(long, value_name = "NAME", conflicts_with = "data_layout")]
    march: Option<String>,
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
    /// Features to add to the processor's and to take from them, such as +avx2,-fma
    #[arg(long, value_name = "FEATURES", value_delimiter = ',', allow_hyphen_values = true)]
    mattr: Vec<String>,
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
        Options { level: self.level, backend, features: self.mattr.clone(), ..options }
    }
}

impl Target {
    pub fn added_to(&self, options: Options) -> Options {
        let triple = self.march.as_ref().map(|name| with_architecture(self.triple.as_deref(), name));
        Options {
            target_triple: triple.or(self.triple.clone()),
            cpu: self.cpu.clone(),
            ..self.effort.added_to(options)
        }
    }
}

/// A triple, or else this machine's, with the architecture that `--march` names.
pub fn with_architecture(triple: Option<&str>, name: &str) -> String {
    let triple = triple.map_or_else(Triple::host, Triple::new);
    // Where llc's name is not that of a triple.
    let name = match name {
        "x86-64" => "x86_64",
        "x86" => "i386",
        other => other,
    };
    format!("{name}{}", &triple.as_str()[triple.arch_name().len()..])
}
