//! The faults that LLVM meets by ending the process, such as an operation that the target cannot do.

use std::cell::Cell;
use std::io::Write;
use std::sync::{OnceLock, mpsc};
use std::{mem, thread};

use crate::api::{Text, copy_text};
use crate::{Error, Result};

/// LLVM recurses over deep expressions.
const STACK_SIZE: usize = 256 << 20;

static ENDING: OnceLock<fn(Error) -> !> = OnceLock::new();

type Tell = Box<dyn FnOnce(Error)>;

thread_local! {
    /// Tells the caller of [`contained`], on the thread that does its work.
    static CALLER: Cell<Option<Tell>> = const { Cell::new(None) };
}

/// Says how the process ends on such a fault. The first `ending` given stays.
pub fn on_fatal_error(ending: fn(Error) -> !) {
    ENDING.get_or_init(|| ending);
}

/// Makes such a fault within `work` an error, unless the process has [chosen to end](on_fatal_error).
///
/// LLVM cannot be left once it has met one. So `work` has a thread of its own, which then sleeps for good.
pub fn contained<T: Send>(work: impl FnOnce() -> Result<T> + Send) -> Result<T> {
    if ENDING.get().is_some() {
        return work();
    }
    let (mut made, (done, outcome)) = (None, mpsc::channel());
    let (slot, failed) = (&mut made, done.clone());
    let job: Box<dyn FnOnce() + Send + '_> = Box::new(move || *slot = Some(work()));
    // SAFETY: only the lifetime changes. This function returns once the job is over, is dropped, or sleeps for good.
    let job: Box<dyn FnOnce() + Send> = unsafe { mem::transmute(job) };
    let worker = thread::Builder::new().stack_size(STACK_SIZE).spawn(move || {
        CALLER.set(Some(Box::new(move |error| _ = failed.send(Err(error)))));
        job();
        _ = done.send(Ok(()));
    });
    worker.map_err(|error| Error::Other(format!("cannot start a thread: {error}")))?;
    outcome.recv().unwrap_or(Ok(()))?;
    made.unwrap_or_else(|| Err(Error::Other("the thread that calls LLVM has crashed".into())))
}

/// If this returns, LLVM ends the process.
pub(crate) unsafe extern "C" fn on_fatal(message: Text) {
    let error = Error::Other(format!("LLVM cannot go on: {}", unsafe { copy_text(message) }.trim_end()));
    match (CALLER.take(), ENDING.get()) {
        (Some(tell), _) => {
            tell(error);
            loop {
                thread::park();
            }
        }
        (None, Some(ending)) => ending(error),
        (None, None) => _ = writeln!(std::io::stderr(), "error: {error}"),
    }
}
