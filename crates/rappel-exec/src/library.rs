//! Finding and loading libLLVM.

use std::error::Error as _;
use std::ffi::{OsStr, OsString, c_uint};
use std::path::Path;
use std::process::Command;
use std::sync::OnceLock;
use std::{env, fs};

use libloading::Library;

use crate::api::Api;
use crate::{Error, Result};

const VERSION: c_uint = 22;
const SYSTEM_NAMES: [&str; 3] = ["libLLVM.so.22.1", "libLLVM-22.so", "libLLVM-22.dylib"];

/// A build of LLVM has any subset of these.
const BACKENDS: &str = "AArch64 AMDGPU ARM AVR BPF CSKY Hexagon Lanai LoongArch M68k MSP430 Mips NVPTX PowerPC RISCV \
                        SPIRV Sparc SystemZ VE WebAssembly X86 XCore Xtensa";
const BACKEND_PARTS: [&str; 5] = ["TargetInfo", "Target", "TargetMC", "AsmPrinter", "AsmParser"];

pub fn llvm() -> Result<&'static Api> {
    static API: OnceLock<Result<Api>> = OnceLock::new();
    API.get_or_init(|| find().map_err(Error::NoLlvm)).as_ref().map_err(Error::clone)
}

/// Loads libLLVM, if that is not done yet.
pub fn load_llvm() -> Result<()> {
    llvm().map(drop)
}

/// Whether there is a libLLVM to use. This loads it.
pub fn has_llvm() -> bool {
    llvm().is_ok()
}

/// What the dynamic loader said.
pub fn reason(error: libloading::Error) -> String {
    error.source().map_or(error.to_string(), ToString::to_string)
}

fn find() -> Result<Api, String> {
    if let Some(path) = env::var_os("RAPPEL_LIBLLVM") {
        return load(&path).map_err(|reason| format!("the file that RAPPEL_LIBLLVM names will not do: {reason}"));
    }
    let mut candidates = SYSTEM_NAMES.map(OsString::from).into_iter().chain(std::iter::once_with(rusts_own).flatten());
    let mut reasons = Vec::new();
    candidates.find_map(|name| load(&name).map_err(|reason| reasons.push(reason)).ok()).ok_or_else(|| failure(&reasons))
}

/// A library that is there and does not load, for want of memory say, is what the user has to hear of.
fn failure(reasons: &[String]) -> String {
    let is_absent = |reason: &&String| {
        let is_about_itself = SYSTEM_NAMES.iter().any(|name| reason.trim_start_matches("dlopen(").starts_with(name));
        is_about_itself && reason.to_lowercase().contains("no such file")
    };
    match reasons.iter().find(|reason| !is_absent(reason)) {
        Some(reason) => format!("the one that was found will not do: {reason}"),
        None => "none was found".into(),
    }
}

fn rusts_own() -> Option<OsString> {
    let sysroot = Command::new("rustc").args(["--print", "sysroot"]).output().ok()?.stdout;
    let mut files = fs::read_dir(Path::new(str::from_utf8(&sysroot).ok()?.trim_end()).join("lib")).ok()?.flatten();
    files.find(|file| file.file_name().to_string_lossy().starts_with("libLLVM.")).map(|file| file.path().into())
}

fn load(name: &OsStr) -> Result<Api, String> {
    // SAFETY: the library is one that is called libLLVM or that the user says is, and it is asked its version first.
    unsafe {
        let library = Library::new(name).map_err(reason)?;
        let version = library.get::<unsafe extern "C" fn(&mut c_uint, &mut c_uint, &mut c_uint)>("LLVMGetVersion");
        let mut major = 0;
        version.map_err(reason)?(&mut major, &mut 0, &mut 0);
        if major != VERSION {
            return Err(format!("it is version {major}"));
        }
        let api = Api::bind(library).map_err(reason)?;
        for (backend, part) in BACKENDS.split(' ').flat_map(|backend| BACKEND_PARTS.map(|part| (backend, part))) {
            if let Ok(initialize) = api.library.get::<unsafe extern "C" fn()>(format!("LLVMInitialize{backend}{part}"))
            {
                initialize();
            }
        }
        (api.InstallFatalErrorHandler)(crate::fatal::on_fatal);
        Ok(api)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_library_that_is_there_gives_the_loaders_reason() {
        let absent = "libLLVM.so.22.1: cannot open shared object file: No such file or directory";
        assert_eq!(failure(&[absent.into()]), "none was found");
        for reason in ["libLLVM-22.so: failed to map segment from shared object", &absent.replace("LLVM", "edit")] {
            assert!(failure(&[absent.into(), reason.into()]).ends_with(reason));
        }
    }
}
