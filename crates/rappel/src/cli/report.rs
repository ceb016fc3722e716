//! How errors and notes are written to standard error.

use std::io::{self, Write};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Mutex, OnceLock};

use anstyle::{AnsiColor, Style};
use clap::{Args, ValueEnum};
use serde_json::json;

use crate::{Diagnostic, Note, Place};

static CHOSEN: OnceLock<Reporting> = OnceLock::new();
static HAS_LOST_TEXT: AtomicBool = AtomicBool::new(false);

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

/// Each error or remark, with its notes.
pub fn diagnostic(diagnostic: &Diagnostic) {
    diagnostic.all().for_each(|one| write(one.with_severities()));
}

/// Something that is no error. Each part of a split input may give the same note, which is written once.
pub fn note(note: &Note) {
    static LAST: Mutex<Option<Note>> = Mutex::new(None);
    if LAST.lock().is_ok_and(|mut last| last.replace(note.clone()).as_ref() != Some(note)) {
        write([("note", note)].into_iter());
    }
}

fn write<'a>(notes: impl Iterator<Item = (&'static str, &'a Note)>) {
    let chosen = Reporting::chosen();
    match chosen.error_format {
        Format::Human => {
            notes
                .for_each(|(severity, note)| log(chosen.line(&note.prefix(), severity, &note.message) + &note.excerpt));
        }
        Format::Json => {
            let mut objects = notes.map(|(severity, Note { message, place, .. })| match place {
                Some(Place { file, line, column }) => {
                    json!({ "severity": severity, "file": file, "line": line, "column": column, "message": message })
                }
                None => json!({ "severity": severity, "message": message }),
            });
            let mut first = objects.next().expect("the headline comes first");
            first["notes"] = objects.collect();
            log(format!("{first}\n"));
        }
    }
}

/// Writes to standard error. If that fails, only the exit status is left to tell.
pub fn log(text: impl AsRef<[u8]>) {
    HAS_LOST_TEXT.fetch_or(io::stderr().write_all(text.as_ref()).is_err(), Ordering::Relaxed);
}

/// Whether something could not be written to standard error.
pub fn has_lost_text() -> bool {
    HAS_LOST_TEXT.load(Ordering::Relaxed)
}
