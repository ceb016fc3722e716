//! Ops that read and write elements.

#![allow(non_upper_case_globals)]

use rappel_core::prelude::*;

use super::{Shared, check_alignment, check_indices, check_shared};
use crate::arith::AtomicRmwKind;

const AtomicMemRef: TypeRule = TypeRule::Is("a ranked memref of signless integers or floats", |ctx, ty| {
    ty.as_memref(ctx).is_some_and(|memref| memref.element.is_float() || memref.element.is_signless_integer(ctx))
});

ops! {
    /// Reads an element.
    Load<'a> = "memref.load" {
        operands { memref: RankedMemRef, indices[*]: Index }
        attrs { nontemporal: bool where absent(false), alignment: Option<i64> }
        results { result: ElementOf(memref) }
        effects [Read(memref)]
        format "$memref `[` $indices `]` attr-dict `:` type($memref)"
        verify check_load
    }

    /// Writes an element.
    Store<'a> = "memref.store" {
        operands { value: ElementOf(memref), memref: RankedMemRef, indices[*]: Index }
        attrs { nontemporal: bool where absent(false), alignment: Option<i64> }
        effects [Write(memref)]
        format "$value `,` $memref `[` $indices `]` attr-dict `:` type($memref)"
        verify check_store
    }

    /// Copies every element to a memref of the same shape, whatever the two layouts.
    Copy = "memref.copy" {
        operands { source: AnyMemRef, target: AnyMemRef }
        effects [Read(source), Write(target)]
        format "$source `,` $target attr-dict `:` type($source) `to` type($target)"
        verify check_copy
    }

    /// Hints that an element will soon be read or written.
    Prefetch<'a> = "memref.prefetch" {
        operands { memref: RankedMemRef, indices[*]: Index }
        attrs { is_write as "isWrite": bool, locality as "localityHint": i32, is_data as "isDataCache": bool }
        syntax (parse_prefetch, print_prefetch)
        verify check_prefetch
    }

    /// Atomically combines an element with a value, and gives what the element was before.
    AtomicRmw<'a> = "memref.atomic_rmw" {
        operands { value: ElementOf(memref), memref: AtomicMemRef, indices[*]: Index }
        attrs { kind: AtomicRmwKind }
        results { result: SameAs(value) }
        effects [Read(memref), Write(memref)]
        format "$kind $value `,` $memref `[` $indices `]` attr-dict `:`
                `(` type($value) `,` type($memref) `)` `->` type($result)"
        verify check_atomic
    }

    /// Atomically replaces an element with what the region makes of it, and gives what the element was before.
    GenericAtomicRmw<'a> = "memref.generic_atomic_rmw" {
        operands { memref: AtomicMemRef, indices[*]: Index }
        results { result: ElementOf(memref) }
        regions { body }
        effects [Read(memref), Write(memref)]
        terminator AtomicYield
        syntax (parse_generic_atomic, print_generic_atomic)
        verify check_generic_atomic
    }

    /// Ends the region of a `memref.generic_atomic_rmw` with the new element.
    AtomicYield = "memref.atomic_yield" {
        operands { value: Any }
        traits [Terminator, Pure]
        parents ["memref.generic_atomic_rmw"]
        format "$value attr-dict `:` type($value)"
        verify check_atomic_yield
    }
}

fn check_load(cx: &Verifier, op: Load) -> Result<()> {
    check_alignment(op.alignment)?;
    check_indices(cx, op.memref, op.indices)
}

fn check_store(cx: &Verifier, op: Store) -> Result<()> {
    check_alignment(op.alignment)?;
    check_indices(cx, op.memref, op.indices)
}

fn check_copy(cx: &Verifier, op: Copy) -> Result<()> {
    check_shared(cx, cx.ty(op.source), cx.ty(op.target), &[Shared::Element, Shared::Shape])
}

/// `%memref[%i, %j]`, of which the memref's type is yet to come.
pub(super) fn parse_element<'a>(p: &mut Parser<'a>) -> Result<(Use<'a>, Values)> {
    Ok((p.operand()?, p.list("[", "]", |p| p.value(Type::INDEX))?))
}

