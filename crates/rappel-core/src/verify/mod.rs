//! The verifier: one walk that checks each op, and that each use is dominated by its definition.

mod declared;
mod functions;
mod meaning;
mod structure;
mod walk;

use std::cell::{Cell, OnceCell};

use rayon::prelude::*;

pub use functions::check_function;
pub use structure::{check_body_structure, check_structure};
pub use walk::Walker;

use crate::diagnostic::{Error, Result};
use crate::ensure;
use crate::ir::{Attr, Body, Context, Module, Name, Op, OpRef, Symbols, Type, Value};
use crate::text::Shown;

/// Checks a module, and gives the first error of each item that has one. Functions that are unread are parsed for
/// it, each just before it is checked, and [`Module::parse_functions`] does not parse them again.
pub fn verify_module(ctx: &Context, module: &Module) -> Result<()> {
    let (symbols, mut walker) = (module.symbols(ctx), Walker::default());
    let top = walker.run(&symbols, module.root(ctx), Some(module));
    if !walker.has_passed_the_root {
        return top;
    }
    let stubs = module.items().into_par_iter().filter(|&item| module.is_stub(item));
    let verify =
        |(walker, scratch): &mut (Walker, Body), stub| walker.verify_item(&symbols, module.parsed(ctx, stub, scratch)?);
    let errors: Vec<_> = stubs.map_init(Default::default, verify).filter_map(Result::err).collect();
    Error::all(top.err().into_iter().chain(errors))
}

/// Checks all of a module but its detached functions, which are for [`Walker::verify_item`].
pub fn verify_top(ctx: &Context, module: &Module, symbols: &Symbols) -> Result<()> {
    Walker::default().run(symbols, module.root(ctx), Some(module))
}

/// What an op's own checks are given. An error without a place is put at the op, under its name.
#[derive(Clone, Copy)]
#[allow(missing_docs)]
pub struct Verifier<'a> {
    pub ctx: &'a Context,
    pub body: &'a Body,
    pub op: OpRef<'a>,
    /// The module op, if `body` holds just one of its items.
    outer: Option<OpRef<'a>>,
    symbols: &'a Symbols<'a>,
    /// The nearest symbol table around the op.
    table: Op,
    marks: &'a OnceCell<Box<[Cell<u8>]>>,
}

impl<'a> Verifier<'a> {
    /// The value's type.
    #[inline]
    pub fn ty(&self, value: Value) -> Type {
        self.body.ty(value)
    }

    /// The type of the first result.
    #[inline]
    pub fn result_type(&self) -> Type {
        self.op.result_types()[0]
    }

    /// A byte that starts at zero and lasts while this body is checked, so that a check which follows values back
    /// to their definitions need follow each only once. The rules for affine dimensions and symbols use it.
    #[inline]
    pub fn mark(&self, value: Value) -> &'a Cell<u8> {
        &self.marks.get_or_init(|| vec![Cell::new(0); self.body.value_count()].into())[value.index()]
    }

    /// As [`Context::show`].
    pub fn show(&self, type_or_attr: impl Into<Attr>) -> Shown<'a> {
        self.ctx.show(type_or_attr)
    }

    /// The op that holds this one. It may belong to another body.
    pub fn parent(&self) -> Option<OpRef<'a>> {
        self.op.parent().or(self.outer)
    }

    /// The ops around this one, from the inside out. They have passed their own `verify`.
    pub fn ancestors(&self) -> impl Iterator<Item = OpRef<'a>> {
        std::iter::successors(self.op.parent(), |op| op.parent()).chain(self.outer)
    }

    /// A symbol of the nearest table. It may belong to another body, and may not have been verified.
    pub fn symbol(&self, name: Name) -> Option<OpRef<'a>> {
        self.symbols.get_in(self.table, name)
    }

    /// As [`Verifier::symbol`], with a function's body. It fails if that cannot be parsed.
    pub fn whole_symbol(&self, name: Name) -> Result<Option<OpRef<'a>>> {
        self.symbol(name).map(|symbol| self.symbols.whole(symbol)).transpose()
    }

    /// Whether a symbol holds `label`, such as the tag of a block. `find` gives all its labels, and runs only once.
    pub fn has_label(&self, name: Name, label: Attr, find: impl FnOnce() -> crate::ir::HashSet<Attr>) -> bool {
        let mut labels = self.symbols.labels.lock().unwrap_or_else(std::sync::PoisonError::into_inner);
        labels.entry((self.table, name)).or_insert_with(find).contains(&label)
    }

    /// As [`Verifier::symbol`], for a reference that may be nested.
    pub fn resolve(&self, reference: Attr) -> Option<OpRef<'a>> {
        self.symbols.resolve_in(self.table, reference)
    }

    /// Checks that the values have just these types. `what` is a plural, such as "the arguments".
    pub fn check_types(&self, what: impl std::fmt::Display, values: &[Value], wanted: &[Type]) -> Result<()> {
        check_count(&what, values.len(), wanted.len())?;
        for (index, (&value, &ty)) in values.iter().zip(wanted).enumerate() {
            ensure!(
                self.ty(value) == ty,
                "of {what}, #{index} must be `{}`, but it is `{}`",
                self.show(ty),
                self.show(self.ty(value))
            );
        }
        Ok(())
    }
}

#[inline]
fn check_count(what: impl std::fmt::Display, found: usize, wanted: usize) -> Result<()> {
    let (noun, verb) = (if wanted == 1 { "value" } else { "values" }, if found == 1 { "is" } else { "are" });
    ensure!(found == wanted, "{what} must be {wanted} {noun}, but there {verb} {found}");
    Ok(())
}
