//! Ops that rearrange the elements of vectors.

#![allow(non_upper_case_globals)]

use rappel_core::prelude::*;

use super::POISON_INDEX;
use super::types::*;

const Doubled: Derivation = Derivation::By("twice the last dimension", |ctx, ty| {
    let vector = ty.as_vector(ctx)?;
    let mut dimensions = dimensions(vector);
    let (size, is_scalable) = dimensions.pop().unwrap_or((1, false));
    dimensions.push((size.checked_mul(2)?, is_scalable));
    Some(vector_with(ctx, dimensions, vector.element))
});

const Halved: Derivation = Derivation::By("half the last dimension, which is even,", |ctx, ty| {
    let vector = ty.as_vector(ctx)?;
    let mut dimensions = dimensions(vector);
    dimensions.last_mut().filter(|last| last.0 % 2 == 0)?.0 /= 2;
    Some(vector_with(ctx, dimensions, vector.element))
});

ops! {
    /// Picks from two vectors laid end to end, along their first dimension.
    Shuffle<'a> = "vector.shuffle" {
        operands { lhs: FixedVector, rhs: FixedVector }
        attrs { mask: &'a [i64] }
        results { result: RankedVector }
        traits [Pure]
        syntax (parse_shuffle, print_shuffle)
        verify check_shuffle
    }

    /// Takes from two vectors in turn, along their last dimension.
    Interleave = "vector.interleave" {
        operands { lhs: AnyVector, rhs: SameAs(lhs) }
        results { result: Doubled(lhs) }
        traits [Pure]
        format "$lhs `,` $rhs attr-dict `:` type($lhs) `->` type($result)"
    }

    /// Gives the elements at even and at odd positions of the last dimension.
    Deinterleave = "vector.deinterleave" {
        operands { source: RankedVector }
        results { even: Halved(source), odd: SameAs(even) }
        traits [Pure]
        format "$source attr-dict `:` type($source) `->` type($even)"
        result_name half_name
    }

    /// Gives a scalable vector with `value` in place of its elements from `pos` on.
    ScalableInsert = "vector.scalable.insert" {
        operands { value: Row, dest: ScalableRow }
        attrs { pos: i64 }
        results { result: SameAs(dest) }
        traits [Pure]
        format "$value `,` $dest `[` $pos `]` attr-dict `:` type($value) `into` type($dest)"
        verify check_scalable_insert
    }

    /// Gives the elements of a scalable vector from `pos` on.
    ScalableExtract = "vector.scalable.extract" {
        operands { source: ScalableRow }
        attrs { pos: i64 }
        results { result: Row }
        traits [Pure]
        format "$source `[` $pos `]` attr-dict `:` type($result) `from` type($source)"
        verify check_scalable_extract
    }

    /// Gives `dest` with `value` in place of the block that starts at the offsets.
    InsertStridedSlice = "vector.insert_strided_slice" {
        operands { value: RankedVector, dest: RankedVector }
        attrs { offsets: Integers, strides: Integers }
        results { result: SameAs(dest) }
        traits [Pure]
        format "$value `,` $dest attr-dict `:` type($value) `into` type($dest)"
        verify check_insert_slice
    }

    /// Gives the block of the given sizes that starts at the offsets.
    ExtractStridedSlice = "vector.extract_strided_slice" {
        operands { source: RankedVector }
        attrs { offsets: Integers, sizes: Integers, strides: Integers }
        results { result: RankedVector }
        traits [Pure]
        format "$source attr-dict `:` type($source) `to` type($result)"
        verify check_extract_slice
    }

    /// Gives the same elements, in row-major order, in another shape.
    ShapeCast = "vector.shape_cast" {
        operands { source: AnyVector }
        results { result: AnyVector }
        traits [Pure]
        format "$source attr-dict `:` type($source) `to` type($result)"
        verify check_shape_cast
    }

    /// Reads the bits of the last dimension as elements of another type.
    Bitcast = "vector.bitcast" {
        operands { source: AnyVector }
        results { result: AnyVector }
        traits [Pure]
        format "$source attr-dict `:` type($source) `to` type($result)"
        verify check_bitcast
    }

    /// Reorders dimensions: the result's dimension `i` is the source's `permutation[i]`.
    Transpose<'a> = "vector.transpose" {
        operands { source: AnyVector }
        attrs { permutation: &'a [i64] }
        results { result: AnyVector }
        traits [Pure]
        format "$source `,` $permutation attr-dict `:` type($source) `to` type($result)"
        verify check_transpose
    }
}

