//! The vector ops that have changed or gone.

use rappel_core::prelude::*;
use rappel_dialects::arith;
use rappel_dialects::vector::{self, CombiningKind, IteratorType};

use super::{Draft, emit};
use crate::era::Version;
use crate::reader::Reader;

/// The most lanes that `vector.flat_transpose` may have, as it becomes a list of them.
const TRANSPOSED_LANES: i64 = 1 << 20;

pub fn upgrade(d: &mut Draft) -> Result<()> {
    let ctx = d.ctx;
    match d.name {
        "vector.splat" => d.name = "vector.broadcast",
        "vector.extractelement" if d.get("position").is_some() => {
            d.name = "vector.extract";
            d.rename("position", "static_position", Version::LATE_2019);
        }
        "vector.extractelement" => by_position(d, "vector.extract", 1),
        "vector.insertelement" => by_position(d, "vector.insert", 2),
        "vector.extract" | "vector.insert" => d.rename("position", "static_position", Version::V15),
        "vector.transpose" => d.rename("transp", "permutation", Version::V15),
        "vector.matrix_multiply" => matrix_multiply(d)?,
        "vector.flat_transpose" => flat_transpose(d)?,
        "vector.reduction" => named_kind(d)?,
        "vector.contract" => {
            let names = d.get("iterator_types").and_then(|names| names.as_array(ctx)).unwrap_or_default();
            let iterator = |name: &Attr| Some(IteratorType::from_keyword(name.as_string()?.bytes(ctx))?.intern(ctx));
            if let Some(iterators) =
                names.iter().map(iterator).collect::<Option<Vec<_>>>().filter(|all| !all.is_empty())
            {
                d.saw(Version::V15);
                d.set("iterator_types", ctx.array(&iterators));
            }
        }
        "vector.transfer_read" | "vector.transfer_write" if d.get("in_bounds").is_none() => {
            if let Some(map) = d.get("permutation_map").and_then(|map| map.as_affine_map(ctx)) {
                d.saw(Version::V15);
                let is_broadcast = |result: &Expr| matches!(result.kind(ctx), ExprKind::Constant(_)).into();
                d.set("in_bounds", ctx.array(&map.results.iter().map(is_broadcast).collect::<Vec<Attr>>()));
            }
        }
        _ => {}
    }
    Ok(())
}

/// The position, which is the operand at `index` if there is one, was any integer and counted as unsigned.
fn by_position(d: &mut Draft, name: &'static str, index: usize) {
    d.name = name;
    let position = d.operands.get(index).copied();
    d.set("static_position", d.ctx.i64_array(position.map(|_| DYNAMIC).as_slice()));
    if let Some(value) = position.filter(|&position| d.ty(position) != Type::INDEX) {
        d.operands[index] = d.emit(arith::IndexCastUI { value }, Type::INDEX);
    }
}

fn named_kind(d: &mut Draft) -> Result<()> {
    let Some(name) = d.get("kind").and_then(Attr::as_string) else { return Ok(()) };
    let keyword: &[u8] = match (name.bytes(d.ctx), d.only_result()?.is_float()) {
        (b"max" | b"maxf", true) => b"maxnumf",
        (b"min" | b"minf", true) => b"minnumf",
        (b"max", false) => b"maxsi",
        (b"min", false) => b"minsi",
        (keyword, _) => keyword,
    };
    let Some(kind) = CombiningKind::from_keyword(keyword) else {
        bail!("there is no kind of reduction \"{}\"", name.text(d.ctx))
    };
    d.saw(Version::LATE_2020);
    d.set("kind", kind.intern(d.ctx));
    Ok(())
}

fn size(d: &mut Draft, name: &str) -> Result<i64> {
    let size = d.take(name).and_then(|size| size.as_int(d.ctx)).filter(|size| (1..=i32::MAX.into()).contains(size));
    size.ok_or_else(|| Error::new(format_args!("`{name}` must be a positive `i32`")))
}

/// Checks that `ty` is a flat matrix of this many elements.
fn check_flat(d: &Draft, ty: Type, count: i64, element: Type) -> Result<()> {
    let is_flat = ty.as_vector(d.ctx).is_some() && ty == d.ctx.vector_type(&[count], element);
    ensure!(is_flat, "expected a vector of {count} `{}`, but found `{}`", d.ctx.show(element), d.ctx.show(ty));
    Ok(())
}

