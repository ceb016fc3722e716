//! The library's errors, panics and notes as Python's exceptions and warnings.

use std::error::Error as _;
use std::ffi::CString;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Arc, mpsc};

use pyo3::exceptions::PyRuntimeWarning;
use pyo3::import_exception;
use pyo3::prelude::*;
use rappel::{Diagnostic, Options};

import_exception!(rappel._errors, Error);
import_exception!(rappel._errors, ExecutionError);

/// Works with the GIL released. A panic has printed its message by the time that it is caught here.
pub fn detached<T: Send>(py: Python, work: impl FnOnce() -> T + Send) -> PyResult<T> {
    py.detach(|| catch_unwind(AssertUnwindSafe(work)))
        .map_err(|_| Error::new_err("Rappel crashed. This is a bug: please report it, with the input."))
}

/// As [`detached`], for a compilation. Each of its notes becomes a warning at the line that has called the package.
pub fn compiling<T: Send>(
    py: Python,
    mut options: Options,
    work: impl FnOnce(&Options) -> Result<T, Diagnostic> + Send,
) -> PyResult<T> {
    let (told, notes) = mpsc::channel();
    options.on_note = Some(Arc::new(move |note| _ = told.send(note.to_string())));
    let made = detached(py, || work(&options))?.map_err(|diagnostic| compile_error(py, &diagnostic))?;
    for note in notes.try_iter() {
        PyErr::warn(py, &py.get_type::<PyRuntimeWarning>(), &CString::new(note)?, 2)?;
    }
    Ok(made)
}

fn compile_error(py: Python, diagnostic: &Diagnostic) -> PyErr {
    let make = || {
        let classes = py.import("rappel._errors")?;
        let error = |error: &Diagnostic| {
            let notes = error.notes().iter().map(|note| {
                let place = note.place.as_ref();
                let (file, line, column) =
                    (place.map(|it| &it.file), place.map(|it| it.line), place.map(|it| it.column));
                classes.call_method1("Note", (&note.message, file, line, column))
            });
            let (notes, (line, column)) = (notes.collect::<PyResult<Vec<_>>>()?, error.position().unzip());
            classes.call_method1("Diagnostic", (error.message(), error.file(), line, column, notes))
        };
        let errors = diagnostic.all().map(error).collect::<PyResult<Vec<_>>>()?;
        classes.call_method1("CompileError", (diagnostic.to_string(), errors))
    };
    make().map_or_else(|error| error, PyErr::from_value)
}

/// A host function's exception comes out as it was raised.
pub fn execution_error(py: Python, diagnostic: &Diagnostic) -> PyErr {
    match diagnostic.source().and_then(|source| source.downcast_ref::<PyErr>()) {
        Some(raised) => raised.clone_ref(py),
        None => ExecutionError::new_err(diagnostic.to_string()),
    }
}
