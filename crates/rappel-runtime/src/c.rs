//! What the runtime calls of the C library.

use core::ffi::{c_char, c_int, c_long, c_void};

pub const CLOCK_REALTIME: c_int = 0;

#[repr(C)]
#[derive(Default)]
pub struct Timespec {
    pub seconds: c_long,
    pub nanoseconds: c_long,
}

unsafe extern "C" {
    pub static mut stdout: *mut c_void;
    pub static mut stderr: *mut c_void;
    pub safe fn malloc(size: usize) -> *mut c_void;
    pub fn aligned_alloc(alignment: usize, size: usize) -> *mut c_void;
    pub fn free(pointer: *mut c_void);
    pub fn fwrite(data: *const c_void, size: usize, count: usize, stream: *mut c_void) -> usize;
    pub fn snprintf(buffer: *mut c_char, size: usize, format: *const c_char, ...) -> c_int;
    pub safe fn clock_gettime(clock: c_int, time: &mut Timespec) -> c_int;
}
