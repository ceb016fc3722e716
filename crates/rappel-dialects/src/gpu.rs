//! The `gpu` dialect: modules of code for a device. Launching that code is left to the host's driver calls.

use rappel_core::prelude::*;

/// The dialect's declarations.
pub static DIALECT: Dialect = Dialect {
    name: "gpu",
    ops: &[OPS],
    attributes: &[&[AddressSpace::ATTRIBUTE]],
    is_partial: true,
    verify_attribute: Some(check_attribute),
    ..Dialect::EMPTY
};

enums! {
    /// Which threads share a buffer: all, those of one block, or none.
    AddressSpace: "gpu.address_space" { Global = 1 "global", Workgroup = 2 "workgroup", Private = 3 "private" }
}

ops! {
    /// Code for a device, which is left out of the host's IR and compiled on its own.
    ModuleOp<'a> = "gpu.module" {
        attrs { sym_name: Name, targets: Option<&'a [Attr]> }
        regions { body }
        traits [Isolated, Symbol, SymbolTable, NoTerminator, Graph, SingleBlock, NoRegionArguments]
        format "custom<Symbol>($sym_name) ($targets^)? attr-dict-with-keyword $body"
        verify check_module
    }
}

fn check_module(cx: &Verifier, op: ModuleOp) -> Result<()> {
    ensure!(cx.body.entry(op.body).is_some(), "the body must have a block");
    let Some(targets) = op.targets else { return Ok(()) };
    ensure!(!targets.is_empty(), "the list of targets cannot be empty");
    for &target in targets {
        let shown = cx.show(target).to_string();
        ensure!(shown.starts_with('#'), "`{shown}` is not a target, such as `#nvvm.target`");
    }
    Ok(())
}

fn check_attribute(cx: &Verifier, NamedAttr { name, value }: NamedAttr) -> Result<()> {
    let is_misplaced = name.is(cx.ctx, "gpu.container_module") && value == Attr::UNIT && !cx.op.has(Trait::Root);
    ensure!(!is_misplaced, "`gpu.container_module` belongs on the host's module");
    Ok(())
}
