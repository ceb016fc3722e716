//! Where interned lists and bytes lie.

use std::ops::Range;
use std::sync::Arc;

use bumpalo::Bump;

use crate::source::Source;

/// Owns the lists and bytes that entries point to.
///
/// Its slices claim to be `'static`. They go only into entries, which [`Interner::get`](super::Interner::get) lends for as long as
/// the interner, and so the arena, is borrowed.
#[derive(Default)]
pub struct Arena {
    bump: Bump,
    adopted: Vec<Vec<u8>>,
    sources: Vec<Arc<Source>>,
}

impl Arena {
    pub(in crate::ir) fn copy<T: Copy>(&self, items: &[T]) -> &'static [T] {
        // SAFETY: a bump allocation neither moves nor is freed before the arena; see the type's comment.
        unsafe { &*std::ptr::from_ref(self.bump.alloc_slice_copy(items)) }
    }

    /// Copies bytes to where they can be read as `i64`s.
    pub(in crate::ir) fn copy_aligned(&self, bytes: &[u8]) -> &'static [u8] {
        let words: &mut [u8] = bytemuck::cast_slice_mut(self.bump.alloc_slice_fill_copy(bytes.len().div_ceil(8), 0u64));
        words[..bytes.len()].copy_from_slice(bytes);
        // SAFETY: as in `copy`.
        unsafe { &*std::ptr::from_ref(&words[..bytes.len()]) }
    }

    /// Keeps a file for the sake of a large constant in it.
    pub(in crate::ir) fn share(&mut self, source: &Arc<Source>, place: Range<usize>) -> &'static [u8] {
        self.sources.push(source.clone());
        // SAFETY: a shared source cannot change or move its bytes, and this one lasts as long as the arena.
        unsafe { &*std::ptr::from_ref(&source.text()[place]) }
    }

    /// Keeps a large constant without copying it.
    pub(in crate::ir) fn adopt(&mut self, bytes: Vec<u8>) -> &'static [u8] {
        self.adopted.push(bytes);
        // SAFETY: the vector's buffer is never touched again, and is freed with the arena.
        unsafe { &*std::ptr::from_ref(self.adopted[self.adopted.len() - 1].as_slice()) }
    }
}
