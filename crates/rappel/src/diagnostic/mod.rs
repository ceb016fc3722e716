//! The library's error, which the command line shows too.

mod origins;

use std::fmt;
use std::sync::Arc;

use rappel_core::diagnostic::Error;
use rappel_core::ir::{Context, Loc};
use rappel_core::limits;
use rappel_core::source::Source;

/// Why something failed: the first error, and [those after it](Diagnostic::all). It displays as the command line would
/// show them, with their places and their source lines.
#[derive(Clone)]
pub struct Diagnostic(Box<Details>);

#[derive(Clone, Default)]
struct Details {
    headline: Note,
    is_remark: bool,
    location: Option<String>,
    origin: Option<Place>,
    notes: Vec<Note>,
    later: Vec<Diagnostic>,
    cause: Option<Arc<dyn std::error::Error + Send + Sync>>,
}

/// What goes with a [`Diagnostic`], or is told to [`Options::on_note`](crate::Options::on_note). It displays as
/// its place and its message.
#[derive(Clone, Default, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Note {
    /// What it says, without the place.
    pub message: String,
    /// What it is about.
    pub place: Option<Place>,
    /// The line of MLIR at that place and a line with a caret, or nothing.
    pub excerpt: String,
}

/// A position in a file. It displays as `FILE:LINE:COLUMN`.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Place {
    /// The file's name.
    pub file: String,
    /// Counted from 1. In bytecode, it and the column are 0.
    pub line: u32,
    /// Counted from 1. In MLIR's text it counts bytes.
    pub column: u32,
}

impl Diagnostic {
    pub(crate) fn new(message: impl fmt::Display) -> Self {
        Self(Box::new(Details { headline: Note::plain(message), ..Details::default() }))
    }

    /// Describes errors whose places are in `source`.
    pub(crate) fn within(ctx: &Context, source: &Source) -> impl Fn(Error) -> Self {
        |errors| {
            let mut all: Vec<_> = errors.into_each().map(|error| Self::of_one(ctx, source, &error)).collect();
            if all.len() > limits::ERRORS {
                all.truncate(limits::ERRORS);
                let rest = format!("there are more errors; the first {} are shown, which is the limit", limits::ERRORS);
                all[limits::ERRORS - 1].0.notes.push(Note::plain(rest));
            }
            let mut first = all.remove(0);
            first.0.later = all;
            first
        }
    }

    fn of_one(ctx: &Context, source: &Source, error: &Error) -> Self {
        let spelled = |loc: Loc| match loc.offset() {
            Some(_) if source.is_bytecode() => Some(loc.to_attr(ctx, source)),
            _ => loc.spelled,
        };
        let origins = |loc: Loc| {
            let own = loc.offset().map(|offset| Place::within(source, offset));
            // Line 0 of the file itself stands for the module that is put around its ops.
            let is_own =
                |place: &Place| Some(place) == own.as_ref() || (place.line == 0 && place.file == source.name());
            let mut notes = spelled(loc).map(|location| origins::notes(ctx, location)).unwrap_or_default();
            notes.retain(|note| !note.place.as_ref().is_some_and(is_own));
            notes
        };
        // An op that was built, or that comes from bytecode, has no line but the one that its location gives.
        let describe = |loc: Loc, message: &str| {
            let (mut note, mut origins) = (Note::within(source, loc, message), origins(loc));
            if (note.place.is_none() || source.is_bytecode())
                && origins.first().is_some_and(|first| first.place.is_some())
            {
                note.place = origins.remove(0).place;
            }
            (note, origins)
        };
        let (headline, mut notes) = describe(error.loc(), error.message());
        for (loc, message) in error.notes() {
            let (note, origins) = describe(*loc, message);
            notes.extend([note].into_iter().chain(origins));
        }
        let origin = origins(error.loc()).into_iter().find_map(|note| note.place);
        let location = spelled(error.loc()).map(|location| ctx.show(location).to_string());
        Self(Box::new(Details { headline, location, origin, notes, ..Details::default() }))
    }

    /// Puts each error that has no place at the start of `source`.
    pub(crate) fn or_at_start(mut self, source: &Source) -> Self {
        self.0.headline.place.get_or_insert_with(|| Place::within(source, 0));
        self.0.later = self.0.later.into_iter().map(|later| later.or_at_start(source)).collect();
        self
    }

    /// This error alone, as `subject: message`.
    pub(crate) fn about(&self, subject: &str) -> Self {
        let headline = Note { message: format!("{subject}: {}", self.message()), ..self.0.headline.clone() };
        Self(Box::new(Details { headline, notes: self.0.notes.clone(), ..Details::default() }))
    }

    /// Another error at the same place.
    pub(crate) fn reworded(&self, message: impl fmt::Display) -> Self {
        let mut other = self.clone();
        other.0.headline.message = message.to_string();
        other
    }

