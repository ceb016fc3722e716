//! The order of the checks, and those that hold for any op: terminators, branches, dominance, unique symbols.

use super::Verifier;
use crate::declare::Trait;
use crate::diagnostic::{Error, Result};
use crate::ir::{Block, Body, Dominance, Loc, Module, OpRef, Region, Symbols, Value, ValueDef};
use crate::{bail, ensure};

/// Scratch that can be reused from one body to the next.
#[derive(Default)]
pub struct Walker {
    dominance: Dominance,
    /// By value: whether the walk has passed its definition.
    is_defined: Vec<bool>,
    /// By region, while the walk is within it.
    open: Vec<Option<OpenRegion>>,
    isolation: u32,
    /// As in MLIR, these two kinds yield to the other errors of an item.
    dominance_error: Option<Error>,
    symbol_error: Option<Error>,
    /// The errors of the items so far, in the symbol tables that the walk is within.
    item_errors: Vec<Error>,
    /// Whether the outermost op has passed its own checks, on which those of the ops within it rely.
    pub(super) has_passed_the_root: bool,
}

#[derive(Clone, Copy)]
struct OpenRegion {
    block: Block,
    isolation: u32,
    is_graph: bool,
}

impl Walker {
    /// Checks one item of a module, in a body of its own.
    pub fn verify_item(&mut self, symbols: &Symbols, item: OpRef) -> Result<()> {
        self.run(symbols, item, None)
    }

    /// `module` is given if `root` is its module op.
    pub(super) fn run(&mut self, symbols: &Symbols, root: OpRef, module: Option<&Module>) -> Result<()> {
        self.is_defined.clear();
        self.is_defined.resize(root.body.value_count(), false);
        self.open.clear();
        self.open.resize(root.body.region_count(), None);
        (self.isolation, self.dominance_error, self.symbol_error) = (0, None, None);
        let marks = &std::cell::OnceCell::new();
        let outer = module.is_none().then(|| symbols.root());
        self.op(
            &Verifier { ctx: root.ctx, body: root.body, op: root, outer, symbols, table: symbols.root().id, marks },
            module,
        )?;
        self.deferred_error().map_or(Ok(()), Err)
    }

    fn deferred_error(&mut self) -> Option<Error> {
        self.symbol_error.take().or(self.dominance_error.take())
    }

    /// Checks a symbol. The others of its table do not rely on it, so its error is kept for later.
    #[inline(never)]
    fn item(&mut self, cx: &Verifier, module: Option<&Module>) {
        let outer = (self.isolation, self.dominance_error.take(), self.symbol_error.take());
        let error = self.op(cx, module).err().or_else(|| self.deferred_error());
        self.item_errors.extend(error);
        (self.isolation, self.dominance_error, self.symbol_error) = outer;
    }

    fn op(&mut self, cx: &Verifier, module: Option<&Module>) -> Result<()> {
        let (op, def) = (cx.op, cx.op.def());
        let blame = |error| op.blame(error);
        for &entry in op.discardable_attrs() {
            let dialect =
                cx.ctx.dialect_of(entry.name.bytes(cx.ctx)).filter(|_| entry.name.bytes(cx.ctx).contains(&b'.'));
            dialect
                .and_then(|dialect| dialect.verify_attribute)
                .map_or(Ok(()), |verify| verify(cx, entry))
                .map_err(blame)?;
        }
        cx.check_declaration().map_err(blame)?;
        def.verify.map_or(Ok(()), |verify| verify(cx)).map_err(blame)?;
        if (def.verify_symbols.is_some() || def.meaning.callee.is_some()) && self.symbol_error.is_none() {
            let outcome = def.verify_symbols.map_or_else(|| cx.check_callee(), |verify| verify(cx));
            self.symbol_error = outcome.map_err(blame).err();
        }
        if !op.regions().is_empty() {
            self.regions(cx, module).map_err(blame)?;
            if def.verify_regions.is_none() {
                return cx.check_flow().map_err(blame);
            }
        }
        def.verify_regions.map_or(Ok(()), |verify| verify(cx)).map_err(blame)
    }

