//! The part of LLVM's C API that this crate calls.

use std::ffi::{CStr, CString, c_char, c_int, c_uint, c_void};

use libloading::Library;

use crate::{Error, Result};

/// Any of LLVM's opaque references.
pub type Handle = *mut c_void;
pub type Text = *const c_char;
pub type Bool = c_int;

pub const EXTERNAL_LINKAGE: c_int = 0;
pub const AVAILABLE_EXTERNALLY_LINKAGE: c_int = 1;
pub const INTERNAL_LINKAGE: c_int = 8;
pub const PRIVATE_LINKAGE: c_int = 9;
pub const FUNCTION_INDEX: c_uint = c_uint::MAX;

#[repr(C)]
pub struct Lookup {
    pub name: Handle,
    pub is_weak: c_int,
}

#[repr(C)]
pub struct Definition {
    pub name: Handle,
    pub address: u64,
    pub flags: [u8; 2],
}

type Generator = unsafe extern "C" fn(Handle, Handle, Handle, c_int, Handle, c_int, *const Lookup, usize) -> Handle;
type Reporter = unsafe extern "C" fn(Handle, Handle);

macro_rules! functions {
    ($($name:ident($($parameter:ty),*) $(-> $result:ty)?;)*) => {
        #[allow(non_snake_case)]
        pub struct Api {
            pub library: Library,
            $(pub $name: unsafe extern "C" fn($($parameter),*) $(-> $result)?,)*
        }

        impl Api {
            /// # Safety
            /// `library` is libLLVM 22.
            pub unsafe fn bind(library: Library) -> Result<Self, libloading::Error> {
                Ok(Self { $($name: unsafe { *library.get(concat!("LLVM", stringify!($name)))? },)* library })
            }
        }
    };
}

functions! {
    InstallFatalErrorHandler(unsafe extern "C" fn(Text));
    DisposeMessage(Text);
    GetErrorMessage(Handle) -> Text;
    DisposeErrorMessage(Text);
    ContextCreate() -> Handle;
    ContextDispose(Handle);
    ContextSetDiagnosticHandler(Handle, Reporter, Handle);
    GetDiagInfoDescription(Handle) -> Text;
    GetDiagInfoSeverity(Handle) -> c_int;
    CreateMemoryBufferWithMemoryRangeCopy(*const u8, usize, Text) -> Handle;
    GetBufferStart(Handle) -> *const u8;
    GetBufferSize(Handle) -> usize;
    DisposeMemoryBuffer(Handle);

    ParseIRInContext(Handle, Handle, *mut Handle, *mut Text) -> Bool;
    VerifyModule(Handle, c_int, *mut Text) -> Bool;
    PrintModuleToString(Handle) -> Text;
    WriteBitcodeToMemoryBuffer(Handle) -> Handle;
    GetTarget(Handle) -> Text;
    SetTarget(Handle, Text);
    SetDataLayout(Handle, Text);
    GetNamedFunction(Handle, Text) -> Handle;
    GetFirstFunction(Handle) -> Handle;
    GetNextFunction(Handle) -> Handle;
    GetNamedGlobal(Handle, Text) -> Handle;
    GetFirstGlobal(Handle) -> Handle;
    GetNextGlobal(Handle) -> Handle;
    DeleteGlobal(Handle);
    GetFirstGlobalIFunc(Handle) -> Handle;
    GetNextGlobalIFunc(Handle) -> Handle;
    GetGlobalIFuncResolver(Handle) -> Handle;
    EraseGlobalIFunc(Handle);
    DeleteFunction(Handle);
    ReplaceAllUsesWith(Handle, Handle);
    LinkModules2(Handle, Handle) -> Bool;
    IsDeclaration(Handle) -> Bool;
    IsThreadLocal(Handle) -> Bool;
    IsAFunction(Handle) -> Handle;
    SetLinkage(Handle, c_int);
    GetValueName2(Handle, *mut usize) -> Text;
    SetValueName2(Handle, Text, usize);
    GetInitializer(Handle) -> Handle;
    SetInitializer(Handle, Handle);
    ConstStringInContext2(Handle, *const u8, usize, Bool) -> Handle;
    AddGlobal(Handle, Handle, Text) -> Handle;
    SetSection(Handle, Text);
    SetAlignment(Handle, c_uint);
    GetAlignment(Handle) -> c_uint;
    SetExternallyInitialized(Handle, Bool);
    GetFirstUse(Handle) -> Handle;
    GetNextUse(Handle) -> Handle;
    GetUser(Handle) -> Handle;
    IsAInstruction(Handle) -> Handle;
    IsAGlobalValue(Handle) -> Handle;
    IntTypeInContext(Handle, c_uint) -> Handle;
    ConstInt(Handle, u64, Bool) -> Handle;
    ConstIntToPtr(Handle, Handle) -> Handle;
    GetComdat(Handle) -> Handle;
    SetComdat(Handle, Handle);
    GetLinkage(Handle) -> c_int;
    IsAGlobalObject(Handle) -> Handle;
    IsNull(Handle) -> Bool;
    TypeOf(Handle) -> Handle;
    GetAggregateElement(Handle, c_uint) -> Handle;
    ConstIntGetZExtValue(Handle) -> u64;
    GetStringAttributeAtIndex(Handle, c_uint, Text, c_uint) -> Handle;
    AddTargetDependentFunctionAttr(Handle, Text, Text);
    GlobalGetValueType(Handle) -> Handle;
    GetReturnType(Handle) -> Handle;
    CountParamTypes(Handle) -> c_uint;
    GetParamTypes(Handle, *mut Handle);
    PrintTypeToString(Handle) -> Text;

    GetHostCPUName() -> Text;
    GetHostCPUFeatures() -> Text;
    GetTargetFromTriple(Text, *mut Handle, *mut Text) -> Bool;
    CreateTargetMachine(Handle, Text, Text, Text, c_int, c_int, c_int) -> Handle;
    DisposeTargetMachine(Handle);
    CreateTargetDataLayout(Handle) -> Handle;
    CopyStringRepOfTargetData(Handle) -> Text;
    DisposeTargetData(Handle);
    TargetMachineEmitToMemoryBuffer(Handle, Handle, c_int, *mut Text, *mut Handle) -> Bool;
    CreatePassBuilderOptions() -> Handle;
    PassBuilderOptionsSetSLPVectorization(Handle, Bool);
    DisposePassBuilderOptions(Handle);
    RunPasses(Handle, Text, Handle, Handle) -> Handle;

    OrcCreateNewThreadSafeContextFromLLVMContext(Handle) -> Handle;
    OrcDisposeThreadSafeContext(Handle);
    OrcCreateNewThreadSafeModule(Handle, Handle) -> Handle;
    OrcJITTargetMachineBuilderCreateFromTargetMachine(Handle) -> Handle;
    OrcCreateLLJITBuilder() -> Handle;
    OrcLLJITBuilderSetJITTargetMachineBuilder(Handle, Handle);
    OrcCreateLLJIT(*mut Handle, Handle) -> Handle;
    OrcDisposeLLJIT(Handle) -> Handle;
    OrcLLJITGetExecutionSession(Handle) -> Handle;
    OrcLLJITGetMainJITDylib(Handle) -> Handle;
    OrcLLJITGetGlobalPrefix(Handle) -> c_char;
    OrcLLJITAddLLVMIRModule(Handle, Handle, Handle) -> Handle;
    OrcLLJITLookup(Handle, *mut u64, Text) -> Handle;
    OrcExecutionSessionSetErrorReporter(Handle, Reporter, Handle);
    OrcCreateCustomCAPIDefinitionGenerator(Generator, Handle, Handle) -> Handle;
    OrcJITDylibAddGenerator(Handle, Handle);
    OrcJITDylibDefine(Handle, Handle) -> Handle;
    OrcAbsoluteSymbols(*const Definition, usize) -> Handle;
    OrcSymbolStringPoolEntryStr(Handle) -> Text;
    OrcRetainSymbolStringPoolEntry(Handle);
}

