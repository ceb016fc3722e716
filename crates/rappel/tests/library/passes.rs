//! A user's passes: their options, state and nesting, and what becomes of the invalid IR that they leave.

use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering};

use rappel::dialects::{arith, cf};
use rappel::prelude::*;
use rappel::{Compiler, Diagnostic, Pass, PassContext, PassOption};

use crate::assert_fails;

const TEXT: &str = "func.func @outer(%x: i32) -> i32 {
  %y = arith.addi %x, %x : i32
  cf.br ^end
^end:
  return %y : i32
}
llvm.func @lowered()
module @nested {
  func.func private @inner()
}";

const TAG: PassOption<String> = PassOption::new("tag", "seen", "The attribute's name").one_of(&["seen", "met"]);
const NUMBERS: PassOption<Vec<u32>> = PassOption::new("numbers", "1", "What to add up");
const HOW: PassOption<String> = PassOption::new("how", "", "The kind of damage");

const PASSES: &[Pass] = &[
    Pass::on_functions("mark", "Sets an attribute", mark).with_options(&[&TAG, &NUMBERS]),
    Pass::on_functions("count", "Numbers the functions", count).under("func.func").with_state::<AtomicUsize>(),
    Pass::on_module("list", "Notes the modules", list).under("builtin.module"),
    Pass::on_functions("damage", "Leaves invalid IR", damage).with_options(&[&HOW]).under("func.func"),
    Pass::on_module("damage-module", "Leaves invalid IR", damage_module).with_options(&[&HOW]),
];

/// What the passes tell the program.
type Log = Mutex<Vec<String>>;

fn name_of(op: OpRef) -> String {
    op.symbol_name().map_or("top".into(), |name| name.text(op.ctx).into_owned())
}

fn mark(cx: &PassContext, body: &mut Body) -> Result<()> {
    let (tag, sum) = (cx.option(&TAG)?, cx.option(&NUMBERS)?.iter().sum::<u32>());
    let item = body.first_op(Body::ROOT).unwrap();
    body.set_discardable_attr(cx.ctx, item, cx.ctx.named(&format!("my.{tag}{sum}"), Attr::UNIT));
    Ok(())
}

fn count(cx: &PassContext, body: &mut Body) -> Result<()> {
    let earlier = cx.state::<AtomicUsize>()?.fetch_add(1, Ordering::Relaxed);
    let name = name_of(body.op(cx.ctx, body.first_op(Body::ROOT).unwrap()));
    cx.state::<Log>()?.lock().unwrap().push(format!("{name} {earlier}"));
    Ok(())
}

fn list(cx: &PassContext, module: &mut Module) -> Result<()> {
    cx.state::<Log>()?.lock().unwrap().push(name_of(module.root(cx.ctx)));
    Ok(())
}

fn damage(cx: &PassContext, body: &mut Body) -> Result<()> {
    spoil(body, &cx.option(&HOW)?)
}

fn damage_module(cx: &PassContext, module: &mut Module) -> Result<()> {
    match &*cx.option(&HOW)? {
        "root" => module.top.unlink(module.op),
        how => spoil(&mut module.top, how)?,
    }
    Ok(())
}

const DAMAGES: [(&str, &str); 8] = [
    ("type", "must have the type"),
    ("definition", "operand #0 is not defined"),
    ("value", "operand #1 is not defined"),
    ("operands", "operand"),
    ("twice", "second place"),
    ("successor", "successor #0 is not a block"),
    ("attribute", "`sym_name` is missing"),
    ("region", "given to another op"),
];

