//! The library's error.

use std::fmt;

use rappel_core::diagnostic::Error;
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

    pub(crate) fn within(source: &Source) -> impl Fn(Error) -> Self {
        |error| match error.loc().offset() {
            Some(offset) => Self {
                message: error.message().into(),
                position: Some(source.line_and_column(offset)),
                rendered: error.render(source),
            },
            None => Self::new(error),
        }
    }

    /// What is wrong, without the place.
    pub fn message(&self) -> &str {
        &self.message
    }

    /// The line and the column, counted from 1, if the fault lies in text that was parsed.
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
