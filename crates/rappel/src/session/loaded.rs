//! The life of a module in this process: its constructors, calls into it, and its end.

use std::sync::{Arc, OnceLock};
use std::thread::{self, ThreadId};
use std::{mem, ptr};

use rappel_core::prelude::{HashMap, HashSet};
use rappel_exec::Jit;

use super::frame::{Failure, Frame};
use super::glue::{Abi, Caller, Form};
use super::host::Binding;
use super::symbols::Symbol;
use super::{Buffer, teams};
use crate::Diagnostic;

pub(super) struct Loaded {
    pub jit: Arc<Jit>,
    pub symbols: Vec<Symbol>,
    pub by_name: OnceLock<HashMap<Box<str>, usize>>,
    pub needs: Needs,
    /// Whether a call into it, and into all that it needs, can tell which buffers it holds.
    pub keeps_ledger: bool,
    /// Whether all teams that such a call may start can be stopped.
    pub has_plain_teams: bool,
    pub constructed: OnceLock<Result<(), Diagnostic>>,
    pub constructing_thread: OnceLock<ThreadId>,
    /// The errors whose addresses the code has.
    pub _failures: Vec<Arc<Diagnostic>>,
}

/// What a module's code refers to.
#[derive(Default)]
pub(super) struct Needs {
    pub modules: Vec<Arc<Loaded>>,
    /// Each with the place of its declaration.
    pub hosts: Vec<(Arc<Binding>, Diagnostic)>,
    pub data: Vec<Arc<Buffer>>,
}

impl Loaded {
    /// The public symbols, with their positions.
    pub fn exports(&self) -> impl Iterator<Item = (usize, &str)> {
        self.symbols.iter().enumerate().filter(|entry| entry.1.is_public()).map(|(at, symbol)| (at, symbol.name()))
    }

    pub fn find(&self, name: &str) -> Option<usize> {
        let index = || self.symbols.iter().enumerate().map(|(at, symbol)| (symbol.name().into(), at)).collect();
        self.by_name.get_or_init(index).get(name).copied()
    }

    pub fn address(&self, name: &str) -> Result<usize, Diagnostic> {
        let address = self.find(name).and_then(|_| self.jit.address(name).ok());
        let complaint =
            || Diagnostic::new(format_args!("`@{name}` has no address that all threads and modules can use"));
        address.map(|address| address.expose_provenance()).ok_or_else(complaint)
    }

    /// # Safety
    /// As for [`Frame::run`].
    #[inline]
    pub unsafe fn run(&self, caller: &Caller, function: usize, slots: &mut [u64]) -> Result<(), Diagnostic> {
        let mut frame = Frame::new(self.keeps_ledger, teams::State::new(self.has_plain_teams));
        // SAFETY: the caller vouches for the call. Where there is a ledger, only the call could reach its buffers.
        unsafe {
            frame.run(caller, function, slots);
            let Some(failure) = frame.failure else { return Ok(()) };
            frame.threads.unlock();
            if let Some(ledger) = frame.ledger {
                ledger.free_all();
            }
            Err(self.place(failure))
        }
    }

    /// Puts a host function's failure at its nearest declaration.
    #[cold]
    fn place(&self, failure: Failure) -> Diagnostic {
        let (mut modules, mut seen, mut next) = (vec![self], HashSet::new(), 0);
        while let Some(module) = modules.get(next).copied().filter(|_| failure.host.is_some()) {
            if let Some((_, place)) = module.needs.hosts.iter().find(|(host, _)| host.is_cause_of(&failure)) {
                return failure.diagnostic.placed_as(place);
            }
            modules.extend(
                module.needs.modules.iter().map(Arc::as_ref).filter(|&needed| seen.insert(ptr::from_ref(needed))),
            );
            next += 1;
        }
        failure.diagnostic
    }

    /// Runs the constructors that have not yet run, those of a module after those of all that it needs.
    ///
    /// # Safety
    /// They must be sound.
    pub unsafe fn construct(&self) -> Result<(), Diagnostic> {
        let mut pending = vec![(self, 0)];
        while let Some((module, next)) = pending.pop() {
            match module.needs.modules.get(next).filter(|_| module.constructed.get().is_none()) {
                Some(needed) => pending.extend([(module, next + 1), (needed, 0)]),
                // SAFETY: the caller vouches for them.
                None => unsafe { module.construct_alone() }?,
            }
        }
        Ok(())
    }

    /// Other threads wait for the constructors. A host function that one of those calls goes on, as it would in C.
    ///
    /// # Safety
    /// They must be sound.
    unsafe fn construct_alone(&self) -> Result<(), Diagnostic> {
        let this_thread = thread::current().id();
        if self.constructed.get().is_none() && self.constructing_thread.get() == Some(&this_thread) {
            return Ok(());
        }
        let run = || {
            self.constructing_thread.get_or_init(|| this_thread);
            // SAFETY: the caller vouches for them.
            unsafe { self.run_all(self.jit.constructors()) }
        };
        self.constructed.get_or_init(run).clone()
    }

    /// # Safety
    /// The functions must be sound constructors or destructors.
    unsafe fn run_all(&self, functions: rappel_exec::Result<Vec<extern "C" fn()>>) -> Result<(), Diagnostic> {
        static NULL: usize = 0;
        functions.map_err(Diagnostic::new)?.into_iter().try_for_each(|function| {
            // A constructor may take `argc`, `argv` and `envp`.
            let caller = Caller::of(&Abi::taking([Form::Integer(32), Form::Pointer, Form::Pointer]))?;
            let empty = ptr::from_ref(&NULL).expose_provenance() as u64;
            // SAFETY: the caller vouches for it.
            unsafe { self.run(&caller, function as usize, &mut [0, empty, empty]) }
        })
    }

    /// Runs them within a call, so that a failure ends only its handler.
    ///
    /// # Safety
    /// They must be sound.
    unsafe fn run_exit_handlers(&self) -> Result<(), Diagnostic> {
        unsafe extern "C" fn run_remaining(jit: &Jit) {
            // SAFETY: the caller vouches for them. Nothing here is left to drop if one fails.
            unsafe { jit.run_exit_handlers() }
        }
        let caller = Caller::of(&Abi::taking([Form::Pointer]))?;
        let jit = Arc::as_ptr(&self.jit).expose_provenance() as u64;
        // SAFETY: the function takes that pointer. The C library forgets each handler before it calls it, so this ends.
        while unsafe { self.run(&caller, run_remaining as *const () as usize, &mut [jit]) }.is_err() {}
        Ok(())
    }

    /// Runs the destructors, and gives up the modules that it needs.
    fn destruct(&mut self) -> Vec<Arc<Self>> {
        if let Some(Ok(())) = self.constructed.take() {
            // SAFETY: whoever had the constructors run has vouched for these. There is nobody to tell of a failure.
            unsafe {
                _ = self.run_exit_handlers();
                _ = self.run_all(self.jit.destructors());
            }
        }
        mem::take(&mut self.needs.modules)
    }
}

/// By a loop, since each of thousands of modules may be all that keeps the one before it.
impl Drop for Loaded {
    fn drop(&mut self) {
        let mut needed = self.destruct();
        while let Some(module) = needed.pop() {
            needed.extend(Arc::into_inner(module).map(|mut module| module.destruct()).unwrap_or_default());
        }
    }
}
