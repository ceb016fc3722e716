//! One kind of output, with the options that suit it.

use std::io::Write;

use rappel_core::diagnostic::advice;
use rappel_core::prelude::*;
use rappel_core::text::print_module;
use rappel_core::verify::verify_module;
use rappel_exec::{Emitted, Format};
use rappel_llvm::{DataLayout, Purpose, Triple};

use super::linkage::Linkage;
use super::{Emit, link};
use crate::files::output::Nature;
use crate::pipeline::{self, Backend, Given, Made, Nested, Options, Stage};
use crate::{Compiler, Diagnostic, c_header};

pub struct Job {
    pub kind: Emit,
    pub options: Options,
    /// What libLLVM would write. `None` if no back end has a part in the output.
    pub format: Option<Format>,
}

impl Job {
    /// Refuses what is wrong with the options before any input is read.
    pub fn new(kind: Emit, options: &Options) -> Result<Self, Diagnostic> {
        let (format, purpose) = match kind {
            Emit::Llvm if options.cpu.is_some() || !options.features.is_empty() || options.is_optimised() => {
                (Some(Format::Text), Purpose::Code)
            }
            Emit::Llvm => (None, Purpose::Text),
            Emit::Bitcode => (Some(Format::Bitcode), Purpose::Code),
            Emit::Assembly => (Some(Format::Assembly), Purpose::Code),
            Emit::Object | Emit::Executable | Emit::SharedLibrary => (Some(Format::Object), Purpose::Code),
            Emit::Mlir | Emit::Bytecode | Emit::CHeader => (None, Purpose::Description),
        };
        let backend = match options.backend {
            chosen if format == Some(Format::Object) => chosen,
            Backend::Rappel => {
                let remedy = advice(": add `--emit obj`", "");
                return Err(Diagnostic::new(format_args!("Rappel's back end writes only object files{remedy}")));
            }
            _ => Backend::Llvm,
        };
        let job = Self { kind, format, options: Options { purpose, backend, ..options.clone() } };
        job.check().map(|()| job).map_err(Diagnostic::from)
    }

    fn check(&self) -> Result<()> {
        let Self { kind, options, format } = self;
        let links_nothing = options.libraries.is_empty() && options.library_paths.is_empty();
        let complaint = advice(
            "only `--emit exe` and `--emit so` link, and so take -l and -L",
            "only a program and a shared library are linked, and so take `libraries` and `library_paths`",
        );
        ensure!(kind.is_linked() || links_nothing, "{complaint}");
        ensure!(options.index_width.is_none_or(|width| (1..=64).contains(&width)), "`index` has from 1 to 64 bits");
        if let Some(layout) = &options.data_layout {
            DataLayout::parse(layout).map_err(|error| Error::new(format_args!("invalid data layout: {error}")))?;
        }
        if let Some(triple) = &options.target_triple {
            let unknown = || Error::new(rappel_exec::Error::UnknownTarget(triple.clone()));
            Triple::new(triple).data_layout().ok_or_else(unknown)?;
            // With no triple here, only the module can tell which target the processor is of.
            if format.is_some() || rappel_codegen::Processor::named(options.processor().unwrap_or("generic")).is_none()
            {
                pipeline::check_processor(options).map_err(Error::new)?;
            }
        }
        if format.is_some() && options.backend == Backend::Llvm {
            rappel_exec::load_llvm().map_err(Error::new)?;
        }
        Ok(())
    }

    pub fn nature(&self) -> Nature {
        if self.kind.is_linked() { Nature::Program } else { Nature::Derived }
    }

    /// On one of the compiler's threads. Each error in a file has a place, and no other has.
    pub fn run(&self, compiler: &Compiler, given: Given, out: &mut dyn Write) -> Result<(), Diagnostic> {
        let blame = blame(compiler, given);
        match self.format {
            Some(format) => self.generate_code(compiler, given, format, out),
            None if self.kind == Emit::Llvm => pipeline::compile(compiler, given, &self.options, out).map_err(blame),
            None => out.write_all(&self.describe(compiler, given).map_err(blame)?).map_err(Diagnostic::new),
        }
    }

