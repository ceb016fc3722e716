//! This process, once it is the user's program: how it ends, and that what it has printed is not lost.

use std::ffi::{c_int, c_void};
use std::sync::OnceLock;
use std::{io, ptr};

use libc::{SIGABRT, SIGBUS, SIGFPE, SIGILL, SIGSEGV, SIGSYS, SIGTRAP};

use super::{accidents, output};

type Handler = extern "C" fn();

unsafe extern "C" {
    #[cfg_attr(target_vendor = "apple", link_name = "__stdoutp")]
    static mut stdout: *mut libc::FILE;
    fn at_quick_exit(handler: Handler) -> c_int;
    fn __cxa_atexit(handler: extern "C" fn(*mut c_void), argument: *mut c_void, owner: *mut c_void) -> c_int;
}

/// The program's destructors, in the order in which they run.
static DESTRUCTORS: OnceLock<Vec<Handler>> = OnceLock::new();

/// The C library's own lists of handlers, in place of the JIT's. Most of these come from a static archive, and so
/// cannot be looked up.
pub fn symbols() -> Vec<(String, *const c_void)> {
    let symbols = [
        (rappel_exec::OWN_ATEXIT, libc::atexit as *const c_void),
        ("__cxa_atexit", __cxa_atexit as *const c_void),
        ("at_quick_exit", at_quick_exit as *const c_void),
        ("pthread_atfork", libc::pthread_atfork as *const c_void),
    ];
    symbols.into_iter().map(|(name, address)| (name.into(), address)).collect()
}

/// Whether a function of this name may start a thread.
pub fn starts_threads(name: &str) -> bool {
    ["pthread_create", "thrd_create", "dlopen"].contains(&name)
        || ["__kmpc_", "GOMP_", "mlirAsync"].iter().any(|prefix| name.starts_with(prefix))
}

/// Makes lost output an error. Exit handlers run last to first, so this comes before the program's libraries are loaded.
pub fn check_output_at_exit() {
    // SAFETY: the handler is a plain function.
    unsafe { libc::atexit(check_output) };
}

/// From here on a fault is the user's program's, and `exit` calls its destructors after its own handlers.
pub fn hand_over(destructors: Vec<Handler>, may_start_threads: bool) {
    DESTRUCTORS.get_or_init(|| destructors);
    // SAFETY: nothing has used `stdout`, zeros are a valid `sigaction`, and the handlers are plain functions.
    unsafe {
        libc::atexit(destruct);
        libc::signal(libc::SIGPIPE, libc::SIG_DFL);
        for signal in [SIGABRT, SIGBUS, SIGFPE, SIGILL, SIGSEGV, SIGSYS, SIGTRAP] {
            let mut action: libc::sigaction = std::mem::zeroed();
            action.sa_sigaction = on_fault as extern "C" fn(c_int) as libc::sighandler_t;
            // The other stack lets the handler run after an overflow.
            action.sa_flags = libc::SA_ONSTACK | libc::SA_RESETHAND | libc::SA_NODEFER;
            libc::sigaction(signal, &action, ptr::null_mut());
        }
        // A thread that the program starts has no other stack, so its overflow ends the process at once.
        if may_start_threads {
            libc::setvbuf(stdout, ptr::null_mut(), libc::_IONBF, 0);
        }
    }
}

extern "C" fn destruct() {
    DESTRUCTORS.get().into_iter().flatten().for_each(|destructor| destructor());
}

extern "C" fn check_output() {
    // SAFETY: `stdout` is the C library's own stream.
    let problem = match unsafe { (libc::fflush(stdout) != 0, libc::ferror(stdout) != 0) } {
        (true, _) => io::Error::last_os_error(),
        (false, true) => io::Error::other("some of what the program printed is lost"),
        (false, false) => return,
    };
    output::failure("-".as_ref(), problem).report();
    // SAFETY: it has no preconditions.
    unsafe { libc::fflush(ptr::null_mut()) };
    accidents::exit_now(1)
}

extern "C" fn on_fault(signal: c_int) {
    // SAFETY: the signal comes from this thread's own code, and a second fault in here only ends the process.
    unsafe {
        libc::fflush(ptr::null_mut());
        libc::raise(signal);
    }
}
