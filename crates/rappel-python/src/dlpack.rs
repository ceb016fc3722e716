//! Takes an array from `__dlpack__`. The structs and the numbers are those of `dlpack.h`, version 1.

use std::ffi::{CStr, c_void};
use std::ptr::NonNull;

use pyo3::exceptions::{PyBufferError, PyTypeError, PyValueError};
use pyo3::prelude::*;
use pyo3::types::{IntoPyDict, PyCapsule, PyString};
use pyo3::{ffi, intern};
use rappel::session::Scalar;

use crate::array::Array;
use crate::element::{ELEMENTS, dtype};

const VERSION: (u32, u32) = (1, 1);
/// The CPU's memory, and that which CUDA and ROCm pin in it.
const HOST_DEVICES: [i32; 3] = [1, 3, 11];
const READ_ONLY: u64 = 1;
const IS_COPIED: u64 = 2;

#[repr(C)]
struct Tensor {
    data: *mut c_void,
    device_type: i32,
    device_id: i32,
    rank: i32,
    code: u8,
    bits: u8,
    lanes: u16,
    shape: *const i64,
    /// In elements. Null means row-major order.
    strides: *const i64,
    byte_offset: u64,
}

#[repr(C)]
struct Unversioned {
    tensor: Tensor,
    context: *mut c_void,
    deleter: Option<unsafe extern "C" fn(*mut Self)>,
}

#[repr(C)]
struct Versioned {
    major: u32,
    minor: u32,
    context: *mut c_void,
    deleter: Option<unsafe extern "C" fn(*mut Self)>,
    flags: u64,
    tensor: Tensor,
}

/// A tensor that is ours until its deleter is called.
enum Managed {
    Unversioned(NonNull<Unversioned>),
    Versioned(NonNull<Versioned>),
}

// SAFETY: only a capsule holds it for longer than `import` does, so the deleter is always called with the GIL held.
unsafe impl Send for Managed {}

impl Drop for Managed {
    fn drop(&mut self) {
        // SAFETY: the tensor has been taken from its capsule, and every version has its deleter in this place.
        unsafe {
            match *self {
                Self::Unversioned(it) => (*it.as_ptr()).deleter.map_or((), |delete| delete(it.as_ptr())),
                Self::Versioned(it) => (*it.as_ptr()).deleter.map_or((), |delete| delete(it.as_ptr())),
            }
        }
    }
}

pub fn import<'py>(object: &Bound<'py, PyAny>) -> PyResult<Array<'py>> {
    let py = object.py();
    let managed = export(object)?;
    // SAFETY: the exporter vouches for its struct, whose layout the major version settles.
    let (tensor, is_writable) = unsafe {
        match managed {
            // Nothing says that it may be written, and JAX's may not.
            Managed::Unversioned(it) => (&it.as_ref().tensor, false),
            // What is written to a copy would be lost.
            Managed::Versioned(it) => match (*it.as_ptr()).major {
                1 => (&it.as_ref().tensor, it.as_ref().flags & (READ_ONLY | IS_COPIED) == 0),
                major => return Err(PyBufferError::new_err(format!("it speaks DLPack {major}, and Rappel only 1"))),
            },
        }
    };
    if !HOST_DEVICES.contains(&tensor.device_type) {
        return Err(PyValueError::new_err("it is on a device, and must be in the CPU's memory"));
    }
    let element = element(tensor)?;
    // SAFETY: the shape, and the strides if there are any, have a number for each dimension.
    let list = |first: *const i64| (0..tensor.rank).map(move |axis| unsafe { *first.add(axis as usize) });
    let shape: Vec<_> = list(tensor.shape).map(|size| size as usize).collect();
    let in_bytes = |stride: i64| stride.wrapping_mul(element.size() as i64) as isize;
    let strides: Option<Vec<_>> = (!tensor.strides.is_null()).then(|| list(tensor.strides).map(in_bytes).collect());
    let address = tensor.data.expose_provenance().wrapping_add(tensor.byte_offset as usize);
    if ask_pytorch(object, intern!(py, "is_neg"))? == Some(true) {
        return Err(PyBufferError::new_err("it has yet to be negated; pass its `resolve_neg()`"));
    }
    // PyTorch exports a tensor whose storage is freed, or known to be all zeros, as if that were at address 0.
    let offset: usize = ask_pytorch(object, intern!(py, "storage_offset"))?.unwrap_or(0);
    if !shape.contains(&0) && (tensor.data.is_null() || address == offset.wrapping_mul(element.size())) {
        return Err(PyValueError::new_err("it has no memory; pass its `clone()`"));
    }
    // SAFETY: the memory lasts until the deleter is called.
    unsafe { Array::over(dtype(py, element)?, address, &shape, strides.as_deref(), is_writable) }?.keep(managed)
}

/// Calls a method by which a tensor of PyTorch tells what it leaves out of its export. `None` for any other array.
fn ask_pytorch<'py, T: FromPyObjectOwned<'py>>(
    object: &Bound<'py, PyAny>,
    method: &Bound<'py, PyString>,
) -> PyResult<Option<T>> {
    object.getattr_opt(method)?.map(|method| method.call0()?.extract().map_err(Into::into)).transpose()
}

fn export(object: &Bound<PyAny>) -> PyResult<Managed> {
    let (py, method) = (object.py(), intern!(object.py(), "__dlpack__"));
    let capsule = match object.call_method(method, (), Some(&[(intern!(py, "max_version"), VERSION)].into_py_dict(py)?))
    {
        // An exporter from before version 1 does not know the keyword.
        Err(error) if error.is_instance_of::<PyTypeError>(py) => object.call_method0(method),
        exported => exported,
    };
    let capsule = capsule?.cast_into::<PyCapsule>()?;
    // The new name tells the capsule not to call the deleter.
    let take = |name: &CStr, used: &'static CStr| {
        let pointer = capsule.is_valid_checked(Some(name)).then(|| capsule.pointer_checked(Some(name)).ok())??;
        // SAFETY: it is a capsule, and the name is never freed.
        (unsafe { ffi::PyCapsule_SetName(capsule.as_ptr(), used.as_ptr()) } == 0).then_some(pointer)
    };
    let versioned = take(c"dltensor_versioned", c"used_dltensor_versioned").map(|it| Managed::Versioned(it.cast()));
    versioned
        .or_else(|| take(c"dltensor", c"used_dltensor").map(|it| Managed::Unversioned(it.cast())))
        .ok_or_else(|| PyBufferError::new_err("its `__dlpack__` gives a capsule that is used up, or holds no tensor"))
}

fn element(&Tensor { code, bits, lanes, .. }: &Tensor) -> PyResult<Scalar> {
    let found = ELEMENTS.iter().find(|it| (it.dlpack_code, it.scalar.size() * 8, 1) == (code, bits.into(), lanes));
    found.map(|element| element.scalar).ok_or_else(|| {
        PyTypeError::new_err(format!("its DLPack type (code {code}, {bits} bits, {lanes} lanes) is not supported"))
    })
}
