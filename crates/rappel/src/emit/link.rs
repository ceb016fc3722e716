//! From an object file to a program or a shared library, through the system's `cc`.

use std::ffi::OsString;
use std::fs::{self, File};
use std::io::{self, Write};
use std::path::Path;
use std::process::{Command, Stdio};

use memchr::memmem;
use rappel_core::diagnostic::advice;
use rappel_core::limits;
use rappel_core::prelude::*;
use rappel_exec::Emitted;
use rappel_llvm::Triple;
use regex_lite::Regex;

use super::linkage::Linkage;
use super::runtime::{self, runtime_library};
use crate::files::temporaries;
use crate::{Note, Options};

/// The system's libraries that generated code calls: how the names of their functions start, the library's name for
/// `-l`, and the file that a system has even without the library's package for developers.
const SYSTEM_LIBRARIES: [(&[&str], &str, &str); 2] =
    [(&["__kmpc_", "omp_"], "omp", "libomp.so.5"), (&["__atomic_"], "atomic", "libatomic.so.1")];

/// The most lines of the linker's that are passed on.
const MOST_LINES: usize = 20;

pub fn link(object: Emitted, linkage: &Linkage, options: &Options, out: &mut dyn Write) -> Result<()> {
    let (cc, is_native) = (Cc::of_environment(), is_native(&linkage.triple));
    ensure!(
        is_native || cc.is_chosen,
        "this system's `cc` does not link for {}; set CC to a compiler that does, or write an object file",
        linkage.triple
    );
    let unwritable = |error| Error::new(format_args!("cannot write a temporary file for the linker: {error}"));
    let folder = tempfile::Builder::new().prefix("rappel-").tempdir().map_err(unwritable)?;
    temporaries::add(folder.path());
    let temporary = |name: &str, bytes: &[u8]| {
        let path = folder.path().join(name);
        temporaries::add(&path);
        fs::write(&path, bytes).map(|()| path).map_err(unwritable)
    };

    let (mut command, linked) = (cc.command(), temporary("linked", &[])?);
    let module = temporary("module.o", &[])?;
    File::create(&module).and_then(|mut file| object.write_to(&mut file)).map_err(unwritable)?;
    command.arg(module).arg("-o").arg(&linked).arg("-Wl,--gc-sections");
    if let Some(start) = &linkage.start {
        command.arg(temporary("start.c", start.as_bytes())?).arg("-Wl,--wrap=main");
    }
    if linkage.is_library {
        // Its runtime stays its own, since another library in the process may have another width of `index`.
        command.args(["-shared", &format!("-Wl,--exclude-libs={}", runtime::FILE_NAME)]);
    }
    command.args(options.library_paths.iter().flat_map(|path| ["-L".as_ref(), path.as_os_str()]));
    command.args(options.libraries.iter().flat_map(|name| ["-l", name]));
    if is_native {
        command.arg(temporary(runtime::FILE_NAME, &runtime_library(linkage.index_width))?);
    }
    command.args(["-Wl,--as-needed", "-lm", "-pthread"]);
    command.args(system_libraries(&object, &cc, options));
    drop(object);

    let output = command.output().map_err(|error| {
        Error::new(format_args!("linking needs a C compiler, and `{}` cannot be started: {error}", cc.name()))
    })?;
    let said = String::from_utf8_lossy(&output.stderr).replace(&format!("{}/", folder.path().display()), "");
    let lines = said.lines().filter(|line| !line.trim().is_empty()).take(MOST_LINES);
    if !output.status.success() {
        Error::all(undefined(&said, linkage))?;
        let failure = Error::new(format_args!("`{}` failed to link ({})", cc.name(), output.status));
        return Err(lines.fold(failure, |failure, line| failure.note(Loc::UNKNOWN, line)));
    }
    lines.for_each(|line| options.note(Note::plain(line)));
    File::open(&linked).and_then(|mut file| io::copy(&mut file, out)).map(drop).map_err(Error::new)
}

/// The flags for those of the [`SYSTEM_LIBRARIES`] that the object calls and the linker can find.
fn system_libraries(object: &Emitted, cc: &Cc, options: &Options) -> Vec<String> {
    // Each name in an object's table follows a zero. The user's own data may look so too, but then the library is
    // found to be of no use.
    let is_called = |prefix: &&str| memmem::find(&object.head, format!("\0{prefix}").as_bytes()).is_some();
    let is_found = |file: &String| options.library_paths.iter().any(|path| path.join(file).exists()) || cc.finds(file);
    let called = SYSTEM_LIBRARIES.iter().filter(|(prefixes, ..)| prefixes.iter().any(is_called));
    let files = called.filter_map(|&(_, name, file)| [format!("lib{name}.so"), file.into()].into_iter().find(is_found));
    files.map(|file| format!("-l:{file}")).collect()
}

fn is_native(triple: &Triple) -> bool {
    let essence = |triple: &Triple| (triple.arch, triple.os, triple.is_big_endian, triple.has_part("gnux32"));
    essence(triple) == essence(&Triple::host())
}

/// An error for each symbol that GNU's linkers or LLVM's say they lack, at its declaration if it has one.
fn undefined(said: &str, linkage: &Linkage) -> Vec<Error> {
    let pattern = Regex::new("(?m)undefined reference to [`'](.+)'$|undefined symbol: (.+)$");
    let pattern = pattern.expect("the regex is well formed");
    let names = pattern.captures_iter(said).filter_map(|found| Some(found.get(1).or(found.get(2))?.as_str()));
    let mut names: Vec<_> =
        names.map(|name| (linkage.places.get(name).copied().unwrap_or(Loc::UNKNOWN), name)).collect();
    names.sort_by_key(|&(loc, name)| (loc.offset(), name));
    names.dedup_by_key(|&mut (_, name)| name);
    let complain = |(loc, name): (Loc, &str)| {
        let system = SYSTEM_LIBRARIES.iter().find(|library| library.0.iter().any(|prefix| name.starts_with(prefix)));
        let remedy = match system {
            Some((_, library, _)) => {
                format!("install lib{library}, or give its folder {}", advice("with -L", "in `library_paths`"))
            }
            None if rappel_runtime::symbols(64).any(|(known, _)| known == name) => {
                "Rappel's runtime has it only for this machine, and for an `index` of 32 or 64 bits".into()
            }
            None => format!("name its library {}", advice("with -l", "in `libraries`")),
        };
        Error::new(format_args!("nothing defines `{name}`; {remedy}")).at(loc)
    };
    names.into_iter().take(limits::ERRORS + 1).map(complain).collect()
}

/// The C compiler and its first arguments.
struct Cc {
    words: Vec<OsString>,
    is_chosen: bool,
}

impl Cc {
    /// `CC` may hold several words, as it may for `make`.
    fn of_environment() -> Self {
        let words: Vec<_> = std::env::var("CC").unwrap_or_default().split_whitespace().map(OsString::from).collect();
        Self { is_chosen: !words.is_empty(), words: if words.is_empty() { vec!["cc".into()] } else { words } }
    }

    fn name(&self) -> impl std::fmt::Display {
        self.words[0].display()
    }

    fn command(&self) -> Command {
        let mut command = Command::new(&self.words[0]);
        // Its messages are read.
        command.args(&self.words[1..]).env("LC_ALL", "C").stdin(Stdio::null());
        command
    }

    /// It answers with the bare name where it has no such file.
    fn finds(&self, file: &str) -> bool {
        let answer = self.command().arg(format!("-print-file-name={file}")).output();
        answer.is_ok_and(|answer| Path::new(String::from_utf8_lossy(&answer.stdout).trim_end()).is_absolute())
    }
}
