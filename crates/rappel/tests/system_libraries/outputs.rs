//! The outputs that libLLVM has a part in.

use std::fs;
use std::process::Command;

use rappel::{Compiler, Emit, Input, Level, Options};

use crate::support::{SQUARE, assert_fails, with};

const KINDS: [&str; 7] = ["llvm", "mlir", "bc", "asm", "obj", "c-header", "so"];

pub fn each_input_gives_what_the_command_gives() {
    let (folder, compiler) = (tempfile::tempdir().unwrap(), Compiler::new());
    let (path, out) = (folder.path().join("in.mlir"), folder.path().join("out"));
    fs::write(&path, SQUARE).unwrap();
    let module = compiler.parse_file(&path).unwrap();
    let elsewhere = with(|options| {
        (options.level, options.cpu) = (Some(Level::O2), Some("cortex-a72".into()));
        options.target_triple = Some("aarch64-linux-gnu".into());
    });
    let foreign_flags = ["-O2", "--cpu=cortex-a72", "--target=aarch64-linux-gnu"];
    for (kinds, options, flags) in [(&KINDS[..], Options::default(), &[][..]), (&KINDS[..6], elsewhere, &foreign_flags)]
    {
        for name in kinds {
            let mut command = Command::new(env!("CARGO_BIN_EXE_rappel"));
            let wanted = command.arg("compile").arg(&path).args(["--emit", name]).args(flags).output().unwrap().stdout;
            let kind = name.parse().unwrap();
            for input in [Input::file(&path), Input::bytes(path.to_str().unwrap(), SQUARE), Input::from(&module)] {
                compiler.emit_to_file(input.clone(), kind, &options, &out).unwrap();
                assert!(!wanted.is_empty() && fs::read(&out).unwrap() == wanted, "{name} {flags:?}");
                assert!(compiler.emit(input, kind, &options).unwrap() == wanted, "{name} {flags:?}");
            }
        }
    }
}

pub fn the_process_outlives_a_fault_that_is_fatal_to_llvm() {
    let text = r#"llvm.func @f(%a: i32) -> i32 {
      %x = llvm.call_intrinsic "llvm.x86.sse42.crc32.32.32"(%a, %a) : (i32, i32) -> i32
      llvm.return %x : i32
    }"#;
    // The baseline lacks that instruction.
    let (compiler, options) =
        (Compiler::new(), with(|options| options.target_triple = Some("x86_64-linux-gnu".into())));
    let error = compiler.emit(Input::bytes("in", text), Emit::Assembly, &options).unwrap_err();
    assert!(error.message().starts_with("LLVM cannot go on"), "{error}");
    compiler.emit(Input::bytes("in", SQUARE), Emit::Assembly, &options).unwrap();
}

pub fn an_unknown_processor_is_an_error() {
    let options = with(|options| options.cpu = Some("abacus".into()));
    let emitted = Compiler::new().emit(Input::bytes("in", SQUARE), Emit::Assembly, &options);
    assert!(assert_fails(emitted, "no processor `abacus`").place().is_none());
}
