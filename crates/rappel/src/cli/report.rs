//! How errors and notes are written to standard error.

use std::io::{self, Write};
use std::sync::OnceLock;

use anstyle::{AnsiColor, Style};
use clap::{Args, ValueEnum};
use rappel_core::diagnostic::{Error, Remark};
use rappel_core::ir::Loc;
use rappel_core::source::Source;
use serde_json::json;

static CHOSEN: OnceLock<Reporting> = OnceLock::new();

#[derive(Args, Clone, Copy, Default)]
#[command(next_help_heading = "Errors")]
pub struct Reporting {
    /// How errors are written
    #[arg(long, global = true, value_name = "FORMAT", default_value = "human")]
    error_format: Format,
    /// When errors are coloured. `auto` means on a terminal, unless NO_COLOR is set
    #[arg(long, global = true, value_name = "WHEN", default_value = "auto")]
    #[arg(num_args = 0..=1, require_equals = true, default_missing_value = "always")]
    color: When,
}

#[derive(Clone, Copy, Default, ValueEnum)]
enum Format {
    /// FILE:LINE:COLUMN, the message and the source line
    #[default]
    Human,
    /// One JSON object to a line
    Json,
}

#[derive(Clone, Copy, Default, ValueEnum)]
enum When {
    #[default]
    Auto,
    #[value(aliases = ["true", "1"])]
    Always,
    #[value(aliases = ["false", "0"])]
    Never,
}

impl Reporting {
    pub fn adopt(self) {
        CHOSEN.get_or_init(|| self);
    }

    fn chosen() -> Self {
        CHOSEN.get().copied().unwrap_or_default()
    }

    fn line(self, place: &str, severity: &str, message: &str) -> String {
        let is_colored = match self.color {
            When::Auto => anstream::AutoStream::choice(&io::stderr()) != anstream::ColorChoice::Never,
            When::Always => true,
            When::Never => false,
        };
        let color = if severity == "error" { AnsiColor::Red } else { AnsiColor::Cyan };
        let [bold, color] =
            [Style::new(), color.on_default()].map(|style| if is_colored { style.bold() } else { Style::new() });
        format!("{bold}{place}{bold:#}{color}{severity}:{color:#} {bold}{message}{bold:#}\n")
    }
}

/// An error in the input, with its notes.
pub fn located(source: &Source, error: &Error) {
    write(source, error.remarks(source));
}

/// Something about the input that is no error.
pub fn note(source: &Source, loc: Loc, message: &str) {
    let (line, column) = source.line_and_column(loc.offset().unwrap_or(0));
    write(source, [Remark { severity: "note", line, column, message, excerpt: String::new() }].into_iter());
}

/// An error that has no place in the input.
pub fn unlocated(message: &str) {
    let chosen = Reporting::chosen();
    log(match chosen.error_format {
        Format::Human => chosen.line("", "error", message),
        Format::Json => format!("{}\n", json!({ "severity": "error", "message": message, "notes": [] })),
    });
}

fn write<'a>(source: &Source, remarks: impl Iterator<Item = Remark<'a>>) {
    let (chosen, file) = (Reporting::chosen(), source.name());
    match chosen.error_format {
        Format::Human => remarks.for_each(|Remark { severity, line, column, message, excerpt }| {
            log(chosen.line(&format!("{file}:{line}:{column}: "), severity, message) + &excerpt);
        }),
        Format::Json => {
            let mut objects = remarks.map(|Remark { severity, line, column, message, .. }| {
                json!({ "severity": severity, "file": file, "line": line, "column": column, "message": message })
            });
            let mut first = objects.next().unwrap_or_default();
            first["notes"] = objects.collect();
            log(format!("{first}\n"));
        }
    }
}

/// Writes to standard error. If that fails, nobody is left to tell.
pub fn log(text: impl AsRef<[u8]>) {
    let _ = io::stderr().write_all(text.as_ref());
}
