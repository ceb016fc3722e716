//! The JIT session. Most tests run on both back ends.

mod buffers;
mod failures;
mod hosts;
mod modules;
mod scalars;

use rappel::session::TypedFunction;
use rappel::{Diagnostic, Options, Program};

use crate::support::*;
