//! Removing the private symbols that nothing refers to.

use rappel_core::prelude::*;

use crate::facts::{for_each_reference, is_private};

/// Keeps what is not a private symbol, and all that it refers to. The module's functions must be parsed.
pub fn symbol_dce(ctx: &Context, module: &mut Module) {
    let mut marker = Marker { symbols: module.symbols(ctx), live: default(), pending: default(), seen: default() };
    let mut candidates = Vec::new();
    marker.mark(module.op);
    while let Some(id) = marker.pending.pop() {
        let op = module.whole(ctx, id);
        let table = module.top.parent_op(id).unwrap_or(id);
        if !op.has(Trait::SymbolTable) {
            marker.mark_references(op, table);
            op.regions().iter().flat_map(|&region| op.body.blocks(region)).for_each(|block| {
                op.body.walk(block, &mut |inner| marker.mark_references(op.at(inner), table));
            });
            continue;
        }
        // A table's own attributes may name a symbol beside it or within it.
        [table, id].into_iter().for_each(|table| marker.mark_references(op, table));
        for child in op.children() {
            if child.has(Trait::Symbol) && is_private(child) && child.result_types().is_empty() {
                candidates.push(child.id)
            } else {
                marker.mark(child.id)
            }
        }
    }
    candidates.retain(|op| !marker.live.contains(op));
    candidates.into_iter().for_each(|op| module.top.unlink(op));
}

struct Marker<'a> {
    symbols: Symbols<'a>,
    live: HashSet<Op>,
    pending: Vec<Op>,
    /// The attributes that have been searched, each with the table that its references were looked up in.
    seen: HashSet<(Op, Attr)>,
}

impl Marker<'_> {
    fn mark(&mut self, symbol: Op) {
        if self.live.insert(symbol) {
            self.pending.push(symbol);
        }
    }

    fn mark_references(&mut self, op: OpRef, table: Op) {
        let Self { symbols, live, pending, seen } = self;
        for_each_reference(op, &mut |attr| seen.insert((table, attr)), &mut |root, nested| {
            let mut within = table;
            for &name in [root].iter().chain(nested) {
                let Some(symbol) = symbols.get_in(within, name) else { break };
                pending.extend(live.insert(symbol.id).then_some(symbol.id));
                within = symbol.id;
            }
        });
    }
}
