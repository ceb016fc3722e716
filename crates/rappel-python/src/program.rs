//! A module's code in this process.

use std::path::PathBuf;
use std::sync::Arc;

use pyo3::exceptions::PyTypeError;
use pyo3::prelude::*;
use pyo3::types::PyDict;
use pyo3::{PyTraverseError, PyVisit};
use rappel::session::{self, Session};

use crate::errors::{compiling, detached, execution_error};
use crate::function::Function;
use crate::host;
use crate::options::{Settings, Source, UNNAMED};

#[pyclass(frozen, module = "rappel._native")]
pub struct Program {
    code: session::Program,
    /// The host functions that the code holds, so that the garbage collector can find a cycle through one.
    hosts: Vec<Arc<Py<PyAny>>>,
}

#[pyfunction]
pub fn compile(
    source: Source,
    keywords: &Bound<PyDict>,
    functions: &Bound<PyDict>,
    shared_libs: Vec<PathBuf>,
) -> PyResult<Program> {
    let Settings { compiler, options } = Settings::to_compile(keywords)?;
    let (session, mut hosts) = (Session::with_compiler(compiler), Vec::new());
    for (name, function) in functions {
        let name: String = name.extract()?;
        if !function.is_callable() {
            return Err(PyTypeError::new_err(format!("the host function @{name} is not callable")));
        }
        let function = Arc::new(function.unbind());
        hosts.push(function.clone());
        session.define_dynamic(&name.clone(), move |signature, arguments| {
            let outputs = Python::try_attach(|py| host::call(function.bind(py), &name, signature, arguments));
            Ok(outputs.ok_or("the interpreter has ended")??)
        });
    }
    let code = compiling(keywords.py(), options, move |options| {
        // SAFETY: running the libraries' code is what the user asks for.
        shared_libs.iter().try_for_each(|path| unsafe { session.load_library(path) })?;
        match source {
            Source::Bytes(bytes) => session.add_source(UNNAMED, &bytes[..], options),
            Source::File(path) => session.add_file(&path, options),
        }
    })?;
    Ok(Program { code, hosts })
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
        self.hosts.iter().try_for_each(|function| visit.call(&**function))
    }
}
