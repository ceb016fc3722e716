//! Borrowed elements with any strides.
//!
//! A view never makes a reference to its elements, since compiled code may hand a host function two that overlap.

use std::marker::PhantomData;
use std::ptr;

use rappel_core::prelude::{SmallVec, smallvec};

use super::{Argument, Buffer, Element, Scalar};
use crate::Diagnostic;

pub(super) type PerDimension<T> = SmallVec<[T; 4]>;

/// A view whose element type, and whether it may be written, are known only at run time.
#[derive(Debug)]
pub struct AnyView<'a> {
    pub(super) element: Scalar,
    pub(super) data: *mut u8,
    pub(super) shape: PerDimension<usize>,
    pub(super) strides: PerDimension<isize>,
    pub(super) is_writable: bool,
    life: PhantomData<&'a ()>,
}

// SAFETY: it stands for a slice of plain numbers, and is written only through `&mut`.
unsafe impl Send for AnyView<'_> {}
// SAFETY: as above.
unsafe impl Sync for AnyView<'_> {}

impl<'a> AnyView<'a> {
    /// `data` is the address of the element whose indices are all 0. Neither it nor the strides need be aligned.
    ///
    /// # Safety
    ///
    /// For `'a` each element must be there to read, and to write if `is_writable`, and no other thread may change it.
    ///
    /// # Panics
    ///
    /// If there is not one stride for each size.
    #[inline]
    pub unsafe fn from_raw(
        element: Scalar,
        data: *mut u8,
        shape: &[usize],
        byte_strides: &[isize],
        is_writable: bool,
    ) -> Self {
        assert_eq!(shape.len(), byte_strides.len(), "a view has one stride for each size");
        let (shape, strides) = (SmallVec::from_slice(shape), SmallVec::from_slice(byte_strides));
        Self { element, data, shape, strides, is_writable, life: PhantomData }
    }

    /// The type of the elements.
    pub fn element(&self) -> Scalar {
        self.element
    }

    /// The address of the element whose indices are all 0.
    pub fn data(&self) -> *mut u8 {
        self.data
    }

    /// The size of each dimension.
    pub fn shape(&self) -> &[usize] {
        &self.shape
    }

    /// The bytes from one element to the next, along each dimension.
    pub fn byte_strides(&self) -> &[isize] {
        &self.strides
    }

    /// Whether the elements may be changed.
    pub fn is_writable(&self) -> bool {
        self.is_writable
    }

