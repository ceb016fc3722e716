//! A module of LLVM IR, in a context of its own.

use std::borrow::Cow;
use std::ffi::CString;
use std::sync::{Arc, Mutex, PoisonError};
use std::{iter, mem, ptr};

use rappel_llvm::Attached;

use crate::api::{Api, EXTERNAL_LINKAGE, Handle, copy_text};
use crate::library::llvm;
use crate::masks::Masks;
use crate::{Error, Resident, Result};

/// LLVM IR that libLLVM has read.
pub struct Module {
    pub(crate) api: &'static Api,
    /// Owns `handle`. Null once a JIT has taken both.
    pub(crate) context: Handle,
    pub(crate) handle: Handle,
    pub(crate) errors: Arc<Errors>,
    pub(crate) masks: Masks,
    pub(crate) resident: Option<Resident>,
}

/// What libLLVM finds wrong with this LLVM IR. `None` if that is nothing, or if there is no libLLVM to ask.
pub fn complaint(ir: &str) -> Option<String> {
    Module::read(llvm().ok()?, ir.as_bytes()).err()
}

/// The errors that LLVM reports through callbacks, such as those in inline assembly.
#[derive(Default)]
pub(crate) struct Errors(Mutex<Vec<Error>>);

impl Module {
    /// Reads text, with the [values attached](rappel_llvm::split_attached) to it, and verifies it.
    pub fn parse(ir: &[u8]) -> Result<Self> {
        let (text, attached) = rappel_llvm::split_attached(ir);
        let module =
            Self::read(llvm()?, text).map_err(|message| Error::Other(format!("invalid LLVM IR: {message}")))?;
        for value in attached {
            module.initialize(&value)?;
        }
        Ok(module)
    }

    fn read(api: &'static Api, text: &[u8]) -> Result<Self, String> {
        const RETURN_STATUS: i32 = 2;
        unsafe {
            let (context, masks) = ((api.ContextCreate)(), Masks::in_text(text));
            let mut module =
                Self { api, context, handle: ptr::null_mut(), errors: Arc::default(), masks, resident: None };
            (api.ContextSetDiagnosticHandler)(module.context, on_diagnostic, module.errors.as_handle());
            let buffer = (api.CreateMemoryBufferWithMemoryRangeCopy)(text.as_ptr(), text.len(), c"rappel".as_ptr());
            api.attempt(|message| (api.ParseIRInContext)(module.context, buffer, &mut module.handle, message))?;
            api.attempt(|message| (api.VerifyModule)(module.handle, RETURN_STATUS, message)).map(|()| module)
        }
    }

    pub(crate) fn initialize(&self, &Attached { name, pattern, copies }: &Attached) -> Result<()> {
        const WITHOUT_NULL: i32 = 1;
        let missing = || Error::Other(format!("the LLVM IR has no variable `{}`", name.escape_ascii()));
        let (api, name) = (self.api, CString::new(name).map_err(|_| missing())?);
        let bytes = if copies == 1 { Cow::Borrowed(pattern) } else { pattern.repeat(copies as usize).into() };
        unsafe {
            let variable = present((api.GetNamedGlobal)(self.handle, name.as_ptr())).ok_or_else(missing)?;
            (api.SetInitializer)(
                variable,
                (api.ConstStringInContext2)(self.context, bytes.as_ptr(), bytes.len(), WITHOUT_NULL),
            );
        }
        Ok(())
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

    pub(crate) fn list(&self, first: Step, next: Step) -> impl Iterator<Item = Handle> {
        iter::successors(present(unsafe { first(self.handle) }), move |&item| present(unsafe { next(item) }))
    }

    /// Lets a JIT look the function up, and keeps the optimiser from dropping it or changing how it is called.
    pub(crate) fn expose(&mut self, function: Handle) -> CString {
        unsafe {
            (self.api.SetLinkage)(function, EXTERNAL_LINKAGE);
            self.api.name_of(function).into()
        }
    }
}

pub(crate) type Step = unsafe extern "C" fn(Handle) -> Handle;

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
