//! The kinds of output, and the names of their files.

use std::path::Path;
use std::str::FromStr;

use rappel_core::diagnostic::advice;

use crate::Diagnostic;
use crate::files::output::is_plain_file;

/// What is made of a module. It parses from the names that `--emit` takes.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
#[non_exhaustive]
pub enum Emit {
    /// LLVM IR as text. With a level above 0 or a processor, libLLVM optimises it.
    Llvm,
    /// MLIR in the llvm dialect, as text.
    Mlir,
    /// The same as bytecode.
    Bytecode,
    /// LLVM bitcode.
    Bitcode,
    /// Assembly, which for a GPU module is PTX.
    Assembly,
    /// A position-independent object file.
    Object,
    /// Descriptor structs and prototypes for C and C++.
    CHeader,
    /// A program that starts at `@main`, linked by the system's `cc`.
    Executable,
    /// A shared library, linked by the system's `cc`.
    SharedLibrary,
}

/// Each kind with its name, the extensions that imply it, and its help.
pub const KINDS: &[(Emit, &str, &[&str], &str)] = &[
    (Emit::Llvm, "llvm", &["ll"], "LLVM IR as text (.ll)"),
    (Emit::Mlir, "mlir", &["mlir"], "MLIR in the llvm dialect (.mlir)"),
    (Emit::Bytecode, "mlirbc", &["mlirbc"], "The same as bytecode (.mlirbc)"),
    (Emit::Bitcode, "bc", &["bc"], "LLVM bitcode (.bc)"),
    (Emit::Assembly, "asm", &["s", "asm", "ptx"], "Assembly (.s)"),
    (Emit::Object, "obj", &["o", "obj"], "A position-independent object file (.o)"),
    (Emit::CHeader, "c-header", &["h", "hpp"], "Descriptor structs and prototypes for C and C++ (.h)"),
    (Emit::Executable, "exe", &["exe", "elf"], "A program that starts at `@main` (a file with no extension)"),
    (Emit::SharedLibrary, "so", &["so"], "A shared library (.so)"),
];

/// The extensions of the shared libraries of other systems, and of Python's on Windows.
const FOREIGN_LIBRARIES: [&str; 3] = ["dylib", "dll", "pyd"];
/// Those of what only an archiver or another target's linker makes.
const FOREIGN: [&str; 6] = ["a", "lib", "wasm", "cubin", "fatbin", "hsaco"];

impl Emit {
    /// The kind that a file's name implies, as for `rappel compile -o`.
    pub fn for_path(path: impl AsRef<Path>) -> Result<Self, Diagnostic> {
        let path = path.as_ref();
        let Some(extension) = extension(path) else {
            return Ok(if is_plain_file(path) { Self::Executable } else { Self::Llvm });
        };
        if FOREIGN.contains(&&*extension) || FOREIGN_LIBRARIES.contains(&&*extension) {
            return Err(Diagnostic::new(format_args!(
                "{} is the name of a file that Rappel does not make; write an object file, such as NAME.o, and give \
                 that to `ar` or to the target's linker",
                path.display()
            )));
        }
        let known = KINDS.iter().find(|kind| kind.2.contains(&&*extension));
        Ok(known.map_or(if path.ends_with("a.out") { Self::Executable } else { Self::Llvm }, |kind| kind.0))
    }

    /// Refuses to put another kind of output under a name that every tool takes for a shared library's.
    pub(crate) fn check_name(self, path: &Path) -> Result<Self, Diagnostic> {
        let is_library = |extension: String| extension == "so" || FOREIGN_LIBRARIES.contains(&&*extension);
        if self == Self::SharedLibrary || !extension(path).is_some_and(is_library) {
            return Ok(self);
        }
        Err(Diagnostic::new(format_args!(
            "{} is the name of a shared library, which {} makes",
            path.display(),
            advice("`--emit so`", "`Emit::SharedLibrary`")
        )))
    }

    pub(crate) fn is_linked(self) -> bool {
        matches!(self, Self::Executable | Self::SharedLibrary)
    }
}

/// In lower case. A shared library's may have a version after it, as in `libm.so.6`.
fn extension(path: &Path) -> Option<String> {
    let name = path.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
    if name.trim_end_matches(|c: char| c.is_ascii_digit() || c == '.').ends_with(".so") {
        return Some("so".into());
    }
    Path::new(&name).extension().map(|extension| extension.to_string_lossy().into())
}

impl FromStr for Emit {
    type Err = Diagnostic;

    fn from_str(name: &str) -> Result<Self, Diagnostic> {
        KINDS.iter().find(|kind| kind.1 == name).map(|kind| kind.0).ok_or_else(|| {
            let names: Vec<_> = KINDS.iter().map(|kind| kind.1).collect();
            Diagnostic::new(format_args!("`{name}` is no kind of output; those are {}", names.join(", ")))
        })
    }
}
