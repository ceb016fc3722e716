//! The language as its user meets it.

use std::fs::File;
use std::process::{Command, Output};

const ABACUS: &str = env!("CARGO_BIN_EXE_abacus");

fn texts(output: Output) -> [String; 2] {
    [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap())
}

/// What the REPL writes to its output and to its errors.
fn converse(lines: &str) -> [String; 2] {
    let input = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&input, lines).unwrap();
    texts(Command::new(ABACUS).stdin(File::open(&input).unwrap()).output().unwrap())
}

/// Compiles a file, and runs the executable if there is one.
fn compile_and_run(lines: &str) -> Output {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("in.ab"), lines).unwrap();
    let compiled = Command::new(ABACUS).args(["in.ab", "-o", "out"]).current_dir(&folder).output().unwrap();
    if compiled.status.success() { Command::new(folder.path().join("out")).output().unwrap() } else { compiled }
}

#[track_caller]
fn assert_both_print(lines: &str, expected: &str) {
    let expected = expected.split(' ').map(|number| format!("{number}\n")).collect::<String>();
    assert_eq!(converse(lines), [&*expected, ""]);
    assert_eq!(texts(compile_and_run(lines)), [&*expected, ""]);
}

#[test]
fn the_sample_finds_the_primes() {
    assert_both_print(include_str!("../primes.ab"), "2 3 5 7 11 13 17 19 8");
    let run = Command::new(ABACUS).arg(concat!(env!("CARGO_MANIFEST_DIR"), "/primes.ab")).output().unwrap();
    assert!(run.status.success() && run.stdout.ends_with(b"19\n8\n"));
}

#[test]
fn a_host_function_keeps_its_state() {
    assert_both_print("tick()\r\ndef twice() = tick() * 10 + tick()\r\nprint(-twice()) / 2", "1 -23 -11");
}

#[test]
fn a_function_keeps_the_definitions_that_it_was_made_with() {
    assert_both_print("def f() = 1\ndef g() = f() + 10\ndef f(x) = x\ng()\nf(5)\ndef print(x) = 0\nprint(3)", "11 5 0");
}

#[test]
fn an_error_has_its_line_and_the_repl_goes_on() {
    let [output, errors] = converse(
        "def half(n, d) = n / d\ndef half(n) = m\nhalf(1, 0)\nhalf(1)\n1 +\ndef up(n) = up(n + 1)\nup(0)\nhalf(8, 2)",
    );
    let expected = "\
<stdin>:2:15: error: there is no variable `m`
def half(n) = m
              ^
<stdin>:1:20: error: division by zero
def half(n, d) = n / d
                   ^
<stdin>:4:1: error: `half` takes 2, not 1
half(1)
^
<stdin>:5:4: error: expected an expression, but found the end of the line
1 +
   ^
<stdin>:6:13: error: the calls are more than 1000 deep
def up(n) = up(n + 1)
            ^
";
    assert_eq!([output, errors], ["4\n", expected]);
    assert!(converse(&"(".repeat(100_000))[1].contains("a line has at most 400 tokens"));
}

#[test]
fn an_executable_has_the_same_errors() {
    let (unknown, failed) = (compile_and_run("1\nf(2)"), compile_and_run("1\n2 % 0\n3"));
    assert!(!unknown.status.success() && !failed.status.success());
    assert_eq!(texts(unknown), ["", "in.ab:2:1: error: there is no function `f`\nf(2)\n^\n"]);
    assert_eq!(texts(failed)[0], "1\nin.ab:2:3: error: division by zero\n");
}