    /// The same elements, if they are of this type.
    pub fn view<T: Element>(&self) -> Option<View<'_, T>> {
        self.element.is_stored_as(T::SCALAR).then(|| View(self.alias(false), PhantomData))
    }

    /// The same elements, if they are of this type and may be changed.
    pub fn view_mut<T: Element>(&mut self) -> Option<ViewMut<'_, T>> {
        (self.is_writable && self.element.is_stored_as(T::SCALAR)).then(|| ViewMut(self.alias(true), PhantomData))
    }

    /// A dense copy. It is an error if there is no memory for it.
    pub fn to_buffer(&self) -> Result<Buffer, Diagnostic> {
        Buffer::copy_of(self)
    }

    fn alias(&self, is_writable: bool) -> Self {
        Self { shape: self.shape.clone(), strides: self.strides.clone(), is_writable, ..*self }
    }

    pub(super) fn is_empty(&self) -> bool {
        self.shape.contains(&0)
    }

    pub(super) fn is_aligned(&self) -> bool {
        self.data.addr() & (self.element.alignment() - 1) == 0
    }

    pub(super) fn is_dense(&self) -> bool {
        let dense = dense_strides(&self.shape, self.element.size());
        self.is_empty() || (0..dense.len()).all(|axis| self.shape[axis] == 1 || self.strides[axis] == dense[axis])
    }

    /// The address of each element of the outer `rank` dimensions, in row-major order.
    fn addresses(&self, rank: usize) -> impl Iterator<Item = *mut u8> + '_ {
        let mut index: PerDimension<usize> = smallvec![0; rank];
        std::iter::successors((!self.is_empty()).then_some(self.data), move |&last| {
            let mut address = last;
            for axis in (0..rank).rev() {
                if index[axis] + 1 < self.shape[axis] {
                    index[axis] += 1;
                    return Some(address.wrapping_offset(self.strides[axis]));
                }
                address = address.wrapping_offset(-self.strides[axis] * std::mem::take(&mut index[axis]) as isize);
            }
            None
        })
    }

    fn address_of(&self, index: &[usize]) -> Option<*mut u8> {
        let is_inside = index.len() == self.shape.len() && index.iter().zip(&self.shape).all(|(at, size)| at < size);
        let offsets = index.iter().zip(&self.strides).map(|(&at, &stride)| at as isize * stride);
        is_inside.then(|| self.data.wrapping_offset(offsets.sum()))
    }

    /// # Safety
    /// The two must have one shape and element size, and must not overlap. This one must be writable.
    pub(super) unsafe fn copy_from(&mut self, source: &AnyView) {
        unsafe fn row<const SIZE: usize>(count: usize, to: (*mut u8, isize), from: (*mut u8, isize)) {
            // SAFETY: these are the rows' elements.
            unsafe {
                if [to.1, from.1] == [SIZE as isize; 2] {
                    return ptr::copy_nonoverlapping(from.0, to.0, count * SIZE);
                }
                for at in 0..count as isize {
                    ptr::copy_nonoverlapping(from.0.offset(at * from.1), to.0.offset(at * to.1), SIZE);
                }
            }
        }
        let copy = [row::<1>, row::<2>, row::<4>, row::<8>, row::<16>][self.element.size().ilog2() as usize];
        let (outer, count) = (self.shape.len().saturating_sub(1), self.shape.last().copied().unwrap_or(1));
        let [own_step, step] = [&self.strides, &source.strides].map(|strides| strides.last().copied().unwrap_or(0));
        for (to, from) in self.addresses(outer).zip(source.addresses(outer)) {
            // SAFETY: the caller vouches for both.
            unsafe { copy(count, (to, own_step), (from, step)) };
        }
    }

    fn dense<T: Element>(data: *mut [T], shape: &[usize], is_writable: bool) -> Result<Self, Diagnostic> {
        if element_count(shape) != Some(data.len()) {
            let length = data.len();
            return Err(Diagnostic::new(format_args!(
                "the slice has {length} elements, which is not the shape {shape:?}"
            )));
        }
        // SAFETY: these are the slice's elements.
        Ok(unsafe { Self::from_raw(T::SCALAR, data.cast(), shape, &dense_strides(shape, size_of::<T>()), is_writable) })
    }

    fn strided<T: Element>(
        data: *mut [T],
        (offset, shape, strides): (usize, &[usize], &[isize]),
        is_writable: bool,
    ) -> Result<Self, Diagnostic> {
        let refuse = |problem: &str| {
            let layout = format!("the shape {shape:?} with the offset {offset} and the strides {strides:?}");
            Err(Diagnostic::new(format_args!("{layout} {problem}")))
        };
        if shape.len() != strides.len() || element_count(shape).is_none() {
            return refuse("is no layout");
        }
        let is_empty = shape.contains(&0);
        let steps = || shape.iter().zip(strides).filter(|&(&size, _)| size > 1 && !is_empty);
        let reaches = || steps().map(|(&size, &stride)| (size as i128 - 1) * stride as i128);
        let [first, last] = [i128::min, i128::max]
            .map(|side| reaches().fold(offset as i128, |end, reach| end.saturating_add(side(reach, 0))));
        if !is_empty && (first < 0 || last >= data.len() as i128) {
            return refuse(&format!("reaches outside a slice of {} elements", data.len()));
        }
        if is_writable {
            let mut steps: PerDimension<_> = steps().map(|(&size, stride)| (stride.unsigned_abs(), size)).collect();
            steps.sort_unstable();
            let widen = |span, &(step, size): &(usize, usize)| (step > span).then(|| span + step * (size - 1));
            if steps.iter().try_fold(0, widen).is_none() {
                return refuse("may name an element twice, so it cannot be written");
            }
        }
        let in_bytes = |(&size, &stride): (&usize, &isize)| match size > 1 && !is_empty {
            true => stride * size_of::<T>() as isize,
            false => 0,
        };
        let strides: PerDimension<_> = shape.iter().zip(strides).map(in_bytes).collect();
        let start = data.cast::<T>().wrapping_add(offset).cast();
        // SAFETY: all of them are the slice's elements.
        Ok(unsafe { Self::from_raw(T::SCALAR, start, shape, &strides, is_writable) })
    }
}

/// `None` if a size or the count is beyond an `isize`.
pub(super) fn element_count(shape: &[usize]) -> Option<usize> {
    let count = shape.iter().try_fold(1isize, |count, &size| count.checked_mul(size.max(1).try_into().ok()?))?;
    Some(if shape.contains(&0) { 0 } else { count as usize })
}

