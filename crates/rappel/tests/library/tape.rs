//! A user's dialect that says what its ops do, and has no checks but its function's.

use rappel::Extension;
use rappel::declare::fields::{Dictionaries, SymbolName};
use rappel::dialects::{arith, llvm};
use rappel::function::{PrintedSignature, check_function};
use rappel::lower::FunctionLike;
use rappel::prelude::*;
use rappel::rewrite::{Address, Preparation, SlotKind, Steps};

static DIALECT: Dialect = Dialect { name: "tape", ops: &[OPS], types: &[TYPES], ..Dialect::EMPTY };
pub const EXTENSION: Extension = Extension::new(&DIALECT).folds(folds).prepare(steps).lowering(patterns);

types! {
    /// The address of some `i64`s.
    Tape = "tape.ref" {}
}

const TAPE: TypeRule = TypeRule::Exactly(|ctx| Tape {}.intern(ctx));

ops! {
    /// Defines a function.
    Proc = "tape.proc" {
        attrs {
            sym_name: Name, function_type: Type, sym_visibility: Option<Name>,
            arg_attrs: Option<Dictionaries>, res_attrs: Option<Dictionaries>
        }
        regions { body }
        traits [Function, Symbol, Isolated, AllocationScope]
        syntax (parse_proc, print_proc)
        verify check_proc
    }

    /// Leaves the function.
    Ret<'a> = "tape.ret",
    /// Ends a turn of a loop.
    Next<'a> = "tape.next" {
        operands { values[*]: Any }
        traits [Terminator, Pure]
        format "attr-dict ($values^ `:` type($values))?"
    }

    /// Calls a function.
    Run<'a> = "tape.run" {
        operands { arguments[*]: Any }
        attrs { target: SymbolName }
        results { results[*]: Any }
        callee target(arguments)
        format "$target `(` $arguments `)` attr-dict `:` functional-type($arguments, $results)"
    }

    /// Runs its body, which is given the counter and the carried values, `count` times.
    Times<'a> = "tape.times" {
        operands { count: I64, inits[*]: Any }
        results { results[*]: SameAs(inits) }
        regions { body }
        traits [RecursiveEffects, SingleBlock]
        speculatable
        flow Repeatedly [inits | body -> body | results]
        format "$count (`with` $inits^ `:` type($inits))? $body attr-dict"
    }

    /// A number.
    Lit = "tape.lit" {
        attrs { value: i64 }
        results { result: I64 }
        traits [Pure, ConstantLike]
        format "$value attr-dict"
    }

    /// Doubles a number.
    Twice = "tape.twice" {
        operands { value: I64 }
        results { result: I64 }
        traits [Pure]
        format "$value attr-dict"
    }

    /// Makes room on the stack.
    New = "tape.new" {
        attrs { length: u32 }
        results { result: TAPE }
        effects [AllocateOnStack(result)]
        format "$length attr-dict"
    }

    /// Gives the rest of a tape.
    Skip = "tape.skip" {
        operands { tape: TAPE, count: I64 }
        results { result: TAPE }
        traits [Pure]
        aliases { result: ViewOf(tape) }
        format "$tape `by` $count attr-dict"
    }

    /// Reads a tape's first number.
    Get = "tape.get" {
        operands { tape: TAPE }
        results { result: I64 }
        effects [Read(tape)]
        format "$tape attr-dict"
    }

    /// Writes a tape's first number.
    Put = "tape.put" {
        operands { value: I64, tape: TAPE }
        effects [Write(tape)]
        format "$value `,` $tape attr-dict"
    }

    /// Writes a tape's first `count` numbers.
    Fill = "tape.fill" {
        operands { value: I64, tape: TAPE, count: I64 }
        effects [Write(tape)]
        format "$value `,` $tape `,` $count attr-dict"
    }
}

fn parse_proc(p: &mut Parser, state: &mut OpState) -> Result<()> {
    let sym_visibility = p.eat_keyword("private").then(|| p.ctx.name("private"));
    let (ctx, sym_name, signature) = (p.ctx, p.symbol_name()?, p.signature(false)?);
    let function_type = ctx.function_type(&signature.inputs(), &signature.results);
    let (arg_attrs, res_attrs) = (signature.arg_attrs, signature.res_attrs);
    let body = p.function_body(state, &signature.arguments)?;
    state.fill(ctx, Proc { sym_name, function_type, sym_visibility, arg_attrs, res_attrs, body });
    Ok(())
}

