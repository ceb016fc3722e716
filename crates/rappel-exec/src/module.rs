//! A module of LLVM IR, in a context of its own.

use std::ffi::{CStr, CString};
use std::sync::{Arc, Mutex, PoisonError};
use std::{iter, mem, ptr};

use crate::api::{Api, EXTERNAL_LINKAGE, Handle, copy_text};
use crate::library::llvm;
use crate::{Error, Result};

pub struct Module {
    pub(crate) api: &'static Api,
    /// Owns `handle`. Null once a JIT has taken both.
    pub(crate) context: Handle,
    pub(crate) handle: Handle,
    pub(crate) errors: Arc<Errors>,
    /// Whether it has vectors of `i1`, and names none of the intrinsics of AVX-512.
    pub(crate) has_portable_masks: bool,
}

/// The errors that LLVM reports through callbacks, such as those in inline assembly.
#[derive(Default)]
pub(crate) struct Errors(Mutex<Vec<Error>>);

impl Module {
    /// Reads text or bitcode, and verifies it.
    pub fn parse(ir: &[u8]) -> Result<Self> {
        const RETURN_STATUS: i32 = 2;
        let (api, mentions) = (llvm()?, |text: &[u8]| memchr::memmem::find(ir, text).is_some());
        let has_portable_masks = mentions(b" x i1>") && !mentions(b"@llvm.x86.avx512");
        unsafe {
            let context = (api.ContextCreate)();
            let mut module = Self { api, context, handle: ptr::null_mut(), errors: Arc::default(), has_portable_masks };
            (api.ContextSetDiagnosticHandler)(module.context, on_diagnostic, module.errors.as_handle());
            let buffer = (api.CreateMemoryBufferWithMemoryRangeCopy)(ir.as_ptr(), ir.len(), c"rappel".as_ptr());
            api.attempt(|message| (api.ParseIRInContext)(module.context, buffer, &mut module.handle, message))
                .and_then(|()| api.attempt(|message| (api.VerifyModule)(module.handle, RETURN_STATUS, message)))
                .map_err(|message| Error::Other(format!("invalid LLVM IR: {message}")))?;
            Ok(module)
        }
    }

    /// The target that the module names, if any.
    pub fn triple(&self) -> Option<String> {
        Some(unsafe { copy_text((self.api.GetTarget)(self.handle)) }).filter(|triple| !triple.is_empty())
    }

    pub(crate) fn defined_functions(&self) -> impl Iterator<Item = Handle> {
        let functions = self.list(self.api.GetFirstFunction, self.api.GetNextFunction);
        functions.filter(|&function| unsafe { (self.api.IsDeclaration)(function) } == 0)
    }

    pub(crate) fn has_thread_locals(&self) -> bool {
        let mut globals = self.list(self.api.GetFirstGlobal, self.api.GetNextGlobal);
        globals.any(|global| unsafe { (self.api.IsThreadLocal)(global) } != 0)
    }

    fn list(&self, first: Step, next: Step) -> impl Iterator<Item = Handle> {
        iter::successors(present(unsafe { first(self.handle) }), move |&item| present(unsafe { next(item) }))
    }

    /// Lets a JIT look the function up, and keeps the optimiser from dropping it or changing how it is called.
    pub(crate) fn expose(&mut self, function: Handle) -> CString {
        unsafe {
            (self.api.SetLinkage)(function, EXTERNAL_LINKAGE);
            CStr::from_ptr((self.api.GetValueName2)(function, &mut 0)).into()
        }
    }

    /// Removes `llvm.global_ctors` or `llvm.global_dtors`, and gives its functions by rising priority.
    pub(crate) fn take_structors(&mut self, list: &CStr) -> Vec<CString> {
        let api = self.api;
        unsafe {
            let Some(global) = present((api.GetNamedGlobal)(self.handle, list.as_ptr())) else { return Vec::new() };
            let element = |aggregate, index| present((api.GetAggregateElement)(aggregate, index));
            let entries = (0..).map_while(|index| element(present((api.GetInitializer)(global))?, index));
            let read = |entry| {
                Some(((api.ConstIntGetZExtValue)(element(entry, 0)?), present((api.IsAFunction)(element(entry, 1)?))?))
            };
            let mut entries: Vec<_> = entries.filter_map(read).collect();
            entries.sort_by_key(|&(priority, _)| priority);
            (api.DeleteGlobal)(global);
            entries.into_iter().map(|(_, function)| self.expose(function)).collect()
        }
    }
}

type Step = unsafe extern "C" fn(Handle) -> Handle;

impl Drop for Module {
    fn drop(&mut self) {
        if !self.context.is_null() {
            unsafe { (self.api.ContextDispose)(self.context) };
        }
    }
}

impl Errors {
    pub fn as_handle(&self) -> Handle {
        ptr::from_ref(self).cast_mut().cast()
    }

    pub fn add(&self, error: Error) {
        self.0.lock().unwrap_or_else(PoisonError::into_inner).push(error);
    }

    /// The first error since the last call. Those after it tend to follow from it.
    pub fn take(&self) -> Result<()> {
        mem::take(&mut *self.0.lock().unwrap_or_else(PoisonError::into_inner)).into_iter().next().map_or(Ok(()), Err)
    }
}

pub(crate) fn present(handle: Handle) -> Option<Handle> {
    (!handle.is_null()).then_some(handle)
}

unsafe extern "C" fn on_diagnostic(diagnostic: Handle, errors: Handle) {
    const ERROR: i32 = 0;
    // SAFETY: `errors` outlives the context.
    unsafe {
        if let Some(api) = llvm().ok().filter(|api| (api.GetDiagInfoSeverity)(diagnostic) == ERROR) {
            let message = api.take_text((api.GetDiagInfoDescription)(diagnostic));
            (*errors.cast::<Errors>()).add(Error::Other(format!("LLVM: {}", message.trim_end())));
        }
    }
}
