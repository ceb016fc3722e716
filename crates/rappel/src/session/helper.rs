//! The thread on which a session compiles, since the caller's own stack may be too small.

use std::cell::RefCell;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::{Arc, mpsc};
use std::time::{Duration, Instant};

use rayon::ThreadPool;

use crate::{Diagnostic, pipeline};

/// A small module is compiled in less time than this, and than it may take to wake a thread that has gone to sleep.
const PATIENCE: Duration = Duration::from_micros(200);

/// Runs `work` in a pool of one thread, whose stack suits the deepest input. Each thread that adds modules has its own.
///
/// This thread does nothing meanwhile. Were it to wait as rayon does, it could take up a job that needs the session too.
pub(super) fn on_helper<T: Send>(work: impl FnOnce() -> Result<T, Diagnostic> + Send) -> Result<T, Diagnostic> {
    thread_local! {
        /// With the id of the process that has the thread, which a forked one does not.
        static HELPER: RefCell<Option<(u32, Arc<ThreadPool>)>> = const { RefCell::new(None) };
    }
    let kept = HELPER.try_with(|helper| {
        let (mut helper, process) = (helper.borrow_mut(), std::process::id());
        std::mem::forget(helper.take_if(|(owner, _)| *owner != process));
        match &*helper {
            Some((_, pool)) => Ok(pool.clone()),
            None => Ok(helper.insert((process, Arc::new(pipeline::start_threads(1)?))).1.clone()),
        }
    });
    let pool = kept.unwrap_or_else(|_| pipeline::start_threads(1).map(Arc::new))?;
    let (done, outcome) = mpsc::sync_channel(1);
    let job: Box<dyn FnOnce() + Send> = Box::new(move || _ = done.send(catch_unwind(AssertUnwindSafe(work))));
    // SAFETY: the job is done with all that it borrows when it sends, and this thread waits until then.
    pool.spawn(unsafe { std::mem::transmute::<Box<dyn FnOnce() + Send>, Box<dyn FnOnce() + Send + 'static>>(job) });
    let start = Instant::now();
    let outcome = loop {
        match outcome.try_recv() {
            Err(_) if start.elapsed() < PATIENCE => std::thread::yield_now(),
            early => break early.or_else(|_| outcome.recv()),
        }
    };
    outcome.expect("the job catches its panics").unwrap_or_else(|panic| resume_unwind(panic))
}
