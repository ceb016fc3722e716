//! Closures that compiled code calls.

use std::any::Any;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Arc, Mutex};
use std::{ptr, slice};

use rappel_exec::Jit;

use super::frame::{self, Failure};
use super::typed::RustSignature;
use super::{Argument, Outputs, Signature, glue, lock, slots};
use crate::Diagnostic;

/// How many signatures' glue a host function keeps for later modules.
const KEPT_BINDINGS: usize = 16;

/// Why a host function has failed. It is the [`source`](std::error::Error::source) of the call's [`Diagnostic`].
pub type HostError = Box<dyn std::error::Error + Send + Sync>;

type Closure = dyn Fn(&Signature, &mut [Argument]) -> Result<Outputs, HostError> + Send + Sync;

pub struct Host {
    closure: Arc<Closure>,
    /// `None` if it takes any.
    wanted: Option<RustSignature>,
    bindings: Mutex<Vec<Arc<Binding>>>,
}

/// A host function under one signature, as code can call it.
pub(super) struct Binding {
    pub address: usize,
    target: Arc<Target>,
    _code: Jit,
}

struct Target {
    name: String,
    closure: Arc<Closure>,
    signature: Signature,
    slot_count: usize,
}

impl Host {
    pub(super) fn new(
        wanted: Option<RustSignature>,
        closure: impl Fn(&Signature, &mut [Argument]) -> Result<Outputs, HostError> + Send + Sync + 'static,
    ) -> Self {
        Self { closure: Arc::new(closure), wanted, bindings: Mutex::default() }
    }

    /// An error says why the closure cannot be called as it is declared.
    pub(super) fn bind(&self, name: &str, declared: &Signature) -> Result<Arc<Binding>, String> {
        let mut signature = declared.clone();
        if signature.inputs.iter().any(|input| input.buffer().is_some_and(|buffer| buffer.is_bare)) {
            return Err("it takes a bare pointer".into());
        }
        if let Some(wanted) = &self.wanted {
            wanted.settle_host(&mut signature)?;
        }
        let mut bindings = lock(&self.bindings);
        if let Some(binding) = bindings.iter().find(|binding| binding.target.signature == signature) {
            return Ok(binding.clone());
        }
        let slot_count = signature.abi.slot_counts().into_iter().max().unwrap_or(0);
        let target = Arc::new(Target { name: name.into(), closure: self.closure.clone(), signature, slot_count });
        let (code, address) = glue::callee(&target.signature.abi, enter, Arc::as_ptr(&target).expose_provenance())
            .map_err(|error| error.message().to_owned())?;
        let binding = Arc::new(Binding { address, target, _code: code });
        if bindings.len() == KEPT_BINDINGS {
            bindings.remove(0);
        }
        bindings.push(binding.clone());
        Ok(binding)
    }
}

impl Binding {
    pub fn signature(&self) -> &Signature {
        &self.target.signature
    }

    pub fn is_cause_of(&self, failure: &Failure) -> bool {
        failure.host == Some(Arc::as_ptr(&self.target).addr())
    }
}

unsafe extern "C" fn enter(target: usize, slots: *mut u64) {
    // SAFETY: the binding keeps the target, and its glue has filled the slots. `record` has found a frame if it returns.
    unsafe {
        let own = &*ptr::with_exposed_provenance::<Target>(target);
        let fail = |diagnostic| frame::record(Failure { diagnostic, host: Some(target) });
        if own.call(slice::from_raw_parts_mut(slots, own.slot_count)).map_err(fail).is_err() {
            frame::leave();
        }
    }
}

impl Target {
    /// # Safety
    /// The slots must hold the arguments.
    unsafe fn call(&self, slots: &mut [u64]) -> Result<(), Diagnostic> {
        let Self { name, closure, signature, .. } = self;
        // SAFETY: the caller vouches for them, and the closure cannot keep them.
        let arguments = &mut unsafe { slots::read_arguments(&signature.inputs, slots) };
        let run = || {
            let outcome = catch_unwind(AssertUnwindSafe(|| {
                closure(signature, arguments).map_err(|error| Diagnostic::new(&error).caused_by(error))
            }));
            outcome
                .unwrap_or_else(|panic| Err(Diagnostic::new(format_args!("`@{name}` panicked: {}", text_of(&*panic)))))
        };
        let results = slots::give_results(&signature.results, frame::outside(run)?)
            .map_err(|problem| Diagnostic::new(format_args!("the host function `@{name}`: {problem}")))?;
        slots[..results.len()].copy_from_slice(&results);
        Ok(())
    }
}

fn text_of(panic: &(dyn Any + Send)) -> &str {
    let text = panic.downcast_ref::<String>().map(String::as_str).or(panic.downcast_ref::<&str>().copied());
    text.unwrap_or("its payload is no text")
}
