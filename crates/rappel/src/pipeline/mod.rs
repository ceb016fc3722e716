//! The way of a file through the stages.
//!
//! Function bodies are skipped at first, and then handled in parallel. Each item gives its own first error.

mod backend;
mod compile;
mod items;
mod nested;
mod prepare;
mod read;
mod threads;
mod watch;
mod worker;

pub use backend::{Backend, Compiled, Made, compile_code, compile_module_code, export_code};
pub use compile::{Options, compile, compile_module, export, lower, translate};
pub use nested::{Device, Nested};
pub use prepare::outline;
pub use read::{Era, read, read_any};
pub use threads::start_threads;
pub use watch::{Stage, Watch};
