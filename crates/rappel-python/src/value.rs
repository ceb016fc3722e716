//! Python's objects as the session's arguments and outputs, and back.

use numpy::{PyArrayDescrMethods, PyUntypedArrayMethods};
use pyo3::exceptions::{PyException, PyMemoryError, PyOverflowError, PyTypeError, PyValueError};
use pyo3::prelude::*;
use pyo3::sync::PyOnceLock;
use pyo3::types::PyTuple;
use rappel::session::{AnyView, Argument, Buffer, BufferType, Kind, Mismatch, Number, Output, Parameter};

use crate::array::Array;
use crate::element::{check_dtype, dtype, number_from, number_into, unsupported};

/// An object that has the type of a parameter.
pub enum Value<'py, 'f> {
    Number(Number),
    Array(Lent<'py, 'f>),
}

pub struct Lent<'py, 'f> {
    pub array: Array<'py>,
    pub ty: &'f BufferType,
    /// Stands in for an array that compiled code cannot be given.
    pub copy: Option<Array<'py>>,
}

impl<'py, 'f> Value<'py, 'f> {
    pub fn of(object: &Bound<'py, PyAny>, parameter: &'f Parameter) -> PyResult<Self> {
        let ty = match &parameter.kind {
            Kind::Scalar(scalar) => return number_from(object, *scalar, parameter.is_signed).map(Self::Number),
            Kind::Buffer(ty) => ty,
            _ => return Err(unsupported(&parameter.spelling)),
        };
        let array = Array::of(object)?.map_or_else(|| array_of_number(object, ty, parameter.is_signed), Ok)?;
        let given = array.0.dtype();
        check_dtype(&given, ty.element, parameter.is_signed)?;
        let is_swapped = given.is_native_byteorder() == Some(false);
        // A function may use a writable tensor as scratch, but needs only its value.
        let needs_copy = is_swapped || ty.is_tensor && ty.may_write && !array.is_writable() || array.has_odd_bools()?;
        Ok(Self::Array(Lent { copy: needs_copy.then(|| array.copy()).transpose()?, array, ty }))
    }

    pub fn lent(&self) -> Option<&Lent<'py, 'f>> {
        if let Self::Array(lent) = self { Some(lent) } else { None }
    }

    pub fn argument(&self) -> Argument<'_> {
        match self {
            Self::Number(number) => (*number).into(),
            Self::Array(lent) => lent.view().into(),
        }
    }

    /// Whether the ranks, the sizes and so on agree.
    pub fn check(&self, parameter: &Parameter) -> PyResult<()> {
        let Err(mismatch) = parameter.check(&self.argument()) else { return Ok(()) };
        let Self::Array(Lent { array, ty, .. }) = self else {
            return Err(PyValueError::new_err("it is more than the module's `index` can hold"));
        };
        let message = match mismatch {
            Mismatch::Rank => {
                let rank = ty.shape.as_ref().map_or(0, Vec::len);
                format!("expected rank {rank}, but its shape is {}", array.0.getattr("shape")?)
            }
            Mismatch::Size => format!("its shape is {}, which the type does not allow", array.0.getattr("shape")?),
            Mismatch::ReadOnly => "it is read-only, and the function may write it; pass a copy".into(),
            Mismatch::Layout => {
                format!("its strides in bytes are {}, which the type does not allow", array.0.getattr("strides")?)
            }
            _ => return Err(PyTypeError::new_err("it has another type")),
        };
        Err(PyValueError::new_err(message))
    }

    pub fn to_output(&self) -> PyResult<Output> {
        Ok(match self {
            Self::Number(number) => Output::Number(*number),
            Self::Array(lent) => Output::Buffer(buffer_of(&lent.view())?),
        })
    }
}

