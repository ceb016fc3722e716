//! The library's error.

use std::fmt;

use rappel_core::diagnostic::Error;
use rappel_core::ir::{Context, Location};
use rappel_core::source::Source;

/// Why something failed. It displays as the command line would show it, with the place and the source line.
#[derive(Clone)]
pub struct Diagnostic {
    message: String,
    position: Option<(u32, u32)>,
    rendered: String,
}

impl Diagnostic {
    pub(crate) fn new(message: impl fmt::Display) -> Self {
        Self { message: message.to_string(), position: None, rendered: format!("error: {message}") }
    }

    pub(crate) fn within(ctx: &Context, source: &Source) -> impl Fn(Error) -> Self {
        |error| {
            let (position, rendered) =
                match (error.loc().offset(), error.loc().spelled.and_then(|at| at.as_location(ctx))) {
                    (Some(offset), _) => (source.line_and_column(offset), error.render(source)),
                    (None, Some(Location::File { file, line, column, .. })) => {
                        ((line, column), format!("{}:{line}:{column}: error: {error}", file.text(ctx)))
                    }
                    (None, _) => return Self::new(error),
                };
            Self { message: error.message().into(), position: Some(position), rendered }
        }
    }

    /// What is wrong, without the place.
    pub fn message(&self) -> &str {
        &self.message
    }

    /// The line and the column, counted from 1, in the text that was parsed or as [given](crate::Builder::locate) to a builder.
    pub fn position(&self) -> Option<(u32, u32)> {
        self.position
    }
}

impl From<Error> for Diagnostic {
    fn from(error: Error) -> Self {
        Self::new(error)
    }
}

impl fmt::Display for Diagnostic {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(self.rendered.trim_end())
    }
}

/// The same as it displays, since that is what `main` and `unwrap` show.
impl fmt::Debug for Diagnostic {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl std::error::Error for Diagnostic {}
