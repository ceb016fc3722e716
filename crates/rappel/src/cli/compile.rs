//! `rappel compile`.

use std::io::Write;
use std::path::Path;
use std::sync::Arc;

use clap::{Args, ValueEnum};
use rappel_core::diagnostic::Result;
use rappel_core::source::Source;
use rappel_exec::{Format, Module};
use rappel_llvm::Purpose;

use super::abi::Abi;
use super::era::Era;
use super::failure::{Failure, Outcome};
use super::printing::Printing;
use super::session::{Input, Output, SPLIT_MARKER};
use super::stages::Stages;
use super::target::{Target, load_llvm};
use super::usage::NO_BYTECODE;
use crate::Compiler;
use crate::c_header;
use crate::pipeline::{self, Backend, Device, Made, Nested, Options, Stage};

const LINKING: &str = "A program that prints, or copies between strided memrefs, calls a small runtime. Link it with \
librappel_rt.a, which `cargo build --release -p rappel-runtime-libs` makes in Rappel's source tree, or with MLIR's \
libmlir_c_runner_utils and libmlir_runner_utils. Add -lm for math.";

#[derive(Args)]
#[command(after_help = LINKING)]
pub struct Compile {
    #[command(flatten)]
    input: Input,
    #[command(flatten)]
    output: Output,
    /// What to write [default: by OUTPUT's extension, or else llvm]
    #[arg(long, value_name = "KIND")]
    emit: Option<Emit>,
    /// Compile the nested module of this name, such as a gpu.module, for its #nvvm.target
    #[arg(long, value_name = "NAME")]
    module: Option<String>,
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

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Emit {
    /// LLVM IR as text (.ll)
    Llvm,
    /// MLIR in the llvm dialect (.mlir)
    Mlir,
    /// LLVM bitcode (.bc)
    Bc,
    /// Assembly (.s)
    Asm,
    /// A position-independent object file (.o)
    Obj,
    /// Descriptor structs and prototypes for C and C++ (.h)
    CHeader,
}

/// The extensions of what only a linker or an archiver makes, but for shared libraries.
const LINKED: [&str; 8] = ["a", "lib", "exe", "elf", "wasm", "cubin", "fatbin", "hsaco"];

/// Whether a loader would take the file for a shared library, as it does `libm.so.6`.
fn is_shared_library(output: &Path) -> bool {
    let name = output.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
    let unversioned = name.trim_end_matches(|c: char| c.is_ascii_digit() || c == '.');
    [".so", ".dylib", ".dll", ".pyd"].iter().any(|extension| unversioned.ends_with(extension))
}

fn needs_linking(output: &Path, what: &str, example: &str) -> Failure {
    Failure::new(format_args!(
        "{} is the name of {what}, which needs linking; write an object file with `-o NAME.o`, and then run {example}",
        output.display()
    ))
}

impl Emit {
    fn chosen(stated: Option<Self>, output: &Path) -> Outcome<Self> {
        if is_shared_library(output) {
            return Err(needs_linking(output, "a shared library", "`cc -shared NAME.o`"));
        }
        stated.map_or_else(|| Self::suiting(output), Ok)
    }

    fn suiting(output: &Path) -> Outcome<Self> {
        let extension = output.extension().map(|extension| extension.to_string_lossy().to_lowercase());
        if extension.as_deref().is_some_and(|extension| LINKED.contains(&extension)) || output.ends_with("a.out") {
            return Err(needs_linking(output, "a program or an archive", "a linker or `ar`"));
        }
        Ok(match extension.as_deref() {
            Some("mlir") => Self::Mlir,
            Some("mlirbc") => return Err(Failure::new(NO_BYTECODE)),
            Some("bc") => Self::Bc,
            Some("s" | "asm" | "ptx") => Self::Asm,
            Some("o" | "obj") => Self::Obj,
            Some("h" | "hpp") => Self::CHeader,
            _ => Self::Llvm,
        })
    }
}

impl Compile {
    pub fn execute(&self, compiler: Compiler) -> Outcome {
        let emit = Emit::chosen(self.emit, &self.output.path)?;
        let format = match emit {
            Emit::Llvm => self.target.changes_ir().then_some(Format::Text),
            Emit::Bc => Some(Format::Bitcode),
            Emit::Asm => Some(Format::Assembly),
            Emit::Obj => Some(Format::Object),
            Emit::Mlir | Emit::CHeader => None,
        };
        let purpose = match format {
            Some(_) => Purpose::Code,
            None if emit == Emit::Llvm => Purpose::Text,
            None => Purpose::Description,
        };
        let backend = match self.target.effort.backend() {
            chosen if emit == Emit::Obj => chosen,
            Backend::Rappel => {
                return Err(Failure::new("Rappel's back end writes only object files: add `--emit obj`"));
            }
            _ => Backend::Llvm,
        };
        let options =
            Options { module: self.module.clone(), purpose, backend, ..self.target.added_to(self.abi.options()) };
        self.target.check(format.is_some() && backend == Backend::Llvm)?;
        let marker = if emit == Emit::Mlir { SPLIT_MARKER } else { "" };
        self.input.process(self.era.apply_to(compiler).ignoring_foreign_attributes(), |compiler, source| {
            self.output.fill(compiler, source, marker, |compiler, part, out| {
                self.stages.watch(compiler.context(), &self.printing, &options, |options| match format {
                    Some(format) => self.through_back_end(compiler, part, options, format, out),
                    None if emit == Emit::Llvm => {
                        pipeline::compile(compiler, part, options, out).map_err(Failure::within(compiler, part))
                    }
                    None => {
                        let text =
                            self.describe(compiler, part, options, emit).map_err(Failure::within(compiler, part))?;
                        options.watching(|watch| watch.lap(Stage::Write));
                        out.write_all(&text).map_err(Failure::new)
                    }
                })
            })
        })
    }

