//! A module on its way into this process, whichever back end makes its code.

use rappel_codegen::Image;

use crate::Module;
use crate::api::c_string;
use crate::module::present;

/// The name that [`Code::set_atexit_apart`] gives to `atexit`.
pub const OWN_ATEXIT: &str = "rappel.atexit";

/// A module that is yet to be linked.
pub enum Code {
    /// LLVM is to compile it.
    Llvm(Module),
    /// Rappel's back end has compiled it.
    Own(Box<Image>),
}

impl From<Module> for Code {
    fn from(module: Module) -> Self {
        Self::Llvm(module)
    }
}

impl Code {
    /// Renames `atexit` for LLVM's JIT, which under that name has a function whose handlers C's `exit` does not call.
    pub fn set_atexit_apart(&mut self) {
        if let Self::Llvm(Module { api, handle, .. }) = self
            && let Some(function) = present(unsafe { (api.GetNamedFunction)(*handle, c"atexit".as_ptr()) })
        {
            unsafe { (api.SetValueName2)(function, OWN_ATEXIT.as_ptr().cast(), OWN_ATEXIT.len()) };
        }
    }

    /// The names of the functions and variables that the module does not define. LLVM may add more as it compiles.
    pub fn imports(&self) -> Vec<String> {
        match self {
            Self::Llvm(module) => declarations(module).collect(),
            Self::Own(image) => image.imports().map(|name| String::from_utf8_lossy(name).into()).collect(),
        }
    }

    /// Lets a function that the module defines be looked up, whatever its linkage.
    pub fn expose(&mut self, name: &str) {
        match self {
            Self::Llvm(module) => _ = c_string(name).map(|name| module.expose_entry(&name)),
            Self::Own(image) => _ = image.expose(name.as_bytes()),
        }
    }
}

fn declarations(module: &Module) -> impl Iterator<Item = String> {
    let api = module.api;
    let functions = module.list(api.GetFirstFunction, api.GetNextFunction);
    let symbols = functions.chain(module.list(api.GetFirstGlobal, api.GetNextGlobal));
    let declared = symbols.filter(|&symbol| unsafe { (api.IsDeclaration)(symbol) } != 0);
    declared.map(|symbol| unsafe { api.name_of(symbol) }.to_string_lossy().into())
}
