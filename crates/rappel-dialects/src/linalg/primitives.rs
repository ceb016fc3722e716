//! `linalg.map`, `reduce`, `transpose` and `broadcast`, whose results follow from their outputs.

#![allow(non_upper_case_globals)]

use rappel_core::prelude::*;

use super::rules::check_dimensions;
use super::syntax::{parse_operands, print_operands, unspelled};
use super::{Yield, element_of, shape_of, structured_ops};
use crate::arith::FastMath;
use crate::structured::{Arguments, BODY, only_block};

const Ranked: TypeRule = TypeRule::Is("a ranked tensor or memref", |ctx, ty| {
    matches!(ty.kind(ctx), TypeKind::Tensor { .. } | TypeKind::MemRef(_))
});

structured_ops! {
    /// Applies its body to the elements at each place of operands that have one shape.
    Map<'a> = "linalg.map" {
        operands { inputs[*]: Ranked, output: Ranked }
        results { results[*]: AnyTensor }
        syntax (parse_with_body, print_with_body)
        result_name name_result
        argument_name name_argument
        verify check_map
    }

    /// Combines the outputs with the inputs' elements along some dimensions.
    Reduce<'a> = "linalg.reduce" {
        operands { inputs[*]: Ranked, outputs[*]: Ranked }
        attrs { dimensions: &'a [i64] }
        results { results[*]: AnyTensor }
        traits [SameVariadicSize]
        syntax (parse_with_body, print_with_body)
        result_name name_result
        argument_name name_argument
        verify check_reduce
    }

    /// Copies its input, so that dimension `i` of the output is dimension `permutation[i]` of the input.
    Transpose<'a> = "linalg.transpose" {
        operands { input: Ranked, output: Ranked }
        attrs { permutation: &'a [i64] }
        results { results[*]: AnyTensor }
        syntax (parse_copying, print_copying)
        result_name name_result
        verify check_transpose
    }

    /// Repeats its input along some dimensions of the output.
    Broadcast<'a> = "linalg.broadcast" {
        operands { input: Ranked, output: Ranked }
        attrs { dimensions: &'a [i64] }
        results { results[*]: AnyTensor }
        syntax (parse_copying, print_copying)
        result_name name_result
        verify check_broadcast
    }
}

fn name_result(op: OpRef, index: usize) -> Option<String> {
    let names = [(Map::DEF, "mapped"), (Reduce::DEF, "reduced"), (Transpose::DEF, "transposed")];
    (index == 0).then(|| names.iter().find(|row| row.0 == op.def()).map_or("broadcasted", |row| row.1).into())
}

fn name_argument(op: OpRef, index: usize) -> &'static str {
    if index < op.parts().operand_range(0).len() { "in" } else { "init" }
}

/// `ins(…) outs(…) list = […] attr-dict`, where the list is the op's one attribute, if it has one.
fn parse_head(p: &mut Parser, state: &mut OpState) -> Result<()> {
    let (ctx, (input_count, _)) = (p.ctx, parse_operands(p, state)?);
    let outputs = state.operands[input_count..].iter().map(|&output| p.body().ty(output));
    state.results.extend(outputs.filter(|ty| matches!(ty.kind(ctx), TypeKind::Tensor { .. })));
    if let [list] = state.def.attrs {
        p.expect_keyword(list.name)?;
        p.expect("=")?;
        state.props[0] = Some((list.codec.parse)(p)?);
    }
    p.attr_dict(state)
}

fn print_head(p: &mut Printer) {
    print_operands(p);
    if let ([list], &[Some(numbers)]) = (p.op().def().attrs, p.op().props()) {
        p.text(" ").text(list.name).text(" = ").bracketed_array(numbers).text(" ");
    }
    p.op_attrs(" ", |_| None, &[]);
}

/// The order in which the short form's one op takes the body's arguments.
fn short_order(def: &OpDef, arguments: &[Value]) -> Values {
    let Some((&output, inputs)) = arguments.split_last() else { return Values::new() };
    (def == Reduce::DEF).then_some(output).into_iter().chain(inputs.iter().copied()).collect()
}

/// With a body that follows, or with `{ op attr-dict }` in front for a body of one op.
fn parse_with_body(p: &mut Parser, state: &mut OpState) -> Result<()> {
    if !p.eat("{") {
        parse_head(p, state)?;
        let arguments: Arguments = p.list("(", ")", |p| p.argument(true))?;
        return p.bare_region(state.def, &arguments).map(|body| state.regions.push(body));
    }
    let (ctx, loc, name) = (p.ctx, p.loc(), p.word()?);
    let Some(def) = p.find_op(name) else { bail!(at loc, "there is no op `{}`", name.escape_ascii()) };
    let mut payload = OpState::new(def, state.loc);
    p.attr_dict(&mut payload)?;
    p.expect("}")?;
    parse_head(p, state)?;
    let body = p.body_mut();
    let types: Types = state.operands.iter().map(|&value| element_of(ctx, body.ty(value))).collect();
    let (region, block) = body.new_region_with_block(&types, unspelled(ctx, state.loc));
    payload.operands = short_order(state.def, body.arguments(block));
    payload.results.extend(types.last().copied());
    payload.check_shape().map_err(|error| error.about(def.name))?;
    let payload = body.create(&payload);
    let values = &body.results(payload).collect::<Values>();
    let last = body.create(&OpState::of(ctx, Yield { values }, state.loc));
    [payload, last].into_iter().for_each(|op| body.append(block, op));
    state.regions.push(region);
    Ok(())
}

