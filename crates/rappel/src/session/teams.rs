//! Failure within an OpenMP team. No jump may pass over libomp, and no thread may stay away from a barrier.
//!
//! So each thread of a team runs in a frame of its own, and meets the others at one more barrier when it ends or fails.
//! One that fails notes the number of that barrier, and those that come to it by their own code leave from there.
//! The thread that started the team then fails in its turn.

use std::ffi::{c_int, c_void};
use std::ptr;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex, OnceLock};

use rappel_core::prelude::default;

use super::frame::{self, Failure, Frame};
use super::glue::{Abi, Caller, Form};
use super::ledger::Ledger;
use super::lock;

/// The calls of libomp that leave it in order when a thread stops anywhere between them, by the starts of their names.
const PLAIN: [&str; 11] = [
    "__kmpc_barrier",
    "__kmpc_critical",
    "__kmpc_end_critical",
    "__kmpc_end_masked",
    "__kmpc_flush",
    "__kmpc_for_static_",
    "__kmpc_fork_call",
    "__kmpc_global_thread_num",
    "__kmpc_masked",
    "__kmpc_push_",
    "omp_get_",
];

/// What a session's code calls in place of libomp's, if its teams are all plain.
pub(super) const FORK: (&str, *const c_void) = ("__kmpc_fork_call", fork as *const c_void);

/// What it always calls in place of libomp's.
pub(super) const STAND_INS: [(&str, *const c_void); 4] = [
    ("__kmpc_barrier", barrier as *const c_void),
    ("__kmpc_critical", critical as *const c_void),
    ("__kmpc_critical_with_hint", critical_with_hint as *const c_void),
    ("__kmpc_end_critical", end_critical as *const c_void),
];

pub(super) fn is_openmp(name: &str) -> bool {
    name.starts_with("__kmpc_") || name.starts_with("omp_")
}

pub(super) fn is_plain(name: &str) -> bool {
    // There a variadic call, as of `fork`, passes its arguments in another way.
    !cfg!(all(target_vendor = "apple", target_arch = "aarch64")) && PLAIN.iter().any(|start| name.starts_with(start))
}

/// Whether a module that calls this must stay mapped. libomp knows a threadprivate variable by its address for good,
/// and clears the variable's cache when the process ends.
pub(super) fn keeps_addresses(name: &str) -> bool {
    name.starts_with("__kmpc_threadprivate")
}

/// Whether libomp can be loaded, which a module needs if it is compiled with [`Options::openmp`](crate::Options::openmp).
pub fn has_openmp() -> bool {
    libomp().is_some()
}

type Ident = *const c_void;
type Lock = *mut c_void;
type Routine = unsafe extern "C" fn(*mut i32, *mut i32, &Team);

struct Libomp {
    fork: unsafe extern "C" fn(Ident, i32, Routine, ...),
    barrier: unsafe extern "C" fn(Ident, i32),
    critical: unsafe extern "C" fn(Ident, i32, Lock),
    critical_with_hint: unsafe extern "C" fn(Ident, i32, Lock, u32),
    end_critical: unsafe extern "C" fn(Ident, i32, Lock),
    level: extern "C" fn() -> c_int,
    /// Older releases lack it.
    is_in_task: Option<extern "C" fn() -> c_int>,
    routine_caller: Arc<Caller>,
}

fn libomp() -> Option<&'static Libomp> {
    /// # Safety
    /// `F` must be the function's type.
    unsafe fn find<F>(name: &str) -> Option<F> {
        // SAFETY: the caller vouches for it.
        rappel_exec::system_symbol(name).map(|address| unsafe { std::mem::transmute_copy(&address) })
    }
    static LIBOMP: OnceLock<Option<Libomp>> = OnceLock::new();
    // SAFETY: the fields have the types that libomp declares.
    let load = || unsafe {
        Some(Libomp {
            fork: find("__kmpc_fork_call")?,
            barrier: find("__kmpc_barrier")?,
            critical: find("__kmpc_critical")?,
            critical_with_hint: find("__kmpc_critical_with_hint")?,
            end_critical: find("__kmpc_end_critical")?,
            level: find("omp_get_level")?,
            is_in_task: find("omp_in_explicit_task"),
            routine_caller: Caller::of(&Abi::taking([const { Form::Pointer }; 3])).ok()?,
        })
    };
    LIBOMP.get_or_init(load).as_ref()
}

fn loaded() -> &'static Libomp {
    libomp().expect("a module gets the stand-ins only if there is a libomp")
}

/// A frame's part in OpenMP.
#[derive(Default)]
pub(super) struct State {
    /// For code that is not plain, how deep in teams the call started.
    level: Option<c_int>,
    team: *const Team,
    barriers: u64,
    locks: Vec<(Ident, i32, Lock)>,
}

