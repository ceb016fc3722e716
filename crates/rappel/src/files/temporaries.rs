//! The names that a process must remove if a signal ends it.

use std::ffi::CString;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;
use std::ptr;
use std::sync::atomic::{AtomicBool, AtomicPtr, Ordering::SeqCst};

/// A list, the latest first, whose entries are never freed. So a signal's handler can read it with no lock.
static LATEST: AtomicPtr<Entry> = AtomicPtr::new(ptr::null_mut());
static IS_KEPT: AtomicBool = AtomicBool::new(false);

struct Entry {
    path: CString,
    earlier: AtomicPtr<Entry>,
}

/// Only a process that will call [`remove_all`] pays for the list.
pub fn start_keeping() {
    IS_KEPT.store(true, SeqCst);
}

/// A folder is added before the files in it.
pub fn add(path: &Path) {
    if let (true, Ok(path)) = (IS_KEPT.load(SeqCst), CString::new(path.as_os_str().as_bytes())) {
        let entry: &Entry = Box::leak(Box::new(Entry { path, earlier: AtomicPtr::default() }));
        entry.earlier.store(LATEST.swap(ptr::from_ref(entry).cast_mut(), SeqCst), SeqCst);
    }
}

/// This is safe in a signal's handler.
pub fn remove_all() {
    let mut next = &LATEST;
    // SAFETY: a pointer of the list is null or to an entry, which lives for ever and holds a C string.
    unsafe {
        while let Some(Entry { path, earlier }) = next.load(SeqCst).as_ref() {
            _ = libc::unlink(path.as_ptr()) == 0 || libc::rmdir(path.as_ptr()) == 0;
            next = earlier;
        }
    }
}
