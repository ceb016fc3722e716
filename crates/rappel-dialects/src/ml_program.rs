//! The `ml_program` dialect: a model's weights and state as globals, and the functions and graphs that use them.

#![allow(non_upper_case_globals)]

use rappel_core::prelude::fields::{Dictionaries, SymbolRef};
use rappel_core::prelude::*;

use crate::func;

/// The dialect's declarations.
pub static DIALECT: Dialect =
    Dialect { name: "ml_program", ops: &[OPS], types: &[TYPES], attributes: &[ATTRIBUTES], ..Dialect::EMPTY };

types! {
    /// Orders the ops of a graph.
    TokenType = "ml_program.token" {}
}

attributes! {
    /// The value of a global that is defined elsewhere.
    Extern = "ml_program.extern" {
        params { ty: Type }
        traits [Typed]
        alias "extern"
        syntax (parse_extern, print_extern)
    }
}

const Tokens: TypeRule = TypeRule::Exactly(|ctx| TokenType {}.intern(ctx));

ops! {
    /// A named value, such as a weight. A mutable one is state that lasts from call to call.
    Global = "ml_program.global" {
        attrs { sym_name: Name, ty as "type": Type, is_mutable: Unit, value: Option<Attr>, sym_visibility: Option<Name> }
        traits [Symbol]
        syntax (parse_global, print_global)
        verify constant_has_a_value
    }

    /// Gives the value that a global has now.
    GlobalLoad = "ml_program.global_load" {
        attrs { global: SymbolRef }
        results { result: Any }
        effects [Read]
        format "$global `:` type($result) attr-dict"
        result_name global_name
        verify_symbols check_load
    }

    /// Gives the value of a global that is not mutable.
    GlobalLoadConst = "ml_program.global_load_const" {
        attrs { global: SymbolRef }
        results { result: Any }
        traits [Pure]
        format "$global `:` type($result) attr-dict"
        result_name global_name
        verify_symbols check_constant_load
    }

    /// Gives a mutable global a new value.
    GlobalStore = "ml_program.global_store" {
        operands { value: Any }
        attrs { global: SymbolRef }
        effects [Read(value), Write]
        format "$global `=` $value `:` type($value) attr-dict"
        verify_symbols check_store
    }

    /// As `ml_program.global_load`, after the ops that gave these tokens.
    GlobalLoadGraph<'a> = "ml_program.global_load_graph" {
        operands { after[*]: Tokens }
        attrs { global: SymbolRef }
        results { result: Any, token: Tokens }
        effects [Read]
        format "$global `` custom<Ordering>($after) `:` type($result) attr-dict"
        directives [ORDERING]
        result_name graph_result_name
        verify_symbols check_load
    }

    /// As `ml_program.global_store`, after the ops that gave these tokens.
    GlobalStoreGraph<'a> = "ml_program.global_store_graph" {
        operands { value: Any, after[*]: Tokens }
        attrs { global: SymbolRef }
        results { token: Tokens }
        effects [Read(value), Write]
        format "$global `=` $value `` custom<Ordering>($after) `:` type($value) attr-dict"
        directives [ORDERING]
        verify_symbols check_store
    }

    /// A token that waits for nothing.
    Token = "ml_program.token" {
        results { token: Tokens }
        traits [Pure]
        format "attr-dict"
    }

    /// Defines a function or, without a body, declares one.
    Func = "ml_program.func" {
        attrs {
            sym_name: Name,
            function_type: Type,
            sym_visibility: Option<Name>,
            arg_attrs: Option<Dictionaries>,
            res_attrs: Option<Dictionaries>,
        }
        regions { body }
        traits [Function, Symbol, Isolated]
        syntax (func::parse_func, print_function)
        verify check_function
    }

    /// As `ml_program.func`, but only their operands order the ops within.
    Subgraph = "ml_program.subgraph" {
        attrs {
            sym_name: Name,
            function_type: Type,
            sym_visibility: Option<Name>,
            arg_attrs: Option<Dictionaries>,
            res_attrs: Option<Dictionaries>,
        }
        regions { body }
        traits [Function, Symbol, Isolated, Graph, SingleBlock]
        syntax (func::parse_func, print_function)
        verify check_function
    }

    /// Leaves an `ml_program.func` with these results.
    Return<'a> = "ml_program.return" {
        operands { values[*]: Any }
        traits [Terminator, Pure]
        parents ["ml_program.func"]
        format "attr-dict ($values^ `:` type($values))?"
        verify gives_the_results
    }

    /// Names the results of an `ml_program.subgraph`.
    Output<'a> = "ml_program.output" {
        operands { values[*]: Any }
        traits [Terminator, Pure]
        parents ["ml_program.subgraph"]
        format "attr-dict ($values^ `:` type($values))?"
        verify gives_the_results
    }
}

