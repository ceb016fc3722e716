//! The command line.

mod abi;
mod accidents;
mod compile;
mod era;
mod expectations;
mod failure;
mod identity;
mod input;
mod invocation;
mod opt;
mod output;
mod pass_flags;
mod printing;
mod process;
mod report;
mod response_files;
mod round_trip;
mod run;
mod runtime;
mod stages;
mod target;
mod timing;
mod translate;
mod upgrade;
mod usage;
mod watching;

use std::ffi::OsString;

use clap::{CommandFactory, FromArgMatches, Parser, Subcommand};
use clap_complete::Shell;
use rappel_core::ir::Context;

use self::failure::{Failure, Outcome};
pub use self::identity::Identity;
use crate::{Compiler, reference};

/// Compiles MLIR to LLVM IR, and runs it.
///
/// Called through a link named mlir-opt, mlir-translate or mlir-runner, it is that tool.
#[derive(Parser)]
#[command(name = Identity::current().name, version = Identity::current().version, propagate_version = true, args_override_self = true)]
struct Cli {
    #[command(subcommand)]
    command: Command,
    #[command(flatten)]
    reporting: report::Reporting,
}

#[derive(Subcommand)]
enum Command {
    /// Compile MLIR to LLVM IR, an object file, a program, a shared library or a C header
    Compile(compile::Compile),
    /// Compile MLIR in memory and call its `main`
    Run(run::Run),
    /// Check MLIR, run passes on it and print it, as mlir-opt does
    Opt(opt::Opt),
    /// Turn the llvm dialect into LLVM IR, as mlir-translate does
    Translate(translate::Translate),
    /// Rewrite a file of an older MLIR as MLIR 22
    Upgrade(upgrade::Upgrade),
    /// Write the runtime as a static library, for a link of your own
    Runtime(runtime::Runtime),
    /// Print the reference of an op, of a dialect, or of all
    Ops {
        /// Such as arith.addi or memref
        name: Option<String>,
    },
    /// Print a script with which a shell completes the commands and flags
    Completions { shell: Shell },
}

/// Gives the exit status.
pub fn main(compiler: Compiler, words: Vec<OsString>) -> u8 {
    compiler.identity.inspect(|identity| identity.adopt());
    rappel_core::diagnostic::advise_with_flags();
    accidents::prepare();
    pass_flags::offer(&compiler.passes);
    let command = Cli::command();
    let words = match response_files::expand(words) {
        Ok(words) => invocation::normalize(&command, words.into_iter()),
        Err(failure) => {
            failure.report();
            return 1;
        }
    };
    let command = pass_flags::with_stand_ins(command, &words);
    let cli = match command.try_get_matches_from(words).and_then(|matches| Cli::from_arg_matches(&matches)) {
        Ok(cli) => cli,
        Err(error) => return usage::explain(&error),
    };
    cli.reporting.adopt();
    // Not for `run`, where the user's program shares the allocator.
    #[cfg(target_env = "gnu")]
    match cli.command {
        Command::Compile(_) | Command::Translate(_) => tune_allocator(4 << 20),
        // It keeps all that it reads.
        Command::Opt(_) => tune_allocator(32 << 20),
        _ => {}
    }
    let outcome = match &cli.command {
        Command::Compile(compile) => compile.execute(compiler),
        Command::Run(run) => run.execute(compiler),
        Command::Opt(opt) => opt.execute(compiler),
        Command::Translate(translate) => translate.execute(compiler),
        Command::Upgrade(upgrade) => upgrade.execute(compiler),
        Command::Runtime(runtime) => runtime.execute(),
        Command::Ops { name } => print_reference(compiler.context(), name.as_deref()),
        Command::Completions { shell } => print_completions(*shell),
    };
    let has_failed = outcome.inspect_err(Failure::report).is_err() || report::has_lost_text();
    has_failed.into()
}

/// Left alone, glibc comes to copy large vectors that it could remap, and grows each thread's heap a page at a time.
/// It still does that past the first `heap_size` bytes.
#[cfg(target_env = "gnu")]
fn tune_allocator(heap_size: libc::c_int) {
    for (setting, bytes) in [(libc::M_MMAP_THRESHOLD, 256 << 10), (libc::M_TOP_PAD, heap_size)] {
        // SAFETY: it only sets a number, under the allocator's lock.
        unsafe { libc::mallopt(setting, bytes) };
    }
}

fn print_reference(ctx: &Context, name: Option<&str>) -> Outcome {
    let text = name.map_or_else(|| Ok(reference::of_all(ctx)), |name| reference::of(ctx, name));
    output::write("-".as_ref(), text.map_err(Failure::new)?.as_bytes())
}

fn print_completions(shell: Shell) -> Outcome {
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Cli::command(), Identity::current().name, &mut script);
    output::write("-".as_ref(), &script)
}
