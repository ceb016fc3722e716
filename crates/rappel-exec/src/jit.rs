//! Running a module in this process, whichever back end makes its code.

use std::ffi::c_void;
use std::path::PathBuf;

use rappel_codegen::{LinkError, Loaded};

use crate::api::c_string;
use crate::orc::Orc;
use crate::resolver::Resolver;
use crate::{Code, Error, Level, Result};

/// If this variable is set, the functions that Rappel's back end compiles are listed for `perf`.
const PERF_MAP: &str = "RAPPEL_PERF_MAP";

/// A symbol that the module lacks is sought in `symbols`, then in `shared_libraries`, then in Rappel's runtime, and
/// last in this process and the system's math, atomics, OpenMP and compiler support libraries.
#[derive(Clone, Default)]
pub struct JitOptions {
    /// How hard LLVM optimises.
    pub level: Level,
    /// What LLVM makes code for. `None` is this machine's processor.
    pub cpu: Option<String>,
    /// What is added to its features and taken from them, such as `+avx2,-fma`.
    pub features: Option<String>,
    /// Names and their addresses.
    pub symbols: Vec<(String, *const c_void)>,
    /// Files to load.
    pub shared_libraries: Vec<PathBuf>,
    /// The width of `index` in what the module passes to the runtime. `None` is 64.
    pub index_width: Option<u32>,
}

/// A module's code, which lives as long as this does.
pub struct Jit(Engine);

enum Engine {
    Llvm(Orc),
    /// The resolver keeps the libraries loaded.
    Own {
        code: Box<Loaded>,
        _resolver: Resolver,
    },
}

// SAFETY: nothing in it changes once it is made, but within ORC, which locks. The addresses are only handed on.
unsafe impl Send for Jit {}
// SAFETY: as above.
unsafe impl Sync for Jit {}

impl Jit {
    /// LLVM makes its code at the first look-up.
    pub fn new(code: impl Into<Code>, options: &JitOptions) -> Result<Self> {
        let image = match code.into() {
            Code::Llvm(module) => return Orc::new(module, options).map(Engine::Llvm).map(Self),
            Code::Own(image) => image,
        };
        let resolver = Resolver::new(options, Default::default())?;
        let code = image.link(|name| resolver.address(str::from_utf8(name).ok()?)).map_err(|error| match error {
            LinkError::Unresolved(names) => Error::Unresolved(names),
            other => Error::Other(other.to_string()),
        })?;
        if std::env::var_os(PERF_MAP).is_some() {
            code.tell_perf().map_err(|error| Error::Other(format!("cannot write the map for perf: {error}")))?;
        }
        Ok(Self(Engine::Own { code: Box::new(code), _resolver: resolver }))
    }

    /// The address of a function or a global that is not private to the module.
    pub fn address(&self, name: &str) -> Result<*const c_void> {
        match &self.0 {
            Engine::Llvm(orc) => orc.look_up(&c_string(name)?),
            Engine::Own { code, .. } => {
                code.address(name.as_bytes()).ok_or_else(|| Error::Unresolved(vec![name.into()]))
            }
        }
    }

    /// Runs the module's global constructors. This comes before any other call.
    ///
    /// # Safety
    /// The module's code must be sound.
    pub unsafe fn construct(&self) -> Result<()> {
        match &self.0 {
            Engine::Llvm(orc) => orc.constructors()?.into_iter().for_each(|constructor| constructor()),
            // SAFETY: the caller vouches for it.
            Engine::Own { code, .. } => unsafe { code.construct() },
        }
        Ok(())
    }

    /// In place of [`Jit::construct`], for a caller that runs them itself. Each may take `argc`, `argv` and `envp`.
    ///
    /// # Safety
    /// The resolvers of the module's ifuncs, which this runs, must be sound.
    pub unsafe fn constructors(&self) -> Result<Vec<extern "C" fn()>> {
        match &self.0 {
            Engine::Llvm(orc) => orc.constructors(),
            // SAFETY: the caller vouches for it.
            Engine::Own { code, .. } => Ok(unsafe { code.constructors() }),
        }
    }

    /// Runs what the module gave to `atexit`, but for the handlers that are among its [destructors](Jit::destructors).
    ///
    /// # Safety
    /// The module's code must be sound.
    pub unsafe fn run_exit_handlers(&self) {
        if let Engine::Own { code, .. } = &self.0 {
            code.run_exit_handlers();
        }
    }

    /// What is left to call, in this order, once C's `exit` has called its handlers.
    pub fn destructors(&self) -> Result<Vec<extern "C" fn()>> {
        match &self.0 {
            Engine::Llvm(orc) => orc.destructors(),
            Engine::Own { code, .. } => Ok(code.destructors()),
        }
    }
}
