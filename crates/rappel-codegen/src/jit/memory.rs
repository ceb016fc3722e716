//! The pages of one module.

use std::ffi::c_int;
use std::ops::Range;
use std::{io, ptr, slice};

pub(super) const PAGE: usize = 4096;

pub(super) struct Mapping {
    whole: Range<usize>,
    /// The part that is used, which is aligned.
    start: usize,
    size: usize,
}

impl Mapping {
    /// Zeros that can be written.
    pub fn new(size: usize, alignment: usize) -> io::Result<Self> {
        let length = size.max(1) + alignment.saturating_sub(PAGE);
        let (access, flags) =
            (libc::PROT_READ | libc::PROT_WRITE, libc::MAP_PRIVATE | libc::MAP_ANON | libc::MAP_NORESERVE);
        // SAFETY: it asks for new pages.
        match unsafe { libc::mmap(ptr::null_mut(), length, access, flags, -1, 0) } {
            libc::MAP_FAILED => Err(io::Error::last_os_error()),
            first => {
                let first = first as usize;
                Ok(Self { whole: first..first + length, start: first.next_multiple_of(alignment), size })
            }
        }
    }

    pub fn address(&self, offset: usize) -> usize {
        self.start.wrapping_add(offset)
    }

    /// Only until some page is [protected](Mapping::protect).
    pub fn bytes(&mut self) -> &mut [u8] {
        // SAFETY: the pages are this mapping's own, and no code runs in them yet.
        unsafe { slice::from_raw_parts_mut(self.start as *mut u8, self.size) }
    }

    pub fn put(&mut self, offset: usize, bytes: &[u8]) {
        self.bytes()[offset..][..bytes.len()].copy_from_slice(bytes);
    }

    pub fn word(&self, offset: usize) -> usize {
        assert!(offset + size_of::<usize>() <= self.size);
        // SAFETY: every page can be read.
        unsafe { ptr::read_unaligned(self.address(offset) as *const usize) }
    }

    pub fn protect(&mut self, pages: Range<usize>, access: c_int) -> io::Result<()> {
        assert!(pages.end <= self.size);
        // SAFETY: the pages are this mapping's own.
        let has_failed =
            !pages.is_empty() && unsafe { libc::mprotect(self.address(pages.start) as _, pages.len(), access) } != 0;
        if has_failed { Err(io::Error::last_os_error()) } else { Ok(()) }
    }
}

impl Drop for Mapping {
    fn drop(&mut self) {
        // SAFETY: whoever took an address in here was told that it lives as long as the module.
        unsafe { libc::munmap(self.whole.start as _, self.whole.len()) };
    }
}
