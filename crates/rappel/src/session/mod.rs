//! Compiling modules into this process over time, and calling them. `docs/session.md` is the guide.
//!
//! ```
//! use rappel::Options;
//! use rappel::session::Session;
//!
//! let session = Session::new();
//! session.define("double", |x: i64| 2 * x);
//! let program = session.add_source("f.mlir", "
//!     func.func private @double(i64) -> i64
//!     func.func @f(%x: i64) -> i64 {
//!       %y = call @double(%x) : (i64) -> i64
//!       return %y : i64
//!     }", &Options::default())?;
//! // SAFETY: `@f` is defined for any number.
//! let f = unsafe { program.typed::<i64, i64>("f") }?;
//! assert_eq!(f.call(21)?, 42);
//! # Ok::<(), rappel::Diagnostic>(())
//! ```

#[cfg(any(feature = "ndarray", test))]
mod arrays;
mod buffers;
mod compiling;
mod frame;
mod glue;
mod helper;
mod host;
mod ledger;
mod linking;
mod loaded;
mod names;
mod program;
mod signature;
mod slots;
mod symbols;
mod teams;
mod typed;
mod usage;
mod values;
mod views;

use std::ffi::c_void;
use std::path::{Path, absolute};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use rappel_core::ir::Module;
use rappel_core::source::Source;

pub use self::buffers::{Buffer, Tensor};
pub(crate) use self::compiling::Hosting;
use self::host::Host;
pub use self::host::HostError;
use self::names::{Definition, Names};
pub use self::program::{Function, Program};
pub use self::signature::{BufferType, Kind, Parameter, Signature};
pub use self::slots::Mismatch;
pub use self::symbols::FunctionInfo;
pub use self::teams::has_openmp;
pub use self::typed::{Arguments, HostFunction, HostResult, Input, Results, Returned, TypedFunction};
pub use self::values::{Argument, BF16, Complex, Element, F16, Number, Output, Outputs, Scalar};
pub use self::views::{AnyView, View, ViewMut};
use crate::files::input;
use crate::{Compiler, Diagnostic, Options};

/// The names that modules are linked against: the host's functions and data, and what earlier modules have defined.
///
/// A module gets the definitions that are the latest when it is added, and keeps them.
#[derive(Default)]
pub struct Session {
    names: Arc<Names>,
    /// For texts. It is made on first use.
    compiler: Mutex<Option<Compiler>>,
}

impl Session {
    /// A session that reads the built-in dialects.
    pub fn new() -> Self {
        Self::default()
    }

    /// A session that reads texts with this compiler, and so knows its dialects.
    pub fn with_compiler(compiler: Compiler) -> Self {
        Self { compiler: Mutex::new(Some(compiler)), ..Self::default() }
    }

    /// Compiles text or bytecode, and links it. None of it runs yet. `name` is for errors.
    pub fn add_source(&self, name: &str, text: impl Into<Vec<u8>>, options: &Options) -> Result<Program, Diagnostic> {
        self.read(Arc::new(Source::new(name, text.into())), options)
    }

    /// As [`Session::add_source`], for a file, which is read as [`Input::file`](crate::Input::file) says.
    pub fn add_file(&self, path: impl AsRef<Path>, options: &Options) -> Result<Program, Diagnostic> {
        self.read(input::map_text(path.as_ref())?, options)
    }

    fn read(&self, source: Arc<Source>, options: &Options) -> Result<Program, Diagnostic> {
        compiling::of_source(&self.compiler, source, &self.names, options)?.link(&self.names)
    }

    /// As [`Session::add_source`], for a module that `compiler` has built or parsed. The program needs neither of them.
    pub fn add(&self, compiler: &Compiler, module: &Module, options: &Options) -> Result<Program, Diagnostic> {
        compiling::of_module(compiler, module, &self.names, options)?.link(&self.names)
    }

    /// Lets modules call a closure, which they declare with the types that it has.
    ///
    /// If it panics, or returns a `Result` that is an error, the call that Rust has made ends with that error.
    pub fn define<A, R>(&self, name: &str, function: impl HostFunction<A, R>) {
        self.names.define(name, Definition::Host(Arc::new(function.into_host())));
    }

    /// As [`Session::define`], for a closure that takes whatever signature a module declares it with.
    pub fn define_dynamic(
        &self,
        name: &str,
        function: impl Fn(&Signature, &mut [Argument]) -> Result<Vec<Output>, HostError> + Send + Sync + 'static,
    ) {
        let host = Host::new(None, move |signature, arguments| function(signature, arguments).map(Outputs::from));
        self.names.define(name, Definition::Host(Arc::new(host)));
    }

    /// Gives modules the elements of a global that they declare. These are freed when no module can use them any more.
    pub fn define_data(&self, name: &str, data: impl Into<Buffer>) {
        let data = data.into().realigned().expect("there is memory for a copy");
        self.names.define(name, Definition::Data(Arc::new(data)));
    }

    /// Gives modules a C function or a variable by its address, with nothing checked. It may also stand for a function
    /// that lowered code calls, such as `printF64` or `sin`.
    pub fn define_address(&self, name: &str, address: *const c_void) {
        self.names.define(name, Definition::Address(address.expose_provenance()));
    }

    /// Lets modules use the symbols of a shared library, which stays loaded until the process ends.
    ///
    /// # Safety
    ///
    /// This runs the library's constructors, which must be sound.
    pub unsafe fn load_library(&self, path: impl AsRef<Path>) -> Result<(), Diagnostic> {
        // Each module opens it again, perhaps from another working folder. A name of no file is left to the loader.
        let path = if path.as_ref().exists() { absolute(path).map_err(Diagnostic::new)? } else { path.as_ref().into() };
        // SAFETY: the caller vouches for it.
        unsafe { rappel_exec::keep_library(&path) }.map_err(Diagnostic::new)?;
        lock(&self.names.libraries).push(path);
        Ok(())
    }
}

/// What a lock here guards is whole after each step, so a panic spoils nothing.
fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