fn print_proc(p: &mut Printer, Proc { sym_name, function_type, sym_visibility, arg_attrs, res_attrs, body }: Proc) {
    let (inputs, results) = function_type.as_function(p.ctx).unwrap_or_default();
    p.text(if sym_visibility.is_some() { " private " } else { " " }).symbol_name(sym_name);
    p.signature(PrintedSignature { inputs, results, arg_attrs, res_attrs, body: Some(body), ..default() });
    p.function_body(body);
}

fn check_proc(cx: &Verifier, op: Proc) -> Result<()> {
    let (inputs, results) = op.function_type.as_function(cx.ctx).unwrap_or_default();
    check_function(cx, inputs, results)
}

fn folds(folds: &mut Folds) {
    folds.add::<Twice>(|rw, op| {
        let twice = rw.known_int(op.value)?.wrapping_mul(2);
        rw.replace_with_constant(rw.ctx.int(Type::I64, twice))
    });
    folds.add::<Skip>(|rw, op| (rw.known_int(op.count)? == 0).then(|| rw.replace(&[op.tape]))?);
    folds.memory.load(Address::new(Get::DEF, "tape"));
    folds.memory.store("value", Address::new(Put::DEF, "tape"));
    folds.memory.slot(
        New::DEF,
        SlotKind {
            contents: |op| (op.view::<New>().length == 1).then_some(Type::I64),
            part: |_, _, _| None,
            allocate: |rw, _, _| rw.emit(New { length: 1 }),
            undefined: |rw, ty| Ok(rw.int(ty, 0)),
            reinterpret: |_, value, _| Ok(value),
        },
    );
}

fn steps(steps: &mut Steps) {
    steps.add("tape-fills", [Fill::DEF], expand_fills);
}

fn expand_fills(_: &Preparation, rw: &mut Rewriter, fills: &[Op]) -> Result<()> {
    for &op in fills {
        let Fill { value, tape, count } = rw.take(op).op().view();
        let body = rw.region(&[Type::I64], |rw, counter| {
            let tape = rw.emit(Skip { tape, count: counter[0] })?;
            rw.effect(Put { value, tape })?;
            rw.effect(Next { values: &[] })
        })?;
        rw.replace_with(Times { count, inits: &[], body });
    }
    Ok(())
}

fn patterns(table: &mut Patterns) {
    table.add_type_conversion(|ctx, ty| ty.is::<Tape>(ctx).then(|| vec![llvm::pointer(ctx, 0)]));
    table.add(|cx: &mut Lowering, _: Proc| cx.lower_function(FunctionLike::of(cx.ctx, cx.op())));
    table.add(lower_ret);
    table.add(lower_run);
    table.add(lower_times);
    table.add(|cx: &mut Lowering, op: Lit| cx.replace_with(arith::Constant { value: cx.ctx.int(Type::I64, op.value) }));
    table
        .add(|cx: &mut Lowering, Twice { value }| cx.replace_with(arith::AddI { lhs: value, rhs: value, ..default() }));
    table.add(|cx: &mut Lowering, op: New| {
        let address = cx.stack_slot(cx.ctx.vector_type(&[op.length.into()], Type::I64), None)?;
        cx.replace(&[address])
    });
    table.add(|cx: &mut Lowering, op: Skip| {
        let address = cx.offset_address(op.tape, op.count, Type::I64, default())?;
        cx.replace(&[address])
    });
    table.add(|cx: &mut Lowering, op: Get| cx.replace_with(llvm::Load { address: op.tape, ..default() }));
    table.add(|cx: &mut Lowering, op: Put| {
        cx.replace_with(llvm::Store { value: op.value, address: op.tape, ..default() })
    });
}

fn lower_ret(cx: &mut Lowering, op: Ret) -> Result<Outcome> {
    cx.lower_return(op.values)
}

fn lower_run(cx: &mut Lowering, op: Run) -> Result<Outcome> {
    cx.lower_call(op.target, op.arguments)
}

fn lower_times(cx: &mut Lowering, op: Times) -> Result<Outcome> {
    let zero = cx.int(Type::I64, 0);
    let results = cx.for_loop(zero, op.count, op.inits, &mut |cx, counter, carried| {
        cx.inline_block(op.body, &[&[counter], carried].concat())
    })?;
    cx.replace(&results)
}