/// Those of row-major order, where the last is `unit`.
#[inline]
pub(super) fn dense_strides(shape: &[usize], unit: usize) -> PerDimension<isize> {
    let mut strides: PerDimension<_> = smallvec![unit as isize; shape.len()];
    for axis in (1..shape.len()).rev() {
        strides[axis - 1] = strides[axis].wrapping_mul(shape[axis] as isize);
    }
    strides
}

/// Elements to be read, as a memref or a tensor.
#[derive(Debug)]
pub struct View<'a, T>(pub(super) AnyView<'a>, pub(super) PhantomData<&'a [T]>);

/// Elements to be read and written, as a memref or a tensor.
#[derive(Debug)]
pub struct ViewMut<'a, T>(pub(super) AnyView<'a>, pub(super) PhantomData<&'a mut [T]>);

macro_rules! view {
    ($view:ident, $is_writable:literal, $address:expr, $($mutable:tt)?) => {
        impl<'a, T: Element> $view<'a, T> {
            /// `data` in this shape, in row-major order. It is an error if the two disagree.
            pub fn new(data: &'a $($mutable)? [T], shape: &[usize]) -> Result<Self, Diagnostic> {
                AnyView::dense($address(data), shape, $is_writable).map(|view| Self(view, PhantomData))
            }

            /// The element at `[i, j]` is `data[offset + i * strides[0] + j * strides[1]]`. It is an error if one
            /// lies outside `data`, or if two of a mutable view may be the same.
            pub fn strided(
                data: &'a $($mutable)? [T],
                offset: usize,
                shape: &[usize],
                strides: &[isize],
            ) -> Result<Self, Diagnostic> {
                let view = AnyView::strided($address(data), (offset, shape, strides), $is_writable)?;
                Ok(Self(view, PhantomData))
            }

            /// The size of each dimension.
            pub fn shape(&self) -> &[usize] {
                &self.0.shape
            }

            /// The element with these indices, if there is one.
            pub fn get(&self, index: &[usize]) -> Option<T> {
                // SAFETY: it is one of the view's elements.
                self.0.address_of(index).map(|address| unsafe { T::read(address) })
            }

            /// The elements in row-major order.
            pub fn iter(&self) -> impl Iterator<Item = T> + '_ {
                // SAFETY: they are the view's elements.
                self.0.addresses(self.0.shape.len()).map(|address| unsafe { T::read(address) })
            }
        }

        /// Of rank 1.
        impl<'a, T: Element> From<&'a $($mutable)? [T]> for $view<'a, T> {
            fn from(data: &'a $($mutable)? [T]) -> Self {
                let (shape, strides) = ([data.len()], [size_of::<T>() as isize]);
                // SAFETY: these are the slice's elements.
                let view = unsafe { AnyView::from_raw(T::SCALAR, $address(data).cast(), &shape, &strides, $is_writable) };
                Self(view, PhantomData)
            }
        }

        impl<'a, T> From<$view<'a, T>> for Argument<'a> {
            fn from(view: $view<'a, T>) -> Self {
                Self::View(view.0)
            }
        }
    };
}

view!(View, false, |data: &[T]| ptr::from_ref(data).cast_mut(),);
view!(ViewMut, true, ptr::from_mut::<[T]>, mut);

impl<T> Clone for View<'_, T> {
    fn clone(&self) -> Self {
        Self(self.0.alias(false), PhantomData)
    }
}

impl<T: Element> ViewMut<'_, T> {
    /// Changes the element with these indices.
    ///
    /// # Panics
    ///
    /// If there is none.
    pub fn set(&mut self, index: &[usize], value: T) {
        let address = self.0.address_of(index).unwrap_or_else(|| panic!("{index:?} is outside {:?}", self.shape()));
        // SAFETY: it is one of the view's elements.
        unsafe { address.cast::<T>().write_unaligned(value) };
    }

    /// Replaces each element, in row-major order, by what `change` makes of it.
    pub fn update(&mut self, mut change: impl FnMut(T) -> T) {
        for address in self.0.addresses(self.0.shape.len()) {
            // SAFETY: it is one of the view's elements.
            unsafe { address.cast::<T>().write_unaligned(change(T::read(address))) };
        }
    }

    /// The same elements, to read for a while.
    pub fn view(&self) -> View<'_, T> {
        View(self.0.alias(false), PhantomData)
    }

    /// The same elements, to pass to a call and use again after it.
    pub fn view_mut(&mut self) -> ViewMut<'_, T> {
        ViewMut(self.0.alias(true), PhantomData)
    }
}
