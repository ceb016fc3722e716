//! `memref.copy`, as one `memmove` where both sides are contiguous and as loops elsewhere. It needs no runtime.

use rappel_dialects::llvm::{self, ICmpPredicate, NoWrap, intrinsics};
use rappel_dialects::memref;

use super::unranked::{self, Stored, read};
use crate::prelude::*;

/// Something for the source, and the same for the target.
type Both = [Value; 2];

/// A dimension to loop over.
#[derive(Clone, Copy)]
struct Axis {
    size: Value,
    strides: Both,
}

pub fn register(table: &mut Patterns) {
    table.add(lower_copy);
}

fn lower_copy(cx: &mut Lowering, op: memref::Copy) -> Result<Outcome> {
    let (ctx, memrefs) = (cx.ctx, [op.source, op.target]);
    let (element, types) = (cx.ty(op.source).element_or_self(ctx), memrefs.map(|memref| cx.ty(memref).as_memref(ctx)));
    if let ([Some(source), Some(target)], Some(_)) = (types, cx.op().attr(memref::RARE)) {
        return call_copier(cx, memrefs, [source, target]);
    }
    let rank = types[0].or(types[1]).map(|memref| memref.rank());
    let [source, target] = memrefs.map(|memref| unranked::descriptor(cx, memref, rank.unwrap_or(0)));
    let (source, target) = (source?, target?);
    let starts = advance(cx, element, [source.aligned, target.aligned], [source.offset, target.offset])?;
    let Some(rank) = rank else {
        let stored = [Stored::of(cx, op.source)?, Stored::of(cx, op.target)?];
        return copy_unranked(cx, element, starts, stored).and_then(|()| cx.replace(&[]));
    };
    // `run` counts the elements of the innermost dimensions, as far as they are contiguous on both sides.
    let (mut axes, mut run) = (Vec::new(), cx.index(1));
    for dim in (0..rank).rev() {
        let size = if cx.known_int(target.sizes[dim]).is_some() { target.sizes[dim] } else { source.sizes[dim] };
        let strides = [source.strides[dim], target.strides[dim]];
        let follows = |(stride, ty): (Value, Option<MemRefType>)| {
            ty.is_some_and(|ty| ty.layout.is_none())
                || cx.known_int(run).is_some_and(|run| cx.known_int(stride) == Some(run))
        };
        if cx.known_int(size) == Some(1) || axes.is_empty() && strides.into_iter().zip(types).all(follows) {
            run = cx.mul(run, size)?;
        } else {
            axes.push(Axis { size, strides });
        }
    }
    copy_along(cx, element, starts, &axes, run)?;
    cx.replace(&[])
}

/// Calls a function that serves all memrefs of this rank and element type.
fn call_copier(cx: &mut Lowering, mut memrefs: Both, types: [MemRefType; 2]) -> Result<Outcome> {
    let (ctx, unknown) = (cx.ctx, SmallVec::from_elem(DYNAMIC, types[0].rank()));
    let layout = Some(Strides { offset: DYNAMIC, strides: unknown.clone() }.intern(ctx));
    let types = types.map(|memref| MemRefType { shape: &unknown, layout, ..memref }.intern(ctx));
    for (value, ty) in memrefs.iter_mut().zip(types) {
        *value = cx.emit_as(memref::Cast { value: *value }, ty)?;
    }
    let spaces = types.map(|ty| ty.memory_space(ctx).map_or(String::new(), |space| format!(".{}", ctx.show(space))));
    let name =
        format!("copy.{}.{}{}.to{}", unknown.len(), ctx.show(types[0].element_or_self(ctx)), spaces[0], spaces[1]);
    let callee = cx.helper(&name, &memrefs, Type::I1, |cx, memrefs| {
        cx.effect(memref::Copy { source: memrefs[0], target: memrefs[1] }).map(|()| cx.int(Type::I1, 1))
    })?;
    // LLVM would make a vectorised copy of it for each argument of a model, and spend most of its time there.
    cx.emit_as(llvm::Call { callee: Some(callee), arguments: &memrefs, no_inline: true, ..default() }, Type::I1)?;
    cx.replace(&[])
}

