//! Why a command failed, and how the user is told.

use std::fmt::{Display, Write as _};
use std::io::{self, Write};
use std::sync::Arc;

use anstyle::{AnsiColor, Style};
use clap::{ColorChoice, ValueEnum};
use rappel_core::diagnostic::{Error, Remark};
use rappel_core::source::Source;
use serde_json::json;

pub type Outcome<T = ()> = Result<T, Failure>;

pub enum Failure {
    /// Faults in the input, each with the text that its place refers to.
    Input(Vec<(Arc<Source>, Error)>),
    /// A fault with no place in the input, such as a wrong flag or a full disk.
    Other(String),
    /// The reader of the output has gone, and needs no message.
    ClosedPipe,
    /// One for each file that failed.
    Several(Vec<Failure>),
}

#[derive(Clone, Copy, Default, ValueEnum)]
pub enum ErrorFormat {
    /// FILE:LINE:COLUMN, the message and the source line
    #[default]
    Human,
    /// One JSON object to a line
    Json,
}

impl Failure {
    pub fn new(message: impl Display) -> Self {
        Self::Other(message.to_string())
    }

    /// Succeeds if there are no failures.
    pub fn all(failures: Vec<Self>) -> Outcome {
        if failures.is_empty() { Ok(()) } else { Err(Self::Several(failures)) }
    }

    pub fn within(source: &Arc<Source>) -> impl Fn(Error) -> Self {
        |error| Self::Input(vec![(source.clone(), error)])
    }

    pub fn report(&self, format: ErrorFormat, color: ColorChoice) {
        let is_colored = match color {
            ColorChoice::Auto => anstream::AutoStream::choice(&io::stderr()) != anstream::ColorChoice::Never,
            _ => color == ColorChoice::Always,
        };
        let text = match format {
            ErrorFormat::Human => self.as_text(is_colored),
            ErrorFormat::Json => self.as_json(),
        };
        log(text);
    }

    fn as_text(&self, is_colored: bool) -> String {
        let style = |style: Style| if is_colored { style.bold() } else { Style::new() };
        let (bold, mut text) = (style(Style::new()), String::new());
        let mut add = |place: String, severity, message: &str, excerpt: &str| {
            let color = style(if severity == "error" { AnsiColor::Red } else { AnsiColor::Cyan }.on_default());
            let _ = write!(text, "{bold}{place}{bold:#}{color}{severity}:{color:#} {bold}{message}{bold:#}\n{excerpt}");
        };
        match self {
            Self::Input(errors) => {
                for (source, error) in errors {
                    for Remark { severity, line, column, message, excerpt } in error.remarks(source) {
                        add(format!("{}:{line}:{column}: ", source.name()), severity, message, &excerpt);
                    }
                }
            }
            Self::Other(message) => add(String::new(), "error", message, ""),
            Self::ClosedPipe => {}
            Self::Several(failures) => return failures.iter().map(|failure| failure.as_text(is_colored)).collect(),
        }
        text
    }

    fn as_json(&self) -> String {
        let located = |(source, error): &(Arc<Source>, Error)| {
            let mut remarks = error.remarks(source).map(|Remark { severity, line, column, message, .. }| {
                json!({ "severity": severity, "file": source.name(), "line": line, "column": column, "message": message })
            });
            let mut object = remarks.next().unwrap_or_default();
            object["notes"] = remarks.collect();
            format!("{object}\n")
        };
        match self {
            Self::Input(errors) => errors.iter().map(located).collect(),
            Self::Other(message) => format!("{}\n", json!({ "severity": "error", "message": message, "notes": [] })),
            Self::ClosedPipe => String::new(),
            Self::Several(failures) => failures.iter().map(Self::as_json).collect(),
        }
    }
}

impl From<rappel_exec::Error> for Failure {
    fn from(error: rappel_exec::Error) -> Self {
        match error {
            rappel_exec::Error::Unresolved(_) => Self::Other(format!("{error}; name the library with --shared-libs")),
            _ => Self::new(error),
        }
    }
}

/// Writes to standard error. If that fails, nobody is left to tell.
pub fn log(text: impl AsRef<[u8]>) {
    let _ = io::stderr().write_all(text.as_ref());
}