/// Reads one of two keywords, and tells whether it is the first.
fn either(p: &mut Parser, first: &str, second: &str) -> Result<bool> {
    let is_first = p.eat_keyword(first);
    if is_first || p.eat_keyword(second) {
        Ok(is_first)
    } else {
        Err(p.expected(format_args!("`{first}` or `{second}`")))
    }
}

fn parse_prefetch(p: &mut Parser, state: &mut OpState) -> Result<()> {
    let (memref, indices) = parse_element(p)?;
    let is_write = p.enclosed(",", ",", |p| either(p, "write", "read"))?;
    p.expect_keyword("locality")?;
    let locality = p.enclosed("<", ">", Parser::integer)?;
    p.expect(",")?;
    let is_data = either(p, "data", "instr")?;
    p.attr_dict(state)?;
    let ty = p.colon_type()?;
    state.fill(p.ctx, Prefetch { memref: p.resolve(memref, ty)?, indices: &indices, is_write, locality, is_data });
    Ok(())
}

fn print_prefetch(p: &mut Printer, op: Prefetch) {
    p.text(" ").value(op.memref).text("[").values(op.indices).text(if op.is_write { "], write" } else { "], read" });
    p.text(", locality<").int(op.locality).text(if op.is_data { ">, data" } else { ">, instr" });
    p.attr_dict(&["isWrite", "localityHint", "isDataCache"]).text(" : ").types_of(&[op.memref]);
}

fn check_prefetch(cx: &Verifier, op: Prefetch) -> Result<()> {
    ensure!((0..=3).contains(&op.locality), "the locality must be from 0 to 3, not {}", op.locality);
    check_indices(cx, op.memref, op.indices)
}

fn check_atomic(cx: &Verifier, op: AtomicRmw) -> Result<()> {
    check_indices(cx, op.memref, op.indices)?;
    use AtomicRmwKind::{Assign, MaxNumF, MinNumF};
    let ty = cx.ty(op.value);
    // MLIR leaves the last two unchecked.
    let fits = op.kind.is_float() == ty.is_float() || matches!(op.kind, Assign | MaxNumF | MinNumF);
    ensure!(fits, "`{}` does not apply to `{}`", op.kind.keyword(), cx.show(ty));
    Ok(())
}

fn parse_generic_atomic(p: &mut Parser, state: &mut OpState) -> Result<()> {
    let ((memref, indices), ty) = (parse_element(p)?, p.colon_type()?);
    let memref = p.resolve(memref, ty)?;
    let body = p.bare_region(state.def, &[])?;
    state.results.push(ty.element_or_self(p.ctx));
    state.fill(p.ctx, GenericAtomicRmw { memref, indices: &indices, body });
    p.attr_dict(state)
}

fn print_generic_atomic(p: &mut Printer, op: GenericAtomicRmw) {
    p.text(" ").value(op.memref).text("[").values(op.indices).text("] : ").types_of(&[op.memref]);
    p.text(" ").region(op.body, RegionStyle::FULL).attr_dict(&[]);
}

fn check_generic_atomic(cx: &Verifier, op: GenericAtomicRmw) -> Result<()> {
    check_indices(cx, op.memref, op.indices)?;
    cx.check_types("the region's arguments", cx.body.region_arguments(op.body), &[cx.result_type()])?;
    match first_with_effects(cx.op) {
        Some(inner) => Err(inner.error("an op with effects on memory cannot be in a `memref.generic_atomic_rmw`")),
        None => Ok(()),
    }
}

fn first_with_effects(outer: OpRef) -> Option<OpRef> {
    outer.children().find_map(|op| first_with_effects(op).or(Some(op).filter(|op| !op.own_effects().is_none())))
}

fn check_atomic_yield(cx: &Verifier, op: AtomicYield) -> Result<()> {
    cx.check_types("the yielded values", &[op.value], cx.parent().map_or(&[], OpRef::result_types))
}