fn advance(cx: &mut Lowering, element: Type, bases: Both, counts: Both) -> Result<Both> {
    let [source, target] = [0, 1].map(|side| cx.offset_address(bases[side], counts[side], element, NoWrap::NONE));
    Ok([source?, target?])
}

fn step(cx: &mut Lowering, element: Type, bases: Both, index: Value, strides: Both) -> Result<Both> {
    let counts = [cx.mul(index, strides[0])?, cx.mul(index, strides[1])?];
    advance(cx, element, bases, counts)
}

/// Copies `run` elements for each index along `axes`, of which the last is the outermost.
fn copy_along(cx: &mut Lowering, element: Type, starts: Both, axes: &[Axis], run: Value) -> Result<()> {
    let [source, dest] = starts;
    match axes.split_last() {
        Some((axis, inner)) => {
            let zero = cx.index(0);
            let body = &mut |cx: &mut Lowering, index, _: &[Value]| {
                let starts = step(cx, element, starts, index, axis.strides)?;
                copy_along(cx, element, starts, inner, run).map(|()| Values::new())
            };
            cx.for_loop(zero, axis.size, &[], body).map(drop)
        }
        None if cx.known_int(run) == Some(1) && element.lane(cx.ctx).is_scalar(cx.ctx) => {
            // A vector's padding is left alone, as after `vector.type_cast` it is not the memref's.
            let alignment = super::element_alignment(cx, element, None)?;
            let value = cx.emit_as(llvm::Load { address: source, alignment, ..default() }, element)?;
            cx.effect(llvm::Store { value, address: dest, alignment, ..default() })
        }
        None => {
            let length = cx.size_of(element).and_then(|size| cx.mul(run, size))?;
            cx.effect(intrinsics::Memmove { dest, source, length, ..default() })
        }
    }
}

fn strides_at(cx: &mut Lowering, stored: [Stored; 2], dim: Value) -> Result<Both> {
    Ok([read(cx, |cx| stored[0].stride(cx, dim))?, read(cx, |cx| stored[1].stride(cx, dim))?])
}

/// Copies row by row, and finds each row by dividing its number by the sizes of the outer dimensions.
fn copy_unranked(cx: &mut Lowering, element: Type, starts: Both, stored: [Stored; 2]) -> Result<()> {
    let (zero, one, shape) = (cx.index(0), cx.index(1), stored[0]);
    // At rank 0 these two read the offset, which lies just before the sizes.
    let (last, is_scalar) = (cx.sub(shape.rank, one)?, cx.compare(ICmpPredicate::Eq, shape.rank, zero)?);
    let (length, strides) = (read(cx, |cx| shape.size(cx, last))?, strides_at(cx, stored, last)?);
    let row = Axis { size: cx.select(is_scalar, one, length)?, strides };
    let rows = cx.for_loop(zero, last, &[one], &mut |cx, dim, count| {
        let size = read(cx, |cx| shape.size(cx, dim))?;
        Ok(smallvec![cx.mul(count[0], size)?])
    })?;
    let copy_row = &mut |cx: &mut Lowering, number, _: &[Value]| {
        let found = cx.for_loop(zero, last, &[number, starts[0], starts[1]], &mut |cx, done, carried| {
            let dim = cx.sub(last, done).and_then(|after| cx.sub(after, one))?;
            let (lhs, rhs, strides) = (carried[0], read(cx, |cx| shape.size(cx, dim))?, strides_at(cx, stored, dim)?);
            let index = cx.emit_as(llvm::URem { lhs, rhs }, Type::INDEX)?;
            let [source, target] = step(cx, element, [carried[1], carried[2]], index, strides)?;
            Ok(smallvec![cx.emit_as(llvm::UDiv { lhs, rhs, is_exact: false }, Type::INDEX)?, source, target])
        })?;
        copy_along(cx, element, [found[1], found[2]], &[row], one).map(|()| Values::new())
    };
    cx.for_loop(zero, rows[0], &[], copy_row).map(drop)
}
