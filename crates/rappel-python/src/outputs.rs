//! The outputs that are not run.

use pyo3::prelude::*;
use pyo3::types::PyDict;
use rappel::{Compiler, Emit, Input, PrintOptions};

use crate::errors::compiling;
use crate::options::{Settings, Source, UNNAMED};

#[pyfunction]
pub fn opt(
    source: Source,
    pipeline: &str,
    keywords: &Bound<PyDict>,
    generic: bool,
    locations: bool,
    allow_unregistered: bool,
) -> PyResult<String> {
    let compiler = if allow_unregistered { Compiler::new().allow_unregistered_dialects() } else { Compiler::new() };
    let Settings { compiler, options } = Settings::of(compiler, keywords)?;
    compiling(keywords.py(), options, move |_| {
        let module = match &source {
            Source::Bytes(bytes) => compiler.parse(UNNAMED, &bytes[..])?,
            Source::File(path) => compiler.parse_file(path)?,
        };
        let module = compiler.run_passes(module, pipeline)?;
        compiler.print_with(&module, PrintOptions { generic, locations, ..PrintOptions::default() })
    })
}

#[pyfunction]
pub fn to_llvm(source: Source, keywords: &Bound<PyDict>) -> PyResult<Vec<u8>> {
    emit(&source, Emit::Llvm, keywords)
}

#[pyfunction]
pub fn to_object(source: Source, keywords: &Bound<PyDict>) -> PyResult<Vec<u8>> {
    emit(&source, Emit::Object, keywords)
}

fn emit(source: &Source, kind: Emit, keywords: &Bound<PyDict>) -> PyResult<Vec<u8>> {
    let Settings { compiler, options } = Settings::to_compile(keywords)?;
    compiling(keywords.py(), options, move |options| {
        let input = match source {
            Source::Bytes(bytes) => Input::bytes(UNNAMED, &bytes[..]),
            Source::File(path) => Input::file(path),
        };
        compiler.emit(input, kind, options)
    })
}
