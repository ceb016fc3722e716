//! Compilers that are used again, since to make one costs more than a small input does.

use std::cell::RefCell;
use std::ops::Deref;

use rappel::Compiler;

thread_local! {
    /// Those that are not in use.
    static IDLE: RefCell<Vec<Compiler>> = RefCell::default();
}

/// A compiler with an empty context. Each reading needs its own, since two may give one name to different structs.
pub struct Fresh(Option<Compiler>);

impl Fresh {
    pub fn new(allows_unregistered: bool) -> Self {
        let suits = |compiler: &Compiler| compiler.context().allow_unregistered == allows_unregistered;
        let idle = IDLE.with_borrow_mut(|idle| Some(idle.swap_remove(idle.iter().position(suits)?)));
        let make = || if allows_unregistered { Compiler::new().allow_unregistered_dialects() } else { Compiler::new() };
        Self(Some(idle.unwrap_or_else(make)))
    }
}

impl Deref for Fresh {
    type Target = Compiler;

    fn deref(&self) -> &Compiler {
        self.0.as_ref().expect("it is taken only when dropped")
    }
}

impl Drop for Fresh {
    fn drop(&mut self) {
        // A panic may have left its locks poisoned.
        if let Some(mut compiler) = self.0.take().filter(|_| !std::thread::panicking()) {
            compiler.renew_context();
            IDLE.with_borrow_mut(|idle| idle.push(compiler));
        }
    }
}
