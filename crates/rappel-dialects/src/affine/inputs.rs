//! The operands of maps and sets: their syntax, and which values may stand for a dimension or a symbol.
//!
//! A symbol is fixed throughout its affine scope, and a dimension is an affine function of symbols and loop
//! counters. Each value's role is worked out once and without recursion, so long chains cost linear time.

use rappel_core::prelude::*;

use crate::build::stated_int;
use crate::index_list::{self, Mixed};
use crate::{arith, memref, tensor};

/// `(dims)[symbols]`, of which the second part is optional. Gives the values and the number of dimensions.
pub(super) fn parse_inputs(p: &mut Parser) -> Result<(Values, u32)> {
    let mut values: Values = p.list("(", ")", |p| p.value(Type::INDEX))?;
    let dims = values.len() as u32;
    if p.at("[") {
        p.delimited("[", "]", |p| p.value(Type::INDEX).map(|value| values.push(value)))?;
    }
    Ok((values, dims))
}

/// As [`parse_inputs`], where the counts are known.
pub(super) fn parse_inputs_of(p: &mut Parser, dims: u32, symbols: u32) -> Result<Values> {
    let (values, found) = parse_inputs(p)?;
    ensure!(found == dims, "expected {dims} dimensions, but found {found}");
    let found = values.len() as u32 - dims;
    ensure!(found == symbols, "expected {symbols} symbols, but found {found}");
    Ok(values)
}

pub(super) fn print_inputs(p: &mut Printer, dims: u32, values: &[Value]) {
    let (dims, symbols) = values.split_at(dims as usize);
    p.text("(").values(dims).text(")");
    if !symbols.is_empty() {
        p.text("[").values(symbols).text("]");
    }
}

pub(super) fn parse_map<'a>(p: &mut Parser<'a>) -> Result<AffineMap<'a>> {
    let (loc, attr) = (p.loc(), p.attr()?);
    attr.as_affine_map(p.ctx).ok_or_else(|| Error::new("expected an affine map").at(loc))
}

pub(super) fn check_count(inputs: usize, values: &[Value]) -> Result<()> {
    ensure!(inputs == values.len(), "there are {inputs} dimensions and symbols, but {} values for them", values.len());
    Ok(())
}

/// Checks that the first `dims` values are valid dimensions, and the others valid symbols.
pub(super) fn check_roles(cx: &Verifier, dims: usize, values: &[Value]) -> Result<()> {
    for (index, &value) in values.iter().enumerate() {
        if index < dims {
            ensure!(
                can_be(cx, value, Role::Dim),
                "index #{index} cannot be a dimension: it must be a symbol, an affine loop's counter, or affine in those"
            );
        } else {
            ensure!(
                can_be(cx, value, Role::Symbol),
                "index #{index} cannot be a symbol: it must be an `index` that is fixed throughout its affine scope"
            );
        }
    }
    Ok(())
}

/// The most that a value can stand for. Every symbol is a valid dimension too.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub(super) enum Role {
    Unknown,
    Neither,
    Dim,
    Symbol,
}

#[inline]
pub(super) fn can_be(cx: &Verifier, value: Value, wanted: Role) -> bool {
    if marked(cx, value) == Role::Unknown {
        work_out(cx, value);
    }
    is_marked_as(cx, cx.op, value, wanted)
}

fn marked(cx: &Verifier, value: Value) -> Role {
    [Role::Unknown, Role::Neither, Role::Dim, Role::Symbol][usize::from(cx.mark(value).get() & 3)]
}

fn is_marked_as(cx: &Verifier, user: OpRef, value: Value, wanted: Role) -> bool {
    marked(cx, value) >= wanted || (cx.ty(value) == Type::INDEX && is_from_outer_scope(user, value))
}

/// Whether `value` is defined directly in a function or its like. `user` is any op of its body.
pub fn is_top_level(user: OpRef, value: Value) -> bool {
    user.holder_of(value).is_some_and(|holder| holder.has(Trait::AffineScope))
}

fn is_from_outer_scope(user: OpRef, value: Value) -> bool {
    let holder = user.holder_of(value).map(|holder| holder.id);
    let between = std::iter::successors(user.parent(), |op| op.parent());
    between.take_while(|op| Some(op.id) != holder).any(|op| op.has(Trait::AffineScope))
}

