//! Thread-local variables. The system's loader does not know the module, so its `__tls_get_addr` is replaced.
//!
//! A thread gets its copy of a module's variables when it first uses one. That is freed when the thread ends or, if the
//! module has gone before, when the thread next gets such a copy.

use std::alloc::{self, Layout};
use std::ffi::{c_char, c_void};
use std::mem::ManuallyDrop;
use std::ops::Range;
use std::ptr;
use std::sync::{Arc, LazyLock, Weak};

/// What each thread's copy starts as.
pub(super) struct Template {
    /// The addresses of the bytes that come first. Zeros follow.
    first: Range<usize>,
    layout: Layout,
}

/// What code hands to [`address`].
#[repr(C)]
pub(super) struct Descriptor {
    /// Null for a variable of a shared library.
    template: *const Template,
    /// The offset in the template, or else the variable's name.
    place: usize,
}

struct Block {
    template: Weak<Template>,
    start: *mut u8,
    layout: Layout,
}

/// Holds each thread's `Vec<Block>`. Unlike Rust's own thread-locals it outlasts C++'s destructors and `atexit` handlers.
static KEY: LazyLock<libc::pthread_key_t> = LazyLock::new(|| {
    unsafe extern "C" fn free(copies: *mut c_void) {
        // SAFETY: `address` has boxed it.
        drop(unsafe { Box::from_raw(copies.cast::<Vec<Block>>()) });
    }
    let mut key = 0;
    // SAFETY: it only fills `key`.
    assert_eq!(unsafe { libc::pthread_key_create(&mut key, Some(free)) }, 0, "the process has no thread keys left");
    key
});

impl Template {
    pub fn new(first: Range<usize>, size: usize, alignment: usize) -> Arc<Self> {
        let layout = Layout::from_size_align(size.max(1), alignment).expect("the template has been mapped");
        Arc::new(Self { first, layout })
    }
}

/// The variable's address in this thread.
///
/// # Safety
/// The descriptor must be one of a module that is loaded.
pub(super) unsafe extern "C" fn address(&Descriptor { template, place }: &Descriptor) -> *mut u8 {
    // SAFETY: the module keeps the template and the name alive, and only this thread sees its own list.
    unsafe {
        if template.is_null() {
            return libc::dlsym(libc::RTLD_DEFAULT, place as *const c_char).cast();
        }
        let mut copies = libc::pthread_getspecific(*KEY).cast::<Vec<Block>>();
        if copies.is_null() {
            copies = Box::into_raw(Box::default());
            libc::pthread_setspecific(*KEY, copies.cast());
        }
        let copies = &mut *copies;
        if let Some(copy) = copies.iter().find(|copy| copy.template.as_ptr() == template) {
            return copy.start.wrapping_add(place);
        }
        let template = ManuallyDrop::new(Arc::from_raw(template));
        let (layout, start) = (template.layout, alloc::alloc_zeroed(template.layout));
        if start.is_null() {
            alloc::handle_alloc_error(layout);
        }
        ptr::copy_nonoverlapping(template.first.start as *const u8, start, template.first.len());
        copies.retain(|copy| copy.template.strong_count() > 0);
        copies.push(Block { template: Arc::downgrade(&template), start, layout });
        start.wrapping_add(place)
    }
}

impl Drop for Block {
    fn drop(&mut self) {
        // SAFETY: `address` has allocated it so.
        unsafe { alloc::dealloc(self.start, self.layout) };
    }
}
