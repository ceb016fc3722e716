//! Finding ops by their symbol names.

use std::sync::Mutex;

use super::{Attr, AttrKind, Body, HashMap, HashSet, Module, Name, Op, OpRef};
use crate::declare::Trait;
use crate::diagnostic::Result;

/// The symbols of one symbol table, and of the tables directly within it, and so on down.
///
/// A function that is found here may be only a stub: see [`Module`].
pub struct Symbols<'a> {
    root: OpRef<'a>,
    /// Where the stubs' functions are.
    pub(super) module: Option<&'a Module>,
    tables: HashSet<Op>,
    symbols: HashMap<(Op, Name), Op>,
    /// Those of the symbols that [`Verifier::has_label`](crate::verify::Verifier::has_label) was asked about.
    pub(crate) labels: Mutex<HashMap<(Op, Name), HashSet<Attr>>>,
}

impl<'a> Symbols<'a> {
    /// Where a name is defined twice, the first counts.
    pub fn new(root: OpRef<'a>) -> Self {
        let mut index =
            Self { root, module: None, tables: HashSet::new(), symbols: HashMap::new(), labels: Mutex::default() };
        let mut pending = vec![root];
        while let Some(table) = pending.pop() {
            index.tables.insert(table.id);
            for op in table.children() {
                if let Some(name) = op.symbol_name() {
                    index.symbols.entry((table.id, name)).or_insert(op.id);
                }
                if op.has(Trait::SymbolTable) {
                    pending.push(op);
                }
            }
        }
        index
    }

    /// The symbols of a changed copy of the module's top body, whose ops have the same ids.
    pub fn within(&self, top: &'a Body) -> Self {
        Self { module: self.module, ..Self::new(top.op(self.root.ctx, self.root.id)) }
    }

    /// The module op.
    pub fn root(&self) -> OpRef<'a> {
        self.root
    }

    pub(crate) fn covers(&self, table: OpRef) -> bool {
        std::ptr::eq(table.body, self.root.body) && self.tables.contains(&table.id)
    }

    /// A symbol of the outermost table.
    pub fn get(&self, name: Name) -> Option<OpRef<'a>> {
        self.get_in(self.root.id, name)
    }

    /// A symbol directly within `table`.
    pub fn get_in(&self, table: Op, name: Name) -> Option<OpRef<'a>> {
        self.symbols.get(&(table, name)).map(|&id| self.root.at(id))
    }

    /// A symbol that was found here, with all that it holds. It may not have been verified, and may fail to parse.
    pub fn whole(&self, symbol: OpRef<'a>) -> Result<OpRef<'a>> {
        let module = self.module.filter(|module| module.is_stub(symbol.id));
        module.map_or(Ok(symbol), |module| module.parsed(symbol.ctx, symbol.id, &mut Body::default()))
    }

    /// What a symbol reference names, seen from within `table`.
    pub fn resolve_in(&self, table: Op, reference: Attr) -> Option<OpRef<'a>> {
        let AttrKind::SymbolRef { root, nested } = reference.kind(self.root.ctx) else { return None };
        nested.iter().try_fold(self.get_in(table, root)?, |table, &name| self.get_in(table.id, name))
    }

    /// The op that a reference such as `@outer::@inner` names.
    pub fn resolve(&self, reference: Attr) -> Option<OpRef<'a>> {
        self.resolve_in(self.root.id, reference)
    }
}
