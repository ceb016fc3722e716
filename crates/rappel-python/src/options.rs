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
pub struct Settings {
    pub compiler: Compiler,
    pub options: Options,
}

impl Settings {
    /// For what is like `rappel compile`.
    pub fn to_compile(keywords: &Bound<PyDict>) -> PyResult<Self> {
        Self::of(Compiler::new().allow_foreign_attributes(), keywords)
    }

    pub fn of(compiler: Compiler, keywords: &Bound<PyDict>) -> PyResult<Self> {
        keywords.iter().try_fold(Self { compiler, options: Options::default() }, |settings, (name, value)| {
            let (py, name) = (keywords.py(), name.extract::<String>()?);
            settings.with(&name, &value).map_err(|error| {
                PyErr::from_type(error.get_type(py), format!("the option `{name}`: {}", error.value(py)))
            })
        })
    }

    fn with(self, name: &str, value: &Bound<PyAny>) -> PyResult<Self> {
        let Self { mut compiler, mut options } = self;
        match name {
            "mlir_version" => {
                if let Some(version) = value.extract::<Option<i64>>()? {
                    compiler = compiler.mlir_version(version.to_string().parse().map_err(PyValueError::new_err)?);
                }
            }
            "drop_transform_script" => {
                if value.extract()? {
                    compiler = compiler.drop_transform_script();
                }
            }
            _ => set(&mut options, name, value)?,
        }
        Ok(Self { compiler, options })
    }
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