    /// What takes a back end, and perhaps the linker.
    fn generate_code(
        &self,
        compiler: &Compiler,
        given: Given,
        format: Format,
        out: &mut dyn Write,
    ) -> Result<(), Diagnostic> {
        let (is_linked, mut to_link) = (self.kind.is_linked(), Vec::new());
        let made = given.take_through(compiler, &self.options, &mut |stages, module| {
            let made = pipeline::make(stages, module, if is_linked { &mut to_link } else { out })?.made;
            let linkage = is_linked.then(|| Linkage::of(stages.ctx, module, self.kind, stages.options));
            Ok((made, linkage, stages.options.clone()))
        });
        let (mut made, linkage, options) = made.map_err(blame(compiler, given))?;
        let linkage = linkage.transpose().map_err(blame(compiler, given))?;
        let mut code = Emitted::from(to_link);
        if let Made::Ir(ir) = &mut made {
            code = pipeline::through_llvm(&compiler.ctx, ir, &options, format).map_err(Diagnostic::new)?;
            options.watching(|watch| watch.lap(Stage::Llvm));
        }
        let Some(linkage) = linkage else { return code.write_to(out).map_err(Diagnostic::new) };
        let linked = link::link(code, &linkage, &options, out);
        options.watching(|watch| watch.lap(Stage::Link));
        linked.map_err(Diagnostic::within(&compiler.ctx, given.source()))
    }

    /// The header, or the lowered MLIR.
    fn describe(&self, compiler: &Compiler, given: Given) -> Result<Vec<u8>> {
        let (ctx, read) = (compiler.context(), &mut None);
        let module = match given {
            Given::Source(source) => read.insert(pipeline::read_any(compiler, source)?),
            Given::Module(module) => verify_module(ctx, module).map(|()| module)?,
        };
        let nested =
            self.options.module.as_ref().map(|name| Nested::find(ctx, module, name, &self.options)).transpose()?;
        let (module, options) =
            nested.as_ref().map_or((module, &self.options), |nested| (&nested.module, &nested.options));
        options.watching(|watch| watch.made(ctx, Stage::Parse, module));
        let bytes = if self.kind == Emit::CHeader {
            let (lowering, outline) =
                (options.lowering(module.root(ctx))?, pipeline::outline(compiler, module, options)?);
            c_header::of(ctx, outline.as_ref().unwrap_or(module), &lowering).into_bytes()
        } else if self.kind == Emit::Bytecode {
            let mut bytes = Vec::new();
            rappel_bytecode::write(ctx, &lowered(compiler, module, options)?, rappel_bytecode::VERSION, &mut bytes)?;
            bytes
        } else {
            let mut text = print_module(ctx, &lowered(compiler, module, options)?, options.print);
            text.push(b'\n');
            text
        };
        options.watching(|watch| watch.lap(Stage::Write));
        Ok(bytes)
    }
}

/// Describes errors of the input.
fn blame(compiler: &Compiler, given: Given) -> impl Fn(Error) -> Diagnostic {
    move |error| match (given, Diagnostic::within(&compiler.ctx, given.source())(error)) {
        (Given::Source(source), error) => error.or_at_start(source),
        (Given::Module(_), error) => error,
    }
}

/// The module in the llvm dialect, with the target that the options name.
fn lowered(compiler: &Compiler, module: &Module, options: &Options) -> Result<Module> {
    let ctx = compiler.context();
    let (target, is_named) = (options.lowering(module.root(ctx))?.target, options.target_triple.is_some());
    let mut lowered = pipeline::lower(compiler, module, options)?;
    let layout = (is_named || options.data_layout.is_some()).then(|| target.layout.as_str());
    for (name, text) in [("llvm.data_layout", layout), ("llvm.target_triple", is_named.then(|| target.triple.as_str()))]
    {
        if let Some(text) = text {
            lowered.top.set_discardable_attr(ctx, lowered.op, ctx.named(name, ctx.string(text)));
        }
    }
    options.watching(|watch| watch.made(ctx, Stage::Lower, &lowered));
    // Only export can tell that each op which is left has a place in LLVM IR.
    pipeline::export(compiler, &lowered, &options.silenced(), &mut std::io::sink())?;
    options.watching(|watch| watch.lap(Stage::Export));
    Ok(lowered)
}
