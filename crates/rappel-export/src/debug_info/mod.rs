//! Debug information.
//!
//! While functions are exported, each location is written at once, and each `#llvm.di_*` attribute that they name
//! is only noted as a root. [`define_nodes`] converts what the roots reach when all functions are done.

mod expression;
mod graph;
mod locations;
mod nodes;
mod rules;

use rappel_core::prelude::*;
use rappel_dialects::llvm::intrinsics::{DbgDeclare, DbgLabel, DbgValue};
use rappel_dialects::llvm::{self, debug_info as di};

use self::graph::User;
pub(crate) use self::graph::{Root, define_nodes};
pub(crate) use self::locations::{Converter, State};
use crate::{Export, Hooks, ll};

pub(crate) fn register(hooks: &mut Hooks) {
    hooks.add(|cx: &mut Export, op: DbgDeclare| {
        describe(cx, ll::RecordKind::Declare, op.value, op.variable, op.expression)
    });
    hooks
        .add(|cx: &mut Export, op: DbgValue| describe(cx, ll::RecordKind::Value, op.value, op.variable, op.expression));
    hooks.add(label);
}

impl Export<'_> {
    /// Errors, and the nodes that are checked later, are put at `loc`.
    pub(crate) fn debug_info(&mut self, loc: Loc) -> Converter<'_> {
        Converter::new(self.ctx, self.llvm, &mut self.caches.debug, loc)
    }
}

/// Attaches the subprogram in the location of the function in hand, which the locations within it then lie in.
pub(crate) fn enter_function(cx: &mut Export, is_definition: bool) -> Result<()> {
    let (ctx, loc) = (cx.ctx, cx.op.loc());
    let Some(subprogram) = di::subprogram_of(ctx, loc) else { return Ok(()) };
    let agrees = subprogram.get(ctx).is_some_and(rules::is_definition) == is_definition;
    ensure!(agrees, "a function's subprogram must be a `Definition` if the function has a body, and only then");
    let node = cx.debug_info(loc).root(subprogram, User::Function);
    cx.function.header.attachments.push(("dbg", node));
    cx.caches.debug.subprogram = Some(subprogram);
    Ok(())
}

/// The subprogram for a function that is made of a region of the op in hand, unless the op has one of its own or the
/// function in hand has none.
pub(crate) fn outlined_scope(cx: &mut Export) -> Result<Option<Attr>> {
    let Some(outer) = cx.caches.debug.subprogram.filter(|_| !has_own_subprogram(cx.op)) else { return Ok(None) };
    // The function in hand may call the new one, and LLVM must have a place to inline that at.
    if cx.function.location.is_none() {
        let position = cx.debug_info(cx.op.loc()).somewhere_in(outer)?;
        cx.function.location = Some(cx.caches.debug.place(position).location);
    }
    let line = cx.function.location.map_or(0, |location| location.line);
    Ok(outer.get(cx.ctx).map(|outer| di::outlined_subprogram(cx.op, outer, line)))
}

/// Runs `work`, which fills an outlined function, within the subprogram from [`outlined_scope`].
pub(crate) fn within_outlined<'a, T>(
    cx: &mut Export<'a>,
    subprogram: Option<Attr>,
    work: impl FnOnce(&mut Export<'a>) -> Result<T>,
) -> Result<T> {
    let mut start = None;
    if let Some((attr, di::Subprogram { scope_line, .. })) = subprogram.and_then(|attr| Some((attr, attr.get(cx.ctx)?)))
    {
        let mut debug = cx.debug_info(cx.op.loc());
        let (node, position) = (debug.root(attr, User::Function), debug.position(scope_line, 0, attr, None)?);
        cx.function.header.attachments.push(("dbg", node));
        cx.function.location = Some(cx.caches.debug.place(position).location);
        start = Some(position);
    }
    let outer = std::mem::replace(&mut cx.caches.debug.outlined_at, start);
    let outcome = work(cx);
    cx.caches.debug.outlined_at = outer;
    outcome
}

/// Whether the op's location is that of the function which its region becomes.
fn has_own_subprogram(op: OpRef) -> bool {
    op.has(Trait::Isolated) && di::subprogram_of(op.ctx, op.loc()).is_some()
}

/// Runs `work` within the subprogram in the location of the op in hand, if that has one. The op's region has been outlined.
pub(crate) fn within_own_subprogram<'a>(
    cx: &mut Export<'a>,
    work: impl FnOnce(&mut Export<'a>) -> Result<()>,
) -> Result<()> {
    if !has_own_subprogram(cx.op) {
        return work(cx);
    }
    let outer = (cx.caches.debug.subprogram, std::mem::take(&mut cx.caches.debug.parameters));
    let outcome = enter_function(cx, true).and_then(|()| work(cx));
    (cx.caches.debug.subprogram, cx.caches.debug.parameters) = outer;
    outcome
}

/// The node for an item of a global's `dbg_exprs`.
pub(crate) fn global_variable(cx: &mut Export, expression: Attr) -> ll::Node {
    cx.debug_info(cx.op.loc()).root(expression, User::Global)
}

