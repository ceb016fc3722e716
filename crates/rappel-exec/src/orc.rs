//! Compiling a module into this process with LLVM's JIT.

use std::ffi::{CStr, CString, c_void};
use std::{mem, ptr};

use crate::api::{Api, Handle};
use crate::library::llvm;
use crate::module::Errors;
use crate::resolver::{self, Resolver};
use crate::{JitOptions, Machine, Module, Resident, Result, Target};

/// A module's code, which lives as long as this does.
pub struct Orc {
    api: &'static Api,
    handle: Handle,
    resolver: Box<Resolver>,
    constructors: Vec<CString>,
    destructors: Vec<CString>,
    _resident: Option<Resident>,
}

impl Orc {
    /// The code is made at the first look-up.
    pub fn new(mut module: Module, options: &JitOptions) -> Result<Self> {
        let api = module.api;
        module.replace_ifuncs()?;
        let constructors = module.take_structors(c"llvm.global_ctors");
        let mut destructors = module.take_structors(c"llvm.global_dtors");
        if [c"atexit", c"__cxa_atexit"]
            .iter()
            .any(|name| unsafe { !(api.GetNamedFunction)(module.handle, name.as_ptr()).is_null() })
        {
            destructors.push(c"__lljit_run_atexits".into());
        }
        let cpu = options.cpu.as_deref().or(Some("native"));
        let machine =
            Machine::new(Target { triple: None, cpu, features: options.features.as_deref(), level: options.level })?;
        let resident = module.resident.take();
        let constants = resident.as_ref().map(Resident::constants).unwrap_or_default();
        module.hide_values(&constants);
        machine.optimize(&mut module)?;
        module.use_addresses(&constants)?;
        let machine = machine.stand_in_for(&module)?.unwrap_or(machine);
        let resolver = Box::new(Resolver::new(options, module.errors.clone())?);
        unsafe {
            let (builder, mut handle) = ((api.OrcCreateLLJITBuilder)(), ptr::null_mut());
            // The JIT needs thread-local variables emulated, which the C API offers only in its default machine.
            if !module.has_thread_locals() {
                let machine = (api.OrcJITTargetMachineBuilderCreateFromTargetMachine)(machine.into_handle());
                (api.OrcLLJITBuilderSetJITTargetMachineBuilder)(builder, machine);
            }
            api.check((api.OrcCreateLLJIT)(&mut handle, builder))?;
            let mut jit = Self { api, handle, resolver, constructors, destructors, _resident: resident };
            jit.add(module).map(|()| jit)
        }
    }

    fn add(&mut self, mut module: Module) -> Result<()> {
        let api = self.api;
        unsafe {
            self.resolver.prefix = (api.OrcLLJITGetGlobalPrefix)(self.handle) as u8;
            let (session, dylib) =
                ((api.OrcLLJITGetExecutionSession)(self.handle), (api.OrcLLJITGetMainJITDylib)(self.handle));
            (api.OrcExecutionSessionSetErrorReporter)(session, on_error, self.resolver.errors.as_handle());
            let resolver = ptr::from_ref(&*self.resolver).cast_mut().cast();
            let generator = (api.OrcCreateCustomCAPIDefinitionGenerator)(resolver::generate, resolver, ptr::null_mut());
            (api.OrcJITDylibAddGenerator)(dylib, generator);
            let context = (api.OrcCreateNewThreadSafeContextFromLLVMContext)(mem::take(&mut module.context));
            let owned = (api.OrcCreateNewThreadSafeModule)(module.handle, context);
            (api.OrcDisposeThreadSafeContext)(context);
            api.check((api.OrcLLJITAddLLVMIRModule)(self.handle, dylib, owned))
        }
    }

    pub fn look_up(&self, name: &CStr) -> Result<*const c_void> {
        let mut address = 0;
        let outcome = unsafe { self.api.check((self.api.OrcLLJITLookup)(self.handle, &mut address, name.as_ptr())) };
        match (self.resolver.errors.take(), outcome) {
            // ORC itself has a few symbols that the resolver does not.
            (Ok(()) | Err(crate::Error::Unresolved(_)), Ok(())) => Ok(address as *const c_void),
            (Err(cause), _) | (_, Err(cause)) => Err(cause),
        }
    }

    /// In the order in which they run.
    pub fn constructors(&self) -> Result<Vec<extern "C" fn()>> {
        self.constructors.iter().map(|name| self.plain_function(name)).collect()
    }

    /// What calls the handlers that the module gave to `atexit`, and then its global destructors.
    pub fn destructors(&self) -> Result<Vec<extern "C" fn()>> {
        self.destructors.iter().rev().map(|name| self.plain_function(name)).collect()
    }

    fn plain_function(&self, name: &CStr) -> Result<extern "C" fn()> {
        // SAFETY: constructors and destructors have this type.
        self.look_up(name).map(|address| unsafe { mem::transmute::<*const c_void, extern "C" fn()>(address) })
    }
}

impl Drop for Orc {
    fn drop(&mut self) {
        let _ = unsafe { self.api.check((self.api.OrcDisposeLLJIT)(self.handle)) };
    }
}

unsafe extern "C" fn on_error(errors: Handle, error: Handle) {
    // SAFETY: `errors` outlives the JIT.
    unsafe {
        if let Err(error) = llvm().and_then(|api| api.check(error)) {
            (*errors.cast::<Errors>()).add(error);
        }
    }
}