/// Marks `root`, after the values that its role depends on. One that depends on itself has no role.
fn work_out(cx: &Verifier, root: Value) {
    let mut stack: SmallVec<[(Value, bool); 16]> = smallvec![(root, false)];
    while let Some((value, are_sources_known)) = stack.pop() {
        let mark = cx.mark(value);
        let definition = cx.op.definition_of(value);
        if are_sources_known {
            let role = definition.map_or(Role::Neither, |op| role_of_results(cx, op));
            let results = definition.into_iter().flat_map(|op| op.body.results(op.id));
            let indices = results.filter(|&result| cx.ty(result) == Type::INDEX);
            indices.for_each(|result| cx.mark(result).set(role as u8));
        } else if marked(cx, value) == Role::Unknown {
            mark.set(Role::Neither as u8);
            match definition {
                _ if cx.ty(value) != Type::INDEX => {}
                _ if is_top_level(cx.op, value) => mark.set(Role::Symbol as u8),
                Some(op) => {
                    let size = if let Some(Mixed::Dynamic(size)) = size_asked_by(op) { Some(size) } else { None };
                    stack.push((value, true));
                    stack.extend(op.operands().iter().copied().chain(size).map(|source| (source, false)));
                }
                None if is_counter(cx.op, value) => mark.set(Role::Dim as u8),
                None => {}
            }
        }
    }
}

/// Whether an affine loop counts with `value`. `user` is any op of its body.
pub fn is_counter(user: OpRef, value: Value) -> bool {
    let holder = user.holder_of(value).filter(|_| user.definition_of(value).is_none());
    holder.is_some_and(|holder| match holder.get::<super::For>() {
        Some(op) => user.body.region_arguments(op.body).first() == Some(&value),
        None => holder.is::<super::Parallel>(),
    })
}

fn role_of_results(cx: &Verifier, op: OpRef) -> Role {
    let all_are = |role| op.operands().iter().all(|&operand| is_marked_as(cx, op, operand, role));
    let is_fixed_size = match size_asked_by(op) {
        Some(Mixed::Dynamic(size)) => is_marked_as(cx, op, size, Role::Symbol),
        Some(Mixed::Static(_)) => true,
        None => (op.is::<memref::Dim>() || op.is::<tensor::Dim>()) && is_top_level(op, op.operands()[0]),
    };
    let is_affine = op.is::<super::Apply>() || op.is::<super::DelinearizeIndex>() || op.is::<super::LinearizeIndex>();
    if is_fixed_size || op.has(Trait::ConstantLike) || (all_are(Role::Symbol) && is_pure(op)) {
        Role::Symbol
    } else if is_affine && all_are(Role::Dim) {
        Role::Dim
    } else {
        Role::Neither
    }
}

/// Whether MLIR takes the op for a function of its operands. Of the ops that may trap, it minds only four divisions.
fn is_pure(op: OpRef) -> bool {
    let is_unsigned_division = op.is::<arith::DivUI>() || op.is::<arith::CeilDivUI>();
    let is_trusted = match () {
        _ if is_unsigned_division => stated_int(op.ctx, op.body, op.operands()[1]).is_some_and(|divisor| divisor != 0),
        _ if op.is::<arith::DivSI>() || op.is::<arith::CeilDivSI>() => op.is_speculatable(),
        _ => op.regions().is_empty() || op.is_speculatable_itself() || op.is::<super::Parallel>(),
    };
    is_trusted && op.own_effects().is_none() && op.children().all(is_pure)
}

/// For a `memref.dim`: the size that the memref was given where it was made, if that can be told.
fn size_asked_by(op: OpRef) -> Option<Mixed> {
    op.get::<memref::Dim>()?;
    let (ctx, body) = (op.ctx, op.body);
    let dimension = usize::try_from(stated_int(op.ctx, op.body, op.operands()[1])?).ok()?;
    let makers = std::iter::successors(op.definition_of(op.operands()[0]), |maker| {
        let source = *maker.operands().first()?;
        body.ty(source).as_memref(ctx).and(op.definition_of(source))
    });
    let maker = makers.take(rappel_core::limits::NESTING as usize).find(|maker| !maker.is::<memref::Cast>())?;
    let sizes = match () {
        _ if maker.is::<memref::Alloc>() => maker.parts().operand_group(0),
        _ if maker.is::<memref::View>() || maker.is::<memref::Subview>() => maker.parts().operand_group(2),
        _ => return None,
    };
    index_list::entries(maker.result_types()[0].shape(ctx)?, sizes).nth(dimension)
}
