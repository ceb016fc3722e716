//! NumPy's array, as which every argument is seen, whatever holds its memory.

use std::ffi::c_int;
use std::ops::Range;
use std::{ptr, slice};

use numpy::npyffi::{self, NPY_ARRAY_WRITEABLE, NpyTypes, PY_ARRAY_API};
use numpy::{PyArrayDescr, PyArrayDescrMethods, PyUntypedArray, PyUntypedArrayMethods};
use pyo3::exceptions::PyTypeError;
use pyo3::intern;
use pyo3::prelude::*;
use pyo3::sync::PyOnceLock;
use pyo3::types::{IntoPyDict, PyCapsule, PyMemoryView};

use crate::dlpack;

pub type Dtype<'py> = Bound<'py, PyArrayDescr>;

#[derive(Clone)]
pub struct Array<'py>(pub Bound<'py, PyUntypedArray>);

impl<'py> Array<'py> {
    /// The object's own memory, by the buffer protocol or DLPack. `None` if it has neither.
    pub fn of(object: &Bound<'py, PyAny>) -> PyResult<Option<Self>> {
        static AS_ARRAY: PyOnceLock<Py<PyAny>> = PyOnceLock::new();
        let py = object.py();
        if let Ok(array) = object.cast::<PyUntypedArray>() {
            return Ok(Some(Self(array.clone())));
        }
        // This comes first since it always says whether the memory may be written.
        match PyMemoryView::from(object) {
            Ok(view) => Ok(Some(Self(AS_ARRAY.import(py, "numpy", "asarray")?.call1((view,))?.cast_into()?))),
            Err(_) if object.hasattr(intern!(py, "__dlpack__"))? => dlpack::import(object).map(Some),
            Err(error) if error.is_instance_of::<PyTypeError>(py) => Ok(None),
            Err(error) => Err(error),
        }
    }

    /// An array whose first element is at `address`. The strides count bytes, and none means row-major order.
    ///
    /// # Safety
    ///
    /// The elements must be there for as long as the array is, which [`Array::keep`] can see to.
    pub unsafe fn over(
        dtype: Dtype<'py>,
        address: usize,
        shape: &[usize],
        strides: Option<&[isize]>,
        is_writable: bool,
    ) -> PyResult<Self> {
        let py = dtype.py();
        // SAFETY: NumPy only reads the shape and the strides, which are of one length, and takes the dtype's reference.
        unsafe {
            let array = PY_ARRAY_API.PyArray_NewFromDescr(
                py,
                npyffi::get_type_object(py, NpyTypes::PyArray_Type),
                dtype.into_dtype_ptr(),
                shape.len() as c_int,
                shape.as_ptr().cast_mut().cast(),
                strides.map_or(ptr::null_mut(), |strides| strides.as_ptr().cast_mut()),
                // NumPy would take a null pointer, which an empty array may have, as a request to allocate.
                ptr::with_exposed_provenance_mut(if address == 0 { align_of::<u128>() } else { address }),
                if is_writable { NPY_ARRAY_WRITEABLE } else { 0 },
                ptr::null_mut(),
            );
            Ok(Self(Bound::from_owned_ptr_or_err(py, array)?.cast_into_unchecked()))
        }
    }

    /// Drops `owner` once this array, which is fresh from [`Array::over`], and all views of it are gone.
    pub fn keep(self, owner: impl Send + 'static) -> PyResult<Self> {
        let py = self.0.py();
        let owner = PyCapsule::new_with_value(py, owner, c"rappel.memory")?;
        // SAFETY: both are live objects, and NumPy takes the owner's reference.
        match unsafe { PY_ARRAY_API.PyArray_SetBaseObject(py, self.0.as_array_ptr(), owner.into_ptr()) } {
            0 => Ok(self),
            _ => Err(PyErr::fetch(py)),
        }
    }

    /// A dense array with the same values, in the machine's byte order, and with 1 for each true bool.
    pub fn copy(&self) -> PyResult<Self> {
        let (py, shape) = (self.0.py(), self.0.shape());
        let mut dtype = self.0.dtype();
        if dtype.is_native_byteorder() == Some(false) {
            dtype = dtype.call_method1("newbyteorder", ("=",))?.cast_into()?;
        }
        let (rank, sizes) = (shape.len() as c_int, shape.as_ptr().cast_mut().cast());
        // SAFETY: NumPy only reads the sizes, takes the dtype's reference, and gives an array.
        let copy = Self(unsafe {
            let empty = PY_ARRAY_API.PyArray_Empty(py, rank, sizes, dtype.into_dtype_ptr(), 0);
            Bound::from_owned_ptr_or_err(py, empty)?.cast_into_unchecked()
        });
        match self.holds_bools() {
            // SAFETY: the bytes are only read here.
            true => copy.assign(&unsafe { self.as_uint8(shape) }?)?,
            false => copy.assign(self)?,
        }
        Ok(copy)
    }

