//! Optimising for a target, and making its code.

use std::ffi::{CStr, CString};
use std::{mem, ptr};

use rappel_llvm::{Arch, ObjectFormat, Triple};

use crate::api::{Api, FUNCTION_INDEX, Handle, c_string};
use crate::library::llvm;
use crate::{Emitted, Error, Large, Module, Result, baseline, large};

/// How hard the optimiser and the code generator work.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Debug)]
#[allow(missing_docs)]
pub enum Level {
    #[default]
    O0,
    O1,
    O2,
    O3,
}

/// Says which [`Machine`] to make.
#[derive(Clone, Copy, Default)]
pub struct Target<'a> {
    /// `None` is this machine's.
    pub triple: Option<&'a str>,
    /// `None` is the target's baseline, and `native` this machine's processor with all its features.
    pub cpu: Option<&'a str>,
    /// Such as `+avx2,-fma`.
    pub features: Option<&'a str>,
    /// How hard to optimise.
    pub level: Level,
}

/// A kind of output.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Format {
    /// LLVM IR.
    Text,
    /// LLVM IR in its binary form.
    Bitcode,
    /// For an `nvptx64` target this is PTX.
    Assembly,
    /// Position-independent.
    Object,
}

/// LLVM's optimiser and code generator for one target.
pub struct Machine {
    api: &'static Api,
    handle: Handle,
    triple: Triple,
    cpu: CString,
    features: CString,
    level: Level,
}

impl TryFrom<u8> for Level {
    type Error = Error;

    fn try_from(number: u8) -> Result<Self> {
        let level = [Self::O0, Self::O1, Self::O2, Self::O3].get(usize::from(number)).copied();
        level.ok_or_else(|| Error::Other(format!("the level of optimisation is from 0 to 3, not {number}")))
    }
}

impl Machine {
    /// Loads libLLVM, if that is not done yet.
    pub fn new(target: Target) -> Result<Self> {
        let (api, triple) = (llvm()?, target.triple.map_or_else(Triple::host, |text| Triple::new(text).completed()));
        let (cpu, own_features) = match target.cpu {
            Some("native") if triple.arch != Triple::host().arch => {
                return Err(Error::Other(format!("this machine's processor is not one for {triple}")));
            }
            Some("native") => unsafe {
                (api.take_text((api.GetHostCPUName)()), api.take_text((api.GetHostCPUFeatures)()))
            },
            cpu => (cpu.unwrap_or(baseline::processor(&triple)).into(), String::new()),
        };
        let features = [baseline::features(&triple), &own_features, target.features.unwrap_or_default()];
        let features = features.into_iter().filter(|list| !list.is_empty()).collect::<Vec<_>>().join(",");
        let (cpu, features) = (c_string(&cpu)?, c_string(&features)?);
        Self { api, handle: ptr::null_mut(), triple, cpu, features, level: target.level }.with_level(target.level)
    }

    fn with_level(&self, level: Level) -> Result<Self> {
        const PIC: i32 = 2;
        const DEFAULT_CODE_MODEL: i32 = 0;
        let (api, triple, cpu, features) = (self.api, self.triple.clone(), self.cpu.clone(), self.features.clone());
        let (name, mut backend) = (c_string(triple.as_str())?, ptr::null_mut());
        unsafe {
            api.attempt(|message| (api.GetTargetFromTriple)(name.as_ptr(), &mut backend, message))
                .map_err(|_| Error::UnknownTarget(triple.to_string()))?;
            let create = api.CreateTargetMachine;
            let handle =
                create(backend, name.as_ptr(), cpu.as_ptr(), features.as_ptr(), level as i32, PIC, DEFAULT_CODE_MODEL);
            Ok(Self { api, handle, triple, cpu, features, level })
        }
    }

    /// The machine that is to make the module's code, if this one will not do.
    pub(crate) fn stand_in_for(&self, module: &Module) -> Result<Option<Self>> {
        let is_at_risk = matches!(self.triple.arch, Arch::X86 | Arch::X86_64)
            && self.level == Level::O0
            && module.masks.may_be_in_registers(self.cpu.to_bytes(), self.features.to_bytes());
        is_at_risk.then(|| self.with_level(Level::O1)).transpose()
    }

    /// The triple, with the parts that were left out.
    pub fn triple(&self) -> &Triple {
        &self.triple
    }

    /// The data layout that LLVM has for the machine.
    pub fn data_layout(&self) -> String {
        unsafe {
            let layout = (self.api.CreateTargetDataLayout)(self.handle);
            let text = self.api.take_text((self.api.CopyStringRepOfTargetData)(layout));
            (self.api.DisposeTargetData)(layout);
            text
        }
    }

    /// Optimises the module for this machine, and writes it.
    pub fn emit(&self, module: Module, format: Format) -> Result<Vec<u8>> {
        self.emit_with(module, format, &[]).map(|emitted| emitted.head)
    }

    /// As [`Machine::emit`], for a module whose IR has left these constants out.
    pub fn emit_with<'a>(&self, mut module: Module, format: Format, constants: &[Large<'a>]) -> Result<Emitted<'a>> {
        // The other targets of ELF have ways of their own with sections.
        let is_usual = self.triple.arch != Arch::Other && self.init_array_alignment().is_some();
        let (kept, handed_over) =
            constants.split_at(if format == Format::Object && is_usual { constants.len() } else { 0 });
        handed_over.iter().try_for_each(|large| module.hand_over(large))?;
        module.hide_values(kept);
        self.optimize(&mut module)?;
        let contents = module.reserve_section(kept);
        let api = self.api;
        let bytes = match format {
            Format::Text => unsafe { api.take_text((api.PrintModuleToString)(module.handle)).into_bytes() },
            Format::Bitcode => unsafe { api.take_buffer((api.WriteBitcodeToMemoryBuffer)(module.handle)) },
            Format::Assembly | Format::Object => unsafe {
                let (emit, kind) = (api.TargetMachineEmitToMemoryBuffer, (format == Format::Object).into());
                if let Some(alignment) = self.init_array_alignment() {
                    module.place_structors(alignment)?;
                }
                let (stand_in, mut buffer) = (self.stand_in_for(&module)?, ptr::null_mut());
                api.attempt(|message| {
                    emit(stand_in.as_ref().unwrap_or(self).handle, module.handle, kind, message, &mut buffer)
                })
                .map_err(|_| Error::Other(format!("LLVM cannot write this kind of file for {}", self.triple())))?;
                api.take_buffer(buffer)
            },
        };
        module.errors.take().and_then(|()| large::fill(bytes, contents))
    }

    /// `None` where constructors are not in `.init_array`.
    fn init_array_alignment(&self) -> Option<u32> {
        let triple = &self.triple;
        let has_own_way = triple.is_ptx()
            || triple.arch == Arch::AmdGpu
            || triple.arch_name() == "avr"
            || triple.arch_name().starts_with("spirv");
        let layout = triple.data_layout().filter(|_| triple.object_format() == ObjectFormat::Elf && !has_own_way)?;
        Some(layout.pointer(0).alignment.abi as u32)
    }

    pub(crate) fn optimize(&self, module: &mut Module) -> Result<()> {
        let api = self.api;
        unsafe {
            (api.SetTarget)(module.handle, c_string(self.triple.as_str())?.as_ptr());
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
