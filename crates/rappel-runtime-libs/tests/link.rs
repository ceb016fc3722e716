//! A C program links with each of the two libraries.

use std::env::consts::DLL_EXTENSION;
use std::path::Path;
use std::process::Command;

fn prints_what_mlirs_runtime_does(extension: &str) {
    let library = std::env::current_exe().unwrap().with_file_name("librappel_rt").with_extension(extension);
    let program = Path::new(env!("CARGO_TARGET_TMPDIR")).join(format!("caller-{extension}"));
    let mut build = Command::new("cc");
    assert!(build.arg("tests/caller.c").arg(library).args(["-lm", "-o"]).arg(&program).status().unwrap().success());
    let printed = String::from_utf8(Command::new(program).output().unwrap().stdout).unwrap();
    let words: Vec<_> = printed.split(' ').map(|word| if word.starts_with("0x") { "ADDRESS" } else { word }).collect();
    assert_eq!(words.join(" "), include_str!("caller.out"));
}

#[test]
fn static_library() {
    prints_what_mlirs_runtime_does("a");
}

#[test]
fn shared_library() {
    prints_what_mlirs_runtime_does(DLL_EXTENSION);
}
