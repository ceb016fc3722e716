//! What describes a module as a whole: constructors, comdats, flags and options for the linker.

use rappel_core::prelude::*;

use super::attributes::{ModuleFlag, ZeroAttr};
use super::enums::ComdatKind;
use super::functions::Func;

ops! {
    /// Lists the functions that run before `main`.
    GlobalCtors<'a> = "llvm.mlir.global_ctors" {
        attrs { functions as "ctors": &'a [Attr], priorities: &'a [Attr], data: &'a [Attr] }
        format "`ctors` `=` $functions `,` `priorities` `=` $priorities `,` `data` `=` $data attr-dict"
        verify lists_agree
        verify_symbols lists_name_symbols
    }

    /// Lists the functions that run after `main`.
    GlobalDtors<'a> = "llvm.mlir.global_dtors" {
        attrs { functions as "dtors": &'a [Attr], priorities: &'a [Attr], data: &'a [Attr] }
        format "`dtors` `=` $functions `,` `priorities` `=` $priorities `,` `data` `=` $data attr-dict"
        verify lists_agree
        verify_symbols lists_name_symbols
    }

    /// Holds the module's comdat selectors.
    Comdat = "llvm.comdat" {
        attrs { sym_name: Name }
        regions { body }
        traits [Symbol, SymbolTable, SingleBlock, NoTerminator, NoRegionArguments]
        format "custom<Symbol>($sym_name) $body attr-dict"
        verify_regions holds_selectors
    }

    /// Names a group of sections, of which the linker keeps one copy.
    ComdatSelector = "llvm.comdat_selector" {
        attrs { sym_name: Name, kind as "comdat": ComdatKind }
        traits [Symbol]
        format "custom<Symbol>($sym_name) $kind attr-dict"
    }

    /// Leaves options for the linker in the object file.
    LinkerOptions<'a> = "llvm.linker_options" {
        attrs { options: &'a [Attr] }
        format "$options attr-dict"
        verify options_are_strings
    }

    /// Sets flags on the module.
    ModuleFlags<'a> = "llvm.module_flags" {
        attrs { flags: &'a [Attr] }
        format "$flags attr-dict"
        verify lists_flags
    }
}

pub(super) fn check_module_level(cx: &Verifier) -> Result<()> {
    let is_in_module = cx.parent().is_none_or(|parent| parent.has(Trait::SymbolTable) && parent.has(Trait::Isolated));
    ensure!(is_in_module, "this op must be directly within a module");
    Ok(())
}

pub(super) fn check_comdat(cx: &Verifier, reference: Option<Attr>) -> Result<()> {
    match reference.filter(|&reference| !cx.resolve(reference).is_some_and(OpRef::is::<ComdatSelector>)) {
        Some(reference) => bail!("there is no comdat selector `{}`", cx.show(reference)),
        None => Ok(()),
    }
}

fn lists_agree(cx: &Verifier, GlobalCtors { functions, priorities, data }: GlobalCtors) -> Result<()> {
    let (ctx, is_symbol) = (cx.ctx, |item: &Attr| item.as_flat_symbol(cx.ctx).is_some());
    ensure!(functions.iter().all(is_symbol), "each function must be a symbol such as `@name`");
    let is_priority = |item: &Attr| item.is_integer(ctx) && item.ty(ctx) == Some(Type::I32);
    ensure!(priorities.iter().all(is_priority), "each priority must be an `i32`");
    let agree = priorities.len() == functions.len() && data.len() == functions.len();
    ensure!(agree, "each of the {} functions needs one entry in `priorities` and one in `data`", functions.len());
    ensure!(
        data.iter().all(|item| is_symbol(item) || item.is::<ZeroAttr>(ctx)),
        "`data` holds symbols or `#llvm.zero`"
    );
    Ok(())
}

fn lists_name_symbols(cx: &Verifier, op: GlobalCtors) -> Result<()> {
    for name in op.functions.iter().filter_map(|function| function.as_flat_symbol(cx.ctx)) {
        let is_defined = cx.symbol(name).is_some_and(|op| op.is::<Func>() && op.body.entry(op.regions()[0]).is_some());
        ensure!(is_defined, "`@{}` must be an `llvm.func` with a body", name.text(cx.ctx));
    }
    Ok(())
}

fn holds_selectors(cx: &Verifier, op: Comdat) -> Result<()> {
    ensure!(cx.body.entry(op.body).is_some(), "the region must have one block");
    match cx.op.children().find(|op| !op.is::<ComdatSelector>()) {
        Some(op) => Err(op.error("an `llvm.comdat` holds only `llvm.comdat_selector`")),
        None => Ok(()),
    }
}

fn options_are_strings(cx: &Verifier, op: LinkerOptions) -> Result<()> {
    ensure!(op.options.iter().all(|option| option.as_string().is_some()), "each option must be a string");
    check_module_level(cx)
}

fn lists_flags(cx: &Verifier, op: ModuleFlags) -> Result<()> {
    ensure!(op.flags.iter().all(|flag| flag.is::<ModuleFlag>(cx.ctx)), "each flag must be a `#llvm.mlir.module_flag`");
    check_module_level(cx)
}
