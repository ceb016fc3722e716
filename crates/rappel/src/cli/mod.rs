//! The command line.

mod accidents;
mod expectations;
mod failure;
mod input;
mod opt;
mod output;
mod session;

use std::process::ExitCode;

use clap::{ColorChoice, CommandFactory, Parser, Subcommand};
use clap_complete::Shell;

use failure::{ErrorFormat, Outcome};

/// Compiles MLIR to LLVM IR, and runs it.
#[derive(Parser)]
#[command(name = "rappel", version, args_override_self = true)]
struct Cli {
    #[command(subcommand)]
    command: Command,
    /// How errors are written
    #[arg(long, global = true, value_name = "FORMAT", default_value = "human", help_heading = "Errors")]
    error_format: ErrorFormat,
    /// When errors are coloured. `auto` means on a terminal, unless NO_COLOR is set
    #[arg(long, global = true, value_name = "WHEN", default_value = "auto", help_heading = "Errors")]
    color: ColorChoice,
}

#[derive(Subcommand)]
enum Command {
    /// Check MLIR, run passes on it and print it, as mlir-opt does
    Opt(opt::Opt),
    /// Print a script with which a shell completes rappel's commands and flags
    Completions { shell: Shell },
}

pub fn main() -> ExitCode {
    accidents::prepare();
    let cli = Cli::parse();
    let outcome = match &cli.command {
        Command::Opt(opt) => opt.execute(),
        Command::Completions { shell } => print_completions(*shell),
    };
    outcome
        .inspect_err(|failure| failure.report(cli.error_format, cli.color))
        .map_or(ExitCode::FAILURE, |()| ExitCode::SUCCESS)
}

fn print_completions(shell: Shell) -> Outcome {
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Cli::command(), "rappel", &mut script);
    output::write("-".as_ref(), &script)
}
