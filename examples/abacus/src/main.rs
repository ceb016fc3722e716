//! Abacus: a language of 64-bit integers, with a statement on each line.
//!
//!     def factorial(n) = if n < 2 then 1 else n * factorial(n - 1)
//!     factorial(10)
//!
//! `def` defines a function for the lines that follow, and any other line prints its value. `print(x)` prints and gives
//! `x`, and `tick()` counts how often it has been called.

mod executable;
mod generate;
mod repl;
mod syntax;

use std::io::{self, IsTerminal};
use std::process::ExitCode;

use repl::Repl;

const USAGE: &str = "usage: abacus [FILE [-o EXECUTABLE]]";

/// A line and a column, which count from 1.
type Position = (u32, u32);

/// An error in the user's program, whether this front end has found it, or Rappel, or the running code.
struct Error {
    at: Option<Position>,
    message: String,
}

impl From<rappel::Diagnostic> for Error {
    fn from(diagnostic: rappel::Diagnostic) -> Self {
        Self { at: diagnostic.position(), message: diagnostic.message().into() }
    }
}

impl From<rappel::prelude::Error> for Error {
    fn from(error: rappel::prelude::Error) -> Self {
        rappel::Diagnostic::from(error).into()
    }
}

impl Error {
    fn report(&self, file: &str, lines: &[String]) {
        match self.at.and_then(|(line, column)| Some((line, column as usize, lines.get(line as usize - 1)?))) {
            Some((line, column, text)) => {
                eprintln!("{file}:{line}:{column}: error: {}\n{text}\n{:>column$}", self.message, '^')
            }
            None => eprintln!("error: {}", self.message),
        }
    }
}

fn main() -> ExitCode {
    let words: Vec<String> = std::env::args().skip(1).collect();
    let is_sound = match &words.iter().map(String::as_str).collect::<Vec<_>>()[..] {
        [] => converse(),
        [file] => with_file(file, |lines| {
            let mut repl = Repl::new(file);
            (1..).zip(lines).try_for_each(|(number, line)| repl.enter(number, line))
        }),
        [file, "-o", output] => with_file(file, |lines| executable::write(file, lines, output)),
        _ => Err(io::Error::other(USAGE)),
    };
    let is_sound = is_sound.inspect_err(|error| eprintln!("error: {error}"));
    if is_sound.unwrap_or(false) { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}

fn with_file(file: &str, work: impl FnOnce(&[String]) -> Result<(), Error>) -> io::Result<bool> {
    let text =
        std::fs::read_to_string(file).map_err(|error| io::Error::other(format!("cannot read {file}: {error}")))?;
    let lines: Vec<_> = text.trim_start_matches('\u{FEFF}').lines().map(String::from).collect();
    Ok(work(&lines).inspect_err(|error| error.report(file, &lines)).is_ok())
}

/// An error ends only its own line. The lines are kept, since a function may fail long after it was entered.
fn converse() -> io::Result<bool> {
    const NAME: &str = "<stdin>";
    let (mut repl, mut lines) = (Repl::new(NAME), Vec::new());
    let prompt = || io::stdin().is_terminal().then(|| eprint!("> "));
    prompt();
    for (number, line) in (1..).zip(io::stdin().lines()) {
        lines.push(line?);
        if let Err(error) = repl.enter(number, &lines[lines.len() - 1]) {
            error.report(NAME, &lines);
        }
        prompt();
    }
    Ok(true)
}
