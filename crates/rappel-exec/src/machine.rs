//! Optimising for a target, and making its code.

use std::ffi::{CStr, CString};
use std::{mem, ptr};

use crate::api::{Api, FUNCTION_INDEX, Handle, c_string};
use crate::library::llvm;
use crate::{Error, Module, Result};

/// How hard the optimiser and the code generator work.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Debug)]
pub enum Level {
    #[default]
    O0,
    O1,
    O2,
    O3,
}

#[derive(Clone, Copy, Default)]
pub struct Target<'a> {
    /// `None` is this machine's.
    pub triple: Option<&'a str>,
    /// `None` is the target's baseline, and `native` this machine's processor with all its features.
    pub cpu: Option<&'a str>,
    /// Such as `+avx2,-fma`.
    pub features: Option<&'a str>,
    pub level: Level,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Format {
    Text,
    Bitcode,
    /// For an `nvptx64` target this is PTX.
    Assembly,
    /// Position-independent.
    Object,
}

pub struct Machine {
    api: &'static Api,
    handle: Handle,
    triple: CString,
    cpu: CString,
    features: CString,
    level: Level,
}

impl Machine {
    pub fn new(target: Target) -> Result<Self> {
        const PIC: i32 = 2;
        const DEFAULT_CODE_MODEL: i32 = 0;
        let api = llvm()?;
        unsafe {
            let triple = match target.triple {
                Some(triple) => (api.NormalizeTargetTriple)(c_string(triple)?.as_ptr()),
                None => (api.GetDefaultTargetTriple)(),
            };
            let (cpu, features) = match target.cpu {
                Some("native") => {
                    (api.take_text((api.GetHostCPUName)()), Some(api.take_text((api.GetHostCPUFeatures)())))
                }
                cpu => (cpu.unwrap_or_default().into(), None),
            };
            let features = features.as_deref().into_iter().chain(target.features).collect::<Vec<_>>().join(",");
            let (triple, cpu, features) = (c_string(&api.take_text(triple))?, c_string(&cpu)?, c_string(&features)?);
            let mut backend = ptr::null_mut();
            api.attempt(|message| (api.GetTargetFromTriple)(triple.as_ptr(), &mut backend, message))
                .map_err(|_| Error::UnknownTarget(target.triple.unwrap_or("native").into()))?;
            let (create, level) = (api.CreateTargetMachine, target.level);
            let handle = create(
                backend,
                triple.as_ptr(),
                cpu.as_ptr(),
                features.as_ptr(),
                level as i32,
                PIC,
                DEFAULT_CODE_MODEL,
            );
            Ok(Self { api, handle, triple, cpu, features, level })
        }
    }

    pub fn triple(&self) -> String {
        self.triple.to_string_lossy().into()
    }

    pub fn data_layout(&self) -> String {
        unsafe {
            let layout = (self.api.CreateTargetDataLayout)(self.handle);
            let text = self.api.take_text((self.api.CopyStringRepOfTargetData)(layout));
            (self.api.DisposeTargetData)(layout);
            text
        }
    }

    /// Optimises the module for this machine, and writes it.
    pub fn emit(&self, mut module: Module, format: Format) -> Result<Vec<u8>> {
        self.optimize(&mut module)?;
        let api = self.api;
        let bytes = match format {
            Format::Text => unsafe { api.take_text((api.PrintModuleToString)(module.handle)).into_bytes() },
            Format::Bitcode => unsafe { api.take_buffer((api.WriteBitcodeToMemoryBuffer)(module.handle)) },
            Format::Assembly | Format::Object => unsafe {
                let (emit, kind) = (api.TargetMachineEmitToMemoryBuffer, (format == Format::Object).into());
                let mut buffer = ptr::null_mut();
                api.attempt(|message| emit(self.handle, module.handle, kind, message, &mut buffer))
                    .map_err(|_| Error::Other(format!("LLVM cannot write this kind of file for {}", self.triple())))?;
                api.take_buffer(buffer)
            },
        };
        module.errors.take().map(|()| bytes)
    }

    pub(crate) fn optimize(&self, module: &mut Module) -> Result<()> {
        let api = self.api;
        unsafe {
            (api.SetTarget)(module.handle, self.triple.as_ptr());
            (api.SetDataLayout)(module.handle, c_string(&self.data_layout())?.as_ptr());
            self.mark_functions(module, c"target-cpu", &self.cpu);
            self.mark_functions(module, c"target-features", &self.features);
            // Even the passes of O0 are needed: they inline what must be, and split coroutines.
            let passes = c_string(&format!("default<{:?}>", self.level))?;
            let options = (api.CreatePassBuilderOptions)();
            (api.PassBuilderOptionsSetSLPVectorization)(options, (self.level >= Level::O2).into());
            let outcome = api.check((api.RunPasses)(module.handle, passes.as_ptr(), self.handle, options));
            (api.DisposePassBuilderOptions)(options);
            outcome
        }
    }

    /// Gives an attribute to the functions that lack it, so that text and bitcode carry the choice too.
    fn mark_functions(&self, module: &Module, key: &CStr, value: &CStr) {
        let (api, length) = (self.api, key.count_bytes() as u32);
        for function in module.defined_functions().filter(|_| !value.is_empty()) {
            unsafe {
                if (api.GetStringAttributeAtIndex)(function, FUNCTION_INDEX, key.as_ptr(), length).is_null() {
                    (api.AddTargetDependentFunctionAttr)(function, key.as_ptr(), value.as_ptr());
                }
            }
        }
    }

    pub(crate) fn into_handle(mut self) -> Handle {
        mem::take(&mut self.handle)
    }
}

// SAFETY: a target machine is tied to no thread.
unsafe impl Send for Machine {}

impl Drop for Machine {
    fn drop(&mut self) {
        if !self.handle.is_null() {
            unsafe { (self.api.DisposeTargetMachine)(self.handle) };
        }
    }
}
