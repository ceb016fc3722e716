//! One call from Rust into compiled code, and how a failure leaves it.
//!
//! A failure jumps straight back to the call's [glue](super::glue). It passes over compiled code, and over the one
//! function here that raised it, which by then holds nothing to drop. While a host function runs there is no current
//! frame, so no jump ever passes over the user's Rust.

use std::cell::Cell;
use std::ffi::{c_int, c_void};
use std::mem::MaybeUninit;
use std::ptr;

use rappel_core::prelude::default;

use super::glue::Caller;
use super::ledger::Ledger;
use super::teams;
use crate::Diagnostic;

unsafe extern "C" {
    fn _longjmp(place: *mut c_void, status: c_int) -> !;
}

thread_local! {
    static CURRENT: Cell<*mut Frame> = const { Cell::new(ptr::null_mut()) };
}

pub(super) struct Failure {
    pub diagnostic: Diagnostic,
    /// The address of the host function that has failed, whose declaration is the place.
    pub host: Option<usize>,
}

#[derive(Default)]
pub(super) struct Frame {
    pub failure: Option<Failure>,
    /// `None` where the code may keep a buffer beyond the call, or free it unseen.
    pub ledger: Option<Ledger>,
    pub threads: teams::State,
    place: *mut c_void,
}

impl Frame {
    #[inline]
    pub fn new(keeps_ledger: bool, threads: teams::State) -> Self {
        Self { ledger: keeps_ledger.then(default), threads, ..default() }
    }

    /// Gives whether the function has returned. If not, the frame has the failure, or else its team has.
    ///
    /// # Safety
    /// The function must be sound, and have the caller's signature, and the slots must hold its arguments.
    #[inline]
    pub unsafe fn run(&mut self, caller: &Caller, function: usize, slots: &mut [u64]) -> bool {
        // More than any system's `jmp_buf`.
        let mut place = MaybeUninit::<[u128; 64]>::uninit();
        let place = place.as_mut_ptr().cast();
        self.place = place;
        let outer = CURRENT.replace(self);
        // SAFETY: the caller vouches for it.
        let status = unsafe { (caller.enter)(function, slots.as_mut_ptr(), place) };
        CURRENT.set(outer);
        status == 0
    }
}

/// `work` must not run compiled code.
#[inline]
pub(super) fn with_current<T>(work: impl FnOnce(&mut Frame) -> T) -> Option<T> {
    // SAFETY: `Frame::run` lends it to this thread while compiled code runs.
    unsafe { CURRENT.get().as_mut() }.map(work)
}

/// Runs the user's Rust. `work` must not unwind.
pub(super) fn outside<T>(work: impl FnOnce() -> T) -> T {
    let frame = CURRENT.replace(ptr::null_mut());
    let result = work();
    CURRENT.set(frame);
    result
}

/// Makes ready to [leave] the current call. Where there is no way back, it reports the failure and aborts.
pub(super) fn record(failure: Failure) {
    if with_current(|frame| frame.threads.can_be_left()) != Some(true) {
        // SAFETY: it flushes every stream.
        unsafe { libc::fflush(ptr::null_mut()) };
        eprintln!("{}", failure.diagnostic);
        std::process::abort();
    }
    with_current(|frame| frame.failure = Some(failure));
}

/// # Safety
/// There must be a current frame, and nothing to drop between here and there.
pub(super) unsafe fn leave() -> ! {
    // SAFETY: the glue has filled `place`, and has not returned.
    unsafe { _longjmp((*CURRENT.get()).place, 1) }
}

/// What a failed `cf.assert` calls, with the address of its [`Diagnostic`].
pub(super) unsafe extern "C" fn fail(site: u64) {
    // SAFETY: the module that is running owns the diagnostic.
    unsafe {
        let diagnostic = (*ptr::with_exposed_provenance::<Diagnostic>(site as usize)).clone();
        record(Failure { diagnostic, host: None });
        leave()
    }
}
