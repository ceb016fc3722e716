//! `@file`, which stands for the words in that file.

use std::ffi::{OsStr, OsString};
use std::fs;
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::path::{Path, PathBuf};

use super::failure::{Failure, Outcome};

/// Files that each name the next twice would give more words than there is memory for.
const MOST_FILES: usize = 10_000;

/// As in LLVM's tools, a word stays as it is if there is no such file. So does each after `--`, which is the program's.
pub fn expand(words: Vec<OsString>) -> Outcome<Vec<OsString>> {
    let mut words = words.into_iter();
    let mut expansion = Expansion { words: words.next().into_iter().collect(), ..Expansion::default() };
    expansion.add(words.collect()).map(|()| expansion.words)
}

#[derive(Default)]
struct Expansion {
    words: Vec<OsString>,
    open: Vec<PathBuf>,
    file_count: usize,
    is_past_flags: bool,
}

impl Expansion {
    fn add(&mut self, words: Vec<OsString>) -> Outcome {
        for word in words {
            self.is_past_flags |= word == "--";
            let named = word.as_bytes().strip_prefix(b"@").map(|name| Path::new(OsStr::from_bytes(name)));
            match named.filter(|path| !self.is_past_flags && path.exists()) {
                Some(path) => self.add_file(path)?,
                None => self.words.push(word),
            }
        }
        Ok(())
    }

    fn add_file(&mut self, path: &Path) -> Outcome {
        let refuse = |why: &dyn std::fmt::Display| Failure::new(format_args!("cannot read @{}: {why}", path.display()));
        self.file_count += 1;
        if self.open.iter().any(|open| open == path) {
            return Err(refuse(&"it names itself"));
        }
        if self.file_count > MOST_FILES || self.open.len() >= rappel_core::limits::NESTING as usize {
            return Err(refuse(&"there are too many such files"));
        }
        let text = fs::read(path).map_err(|error| refuse(&error))?;
        if text.contains(&0) {
            return Err(refuse(&"it has zero bytes, as UTF-16 does; save it as UTF-8"));
        }
        self.open.push(path.into());
        self.add(split(text.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&text)))?;
        self.open.pop();
        Ok(())
    }
}

/// White space parts the words, but for that in quotes of either kind. A backslash makes the next byte plain.
fn split(text: &[u8]) -> Vec<OsString> {
    let (mut words, mut word, mut quote, mut bytes) = (Vec::new(), None::<Vec<u8>>, None, text.iter().copied());
    while let Some(byte) = bytes.next() {
        if quote.is_none() && byte.is_ascii_whitespace() {
            words.extend(word.take());
            continue;
        }
        let word = word.get_or_insert_default();
        match byte {
            b'\\' => word.push(bytes.next().unwrap_or(byte)),
            b'"' | b'\'' if quote.is_none() => quote = Some(byte),
            _ if quote == Some(byte) => quote = None,
            _ => word.push(byte),
        }
    }
    words.into_iter().chain(word).map(OsString::from_vec).collect()
}

#[cfg(test)]
mod tests {
    #[test]
    fn words_are_split_as_llvm_does() {
        let words = super::split(b"a\t'b \"c'd\r\n\"\" e\\ f \"g\\\"\" #h");
        assert_eq!(words, ["a", "b \"cd", "", "e f", "g\"", "#h"]);
    }
}
