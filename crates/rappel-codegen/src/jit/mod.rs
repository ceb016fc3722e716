//! A module in this process. It is mapped as an [`Image`], whose pages can be written and not run, and is then linked
//! into a [`Loaded`] one, whose code can be run and not written.
//!
//! A module owns all that it has, and shares no table with another. So any number can come and go, and one calls
//! another if it is given that one's addresses.

mod image;
mod layout;
mod memory;
mod thread_local;
mod tools;

use std::ffi::{c_char, c_int, c_void};
use std::sync::Arc;
use std::{fmt, io, mem, ptr};

use hashbrown::HashMap;
use rappel_llvm::Type;

pub use self::image::Image;
use self::memory::Mapping;
use self::thread_local::Template;

unsafe extern "C" {
    static environ: *const *const c_char;
    fn __cxa_atexit(handler: extern "C" fn(*mut c_void), argument: *mut c_void, owner: *mut c_void) -> c_int;
    fn __cxa_finalize(owner: *mut c_void);
}

/// What a program's entry point must know of a function's type.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub struct EntryType {
    /// Whether it takes C's `argc` and `argv`, or nothing. `None` if it takes anything else.
    pub takes_arguments: Option<bool>,
    /// Outside the module's context, this can only be compared with the constants of [`Type`].
    pub result: Type,
}

/// Why an [`Image`] could not be linked.
#[derive(Debug)]
pub enum LinkError {
    /// Nothing defines these, which are sorted.
    Unresolved(Vec<String>),
    /// This symbol lies too far off for a field of 32 bits.
    OutOfReach(String),
    /// The system does not let the code run.
    System(io::Error),
}

/// A module's code and data, which live as long as this does.
pub struct Loaded {
    // The tools let go of the memory before it is unmapped.
    _announced: tools::Announced,
    _thread_locals: Option<Arc<Template>>,
    /// The names that the descriptors of other modules' thread-local variables point to.
    _foreign_names: Vec<std::ffi::CString>,
    contents: Contents,
}

/// Each number but a size is an offset into the mapping.
struct Contents {
    memory: Mapping,
    definitions: HashMap<Box<[u8]>, Definition>,
    /// Each resolver, and the word that gets what it returns.
    ifuncs: Vec<(usize, usize)>,
    /// The words that hold the functions, in the order in which those run.
    constructors: Vec<usize>,
    destructors: Vec<usize>,
    has_exit_handlers: bool,
}

#[derive(Clone, Copy)]
struct Definition {
    offset: usize,
    size: u64,
    is_local: bool,
    /// `None` unless it is a function.
    entry: Option<EntryType>,
}

impl Loaded {
    /// The address of a function or a variable that is neither private to the module nor thread-local.
    pub fn address(&self, name: &[u8]) -> Option<*const c_void> {
        let definition = self.contents.definitions.get(name).filter(|definition| !definition.is_local)?;
        Some(self.contents.memory.address(definition.offset) as *const c_void)
    }

    /// Runs the resolvers of the module's ifuncs, and then its constructors.
    ///
    /// # Safety
    /// The module's code must be sound, and none of it may be running.
    pub unsafe fn construct(&self) {
        type Constructor = extern "C" fn(c_int, *const *const c_char, *const *const c_char);
        static NO_ARGUMENTS: usize = 0;
        // SAFETY: this is the type that the system's loader gives them.
        unsafe {
            for function in self.constructors() {
                mem::transmute::<extern "C" fn(), Constructor>(function)(
                    0,
                    ptr::from_ref(&NO_ARGUMENTS).cast(),
                    environ,
                );
            }
        }
    }

    /// Runs the resolvers of the module's ifuncs, and gives its constructors in the order in which they run.
    ///
    /// # Safety
    /// As for [`Loaded::construct`].
    pub unsafe fn constructors(&self) -> Vec<extern "C" fn()> {
        let Contents { memory, ifuncs, constructors, .. } = &self.contents;
        // SAFETY: this is the type that the system's loader gives them, and the words are in writable pages.
        unsafe {
            for &(resolver, word) in ifuncs {
                let chosen = mem::transmute::<usize, extern "C" fn() -> usize>(memory.address(resolver))();
                ptr::write(memory.address(word) as *mut usize, chosen);
            }
        }
        self.functions(constructors)
    }

    /// The module's destructors, in the order in which they run.
    pub fn destructors(&self) -> Vec<extern "C" fn()> {
        self.functions(&self.contents.destructors)
    }

    /// Runs what the module gave to `atexit`.
    pub fn run_exit_handlers(&self) {
        if self.contents.has_exit_handlers {
            // SAFETY: only code that somebody has vouched for can have left a handler under this module's address.
            unsafe { __cxa_finalize(self.contents.memory.address(0) as *mut c_void) };
        }
    }

    fn functions(&self, words: &[usize]) -> Vec<extern "C" fn()> {
        // SAFETY: each word is null or the address of a function.
        let typed =
            |&word| unsafe { mem::transmute::<usize, Option<extern "C" fn()>>(self.contents.memory.word(word)) };
        words.iter().filter_map(typed).collect()
    }

    /// Appends the module's functions to the file in which `perf` looks for the names of this process's own code.
    pub fn tell_perf(&self) -> io::Result<()> {
        let functions = self.contents.definitions.iter().filter(|(_, definition)| definition.entry.is_some());
        let address = |definition: &Definition| self.contents.memory.address(definition.offset);
        tools::tell_perf(functions.map(|(name, function)| (address(function), function.size, &**name)).collect())
    }
}

/// The C library must not be left with handlers whose code is gone.
impl Drop for Loaded {
    fn drop(&mut self) {
        self.run_exit_handlers();
    }
}

impl fmt::Display for LinkError {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Unresolved(names) => write!(f, "nothing defines `{}`", names.join("`, `")),
            Self::OutOfReach(name) => write!(f, "`{name}` lies too far off for the 32 bits that are to refer to it"),
            Self::System(error) => write!(f, "cannot make the code executable: {error}"),
        }
    }
}

impl std::error::Error for LinkError {}
