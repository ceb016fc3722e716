//! Errors in the user's input, and how they are shown.

use std::fmt::{self, Write};

use crate::ir::Loc;
use crate::limits;
use crate::source::Source;

pub type Result<T, E = Error> = std::result::Result<T, E>;

/// What is wrong with the input, and where. Boxed, so that a `Result` stays small.
#[derive(Clone, Debug)]
pub struct Error(Box<Details>);

#[derive(Clone, Debug)]
struct Details {
    loc: Loc,
    message: String,
    notes: Vec<(Loc, String)>,
}

impl Error {
    /// An error with no place yet. The parser, the verifier and the drivers put it at the op in hand.
    #[cold]
    pub fn new(message: impl fmt::Display) -> Self {
        Self(Box::new(Details { loc: Loc::UNKNOWN, message: clipped(message), notes: Vec::new() }))
    }

    /// Places the error, unless it has a place already.
    #[cold]
    pub fn at(mut self, loc: Loc) -> Self {
        if self.0.loc.offset().is_none() {
            self.0.loc = loc;
        }
        self
    }

    #[cold]
    pub fn note(mut self, loc: Loc, message: impl fmt::Display) -> Self {
        self.0.notes.push((loc, clipped(message)));
        self
    }

    /// Says what the message is about: `subject: message`.
    #[cold]
    pub fn about(mut self, subject: impl fmt::Display) -> Self {
        self.0.message = clipped(format_args!("{subject}: {}", self.0.message));
        self
    }

    pub fn loc(&self) -> Loc {
        self.0.loc
    }

    pub fn message(&self) -> &str {
        &self.0.message
    }

    pub fn notes(&self) -> &[(Loc, String)] {
        &self.0.notes
    }

    /// `FILE:LINE:COL: error: …` and the source line, then the same for each note.
    pub fn render(&self, source: &Source) -> String {
        let mut text = String::new();
        let notes = self.notes().iter().map(|(loc, message)| ("note", *loc, message.as_str()));
        for (severity, loc, message) in [("error", self.loc(), self.message())].into_iter().chain(notes) {
            let offset = loc.offset().or(self.loc().offset()).unwrap_or(0);
            let (line, column) = source.line_and_column(offset);
            let _ = writeln!(text, "{}:{line}:{column}: {severity}: {message}", source.name());
            if loc.offset().is_some() {
                let (before, after) = source.line_around(offset, limits::QUOTED_LENGTH / 2);
                let indent: String = before.chars().map(|c| if c == '\t' { c } else { ' ' }).collect();
                let _ = writeln!(text, "{before}{after}\n{indent}^");
            }
        }
        text
    }
}

fn clipped(message: impl fmt::Display) -> String {
    let mut text = message.to_string();
    if text.len() > limits::MESSAGE_LENGTH {
        text.truncate(text.floor_char_boundary(limits::MESSAGE_LENGTH));
        text.push('…');
    }
    text
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(self.message())
    }
}

impl std::error::Error for Error {}

/// Returns an [`Error`] with a formatted message. `bail!(at loc, …)` also places it.
#[macro_export]
macro_rules! bail {
    (at $loc:expr, $($message:tt)+) => {
        return Err($crate::diagnostic::Error::new(format_args!($($message)+)).at($loc))
    };
    ($($message:tt)+) => {
        return Err($crate::diagnostic::Error::new(format_args!($($message)+)))
    };
}

/// Does what [`bail!`] does, unless the condition holds.
#[macro_export]
macro_rules! ensure {
    ($condition:expr, $($message:tt)+) => {
        if !$condition {
            $crate::bail!($($message)+);
        }
    };
}
