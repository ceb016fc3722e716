//! Runs every `tests/files/**/*.mlir` as its `RUN:` lines say.
//!
//! In a `RUN:` line `%s` is the file, `%S` its folder and `%t` a path in the empty folder `%T`. A line that ends
//! in `\` goes on in the next. `RAPPEL_BIN` and `RAPPEL_TEST_FILES` choose another binary and another folder of tests, and
//! `RAPPEL_TEST_BACKEND` the back end for unoptimised code.
//!
//! Each file runs on one thread with LLVM's back end, and on several with the default one. It fails if the parser guesses
//! wrong and reads it again, unless it has a line that starts with `// MISLEADS:`. With a line such as
//! `// REQUIRES: libLLVM, libomp` it is ignored on a machine that lacks one of those.

mod file_check;
mod pattern;
mod shell;

use std::path::{Path, PathBuf};
use std::{env, fs};

use rappel_testing::{Failed, Need};

use self::shell::Rappel;

fn main() {
    let setting = |name, default: &str| env::var_os(name).map_or(default.into(), PathBuf::from);
    let rappel = setting("RAPPEL_BIN", env!("CARGO_BIN_EXE_rappel"));
    let root = setting("RAPPEL_TEST_FILES", concat!(env!("CARGO_MANIFEST_DIR"), "/tests/files"));
    let trial = |(path, threads): (PathBuf, &'static str)| {
        let (name, rappel) = (path.strip_prefix(&root).unwrap().with_extension(""), rappel.clone());
        let name = format!("{} (threads: {threads})", name.display());
        rappel_testing::trial(name, &needs(&path), move || run_file(&rappel, threads, &path))
    };
    let runs = test_files(&root).into_iter().flat_map(|path| [(path.clone(), "1"), (path, "3")]);
    let trials = runs.map(trial).chain(file_check::own_tests());
    rappel_testing::run(trials.collect())
}

fn needs(path: &Path) -> Vec<Need> {
    let bytes = fs::read(path).unwrap();
    let text = String::from_utf8_lossy(&bytes);
    let words = text.lines().filter_map(|line| line.strip_prefix("// REQUIRES:")).flat_map(|list| list.split(','));
    let need = |word: &str| {
        Need::named(word.trim())
            .unwrap_or_else(|| panic!("{} requires `{word}`, which is no known need", path.display()))
    };
    words.map(need).collect()
}

fn test_files(folder: &Path) -> Vec<PathBuf> {
    let mut entries: Vec<_> = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()).collect();
    entries.sort();
    let files = entries.into_iter().flat_map(|path| if path.is_dir() { test_files(&path) } else { vec![path] });
    files.filter(|path| path.extension().is_some_and(|extension| extension == "mlir")).collect()
}

fn run_file(binary: &Path, threads: &str, path: &Path) -> Result<(), Failed> {
    let bytes = fs::read(path)?;
    let text = String::from_utf8_lossy(&bytes);
    let lines: Vec<_> = text.lines().filter_map(|line| Some(line.split_once("// RUN:")?.1.trim())).collect();
    if lines.is_empty() {
        return Err("the file has no `// RUN:` line".into());
    }
    let may_retry = text.lines().any(|line| line.starts_with("// MISLEADS:"));
    let through_llvm = || (threads == "1" && Need::LibLlvm.is_met()).then(|| "llvm".into());
    let backend = env::var("RAPPEL_TEST_BACKEND").ok().or_else(through_llvm);
    let rappel = &Rappel { binary, threads, backend: backend.as_deref(), may_retry };
    let scratch = tempfile::tempdir()?;
    let paths =
        [("%s", path), ("%S", path.parent().unwrap()), ("%T", scratch.path()), ("%t", &scratch.path().join("t"))];
    let substitute =
        |word: String| paths.iter().fold(word, |word, (short, path)| word.replace(short, &path.to_string_lossy()));
    for line in lines.join("\n").replace("\\\n", " ").lines() {
        let words = shlex::split(line).ok_or_else(|| format!("RUN: {line}\na quote is not closed"))?;
        let words: Vec<_> = words.into_iter().map(substitute).collect();
        shell::run_line(rappel, &words).map_err(|problem| format!("RUN: {line}\n{problem}"))?;
    }
    Ok(())
}