impl Api {
    /// Copies and frees a string that LLVM has allocated. Null reads as empty.
    pub unsafe fn take_text(&self, text: Text) -> String {
        let copy = unsafe { copy_text(text) };
        unsafe { (self.DisposeMessage)(text) };
        copy
    }

    /// The name lasts until the value is renamed or deleted.
    pub unsafe fn name_of<'a>(&self, value: Handle) -> &'a CStr {
        unsafe { CStr::from_ptr((self.GetValueName2)(value, &mut 0)) }
    }

    pub unsafe fn take_buffer(&self, buffer: Handle) -> Vec<u8> {
        unsafe {
            let bytes =
                std::slice::from_raw_parts((self.GetBufferStart)(buffer), (self.GetBufferSize)(buffer)).to_vec();
            (self.DisposeMemoryBuffer)(buffer);
            bytes
        }
    }

    /// Consumes an `LLVMErrorRef`, which is null for success.
    pub unsafe fn check(&self, error: Handle) -> Result<()> {
        if error.is_null() {
            return Ok(());
        }
        unsafe {
            let text = (self.GetErrorMessage)(error);
            let message = copy_text(text);
            (self.DisposeErrorMessage)(text);
            Err(Error::Other(message))
        }
    }

    /// Makes a call that says whether it failed, and leaves a message if so.
    pub unsafe fn attempt(&self, call: impl FnOnce(*mut Text) -> Bool) -> Result<(), String> {
        let mut message = std::ptr::null();
        let has_failed = call(&mut message) != 0;
        let message = unsafe { self.take_text(message) };
        if has_failed { Err(message.trim_end().into()) } else { Ok(()) }
    }
}

pub unsafe fn copy_text(text: Text) -> String {
    if text.is_null() { String::new() } else { unsafe { CStr::from_ptr(text) }.to_string_lossy().into() }
}

pub fn c_string(text: &str) -> Result<CString> {
    CString::new(text).map_err(|_| Error::Other(format!("the name {text:?} holds a null byte")))
}
