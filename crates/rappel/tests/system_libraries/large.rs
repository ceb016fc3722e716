//! Large constants, which reach objects and the JIT without passing through LLVM.

use std::fs;
use std::process::Command;

use rappel::{Backend, Compiler, Emit, Input, Level, Options};

/// Odd, so that what follows needs padding.
const LENGTH: usize = 70_001;

fn bytes(step: usize) -> Vec<u8> {
    (0..LENGTH).map(|index| (index * step % 101) as u8).collect()
}

/// `main` prints the last element of four constants, of which one is reached through other data and one by an alias.
fn program() -> String {
    let ty = format!("!llvm.array<{LENGTH} x i8>");
    let global = |(step, (linkage, name, alignment)): (usize, (&str, &str, u32))| {
        let digits: String = bytes(step).iter().map(|byte| format!("{byte:02X}")).collect();
        let value = format!("dense<\"0x{digits}\"> : tensor<{LENGTH}xi8>");
        format!("llvm.mlir.global {linkage} constant @{name}({value}) {{alignment = {alignment}}} : {ty}\n")
    };
    let globals = [
        ("private", "unused", 1),
        ("private", "a", 1),
        ("private", "b", 1),
        ("internal", "c", 1),
        ("external", "d", 256),
    ];
    let last = |name| {
        format!(
            "%{name}1 = llvm.getelementptr %{name}[{}] : (!llvm.ptr) -> !llvm.ptr, i8
             %{name}2 = llvm.load %{name}1 : !llvm.ptr -> i8
             vector.print %{name}2 : i8\n",
            LENGTH - 1
        )
    };
    format!(
        "{}
        llvm.mlir.global external @to_b() : !llvm.ptr {{
          %b = llvm.mlir.addressof @b : !llvm.ptr
          llvm.return %b : !llvm.ptr
        }}
        llvm.mlir.alias external @as_c : i8 {{
          %c = llvm.mlir.addressof @c : !llvm.ptr
          llvm.return %c : !llvm.ptr
        }}
        func.func @main() {{
          %a = llvm.mlir.addressof @a : !llvm.ptr
          %to_b = llvm.mlir.addressof @to_b : !llvm.ptr
          %b = llvm.load %to_b : !llvm.ptr -> !llvm.ptr
          %c = llvm.mlir.addressof @as_c : !llvm.ptr
          %d = llvm.mlir.addressof @d : !llvm.ptr
          {}
          return
        }}",
        (1..).zip(globals).map(global).collect::<String>(),
        ["a", "b", "c", "d"].map(last).concat()
    )
}

pub fn programs_read_them() {
    let (folder, rappel) = (tempfile::tempdir().unwrap(), || Command::new(env!("CARGO_BIN_EXE_rappel")));
    let (source, linked) = (folder.path().join("in.mlir"), folder.path().join("linked"));
    fs::write(&source, program()).unwrap();
    let wanted: String = (2..=5).map(|step| format!("{}\n", bytes(step)[LENGTH - 1])).collect();
    let printed = |command: &mut Command| {
        let output = command.output().unwrap();
        String::from_utf8([output.stdout, output.stderr].concat()).unwrap()
    };
    for level in ["-O0", "-O2"] {
        let flags = ["--backend=llvm", level];
        assert_eq!(printed(rappel().arg("run").arg(&source).args(flags)), wanted);
        assert_eq!(
            printed(rappel().arg("compile").arg(&source).args(flags).args(["--emit=exe", "-o"]).arg(&linked)),
            ""
        );
        assert_eq!(printed(&mut Command::new(&linked)), wanted);
    }
}

pub fn each_kind_of_object_holds_them() {
    let (compiler, input) = (Compiler::new(), Input::bytes("in", program()));
    let elf = ["x86_64-linux-gnu", "armv7-linux-gnueabihf", "aarch64_be-linux-gnu"].map(|triple| (triple, true));
    for (triple, is_elf) in elf.into_iter().chain([("arm64-apple-macosx", false), ("x86_64-pc-windows-msvc", false)]) {
        let mut options = Options::default();
        (options.level, options.backend, options.target_triple) = (Some(Level::O2), Backend::Llvm, Some(triple.into()));
        let object = compiler.emit(input.clone(), Emit::Object, &options).unwrap();
        let place = |step| memchr::memmem::find(&object, &bytes(step));
        assert!(place(1).is_none() && (3..=5).all(|step| place(step).is_some()), "{triple}");
        assert!(!is_elf || (object.ends_with(&bytes(5)) && place(5).unwrap() % 256 == 0), "{triple}");
    }
}
