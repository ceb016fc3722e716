//! The little of a shell that `RUN:` lines need: `&&`, `|`, `<`, `>`, `2>`, `2>&1`, `NAME=value` and `not`,
//! each a word of its own.

use std::fs::{self, File};
use std::io::{self, Read, Seek, Write};
use std::path::Path;
use std::process::Command;

use crate::file_check;

pub type Outcome<T = ()> = Result<T, Box<dyn std::error::Error>>;

/// What the word `rappel` stands for.
pub struct Rappel<'a> {
    pub binary: &'a Path,
    pub threads: &'a str,
    /// For the commands that make code for this machine and name none.
    pub backend: Option<&'a str>,
    pub may_retry: bool,
}

impl Rappel<'_> {
    fn command(&self, arguments: &[&str]) -> Command {
        let mut command = Command::new(self.binary);
        match arguments {
            [name @ ("compile" | "run" | "opt" | "translate"), rest @ ..] => {
                let backend = self.backend.filter(|_| leaves_backend_open(arguments));
                command
                    .args([name, "--threads", self.threads])
                    .args(backend.map(|name| format!("--backend={name}")))
                    .args(rest)
            }
            _ => command.args(arguments),
        };
        if !self.may_retry {
            command.env("RAPPEL_FATAL_RETRY", "1");
        }
        command
    }
}

fn leaves_backend_open(arguments: &[&str]) -> bool {
    let has = |start: &str| arguments.iter().any(|word| word.starts_with(start));
    let writes_object = arguments.iter().any(|word| word.ends_with(".o") || word.ends_with("obj"));
    let makes_code = arguments[0] == "run" || (arguments[0] == "compile" && writes_object);
    makes_code && !["--backend", "--target", "--module", "-O1", "-O2", "-O3"].into_iter().any(has)
}

/// Every command must succeed, or under `not` fail without a crash of the compiler.
pub fn run_line(rappel: &Rappel, words: &[String]) -> Outcome {
    for pipeline in words.split(|word| word == "&&") {
        pipeline.split(|word| word == "|").try_fold(Vec::new(), |input, words| run_command(rappel, words, input))?;
    }
    Ok(())
}

fn run_command(rappel: &Rappel, words: &[String], mut input: Vec<u8>) -> Outcome<Vec<u8>> {
    let (mut stdout, mut stderr) = (tempfile::tempfile()?, tempfile::tempfile()?);
    let (mut child_out, mut child_err) = (stdout.try_clone()?, stderr.try_clone()?);
    let (mut words, mut arguments) = (words.iter().map(String::as_str), Vec::new());
    while let Some(word) = words.next() {
        let mut file = || words.next().ok_or("a redirection lacks its file");
        match word {
            "<" => input = fs::read(file()?)?,
            ">" => child_out = File::create(file()?)?,
            "2>" => child_err = File::create(file()?)?,
            "2>&1" => child_err = child_out.try_clone()?,
            _ => arguments.push(word),
        }
    }
    let settings: Vec<_> = arguments.iter().map_while(|word| word.split_once('=')).collect();
    let arguments = &arguments[settings.len()..];
    let (must_fail, arguments) = arguments.strip_prefix(&["not"]).map_or((false, arguments), |rest| (true, rest));
    let (&program, arguments) = arguments.split_first().ok_or("a command is empty")?;
    if program == "FileCheck" && !must_fail {
        return file_check::run(arguments, &String::from_utf8_lossy(&input)).map(|()| Vec::new());
    }

    let mut stdin = tempfile::tempfile()?;
    stdin.write_all(&input)?;
    stdin.rewind()?;
    let mut command = if program == "rappel" { rappel.command(arguments) } else { Command::new(program) };
    command.args(arguments.iter().filter(|_| program != "rappel")).stdin(stdin).stdout(child_out).stderr(child_err);
    let status = command.envs(settings).status().map_err(|error| format!("cannot start `{program}`: {error}"))?;
    let (stdout, stderr) = (contents(&mut stdout)?, contents(&mut stderr)?);
    // A program that `rappel run` starts may abort. The compiler itself may not.
    let may_crash = program != "rappel" || arguments.first() == Some(&"run");
    let failed_cleanly = status.code().map_or(may_crash, |code| code != 0 && code != PANIC_STATUS);
    if if must_fail { failed_cleanly } else { status.success() } {
        return Ok(stdout);
    }
    let printed = if stderr.is_empty() { stdout } else { stderr };
    Err(format!("`{program}` ended with {status}\n{:.3000}", String::from_utf8_lossy(&printed)).into())
}

const PANIC_STATUS: i32 = 101;

fn contents(file: &mut File) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    file.rewind()?;
    file.read_to_end(&mut bytes).map(|_| bytes)
}
