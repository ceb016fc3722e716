//! Buffers that last as long as the program.

#![allow(non_upper_case_globals)]

use rappel_core::prelude::fields::SymbolName;
use rappel_core::prelude::*;

use super::{check_alignment, ranked};

const StaticMemRef: TypeRule = TypeRule::Is("a memref of static shape", is_static_memref);

ops! {
    /// Defines a named buffer or, without an initial value, declares one.
    Global = "memref.global" {
        attrs {
            sym_name: Name,
            sym_visibility: Option<Name>,
            ty as "type": Type,
            initial_value: Option<Attr>,
            constant: Unit,
            alignment: Option<i64>,
        }
        traits [Symbol]
        syntax (parse_global, print_global)
        verify check_global
    }

    /// Gives the buffer of a `memref.global`.
    GetGlobal = "memref.get_global" {
        attrs { name: SymbolName }
        results { result: StaticMemRef }
        traits [Pure]
        format "$name `:` type($result) attr-dict"
        verify_symbols names_a_global
    }
}

fn is_static_memref(ctx: &Context, ty: Type) -> bool {
    ty.as_memref(ctx).is_some_and(|memref| memref.has_static_shape())
}

fn check_type(ctx: &Context, ty: Type) -> Result<()> {
    ensure!(is_static_memref(ctx, ty), "a global must be a memref of static shape, not `{}`", ctx.show(ty));
    Ok(())
}

fn parse_global(p: &mut Parser, state: &mut OpState) -> Result<()> {
    let ctx = p.ctx;
    let sym_visibility = p.at("\"").then(|| p.string()).transpose()?;
    let (constant, sym_name, ty) = (p.eat_keyword("constant"), p.symbol_name()?, p.colon_type()?);
    check_type(ctx, ty)?;
    let initial_value = match p.eat("=") {
        false => None,
        true if p.eat_keyword("uninitialized") => Some(Attr::UNIT),
        true => {
            let memref = ranked(ctx, ty);
            ensure!(!memref.element.is_memref(ctx), "a global of memrefs cannot have an initial value");
            let value = p.attr_of_type(ctx.tensor_type(memref.shape, memref.element))?;
            ensure!(value.is_elements(ctx), "the initial value must be `uninitialized` or elements such as `dense<…>`");
            Some(value)
        }
    };
    state.fill(ctx, Global { sym_name, sym_visibility, ty, initial_value, constant, alignment: None });
    p.attr_dict(state)
}

fn print_global(p: &mut Printer, op: Global) {
    if let Some(visibility) = op.sym_visibility {
        p.text(" ").attr(visibility.into());
    }
    p.text(if op.constant { " constant " } else { " " }).symbol_name(op.sym_name).text(" : ").ty(op.ty);
    match op.initial_value {
        Some(Attr::UNIT) => p.text(" = uninitialized"),
        Some(value) => p.text(" = ").attr_without_type(value),
        None => p,
    }
    .attr_dict(&["sym_name", "sym_visibility", "type", "initial_value", "constant"]);
}

fn check_global(cx: &Verifier, op: Global) -> Result<()> {
    let ctx = cx.ctx;
    check_type(ctx, op.ty)?;
    check_alignment(op.alignment)?;
    let Some(value) = op.initial_value.filter(|&value| value != Attr::UNIT) else { return Ok(()) };
    let Some(ty) = value.ty(ctx).filter(|_| value.is_elements(ctx)) else {
        bail!("the initial value must be `unit` or elements such as `dense<…>`");
    };
    let fits = ty.element(ctx) == op.ty.element(ctx) && ty.shape(ctx) == op.ty.shape(ctx);
    ensure!(fits, "an initial value of type `{}` does not fit `{}`", cx.show(ty), cx.show(op.ty));
    Ok(())
}

fn names_a_global(cx: &Verifier, op: GetGlobal) -> Result<()> {
    let Some(global) = cx.symbol(op.name).and_then(OpRef::get::<Global>) else {
        bail!("there is no `memref.global` named `@{}`", op.name.text(cx.ctx));
    };
    ensure!(global.ty == cx.result_type(), "the result must have the global's type, `{}`", cx.show(global.ty));
    Ok(())
}
