//! Errors in the user's input, and how they are shown.

use std::fmt::{self, Write};

use crate::ir::Loc;
use crate::limits;
use crate::source::Source;

/// What a parser, a check, a pattern, a hook or a pass returns.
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
        // An op that was built has no offset, and only its spelled location tells where it comes from.
        if self.0.loc.offset().is_none() && (loc.offset().is_some() || self.0.loc.spelled.is_none()) {
            self.0.loc = loc;
        }
        self
    }

    /// Adds a remark about another place.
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

    /// Where it is.
    pub fn loc(&self) -> Loc {
        self.0.loc
    }

    /// What is wrong, without the place.
    pub fn message(&self) -> &str {
        &self.0.message
    }

    #[doc(hidden)]
    pub fn notes(&self) -> &[(Loc, String)] {
        &self.0.notes
    }

    /// The error and then each note, with their places in `source`.
    #[doc(hidden)]
    pub fn remarks<'a>(&'a self, source: &'a Source) -> impl Iterator<Item = Remark<'a>> {
        let notes = self.notes().iter().map(|(loc, message)| ("note", *loc, message.as_str()));
        [("error", self.loc(), self.message())].into_iter().chain(notes).map(|(severity, loc, message)| {
            let (line, column) = source.line_and_column(loc.offset().or(self.loc().offset()).unwrap_or(0));
            let excerpt = loc.offset().map(|offset| {
                let (before, after) = source.line_around(offset, limits::QUOTED_LENGTH / 2);
                let indent: String = before.chars().map(|c| if c == '\t' { c } else { ' ' }).collect();
                format!("{before}{after}\n{indent}^\n")
            });
            Remark { severity, line, column, message, excerpt: excerpt.unwrap_or_default() }
        })
    }

    /// `FILE:LINE:COL: error: …` and the source line, then the same for each note.
    #[doc(hidden)]
    pub fn render(&self, source: &Source) -> String {
        let mut text = String::new();
        for Remark { severity, line, column, message, excerpt } in self.remarks(source) {
            let _ = write!(text, "{}:{line}:{column}: {severity}: {message}\n{excerpt}", source.name());
        }
        text
    }
}

/// An error or one of its notes, ready to be shown.
#[doc(hidden)]
pub struct Remark<'a> {
    pub severity: &'static str,
    pub line: u32,
    pub column: u32,
    /// What is wrong, without the place.
    pub message: &'a str,
    /// The source line and a caret below it, or nothing if the place is unknown.
    pub excerpt: String,
}

/// "; did you mean `…`?" with the nearest of the `known` names, or nothing if none is near.
#[doc(hidden)]
pub fn did_you_mean<'a>(given: &str, known: impl IntoIterator<Item = &'a str>) -> String {
    let most_edits = (given.len() / 4).clamp(1, 3);
    let candidates = known.into_iter().filter(|name| name.len().abs_diff(given.len()) <= most_edits);
    let nearest = candidates.map(|name| (strsim::osa_distance(given, name), name)).min();
    let near = nearest.filter(|&(edits, _)| edits <= most_edits);
    near.map(|(_, name)| format!("; did you mean `{name}`?")).unwrap_or_default()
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
