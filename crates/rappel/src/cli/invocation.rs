//! Turns a command line written for MLIR's tools into one of `rappel`'s own.

use std::ffi::{OsStr, OsString};
use std::path::Path;

use clap::{Arg, ArgAction, Command};
use rappel_passes::manager::OptionValue;

/// A name of the binary, and the words that it stands for.
const TOOLS: [(&str, &[&str]); 4] = [
    ("mlir-opt", &["opt"]),
    ("mlir-translate", &["translate"]),
    ("mlir-runner", &["run", "--entry-point-result=f32"]),
    ("mlir-cpu-runner", &["run", "--entry-point-result=f32"]),
];

pub fn normalize(rappel: &Command, mut words: impl Iterator<Item = OsString>) -> Vec<OsString> {
    let program = words.next().unwrap_or_default();
    let name = Path::new(&program).file_name().unwrap_or_default().to_string_lossy();
    let is_version = |suffix: &str| suffix.chars().all(|c| c.is_ascii_digit() || "-._".contains(c));
    let tool = TOOLS.iter().find(|(tool, _)| name.strip_prefix(tool).is_some_and(is_version));
    let implied = tool.into_iter().flat_map(|(_, words)| words.iter().map(OsString::from));

    let (mut normal, mut command, mut words) =
        (vec![rappel.get_name().into()], rappel, implied.chain(words).peekable());
    while let Some(word) = words.next() {
        command = command.find_subcommand(&word).unwrap_or(command);
        match word.to_str() {
            Some("--") => {
                normal.push(word);
                break;
            }
            Some(flag) if flag.len() > 1 && flag.starts_with('-') => {
                if let Some((switch, is_on)) = switch_of(command, flag) {
                    // The last word about a switch counts.
                    normal.retain(|earlier| *earlier != *switch);
                    normal.extend(is_on.then(|| switch.into()));
                    continue;
                }
                let mut flag = respell(command, flag);
                let is_value =
                    |next: &OsString| takes_dashes(command, &flag) || is_choice_of([rappel, command], &flag, next);
                if let Some(value) = words.next_if(is_value) {
                    flag = format!("{flag}={}", value.display());
                }
                normal.push(flag.into());
            }
            _ => normal.push(word),
        }
    }
    normal.extend(words);
    normal
}

/// Whether the word after this flag is its value even if it looks like a flag, as in `--mattr -fma`.
fn takes_dashes(command: &Command, flag: &str) -> bool {
    command.get_arguments().any(|arg| arg.is_allow_hyphen_values_set() && arg.get_long() == flag.strip_prefix("--"))
}

/// A flag that may stand alone, such as `--color`, takes the next word if that is one of its values.
fn is_choice_of(commands: [&Command; 2], flag: &str, word: &OsStr) -> bool {
    let all = commands.into_iter().flat_map(Command::get_arguments);
    let mut named = all.filter(|arg| arg.is_require_equals_set() && arg.get_long() == flag.strip_prefix("--"));
    named.any(|arg| arg.get_possible_values().iter().any(|value| !value.is_hide_set() && word == value.get_name()))
}

/// Whether this is such as `-lm` or `-Lfolder`, and not a long flag with one dash, such as `-line-tables`.
fn is_linkers(command: &Command, word: &str, name: &str) -> bool {
    let starts_word =
        |arg: &Arg| ['l', 'L'].iter().any(|&short| arg.get_short() == Some(short) && word[1..].starts_with(short));
    command.get_arguments().any(starts_word) && command.get_arguments().all(|arg| arg.get_long() != Some(name))
}

/// A flag without its dashes, as its name and its value.
fn parts(word: &str) -> (&str, &str) {
    let flag = word.strip_prefix("--").unwrap_or(&word[1..]);
    flag.split_once('=').unwrap_or((flag, ""))
}

/// If the word is a switch, which may be given `true` or `false`, its long flag and whether it is on.
fn switch_of(command: &Command, word: &str) -> Option<(String, bool)> {
    let (name, value) = parts(word);
    let has_name =
        |arg: &&Arg| arg.get_long() == Some(name) || arg.get_short().is_some_and(|short| name.chars().eq([short]));
    let switch = command.get_arguments().find(has_name).filter(|arg| matches!(arg.get_action(), ArgAction::SetTrue))?;
    Some((format!("--{}", switch.get_long()?), bool::from_text(value).ok()?))
}

/// Any flag may have one dash or two.
fn respell(command: &Command, word: &str) -> String {
    let (name, _) = parts(word);
    let is_short = name.len() == 1 || name.len() == 2 && name.starts_with('O');
    match word.strip_prefix("--") {
        Some(flag) if is_short => format!("-{flag}"),
        None if !is_short && !is_linkers(command, word, name) => format!("-{word}"),
        _ => word.into(),
    }
}