    /// This error at the place of another.
    pub(crate) fn placed_as(self, other: &Self) -> Self {
        Self(Box::new(Details { cause: self.0.cause, ..*other.reworded(self.0.headline.message).0 }))
    }

    pub(crate) fn caused_by(mut self, cause: Box<dyn std::error::Error + Send + Sync>) -> Self {
        self.0.cause = Some(cause.into());
        self
    }

    /// The same words, as something that is no error.
    pub(crate) fn into_remark(mut self) -> Self {
        self.0.is_remark = true;
        self.0.later = self.0.later.into_iter().map(Self::into_remark).collect();
        self
    }

    /// The error and then its notes, each with its severity.
    pub(crate) fn with_severities(&self) -> impl Iterator<Item = (&'static str, &Note)> {
        let severity = if self.0.is_remark { "remark" } else { "error" };
        [(severity, &self.0.headline)].into_iter().chain(self.notes().iter().map(|note| ("note", note)))
    }

    /// What is wrong, without the place.
    pub fn message(&self) -> &str {
        &self.0.headline.message
    }

    /// The name of the text that was parsed, or the file that was [given](crate::Builder::locate) to a builder.
    pub fn file(&self) -> Option<&str> {
        self.0.headline.place.as_ref().map(|place| &*place.file)
    }

    /// The line and the column in that file, counted from 1.
    pub fn position(&self) -> Option<(u32, u32)> {
        self.0.headline.place.as_ref().map(|place| (place.line, place.column))
    }

    /// The file and the position together.
    pub fn place(&self) -> Option<&Place> {
        self.0.headline.place.as_ref()
    }

    /// The line of MLIR at that place and a line with a caret, or nothing.
    pub fn excerpt(&self) -> &str {
        &self.0.headline.excerpt
    }

    /// The location of the op at fault as MLIR spells it, such as `loc("model.py":12:7)`. A long one is cut short.
    pub fn location(&self) -> Option<&str> {
        self.0.location.as_deref()
    }

    /// The first place that this location names, which is where a front end's user must look. The notes have them all.
    pub fn origin(&self) -> Option<&Place> {
        self.0.origin.as_ref()
    }

    /// Where the op comes from, and notes about other places.
    pub fn notes(&self) -> &[Note] {
        &self.0.notes
    }

    /// This error and the later ones, in the order of the source: one for each function or other item, and at most 100.
    pub fn all(&self) -> impl Iterator<Item = &Self> {
        [self].into_iter().chain(&self.0.later)
    }
}

impl Note {
    pub(crate) fn plain(message: impl fmt::Display) -> Self {
        Self { message: message.to_string(), ..Self::default() }
    }

    /// One that has a place, and does not quote the source.
    pub(crate) fn at(source: &Source, loc: Loc, message: impl fmt::Display) -> Self {
        Self { place: loc.offset().map(|offset| Place::within(source, offset)), ..Self::plain(message) }
    }

    pub(crate) fn within(source: &Source, loc: Loc, message: &str) -> Self {
        let Some(offset) = loc.offset() else { return Self::plain(message) };
        let message = match source.is_bytecode() {
            true => format!("{message} (at byte offset {offset} of the bytecode)"),
            false => message.into(),
        };
        Self { message, place: Some(Place::within(source, offset)), excerpt: source.excerpt(offset) }
    }

    /// What starts its line: `FILE:LINE:COLUMN: `, or nothing.
    pub(crate) fn prefix(&self) -> String {
        self.place.as_ref().map(|place| format!("{place}: ")).unwrap_or_default()
    }

    pub(crate) fn render(&self, severity: &str) -> String {
        format!("{}{severity}: {}\n{}", self.prefix(), self.message, self.excerpt)
    }
}

impl Place {
    fn within(source: &Source, offset: usize) -> Self {
        let (line, column) = source.line_and_column(offset);
        Self { file: source.name().into(), line, column }
    }
}

impl From<Error> for Diagnostic {
    fn from(error: Error) -> Self {
        Self::new(error)
    }
}

impl fmt::Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}:{}:{}", self.file, self.line, self.column)
    }
}

impl fmt::Display for Note {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}{}", self.prefix(), self.message)
    }
}

impl fmt::Display for Diagnostic {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let text: String =
            self.all().flat_map(Self::with_severities).map(|(severity, note)| note.render(severity)).collect();
        f.write_str(text.trim_end())
    }
}

/// The same as it displays, since that is what `main` and `unwrap` show.
impl fmt::Debug for Diagnostic {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

/// Its source is the error of the host function that has ended a call, if one has.
impl std::error::Error for Diagnostic {
    fn source(&self) -> Option<&(dyn std::error::Error + 'static)> {
        self.0.cause.as_deref().map(|cause| cause as _)
    }
}

/// Nothing in it changes once it is made.
impl std::panic::UnwindSafe for Diagnostic {}
impl std::panic::RefUnwindSafe for Diagnostic {}