/// Gives the instructions that come next the location of the op in hand.
#[inline]
pub(crate) fn locate(cx: &mut Export) -> Result<()> {
    (cx.function.location, cx.caches.debug.current) = (None, None);
    let may_have_one = cx.caches.debug.subprogram.is_some() || cx.op.loc().spelled.is_some();
    if may_have_one && !cx.op.has(Trait::ConstantLike) { find_location(cx) } else { Ok(()) }
}

fn find_location(cx: &mut Export) -> Result<()> {
    let (loc, source) = (cx.op.loc(), &cx.exporter.module.source);
    let mut position = match cx.caches.debug.subprogram {
        Some(scope) if has_own_subprogram(cx.op) => Some(cx.debug_info(loc).somewhere_in(scope)?),
        None if cx.op.has(Trait::Isolated) => None,
        _ => cx.debug_info(loc).own_position(source)?,
    };
    // LLVM must have a place to inline a call at.
    if let (None, Some(scope)) = (position, cx.caches.debug.subprogram)
        && (cx.op.is::<llvm::Call>() || cx.op.is::<llvm::Invoke>())
        && let Some(callee) = cx.op.attr("callee").and_then(|name| cx.lookup(name.as_flat_symbol(cx.ctx)?))
        && di::subprogram_of(cx.ctx, callee.loc()).and_then(|own| own.get(cx.ctx)).is_some_and(rules::is_definition)
    {
        position = Some(cx.debug_info(loc).somewhere_in(scope)?);
    }
    cx.caches.debug.current = position;
    cx.function.location = position.map(|position| cx.caches.debug.place(position).location);
    Ok(())
}

/// Gives the phis of the current block the locations of the arguments of `block`.
#[inline]
pub(crate) fn locate_phis(cx: &mut Export, block: Block) -> Result<()> {
    let (locs, source) = (cx.body.argument_locs(block), &cx.exporter.module.source);
    if cx.caches.debug.subprogram.is_none() && locs.iter().all(|loc| loc.spelled.is_none()) {
        return Ok(());
    }
    let mut locations = SmallVec::<[_; 8]>::new();
    for &loc in locs {
        let position = cx.debug_info(loc).own_position(source).map_err(|error| error.at(loc))?;
        locations.push(position.map(|position| cx.caches.debug.place(position).location));
    }
    cx.function.locate_phis(&locations);
    Ok(())
}

fn describe(cx: &mut Export, kind: ll::RecordKind, value: Value, attr: Attr, expression: Option<Attr>) -> Result<()> {
    let variable: di::LocalVariable = attr.get(cx.ctx).unwrap_or_default();
    let Some(node) = record_subject(cx, attr, variable.scope)? else { return Ok(()) };
    let state = &mut cx.caches.debug;
    let is_inlined = state.current.is_some_and(|position| state.place(position).inlined_at.is_some());
    if variable.arg != 0 && !is_inlined && state.subprogram.is_some() {
        let own = (variable.name, variable.line);
        ensure!(
            *state.parameters.entry(variable.arg).or_insert(own) == own,
            "another variable has `arg = {}` too",
            variable.arg
        );
    }
    let expression = match (expression, state.empty_expression) {
        (None, Some(empty)) => empty,
        (None, None) => *state.empty_expression.insert(expression::convert(cx.ctx, cx.llvm, None, None)?),
        _ => expression::convert(cx.ctx, cx.llvm, expression, Some(attr))?,
    };
    let operands = [cx.value(value), node, ll::Value::Node(expression)];
    cx.emit_with(ll::Operation::Record(kind), ll::Flags::NONE, &operands)
}

fn label(cx: &mut Export, op: DbgLabel) -> Result<()> {
    let scope = op.label.get::<di::Label>(cx.ctx).unwrap_or_default().scope;
    let Some(label) = record_subject(cx, op.label, scope)? else { return Ok(()) };
    cx.emit_with(ll::Operation::Record(ll::RecordKind::Label), ll::Flags::NONE, &[label])
}

/// The variable or label of a debug record. A record that has no location is left out.
fn record_subject(cx: &mut Export, subject: Attr, scope: Attr) -> Result<Option<ll::Value>> {
    let Some(place) = cx.caches.debug.current.map(|position| cx.caches.debug.place(position)) else { return Ok(None) };
    let mut debug = cx.debug_info(cx.op.loc());
    ensure!(debug.owner(scope)? == place.owner, "the op's location must lie in the subprogram of what it describes");
    Ok(Some(ll::Value::Node(debug.root(subject, User::Instruction))))
}

/// What tells nodes apart: the `id` of a subprogram or a compile unit that has one, and else the whole attribute.
fn identity(ctx: &Context, attr: Attr) -> Attr {
    match attr.kind(ctx) {
        AttrKind::Record { def, params: &[_, _, Some(id), ..] } if def == di::Subprogram::DEF => id,
        AttrKind::Record { def, params: &[Some(id), ..] } if def == di::CompileUnit::DEF => id,
        _ => attr,
    }
}

fn node_for(ctx: &Context, attr: Attr) -> ll::Node {
    ll::Node::keyed(identity(ctx, attr).index().unwrap_or_default() as u32)
}

/// LLVM has 16 bits for a column.
fn column_or_zero(column: u32) -> u32 {
    if column > u16::MAX.into() { 0 } else { column }
}
