//! MLIR's scalar types as NumPy's dtypes and as Python's numbers.

use numpy::{PyArrayDescr, PyArrayDescrMethods};
use pyo3::IntoPyObjectExt;
use pyo3::exceptions::{PyImportError, PyOverflowError, PyTypeError, PyValueError};
use pyo3::prelude::*;
use pyo3::sync::PyOnceLock;
use pyo3::types::{PyComplex, PyFloat, PyInt};
use rappel::session::{Number, Scalar};
use rustc_apfloat::ieee::{BFloat, Double, Half};
use rustc_apfloat::{Float, FloatConvert};

use crate::array::Dtype;

pub struct Element {
    pub scalar: Scalar,
    pub dlpack_code: u8,
    name: &'static str,
    /// The `dtype.kind` of each dtype that will do, if it has the scalar's size. `S` is for C's `char`.
    kinds: &'static [u8],
    dtype: PyOnceLock<Py<PyArrayDescr>>,
}

const fn element(scalar: Scalar, name: &'static str, kinds: &'static [u8], dlpack_code: u8) -> Element {
    Element { scalar, name, kinds, dlpack_code, dtype: PyOnceLock::new() }
}

pub static ELEMENTS: [Element; 17] = [
    element(Scalar::F32, "float32", b"f", 2),
    element(Scalar::F64, "float64", b"f", 2),
    element(Scalar::F16, "float16", b"f", 2),
    element(Scalar::BF16, "bfloat16", b"", 4),
    element(Scalar::I64, "int64", b"iu", 0),
    element(Scalar::I32, "int32", b"iu", 0),
    element(Scalar::I16, "int16", b"iu", 0),
    element(Scalar::I8, "int8", b"iuS", 0),
    element(Scalar::I1, "bool", b"b", 6),
    element(Scalar::U64, "uint64", b"u", 1),
    element(Scalar::U32, "uint32", b"u", 1),
    element(Scalar::U16, "uint16", b"u", 1),
    element(Scalar::U8, "uint8", b"uS", 1),
    element(Scalar::Complex32, "complex64", b"c", 5),
    element(Scalar::Complex64, "complex128", b"c", 5),
    element(Scalar::Index, "intp", b"iu", 0),
    element(Scalar::Pointer, "uintp", b"iu", 1),
];

fn element_of(scalar: Scalar) -> PyResult<&'static Element> {
    ELEMENTS.iter().find(|element| element.scalar == scalar).ok_or_else(|| unsupported(scalar))
}

pub fn unsupported(what: impl std::fmt::Display) -> PyErr {
    PyTypeError::new_err(format!("Python has no form for {what}"))
}