impl State {
    #[inline]
    pub fn new(is_plain: bool) -> Self {
        Self { level: if is_plain { None } else { libomp().map(|libomp| (libomp.level)()) }, ..default() }
    }

    pub fn is_in_team(&self) -> bool {
        !self.team.is_null()
    }

    /// Whether a jump from here would pass over none of libomp.
    pub fn can_be_left(&self) -> bool {
        let is_outside = |level| (loaded().level)() == level && loaded().is_in_task.is_none_or(|ask| ask() == 0);
        self.level.is_none_or(is_outside)
    }

    /// Ends the critical sections that a failure has left.
    pub fn unlock(&mut self) {
        // SAFETY: this thread holds them.
        self.locks.drain(..).rev().for_each(|(ident, id, lock)| unsafe { (loaded().end_critical)(ident, id, lock) });
    }
}

struct Team {
    ident: Ident,
    routine: usize,
    shared: *mut c_void,
    keeps_ledger: bool,
    /// The number of the barrier after which all leave.
    last_barrier: AtomicU64,
    /// The failure is that of the thread with the least number.
    outcome: Mutex<(Option<(i32, Failure)>, Ledger)>,
}

/// Rappel's code passes the one argument `shared`.
unsafe extern "C" fn fork(ident: Ident, _count: i32, routine: usize, shared: *mut c_void) {
    let run = || {
        let keeps_ledger = frame::with_current(|frame| frame.ledger.is_some()) == Some(true);
        let team = Team { ident, routine, shared, keeps_ledger, last_barrier: u64::MAX.into(), outcome: default() };
        // SAFETY: `run_thread` takes this argument.
        unsafe { (loaded().fork)(ident, 1, run_thread, &raw const team) };
        let (failure, ledger) = std::mem::take(&mut *lock(&team.outcome));
        frame::with_current(|frame| {
            let is_shared = frame.threads.is_in_team();
            frame.ledger.as_mut().map(|own| own.settle(ledger, is_shared))
        });
        failure.map(|(_, failure)| frame::record(failure)).is_some()
    };
    if run() {
        // SAFETY: `record` has found a frame.
        unsafe { frame::leave() }
    }
}

unsafe extern "C" fn run_thread(id: *mut i32, number: *mut i32, team: &Team) {
    let mut frame = Frame::new(team.keeps_ledger, State { team, ..default() });
    let mut slots = [id.cast(), number.cast(), team.shared].map(|pointer| pointer.expose_provenance() as u64);
    // SAFETY: this is what libomp would have called, and it gives the addresses of two numbers.
    let (has_returned, id, number) =
        unsafe { (frame.run(&loaded().routine_caller, team.routine, &mut slots), *id, *number) };
    let has_failed = frame.failure.is_some();
    if has_failed {
        frame.threads.unlock();
        team.last_barrier.fetch_min(frame.threads.barriers + 1, Ordering::SeqCst);
    }
    {
        let (first, ledger) = &mut *lock(&team.outcome);
        frame.ledger.into_iter().for_each(|own| ledger.gather(own));
        if let Some(failure) = frame.failure.filter(|_| first.as_ref().is_none_or(|first| number < first.0)) {
            *first = Some((number, failure));
        }
    }
    if has_returned || has_failed {
        // SAFETY: each thread of the team comes here, or to a barrier of its own code.
        unsafe { (loaded().barrier)(team.ident, id) };
    }
}

unsafe extern "C" fn barrier(ident: Ident, id: i32) {
    // SAFETY: the code that calls this is vouched for, and a team outlives its threads' frames.
    unsafe {
        (loaded().barrier)(ident, id);
        let is_last = frame::with_current(|Frame { threads, .. }| {
            threads.barriers += 1;
            threads.team.as_ref().is_some_and(|team| team.last_barrier.load(Ordering::SeqCst) <= threads.barriers)
        });
        if is_last == Some(true) {
            frame::leave();
        }
    }
}

unsafe extern "C" fn critical(ident: Ident, id: i32, lock: Lock) {
    // SAFETY: the code that calls this is vouched for.
    unsafe { (loaded().critical)(ident, id, lock) };
    frame::with_current(|frame| frame.threads.locks.push((ident, id, lock)));
}

unsafe extern "C" fn critical_with_hint(ident: Ident, id: i32, lock: Lock, hint: u32) {
    // SAFETY: the code that calls this is vouched for.
    unsafe { (loaded().critical_with_hint)(ident, id, lock, hint) };
    frame::with_current(|frame| frame.threads.locks.push((ident, id, lock)));
}

unsafe extern "C" fn end_critical(ident: Ident, id: i32, lock: Lock) {
    frame::with_current(|frame| frame.threads.locks.retain(|held| !ptr::eq(held.2, lock)));
    // SAFETY: the code that calls this is vouched for.
    unsafe { (loaded().end_critical)(ident, id, lock) };
}
