//! The flags that choose a machine, and the set-up of libLLVM.

use std::fs::File;
use std::io::{self, Read, Seek};
use std::os::fd::{AsFd, AsRawFd};
use std::sync::Once;

use clap::{Args, ValueEnum};
use rappel_codegen::Processor;
use rappel_exec::{Level, Machine};
use rappel_llvm::Triple;

use super::failure::{Failure, Outcome};
use super::{accidents, report};
use crate::pipeline::{Backend, Device, Options};

#[derive(Args)]
#[command(next_help_heading = "Code generation")]
pub struct Target {
    /// The target's triple, such as aarch64-linux-gnu. It gives the data layout, and so the width of `index`
    /// [default: the module's, else this machine's]
    #[arg(long = "target", value_name = "TRIPLE", conflicts_with = "data_layout")]
    pub triple: Option<String>,
    /// The processor, such as skylake, or `native` [default: the target's baseline]
    #[arg(long, value_name = "NAME")]
    cpu: Option<String>,
    #[command(flatten)]
    pub effort: Effort,
}

#[derive(Args)]
pub struct Effort {
    /// How hard LLVM optimises, from 0 to 3 [default: 0, or what a GPU module's target says]
    #[arg(short = 'O', value_name = "LEVEL", value_parser = clap::value_parser!(u8).range(0..=3))]
    level: Option<u8>,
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
    pub fn backend(&self) -> Backend {
        match self.backend {
            BackendName::Auto => Backend::Auto,
            BackendName::Rappel => Backend::Rappel,
            BackendName::Llvm => Backend::Llvm,
        }
    }

    pub fn added_to(&self, options: Options) -> Options {
        let level = self.level.map(|_| self.level());
        Options { level, backend: self.backend(), on_no_llvm: Some(note_no_llvm), ..options }
    }

    /// Whether it is for LLVM to say if there is such a processor. If not, Rappel's back end knows it or will say.
    pub fn asks_llvm_about(&self, cpu: &str) -> bool {
        self.backend() == Backend::Llvm || (self.backend() == Backend::Auto && Processor::named(cpu).is_none())
    }

    pub fn level(&self) -> Level {
        self.level_or(0)
    }

    fn level_or(&self, default: usize) -> Level {
        [Level::O0, Level::O1, Level::O2, Level::O3][self.level.map_or(default, usize::from)]
    }
}

fn note_no_llvm() {
    static NOTED: Once = Once::new();
    NOTED.call_once(|| {
        report::general_note("there is no libLLVM 22, so Rappel's own back end makes the code, unoptimised")
    });
}

impl Target {
    pub fn added_to(&self, options: Options) -> Options {
        Options { target_triple: self.triple.clone(), cpu: self.cpu.clone(), ..self.effort.added_to(options) }
    }

    /// Whether the flags ask for a change that only LLVM can make to LLVM IR.
    pub fn changes_ir(&self) -> bool {
        self.cpu.is_some() || self.effort.level() != Level::O0
    }

    /// Refuses what is wrong with the flags before any input is read.
    pub fn check(&self, needs_llvm: bool) -> Outcome {
        let triple = self.triple.as_deref();
        if let Some(unknown) = triple.filter(|triple| Triple::new(triple).data_layout().is_none()) {
            return Err(rappel_exec::Error::UnknownTarget(unknown.into()).into());
        }
        if triple.is_some() && self.cpu.as_ref().is_some_and(|cpu| needs_llvm || self.effort.asks_llvm_about(cpu)) {
            self.machine(triple, None)?;
        }
        if needs_llvm { load_llvm() } else { Ok(()) }
    }

    /// The machine for `triple` that the flags name. `device` fills in what they leave open.
    pub fn machine(&self, triple: Option<&str>, device: Option<&Device>) -> Outcome<Machine> {
        let cpu = self.cpu.as_deref().or(device.map(|device| &*device.chip));
        let features = device.filter(|_| self.cpu.is_none()).and_then(|device| device.features.as_deref());
        let level = self.effort.level_or(device.map_or(0, |device| device.level));
        checked_machine(rappel_exec::Target { triple, cpu, features, level })
    }
}

pub fn checked_machine(target: rappel_exec::Target) -> Outcome<Machine> {
    load_llvm()?;
    let Some(cpu) = target.cpu else { return Ok(Machine::new(target)?) };
    // LLVM's C API tells of an unknown processor only by a warning, and goes on.
    let (machine, warning) = capturing_stderr(|| Machine::new(target)).map_err(Failure::new)?;
    let machine = machine?;
    if warning.is_empty() {
        return Ok(machine);
    }
    let features = target.features.map(|features| format!(" with the features `{features}`")).unwrap_or_default();
    Err(Failure::new(format_args!("LLVM knows no processor `{cpu}`{features} for {}", machine.triple())))
}

pub fn load_llvm() -> Outcome {
    Ok(rappel_exec::on_fatal_error(|message| {
        Failure::new(format_args!("LLVM cannot go on: {}", message.trim_end())).report();
        accidents::exit_now(1)
    })?)
}

fn capturing_stderr<T>(work: impl FnOnce() -> T) -> io::Result<(T, Vec<u8>)> {
    // SAFETY: both descriptors are open, and standard error stays so.
    let redirect = |file: &File| unsafe { libc::dup2(file.as_raw_fd(), libc::STDERR_FILENO) };
    let (original, mut capture) = (io::stderr().as_fd().try_clone_to_owned()?.into(), tempfile::tempfile()?);
    redirect(&capture);
    let (result, mut text) = (work(), Vec::new());
    redirect(&original);
    capture.rewind()?;
    capture.read_to_end(&mut text).map(|_| (result, text))
}
