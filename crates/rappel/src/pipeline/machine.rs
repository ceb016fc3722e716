//! Setting up libLLVM for the machine that the options name.

use std::fs::File;
use std::io::{self, Read, Seek, Write};
use std::os::fd::{AsFd, AsRawFd};
use std::sync::{Mutex, PoisonError};

use rappel_codegen::Processor;
use rappel_core::ir::Context;
use rappel_exec::{Emitted, Error, Format, Machine, Module, Result, Target, contained};

use super::backend::Ir;
use super::{Backend, Options};

/// Has libLLVM optimise LLVM IR, and write it in `format`.
pub fn through_llvm<'a>(ctx: &'a Context, ir: &'a mut Ir, options: &Options, format: Format) -> Result<Emitted<'a>> {
    let text = std::mem::take(&mut ir.text);
    let constants = ir.constants(ctx);
    contained(move || {
        let module = Module::parse(&text)?;
        drop(text);
        machine(module.triple().as_deref(), options)?.emit_with(module, format, &constants)
    })
}

/// Refuses a processor that LLVM does not know, unless it is for Rappel's back end to say.
pub fn check_processor(options: &Options) -> Result<()> {
    let asks_llvm = |cpu: &&str| match options.backend {
        Backend::Llvm => true,
        Backend::Auto => Processor::named(cpu).is_none(),
        Backend::Rappel => false,
    };
    let Some(cpu) = options.cpu.as_deref().filter(asks_llvm) else { return Ok(()) };
    match contained(|| machine(options.target_triple.as_deref(), options).map(drop)) {
        Err(error @ Error::NoLlvm(_)) if options.backend == Backend::Auto => {
            Err(Error::Other(format!("Rappel's back end knows no processor `{cpu}`, so {error}")))
        }
        outcome => outcome,
    }
}

/// A GPU module's target fills in what the options leave open.
fn machine(triple: Option<&str>, options: &Options) -> Result<Machine> {
    let device = options.device.as_ref();
    let cpu = options.cpu.as_deref().or(device.map(|device| &*device.chip));
    let features = device.filter(|_| options.cpu.is_none()).and_then(|device| device.features.as_deref());
    let level = options.level.or(device.map(|device| device.level)).unwrap_or_default();
    let target = Target { triple, cpu, features, level };
    let Some(given) = options.feature_list() else { return known_machine(target) };
    // As in MLIR's tools, a feature that LLVM does not know gets only its warning.
    known_machine(target)?;
    let all = features.map_or(given.clone(), |own| format!("{own},{given}"));
    Machine::new(Target { features: Some(&all), ..target })
}

fn known_machine(target: Target) -> Result<Machine> {
    let Some(cpu) = target.cpu.filter(|&cpu| cpu != "native") else { return Machine::new(target) };
    rappel_exec::load_llvm()?;
    // LLVM's C API tells of an unknown processor only by a warning, and goes on.
    let (machine, warns) =
        catching_warning(|| Machine::new(target)).map_err(|error| Error::Other(error.to_string()))?;
    let machine = machine?;
    if !warns {
        return Ok(machine);
    }
    let features = target.features.map(|features| format!(" with the features `{features}`")).unwrap_or_default();
    Err(Error::Other(format!("LLVM knows no processor `{cpu}`{features} for {}", machine.triple())))
}

/// Whether LLVM warns within `work`. What other threads write to standard error meanwhile is passed on afterwards.
fn catching_warning<T>(work: impl FnOnce() -> T) -> io::Result<(T, bool)> {
    static REDIRECTING: Mutex<()> = Mutex::new(());
    let _alone = REDIRECTING.lock().unwrap_or_else(PoisonError::into_inner);
    // SAFETY: both descriptors are open, and standard error stays so.
    let redirect = |file: &File| unsafe { libc::dup2(file.as_raw_fd(), libc::STDERR_FILENO) };
    let (original, mut capture) = (io::stderr().as_fd().try_clone_to_owned()?.into(), tempfile::tempfile()?);
    redirect(&capture);
    let (result, mut text) = (work(), Vec::new());
    redirect(&original);
    capture.rewind()?;
    capture.read_to_end(&mut text)?;
    let (warnings, others): (Vec<_>, Vec<_>) = text
        .split_inclusive(|&byte| byte == b'\n')
        .partition(|line| memchr::memmem::find(line, b"is not a recognized").is_some());
    _ = io::stderr().write_all(&others.concat());
    Ok((result, !warnings.is_empty()))
}
