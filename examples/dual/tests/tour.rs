//! What the tutorial promises.

use std::process::Command;

use rappel::{Compiler, Number, Options};

const NEWTON: &str = include_str!("../newton.mlir");

fn compiler() -> Compiler {
    Compiler::new().register(dual::EXTENSION)
}

/// The output of the language's own command line.
fn dual(arguments: &[&str]) -> String {
    let mut command = Command::new(env!("CARGO_BIN_EXE_dual"));
    let output = command.current_dir(env!("CARGO_MANIFEST_DIR")).args(arguments).output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}

#[track_caller]
fn assert_contains(text: &str, parts: &[&str]) {
    parts.iter().for_each(|part| assert!(text.contains(part), "no `{part}` in\n{text}"));
}

#[test]
fn the_command_line_runs_the_language() {
    assert_eq!(dual(&["run", "newton.mlir"]), "1.414214e+00\n");
    assert_contains(&dual(&["ops", "dual.split"]), &["Takes a number apart."]);
    assert_contains(&dual(&["opt", "--help"]), &["--dual-simplify"]);
}

#[test]
fn the_command_line_has_its_own_name() {
    assert!(dual(&["--version"]).starts_with("dual "));
    assert_contains(&dual(&["opt", "--help"]), &["Usage: dual opt"]);
    assert_contains(&dual(&["completions", "bash"]), &["complete -F _dual"]);
    let complaint = Command::new(env!("CARGO_BIN_EXE_dual")).arg("--nonsense").output().unwrap().stderr;
    assert_contains(&String::from_utf8_lossy(&complaint), &["Usage: dual"]);
}

#[test]
fn a_number_crosses_signatures_and_c_wrappers() {
    let expected = ["define { double, double } @f(double %0, double %1)", "@_mlir_ciface_f(ptr %0, ptr %1)"];
    assert_contains(&dual(&["compile", "newton.mlir"]), &expected);
}

#[test]
fn the_c_header_has_the_functions_whose_types_it_knows() {
    let expected = ["double improve(double arg0);", "// @f is left out"];
    assert_contains(&dual(&["compile", "newton.mlir", "--emit", "c-header"]), &expected);
}

#[test]
fn all_three_hooks_run() {
    let expected = ["call double @llvm.fmuladd.f64(", "!{i32 1, !\"dual.edition\", i32 2026}", "double nofpclass("];
    assert_contains(&dual(&["compile", "newton.mlir"]), &expected);
}

#[test]
fn the_dialect_joins_convert_to_llvm() {
    let lowered = dual(&["opt", "newton.mlir", "--dual-simplify", "--convert-to-llvm"]);
    assert_contains(&lowered, &["dual.module", "llvm.func @f(%arg0: f64, %arg1: f64)"]);
    assert!(!lowered.contains("!dual.number"), "{lowered}");
}

#[test]
fn what_is_printed_reads_back_the_same() {
    let compiler = compiler();
    let reprint = |text: &str| compiler.print(&compiler.parse("newton.mlir", text).unwrap()).unwrap();
    let printed = reprint(NEWTON);
    assert!(printed.starts_with("dual.module attributes {dual.edition = #dual.edition<2026>} {"), "{printed}");
    assert_eq!(reprint(&printed), printed);
}

#[test]
fn the_rules_are_checked() {
    for (right, wrong, message) in [
        ("#dual.edition<2026>", "2026", "only attribute"),
        ("dual.finite", "dual.small", "only parameter attribute"),
        ("dual.call @f", "dual.call @g", "there is no `dual.func @g`"),
        ("dual.return %y : !dual.number", "dual.return", "the function's results"),
    ] {
        let error = compiler().parse("newton.mlir", NEWTON.replace(right, wrong)).err().unwrap();
        assert_contains(error.message(), &[message]);
    }
}

#[test]
fn the_pass_removes_a_split_of_a_make() {
    let compiler = compiler();
    let text = "dual.module { dual.func @swap(%a: f64, %b: f64) -> (f64, f64) {
          %x = dual.make %a, %b
          %c, %d = dual.split %x
          %y = dual.make %d, %c
          %e, %f = dual.split %y
          dual.return %e, %f : f64, f64
        } }";
    let module = compiler.run_passes(compiler.parse("swap.mlir", text).unwrap(), "dual.module(dual-simplify)").unwrap();
    let printed = compiler.print(&module).unwrap();
    assert!(printed.contains("dual.return %arg1, %arg0") && !printed.contains("dual.split"), "{printed}");
}

#[test]
fn the_pass_takes_its_option() {
    let simplified = |flag| dual(&["opt", "newton.mlir", flag]);
    assert!(simplified("--dual-simplify").contains("dual.mul_add"));
    assert!(!simplified("--dual-simplify=fuse=false").contains("dual.mul"));
    assert_contains(&dual(&["opt", "--help"]), &["fuse"]);
}

#[test]
fn built_in_passes_inline_fold_and_move_the_dialects_ops() {
    let inlined = dual(&["opt", "newton.mlir", "--inline", "--dual-simplify"]);
    let main = inlined.split("@main").nth(1).unwrap();
    assert!(!main.contains("dual.call") && !main.contains("dual.make"), "{inlined}");

    let moved = dual(&["opt", "cubes.mlir", "--inline", "--loop-invariant-code-motion", "--canonicalize"]);
    let (before_loop, rest) = moved.split("@main").nth(1).unwrap().split_once("affine.for").unwrap();
    assert!(before_loop.contains("dual.pow") && !rest.contains("dual.load"), "{moved}");
}

#[test]
fn the_step_expands_powers_before_lowering() {
    assert_eq!(dual(&["run", "cubes.mlir"]), "4.800000e+01\n");
}

#[test]
fn the_overriding_pattern_comes_first_and_may_decline() {
    let compiler = compiler();
    let text = "func.func @divide(%a: f64, %b: f64, %c: f32, %d: f32) -> (f64, f32) {
          %wide = arith.divf %a, %b : f64
          %narrow = arith.divf %c, %d : f32
          return %wide, %narrow : f64, f32
        }";
    let program = compiler.jit(&compiler.parse("divide.mlir", text).unwrap(), &Options::default()).unwrap();
    let arguments = [Number::F64(1.0), Number::F64(0.0), Number::F32(1.0), Number::F32(0.0)];
    // SAFETY: the function touches no memory.
    let results = unsafe { program.call("divide", &mut arguments.map(Into::into)) }.unwrap();
    assert_eq!(results, [Number::F64(0.0), Number::F32(f32::INFINITY)]);
}

#[test]
fn built_code_reads_a_slice() {
    let polynomial = dual::Polynomial::compile().unwrap();
    // 2x² - 3x + 5, and 4x - 3.
    assert_eq!(polynomial.at(&mut [2.0, -3.0, 5.0], 4.0).unwrap(), [25.0, 13.0]);
    assert_eq!(polynomial.at(&mut [], 4.0).unwrap(), [0.0, 0.0]);
}

#[test]
fn an_op_on_tensors_works_in_place_where_it_may() {
    assert_eq!(dual(&["run", "sums.mlir"]), "( 1, 2, 3 )\n( 1, 4, 10 )\n");
    let bufferized = dual(&["opt", "sums.mlir", "--one-shot-bufferize"]);
    assert_eq!(bufferized.matches("memref.copy").count(), 1, "{bufferized}");
}
