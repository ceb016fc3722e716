//! Errors in the user's input.

use std::fmt;
use std::sync::atomic::{AtomicBool, Ordering};

use crate::ir::{Attr, Loc};
use crate::limits;

/// What a parser, a check, a pattern, a hook or a pass returns.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// What is wrong with the input, and where. Boxed, so that a `Result` stays small.
///
/// It may carry [later errors](Error::all) along.
#[derive(Clone, Debug)]
pub struct Error(Box<Details>);

#[derive(Clone, Debug)]
struct Details {
    loc: Loc,
    message: String,
    notes: Vec<(Loc, String)>,
    later: Vec<Error>,
}

impl Error {
    /// An error with no place yet. The parser, the verifier and the drivers put it at the op in hand.
    #[cold]
    pub fn new(message: impl fmt::Display) -> Self {
        Self(Box::new(Details { loc: Loc::UNKNOWN, message: clipped(message), notes: Vec::new(), later: Vec::new() }))
    }

    /// Fails with all these errors, in the order of their places and without repeats. Succeeds if there are none.
    ///
    /// One more than [the limit](limits::ERRORS) is kept, to show that it was passed.
    pub fn all(errors: impl IntoIterator<Item = Self>) -> Result<()> {
        let mut errors: Vec<_> = errors.into_iter().flat_map(Self::into_each).collect();
        errors.sort_by_key(|error| error.loc().offset().unwrap_or(usize::MAX));
        let mut seen = crate::ir::HashSet::new();
        let is_new = |error: &Self| seen.insert((error.loc().offset(), error.loc().spelled, error.0.message.clone()));
        let mut errors = errors.into_iter().filter(is_new).take(limits::ERRORS + 1);
        let Some(mut first) = errors.next() else { return Ok(()) };
        first.0.later = errors.collect();
        Err(first)
    }

    /// This error among others, as [`Error::all`] orders them.
    #[cold]
    pub fn and(self, others: impl IntoIterator<Item = Self>) -> Self {
        Self::all([self].into_iter().chain(others)).expect_err("there is at least one")
    }

    /// This error, and then each that it carries along.
    pub fn into_each(mut self) -> impl Iterator<Item = Self> {
        let later = std::mem::take(&mut self.0.later);
        [self].into_iter().chain(later)
    }

    /// This error, without those that it carries along.
    pub fn alone(mut self) -> Self {
        self.0.later.clear();
        self
    }

    /// Changes this error, and each that it carries along.
    #[cold]
    pub fn map_each(mut self, mut change: impl FnMut(Self) -> Self) -> Self {
        let later = std::mem::take(&mut self.0.later);
        let mut first = change(self);
        first.0.later = later.into_iter().map(change).collect();
        first
    }

    /// Gives the error the `loc(…)` of an op that could not be read.
    pub(crate) fn coming_from(mut self, location: Option<Attr>) -> Self {
        self.0.loc.spelled = self.0.loc.spelled.or(location);
        self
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
    pub fn about(self, subject: impl fmt::Display) -> Self {
        self.map_each(|mut error| {
            error.0.message = clipped(format_args!("{subject}: {}", error.0.message));
            error
        })
    }

    /// Where it is.
    pub fn loc(&self) -> Loc {
        self.0.loc
    }

    /// What is wrong, without the place.
    pub fn message(&self) -> &str {
        &self.0.message
    }

    /// The remarks about other places.
    pub fn notes(&self) -> &[(Loc, String)] {
        &self.0.notes
    }
}

/// "; did you mean `…`?" with the nearest of the `known` names, or nothing if none is near.
pub fn did_you_mean<'a>(given: &str, known: impl IntoIterator<Item = &'a str>) -> String {
    let most_edits = (given.len() / 4).clamp(1, 3);
    let candidates = known.into_iter().filter(|name| name.len().abs_diff(given.len()) <= most_edits);
    let nearest = candidates.map(|name| (strsim::osa_distance(given, name), name)).min();
    let near = nearest.filter(|&(edits, _)| edits <= most_edits);
    near.map(|(_, name)| format!("; did you mean `{name}`?")).unwrap_or_default()
}

static USER_HAS_FLAGS: AtomicBool = AtomicBool::new(false);

/// Says that the command line has taken over this process.
pub fn advise_with_flags() {
    USER_HAS_FLAGS.store(true, Ordering::Relaxed);
}

/// Advice about a setting, in the words that suit its reader: those of the command, or those of the library and Python.
pub fn advice<'a>(with_flags: &'a str, without: &'a str) -> &'a str {
    if USER_HAS_FLAGS.load(Ordering::Relaxed) { with_flags } else { without }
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
