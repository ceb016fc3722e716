//! The `builtin` dialect's ops.

use crate::declare::{Arity, AttrField, Group, TypeGroup};
use crate::prelude::*;

/// The dialect's declarations.
pub static DIALECT: Dialect = Dialect { name: "builtin", ops: &[OPS], ..Dialect::EMPTY };

ops! {
    /// A named or nameless container of symbols.
    ModuleOp = "builtin.module" {
        attrs { sym_name: Option<Name>, sym_visibility: Option<Name> }
        regions { body }
        traits [Root, Isolated, Symbol, SymbolTable, NoTerminator, Graph, SingleBlock, NoRegionArguments, AffineScope]
        default_dialect "builtin"
        format "(custom<Symbol>($sym_name)^)? attr-dict-with-keyword $body"
        verify attributes_have_prefixes
    }

    /// Stands for a conversion between types that a later step is expected to remove.
    UnrealizedCast<'a> = "builtin.unrealized_conversion_cast" {
        operands { inputs[*]: Any }
        results { outputs[*]: Any }
        traits [Pure]
        format "($inputs^ `:` type($inputs))? `to` type($outputs) attr-dict"
        verify gives_something
    }
}

/// Any op of a dialect that is not registered. Its slots hold its name and its properties.
pub static UNREGISTERED: OpDef = {
    static CACHE: crate::declare::OpCache = crate::declare::OpCache::new();
    const ANY_TYPES: &[TypeGroup] = &[TypeGroup { name: "values", arity: Arity::Many, rule: Any }];
    const ANY: &[Group] = &[Group { name: "parts", arity: Arity::Many, operands: None }];
    const SLOTS: &[AttrField] = &[AttrField::of::<Name>(" name"), AttrField::of::<Option<Attr>>(" properties")];
    let mut def = OpDef::named("unregistered", &CACHE);
    (def.operands, def.results, def.regions, def.successors, def.attrs) = (ANY_TYPES, ANY_TYPES, ANY, ANY, SLOTS);
    def.finish()
};

fn attributes_have_prefixes(cx: &Verifier, op: ModuleOp) -> Result<()> {
    ensure!(cx.body.entry(op.body).is_some(), "the body must have a block");
    for entry in cx.op.discardable_attrs() {
        let name = entry.name.text(cx.ctx);
        ensure!(name.contains('.'), "the attribute `{name}` needs a dialect prefix, such as `my.{name}`");
    }
    Ok(())
}

fn gives_something(cx: &Verifier, _: UnrealizedCast) -> Result<()> {
    ensure!(!cx.op.result_types().is_empty(), "a cast must have at least one result");
    Ok(())
}