/// A column-major matrix, cast to two dimensions, is its transpose.
fn matrix_multiply(d: &mut Draft) -> Result<()> {
    let (ctx, [lhs, rhs], result) = (d.ctx, d.exactly()?, d.only_result()?);
    let (rows, inner, columns) = (size(d, "lhs_rows")?, size(d, "lhs_columns")?, size(d, "rhs_columns")?);
    let element = result.lane(ctx);
    ensure!(element.is_scalar(ctx), "the elements must be numbers");
    check_flat(d, result, rows * columns, element)?;
    let mut transposed = |source, shape: [i64; 2]| {
        check_flat(d, d.ty(source), shape[0] * shape[1], element)?;
        Ok::<_, Error>(d.emit(vector::ShapeCast { source }, ctx.vector_type(&shape, element)))
    };
    let (lhs, rhs) = (transposed(lhs, [inner, rows])?, transposed(rhs, [columns, inner])?);
    let product = ctx.vector_type(&[columns, rows], element);
    // Adding -0.0 changes no float.
    let zero =
        element.as_float().map_or_else(|| ctx.int(element, 0), |kind| ctx.float_from_bits(element, kind.sign_bit()));
    let acc = d.emit(arith::Constant { value: ctx.dense_of(product, [zero]) }, product);
    let map = |dims: [u32; 2]| {
        AffineMap { dims: 3, symbols: 0, results: &dims.map(|dim| ctx.expr(ExprKind::Dim(dim))) }.intern(ctx)
    };
    let iterators = [IteratorType::Parallel, IteratorType::Parallel, IteratorType::Reduction];
    let mut contract = OpState::new(vector::Contract::DEF, d.loc);
    contract.operands.extend([rhs, lhs, acc]);
    contract.set_attr(ctx, "indexing_maps", ctx.array(&[[0, 2], [2, 1], [0, 1]].map(map)))?;
    contract.set_attr(ctx, "iterator_types", ctx.array(&iterators.map(|iterator| iterator.intern(ctx))))?;
    (d.name, d.operands) = ("vector.shape_cast", vec![emit(d.p, d.block, contract, product)]);
    Ok(())
}

fn flat_transpose(d: &mut Draft) -> Result<()> {
    let ([matrix], result, rows, columns) = (d.exactly()?, d.only_result()?, size(d, "rows")?, size(d, "columns")?);
    ensure!(
        rows * columns <= TRANSPOSED_LANES,
        "the matrix has more than {TRANSPOSED_LANES} elements, which is the limit"
    );
    [d.ty(matrix), result].into_iter().try_for_each(|ty| check_flat(d, ty, rows * columns, result.lane(d.ctx)))?;
    let mask: Vec<_> = (0..rows).flat_map(|row| (0..columns).map(move |column| column * rows + row)).collect();
    d.set("mask", d.ctx.i64_array(&mask));
    (d.name, d.operands) = ("vector.shuffle", vec![matrix, matrix]);
    Ok(())
}

/// One element could be inserted or extracted as a vector of rank 0.
pub fn without_rank_zero(reader: &Reader, p: &mut Parser, block: Block, mut state: OpState) -> OpState {
    let (ctx, loc, is_insertion) = (p.ctx, state.loc, state.def == vector::Insert::DEF);
    let (first, result) = (p.body().ty(state.operands[0]), state.results[0]);
    let (part, whole) = if is_insertion { (first, result) } else { (result, first) };
    let depth = state.prop("static_position").and_then(|position| position.as_i64_array(ctx)).map(<[_]>::len);
    let rank = |ty: Type| ty.as_vector(ctx).map(|vector| vector.rank());
    if rank(part) != Some(0) || rank(whole) != depth {
        return state;
    }
    reader.era.saw(loc, Version::BEFORE_22);
    if is_insertion {
        let extract = vector::Extract { source: state.operands[0], ..default() };
        state.operands[0] = emit(p, block, OpState::of(ctx, extract, loc), part.lane(ctx));
        return state;
    }
    let source = emit(p, block, state, part.lane(ctx));
    OpState { results: smallvec![part], ..OpState::of(ctx, vector::Broadcast { source }, loc) }
}
