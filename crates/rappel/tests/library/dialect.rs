//! What a dialect can declare and lower, beyond what the example crate shows.

use rappel::declare::fields::Keyword;
use rappel::dialects::{arith, cf, func, llvm};
use rappel::prelude::*;
use rappel::syntax::format::Directive;
use rappel::{Argument, Builder, Compiler, Extension, Number, Options, Pass};

use crate::{assert_fails, call};

static DIALECT: Dialect = Dialect {
    name: "toy",
    ops: &[OPS],
    types: &[TYPES],
    attributes: &[&[Side::ATTRIBUTE, Care::ATTRIBUTE]],
    ..Dialect::EMPTY
};

types! {
    /// Becomes one integer.
    Word = "toy.word" {
        params { bits: u32 }
        traits [MemRefElement]
        format "`<` $bits `>`"
    }
    /// Becomes a memref and an index.
    Cursor = "toy.cursor" {}
    /// Has no conversion.
    Ghost = "toy.ghost" {}
}

enums! {
    /// Which of two.
    Side: "toy.side" { Left = 0 "left", Right = 1 "right" }
}

flags! {
    /// Means nothing.
    Care: "toy.care", separator ", " { NONE = 0 "none", MUCH = 1 "much", MORE = 2 "more" }
}

static NUMBERED: Directive = Directive {
    name: "Numbered",
    parse: |p, parsed, slots| {
        let number = p.expect_keyword("no").and_then(|()| p.integer())?;
        parsed.set_attr(slots[0], Some(p.ctx.int(Type::I64, number)));
        Ok(())
    },
    print: |p, slots| _ = p.slot_attr(slots[0]).map(|number| p.text("no ").attr_without_type(number)),
};

ops! {
    /// Goes one way, whatever the other is.
    Fork<'a> = "toy.fork" {
        operands { lefts[*]: Any, rights[*]: Any }
        attrs { side: Keyword<Side>, care: Care, number: i64 }
        successors { left(lefts), right(rights) }
        traits [Terminator]
        format "$side $care custom<Numbered>($number) $left `(` $lefts `:` type($lefts) `)` `,` \
                $right `(` $rights `:` type($rights) `)` attr-dict"
        directives [NUMBERED]
    }

    /// Gives the value that its operands are the parts of.
    Pack<'a> = "toy.pack" {
        operands { parts[*]: Any }
        results { result: Any }
        format "$parts attr-dict `:` functional-type($parts, $result)"
    }

    /// Reads the element that a cursor is at.
    Peek = "toy.peek" {
        operands { cursor: Any }
        results { result: I32 }
        format "$cursor attr-dict `:` type($cursor)"
    }

    /// Has neither a pattern nor a hook.
    Lost = "toy.lost" { format "attr-dict" }
}

fn lowering(table: &mut Patterns) {
    table.add_type_conversion(|ctx, ty| ty.get(ctx).map(|Word { bits }| vec![ctx.integer_type(bits)]));
    table.add_type_conversion(|ctx, ty| {
        ty.is::<Cursor>(ctx).then(|| vec![ctx.memref_type(&[DYNAMIC], Type::I32), Type::INDEX])
    });
    table.add(lower_fork);
    table.add(lower_pack);
    table.add(lower_peek);
}

fn lower_fork(cx: &mut Lowering, op: Fork) -> Result<Outcome> {
    let (dest, values) = if op.side == Side::Left { (op.left, op.lefts) } else { (op.right, op.rights) };
    cx.replace_with(cf::Br { dest, values })
}

fn lower_pack(cx: &mut Lowering, op: Pack) -> Result<Outcome> {
    let packed = match *op.parts {
        [only] => only,
        _ => cx.join(cx.result_type(), op.parts)?,
    };
    cx.replace(&[packed])
}

fn lower_peek(cx: &mut Lowering, op: Peek) -> Result<Outcome> {
    let parts = cx.parts(op.cursor)?;
    let memref = cx.as_type(parts[0], cx.ctx.memref_type(&[DYNAMIC], Type::I32))?;
    let address = cx.element_address(memref, &parts[1..], true)?;
    cx.replace_with(llvm::Load { address, ..default() })
}

fn add_answer(ctx: &Context, module: &mut Module) -> Result<()> {
    let function = Builder::new(ctx, module).function("answer", &[], &[Type::I32], |b, _| {
        let answer = b.value(arith::Constant { value: ctx.int(Type::I32, 42) })?;
        b.op(func::Return { values: &[answer] }, &[]).map(drop)
    });
    function.map(drop)
}

