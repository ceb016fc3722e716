//! `rappel compile`.

use std::path::PathBuf;

use clap::Args;
use clap::builder::{PossibleValue, PossibleValuesParser, TypedValueParser};

use super::abi::Abi;
use super::era::Era;
use super::failure::Outcome;
use super::input::Input;
use super::output::{Output, SPLIT_MARKER};
use super::printing::Printing;
use super::stages::Stages;
use super::target::Target;
use crate::emit::{Job, KINDS};
use crate::pipeline::Given;
use crate::{Compiler, Emit, Options};

const LINKING: &str = "Code that prints, or copies between strided memrefs, calls a small runtime. A program and a shared \
library get it by themselves. For an object file, the `runtime` command writes it as librappel_rt.a. The linker is the C \
compiler that CC names, or else cc.";

#[derive(Args)]
#[command(after_help = LINKING)]
pub struct Compile {
    #[command(flatten)]
    input: Input,
    #[command(flatten)]
    output: Output,
    /// What to write [default: by OUTPUT's extension, exe for a file that has none, or else llvm]
    #[arg(long, value_name = "KIND", value_parser = kinds())]
    emit: Option<Emit>,
    /// Compile the nested module of this name, such as a gpu.module, for its #nvvm.target
    #[arg(long, value_name = "NAME")]
    module: Option<String>,
    /// Link a program or a shared library with libNAME
    #[arg(short = 'l', value_name = "NAME", value_parser = clap::builder::NonEmptyStringValueParser::new())]
    libraries: Vec<String>,
    /// Look for libraries in this folder first
    #[arg(short = 'L', value_name = "FOLDER")]
    library_paths: Vec<PathBuf>,
    #[command(flatten)]
    abi: Abi,
    #[command(flatten)]
    target: Target,
    #[command(flatten)]
    printing: Printing,
    #[command(flatten)]
    stages: Stages,
    #[command(flatten)]
    era: Era,
}

fn kinds() -> impl TypedValueParser<Value = Emit> {
    let values = KINDS.iter().map(|&(_, name, _, help)| PossibleValue::new(name).help(help));
    PossibleValuesParser::new(values).try_map(|name| name.parse::<Emit>())
}

impl Compile {
    pub fn execute(&self, compiler: Compiler) -> Outcome {
        let path = &self.output.path;
        let kind = self.emit.map_or_else(|| Emit::for_path(path), |kind| kind.check_name(path))?;
        let options = Options {
            module: self.module.clone(),
            libraries: self.libraries.clone(),
            library_paths: self.library_paths.clone(),
            print: self.printing.options(),
            ..self.target.added_to(self.abi.options())
        };
        let job = Job::new(kind, &options)?;
        let marker = if kind == Emit::Mlir { SPLIT_MARKER } else { "" };
        self.input.process(self.era.apply_to(compiler).allow_foreign_attributes(), |compiler, source| {
            self.output.fill(job.nature(), compiler, source, marker, |compiler, part, out| {
                self.stages.watch(compiler.context(), &self.printing, &job.options, |options| {
                    Ok(Job { options: options.clone(), ..job }.run(compiler, Given::Source(part), out)?)
                })
            })
        })
    }
}