impl Lent<'_, '_> {
    pub fn view(&self) -> AnyView<'_> {
        let passed = self.copy.as_ref().unwrap_or(&self.array);
        let is_writable = self.array.is_writable() || self.ty.is_tensor && self.copy.is_some();
        let data = std::ptr::with_exposed_provenance_mut(passed.address());
        // SAFETY: NumPy describes the memory, which lasts as long as the array, and the dtype has been checked. As with
        // NumPy's own functions, it is for the user to keep other threads from it.
        unsafe { AnyView::from_raw(self.ty.element, data, passed.0.shape(), passed.0.strides(), is_writable) }
    }
}

/// JAX and others make a tensor of rank 0 of each scalar.
fn array_of_number<'py>(object: &Bound<'py, PyAny>, ty: &BufferType, is_signed: bool) -> PyResult<Array<'py>> {
    static ARRAY: PyOnceLock<Py<PyAny>> = PyOnceLock::new();
    let (py, dtype) = (object.py(), dtype(object.py(), ty.element)?);
    if !ty.is_tensor || ty.shape.as_ref().is_none_or(|shape| !shape.is_empty()) || dtype.has_fields() {
        return Err(PyTypeError::new_err(format!("expected an array, not {}", object.get_type().name()?)));
    }
    let number = number_into(py, number_from(object, ty.element, is_signed)?, ty.element)?;
    Ok(Array(ARRAY.import(py, "numpy", "array")?.call1((number, dtype))?.cast_into()?))
}

pub fn object_of<'py>(py: Python<'py>, output: Output, parameter: &Parameter) -> PyResult<Bound<'py, PyAny>> {
    match (output, &parameter.kind) {
        (Output::Number(number), Kind::Scalar(scalar)) => number_into(py, number, *scalar),
        (Output::Buffer(buffer), Kind::Buffer(ty)) => Ok(array_of_buffer(py, buffer, ty)?.0.into_any()),
        _ => Err(unsupported(&parameter.spelling)),
    }
}

pub fn buffer_of(view: &AnyView) -> PyResult<Buffer> {
    view.to_buffer().map_err(|error| PyMemoryError::new_err(error.message().to_owned()))
}

pub fn array_of_buffer<'py>(py: Python<'py>, buffer: Buffer, ty: &BufferType) -> PyResult<Array<'py>> {
    // SAFETY: a buffer is dense, and the array comes to own it.
    unsafe { Array::over(dtype(py, ty.element)?, buffer.data().expose_provenance(), buffer.shape(), None, true) }?
        .keep(buffer)
}

/// As a Python function returns them.
pub fn pack<'py>(
    py: Python<'py>,
    mut objects: impl ExactSizeIterator<Item = PyResult<Bound<'py, PyAny>>>,
) -> PyResult<Bound<'py, PyAny>> {
    match objects.len() {
        0 | 1 => objects.next().unwrap_or_else(|| Ok(py.None().into_bound(py))),
        _ => Ok(PyTuple::new(py, objects.collect::<PyResult<Vec<_>>>()?)?.into_any()),
    }
}

/// Makes the error a `TypeError` or a `ValueError` that names a parameter, such as `argument` number `index`.
#[cold]
pub fn blame(py: Python, error: PyErr, role: &str, index: usize, parameter: &Parameter, function: &str) -> PyErr {
    if !error.is_instance_of::<PyException>(py) || error.is_instance_of::<PyMemoryError>(py) {
        return error;
    }
    let message = format!("{role} {} ({}) of @{function}: {}", index + 1, describe(parameter), error.value(py));
    let is_about_value = error.is_instance_of::<PyValueError>(py) || error.is_instance_of::<PyOverflowError>(py);
    let blamed = if is_about_value { PyValueError::new_err(message) } else { PyTypeError::new_err(message) };
    if error.traceback(py).is_some() || !error.get_type(py).is(blamed.get_type(py)) {
        blamed.set_cause(py, Some(error));
    }
    blamed
}

/// Such as `%x: f32`.
pub fn describe(Parameter { name, spelling, .. }: &Parameter) -> String {
    name.as_ref().map_or_else(|| spelling.clone(), |name| format!("{name}: {spelling}"))
}
