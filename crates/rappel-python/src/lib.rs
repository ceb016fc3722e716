//! `rappel._native`, on which the Python package in `python/rappel` stands. `docs/python.md` is its manual.

#![cfg(feature = "extension")]

#[cfg(panic = "abort")]
compile_error!("a panic would end the interpreter: build with `--profile wheel`, not `--release`");

mod array;
mod dlpack;
mod element;
mod errors;
mod function;
mod host_call;
mod hosts;
mod options;
mod outputs;
mod program;
mod value;

#[pyo3::pymodule]
mod _native {
    use std::ffi::OsString;

    use pyo3::prelude::*;
    use rappel::Compiler;

    use crate::errors::detached;
    #[pymodule_export]
    use crate::function::Function;
    #[pymodule_export]
    use crate::outputs::{opt, to_llvm, to_object};
    #[pymodule_export]
    use crate::program::{Program, compile};

    #[pymodule_export]
    #[expect(non_upper_case_globals)]
    const __version__: &str = env!("CARGO_PKG_VERSION");

    /// Whether there is a libLLVM 22, which optimising needs.
    #[pyfunction]
    fn has_llvm(py: Python) -> PyResult<bool> {
        detached(py, rappel::has_llvm)
    }

    /// Runs the command line, which takes over the process's signals, and gives its exit status.
    #[pyfunction]
    fn main(py: Python, arguments: Vec<OsString>) -> PyResult<u8> {
        detached(py, || Compiler::new().named("rappel", __version__).main_with(arguments))
    }
}