    fn through_back_end(
        &self,
        compiler: &Compiler,
        source: &Arc<Source>,
        options: &Options,
        format: Format,
        out: &mut dyn Write,
    ) -> Outcome {
        let made = compile_for_device(compiler, source, options, out);
        let (Made::Ir(ir), device) = made.map_err(Failure::within(compiler, source))? else { return Ok(()) };
        load_llvm()?;
        let module = Module::parse(&ir)?;
        drop(ir);
        let machine = self.target.machine(module.triple().as_deref(), device.as_ref())?;
        let made = machine.emit(module, format)?;
        options.watching(|watch| watch.lap(Stage::Llvm));
        out.write_all(&made).map_err(Failure::new)
    }

    /// The header, or the lowered MLIR.
    fn describe(&self, compiler: &Compiler, source: &Arc<Source>, options: &Options, emit: Emit) -> Result<Vec<u8>> {
        let ctx = compiler.context();
        let (mut module, mut options) = (pipeline::read_any(compiler, source)?, options.clone());
        if let Some(name) = &self.module {
            Nested { module, options, .. } = Nested::find(ctx, &module, name, &options)?;
        }
        options.watching(|watch| watch.made(ctx, Stage::Parse, &module));
        let lowering = options.lowering(module.root(ctx))?;
        if emit == Emit::CHeader {
            let outline = pipeline::outline(compiler, &module, &options)?;
            return Ok(c_header::of(ctx, outline.as_ref().unwrap_or(&module), &lowering).into_bytes());
        }
        let mut lowered = pipeline::lower(compiler, &module, &options)?;
        let (target, is_named) = (&lowering.target, options.target_triple.is_some());
        let layout = (is_named || options.data_layout.is_some()).then(|| target.layout.as_str());
        for (name, text) in
            [("llvm.data_layout", layout), ("llvm.target_triple", is_named.then(|| target.triple.as_str()))]
        {
            if let Some(text) = text {
                lowered.top.set_discardable_attr(ctx, lowered.op, ctx.named(name, ctx.string(text)));
            }
        }
        options.watching(|watch| watch.made(ctx, Stage::Lower, &lowered));
        // Only export can tell that each op which is left has a place in LLVM IR.
        let unwatched = Options { on_left_out: None, watch: None, ..options.clone() };
        pipeline::export(compiler, &lowered, &unwatched, &mut std::io::sink())?;
        options.watching(|watch| watch.lap(Stage::Export));
        Ok(self.printing.print(ctx, &lowered))
    }
}

/// Also gives the device that the code is for, if a nested module names one.
fn compile_for_device(
    compiler: &Compiler,
    source: &Arc<Source>,
    options: &Options,
    out: &mut dyn Write,
) -> Result<(Made, Option<Device>)> {
    let Some(name) = &options.module else {
        return pipeline::compile_code(compiler, source, options, out).map(|compiled| (compiled.made, None));
    };
    let ctx = compiler.context();
    let nested = Nested::find(ctx, &pipeline::read_any(compiler, source)?, name, options)?;
    pipeline::compile_module_code(compiler, &nested.module, &nested.options, out)
        .map(|compiled| (compiled.made, nested.device))
}
