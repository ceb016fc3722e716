//! Memref descriptors, as compiled code lays them out.

use std::slice;

/// The start of a ranked descriptor. The sizes follow it, and then the strides.
#[repr(C)]
pub struct Ranked<T> {
    allocated: *mut T,
    aligned: *mut T,
    offset: i64,
}

#[repr(C)]
pub struct Unranked<T> {
    rank: i64,
    descriptor: *const Ranked<T>,
}

/// A memref whose elements are all valid while it is in use.
pub struct MemRef<'a, T> {
    pub aligned: *mut T,
    pub offset: i64,
    pub sizes: &'a [i64],
    pub strides: &'a [i64],
}

impl<T> MemRef<'_, T> {
    /// # Safety
    /// `descriptor` is that of a live memref of this rank.
    pub unsafe fn ranked(rank: i64, descriptor: *const Ranked<T>) -> Self {
        let extents = unsafe { slice::from_raw_parts(descriptor.add(1).cast(), 2 * rank as usize) };
        let (sizes, strides) = extents.split_at(rank as usize);
        let Ranked { aligned, offset, .. } = unsafe { descriptor.read() };
        Self { aligned, offset, sizes, strides }
    }

    /// # Safety
    /// `memref` points to a live unranked memref.
    pub unsafe fn unranked(memref: *const Unranked<T>) -> Self {
        unsafe { Self::ranked((*memref).rank, (*memref).descriptor) }
    }

    /// The memref at `index` of the outermost dimension.
    pub fn row(&self, index: i64) -> Self {
        let offset = self.offset + index * self.strides[0];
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
        match self.sizes.first() {
            Some(&size) => (0..size).for_each(|index| self.row(index).zip(&other.row(index), visit)),
            None => visit(self, other),
        }
    }
}
