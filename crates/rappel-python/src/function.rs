//! Calling compiled code.

use pyo3::exceptions::{PyTypeError, PyValueError};
use pyo3::prelude::*;
use pyo3::types::PyTuple;
use pyo3::{PyTraverseError, PyVisit};
use rappel::session::{self, Argument, Parameter};
use smallvec::SmallVec;

use crate::array::Array;
use crate::errors::{detached, execution_error};
use crate::program::Program;
use crate::value::{Lent, Value, blame, describe, object_of, pack};

/// A compiled function. Call it with an array for each tensor or memref, and a number for each scalar.
///
/// It returns None, its one result, or a tuple of them. Any number of threads may call it at once.
#[pyclass(frozen, weakref, module = "rappel")]
pub struct Function {
    pub compiled: session::Function,
    /// Tells the garbage collector of the host functions that `compiled` holds.
    pub program: Py<Program>,
}

unsafe extern "C" {
    #[cfg_attr(target_vendor = "apple", link_name = "__stdoutp")]
    static mut stdout: *mut libc::FILE;
}

#[pymethods]
impl Function {
    #[pyo3(signature = (*arguments))]
    fn __call__<'py>(&self, arguments: &Bound<'py, PyTuple>) -> PyResult<Bound<'py, PyAny>> {
        let (py, signature) = (arguments.py(), self.compiled.signature());
        if arguments.len() != signature.inputs.len() {
            return Err(self.wrong_count(arguments.len()));
        }
        let mut values = SmallVec::<[Value; 6]>::new();
        for (index, (object, parameter)) in arguments.iter_borrowed().zip(&signature.inputs).enumerate() {
            values.push(Value::of(&object, parameter).map_err(|error| self.blame(py, index, error))?);
        }
        self.part_overlaps(py, &mut values)?;
        let written = copies_to_write_back(&mut values, &signature.inputs)?;
        let mut passed: SmallVec<[Argument; 6]> = values.iter().map(Value::argument).collect();
        let outputs = detached(py, || {
            let outputs = self.compiled.call(&mut passed);
            // SAFETY: it is the C library's own stream, where what the function has printed would wait until the exit.
            unsafe { libc::fflush(stdout) };
            outputs
        })?;
        if outputs.is_err() {
            let mut pairs = values.iter().zip(&signature.inputs).enumerate();
            pairs.try_for_each(|(index, (value, it))| value.check(it).map_err(|error| self.blame(py, index, error)))?;
        }
        written.iter().try_for_each(|(array, copy, before)| array.assign_changes(copy, before))?;
        let outputs = outputs.map_err(|diagnostic| execution_error(py, &diagnostic))?;
        pack(py, outputs.into_iter().zip(&signature.results).map(|(output, result)| object_of(py, output, result)))
    }

    /// The function's name, without the `@`.
    #[getter]
    fn __name__(&self) -> &str {
        self.compiled.name()
    }

    fn __repr__(&self) -> String {
        format!("<rappel.Function {}>", self.spelling())
    }

    fn __traverse__(&self, visit: PyVisit) -> Result<(), PyTraverseError> {
        visit.call(&self.program)
    }
}

impl Function {
    /// A tensor is a value, so one that shares memory with what is written gets a copy. Memrefs may share theirs, which a
    /// copy of either would undo.
    fn part_overlaps(&self, py: Python, values: &mut [Value]) -> PyResult<()> {
        let parameters = &self.compiled.signature().inputs;
        for [index, other_index] in pairs_that_may_clash(values) {
            let Ok([Value::Array(written), Value::Array(other)]) = values.get_disjoint_mut([index, other_index]) else {
                unreachable!("a pair is of two arrays")
            };
            let is_parted = |lent: &Lent| lent.ty.is_tensor && lent.copy.is_some();
            if is_parted(written) || is_parted(other) || !written.array.overlaps(&other.array)? {
                continue;
            }
            let is_copied = |lent: &Lent, it: &Parameter| lent.copy.is_some() || it.is_copied(&lent.view());
            if written.ty.is_tensor || other.ty.is_tensor {
                let tensor = if written.ty.is_tensor { written } else { other };
                tensor.copy = Some(tensor.array.copy()?);
            } else if is_copied(written, &parameters[index]) || is_copied(other, &parameters[other_index]) {
                let message = format!(
                    "it overlaps argument {}, which may be written, and the layout of one of them needs a copy",
                    index + 1
                );
                return Err(self.blame(py, other_index, PyValueError::new_err(message)));
            }
        }
        Ok(())
    }

    fn blame(&self, py: Python, index: usize, error: PyErr) -> PyErr {
        blame(py, error, "argument", index, &self.compiled.signature().inputs[index], self.compiled.name())
    }

    #[cold]
    fn wrong_count(&self, given: usize) -> PyErr {
        let wanted = self.compiled.signature().inputs.len();
        let (plural, verb) = (if wanted == 1 { "" } else { "s" }, if given == 1 { "was" } else { "were" });
        PyTypeError::new_err(format!("{} takes {wanted} argument{plural}, but {given} {verb} given", self.spelling()))
    }

    /// Such as `@f(%x: f32) -> f32`.
    fn spelling(&self) -> String {
        let list = |parameters: &[Parameter]| parameters.iter().map(describe).collect::<Vec<_>>().join(", ");
        let session::Signature { inputs, results, .. } = self.compiled.signature();
        let head = format!("@{}({})", self.compiled.name(), list(inputs));
        match results.len() {
            0 => head,
            1 => format!("{head} -> {}", list(results)),
            _ => format!("{head} -> ({})", list(results)),
        }
    }
}

/// The position of each array that may be written, with that of each other whose extent meets its own, in order.
fn pairs_that_may_clash(values: &[Value]) -> Vec<[usize; 2]> {
    let arrays = || (0..).zip(values).filter_map(|(index, value)| Some((index, value.lent()?)));
    let mut pairs = Vec::new();
    if arrays().all(|(_, lent)| !lent.ty.may_write) {
        return pairs;
    }
    let mut extents: SmallVec<[_; 6]> =
        arrays().map(|(index, lent)| (lent.array.extent(), index, lent.ty.may_write)).collect();
    extents.sort_unstable_by_key(|(extent, ..)| extent.start);
    for (rank, (extent, index, may_write)) in extents.iter().enumerate() {
        for (_, other, other_may_write) in extents[rank + 1..].iter().take_while(|later| later.0.start < extent.end) {
            pairs.extend(may_write.then_some([*index, *other]));
            pairs.extend(other_may_write.then_some([*other, *index]));
        }
    }
    pairs.sort_unstable();
    pairs
}

/// Each memref that may be written and needs a copy, with that copy and the bytes that it starts with.
fn copies_to_write_back<'py>(
    values: &mut [Value<'py, '_>],
    parameters: &[Parameter],
) -> PyResult<Vec<(Array<'py>, Array<'py>, Bound<'py, PyAny>)>> {
    let mut written = Vec::new();
    for (value, parameter) in values.iter_mut().zip(parameters) {
        if let Value::Array(lent) = value
            && (lent.ty.may_write && !lent.ty.is_tensor && lent.array.is_writable())
        {
            // The session would write all of its own copy back, over what other threads have written.
            if lent.copy.is_none() && parameter.is_copied(&lent.view()) {
                lent.copy = Some(lent.array.copy()?);
            }
            if let Some(copy) = &lent.copy {
                written.push((lent.array.clone(), copy.clone(), copy.bytes()?));
            }
        }
    }
    Ok(written)
}
