//! Starting as many threads as the system allows.

use std::num::NonZero;

use rappel_core::limits;
use rayon::{ThreadPool, ThreadPoolBuilder};

use crate::Diagnostic;

/// The address space that glibc reserves for each thread's heap.
const HEAP_SIZE: usize = 64 << 20;

/// Threads whose stacks suit the deepest input. A `count` of 0 means one for each core.
pub fn start_threads(count: usize) -> Result<ThreadPool, Diagnostic> {
    let cores = || std::thread::available_parallelism().map_or(1, NonZero::get);
    let (mut count, mut stack_size) = (count, limits::STACK_SIZE);
    // The rest is for the input, the output and libLLVM.
    if let Some(room) = memory_limit().map(|limit| limit / 3) {
        count = if count == 0 { cores() } else { count }.min(room / (stack_size + HEAP_SIZE)).max(1);
        stack_size = stack_size.min(room);
    }
    loop {
        match ThreadPoolBuilder::new().num_threads(count).stack_size(stack_size).build() {
            Ok(pool) => return Ok(pool),
            Err(error) if count == 1 => return Err(Diagnostic::new(format_args!("cannot start a thread: {error}"))),
            // A limit on the number of processes shows only by trying.
            Err(_) => count = if count == 0 { cores() } else { count }.div_ceil(2),
        }
    }
}

/// The lesser of `ulimit -v` and `ulimit -d`, against both of which a thread's stack counts.
fn memory_limit() -> Option<usize> {
    let limit_on = |resource| {
        let mut limit = libc::rlimit { rlim_cur: libc::RLIM_INFINITY, rlim_max: libc::RLIM_INFINITY };
        // SAFETY: it only fills `limit`.
        unsafe { libc::getrlimit(resource, &mut limit) };
        usize::try_from(limit.rlim_cur).ok().filter(|_| limit.rlim_cur != libc::RLIM_INFINITY)
    };
    [libc::RLIMIT_AS, libc::RLIMIT_DATA].into_iter().filter_map(limit_on).min()
}
