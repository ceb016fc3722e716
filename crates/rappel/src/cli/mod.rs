//! The command line.

use std::io::{Read, Write};
use std::process::ExitCode;
use std::sync::Arc;

use clap::{Parser, Subcommand};
use rappel_core::limits;
use rappel_core::source::Source;
use rappel_core::text::{PrintOptions, print_module};

use crate::pipeline;

#[derive(Parser)]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Parse, verify and print MLIR
    Opt {
        #[arg(default_value = "-")]
        input: String,
        #[arg(long)]
        allow_unregistered_dialect: bool,
        #[arg(long)]
        mlir_print_op_generic: bool,
        #[arg(long)]
        mlir_print_debuginfo: bool,
    },
}

pub fn main() -> ExitCode {
    let Command::Opt { input, allow_unregistered_dialect, mlir_print_op_generic, mlir_print_debuginfo } =
        Cli::parse().command;
    let mut text = Vec::new();
    let name = if input == "-" {
        std::io::stdin().read_to_end(&mut text).map(|_| "<stdin>")
    } else {
        std::fs::read(&input).map(|bytes| text = bytes).map(|()| &*input)
    };
    let source = Arc::new(Source::new(name.expect("the input is readable"), text));
    let pool = rayon::ThreadPoolBuilder::new().stack_size(limits::STACK_SIZE).build().expect("threads start");
    let ctx = pipeline::context(allow_unregistered_dialect);
    let options =
        PrintOptions { generic: mlir_print_op_generic, locations: mlir_print_debuginfo, ..PrintOptions::default() };
    match pool.install(|| pipeline::read(&ctx, &source).map(|module| print_module(&ctx, &module, options))) {
        Ok(mut text) => {
            text.push(b'\n');
            std::io::stdout().write_all(&text).map_or(ExitCode::FAILURE, |()| ExitCode::SUCCESS)
        }
        Err(error) => {
            eprint!("{}", error.render(&source));
            ExitCode::FAILURE
        }
    }
}
