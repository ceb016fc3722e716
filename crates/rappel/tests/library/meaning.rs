//! The built-in passes and checks on a user's dialect, which they know only by its declarations.

use rappel::prelude::*;
use rappel::{Compiler, Diagnostic, Number, Options, Pass, PassContext};

use crate::tape::{EXTENSION, Put, Twice};
use crate::{assert_fails, call};

const TEXT: &str = "tape.proc private @bump(%t: !tape.ref, %by: i64, %unused: i64) -> (i64, i64) {
  %old = tape.get %t
  %step = tape.twice %by
  %new = arith.addi %old, %step : i64
  tape.put %new, %t
  tape.ret %step, %unused : i64, i64
}
tape.proc private @through_a_slot(%x: i64) -> i64 {
  %slot = tape.new 1
  tape.put %x, %slot
  %y = tape.get %slot
  tape.ret %y : i64
}
tape.proc @main() -> (i64, i64) {
  %zero = tape.lit 0
  %one = tape.lit 1
  %three = tape.lit 3
  %t = tape.new 3
  tape.fill %one, %t, %three
  %rest = tape.skip %t by %one
  %a = tape.get %rest
  %same_as_a = tape.get %rest
  %r:3 = tape.times %three with %zero, %one, %a : i64, i64, i64 {
  ^turn(%i: i64, %sum: i64, %still_one: i64, %idle: i64):
    %invariant = tape.twice %same_as_a
    %step, %echo = tape.run @bump(%rest, %still_one, %idle) : (!tape.ref, i64, i64) -> (i64, i64)
    %part = arith.addi %sum, %step : i64
    %next = arith.addi %part, %invariant : i64
    tape.next %next, %still_one, %echo : i64, i64, i64
  }
  %again = tape.skip %t by %one
  %b = tape.get %again
  %c = tape.run @through_a_slot(%b) : (i64) -> i64
  tape.ret %r#0, %c : i64, i64
}";

const PASSES: &[Pass] = &[
    Pass::on_functions("misbuild", "Builds an op wrongly", misbuild).under("tape.proc"),
    Pass::on_functions("misspelt", "Is for no op", misbuild).under("tape.porc"),
    Pass::on_functions("in-loops", "Is for an op that cannot stand alone", misbuild).under("tape.times"),
];

fn misbuild(cx: &PassContext, body: &mut Body) -> Result<()> {
    let mut rw = Rewriter::new(cx.ctx, body);
    for op in rw.all::<Twice>() {
        let Twice { value } = rw.take(op).op().view();
        rw.emit(Put { value, tape: value })?;
    }
    Ok(())
}

fn compiler() -> Compiler {
    Compiler::new().register(EXTENSION).with_passes(PASSES)
}

/// The text after the passes, once it is seen to compute what it did before.
fn after(passes: &str) -> Result<String, Diagnostic> {
    let compiler = compiler();
    let module = compiler.run_passes(compiler.parse("in.mlir", TEXT)?, &format!("builtin.module({passes})"))?;
    let results = call(&compiler.jit(&module, &Options::default())?, "main", &mut [])?;
    assert_eq!(results, [Number::I64(12), Number::I64(7)], "{passes}");
    compiler.print(&module)
}

#[test]
fn each_pass_goes_by_the_declarations() {
    for (pass, text, count) in [
        ("canonicalize", ":2 = tape.times", 1),
        ("cse", "tape.get", 4),
        ("cse", "tape.skip", 1),
        ("sccp", "tape.twice", 1),
        ("inline", "tape.proc", 1),
        ("remove-dead-values", "@bump(%arg0: !tape.ref, %arg1: i64) -> i64", 1),
        ("loop-invariant-code-motion", "\n      %", 3),
        ("mem2reg", "tape.new", 1),
        ("affine-scalrep", "tape.get", 3),
    ] {
        let printed = after(pass).unwrap();
        assert_eq!(printed.matches(text).count(), count, "`{text}` after {pass}:\n{printed}");
    }
    let printed = after("sccp,remove-dead-values,inline,mem2reg,cse,loop-invariant-code-motion,canonicalize").unwrap();
    assert!(!printed.contains("tape.run") && !printed.contains("tape.new 1"), "{printed}");
}

#[test]
fn flow_and_callee_are_checked() {
    for (right, wrong, message) in [
        ("run @through_a_slot", "run @nowhere", "there is no function `@nowhere`"),
        ("(%b) : (i64)", "(%b, %b) : (i64, i64)", "arguments must be 1 value, but there are 2"),
        ("(%b) : (i64)", "(%t) : (!tape.ref)", "#0 must be `i64`, but it is `!tape.ref`"),
        (
            "%c = tape.run @through_a_slot(%b) : (i64) -> i64",
            "%c:2 = tape.run @through_a_slot(%b) : (i64) -> (i64, f32)",
            "gives `(i64)`, but this op gives `(i64, f32)`",
        ),
        ("%still_one, %echo : i64, i64, i64", "%echo : i64, i64", "`body` gives `(i64, i64)`, but"),
        ("%idle: i64)", "%idle: i64, %more: f32)", "`body` takes `(i64, i64, i64, i64, f32)`, but"),
    ] {
        assert_fails(compiler().parse("in.mlir", TEXT.replace(right, wrong)), message);
    }
}

#[test]
fn a_pattern_gives_a_loop_no_more_than_it_carries() {
    let (compiler, text) = (compiler(), TEXT.replace("%echo : i64,", "%echo, %i : i64, i64,"));
    let module = compiler.parse("in.mlir", text).unwrap();
    assert_fails(compiler.compile(&module, &default()), "gives 4 values for the 3 that it carries");
}

#[test]
fn a_pass_that_could_never_run_is_refused() {
    assert_fails(after("misspelt"), "is for `tape.porc`, but there is no such op");
    assert_fails(after("in-loops"), "lacks the trait `Isolated`");
    assert_fails(after("func.func(misbuild)"), "is for `tape.proc`, and cannot be nested in `func.func`");
}

#[test]
fn an_op_that_is_built_wrongly_is_blamed_on_the_op_in_hand() {
    let error = assert_fails(after("misbuild"), "it has none, so use `effect`");
    assert!(error.to_string().starts_with("in.mlir:3:11: "), "{error}");
}