fn spoil(body: &mut Body, how: &str) -> Result<()> {
    let mut ops = Vec::new();
    body.walk(Body::ROOT, &mut |op| ops.push(op));
    let [add, branch] =
        [arith::AddI::DEF, cf::Br::DEF].map(|def| *ops.iter().find(|&&op| body.def(op) == def).unwrap());
    let (block, function) = (body.block_of(add).unwrap(), body.parent_op(add).unwrap());
    match how {
        "type" => body.set_type(body.result(add, 0), Type::I64),
        "definition" => body.unlink(add),
        "value" => body.operands_mut(add)[1] = Value::default(),
        "operands" => {
            let bare = body.create(&OpState::new(arith::AddI::DEF, body.loc(add)));
            body.insert_after(block, None, bare);
        }
        "twice" => body.insert_after(block, Some(branch), add),
        "successor" => body.unlink_block(body.successors(branch)[0]),
        "attribute" => body.props_mut(function).fill(None),
        "region" => _ = body.create(&body.state(function)),
        _ => bail!("nothing to spoil"),
    }
    Ok(())
}

fn compiler() -> Compiler {
    Compiler::new().with_passes(PASSES).with_state(Log::default())
}

fn run(compiler: &Compiler, passes: &str) -> Result<String, Diagnostic> {
    compiler.print(&compiler.run_passes(compiler.parse("in.mlir", TEXT)?, &format!("builtin.module({passes})"))?)
}

fn log_of(passes: &str) -> Vec<String> {
    let compiler = compiler();
    run(&compiler, passes).unwrap();
    compiler.state::<Log>().unwrap().lock().unwrap().clone()
}

#[test]
fn options_have_types_and_defaults() {
    let compiler = compiler();
    assert_eq!(run(&compiler, "mark").unwrap().matches("my.seen1").count(), 3);
    assert!(run(&compiler, "mark{tag=met numbers={2,3}}").unwrap().contains("my.met5"));
    assert_fails(run(&compiler, "mark{tag=lost}"), "the option `tag` of `mark`: expected one of `seen`, `met`");
    assert_fails(run(&compiler, "mark{numbers=1,x}"), "expected a number");
    assert_fails(run(&compiler, "mark{number=1}"), "did you mean `numbers`?");
}

#[test]
fn a_pipeline_nests_a_pass() {
    let text = run(&compiler(), "builtin.module(func.func(mark))").unwrap();
    assert!(text.contains("@inner() attributes {my.seen1}") && text.matches("my.seen").count() == 1, "{text}");
    assert_fails(run(&compiler(), "func.func(arith.addi(mark))"), "only in an op that is isolated");
    assert_fails(run(&compiler(), "func.func(damage-module)"), "cannot be nested in `func.func`");
}

#[test]
fn a_pass_nests_itself_and_each_use_has_its_own_state() {
    assert_eq!(log_of("count,func.func(count),any(count)"), ["outer 0"; 3]);
    assert_eq!(log_of("builtin.module(count)"), ["inner 0"]);
    assert_eq!(log_of("list,builtin.module(list)"), ["top", "nested"]);
    assert_fails(run(&Compiler::new().with_passes(PASSES), "count"), "`count` needs state of the type");
}

#[test]
fn an_error_of_a_pass_is_put_at_its_function() {
    assert_eq!(run(&compiler(), "damage").unwrap_err().position(), Some((1, 1)));
}

#[test]
fn invalid_ir_that_a_pass_leaves_is_an_error() {
    let compiler = compiler();
    for (how, message) in DAMAGES {
        for pass in ["damage", "damage-module"] {
            let passes = format!("cse,{pass}{{how={how}}},canonicalize,convert-to-llvm");
            let error = compiler.run_passes(compiler.parse("in.mlir", TEXT).unwrap(), &format!("any({passes})")).err();
            let error = error.unwrap().to_string();
            assert!(error.contains(&format!("{pass}: ")), "{error}");
            assert!(error.contains(message), "{how}: {error}");
        }
    }
    assert_fails(run(&compiler, "damage-module{how=root}"), "the module op must be");
}

#[test]
fn invalid_ir_that_is_given_is_an_error() {
    let compiler = compiler();
    for (how, message) in DAMAGES {
        let mut module = compiler.parse("in.mlir", TEXT).unwrap();
        spoil(&mut module.top, how).unwrap();
        assert_fails(compiler.compile(&module, &default()), message);
        assert_fails(compiler.run_passes(module, "builtin.module(cse)"), message);
    }
}
