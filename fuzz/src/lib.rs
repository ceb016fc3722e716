//! What the fuzz targets share: the mutator, compilers and their checks, and the way to report a finding.

mod compilers;
pub mod compiling;
mod mutate;
mod tokens;

use std::cell::Cell;
use std::path::PathBuf;
use std::{env, fs, panic};

pub use compilers::Fresh;
use libfuzzer_sys::Corpus;
pub use mutate::{cross, mutate};

/// Makes a fuzz target of a `fn(&[u8]) -> Corpus`, which panics on a finding.
#[macro_export]
macro_rules! target {
    ($check:path) => {
        libfuzzer_sys::fuzz_target!(init: $crate::prepare(), |text: &[u8]| -> libfuzzer_sys::Corpus {
            $crate::run($check, text)
        });
        libfuzzer_sys::fuzz_mutator!(|data: &mut [u8], size: usize, most: usize, seed: u32| {
            $crate::mutate(data, size, most, seed)
        });
        libfuzzer_sys::fuzz_crossover!(|text: &[u8], other: &[u8], out: &mut [u8], seed: u32| {
            $crate::cross(text, other, out, seed)
        });
    };
}

thread_local! {
    /// The kind of the last panic, and its whole message.
    static PANIC: Cell<(String, String)> = Cell::default();
}

/// With this folder given, a finding does not end the run. The shortest input of each kind is kept there.
fn findings_folder() -> Option<PathBuf> {
    env::var_os("FINDINGS").map(PathBuf::from)
}

pub fn prepare() {
    rayon::ThreadPoolBuilder::new().num_threads(1).use_current_thread().build_global().unwrap();
    if let Some(folder) = findings_folder() {
        fs::create_dir_all(folder).unwrap();
        panic::set_hook(Box::new(|panic| {
            let kind = match panic.location() {
                Some(place) if place.file().contains("crates/") => {
                    place.to_string().split_off(place.file().find("crates/").unwrap())
                }
                _ => gist(panic.payload_as_str().unwrap_or_default()),
            };
            PANIC.set((kind.replace(|c: char| !c.is_ascii_alphanumeric(), "-"), panic.to_string()));
        }));
    }
}

pub fn run(check: fn(&[u8]) -> Corpus, text: &[u8]) -> Corpus {
    panic::catch_unwind(|| check(text)).unwrap_or_else(|_| {
        let (kind, message) = PANIC.take();
        let path = findings_folder().expect("without it a panic aborts").join(kind);
        if !fs::metadata(path.with_extension("mlir")).is_ok_and(|known| known.len() <= text.len() as u64) {
            fs::write(path.with_extension("mlir"), text).unwrap();
            fs::write(path.with_extension("txt"), message).unwrap();
        }
        Corpus::Reject
    })
}

/// The first plain words of a message, without the names and numbers that differ from input to input.
fn gist(message: &str) -> String {
    let unquoted: String = message.lines().next().unwrap_or_default().split(['`', '\'']).step_by(2).collect();
    let words = unquoted.split([' ', ':', ',']).filter(|word| {
        (1..16).contains(&word.len()) && word.bytes().all(|byte| byte.is_ascii_alphabetic() || b"._".contains(&byte))
    });
    words.take(14).collect::<Vec<_>>().join(" ")
}