/// The body's one op, if the short form can stand for it.
fn payload_of(op: OpRef) -> Option<OpRef> {
    let (body, block) = (op.body, op.body.entry(op.regions()[0])?);
    let (payload, last) = (op.at(body.first_op(block)?), body.last_op(block)?);
    let is_short = body.next_op(payload.id) == Some(last)
        && !payload.operands().is_empty()
        && payload.operands() == &short_order(op.def(), body.arguments(block))[..]
        && body.results(payload.id).eq(body.operands(last).iter().copied())
        && body.operands(last).len() == 1;
    Some(payload).filter(|_| is_short && payload.is_registered() && payload.regions().is_empty())
}

fn print_with_body(p: &mut Printer, (): ()) {
    let (ctx, op) = (p.ctx, p.op());
    let Some(payload) = payload_of(op) else {
        print_head(p);
        let (region, block) = (op.regions()[0], op.body.entry(op.regions()[0]).unwrap_or_default());
        p.indented(|p| {
            let arguments = 0..op.body.region_arguments(region).len();
            p.newline().text("(").separated(arguments, |p, index| _ = p.argument(block, index, None));
            p.text(") ").region(region, BODY);
        });
        return;
    };
    let declared = payload.def().attrs.iter().zip(payload.props()).filter_map(|(field, &given)| {
        let value = given.or_else(|| field.default_value(ctx).filter(|_| field.shows_default))?;
        (FastMath::from_attr(ctx, value) != Some(FastMath::NONE)).then(|| ctx.named(field.name, value))
    });
    let mut entries: Vec<_> = declared.chain(payload.discardable_attrs().iter().copied()).collect();
    p.text(" { ").text(payload.def().name);
    if !entries.is_empty() {
        p.text(" ").attr(ctx.dictionary(&mut entries));
    }
    print_head(p.text(" }"));
}

fn parse_copying(p: &mut Parser, state: &mut OpState) -> Result<()> {
    parse_head(p, state)?;
    let (ctx, body) = (p.ctx, p.body_mut());
    let (region, block) = body.new_region_with_block(&[], state.loc);
    for &operand in &state.operands {
        let (ty, loc) = (element_of(ctx, body.ty(operand)), loc_of(body, operand).unwrap_or(state.loc));
        body.add_argument(block, ty, loc);
    }
    let values: Values = body.arguments(block).iter().take(1).copied().collect();
    let last = body.create(&OpState::of(ctx, Yield { values: &values }, state.loc));
    body.append(block, last);
    state.regions.push(region);
    Ok(())
}

/// Where a value is defined. The search among a block's arguments guesses that they were made in a row.
fn loc_of(body: &Body, value: Value) -> Option<Loc> {
    match body.value_def(value) {
        ValueDef::Result(op) => Some(body.loc(op)),
        ValueDef::Argument(block) => {
            let position = body.arguments(block).binary_search_by_key(&value.index(), |other| other.index());
            Some(body.argument_locs(block)[position.ok()?])
        }
        _ => None,
    }
}

fn print_copying(p: &mut Printer, (): ()) {
    print_head(p);
}

fn check_shape(cx: &Verifier, what: &str, value: Value, wanted: &[i64]) -> Result<()> {
    let (ctx, ty) = (cx.ctx, cx.ty(value));
    ensure!(
        shape_of(ctx, ty) == wanted,
        "{what} must have the shape of `{}`, but it is `{}`",
        cx.show(ctx.tensor_type(wanted, element_of(ctx, ty))),
        cx.show(ty)
    );
    Ok(())
}

fn check_arguments(cx: &Verifier, region: Region) -> Result<()> {
    let wanted: Types = cx.op.operand_types().map(|ty| element_of(cx.ctx, ty)).collect();
    cx.check_types("the body's arguments", cx.body.arguments(only_block(cx, region)?), &wanted)
}

fn check_map(cx: &Verifier, op: Map) -> Result<()> {
    check_arguments(cx, op.body)?;
    op.inputs.iter().try_for_each(|&input| check_shape(cx, "each input", input, shape_of(cx.ctx, cx.ty(op.output))))
}

/// The sizes of all dimensions but some.
fn without(shape: &[i64], is_dropped: &[bool]) -> SmallVec<[i64; 8]> {
    shape.iter().zip(is_dropped).filter(|pair| !pair.1).map(|pair| *pair.0).collect()
}

fn check_reduce(cx: &Verifier, op: Reduce) -> Result<()> {
    let Some(&first) = op.inputs.first() else { bail!("there must be an input") };
    let shape = shape_of(cx.ctx, cx.ty(first));
    ensure!(op.dimensions.is_sorted(), "`dimensions` must be in rising order");
    let kept = without(shape, &check_dimensions("dimensions", op.dimensions, shape.len())?);
    op.inputs.iter().try_for_each(|&input| check_shape(cx, "each input", input, shape))?;
    op.outputs.iter().try_for_each(|&output| check_shape(cx, "each output", output, &kept))?;
    check_arguments(cx, op.body)
}

fn check_transpose(cx: &Verifier, op: Transpose) -> Result<()> {
    let (shape, count) = (shape_of(cx.ctx, cx.ty(op.input)), op.permutation.len());
    ensure!(count == shape.len(), "`permutation` has {count} entries, but the input has rank {}", shape.len());
    check_dimensions("permutation", op.permutation, count)?;
    let wanted: SmallVec<[i64; 8]> = op.permutation.iter().map(|&dimension| shape[dimension as usize]).collect();
    check_shape(cx, "the output", op.output, &wanted)
}

fn check_broadcast(cx: &Verifier, op: Broadcast) -> Result<()> {
    let shape = shape_of(cx.ctx, cx.ty(op.output));
    let kept = without(shape, &check_dimensions("dimensions", op.dimensions, shape.len())?);
    check_shape(cx, "the input", op.input, &kept)
}
