//! A module's code in this process.

use std::mem::ManuallyDrop;
use std::path::PathBuf;

use pyo3::prelude::*;
use pyo3::types::PyDict;
use pyo3::{PyTraverseError, PyVisit};
use rappel::session::{self, Session};

use crate::errors::{compiling, detached, execution_error};
use crate::function::Function;
use crate::hosts::Hosts;
use crate::options::{Settings, Source, UNNAMED};

#[pyclass(frozen, module = "rappel._native")]
pub struct Program {
    hosts: Hosts,
    code: ManuallyDrop<session::Program>,
}

/// The module's destructors may call Python, which must not find an exception on its way up, and may wait for threads
/// that do so.
impl Drop for Program {
    fn drop(&mut self) {
        // SAFETY: the field is not used again.
        let code = unsafe { ManuallyDrop::take(&mut self.code) };
        Python::attach(|py| {
            let raised = PyErr::take(py);
            self.hosts.bar_if_collected(py);
            py.detach(move || drop(code));
            if let Some(raised) = raised {
                raised.restore(py);
            }
        });
    }
}

#[pyfunction]
pub fn compile(
    source: Source,
    keywords: &Bound<PyDict>,
    functions: &Bound<PyDict>,
    shared_libs: Vec<PathBuf>,
) -> PyResult<Program> {
    let Settings { compiler, options } = Settings::to_compile(keywords)?;
    let session = Session::with_compiler(compiler);
    let hosts = Hosts::define(&session, functions)?;
    let code = compiling(keywords.py(), options, move |options| {
        // SAFETY: running the libraries' code is what the user asks for.
        shared_libs.iter().try_for_each(|path| unsafe { session.load_library(path) })?;
        match source {
            Source::Bytes(bytes) => session.add_source(UNNAMED, &bytes[..], options),
            Source::File(path) => session.add_file(&path, options),
        }
    })?;
    Ok(Program { hosts, code: ManuallyDrop::new(code) })
}

#[pymethods]
impl Program {
    /// The name of each public function, and if it cannot be called, why.
    fn functions(&self) -> Vec<(&str, Option<&String>)> {
        self.code.functions().filter(|it| it.is_public).map(|it| (&*it.name, it.signature.as_ref().err())).collect()
    }

    fn function(this: &Bound<Self>, name: &str) -> PyResult<Function> {
        let (py, code) = (this.py(), &this.get().code);
        // SAFETY: as with any native code that Python loads, the user vouches for it.
        let compiled = detached(py, || unsafe { code.function(name) })?.map_err(|it| execution_error(py, &it))?;
        Ok(Function { compiled, program: this.clone().unbind() })
    }

    fn __traverse__(&self, visit: PyVisit) -> Result<(), PyTraverseError> {
        self.hosts.traverse(&visit)
    }
}
