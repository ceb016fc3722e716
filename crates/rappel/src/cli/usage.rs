//! What is said about a command line that cannot be parsed.

use std::io::{IsTerminal, stdout};

use clap::error::{ContextKind, ErrorKind};

use super::failure::Failure;
use super::{output, pass_flags};

/// The flags of MLIR's three tools that Rappel lacks, for which a similar name would be a poor hint.
const LACKING: &str = "dump-pass-pipeline elide-resource-data-from-bytecode import-llvm irdl-file list-passes \
    load-dialect-plugin load-pass-plugin \
    mlir-diagnostic-verbosity-level mlir-disable-diagnostic-notes mlir-elide-resource-strings-if-larger \
    mlir-generate-reproducer mlir-output-format mlir-pass-pipeline-crash-reproducer \
    mlir-pass-pipeline-local-reproducer mlir-pass-statistics mlir-pass-statistics-display \
    mlir-print-elementsattrs-with-hex-if-larger mlir-print-ir-tree-dir mlir-print-op-on-diagnostic \
    mlir-print-skip-regions mlir-print-stacktrace-on-diagnostic mlir-print-unique-ssa-ids mlir-print-value-users \
    mlir-timing-display mlir-to-cpp mlir-use-nameloc-as-prefix no-implicit-module run-reproducer";

/// Prints the help, the version, or what is wrong, and gives the exit status.
pub fn explain(error: &clap::Error) -> u8 {
    let outcome = match better_message(error) {
        Some(message) => Err(Failure::new(message)),
        None if error.use_stderr() || stdout().is_terminal() => {
            error.print().map_err(|problem| output::failure("-".as_ref(), problem))
        }
        None => output::write("-".as_ref(), error.to_string().as_bytes()),
    };
    (outcome.inspect_err(Failure::report).is_err() || error.use_stderr()).into()
}

/// For a word that MLIR's own tools know.
fn better_message(error: &clap::Error) -> Option<String> {
    let word = error.get(ContextKind::InvalidArg).filter(|_| error.kind() == ErrorKind::UnknownArgument)?.to_string();
    let name = word.strip_prefix("--")?;
    if LACKING.split_whitespace().any(|flag| flag == name) {
        return Some(format!("MLIR's flag `--{name}` is not supported"));
    }
    pass_flags::known().why_lacking(name)
}
