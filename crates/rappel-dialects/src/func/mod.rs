//! The `func` dialect: functions and calls.

use rappel_core::prelude::fields::{Dictionaries, SymbolName};
use rappel_core::prelude::*;
use rappel_core::text::function::PrintedSignature;
use rappel_core::verify::check_function;

/// The dialect's declarations.
pub static DIALECT: Dialect = Dialect { name: "func", ops: &[OPS], ..Dialect::EMPTY };

ops! {
    /// Defines a function or, without a body, declares one.
    Func = "func.func" {
        attrs {
            sym_name: Name,
            function_type: Type,
            sym_visibility: Option<Name>,
            arg_attrs: Option<Dictionaries>,
            res_attrs: Option<Dictionaries>,
            no_inline: Unit,
        }
        regions { body }
        traits [Function, Symbol, Isolated, AffineScope, AllocationScope]
        default_dialect "func"
        syntax (parse_func, print_func)
        verify check_func
    }

    /// Leaves the function with these results.
    Return<'a> = "func.return" {
        operands { values[*]: Any }
        traits [Terminator, Pure]
        parents ["func.func"]
        format "attr-dict ($values^ `:` type($values))?"
        verify returns_the_results
    }

    /// Calls a function by its name.
    Call<'a> = "func.call" {
        operands { arguments[*]: Any }
        attrs { callee: SymbolName, arg_attrs: Option<Dictionaries>, res_attrs: Option<Dictionaries>, no_inline: Unit }
        results { results[*]: Any }
        callee callee(arguments)
        format "$callee `(` $arguments `)` attr-dict `:` functional-type($arguments, $results)"
        verify_symbols call_suits_callee
    }

    /// Calls a value of function type.
    CallIndirect<'a> = "func.call_indirect" {
        operands { callee: AnyFunction, arguments[*]: Any }
        attrs { arg_attrs: Option<Dictionaries>, res_attrs: Option<Dictionaries> }
        results { results[*]: Any }
        callee callee(arguments)
        format "$callee `(` $arguments `)` attr-dict `:` custom<CalleeType>(type($callee), type($arguments), type($results))"
        directives [CALLEE_TYPE]
        verify call_suits_value
    }

    /// Gives a function as a value.
    Constant = "func.constant" {
        attrs { value: SymbolName }
        results { result: Any }
        traits [Pure, ConstantLike]
        format "attr-dict $value `:` type($result)"
        result_name constant_name
        verify_symbols constant_has_function_type
    }
}

impl Func {
    /// The types of the arguments and of the results.
    pub fn signature(self, ctx: &Context) -> (&[Type], &[Type]) {
        self.function_type.as_function(ctx).unwrap_or_default()
    }
}

/// It serves any op whose attributes start as those of `func.func` do.
pub(crate) fn parse_func(p: &mut Parser, state: &mut OpState) -> Result<()> {
    let ctx = p.ctx;
    let visibility = ["public", "private", "nested"].into_iter().find(|word| p.eat_keyword(word));
    let (sym_name, signature) = (p.symbol_name()?, p.signature(false)?);
    p.attr_dict_with_keyword(state)?;
    for implied in ["sym_name", "function_type", "sym_visibility"] {
        ensure!(state.prop(implied).is_none(), "`{implied}` follows from the signature, and cannot be given again");
    }
    let func = Func {
        sym_name,
        function_type: ctx.function_type(&signature.inputs(), &signature.results),
        sym_visibility: visibility.map(|word| ctx.name(word)),
        arg_attrs: signature.arg_attrs,
        res_attrs: signature.res_attrs,
        no_inline: false,
        body: p.function_body(state, &signature.arguments)?,
    };
    state.fill(ctx, func);
    Ok(())
}

pub(crate) fn print_func(p: &mut Printer, op: Func) {
    let (ctx, Func { arg_attrs, res_attrs, .. }) = (p.ctx, op);
    let (inputs, results) = op.signature(ctx);
    if let Some(visibility) = op.sym_visibility {
        p.text(" ").bytes(visibility.bytes(ctx));
    }
    p.text(" ").symbol_name(op.sym_name);
    p.signature(PrintedSignature { inputs, results, arg_attrs, res_attrs, body: Some(op.body), ..default() });
    p.attr_dict_with_keyword(&["sym_name", "function_type", "sym_visibility", "arg_attrs", "res_attrs"]);
    p.function_body(op.body);
}

/// A function type, which gives the types of the arguments and the results too.
static CALLEE_TYPE: Directive = Directive {
    name: "CalleeType",
    parse: |p, parsed, slots| {
        let ty = p.ty()?;
        let Some((inputs, results)) = ty.as_function(p.ctx) else { bail!("the callee must have a function type") };
        slots.iter().zip([&[ty], inputs, results]).for_each(|(&slot, types)| parsed.set_types(slot, types));
        Ok(())
    },
    print: |p, slots| _ = p.types(&p.slot_types(slots[0])),
};

fn constant_name(_: OpRef, _: usize) -> Option<String> {
    Some("f".into())
}

pub(crate) fn check_func(cx: &Verifier, op: Func) -> Result<()> {
    let Some((inputs, results)) = op.function_type.as_function(cx.ctx) else {
        bail!("`function_type` must be a function type, not `{}`", cx.show(op.function_type));
    };
    let is_public = op.sym_visibility.is_none_or(|visibility| visibility.is(cx.ctx, "public"));
    ensure!(!is_public || cx.body.entry(op.body).is_some(), "a function without a body must be `private`");
    check_function(cx, inputs, results)
}

fn returns_the_results(cx: &Verifier, op: Return) -> Result<()> {
    let func = cx.parent().and_then(OpRef::get::<Func>).unwrap_or_default();
    cx.check_types("the function's results", op.values, func.signature(cx.ctx).1)
}

fn function_named(cx: &Verifier, name: Name) -> Result<Func> {
    match cx.symbol(name).map(OpRef::get) {
        Some(Some(func)) => Ok(func),
        Some(None) => bail!("`@{}` is not a `func.func`", name.text(cx.ctx)),
        None => bail!("there is no function `@{}`", name.text(cx.ctx)),
    }
}

fn check_call(cx: &Verifier, arguments: &[Value], callee: Type) -> Result<()> {
    let (inputs, results) = callee.as_function(cx.ctx).unwrap_or_default();
    cx.check_types("the callee's arguments", arguments, inputs)?;
    ensure!(cx.op.result_types() == results, "the results differ from those of the callee, `{}`", cx.show(callee));
    Ok(())
}

fn call_suits_callee(cx: &Verifier, op: Call) -> Result<()> {
    check_call(cx, op.arguments, function_named(cx, op.callee)?.function_type)
}

fn call_suits_value(cx: &Verifier, op: CallIndirect) -> Result<()> {
    check_call(cx, op.arguments, cx.ty(op.callee))
}

fn constant_has_function_type(cx: &Verifier, op: Constant) -> Result<()> {
    let wanted = function_named(cx, op.value)?.function_type;
    ensure!(cx.result_type() == wanted, "the result must have the function's type, `{}`", cx.show(wanted));
    Ok(())
}
