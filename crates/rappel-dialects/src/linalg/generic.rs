//! The structured ops that spell their maps, and the ops that their bodies have.

use rappel_core::checked_attrs;
use rappel_core::declare::Codec;
use rappel_core::prelude::*;

use super::rules::AffineMaps;
use super::syntax::{parse_maps, parse_named, parse_operands, print_maps, print_named_without, print_operands};
use super::view::loop_count;
use super::{ElementwiseKind, IteratorType, MEMOIZED_MAPS, Maps, element_of, is_structured, shape_of};
use super::{structured_ops, syntax};
use crate::shapes::TensorOrMemRef;

checked_attrs! {
    IteratorTypes = Codec::new("an array of `#linalg.iterator_type`", |ctx, attr| {
        fields::all_items(ctx, attr, |item| IteratorType::from_attr(ctx, item).is_some())
    });
}

structured_ops! {
    /// A nest of loops. Each turn gives the body an element of each operand, at the indices that the operand's map
    /// makes of the counters, and stores what it yields in the outputs.
    Generic<'a> = "linalg.generic" {
        operands { inputs[*]: Any, outputs[*]: TensorOrMemRef }
        attrs { indexing_maps: AffineMaps, iterator_types: IteratorTypes, doc: Option<Name>, library_call: Option<Name> }
        results { results[*]: RankedTensor }
        syntax (parse_generic, print_generic)
        argument_name name_argument
    }

    /// Applies a function to elements of the inputs, which their maps may transpose or broadcast.
    Elementwise<'a> = "linalg.elementwise" {
        operands { inputs[*]: Any, outputs[*]: TensorOrMemRef }
        attrs { kind: ElementwiseKind, indexing_maps: Option<AffineMaps> }
        results { results[*]: RankedTensor }
        syntax (parse_elementwise, print_elementwise)
    };

    /// Ends a structured op's body, with an element for each output.
    Yield<'a> = "linalg.yield" {
        operands { values[*]: Any }
        traits [Terminator, Pure]
        syntax (parse_yield, print_yield)
        verify check_yield
    }

    /// The counter of a loop of the structured op around it.
    Index = "linalg.index" {
        attrs { dim: u64 }
        results { result: Index }
        effects [] unless is_in_inner_op
        format "$dim attr-dict `:` type($result)"
        verify check_index
    }
}

const LEADING: [&str; 4] = ["doc", "indexing_maps", "iterator_types", "library_call"];

