//! Which back end makes a module's machine code.

use std::io::Write;
use std::str::FromStr;
use std::sync::mpsc;

use rappel_codegen::{CodeSink, Image, Processor, Settings};
use rappel_core::prelude::*;
use rappel_exec::{Code, Large, Resident};
use rappel_export::lent_bytes;
use rappel_llvm::{LeftOut, Purpose, TextSink, Triple};

use super::Options;
use super::compile::Stages;
use crate::{Diagnostic, Note};

const UNOPTIMISED: &str = "there is no libLLVM 22, so Rappel's own back end makes the code, unoptimised; install it, \
                           or set RAPPEL_LIBLLVM to its path";

/// What turns LLVM IR into machine code.
#[derive(Clone, Copy, PartialEq, Eq, Default, Debug)]
#[non_exhaustive]
pub enum Backend {
    /// Rappel's own for unoptimised code on x86-64 Linux, unless the module needs what that lacks, and else LLVM. If
    /// there is no libLLVM, Rappel's own at any level.
    #[default]
    Auto,
    /// Rappel's own, which is for x86-64 Linux and does not optimise. What it lacks is an error.
    Rappel,
    /// libLLVM.
    Llvm,
}

/// From the names that `--backend` takes.
impl FromStr for Backend {
    type Err = Diagnostic;

    fn from_str(name: &str) -> Result<Self, Diagnostic> {
        match name {
            "auto" => Ok(Self::Auto),
            "rappel" => Ok(Self::Rappel),
            "llvm" => Ok(Self::Llvm),
            _ => Err(Diagnostic::new(format_args!("the back end is `auto`, `rappel` or `llvm`, not `{name}`"))),
        }
    }
}

/// A module's code. The [purpose](Purpose) says whether it is for an object file or for this process.
pub struct Compiled {
    pub made: Made,
    /// As the module has settled it, for the runtime that the code will call.
    pub index_width: u32,
}

/// What has become of a module.
pub enum Made {
    /// The object file has been written.
    Object,
    Image(Box<Image>),
    /// LLVM IR, for libLLVM to compile.
    Ir(Ir),
}

/// LLVM IR, with the large constants that it leaves out.
pub struct Ir {
    pub(super) text: Vec<u8>,
    left_out: Vec<LeftOut>,
    /// A copy of them, if the code is to run in this process, where it may outlive the context.
    resident: Option<Resident>,
}

impl Ir {
    fn export(stages: &Stages, module: &Module) -> Result<Self> {
        let (mut text, (told, left_out)) = (Vec::new(), mpsc::channel());
        stages.export(module, &TextSink::leaving_out(told), &mut text)?;
        let mut ir = Self { text, left_out: left_out.try_iter().collect(), resident: None };
        if stages.options.purpose == Purpose::Execution && !ir.left_out.is_empty() {
            let no_room = |error| Error::new(format_args!("cannot get memory for the constants: {error}"));
            ir.resident = Some(Resident::new(&ir.constants(stages.ctx)).map_err(no_room)?);
        }
        Ok(ir)
    }

    pub(super) fn constants<'a>(&'a self, ctx: &'a Context) -> Vec<Large<'a>> {
        self.left_out.iter().map(|LeftOut { name, key }| Large { name, bytes: lent_bytes(ctx, *key) }).collect()
    }
}

impl Made {
    /// For a module that is to run in this process.
    pub fn into_code(self) -> rappel_exec::Result<Code> {
        match self {
            Self::Image(image) => Ok(Code::Own(image)),
            Self::Ir(ir) => {
                rappel_exec::Module::parse(&ir.text).map(|module| Code::Llvm(module.with_resident(ir.resident)))
            }
            Self::Object => unreachable!("code for this process is never an object file"),
        }
    }
}

/// Takes a module, which is not verified yet, to machine code, or as far as libLLVM is needed for that.
pub fn make(stages: &Stages, module: &Module, out: &mut dyn Write) -> Result<Compiled> {
    let made = with_a_back_end(stages, module, out)?;
    Ok(Compiled { made, index_width: stages.options.lowering(module.root(stages.ctx))?.index_width })
}

fn with_a_back_end(stages: &Stages, module: &Module, out: &mut dyn Write) -> Result<Made> {
    let options = stages.options;
    let through_llvm = || Ir::export(stages, module).map(Made::Ir);
    // What is wrong with the module's target is told in its turn, among the other errors.
    let Ok(lowering) = options.lowering(module.root(stages.ctx)) else { return through_llvm() };
    let processor = match (options.backend, own_processor(&lowering.target.triple, options)) {
        (Backend::Llvm, _) => return through_llvm(),
        (Backend::Auto, Err(_)) => return through_llvm(),
        (_, processor) if options.target_triple.is_some() || rappel_codegen::supports(&lowering.target.triple) => {
            processor?
        }
        (_, processor) => processor.map_err(|error| module.root(stages.ctx).blame(error))?,
    };
    let mut own = |defers| {
        let (loader, images) = mpsc::channel();
        let sink = CodeSink::new(Settings {
            processor,
            defers,
            loader: Some(loader).filter(|_| options.purpose == Purpose::Execution),
        });
        let made = stages
            .export(module, &sink, out)
            .map(|()| images.try_recv().map_or(Made::Object, |image| Made::Image(image.into())));
        (made, sink.has_refused())
    };
    if options.backend == Backend::Rappel {
        return own(false).0;
    }
    if !options.is_optimised()
        && let (made, false) = own(true)
    {
        return made;
    }
    if rappel_exec::has_llvm() {
        return through_llvm();
    }
    match own(false) {
        (Err(error), true) => Err(error.note(Loc::UNKNOWN, "LLVM would compile this, but there is no libLLVM 22")),
        (made, _) => made.inspect(|_| {
            if options.is_optimised() {
                options.note(Note::plain(UNOPTIMISED));
            }
        }),
    }
}

fn own_processor(triple: &Triple, options: &Options) -> Result<Processor> {
    ensure!(rappel_codegen::supports(triple), "Rappel's back end makes code for x86-64 Linux, not for {triple}");
    let name = options.processor().unwrap_or("generic");
    if let Some(feature) = Processor::unknown_feature(&options.feature_list().unwrap_or_default()) {
        bail!("Rappel's back end does not take the feature `{feature}`");
    }
    options.x86_processor().ok_or_else(|| Error::new(format_args!("Rappel's back end knows no processor `{name}`")))
}