fn half_name(_: OpRef, index: usize) -> Option<String> {
    Some(format!("res{}", index + 1))
}

fn shuffled(ctx: &Context, source: Type, mask: &[i64]) -> Result<Type> {
    ensure!(!mask.is_empty(), "the mask cannot be empty");
    let Some(source) = source.as_vector(ctx) else { bail!("`{}` is not a vector", ctx.show(source)) };
    let rest = dimensions(source).into_iter().skip(1);
    Ok(vector_with(ctx, std::iter::once((mask.len() as i64, false)).chain(rest), source.element))
}

fn parse_shuffle(p: &mut Parser, state: &mut OpState) -> Result<()> {
    let (ctx, operands) = (p.ctx, p.operands()?);
    let mask = p.bracketed_array(Type::I64)?.as_i64_array(ctx).unwrap_or_default();
    p.attr_dict(state)?;
    p.expect(":")?;
    let types = p.types()?;
    let [lhs, rhs] = p.resolve_each(&operands, &types)?[..] else { bail!("a shuffle takes two vectors") };
    state.fill(ctx, Shuffle { lhs, rhs, mask });
    state.results.push(shuffled(ctx, types[0], mask)?);
    Ok(())
}

fn print_shuffle<'a>(p: &mut Printer<'a>, op: Shuffle<'a>) {
    p.text(" ").values(&[op.lhs, op.rhs]).text(" [").separated(op.mask, |p, &entry| _ = p.int(entry)).text("]");
    p.attr_dict(&["mask"]).text(" : ").types_of(&[op.lhs, op.rhs]);
}

fn check_shuffle(cx: &Verifier, op: Shuffle) -> Result<()> {
    let (lhs, rhs) = (operand(cx, op.lhs), operand(cx, op.rhs));
    check_same_element(cx, cx.ty(op.lhs), cx.ty(op.rhs))?;
    ensure!(
        lhs.shape.get(1..) == rhs.shape.get(1..),
        "the operands may differ only in the size of their first dimension"
    );
    check_result(cx, shuffled(cx.ctx, cx.ty(op.lhs), op.mask)?)?;
    let count = lhs.shape.first().unwrap_or(&1).saturating_add(*rhs.shape.first().unwrap_or(&1));
    match op.mask.iter().find(|entry| !(POISON_INDEX..count).contains(entry)) {
        Some(entry) => bail!("the mask picks {entry}, but there are {count} to pick from, and -1 for poison"),
        None => Ok(()),
    }
}

fn check_scalable_part(cx: &Verifier, part: VectorType, pos: i64) -> Result<()> {
    let size = part.shape[0];
    ensure!(
        (pos as u64).is_multiple_of(size as u64),
        "the position {pos} must be a multiple of the part's size, {size}"
    );
    keeps_element(cx, ())
}

fn check_scalable_insert(cx: &Verifier, op: ScalableInsert) -> Result<()> {
    check_scalable_part(cx, operand(cx, op.value), op.pos)
}

fn check_scalable_extract(cx: &Verifier, op: ScalableExtract) -> Result<()> {
    check_scalable_part(cx, result(cx), op.pos)
}

fn check_unit_strides(cx: &Verifier, strides: Attr, count: usize) -> Result<()> {
    let strides = integers(cx.ctx, strides);
    ensure!(strides.len() == count, "there must be {count} strides, but there are {}", strides.len());
    ensure!(strides.iter().all(|&stride| stride == 1), "each stride must be 1");
    Ok(())
}

