//! The way of a file through the stages.
//!
//! Function bodies are skipped at first, and then handled in parallel. Each item gives its own first error.

mod backend;
mod compile;
mod items;
mod machine;
mod nested;
mod options;
mod prepare;
mod read;
mod threads;
mod transform_script;
mod upgrade;
mod watch;
mod worker;

pub use backend::{Backend, Compiled, Made, make};
pub(crate) use compile::Stages;
pub use compile::{Given, compile, export, lower, translate};
pub use machine::{check_processor, through_llvm};
pub use nested::{Device, Nested};
pub use options::{Listener, Options};
pub use prepare::outline;
pub use read::{Era, read, read_any};
pub use threads::start_threads;
pub use transform_script::without_script;
pub use upgrade::{as_saved, upgrade};
pub use watch::{Stage, Watch};