fn parse_generic(p: &mut Parser, state: &mut OpState) -> Result<()> {
    let (ctx, loc) = (p.ctx, p.loc());
    let Some(entries) = p.attr()?.as_dictionary(ctx) else { bail!(at loc, "expected a dictionary of maps and loops") };
    let mut entries = SmallVec::<[NamedAttr; 4]>::from(entries);
    let spelled = entries.iter_mut().find(|entry| entry.name.is(ctx, "iterator_types"));
    let Some((kinds, entry)) = spelled.and_then(|entry| Some((entry.value.as_array(ctx)?, entry))) else {
        bail!(at loc, "this dictionary needs an array `iterator_types`")
    };
    let kind = |&item: &Attr| match item.as_string().and_then(|word| IteratorType::from_keyword(word.bytes(ctx))) {
        Some(kind) => Ok(kind.intern(ctx)),
        None if IteratorType::from_attr(ctx, item).is_some() => Ok(item),
        None => Err(p.error(format_args!(r#"a loop is "parallel" or "reduction", not {}"#, ctx.show(item)))),
    };
    entry.value = ctx.array(&kinds.iter().map(kind).collect::<Result<SmallVec<[Attr; 8]>>>()?);
    state.add_attrs(ctx, &entries)?;
    parse_operands(p, state)?;
    if p.eat_keyword("attrs") {
        p.expect("=")?;
        p.attr_dict(state)?;
    }
    state.regions.push(p.bare_region(state.def, &[])?);
    state.results.extend(p.optional_arrow_types()?);
    Ok(())
}

fn print_generic<'a>(p: &mut Printer<'a>, op: Generic<'a>) {
    let (ctx, kinds) = (p.ctx, op.iterator_types.as_array(p.ctx).unwrap_or_default());
    p.text(" {");
    if let Some(doc) = op.doc {
        p.text("doc = ").attr(doc.into()).text(", ");
    }
    p.text("indexing_maps = ").attr(op.indexing_maps).text(", iterator_types = [");
    p.separated(kinds, |p, &kind| _ = p.string(IteratorType::decode_attr(ctx, kind).keyword().as_bytes())).text("]");
    if let Some(name) = op.library_call {
        p.text(", library_call = ").attr(name.into());
    }
    p.text("}");
    print_operands(p);
    p.op_attrs(" attrs =  ", |_| None, &LEADING).text(" ").region(op.body, RegionStyle::FULL);
    syntax::print_results(p);
}

fn name_argument(op: OpRef, index: usize) -> &'static str {
    if index < op.parts().operand_range(0).len() { "in" } else { "out" }
}

/// The maps of an elementwise op that spells none, which go by its last operand.
fn identity_maps(ctx: &Context, body: &Body, operands: &[Value]) -> Maps {
    let rank = operands.last().map_or(0, |&output| shape_of(ctx, body.ty(output)).len());
    smallvec![ctx.identity_map(rank as u32); operands.len()]
}

fn parse_elementwise(p: &mut Parser, state: &mut OpState) -> Result<()> {
    p.expect_keyword("kind")?;
    p.expect("=")?;
    state.set_attr(p.ctx, "kind", p.attr()?)?;
    parse_maps(p, state)?;
    parse_named(p, state)?;
    match state.prop("indexing_maps") {
        Some(_) => Ok(()),
        None => state.set_attr(p.ctx, "indexing_maps", p.ctx.array(&identity_maps(p.ctx, p.body(), &state.operands))),
    }
}

fn print_elementwise<'a>(p: &mut Printer<'a>, op: Elementwise<'a>) {
    let (ctx, usual) = (p.ctx, identity_maps(p.ctx, p.op().body, p.op().operands()));
    print_maps(p.text(" kind=").attr(op.kind.intern(ctx)), op.indexing_maps, Some(&usual));
    print_named_without(p, &["kind", "indexing_maps", MEMOIZED_MAPS]);
}

fn parse_yield(p: &mut Parser, state: &mut OpState) -> Result<()> {
    let (loc, uses) = (p.loc(), p.operands()?);
    p.attr_dict(state)?;
    if !uses.is_empty() {
        p.expect(":")?;
        let types = p.types()?;
        ensure!(uses.len() == types.len(), at loc, "{} values are yielded, with {} types", uses.len(), types.len());
        state.operands = p.resolve_each(&uses, &types)?;
    }
    Ok(())
}

fn print_yield<'a>(p: &mut Printer<'a>, op: Yield<'a>) {
    match op.values {
        [] => p.attr_dict(&[]),
        values => p.text(" ").values(values).attr_dict(&[]).text(" : ").types_of(values),
    };
}

fn structured_parent<'a>(cx: &Verifier<'a>) -> Result<OpRef<'a>> {
    let parent = cx.parent().filter(|parent| is_structured(parent.def()));
    parent.ok_or_else(|| Error::new("this op must be directly within `linalg.generic` or another structured op"))
}

fn check_yield(cx: &Verifier, op: Yield) -> Result<()> {
    let outputs = structured_parent(cx)?.parts().operand_group(1);
    let wanted: Types = outputs.iter().map(|&output| element_of(cx.ctx, cx.ty(output))).collect();
    cx.check_types("the elements for the outputs", op.values, &wanted)
}

fn check_index(cx: &Verifier, op: Index) -> Result<()> {
    let loops = loop_count(structured_parent(cx)?);
    ensure!(op.dim < loops as u64, "there is no loop #{}: the op around this one has {loops}", op.dim as i64);
    Ok(())
}

/// There it must not be taken for the outer op's counter, which looks the same.
fn is_in_inner_op(op: OpRef, _: Index) -> bool {
    std::iter::successors(op.parent(), |op| op.parent()).skip(1).any(|outer| is_structured(outer.def()))
}
