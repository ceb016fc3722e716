//! Allocating, copying and sorting.

use core::ffi::c_void;
use core::{ptr, slice};

use crate::c;
use crate::descriptor::MemRef;

exported! {
    fn mlirFree(pointer: *mut c_void) { c::free(pointer) }
    fn mlirAlignedFree(pointer: *mut c_void) { c::free(pointer) }
    fn _mlir_memref_to_llvm_free(pointer: *mut c_void) { c::free(pointer) }
}

exported_by_index! {
    fn mlirAlloc(size: Count) -> *mut c_void { c::malloc(size as usize) }
    fn mlirAlignedAlloc(alignment: Count, size: Count) -> *mut c_void { aligned_alloc(alignment as usize, size as usize) }

    /// What `use-generic-functions` calls in place of C's functions.
    fn _mlir_memref_to_llvm_alloc(size: Count) -> *mut c_void { mlirAlloc(size) }
    fn _mlir_memref_to_llvm_aligned_alloc(alignment: Count, size: Count) -> *mut c_void { mlirAlignedAlloc(alignment, size) }

    /// Copies between memrefs of one shape and any layouts.
    fn memrefCopy(element_size: Index, source: *const Unranked<u8>, target: *const Unranked<u8>) {
        let address = |element: &MemRef<u8, _>| element.aligned.wrapping_offset(element.offset as isize * element_size as isize);
        MemRef::unranked(source).zip(&MemRef::unranked(target), &mut |from, to| {
            ptr::copy(address(from), address(to), element_size as usize);
        });
    }

    fn _mlir_ciface_stdSortI64(count: Count, memref: *const Ranked<i64>) {
        leading(count as usize, MemRef::ranked(1, memref).first()).sort_unstable();
    }
    fn _mlir_ciface_stdSortF32(count: Count, memref: *const Ranked<f32>) {
        leading(count as usize, MemRef::ranked(1, memref).first()).sort_unstable_by(f32::total_cmp);
    }
    fn _mlir_ciface_stdSortF64(count: Count, memref: *const Ranked<f64>) {
        leading(count as usize, MemRef::ranked(1, memref).first()).sort_unstable_by(f64::total_cmp);
    }
}

/// Unlike C's, this takes any size and any power of two.
pub fn aligned_alloc(alignment: usize, size: usize) -> *mut c_void {
    let alignment = alignment.max(size_of::<usize>());
    // SAFETY: it only allocates.
    size.checked_next_multiple_of(alignment)
        .map_or(ptr::null_mut(), |size| unsafe { c::aligned_alloc(alignment, size) })
}

/// # Safety
/// At least `count` elements follow one another from `first`.
unsafe fn leading<'a, T>(count: usize, first: *mut T) -> &'a mut [T] {
    if count == 0 { &mut [] } else { unsafe { slice::from_raw_parts_mut(first, count) } }
}
