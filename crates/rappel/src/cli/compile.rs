//! `rappel compile` and `rappel translate`.

use std::io::Write;
use std::path::Path;
use std::sync::Arc;

use clap::{Args, ValueEnum};
use rappel_core::diagnostic::Result;
use rappel_core::source::Source;
use rappel_exec::{Format, Module};
use rappel_llvm::DataLayout;

use super::failure::{Failure, Outcome};
use super::opt::Printing;
use super::session::{Input, Output};
use super::target::{Target, load_llvm};
use super::upgrade::Era;
use crate::Compiler;
use crate::c_header;
use crate::pipeline::{self, Device, Nested, Options};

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
    era: Era,
}

#[derive(Args)]
pub struct Translate {
    #[command(flatten)]
    input: Input,
    #[command(flatten)]
    output: Output,
    /// The one translation that there is
    #[arg(long, required = true)]
    mlir_to_llvmir: bool,
}

#[derive(Args)]
#[command(next_help_heading = "ABI")]
pub struct Abi {
    /// The width of `index` [default: the module's dlti entry, else the pointer width of --data-layout, else 64]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..=64))]
    index_bitwidth: Option<u32>,
    /// LLVM's data layout string
    #[arg(long, value_name = "STRING", value_parser = |text: &str| DataLayout::parse(text).map(|_| text.to_owned()))]
    data_layout: Option<String>,
    /// Pass memrefs as bare pointers. Their shapes and layouts must be static
    #[arg(long)]
    bare_pointers: bool,
    /// Give every function a C wrapper, _mlir_ciface_NAME
    #[arg(long, conflicts_with = "bare_pointers")]
    c_interface: bool,
    /// Run scf.parallel, scf.forall and affine.parallel on threads; link the result with libomp
    #[arg(long)]
    openmp: bool,
    /// Give line tables to the functions that have no debug information
    #[arg(short = 'g', long)]
    line_tables: bool,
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

impl Abi {
    pub fn options(&self) -> Options {
        Options {
            index_width: self.index_bitwidth,
            data_layout: self.data_layout.clone(),
            bare_pointers: self.bare_pointers,
            c_interface: self.c_interface,
            openmp: self.openmp,
            line_tables: self.line_tables,
            ..Options::default()
        }
    }
}

impl Emit {
    fn suiting(output: &Path) -> Outcome<Self> {
        Ok(match output.extension().and_then(|extension| extension.to_str()) {
            Some("mlir") => Self::Mlir,
            Some("mlirbc") => return Err(Failure::new("Rappel writes no MLIR bytecode; name a `.mlir` file for text")),
            Some("bc") => Self::Bc,
            Some("s" | "S" | "asm" | "ptx") => Self::Asm,
            Some("o" | "obj") => Self::Obj,
            Some("h" | "hpp") => Self::CHeader,
            _ => Self::Llvm,
        })
    }
}

impl Compile {
    pub fn execute(&self, compiler: Compiler) -> Outcome {
        let emit = self.emit.map_or_else(|| Emit::suiting(&self.output.path), Ok)?;
        let format = match emit {
            Emit::Llvm => self.target.changes_ir().then_some(Format::Text),
            Emit::Bc => Some(Format::Bitcode),
            Emit::Asm => Some(Format::Assembly),
            Emit::Obj => Some(Format::Object),
            Emit::Mlir | Emit::CHeader => None,
        };
        let mut options = Options { module: self.module.clone(), ..self.abi.options() };
        if self.target.triple.is_some() {
            let machine = self.target.machine(None, None)?;
            (options.target_triple, options.data_layout) = (Some(machine.triple()), Some(machine.data_layout()));
        } else if format.is_some() {
            load_llvm()?;
        }
        self.input.process(compiler.ignoring_foreign_attributes(), |compiler, source| {
            self.output.fill(source, |part, out| match format {
                Some(format) => self.through_llvm(compiler, part, &options, format, out),
                None if emit == Emit::Llvm => {
                    self.era.compile(compiler, part, &options, out).map_err(Failure::within(part))
                }
                None => {
                    let text = self.describe(compiler, part, &options, emit).map_err(Failure::within(part))?;
                    out.write_all(&text).map_err(Failure::new)
                }
            })
        })
    }

    fn through_llvm(
        &self,
        compiler: &Compiler,
        source: &Arc<Source>,
        options: &Options,
        format: Format,
        out: &mut dyn Write,
    ) -> Outcome {
        let mut ir = Vec::new();
        let device =
            compile_for_device(compiler, &self.era, source, options, &mut ir).map_err(Failure::within(source))?;
        let module = Module::parse(&ir)?;
        drop(ir);
        let machine = self.target.machine(module.triple().as_deref(), device.as_ref())?;
        out.write_all(&machine.emit(module, format)?).map_err(Failure::new)
    }

    /// The header, or the lowered MLIR.
    fn describe(&self, compiler: &Compiler, source: &Arc<Source>, options: &Options, emit: Emit) -> Result<Vec<u8>> {
        let ctx = compiler.context();
        let (mut module, mut options) = (self.era.read(ctx, source)?, options.clone());
        if let Some(name) = &self.module {
            Nested { module, options, .. } = Nested::find(ctx, &module, name, &options)?;
        }
        let lowering = options.lowering(module.root(ctx))?;
        if emit == Emit::CHeader {
            return Ok(c_header::of(ctx, &module, &lowering).into_bytes());
        }
        let lowering = rappel_lower::Options { is_final: false, ..lowering };
        let mut lowered = pipeline::convert(ctx, &module, &options.patterns(compiler), &lowering)?;
        for (name, text) in [("llvm.data_layout", &options.data_layout), ("llvm.target_triple", &options.target_triple)]
        {
            if let Some(text) = text {
                lowered.top.set_discardable_attr(ctx, lowered.op, ctx.named(name, ctx.string(text)));
            }
        }
        Ok(self.printing.print(ctx, &lowered))
    }
}

/// Writes LLVM IR, and gives the device that it is for, if a nested module names one.
fn compile_for_device(
    compiler: &Compiler,
    era: &Era,
    source: &Arc<Source>,
    options: &Options,
    out: &mut dyn Write,
) -> Result<Option<Device>> {
    let Some(name) = &options.module else { return era.compile(compiler, source, options, out).map(|()| None) };
    let ctx = compiler.context();
    let nested = Nested::find(ctx, &era.read(ctx, source)?, name, options)?;
    pipeline::compile_module(compiler, &nested.module, &nested.options, out).map(|()| nested.device)
}

impl Translate {
    pub fn execute(&self, compiler: Compiler) -> Outcome {
        self.input.process(compiler, |compiler, source| {
            self.output.fill(source, |part, out| {
                pipeline::translate(compiler, part, &Options::default(), out).map_err(Failure::within(part))
            })
        })
    }
}
