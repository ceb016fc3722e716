//! Why a command failed.

use std::fmt::Display;
use std::sync::Arc;

use rappel_core::diagnostic::Error;
use rappel_core::source::Source;

use super::report;

pub type Outcome<T = ()> = Result<T, Failure>;

pub enum Failure {
    /// A fault in the input, with the text that its place refers to.
    Input(Arc<Source>, Error),
    /// A fault with no place in the input, such as a wrong flag or a full disk.
    Other(String),
    /// The reader of the output has gone, and needs no message.
    ClosedPipe,
    /// One for each file or part that failed.
    Several(Vec<Failure>),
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
        |error| Self::Input(source.clone(), error)
    }

    pub fn report(&self) {
        match self {
            Self::Input(source, error) => report::located(source, error),
            Self::Other(message) => report::unlocated(message),
            Self::ClosedPipe => {}
            Self::Several(failures) => failures.iter().for_each(Self::report),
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
