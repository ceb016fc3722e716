//! What a call has allocated, so that a failure can free it.

use std::ffi::c_void;
use std::ptr;

use rappel_core::prelude::SmallVec;

use super::frame::with_current;

/// What a session's code gets for C's allocator.
pub(super) const ALLOCATORS: [(&str, *const c_void); 4] = [
    ("malloc", malloc as *const c_void),
    ("calloc", calloc as *const c_void),
    ("aligned_alloc", aligned_alloc as *const c_void),
    ("free", free as *const c_void),
];

/// The buffers that a call, or one thread of a team within it, has allocated and not freed.
#[derive(Default)]
pub(super) struct Ledger {
    live: SmallVec<[usize; 8]>,
    /// Those that it has freed and another thread has allocated.
    freed_for_others: Vec<usize>,
}

impl Ledger {
    fn forget(&mut self, address: usize, is_shared: bool) {
        match self.live.iter().rposition(|&live| live == address) {
            Some(position) => _ = self.live.swap_remove(position),
            None if is_shared => self.freed_for_others.push(address),
            None => {}
        }
    }

    /// Adds that of another thread of the same team.
    pub fn gather(&mut self, other: Self) {
        self.live.extend(other.live);
        self.freed_for_others.extend(other.freed_for_others);
    }

    /// Adds that of a whole team which has ended. `is_shared` says whether this one is of a team too.
    pub fn settle(&mut self, team: Self, is_shared: bool) {
        self.live.extend(team.live);
        team.freed_for_others.into_iter().for_each(|address| self.forget(address, is_shared));
    }

    /// # Safety
    /// The call must have failed, so that nothing refers to its buffers.
    pub unsafe fn free_all(self) {
        // SAFETY: the caller vouches for it.
        self.live.into_iter().for_each(|address| unsafe { libc::free(ptr::with_exposed_provenance_mut(address)) });
    }
}

pub(super) fn note_allocation(address: *mut c_void) -> *mut c_void {
    with_current(|frame| {
        if let Some(ledger) = &mut frame.ledger {
            ledger.live.push(address.expose_provenance());
        }
    });
    address
}

unsafe extern "C" fn malloc(size: usize) -> *mut c_void {
    // SAFETY: it only allocates.
    note_allocation(unsafe { libc::malloc(size) })
}

unsafe extern "C" fn calloc(count: usize, size: usize) -> *mut c_void {
    // SAFETY: it only allocates.
    note_allocation(unsafe { libc::calloc(count, size) })
}

unsafe extern "C" fn aligned_alloc(alignment: usize, size: usize) -> *mut c_void {
    // SAFETY: it only allocates.
    note_allocation(unsafe { libc::aligned_alloc(alignment, size) })
}

unsafe extern "C" fn free(address: *mut c_void) {
    with_current(|frame| {
        if let Some(ledger) = &mut frame.ledger
            && !address.is_null()
        {
            ledger.forget(address.addr(), frame.threads.is_in_team());
        }
    });
    // SAFETY: the code that calls this is vouched for.
    unsafe { libc::free(address) };
}
