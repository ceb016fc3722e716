//! The outputs that are not run.

use pyo3::prelude::*;
use pyo3::types::PyDict;
use rappel::{Compiler, Emit, Input, PrintOptions};

use crate::errors::{compile_error, detached};
use crate::options::{Source, UNNAMED, compiler, options_from};

#[pyfunction]
pub fn opt(
    py: Python,
    source: Source,
    pipeline: &str,
    generic: bool,
    locations: bool,
    allow_unregistered: bool,
) -> PyResult<String> {
    let text = detached(py, || {
        let compiler = if allow_unregistered { Compiler::new().allow_unregistered_dialects() } else { Compiler::new() };
        let module = match &source {
            Source::Bytes(bytes) => compiler.parse(UNNAMED, &bytes[..])?,
            Source::File(path) => compiler.parse_file(path)?,
        };
        let module = compiler.run_passes(module, pipeline)?;
        compiler.print_with(&module, PrintOptions { generic, locations, ..PrintOptions::default() })
    });
    text?.map_err(|diagnostic| compile_error(py, &diagnostic))
}

#[pyfunction]
pub fn to_llvm(source: Source, options: &Bound<PyDict>) -> PyResult<Vec<u8>> {
    emit(&source, Emit::Llvm, options)
}

#[pyfunction]
pub fn to_object(source: Source, options: &Bound<PyDict>) -> PyResult<Vec<u8>> {
    emit(&source, Emit::Object, options)
}

fn emit(source: &Source, kind: Emit, keywords: &Bound<PyDict>) -> PyResult<Vec<u8>> {
    let (py, options) = (keywords.py(), options_from(keywords)?);
    let output = detached(py, || {
        let input = match source {
            Source::Bytes(bytes) => Input::bytes(UNNAMED, &bytes[..]),
            Source::File(path) => Input::file(path),
        };
        compiler().emit(input, kind, &options)
    });
    output?.map_err(|diagnostic| compile_error(py, &diagnostic))
}
