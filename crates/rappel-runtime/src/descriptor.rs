//! Memref descriptors, as compiled code lays them out.

use core::fmt::Debug;
use core::slice;

/// An integer type that `index` may be.
pub trait Width: Copy + Debug + PartialEq + Into<i64> + 'static {}

impl Width for i32 {}
impl Width for i64 {}

#[repr(C)]
pub struct Ranked<T, I> {
    allocated: *mut T,
    aligned: *mut T,
    offset: I,
    /// The sizes, and then the strides.
    extents: [I; 0],
}

#[repr(C)]
pub struct Unranked<T, I> {
    rank: I,
    descriptor: *const Ranked<T, I>,
}

/// A memref whose elements are all valid while it is in use.
pub struct MemRef<'a, T, I> {
    pub aligned: *mut T,
    pub offset: i64,
    pub sizes: &'a [I],
    pub strides: &'a [I],
}

impl<T, I: Width> MemRef<'_, T, I> {
    /// # Safety
    /// `descriptor` is that of a live memref of this rank.
    pub unsafe fn ranked(rank: I, descriptor: *const Ranked<T, I>) -> Self {
        let rank = rank.into() as usize;
        unsafe {
            let (sizes, strides) =
                slice::from_raw_parts((&raw const (*descriptor).extents).cast(), 2 * rank).split_at(rank);
            Self { aligned: (*descriptor).aligned, offset: (*descriptor).offset.into(), sizes, strides }
        }
    }

    /// # Safety
    /// `memref` points to a live unranked memref.
    pub unsafe fn unranked(memref: *const Unranked<T, I>) -> Self {
        unsafe { Self::ranked((*memref).rank, (*memref).descriptor) }
    }

    /// The size of the outermost dimension, if there is one.
    pub fn row_count(&self) -> Option<i64> {
        self.sizes.first().map(|&size| size.into())
    }

    /// The memref at `index` of the outermost dimension.
    pub fn row(&self, index: i64) -> Self {
        let offset = self.offset + index * self.strides[0].into();
        Self { aligned: self.aligned, offset, sizes: &self.sizes[1..], strides: &self.strides[1..] }
    }

    pub fn first(&self) -> *mut T {
        self.aligned.wrapping_offset(self.offset as isize)
    }

    /// The element of a memref of rank 0.
    pub fn value(&self) -> T {
        // SAFETY: the constructors' callers vouch for every element.
        unsafe { self.first().read_unaligned() }
    }

    /// Visits the elements of two memrefs of one shape side by side, each as a memref of rank 0.
    pub fn zip(&self, other: &Self, visit: &mut impl FnMut(&Self, &Self)) {
        match self.row_count() {
            Some(size) => (0..size).for_each(|index| self.row(index).zip(&other.row(index), visit)),
            None => visit(self, other),
        }
    }
}