fn compiler() -> Compiler {
    const PASSES: &[Pass] = &[Pass::new("add-answer", "Adds a function", add_answer)];
    Compiler::new().register(Extension::new(&DIALECT).lowering(lowering).passes(PASSES))
}

const CURSORS: &str = "func.func @same(%c: !toy.cursor) -> !toy.cursor attributes {llvm.emit_c_interface} {
  return %c : !toy.cursor
}
func.func @pick(%m: memref<?xi32>, %i: index, %j: index, %first: i1) -> i32 {
  %a = toy.pack %m, %i : (memref<?xi32>, index) -> !toy.cursor
  %b = toy.pack %m, %j : (memref<?xi32>, index) -> !toy.cursor
  %chosen = scf.if %first -> !toy.cursor { scf.yield %a : !toy.cursor } else { scf.yield %b : !toy.cursor }
  toy.fork right <much, more> no 7 ^read(%a : !toy.cursor), ^read(%chosen : !toy.cursor)
^read(%c: !toy.cursor):
  %same = func.call @same(%c) : (!toy.cursor) -> !toy.cursor
  %x = toy.peek %same : !toy.cursor
  return %x : i32
}";

#[test]
fn successors_enums_flags_and_directives_read_back() {
    let compiler = compiler();
    let reprint = |text: &str| compiler.print(&compiler.parse("in.mlir", text).unwrap()).unwrap();
    let printed = reprint(CURSORS);
    assert!(printed.contains("toy.fork right <much, more> no 7 ^bb1(%0 : !toy.cursor), ^bb1(%2"), "{printed}");
    assert_eq!(reprint(&printed), printed);
    assert_fails(compiler.parse("in.mlir", CURSORS.replace("^read(%a : !toy.cursor)", "^read(%i : index)")), "index");
}

#[test]
fn a_type_that_became_several_crosses_branches_calls_and_returns() {
    let compiler = compiler();
    let source = || compiler.parse("in.mlir", CURSORS).unwrap();
    let converted = compiler.run_passes(source(), "builtin.module(convert-scf-to-cf,convert-to-llvm)").unwrap();
    for module in [source(), converted] {
        let ir = compiler.compile(&module, &Options::default()).unwrap();
        assert!(ir.contains("@_mlir_ciface_same(ptr %0, ptr %1)"), "{ir}");
    }
    let program = compiler.jit(&source(), &Options::default()).unwrap();
    for (first, expected) in [(true, 20), (false, 30)] {
        let (mut data, [i, j, first]) = ([10, 20, 30], [Number::Index(1), Number::Index(2), Number::I1(first)]);
        let arguments = &mut [Argument::memref(&mut data, &[3]), i.into(), j.into(), first.into()];
        assert_eq!(call(&program, "pick", arguments).unwrap(), [Number::I32(expected)]);
    }
}

#[test]
fn a_type_that_became_one_may_be_kept_in_a_memref() {
    let compiler = compiler();
    let text = "func.func @keep(%x: i16, %m: memref<!toy.word<16>>) -> !toy.word<16> {
          %word = toy.pack %x : (i16) -> !toy.word<16>
          memref.store %word, %m[] : memref<!toy.word<16>>
          return %word : !toy.word<16>
        }";
    let ir = compiler.compile(&compiler.parse("in.mlir", text).unwrap(), &Options::default()).unwrap();
    assert!(ir.contains("define i16 @keep(i16 %0, ptr %1, ptr %2, i64 %3)") && ir.contains("store i16 %0"), "{ir}");
}

#[test]
fn what_has_no_way_to_llvm_is_an_error_that_says_what_to_add() {
    let compiler = compiler();
    let compile = |text: &str| compiler.compile(&compiler.parse("in.mlir", text).unwrap(), &Options::default());
    assert_fails(compile("func.func @f() { toy.lost return }"), "hook");
    assert_fails(compile("func.func private @f(!toy.ghost)"), "!toy.ghost");
}

#[test]
fn a_pass_can_build() {
    let compiler = compiler();
    let module = compiler.run_passes(compiler.new_module("empty"), "builtin.module(add-answer)").unwrap();
    let program = compiler.jit(&module, &Options::default()).unwrap();
    assert_eq!(call(&program, "answer", &mut []).unwrap(), [Number::I32(42)]);
}
