//! Telling the unwinder, debuggers and profilers of code that no file holds.

use std::ffi::{CStr, c_void};
use std::fs::File;
use std::io::{self, Write};
use std::os::unix::fs::OpenOptionsExt;
use std::sync::{LazyLock, Mutex, PoisonError};
use std::{mem, ptr};

/// While this lives, exceptions pass through a module's functions and debuggers show them.
pub(super) struct Announced {
    frames: Option<usize>,
    /// The address of its boxed [`Entry`].
    entry: usize,
    _description: Vec<u8>,
}

/// An item in the list that gdb's manual lays down, under "JIT Compilation Interface".
#[repr(C)]
struct Entry {
    next: *mut Entry,
    previous: *mut Entry,
    file: *const u8,
    size: u64,
}

#[repr(C)]
struct Descriptor {
    version: u32,
    action: u32,
    relevant: *mut Entry,
    first: *mut Entry,
}

const REGISTER: u32 = 1;
const UNREGISTER: u32 = 2;

#[unsafe(export_name = "__jit_debug_descriptor")]
static mut DESCRIPTOR: Descriptor =
    Descriptor { version: 1, action: 0, relevant: ptr::null_mut(), first: ptr::null_mut() };
static DESCRIPTOR_LOCK: Mutex<()> = Mutex::new(());

/// A debugger has a breakpoint here.
#[unsafe(no_mangle)]
#[inline(never)]
extern "C" fn __jit_debug_register_code() {
    std::hint::black_box(&raw const DESCRIPTOR);
}

type FrameHook = Option<unsafe extern "C" fn(usize)>;

/// Those of the unwinder that shared libraries throw with.
static FRAME_HOOKS: LazyLock<[FrameHook; 2]> = LazyLock::new(|| {
    // SAFETY: they take the address of an `.eh_frame`.
    let find = |name: &CStr| unsafe {
        mem::transmute::<*mut c_void, FrameHook>(libc::dlsym(libc::RTLD_DEFAULT, name.as_ptr()))
    };
    [c"__register_frame", c"__deregister_frame"].map(find)
});

impl Announced {
    /// # Safety
    /// `frames` must be the address of an `.eh_frame` that outlives this.
    pub unsafe fn new(frames: Option<usize>, description: Vec<u8>) -> Self {
        let _lock = DESCRIPTOR_LOCK.lock().unwrap_or_else(PoisonError::into_inner);
        let (file, size) = (description.as_ptr(), description.len() as u64);
        // SAFETY: the lock guards the list, all of whose entries are alive.
        unsafe {
            frames.zip(FRAME_HOOKS[0]).inspect(|&(frames, register)| register(frames));
            let next = DESCRIPTOR.first;
            let entry = Box::into_raw(Box::new(Entry { next, previous: ptr::null_mut(), file, size }));
            if !next.is_null() {
                (*next).previous = entry;
            }
            (DESCRIPTOR.first, DESCRIPTOR.relevant, DESCRIPTOR.action) = (entry, entry, REGISTER);
            __jit_debug_register_code();
            Self { frames, entry: entry as usize, _description: description }
        }
    }
}

impl Drop for Announced {
    fn drop(&mut self) {
        let _lock = DESCRIPTOR_LOCK.lock().unwrap_or_else(PoisonError::into_inner);
        // SAFETY: as in `new`, which has boxed the entry and registered the frames.
        unsafe {
            self.frames.zip(FRAME_HOOKS[1]).inspect(|&(frames, deregister)| deregister(frames));
            let entry = self.entry as *mut Entry;
            let Entry { next, previous, .. } = *entry;
            if previous.is_null() {
                DESCRIPTOR.first = next;
            } else {
                (*previous).next = next;
            }
            if !next.is_null() {
                (*next).previous = previous;
            }
            (DESCRIPTOR.relevant, DESCRIPTOR.action) = (entry, UNREGISTER);
            __jit_debug_register_code();
            drop(Box::from_raw(entry));
        }
    }
}

/// Takes each function's address, size and name.
pub(super) fn tell_perf(mut functions: Vec<(usize, u64, &[u8])>) -> io::Result<()> {
    functions.sort_unstable();
    let line = |(address, size, name): &(usize, u64, &[u8])| format!("{address:x} {size:x} {}\n", name.escape_ascii());
    // perf looks nowhere else. Anybody may have left a link under that name.
    let path = format!("/tmp/perf-{}.map", std::process::id());
    let mut file = File::options().append(true).create(true).mode(0o600).custom_flags(libc::O_NOFOLLOW).open(path)?;
    file.write_all(functions.iter().map(line).collect::<String>().as_bytes())
}