pub fn dtype(py: Python<'_>, scalar: Scalar) -> PyResult<Dtype<'_>> {
    let Element { name, dtype, .. } = element_of(scalar)?;
    let make = || match (scalar == Scalar::BF16).then(|| py.import("ml_dtypes")) {
        None => PyArrayDescr::new(py, name),
        Some(Ok(module)) => PyArrayDescr::new(py, module.getattr(name)?),
        // NumPy lacks the type, so a record keeps the bits from being taken for integers.
        Some(Err(error)) if error.is_instance_of::<PyImportError>(py) => PyArrayDescr::new(py, [(name, "u2")]),
        Some(Err(error)) => Err(error),
    };
    Ok(dtype.get_or_try_init(py, || make().map(Bound::unbind))?.bind(py).clone())
}

/// Either byte order passes.
pub fn check_dtype(given: &Dtype, scalar: Scalar, is_signed: bool) -> PyResult<()> {
    let lacks_sign = is_signed && given.kind() == b'u';
    if element_of(scalar)?.kinds.contains(&given.kind()) && !lacks_sign && given.itemsize() == scalar.size() {
        return Ok(());
    }
    let wanted = dtype(given.py(), scalar)?;
    if given.is_equiv_to(&wanted) {
        return Ok(());
    }
    Err(PyTypeError::new_err(format!("expected an array of {}, but it holds {given}", element_of(scalar)?.name)))
}

pub fn number_from(object: &Bound<PyAny>, scalar: Scalar, is_signed: bool) -> PyResult<Number> {
    let integer = || integer_from(object, scalar, is_signed);
    Ok(match scalar {
        Scalar::I1 => Number::I1(object.extract().or_else(|_| integer().map(|value| value != 0))?),
        Scalar::I8 | Scalar::U8 => Number::I8(integer()? as i8),
        Scalar::I16 | Scalar::U16 => Number::I16(integer()? as i16),
        Scalar::I32 | Scalar::U32 => Number::I32(integer()? as i32),
        Scalar::I64 | Scalar::U64 => Number::I64(integer()? as i64),
        Scalar::Index => Number::Index(integer()? as isize),
        Scalar::Pointer => Number::Pointer(integer()? as usize),
        Scalar::F16 => Number::F16(narrow::<Half>(float_from(object)?)),
        Scalar::BF16 => Number::BF16(narrow::<BFloat>(float_from(object)?)),
        Scalar::F32 => Number::F32(float_from(object)? as f32),
        Scalar::F64 => Number::F64(float_from(object)?),
        Scalar::Complex32 => Number::Complex32(complex_from(object)?.map(|part| part as f32)),
        Scalar::Complex64 => Number::Complex64(complex_from(object)?),
        _ => return Err(unsupported(scalar)),
    })
}

pub fn number_into(py: Python<'_>, number: Number, scalar: Scalar) -> PyResult<Bound<'_, PyAny>> {
    let integer = |value: i64| match is_unsigned(scalar) {
        true => (value as u64 & u64::MAX >> (64 - 8 * scalar.size())).into_bound_py_any(py),
        false => value.into_bound_py_any(py),
    };
    let complex = |[real, imaginary]: [f64; 2]| Ok(PyComplex::from_doubles(py, real, imaginary).into_any());
    match number {
        Number::I1(value) => value.into_bound_py_any(py),
        Number::I8(value) => integer(value.into()),
        Number::I16(value) => integer(value.into()),
        Number::I32(value) => integer(value.into()),
        Number::I64(value) => integer(value),
        Number::Index(value) => value.into_bound_py_any(py),
        Number::Pointer(value) => value.into_bound_py_any(py),
        Number::F16(bits) => widen::<Half>(bits).into_bound_py_any(py),
        Number::BF16(bits) => widen::<BFloat>(bits).into_bound_py_any(py),
        Number::F32(value) => value.into_bound_py_any(py),
        Number::F64(value) => value.into_bound_py_any(py),
        Number::Complex32(parts) => complex(parts.map(f64::from)),
        Number::Complex64(parts) => complex(parts),
        _ => Err(unsupported(scalar)),
    }
}

fn is_unsigned(scalar: Scalar) -> bool {
    matches!(scalar, Scalar::I1 | Scalar::U8 | Scalar::U16 | Scalar::U32 | Scalar::U64 | Scalar::Pointer)
}

/// A signless type takes what fits with a sign or without.
fn integer_from(object: &Bound<PyAny>, scalar: Scalar, is_signed: bool) -> PyResult<i128> {
    let bits = if scalar == Scalar::I1 { 1 } else { 8 * scalar.size() };
    let half = 1i128 << (bits - 1);
    let range = match (is_unsigned(scalar), is_signed) {
        (true, _) => 0..2 * half,
        (false, true) => -half..half,
        (false, false) => -half..2 * half,
    };
    match object.extract::<i64>().map(i128::from).or_else(|_| object.extract::<u64>().map(i128::from)) {
        Ok(value) if range.contains(&value) => Ok(value),
        Err(error) if !error.is_instance_of::<PyOverflowError>(object.py()) => Err(error),
        _ => Err(PyValueError::new_err(format!("expected an integer from {} to {}", range.start, range.end - 1))),
    }
}

fn float_from(object: &Bound<PyAny>) -> PyResult<f64> {
    // NumPy's complex numbers would drop their imaginary part.
    if !(object.is_instance_of::<PyFloat>() || object.is_instance_of::<PyInt>()) && is_complex(object)? {
        return Err(PyTypeError::new_err("expected a real number, but it is complex"));
    }
    object.extract()
}

fn complex_from(object: &Bound<PyAny>) -> PyResult<[f64; 2]> {
    match is_complex(object)? {
        true => Ok([object.getattr("real")?.extract()?, object.getattr("imag")?.extract()?]),
        false => Ok([object.extract()?, 0.0]),
    }
}

fn is_complex(object: &Bound<PyAny>) -> PyResult<bool> {
    static IS_COMPLEX: PyOnceLock<Py<PyAny>> = PyOnceLock::new();
    IS_COMPLEX.import(object.py(), "numpy", "iscomplexobj")?.call1((object,))?.is_truthy()
}

fn narrow<F: Float>(value: f64) -> u16
where
    Double: FloatConvert<F>,
{
    Double::from_bits(value.to_bits().into()).convert(&mut false).value.to_bits() as u16
}

fn widen<F: FloatConvert<Double>>(bits: u16) -> f64 {
    f64::from_bits(F::from_bits(bits.into()).convert(&mut false).value.to_bits() as u64)
}
