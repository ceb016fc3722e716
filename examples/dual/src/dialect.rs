//! The language's type, attribute and ops, with their syntax and their rules.

use rappel::declare::fields::{Dictionaries, SymbolName};
use rappel::function::{Parameter, PrintedSignature, check_function};
use rappel::prelude::*;

pub static DIALECT: Dialect = Dialect {
    name: "dual",
    ops: &[OPS],
    types: &[TYPES],
    attributes: &[ATTRIBUTES],
    verify_attribute: Some(check_attribute),
    verify_parameter_attribute: Some(check_parameter_attribute),
    ..Dialect::EMPTY
};

types! {
    /// A value and its slope.
    Number = "dual.number" {}
}

attributes! {
    /// The version of the language that a module is written in.
    Edition = "dual.edition" {
        params { year: i32 }
        format "`<` $year `>`"
    }
}

// An operand or a result that can have only one type needs none in the syntax.
const DUAL: TypeRule = TypeRule::Exactly(|ctx| Number {}.intern(ctx));
const F64: TypeRule = TypeRule::Exactly(|_| Type::F64);
const CELL: TypeRule = TypeRule::Exactly(|ctx| ctx.memref_type(&[2], Type::F64));
const SAMPLES: TypeRule = TypeRule::Is("a tensor or a memref of `f64` of rank 1", |ctx, ty| {
    (ty.is_tensor(ctx) || ty.is_memref(ctx)) && ty.element(ctx) == Some(Type::F64) && matches!(ty.shape(ctx), Some([_]))
});

ops! {
    /// Holds a program's functions.
    ModuleOp = "dual.module" {
        regions { body }
        traits [Root, Isolated, SymbolTable, NoTerminator, SingleBlock, NoRegionArguments]
        format "attr-dict-with-keyword $body"
    }

    /// Defines a function or, without a body, declares one.
    Func = "dual.func" {
        attrs { sym_name: Name, function_type: Type, arg_attrs: Option<Dictionaries>, res_attrs: Option<Dictionaries> }
        regions { body }
        traits [Function, Symbol, Isolated, AffineScope, AllocationScope]
        parents ["dual.module"]
        syntax (parse_func, print_func)
        verify check_func
    }

    /// Leaves the function with these results.
    Return<'a> = "dual.return" {
        operands { values[*]: Any }
        traits [Terminator, Pure]
        parents ["dual.func"]
        format "attr-dict ($values^ `:` type($values))?"
        verify returns_the_results
    }

    /// Calls a `dual.func`.
    Call<'a> = "dual.call" {
        operands { arguments[*]: Any }
        attrs { callee: SymbolName }
        results { results[*]: Any }
        callee callee(arguments)
        format "$callee `(` $arguments `)` attr-dict `:` functional-type($arguments, $results)"
        verify_symbols call_suits_callee
    }

    /// Makes a number. A constant has the slope 0, and the variable has the slope 1.
    Make = "dual.make" {
        operands { value: F64, slope: F64 }
        results { result: DUAL }
        traits [Pure]
        format "$value `,` $slope attr-dict"
    }

    /// Takes a number apart.
    Split = "dual.split" {
        operands { number: DUAL }
        results { value: F64, slope: F64 }
        traits [Pure]
        format "$number attr-dict"
    }

    /// Adds two numbers.
    Add = "dual.add",
    /// Multiplies two numbers.
    Mul = "dual.mul" {
        operands { lhs: DUAL, rhs: DUAL }
        results { result: DUAL }
        traits [Pure, Commutative]
        format "$lhs `,` $rhs attr-dict"
    }

    /// Raises a number to a power.
    Pow = "dual.pow" {
        operands { base: DUAL }
        attrs { exponent: u32 }
        results { result: DUAL }
        traits [Pure]
        format "$base `to` $exponent attr-dict"
    }

    /// Reads a number from a pair of `f64`s in memory.
    Load = "dual.load" {
        operands { cell: CELL }
        results { result: DUAL }
        effects [Read(cell)]
        format "$cell attr-dict"
    }

    /// Replaces each sample by the sum of all up to it. A memref is changed in place, and given back.
    Integrate = "dual.integrate" {
        operands { samples: SAMPLES }
        results { result: SameAs(samples) }
        effects [Read(samples), Write(samples)]
        aliases { result: Updates(samples) }
        format "$samples attr-dict `:` type($samples)"
    }

    /// Gives `lhs * rhs + addend`, in one instruction where the target has one.
    MulAdd = "dual.mul_add" {
        operands { lhs: F64, rhs: F64, addend: F64 }
        results { result: F64 }
        traits [Pure]
        format "$lhs `,` $rhs `,` $addend attr-dict"
    }
}

fn parse_func(p: &mut Parser, state: &mut OpState) -> Result<()> {
    let (ctx, sym_name, signature) = (p.ctx, p.symbol_name()?, p.signature(false)?);
    p.attr_dict_with_keyword(state)?;
    let function_type = ctx.function_type(&signature.inputs(), &signature.results);
    let (arg_attrs, res_attrs) = (signature.arg_attrs, signature.res_attrs);
    let body = p.function_body(state, &signature.arguments)?;
    state.fill(ctx, Func { sym_name, function_type, arg_attrs, res_attrs, body });
    Ok(())
}

fn print_func(p: &mut Printer, Func { sym_name, function_type, arg_attrs, res_attrs, body }: Func) {
    let (inputs, results) = function_type.as_function(p.ctx).unwrap_or_default();
    p.text(" ").symbol_name(sym_name);
    p.signature(PrintedSignature { inputs, results, arg_attrs, res_attrs, body: Some(body), ..default() });
    p.attr_dict_with_keyword(&["sym_name", "function_type", "arg_attrs", "res_attrs"]).function_body(body);
}

fn check_func(cx: &Verifier, op: Func) -> Result<()> {
    let Some((inputs, results)) = op.function_type.as_function(cx.ctx) else {
        bail!("`{}` is not a function type", cx.show(op.function_type));
    };
    check_function(cx, inputs, results)
}

fn returns_the_results(cx: &Verifier, op: Return) -> Result<()> {
    let func = cx.parent().and_then(OpRef::get::<Func>).unwrap_or_default();
    let (_, results) = func.function_type.as_function(cx.ctx).unwrap_or_default();
    cx.check_types("the function's results", op.values, results)
}

fn call_suits_callee(cx: &Verifier, op: Call) -> Result<()> {
    let Some(callee) = cx.symbol(op.callee).and_then(OpRef::get::<Func>) else {
        bail!("there is no `dual.func @{}`", op.callee.text(cx.ctx));
    };
    let (inputs, results) = callee.function_type.as_function(cx.ctx).unwrap_or_default();
    ensure!(cx.op.result_types() == results, "the results differ from those of the callee");
    cx.check_types("the callee's arguments", op.arguments, inputs)
}

fn check_attribute(cx: &Verifier, NamedAttr { name, value }: NamedAttr) -> Result<()> {
    ensure!(
        name.is(cx.ctx, "dual.edition") && value.is::<Edition>(cx.ctx) && cx.op.is::<ModuleOp>(),
        "the language's only attribute is `dual.edition = #dual.edition<YEAR>`, on a `dual.module`"
    );
    Ok(())
}

fn check_parameter_attribute(cx: &Verifier, parameter: Parameter, NamedAttr { name, value }: NamedAttr) -> Result<()> {
    ensure!(
        name.is(cx.ctx, "dual.finite") && value == Attr::UNIT && parameter.ty == Type::F64,
        "the language's only parameter attribute is `dual.finite`, on an `f64`"
    );
    Ok(())
}
