//! Why a command failed.

use std::fmt::Display;

use rappel_core::diagnostic::Error;
use rappel_core::source::Source;

use super::report;
use crate::{Compiler, Diagnostic};

pub type Outcome<T = ()> = Result<T, Failure>;

pub enum Failure {
    /// Faults in the input.
    Input(Diagnostic),
    /// A fault with no place in the input, such as a wrong flag or a full disk.
    Other(Diagnostic),
    /// The reader of the output has gone, and needs no message.
    ClosedPipe,
    /// One for each file or part that failed.
    Several(Vec<Failure>),
}

impl Failure {
    pub fn new(message: impl Display) -> Self {
        Self::Other(Diagnostic::new(message))
    }

    /// Succeeds if there are no failures.
    pub fn all(failures: Vec<Self>) -> Outcome {
        if failures.is_empty() { Ok(()) } else { Err(Self::Several(failures)) }
    }

    pub fn within(compiler: &Compiler, source: &Source) -> impl Fn(Error) -> Self {
        |error| Self::Input(Diagnostic::within(compiler.context(), source)(error).or_at_start(source))
    }

    pub fn report(&self) {
        match self {
            Self::Input(errors) | Self::Other(errors) => report::diagnostic(errors),
            Self::ClosedPipe => {}
            Self::Several(failures) => failures.iter().for_each(Self::report),
        }
    }
}

impl From<Diagnostic> for Failure {
    fn from(error: Diagnostic) -> Self {
        if error.place().is_some() { Self::Input(error) } else { Self::Other(error) }
    }
}

impl From<rappel_exec::Error> for Failure {
    fn from(error: rappel_exec::Error) -> Self {
        match error {
            rappel_exec::Error::Unresolved(_) => {
                Self::new(format_args!("{error}; name the library with --shared-libs"))
            }
            _ => Self::new(error),
        }
    }
}
