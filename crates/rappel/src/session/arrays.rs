//! The arrays of the crate `ndarray`, as arguments and results.

use std::marker::PhantomData;

use ndarray::{ArrayD, ArrayView, ArrayViewD, ArrayViewMut, Dimension};

use super::views::PerDimension;
use super::{AnyView, Element, Tensor, View, ViewMut};

/// # Safety
/// They must be the parts of an array that is borrowed for `'a`, and mutably if it `is_writable`.
unsafe fn view_of<'a, T: Element>(data: *mut T, shape: &[usize], strides: &[isize], is_writable: bool) -> AnyView<'a> {
    let strides: PerDimension<_> = strides.iter().map(|stride| stride.wrapping_mul(size_of::<T>() as isize)).collect();
    // SAFETY: the caller vouches for them.
    unsafe { AnyView::from_raw(T::SCALAR, data.cast(), shape, &strides, is_writable) }
}

impl<'a, T: Element, D: Dimension> From<ArrayView<'a, T, D>> for View<'a, T> {
    fn from(array: ArrayView<'a, T, D>) -> Self {
        // SAFETY: the array is borrowed for `'a`.
        Self(unsafe { view_of(array.as_ptr().cast_mut(), array.shape(), array.strides(), false) }, PhantomData)
    }
}

impl<'a, T: Element, D: Dimension> From<ArrayViewMut<'a, T, D>> for ViewMut<'a, T> {
    fn from(mut array: ArrayViewMut<'a, T, D>) -> Self {
        // SAFETY: the array is mutably borrowed for `'a`.
        Self(unsafe { view_of(array.as_mut_ptr(), array.shape(), array.strides(), true) }, PhantomData)
    }
}

impl<T: Element> Tensor<T> {
    /// The same elements, with no copy.
    pub fn as_array(&self) -> ArrayViewD<'_, T> {
        ArrayView::from_shape(self.shape(), self).expect("a tensor has the elements of its shape")
    }
}

impl<T: Element> View<'_, T> {
    /// A copy of the elements.
    pub fn to_array(&self) -> ArrayD<T> {
        ArrayD::from_shape_vec(self.shape(), self.iter().collect()).expect("a view has the elements of its shape")
    }
}

#[test]
fn sliced_and_reversed_arrays_pass_both_ways() {
    use ndarray::{array, s};

    let text = "func.func @f(%from: tensor<?x?xi32>, %to: memref<?x?xi32>) -> tensor<?x?xi32> {
          bufferization.materialize_in_destination %from in writable %to : (tensor<?x?xi32>, memref<?x?xi32>) -> ()
          return %from : tensor<?x?xi32>
        }";
    let program = super::Session::new().add_source("in.mlir", text, &crate::Options::default()).unwrap();
    // SAFETY: the two have one shape.
    let f = unsafe { program.typed::<(View<i32>, ViewMut<i32>), Tensor<i32>>("f") }.unwrap();
    let (from, mut to) = (array![[1, 2, 3], [4, 5, 6]], array![[0, 0], [0, 0]]);
    let part = from.slice(s![..;-1, ..;2]);
    let result = f.call((part.into(), to.view_mut().reversed_axes().into())).unwrap();
    assert_eq!(result.as_array(), part.into_dyn());
    assert_eq!(View::from(part).to_array(), part.into_dyn());
    assert_eq!(to, array![[4, 1], [6, 3]]);
}
