//! What Rust's standard library would provide, for the object files that do without it.

use core::alloc::{GlobalAlloc, Layout};

use crate::{c, memory, print};

unsafe extern "C" {
    safe fn abort() -> !;
}

struct Malloc;

#[global_allocator]
static ALLOCATOR: Malloc = Malloc;

// SAFETY: these are C's functions for just this purpose.
unsafe impl GlobalAlloc for Malloc {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        memory::aligned_alloc(layout.align(), layout.size()).cast()
    }

    unsafe fn dealloc(&self, pointer: *mut u8, _: Layout) {
        unsafe { c::free(pointer.cast()) }
    }
}

/// `alloc` comes with tables for unwinding that name this. Nothing unwinds here, and a Rust program has its own.
extern "C" fn rust_eh_personality() -> ! {
    abort()
}

weak_symbol!(rust_eh_personality);

#[panic_handler]
fn stop(_: &core::panic::PanicInfo) -> ! {
    print::to_stderr(b"Rappel's runtime is out of memory, or was given an invalid memref\n");
    abort()
}