/// Checks that the slice of each dimension lies within it.
fn check_slice(whole: VectorType, offsets: &[i64], sizes: impl Iterator<Item = i64>) -> Result<()> {
    for (index, ((&offset, size), (limit, _))) in offsets.iter().zip(sizes).zip(dimensions(whole)).enumerate() {
        let fits = (0..limit).contains(&offset) && (1..=limit - offset).contains(&size);
        ensure!(fits, "{size} elements at offset {offset} do not fit in dimension {index}, whose size is {limit}");
    }
    Ok(())
}

fn check_scalable_are_whole(part: VectorType, whole: VectorType) -> Result<()> {
    let mut pairs = dimensions(part).into_iter().rev().zip(dimensions(whole).into_iter().rev());
    let agree = pairs.all(|(part, whole)| part == whole || !(part.1 || whole.1));
    ensure!(agree, "a scalable dimension cannot be sliced: it must be the same in both vectors");
    Ok(())
}

fn check_insert_slice(cx: &Verifier, op: InsertStridedSlice) -> Result<()> {
    let (value, dest, offsets) = (operand(cx, op.value), operand(cx, op.dest), integers(cx.ctx, op.offsets));
    keeps_element(cx, ())?;
    ensure!(offsets.len() == dest.rank(), "there must be {} offsets, but there are {}", dest.rank(), offsets.len());
    ensure!(value.rank() <= dest.rank(), "the value has a higher rank than the vector that takes it");
    check_unit_strides(cx, op.strides, value.rank())?;
    check_slice(dest, &offsets, std::iter::repeat_n(1, dest.rank() - value.rank()).chain(value.shape.iter().copied()))?;
    check_scalable_are_whole(value, dest)
}

fn check_extract_slice(cx: &Verifier, op: ExtractStridedSlice) -> Result<()> {
    let (source, offsets, mut shape) =
        (operand(cx, op.source), integers(cx.ctx, op.offsets), integers(cx.ctx, op.sizes));
    let count = offsets.len();
    ensure!(shape.len() == count, "there are {count} offsets, but {} sizes", shape.len());
    ensure!(count <= source.rank(), "there are {count} offsets, but the vector has rank {}", source.rank());
    check_unit_strides(cx, op.strides, count)?;
    check_slice(source, &offsets, shape.iter().copied())?;
    shape.extend_from_slice(&source.shape[count..]);
    check_result(cx, VectorType { shape: &shape, ..source }.intern(cx.ctx))?;
    check_scalable_are_whole(result(cx), source)
}

fn check_shape_cast(cx: &Verifier, op: ShapeCast) -> Result<()> {
    keeps_element(cx, ())?;
    let [from, to] = [cx.ty(op.source), cx.result_type()].map(|ty| ty.element_count(cx.ctx));
    ensure!(from == to, "the source and the result must have equally many elements");
    let [from, to] = [operand(cx, op.source), result(cx)].map(|ty| ty.scalable.iter().filter(|&&flag| flag).count());
    ensure!(from == to, "the source has {from} scalable dimensions, but the result has {to}");
    Ok(())
}

fn check_bitcast(cx: &Verifier, op: Bitcast) -> Result<()> {
    let [from, to] = [operand(cx, op.source), result(cx)].map(|ty| ty.shape.split_last().map(|(_, leading)| leading));
    ensure!(from == to, "the source and the result may differ only in their last dimension and element type");
    let [from, to] = [cx.ty(op.source), cx.result_type()].map(|ty| row_bits(cx.ctx, ty));
    ensure!(from == to, "the source's last dimension has {from} bits, but the result's has {to}");
    Ok(())
}

fn check_transpose(cx: &Verifier, op: Transpose) -> Result<()> {
    let source = operand(cx, op.source);
    keeps_element(cx, ())?;
    let mut sorted = SmallVec::<[i64; 6]>::from(op.permutation);
    sorted.sort_unstable();
    ensure!(
        sorted.into_iter().eq(0..source.rank() as i64),
        "the permutation must name each of the {} dimensions once",
        source.rank()
    );
    let shape = op.permutation.iter().map(|&from| &source.shape[from as usize]);
    ensure!(shape.eq(result(cx).shape), "the result's shape is not the source's, permuted");
    Ok(())
}
