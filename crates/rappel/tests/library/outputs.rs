//! Each kind of output, from each kind of input.

use std::fs;
use std::process::Command;
use std::sync::Mutex;

use rappel::{Backend, Compiler, Emit, Input, Level, Options};

use super::SQUARE;

const KINDS: [&str; 7] = ["llvm", "mlir", "bc", "asm", "obj", "c-header", "so"];

fn with(change: impl FnOnce(&mut Options)) -> Options {
    let mut options = Options::default();
    change(&mut options);
    options
}

#[test]
fn each_input_gives_what_the_command_gives() {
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

#[test]
fn an_error_is_data_and_leaves_the_old_file() {
    let (folder, compiler) = (tempfile::tempdir().unwrap(), Compiler::new());
    let path = folder.path().join("out");
    fs::write(&path, "old").unwrap();
    let text = "func.func private @absent()\nfunc.func @main() {\n  call @absent() : () -> ()\n  return\n}";
    let emit =
        |text: &str| compiler.emit_to_file(Input::bytes("in", text), Emit::Executable, &Options::default(), &path);
    let error = emit(text).unwrap_err();
    assert_eq!((error.file(), error.position()), (Some("in"), Some((1, 1))));
    assert!(error.message().starts_with("nothing defines `absent`") && error.excerpt().contains("@absent()"));
    assert_eq!(emit(&text.replace("return", "}")).unwrap_err().place().unwrap().file, "in");
    assert_eq!(fs::read_to_string(&path).unwrap(), "old");
}

#[test]
fn wrong_options_are_errors() {
    let cases = [
        (with(|options| options.cpu = Some("abacus".into())), "no processor `abacus`"),
        (with(|options| options.target_triple = Some("z80-none".into())), "no target `z80-none`"),
        (with(|options| options.index_width = Some(0)), "from 1 to 64 bits"),
        (with(|options| options.data_layout = Some("nonsense".into())), "invalid data layout"),
        (with(|options| options.backend = Backend::Rappel), "only object files"),
        (with(|options| options.libraries = vec!["m".into()]), "-l and -L"),
    ];
    for (options, wanted) in cases {
        let error = Compiler::new().emit(Input::bytes("in", SQUARE), Emit::Assembly, &options).unwrap_err();
        assert!(error.message().contains(wanted) && error.place().is_none(), "{error}");
    }
    let error = Compiler::new().emit(Input::file("/absent"), Emit::Llvm, &Options::default()).unwrap_err();
    assert!(error.message().starts_with("cannot read /absent"), "{error}");
}

#[test]
fn the_process_outlives_a_fault_that_is_fatal_to_llvm() {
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

#[test]
fn a_compiler_reads_as_the_commands_flags_say() {
    let text = "module attributes {torch.name = \"m\"} {\n  transform.named_sequence @s() {\n  }\n}";
    let compiler = Compiler::new().threads(1).allow_foreign_attributes();
    assert!(compiler.parse("in", text).is_err());
    let compiler = compiler.drop_transform_script();
    compiler.parse("in", text).unwrap();
    compiler.emit(Input::bytes("in", text), Emit::Object, &Options::default()).unwrap();
}

#[test]
fn threads_share_a_compiler() {
    let compiler = Compiler::new().threads(2);
    let text =
        |copy: usize| (0..50).map(|n| SQUARE.replace("square", &format!("f{copy}_{n}")) + "\n").collect::<String>();
    let object = |copy| compiler.emit(Input::bytes("in", text(copy)), Emit::Object, &Options::default()).unwrap();
    let together = std::thread::scope(|scope| {
        [0, 1, 2, 3].map(|copy| scope.spawn(move || object(copy))).map(|thread| thread.join().unwrap())
    });
    assert!(together == [0, 1, 2, 3].map(object));
}

#[test]
fn upgrades_and_translates() {
    let (compiler, new) = (Compiler::new(), b"func.func private @f() // kept");
    assert_eq!(compiler.upgrade("in", "func @f() // kept").unwrap(), new);
    assert_eq!(compiler.upgrade("in", new).unwrap(), new);
    let ir = compiler.translate("in", "llvm.func @f() { llvm.return }").unwrap();
    assert!(ir.contains("define void @f()") && !ir.contains("target triple"), "{ir}");
    assert_eq!(compiler.translate("in", SQUARE).unwrap_err().file(), Some("in"));
}

#[test]
fn tells_of_a_nested_module_that_is_left_out() {
    static NOTES: Mutex<Vec<String>> = Mutex::new(Vec::new());
    let options = with(|options| options.on_note = Some(|note| NOTES.lock().unwrap().push(note.into())));
    let text = format!("module @inner {{ {SQUARE} }}\n{SQUARE}");
    Compiler::new().emit(Input::bytes("in", text), Emit::Object, &options).unwrap();
    assert!(matches!(&NOTES.lock().unwrap()[..], [note] if note.contains("left out")));
}

#[test]
fn a_remark_displays_as_one() {
    static REMARKS: Mutex<Vec<String>> = Mutex::new(Vec::new());
    let options = with(|options| options.on_remark = Some(|remark| REMARKS.lock().unwrap().push(remark.to_string())));
    let text = "func.func @f(%t: tensor<4xf32>, %x: f32, %i: index) -> (tensor<4xf32>, tensor<4xf32>) {
        %new = tensor.insert %x into %t[%i] : tensor<4xf32>
        return %t, %new : tensor<4xf32>, tensor<4xf32>
    }";
    Compiler::new().emit(Input::bytes("in", text), Emit::Object, &options).unwrap();
    let remarks = REMARKS.lock().unwrap().concat();
    assert!(remarks.contains(": remark: ") && !remarks.contains("error"), "{remarks}");
}

#[test]
fn a_file_of_bytecode_may_change_once_it_is_compiled() {
    let (folder, compiler) = (tempfile::tempdir().unwrap(), Compiler::new());
    let (path, writer) = (folder.path().join("in.mlirbc"), Compiler::new());
    let numbers = Vec::from_iter(0..5000);
    let text = format!("memref.global constant @table : memref<5000xi32> = dense<{numbers:?}>");
    fs::write(&path, writer.to_bytecode(&writer.parse("in", &*text).unwrap(), None).unwrap()).unwrap();
    let first = compiler.emit(Input::file(&path), Emit::Mlir, &Options::default()).unwrap();
    fs::write(&path, "").unwrap();
    assert!(compiler.emit(Input::bytes("in", text), Emit::Mlir, &Options::default()).unwrap() == first);
}
