//! What a `Diagnostic` tells, and the ways of reading and printing.

use rappel::{Compiler, PrintOptions};

#[test]
fn a_diagnostic_has_its_file_its_notes_and_the_later_errors() {
    let text = "func.func @f(%x: i32) {\n  return %x : i32 loc(\"model.py\":12:7)\n}\nfunc.func private @f()";
    let error = Compiler::new().parse("in.mlir", text).err().unwrap();
    assert_eq!((error.file(), error.position()), (Some("in.mlir"), Some((2, 3))));
    assert_eq!(error.location(), Some("loc(\"model.py\":12:7)"));
    assert_eq!(error.origin().unwrap().to_string(), "model.py:12:7");

    let [_, twice] = error.all().collect::<Vec<_>>()[..] else { panic!("{error}") };
    let [note] = twice.notes() else { panic!("{twice}") };
    assert_eq!((&*note.message, note.place.as_ref().unwrap().line), ("it is first defined here", 1));
    assert_eq!(error.to_string().matches(": error: ").count(), 2);
}

#[test]
fn printing_can_keep_locations() {
    let compiler = Compiler::new();
    let module = compiler.parse("in.mlir", "func.func private @f() loc(\"model.py\":12:7)").unwrap();
    assert!(!compiler.print(&module).unwrap().contains("model.py"));
    let printed = compiler.print_with(&module, PrintOptions { locations: true, ..PrintOptions::default() });
    assert!(printed.unwrap().contains("loc(\"model.py\":12:7)"));
}

#[test]
fn older_syntax_is_read_unless_the_version_rules_it_out() {
    let (compiler, old) = (Compiler::new(), "func @f(%x: i32) -> i32 { %y = addi %x, %x : i32\n return %y : i32 }");
    assert!(compiler.print(&compiler.parse("old.mlir", old).unwrap()).unwrap().contains("arith.addi"));
    assert!(compiler.mlir_version("22".parse().unwrap()).parse("old.mlir", old).is_err());
}