    fn holds_bools(&self) -> bool {
        self.0.dtype().kind() == b'b'
    }

    /// Whether it has a bool above 1. NumPy takes that as true, where compiled code reads only the lowest bit.
    pub fn has_odd_bools(&self) -> PyResult<bool> {
        if !self.holds_bools() || self.0.is_empty() {
            return Ok(false);
        }
        if self.0.is_contiguous() {
            // SAFETY: these are its elements.
            let bytes =
                unsafe { slice::from_raw_parts(ptr::with_exposed_provenance::<u8>(self.address()), self.0.len()) };
            return Ok(bytes.iter().fold(0, |all, byte| all | byte) > 1);
        }
        // A broadcast can be vast, and only repeats itself.
        let axes = self.0.shape().iter().zip(self.0.strides());
        let shape: Vec<_> = axes.map(|(&size, &stride)| if stride == 0 { 1 } else { size }).collect();
        // SAFETY: no size has grown, and the bytes are only read here.
        unsafe { self.as_uint8(&shape) }?.0.call_method0(intern!(self.0.py(), "max"))?.gt(1)
    }

    /// # Safety
    ///
    /// `shape` must lie within this array's, and the result must not outlive it.
    unsafe fn as_uint8(&self, shape: &[usize]) -> PyResult<Self> {
        // SAFETY: the caller vouches for it.
        unsafe { Self::over(numpy::dtype::<u8>(self.0.py()), self.address(), shape, Some(self.0.strides()), false) }
    }

    /// Takes the elements of `copy` that have changed since its [`Array::bytes`] were `before`. The rest are stale if
    /// another thread or an overlapping memref has written here since, and may be those of a constant.
    pub fn assign_changes(&self, copy: &Self, before: &Bound<'py, PyAny>) -> PyResult<()> {
        let (py, after) = (self.0.py(), copy.bytes()?);
        if after.eq(before)? {
            return Ok(());
        }
        let (numpy, size) = (py.import(intern!(py, "numpy"))?, self.0.dtype().itemsize());
        let bits = format!("{}{size}", if size <= 8 { 'u' } else { 'V' });
        let elements = |bytes| numpy.call_method1(intern!(py, "ndarray"), (self.0.shape(), &bits, bytes));
        let changed = elements(&after)?.call_method1(intern!(py, "__ne__"), (elements(before)?,))?;
        let source = if copy.has_odd_bools()? { copy.copy()? } else { copy.clone() };
        // A subclass could give `copyto` another meaning.
        let target = numpy.call_method1(intern!(py, "asarray"), (&self.0,))?;
        let only_changed = [(intern!(py, "where"), changed)].into_py_dict(py)?;
        numpy.call_method(intern!(py, "copyto"), (target, source.0), Some(&only_changed)).map(drop)
    }

    fn assign(&self, source: &Self) -> PyResult<()> {
        let py = self.0.py();
        // SAFETY: both are arrays, and NumPy checks that the one suits the other.
        match unsafe { PY_ARRAY_API.PyArray_CopyInto(py, self.0.as_array_ptr(), source.0.as_array_ptr()) } {
            0 => Ok(()),
            _ => Err(PyErr::fetch(py)),
        }
    }

    /// The elements' bits, which can be compared even where they are NaNs.
    pub fn bytes(&self) -> PyResult<Bound<'py, PyAny>> {
        self.0.call_method0(intern!(self.0.py(), "tobytes"))
    }

    /// Of the first element.
    pub fn address(&self) -> usize {
        // SAFETY: it is an array.
        unsafe { (*self.0.as_array_ptr()).fields.data.expose_provenance() }
    }

    pub fn is_writable(&self) -> bool {
        // SAFETY: it is an array.
        unsafe { (*self.0.as_array_ptr()).fields.flags & NPY_ARRAY_WRITEABLE != 0 }
    }

    /// The addresses from its lowest byte to just past its highest.
    pub fn extent(&self) -> Range<usize> {
        let first = self.address();
        if self.0.is_empty() {
            return first..first;
        }
        let mut extent = first..first + self.0.dtype().itemsize();
        for (&size, &stride) in self.0.shape().iter().zip(self.0.strides()) {
            let end = if stride < 0 { &mut extent.start } else { &mut extent.end };
            *end = end.wrapping_add_signed(stride.wrapping_mul(size as isize - 1));
        }
        extent
    }

    /// Whether some byte is in both. Two columns of one matrix do not overlap.
    pub fn overlaps(&self, other: &Self) -> PyResult<bool> {
        static MAY_SHARE: PyOnceLock<Py<PyAny>> = PyOnceLock::new();
        /// The exact answer can take exponential time. Past this many steps it is yes.
        const MAX_WORK: u32 = 10_000;
        MAY_SHARE.import(self.0.py(), "numpy", "may_share_memory")?.call1((&self.0, &other.0, MAX_WORK))?.is_truthy()
    }
}