impl Func {
    /// The same function as a `func.func`.
    pub fn as_func(self) -> func::Func {
        let Self { sym_name, function_type, sym_visibility, arg_attrs, res_attrs, body } = self;
        func::Func { sym_name, function_type, sym_visibility, arg_attrs, res_attrs, body, no_inline: false }
    }
}

/// MLIR skips a type in angle brackets, which some front ends write.
fn parse_extern(p: &mut Parser) -> Result<Attr> {
    if p.at("<") {
        p.enclosed("<", ">", |p| if p.at(">") { Ok(Type::NONE) } else { p.ty() })?;
    }
    Ok(Extern { ty: Type::NONE }.intern(p.ctx))
}

fn print_extern(_: &mut Printer, _: Extern) {}

fn parse_global(p: &mut Parser, state: &mut OpState) -> Result<()> {
    let Some(visibility) = ["public", "private", "nested"].into_iter().find(|word| p.eat_keyword(word)) else {
        return Err(p.expected("`public`, `private` or `nested`"));
    };
    let (is_mutable, sym_name) = (p.eat_keyword("mutable"), p.symbol_name()?);
    let value = p.at("(").then(|| p.enclosed("(", ")", Parser::attr)).transpose()?;
    let global =
        Global { sym_name, ty: p.colon_type()?, is_mutable, value, sym_visibility: Some(p.ctx.name(visibility)) };
    state.fill(p.ctx, global);
    p.attr_dict(state)
}

fn print_global(p: &mut Printer, op: Global) {
    let visibility = op.sym_visibility.map_or(&b"public"[..], |word| word.bytes(p.ctx));
    p.text(" ").bytes(visibility).text(if op.is_mutable { " mutable " } else { " " }).symbol_name(op.sym_name);
    if let Some(value) = op.value {
        p.text("(").attr(value).text(")");
    }
    p.text(" : ").ty(op.ty).attr_dict(&["sym_name", "type", "is_mutable", "value", "sym_visibility"]);
}

/// `ordering(%a, %b -> !ml_program.token)`, with `()` for no tokens.
static ORDERING: Directive = Directive {
    name: "Ordering",
    parse: |p, parsed, slots| {
        p.expect_keyword("ordering")?;
        p.enclosed("(", ")", |p| {
            let tokens = if p.eat("(") { p.expect(")").map(|()| default())? } else { p.operands()? };
            parsed.set_uses(slots[0], &tokens);
            p.expect("->")?;
            ensure!(p.ty()?.is::<TokenType>(p.ctx), "the order is given by a `!ml_program.token`");
            Ok(())
        })
    },
    print: |p, slots| {
        let tokens = p.slot_values(slots[0]);
        p.text(" ordering(").values(tokens).text(if tokens.is_empty() { "()" } else { "" });
        p.text(" -> !ml_program.token)");
    },
};

fn global_name(op: OpRef, _: usize) -> Option<String> {
    let AttrKind::SymbolRef { root, nested } = op.attr("global")?.kind(op.ctx) else { return None };
    Some(nested.last().unwrap_or(&root).text(op.ctx).into())
}

fn graph_result_name(_: OpRef, index: usize) -> Option<String> {
    Some(["result", "produceToken"][index].into())
}

fn constant_has_a_value(_: &Verifier, op: Global) -> Result<()> {
    ensure!(op.is_mutable || op.value.is_some(), "a global that is not mutable must have a value");
    Ok(())
}

/// The global that the op names, which must have the type `ty`.
fn global_of_type(cx: &Verifier, ty: Type) -> Result<Global> {
    let reference = cx.op.attr("global").unwrap_or(Attr::UNIT);
    let Some(global) = cx.resolve(reference).and_then(OpRef::get::<Global>) else {
        bail!("there is no `ml_program.global` named `{}`", cx.show(reference));
    };
    ensure!(global.ty == ty, "the global has the type `{}`, not `{}`", cx.show(global.ty), cx.show(ty));
    Ok(global)
}

fn check_load(cx: &Verifier, _: ()) -> Result<()> {
    global_of_type(cx, cx.result_type()).map(drop)
}

fn check_constant_load(cx: &Verifier, _: ()) -> Result<()> {
    ensure!(!global_of_type(cx, cx.result_type())?.is_mutable, "the global is mutable, so it is no constant");
    Ok(())
}

fn check_store(cx: &Verifier, _: ()) -> Result<()> {
    ensure!(global_of_type(cx, cx.ty(cx.op.operands()[0]))?.is_mutable, "the global is not mutable");
    Ok(())
}

fn print_function(p: &mut Printer, op: Func) {
    func::print_func(p, op.as_func());
}

fn check_function(cx: &Verifier, op: Func) -> Result<()> {
    func::check_func(cx, op.as_func())
}

fn gives_the_results(cx: &Verifier, op: Return) -> Result<()> {
    let function = cx.parent().map(OpRef::view::<Func>).unwrap_or_default();
    cx.check_types("the function's results", op.values, function.as_func().signature(cx.ctx).1)
}
