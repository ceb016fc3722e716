//! What is compiled, and how.

use std::path::PathBuf;

use pyo3::exceptions::{PyTypeError, PyValueError};
use pyo3::prelude::*;
use pyo3::pybacked::PyBackedBytes;
use pyo3::types::PyDict;
use rappel::{Compiler, Options};

/// What errors call a source that is no file.
pub const UNNAMED: &str = "<source>";

#[derive(FromPyObject)]
pub enum Source {
    Bytes(PyBackedBytes),
    File(PathBuf),
}

/// Each use has a compiler of its own, so that no types pile up and no threads are left for a fork to lose.
pub fn compiler() -> Compiler {
    Compiler::new().allow_foreign_attributes()
}

pub fn options_from(keywords: &Bound<PyDict>) -> PyResult<Options> {
    let mut options = Options::default();
    for (name, value) in keywords {
        let (py, name) = (keywords.py(), name.extract::<String>()?);
        set(&mut options, &name, &value).map_err(|error| {
            let message = format!("the option `{name}`: {}", error.value(py));
            PyErr::from_type(error.get_type(py), message)
        })?;
    }
    Ok(options)
}

fn set(options: &mut Options, name: &str, value: &Bound<PyAny>) -> PyResult<()> {
    match name {
        "opt" => {
            let level = u8::try_from(value.extract::<i64>()?).ok().and_then(|level| level.try_into().ok());
            options.level = Some(level.ok_or_else(|| PyValueError::new_err("expected 0, 1, 2 or 3"))?);
        }
        "backend" => {
            let wrong = |_| PyValueError::new_err("expected 'auto', 'rappel' or 'llvm'");
            options.backend = value.extract::<String>()?.parse().map_err(wrong)?;
        }
        "target" => options.target_triple = value.extract()?,
        "cpu" => options.cpu = value.extract()?,
        "c_interface" => options.c_interface = value.extract()?,
        "bare_pointers" => options.bare_pointers = value.extract()?,
        "index_bitwidth" => options.index_width = value.extract()?,
        "data_layout" => options.data_layout = value.extract()?,
        "module" => options.module = value.extract()?,
        "line_tables" => options.line_tables = value.extract()?,
        "openmp" => options.openmp = value.extract()?,
        "runtime_checks" => options.runtime_checks = value.extract()?,
        "strict_float" => options.strict_float = value.extract()?,
        _ => return Err(PyTypeError::new_err("there is none of that name")),
    }
    Ok(())
}
