//! Where the symbols come from that a compiled program uses and does not define.

use std::collections::HashMap;
use std::ffi::{CStr, c_int, c_void};
use std::path::Path;
use std::sync::{Arc, OnceLock};
use std::{ptr, slice};

use libloading::os::unix::{Library, RTLD_GLOBAL, RTLD_LAZY};

use crate::api::{Definition, Handle, Lookup};
use crate::library::{llvm, reason};
use crate::module::Errors;
use crate::{Error, JitOptions, Result};

/// The system's libraries that generated code calls. Each is loaded when a name with one of its prefixes is missing.
const SYSTEM_LIBRARIES: [(&[&str], &[&str]); 4] = [
    (&["__kmpc_", "kmp_", "omp_"], &["libomp.so.5", "libomp.so", "libomp.dylib"]),
    (&["__atomic_"], &["libatomic.so.1"]),
    (&[""], &["libm.so.6"]),
    (&["__", "_Unwind_"], &["libgcc_s.so.1"]),
];

pub struct Resolver {
    given: HashMap<String, *const c_void>,
    libraries: Vec<Library>,
    index_width: u32,
    /// The character that the platform puts before every C name, or 0.
    pub prefix: u8,
    pub errors: Arc<Errors>,
}

impl Resolver {
    pub fn new(options: &JitOptions, errors: Arc<Errors>) -> Result<Self> {
        let libraries = options.shared_libraries.iter().map(|path| open(path)).collect::<Result<_>>()?;
        Ok(Self {
            given: options.symbols.iter().rev().cloned().collect(),
            libraries,
            index_width: options.index_width.unwrap_or(64),
            prefix: 0,
            errors,
        })
    }

    pub fn address(&self, name: &str) -> Option<*const c_void> {
        let given = self.given.get(name).copied();
        if name == "__cxa_atexit" {
            // The C library's would call the handlers once the code is gone. ORC has one that `Jit::destructors` serves.
            return given;
        }
        given
            .or_else(|| self.libraries.iter().find_map(|library| address_in(library, name)))
            .or_else(|| {
                rappel_runtime::symbols(self.index_width).find(|&(known, _)| known == name).map(|(_, address)| address)
            })
            .or_else(|| system_symbol(name))
    }
}

fn open(path: &Path) -> Result<Library> {
    // A bare name is first tried as a file here, and only then left to the loader's search.
    let path = if path.exists() { &Path::new(".").join(path) } else { path };
    // SAFETY: running the library's code is what the caller asks for.
    unsafe { Library::open(Some(path), RTLD_LAZY | RTLD_GLOBAL) }
        .map_err(|error| Error::Other(format!("cannot load a shared library: {}", reason(error))))
}

/// Loads a shared library until the process ends.
///
/// # Safety
/// Its constructors must be sound.
pub unsafe fn keep_library(path: &Path) -> Result<()> {
    open(path).map(std::mem::forget)
}

/// A symbol of this process, or of the system's libraries that generated code calls.
pub fn system_symbol(name: &str) -> Option<*const c_void> {
    address_in(&Library::this(), name).or_else(|| in_system_libraries(name))
}

fn address_in(library: &Library, name: &str) -> Option<*const c_void> {
    // SAFETY: the symbol is taken as a bare address.
    unsafe { library.get::<*const c_void>(name) }.ok().map(|symbol| *symbol)
}

fn in_system_libraries(name: &str) -> Option<*const c_void> {
    static LOADED: [OnceLock<Option<Library>>; SYSTEM_LIBRARIES.len()] = [const { OnceLock::new() }; _];
    SYSTEM_LIBRARIES.iter().zip(&LOADED).find_map(|((prefixes, files), loaded)| {
        prefixes.iter().find(|prefix| name.starts_with(*prefix))?;
        // SAFETY: these are the system's own libraries.
        let open = || files.iter().find_map(|&file| unsafe { Library::new(file) }.ok());
        address_in(loaded.get_or_init(open).as_ref()?, name)
    })
}

/// ORC's callback for symbols that the program lacks.
pub unsafe extern "C" fn generate(
    _generator: Handle,
    resolver: Handle,
    _state: Handle,
    _kind: c_int,
    dylib: Handle,
    _dylib_flags: c_int,
    lookups: *const Lookup,
    count: usize,
) -> Handle {
    const EXPORTED: [u8; 2] = [1, 0];
    let Ok(api) = llvm() else { return ptr::null_mut() };
    // SAFETY: the resolver outlives the JIT, and ORC passes `count` lookups.
    let (resolver, lookups) = unsafe { (&*resolver.cast::<Resolver>(), slice::from_raw_parts(lookups, count)) };
    let (mut found, mut missing) = (Vec::new(), Vec::new());
    for &Lookup { name, is_weak } in lookups {
        let text = unsafe { CStr::from_ptr((api.OrcSymbolStringPoolEntryStr)(name)) }.to_string_lossy();
        let text = text.strip_prefix(char::from(resolver.prefix)).unwrap_or(&text);
        match resolver.address(text) {
            Some(address) => {
                unsafe { (api.OrcRetainSymbolStringPoolEntry)(name) };
                found.push(Definition { name, address: address as u64, flags: EXPORTED });
            }
            None if is_weak == 0 => missing.push(text.to_owned()),
            None => {}
        }
    }
    if !missing.is_empty() {
        missing.sort();
        resolver.errors.add(Error::Unresolved(missing));
    }
    if found.is_empty() {
        return ptr::null_mut();
    }
    unsafe { (api.OrcJITDylibDefine)(dylib, (api.OrcAbsoluteSymbols)(found.as_ptr(), found.len())) }
}
