//! One call of a Python function by compiled code.

use std::cell::Cell;

use pyo3::exceptions::{PyRecursionError, PyTypeError};
use pyo3::intern;
use pyo3::prelude::*;
use pyo3::types::PyTuple;
use rappel::session::{AnyView, Argument, Kind, Output, Parameter, Signature};

use crate::array::Array;
use crate::element::{dtype, number_into, unsupported};
use crate::value::{Value, array_of_buffer, blame, buffer_of};

/// A round through compiled code takes more stack than Python's own limit on recursion allows for.
const MAX_DEPTH: u32 = 200;

thread_local! {
    static DEPTH: Cell<u32> = const { Cell::new(0) };
}

/// Python could keep an array for longer than the memory under it lasts, so it is given copies.
pub fn call(
    function: &Bound<PyAny>,
    name: &str,
    signature: &Signature,
    arguments: &[Argument],
) -> PyResult<Vec<Output>> {
    let py = function.py();
    let (mut objects, mut written) = (Vec::new(), Vec::<(&AnyView, Array, _)>::new());
    for (argument, parameter) in arguments.iter().zip(&signature.inputs) {
        objects.push(match (argument, &parameter.kind) {
            (Argument::Number(number), Kind::Scalar(scalar)) => number_into(py, *number, *scalar)?,
            (Argument::View(view), Kind::Buffer(ty)) => {
                if let Some((_, copy, _)) = written.iter().find(|(other, ..)| is_same_memref(view, other)) {
                    objects.push(copy.0.clone().into_any());
                    continue;
                }
                let copy = array_of_buffer(py, buffer_of(view)?, ty)?;
                if view.is_writable() {
                    written.push((view, copy.clone(), copy.bytes()?));
                } else if !ty.is_tensor {
                    // It is a constant, and a write to its copy would be lost.
                    copy.0.call_method1(intern!(py, "setflags"), (false,))?;
                }
                copy.0.into_any()
            }
            _ => return Err(unsupported(&parameter.spelling)),
        });
    }
    let returned = call_within_limit(function, PyTuple::new(py, objects)?);
    for (view, copy, before) in written {
        write_back(view, &copy, &before)?;
    }
    let objects = unpack(returned?, &signature.results, name)?;
    let results = objects.iter().zip(&signature.results).enumerate().map(|(index, (object, parameter))| {
        let output =
            Value::of(object, parameter).and_then(|value| value.check(parameter).and_then(|()| value.to_output()));
        output.map_err(|error| blame(py, error, "result", index, parameter, name))
    });
    results.collect()
}

fn call_within_limit<'py>(function: &Bound<'py, PyAny>, objects: Bound<'py, PyTuple>) -> PyResult<Bound<'py, PyAny>> {
    let depth = DEPTH.get();
    if depth == MAX_DEPTH {
        return Err(PyRecursionError::new_err(format!(
            "host functions are nested {MAX_DEPTH} deep, which is the limit"
        )));
    }
    DEPTH.set(depth + 1);
    let returned = function.call1(objects);
    DEPTH.set(depth);
    returned
}

fn is_same_memref(view: &AnyView, other: &AnyView) -> bool {
    view.is_writable()
        && (view.data(), view.element()) == (other.data(), other.element())
        && (view.shape(), view.byte_strides()) == (other.shape(), other.byte_strides())
}

fn write_back<'py>(view: &AnyView, copy: &Array<'py>, before: &Bound<'py, PyAny>) -> PyResult<()> {
    let py = copy.0.py();
    let (dtype, address) = (dtype(py, view.element())?, view.data().expose_provenance());
    // The function may have set its array's `shape` or `dtype`.
    let numpy = py.import(intern!(py, "numpy"))?;
    let copy = Array(numpy.call_method1(intern!(py, "ndarray"), (view.shape(), &dtype, &copy.0))?.cast_into()?);
    // SAFETY: the view's memory is lent for this call, which the array does not outlive.
    unsafe { Array::over(dtype, address, view.shape(), Some(view.byte_strides()), true) }?.assign_changes(&copy, before)
}

fn unpack<'py>(returned: Bound<'py, PyAny>, results: &[Parameter], name: &str) -> PyResult<Vec<Bound<'py, PyAny>>> {
    match (results.len(), returned.cast::<PyTuple>()) {
        (0, _) => Ok(Vec::new()),
        (1, _) => Ok(vec![returned]),
        (count, Ok(tuple)) if tuple.len() == count => Ok(tuple.iter().collect()),
        (count, _) => Err(PyTypeError::new_err(format!("the host function @{name} must return a tuple of {count}"))),
    }
}
