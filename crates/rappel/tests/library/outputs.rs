//! Outputs, and what is said while they are made.

use std::fmt::Display;
use std::fs;
use std::sync::{Arc, mpsc};

use rappel::{Backend, Compiler, Emit, Input, Listener, Options};

use crate::support::{SQUARE, assert_fails, with};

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
        (with(|options| options.target_triple = Some("z80-none".into())), "no target `z80-none`"),
        (with(|options| options.index_width = Some(0)), "from 1 to 64 bits"),
        (with(|options| options.data_layout = Some("nonsense".into())), "invalid data layout"),
        (with(|options| options.backend = Backend::Rappel), "only object files"),
        (with(|options| options.libraries = vec!["m".into()]), "`libraries` and `library_paths`"),
    ];
    for (options, wanted) in cases {
        let error = Compiler::new().emit(Input::bytes("in", SQUARE), Emit::Llvm, &options).unwrap_err();
        assert!(error.message().contains(wanted) && error.place().is_none(), "{error}");
    }
    let error = Compiler::new().emit(Input::file("/absent"), Emit::Llvm, &Options::default()).unwrap_err();
    assert!(error.message().starts_with("cannot read /absent"), "{error}");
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

/// A listener, and what it has been told.
fn listener<T: Display + 'static>() -> (Option<Listener<T>>, mpsc::Receiver<String>) {
    let (told, heard) = mpsc::channel();
    (Some(Arc::new(move |one: &T| told.send(one.to_string()).unwrap())), heard)
}

#[test]
fn tells_of_a_nested_module_that_is_left_out() {
    let (on_note, notes) = listener();
    let text = format!("module @inner {{ {SQUARE} }}\n{SQUARE}");
    Compiler::new().emit(Input::bytes("in", text), Emit::Object, &with(|options| options.on_note = on_note)).unwrap();
    let wanted = "in:1:1: this nested module is left out; the option `module` compiles one by its name";
    assert_eq!(Vec::from_iter(notes.try_iter()), [wanted]);
}

#[test]
fn advice_names_no_flag() {
    let missing = "func.func private @absent()\nfunc.func @main() { call @absent() : () -> ()  return }";
    let cases = [
        ("func.func private @f(!my.type)", "allowing unregistered dialects"),
        ("transform.yield", "`drop_transform_script`"),
        (missing, "in `libraries`"),
    ];
    for (text, wanted) in cases {
        assert_fails(Compiler::new().emit(Input::bytes("in", text), Emit::Executable, &Options::default()), wanted);
    }
}

#[test]
fn a_remark_displays_as_one() {
    let (on_remark, remarks) = listener();
    let options = with(|options| options.on_remark = on_remark);
    let text = "func.func @f(%t: tensor<4xf32>, %x: f32, %i: index) -> (tensor<4xf32>, tensor<4xf32>) {
        %new = tensor.insert %x into %t[%i] : tensor<4xf32>
        return %t, %new : tensor<4xf32>, tensor<4xf32>
    }";
    Compiler::new().emit(Input::bytes("in", text), Emit::Object, &options).unwrap();
    let remarks = String::from_iter(remarks.try_iter());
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
