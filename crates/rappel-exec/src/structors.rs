//! A module's global constructors and destructors, which LLVM's C API neither runs nor puts in `.init_array`.

use std::ffi::{CStr, CString};

use crate::api::{AVAILABLE_EXTERNALLY_LINKAGE, Handle, PRIVATE_LINKAGE, c_string};
use crate::module::present;
use crate::{Module, Result};

impl Module {
    /// Removes `llvm.global_ctors` or `llvm.global_dtors`, and gives its functions by rising priority.
    pub(crate) fn take_structors(&mut self, list: &CStr) -> Vec<CString> {
        let (api, entries) = (self.api, self.take_list(list));
        let functions = entries.into_iter().filter_map(|entry| present(unsafe { (api.IsAFunction)(entry.function) }));
        functions.map(|function| self.expose(function)).collect()
    }

    /// Moves the constructors and destructors to where an ELF system's C library looks for them. LLVM's C API would put
    /// them in `.ctors` and `.dtors`, which only some linkers still take.
    pub(crate) fn place_structors(&mut self, alignment: u32) -> Result<()> {
        const DEFAULT_PRIORITY: u64 = 65535;
        let api = self.api;
        for (list, section) in [(c"llvm.global_ctors", ".init_array"), (c"llvm.global_dtors", ".fini_array")] {
            for Structor { priority, function, key } in self.take_list(list) {
                let suffix = if priority < DEFAULT_PRIORITY { format!(".{priority:05}") } else { String::new() };
                unsafe {
                    // The entry goes wherever its key is defined.
                    let is_elsewhere =
                        |key| (api.IsDeclaration)(key) != 0 || (api.GetLinkage)(key) == AVAILABLE_EXTERNALLY_LINKAGE;
                    if key.is_some_and(is_elsewhere) {
                        continue;
                    }
                    let entry = (api.AddGlobal)(self.handle, (api.TypeOf)(function), c"structor".as_ptr());
                    (api.SetInitializer)(entry, function);
                    (api.SetLinkage)(entry, PRIVATE_LINKAGE);
                    (api.SetSection)(entry, c_string(&format!("{section}{suffix}"))?.as_ptr());
                    (api.SetAlignment)(entry, alignment);
                    key.inspect(|&key| (api.SetComdat)(entry, (api.GetComdat)(key)));
                }
            }
        }
        Ok(())
    }

    /// Removes a list of constructors or destructors, and gives it by rising priority.
    fn take_list(&mut self, list: &CStr) -> Vec<Structor> {
        let api = self.api;
        unsafe {
            let Some(global) = present((api.GetNamedGlobal)(self.handle, list.as_ptr())) else { return Vec::new() };
            let element = |aggregate, index| present((api.GetAggregateElement)(aggregate, index));
            let entries = (0..).map_while(|index| element(present((api.GetInitializer)(global))?, index));
            let read = |entry| {
                Some(Structor {
                    priority: (api.ConstIntGetZExtValue)(element(entry, 0)?),
                    function: element(entry, 1).filter(|&function| (api.IsNull)(function) == 0)?,
                    key: element(entry, 2).and_then(|key| present((api.IsAGlobalObject)(key))),
                })
            };
            let mut entries: Vec<_> = entries.filter_map(read).collect();
            entries.sort_by_key(|entry| entry.priority);
            (api.DeleteGlobal)(global);
            entries
        }
    }
}

struct Structor {
    priority: u64,
    function: Handle,
    /// A global that the linker must keep for the function to run.
    key: Option<Handle>,
}