    #[inline(never)]
    fn regions(&mut self, cx: &Verifier, module: Option<&Module>) -> Result<()> {
        let op = cx.op;
        let own_symbols = (op.has(Trait::SymbolTable) && !cx.symbols.covers(op)).then(|| Symbols::new(op));
        let symbols = own_symbols.as_ref().unwrap_or(cx.symbols);
        let inner = Verifier { symbols, table: if op.has(Trait::SymbolTable) { op.id } else { cx.table }, ..*cx };
        let earlier_errors = self.item_errors.len();
        self.has_passed_the_root = true;
        self.isolation += u32::from(op.has(Trait::Isolated));
        let outcome = op.regions().iter().try_for_each(|&region| self.region(&inner, region, module));
        self.isolation -= u32::from(op.has(Trait::Isolated));
        if !op.has(Trait::SymbolTable) {
            return outcome;
        }
        for symbol in op.children() {
            let Some(name) = symbol.symbol_name() else { continue };
            if let Some(first) = symbols.get_in(op.id, name).filter(|first| first.id != symbol.id) {
                let error = Error::new(format_args!("the symbol `@{}` is defined twice", name.text(cx.ctx)));
                self.item_errors.push(error.at(symbol.loc()).note(first.loc(), "it is first defined here"));
            }
        }
        Error::all(self.item_errors.drain(earlier_errors..).chain(outcome.err()))
    }

    fn region(&mut self, owner: &Verifier, region: Region, module: Option<&Module>) -> Result<()> {
        let body = owner.body;
        let Some(entry) = body.entry(region) else { return Ok(()) };
        let is_single = body.next_block(entry).is_none();
        let is_table = owner.op.has(Trait::SymbolTable);
        let is_free_form = |wanted| is_single && (owner.op.has(wanted) || !owner.op.is_registered());
        if !is_single {
            self.dominance.add_region(body, region);
        }
        for block in body.blocks(region) {
            ensure!(
                !body.block_successors(block).contains(&entry),
                "a branch cannot go to the first block of a region"
            );
        }
        for block in body.blocks(region) {
            self.open[region.index()] =
                Some(OpenRegion { block, isolation: self.isolation, is_graph: is_free_form(Trait::Graph) });
            body.arguments(block).iter().for_each(|argument| self.is_defined[argument.index()] = true);
            let is_reachable = is_single || self.dominance.is_reachable(block);
            for id in body.ops(block).filter(|&id| !module.is_some_and(|module| module.is_stub(id))) {
                let op = owner.op.at(id);
                for (index, &value) in op.operands().iter().enumerate() {
                    if !self.is_defined[value.index()] || body.defining_block(value) != Some(block) {
                        self.check_use(op, index, value, is_reachable)?;
                    }
                }
                if !op.def().successors.is_empty() && !op.successors().is_empty() && body.next_op(id).is_some() {
                    return Err(op.error("an op that branches must be the last of its block"));
                }
                if is_table && (op.has(Trait::Symbol) || op.has(Trait::SymbolTable)) {
                    self.item(&Verifier { op, ..*owner }, module);
                } else {
                    self.op(&Verifier { op, ..*owner }, module)?;
                }
                body.results(id).for_each(|result| self.is_defined[result.index()] = true);
            }
            match body.last_op(block).map(|last| owner.op.at(last)) {
                _ if is_free_form(Trait::NoTerminator) => {}
                None => bail!("a block is empty, but it needs at least a terminator"),
                Some(last) if last.is_registered() && !last.has(Trait::Terminator) => {
                    return Err(last.error("this op ends its block, but it is not a terminator"));
                }
                Some(_) => {}
            }
        }
        self.open[region.index()] = None;
        Ok(())
    }

    fn check_use(&mut self, user: OpRef, index: usize, value: Value, is_reachable: bool) -> Result<()> {
        let body = user.body;
        let home = body.defining_block(value);
        let open = home.and_then(|block| self.open[body.region_of(block)?.index()]);
        let dominates = match home.zip(open) {
            Some((_, open)) if open.isolation != self.isolation => {
                return Err(misuse(user, index, value, "comes from outside an op whose regions are isolated"));
            }
            Some((home, open)) if home == open.block => open.is_graph || self.is_defined[value.index()],
            Some((home, open)) => self.dominance.dominates(home, open.block),
            None => false,
        };
        if !dominates && (is_reachable || open.is_none()) && self.dominance_error.is_none() {
            self.dominance_error = Some(misuse(user, index, value, "is not defined on every path that leads here"));
        }
        Ok(())
    }
}

#[cold]
fn misuse(user: OpRef, index: usize, value: Value, problem: &str) -> Error {
    user.error(format_args!("operand #{index} {problem}")).note(definition_loc(user.body, value), "it is defined here")
}

fn definition_loc(body: &Body, value: Value) -> Loc {
    match body.value_def(value) {
        ValueDef::Result(op) => body.loc(op),
        ValueDef::Argument(block) => body
            .arguments(block)
            .iter()
            .position(|&other| other == value)
            .map_or(Loc::UNKNOWN, |index| body.argument_locs(block)[index]),
        ValueDef::Placeholder => Loc::UNKNOWN,
    }
}
