//! Transfers: reads and writes that may permute, broadcast, be masked, and run out of bounds.

use rappel_core::prelude::*;

use super::types::*;
use crate::shapes::check_indices;

ops! {
    /// Reads a block whose dimensions the map picks. Lanes that are masked off or out of bounds get the padding.
    TransferRead<'a> = "vector.transfer_read" {
        operands { base: RankedBuffer, indices[*]: Index, padding: ElementOf(base), mask[?]: RankedMask }
        attrs { permutation_map: AffineMap<'a>, in_bounds: Bools }
        results { result: AnyVector }
        effects [Read(base)]
        syntax (parse_read, print_read)
        verify check_read
    }

    /// Writes a block whose dimensions the map picks, but for the lanes that are masked off or out of bounds.
    TransferWrite<'a> = "vector.transfer_write" {
        operands { value: AnyVector, base: RankedBuffer, indices[*]: Index, mask[?]: RankedMask }
        attrs { permutation_map: AffineMap<'a>, in_bounds: Bools }
        results { result[?]: RankedTensor }
        effects [Write(base)]
        aliases { result: Updates(base) }
        syntax (parse_write, print_write)
        verify check_write
    }
}

const MAP: usize = 0;
const IN_BOUNDS: usize = 1;

/// The vector's dimension for each of the mask's: those that are not broadcast, in the order that they have in memory.
pub fn mask_dimensions(ctx: &Context, map: AffineMap) -> SmallVec<[usize; 4]> {
    let source = |&index: &usize| map.results[index].as_dim(ctx);
    let mut dimensions: SmallVec<[usize; 4]> = (0..map.results.len()).filter(|index| source(index).is_some()).collect();
    dimensions.sort_by_key(source);
    dimensions
}

pub(super) fn mask_type(ctx: &Context, vector: Type, map: AffineMap) -> Type {
    let all = dimensions(vector_of(ctx, vector));
    let picked: SmallVec<[_; 4]> = mask_dimensions(ctx, map).iter().filter_map(|&at| all.get(at).copied()).collect();
    let lone = picked.is_empty().then_some((1, false));
    vector_with(ctx, picked.into_iter().chain(lone), Type::I1)
}

/// The map that picks the base's last dimensions.
fn default_map(ctx: &Context, base: Type, vector: Type) -> Result<Attr> {
    let (dims, vector) = (base.shape(ctx).unwrap_or_default().len(), vector_of(ctx, vector));
    if dims == 0 && vector.shape == [1] {
        return Ok(AffineMap { dims: 0, symbols: 0, results: &[ctx.expr(ExprKind::Constant(0))] }.intern(ctx));
    }
    let count = vector.rank().checked_sub(vector_of(ctx, base.element_or_self(ctx)).rank());
    let Some(first) = count.and_then(|count| dims.checked_sub(count)) else {
        bail!("the vector's rank does not fit the base's, so there must be a `permutation_map`")
    };
    let results: SmallVec<[Expr; 4]> =
        (first..dims).map(|dimension| ctx.expr(ExprKind::Dim(dimension as u32))).collect();
    Ok(AffineMap { dims: dims as u32, symbols: 0, results: &results }.intern(ctx))
}

/// What reads and writes have in common, from the mask on.
struct Tail {
    base: Type,
    vector: Type,
    mask: Option<Value>,
}

fn parse_tail(p: &mut Parser, state: &mut OpState) -> Result<Tail> {
    let (ctx, mask) = (p.ctx, if p.eat(",") { Some(p.operand()?) } else { None });
    p.attr_dict(state)?;
    p.expect(":")?;
    let (loc, types) = (p.loc(), p.types()?);
    let [first, second] = types[..] else { bail!(at loc, "there must be two types, the base's and the vector's") };
    let (base, vector) = if state.def == TransferRead::DEF { (first, second) } else { (second, first) };
    let is_buffer = matches!(base.kind(ctx), TypeKind::MemRef(_) | TypeKind::Tensor { .. });
    ensure!(is_buffer, at loc, "the base must be a ranked memref or tensor, not `{}`", ctx.show(base));
    ensure!(vector.as_vector(ctx).is_some(), at loc, "`{}` must be a vector type", ctx.show(vector));
    let map = state.props[MAP].map_or_else(|| default_map(ctx, base, vector).map_err(|error| error.at(loc)), Ok)?;
    state.props[MAP] = Some(map);
    let map = map.as_affine_map(ctx).unwrap_or_default();
    state.props[IN_BOUNDS].get_or_insert_with(|| ctx.array(&vec![false.into(); map.results.len()]));
    let (count, rank) = (map.results.len(), vector_of(ctx, vector).rank());
    ensure!(mask.is_none() || count == rank, at loc, "with a mask, the permutation map must have {rank} results, not {count}");
    let mask = mask.map(|mask| p.resolve(mask, mask_type(ctx, vector, map))).transpose()?;
    Ok(Tail { base, vector, mask })
}

fn parse_read(p: &mut Parser, state: &mut OpState) -> Result<()> {
    let (base, indices) = (p.operand()?, p.enclosed("[", "]", Parser::operands)?);
    p.expect(",")?;
    let (padding, tail) = (p.operand()?, parse_tail(p, state)?);
    state.push_group(0, &[p.resolve(base, tail.base)?]);
    state.push_group(1, &p.resolve_all(&indices, Type::INDEX)?);
    state.push_group(2, &[p.resolve(padding, tail.base.element_or_self(p.ctx))?]);
    state.push_group(3, tail.mask.as_slice());
    state.results.push(tail.vector);
    Ok(())
}

