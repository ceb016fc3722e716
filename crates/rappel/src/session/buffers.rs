//! Elements that Rust owns, in memory from C's allocator, which compiled code uses too.

use std::ffi::c_void;
use std::marker::PhantomData;
use std::ops::{Deref, DerefMut};
use std::{fmt, ptr, slice};

use super::views::{PerDimension, dense_strides, element_count};
use super::{AnyView, Element, Output, Scalar, View, ViewMut};
use crate::Diagnostic;

/// That of the buffers which compiled code makes for tensors.
const ALIGNMENT: usize = 64;

/// A memref or a tensor that has been handed over. It is dense and in row-major order, and outlives any module.
#[derive(Debug)]
pub struct Buffer {
    allocated: *mut c_void,
    data: *mut u8,
    element: Scalar,
    shape: PerDimension<usize>,
}

// SAFETY: it owns its elements, as a `Vec` does.
unsafe impl Send for Buffer {}
// SAFETY: as above.
unsafe impl Sync for Buffer {}

impl Buffer {
    /// A copy of `data` in this shape. It is an error if the two disagree.
    pub fn from_slice<T: Element>(data: &[T], shape: &[usize]) -> Result<Self, Diagnostic> {
        Self::copy_of(&View::new(data, shape)?.0)
    }

    pub(super) fn copy_of(view: &AnyView) -> Result<Self, Diagnostic> {
        let size = element_count(&view.shape).and_then(|count| count.checked_mul(view.element.size()));
        let mut allocated = ptr::null_mut();
        // SAFETY: it only fills `allocated`.
        if size.is_none_or(|size| unsafe { libc::posix_memalign(&mut allocated, ALIGNMENT, size.max(1)) } != 0) {
            return Err(Diagnostic::new(format_args!("there is no memory for a buffer of the shape {:?}", view.shape)));
        }
        let mut copy = Self { allocated, data: allocated.cast(), element: view.element, shape: view.shape.clone() };
        // SAFETY: it is new, and has the view's shape.
        unsafe { copy.as_view_mut().copy_from(view) };
        Ok(copy.with_sound_bools())
    }

    /// # Safety
    /// The view must be dense and aligned, within `allocated`, which is from C's allocator and the caller's to give.
    pub(super) unsafe fn adopt(allocated: *mut c_void, view: AnyView) -> Self {
        Self { allocated, data: view.data, element: view.element, shape: view.shape }.with_sound_bools()
    }

    /// Only the lowest bit of an `i1` counts, while a `bool` may have no other.
    fn with_sound_bools(self) -> Self {
        if self.element == Scalar::I1 {
            // SAFETY: each is a byte of this buffer.
            (0..self.len()).for_each(|index| unsafe { *self.data.add(index) &= 1 });
        }
        self
    }

    /// The same elements, as aligned as compiled code may take those to be that it is given.
    pub(super) fn realigned(self) -> Result<Self, Diagnostic> {
        if self.data.addr().is_multiple_of(ALIGNMENT) { Ok(self) } else { Self::copy_of(&self.as_view()) }
    }

    /// The address that is to be freed.
    pub(super) fn allocated(&self) -> *mut c_void {
        self.allocated
    }

    /// Leaves it to the caller to free that.
    pub(super) fn release(mut self) -> *mut c_void {
        std::mem::take(&mut self.allocated)
    }

    /// The type of the elements.
    pub fn element(&self) -> Scalar {
        self.element
    }

    /// The size of each dimension.
    pub fn shape(&self) -> &[usize] {
        &self.shape
    }

    /// The address of the first element.
    pub fn data(&self) -> *mut u8 {
        self.data
    }

    fn len(&self) -> usize {
        element_count(&self.shape).unwrap_or(0)
    }

    fn elements<T>(&self) -> *mut [T] {
        let start = if self.len() == 0 { ptr::dangling_mut() } else { self.data.cast() };
        ptr::slice_from_raw_parts_mut(start, self.len())
    }

    /// The elements, if they are of this type.
    pub fn as_slice<T: Element>(&self) -> Option<&[T]> {
        let elements = self.elements::<T>();
        // SAFETY: they are aligned, and of that type.
        self.element.is_stored_as(T::SCALAR).then(|| unsafe { slice::from_raw_parts(elements.cast(), elements.len()) })
    }

    fn lend(&self, is_writable: bool) -> AnyView<'_> {
        let strides = dense_strides(&self.shape, self.element.size());
        // SAFETY: these are its elements, and only `as_view_mut` asks to write them.
        unsafe { AnyView::from_raw(self.element, self.data, &self.shape, &strides, is_writable) }
    }

    /// The elements, for a function to read.
    pub fn as_view(&self) -> AnyView<'_> {
        self.lend(false)
    }

    /// The elements, for a function to read and write.
    pub fn as_view_mut(&mut self) -> AnyView<'_> {
        self.lend(true)
    }

    /// The same buffer, if its elements are of this type.
    pub fn into_tensor<T: Element>(self) -> Option<Tensor<T>> {
        self.element.is_stored_as(T::SCALAR).then_some(Tensor(self, PhantomData))
    }
}

impl Drop for Buffer {
    fn drop(&mut self) {
        // SAFETY: it is this buffer's own, or null.
        unsafe { libc::free(self.allocated) };
    }
}

/// A [`Buffer`] of `T`s, which is also a slice of them.
pub struct Tensor<T>(Buffer, PhantomData<T>);

impl<T: Element> Tensor<T> {
    /// A copy of `data` in this shape. It is an error if the two disagree.
    pub fn new(data: &[T], shape: &[usize]) -> Result<Self, Diagnostic> {
        Buffer::from_slice(data, shape).map(|buffer| Self(buffer, PhantomData))
    }

    /// The size of each dimension.
    pub fn shape(&self) -> &[usize] {
        &self.0.shape
    }

    /// The elements, for a function to read.
    pub fn view(&self) -> View<'_, T> {
        View(self.0.as_view(), PhantomData)
    }

    /// The elements, for a function to read and write.
    pub fn view_mut(&mut self) -> ViewMut<'_, T> {
        ViewMut(self.0.as_view_mut(), PhantomData)
    }
}

impl<T: Element> Deref for Tensor<T> {
    type Target = [T];

    fn deref(&self) -> &[T] {
        // SAFETY: they are aligned, and of that type.
        unsafe { &*self.0.elements() }
    }
}

impl<T: Element> DerefMut for Tensor<T> {
    fn deref_mut(&mut self) -> &mut [T] {
        // SAFETY: as in `deref`.
        unsafe { &mut *self.0.elements() }
    }
}

impl<T: Element + fmt::Debug> fmt::Debug for Tensor<T> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.debug_struct("Tensor").field("shape", &self.shape()).field("elements", &&**self).finish()
    }
}

impl<T> From<Tensor<T>> for Buffer {
    fn from(tensor: Tensor<T>) -> Self {
        tensor.0
    }
}

impl<T> From<Tensor<T>> for Output {
    fn from(tensor: Tensor<T>) -> Self {
        Self::Buffer(tensor.0)
    }
}