fn parse_write(p: &mut Parser, state: &mut OpState) -> Result<()> {
    let value = p.operand()?;
    p.expect(",")?;
    let (base, indices, tail) = (p.operand()?, p.enclosed("[", "]", Parser::operands)?, parse_tail(p, state)?);
    state.push_group(0, &[p.resolve(value, tail.vector)?]);
    state.push_group(1, &[p.resolve(base, tail.base)?]);
    state.push_group(2, &p.resolve_all(&indices, Type::INDEX)?);
    state.push_group(3, tail.mask.as_slice());
    state.results.extend(tail.base.is_tensor(p.ctx).then_some(tail.base));
    Ok(())
}

fn print_tail(p: &mut Printer, mask: Option<Value>, map: AffineMap, in_bounds: Attr, types: [Type; 2]) {
    let ctx = p.ctx;
    if let Some(mask) = mask {
        p.text(", ").value(mask);
    }
    let last = (0..map.dims).skip((map.dims as usize).saturating_sub(map.results.len()));
    let is_default_map = map.results.iter().map(|result| result.as_dim(ctx)).eq(last.map(Some));
    let defaults = [("permutation_map", is_default_map), ("in_bounds", !integers(ctx, in_bounds).contains(&1))];
    let elided: SmallVec<[&str; 2]> = defaults.iter().filter(|entry| entry.1).map(|entry| entry.0).collect();
    p.attr_dict(&elided).text(" : ").types(&types);
}

fn print_read<'a>(p: &mut Printer<'a>, op: TransferRead<'a>) {
    let types = [p.type_of(op.base), p.op().result_types()[0]];
    p.text(" ").value(op.base).text("[").values(op.indices).text("], ").value(op.padding);
    print_tail(p, op.mask, op.permutation_map, op.in_bounds, types);
}

fn print_write<'a>(p: &mut Printer<'a>, op: TransferWrite<'a>) {
    let types = [op.value, op.base].map(|value| p.type_of(value));
    p.text(" ").values(&[op.value, op.base]).text("[").values(op.indices).text("]");
    print_tail(p, op.mask, op.permutation_map, op.in_bounds, types);
}

fn check_transfer(cx: &Verifier, tail: Tail, map: AffineMap, in_bounds: Attr) -> Result<()> {
    let (ctx, Tail { base, vector, mask }) = (cx.ctx, tail);
    let (element, rank) = (base.element_or_self(ctx), base.shape(ctx).unwrap_or_default().len());
    let is_old = cx.op.discardable_attrs().iter().any(|entry| entry.name.is(ctx, "masked"));
    ensure!(!is_old, "`masked` is gone: `in_bounds` says the opposite");
    let is_whole = row_bits(ctx, vector).is_multiple_of(row_bits(ctx, element));
    ensure!(is_whole, "the bits in the vector's last dimension must be a multiple of those in the base's element");
    let Some(count) = vector_of(ctx, vector).rank().checked_sub(vector_of(ctx, element).rank()) else {
        bail!("the vector has a lower rank than the base's element")
    };
    ensure!(map.results.len() == count, "the permutation map must have {count} results, not {}", map.results.len());
    ensure!(map.symbols == 0, "the permutation map cannot have symbols");
    ensure!(map.dims as usize == rank, "the permutation map must have {rank} dimensions, as the base does");
    let mut is_picked: SmallVec<[bool; 8]> = smallvec![false; rank];
    for result in map.results.iter().filter(|result| result.as_constant(ctx) != Some(0)) {
        let is_fresh = result.as_dim(ctx).is_some_and(|at| !std::mem::replace(&mut is_picked[at as usize], true));
        ensure!(is_fresh, "each result of the permutation map must be 0 or a different dimension");
    }
    let flags = in_bounds.as_array(ctx).unwrap_or_default().len();
    ensure!(flags == count, "`in_bounds` must have {count} entries, not {flags}");
    let Some(mask) = mask else { return Ok(()) };
    ensure!(element.as_vector(ctx).is_none(), "there can be no mask where the base's elements are vectors");
    check_type(cx, "the mask", cx.ty(mask), mask_type(ctx, vector, map))
}

fn check_read(cx: &Verifier, op: TransferRead) -> Result<()> {
    let (ctx, padding) = (cx.ctx, operand(cx, op.padding).element);
    check_indices(cx, op.base, op.indices)?;
    let is_element = padding.is_scalar(ctx) || padding.has_trait(ctx, Trait::VectorElement);
    ensure!(is_element, "a vector cannot hold the padding's type, `{}`", cx.show(padding));
    let tail = Tail { base: cx.ty(op.base), vector: cx.result_type(), mask: op.mask };
    check_transfer(cx, tail, op.permutation_map, op.in_bounds)
}

fn check_write(cx: &Verifier, op: TransferWrite) -> Result<()> {
    check_indices(cx, op.base, op.indices)?;
    let new_tensor = Some(cx.ty(op.base)).filter(|base| base.is_tensor(cx.ctx));
    ensure!(
        cx.op.result_types() == new_tensor.as_slice(),
        "a write to a tensor, and no other, gives a result of its type"
    );
    let broadcasts = op.permutation_map.results.iter().any(|result| result.as_constant(cx.ctx) == Some(0));
    ensure!(!broadcasts, "a write cannot have a broadcast dimension");
    let tail = Tail { base: cx.ty(op.base), vector: cx.ty(op.value), mask: op.mask };
    check_transfer(cx, tail, op.permutation_map, op.in_bounds)
}
