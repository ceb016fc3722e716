//! Sizes, slices and groups of dimensions, which memrefs and tensors have in common.

use std::ops::Range;

use rappel_core::checked_attrs;
use rappel_core::declare::Codec;
use rappel_core::prelude::fields::all_items;
use rappel_core::prelude::*;

use crate::index_list;

#[allow(non_upper_case_globals)]
pub(crate) const TensorOrMemRef: TypeRule =
    TypeRule::Is("a tensor or a memref", |ctx, ty| ty.is_tensor(ctx) || ty.is_memref(ctx));

/// A flag for each dimension.
pub type Dims = SmallVec<[bool; 8]>;

/// The offsets, sizes and strides of a part of a memref or a tensor. Each is an [`index_list`].
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
#[allow(missing_docs)]
pub struct Slice<'a> {
    pub offsets: (&'a [i64], &'a [Value]),
    pub sizes: (&'a [i64], &'a [Value]),
    pub strides: (&'a [i64], &'a [Value]),
}

impl<'a> Slice<'a> {
    /// For an op whose first three attributes and last three groups of operands are those lists, such as `memref.subview`.
    pub fn of(op: Parts<'a>) -> Self {
        let list = |index: usize| {
            let numbers = op.props[index].and_then(|attr| attr.as_i64_array(op.ctx)).unwrap_or_default();
            (numbers, op.operand_group(op.def.operands.len() - 3 + index))
        };
        Self { offsets: list(0), sizes: list(1), strides: list(2) }
    }

    pub(crate) fn check_lists(self, offset_count: usize, rank: usize) -> Result<()> {
        for (what, (numbers, values), wanted) in
            [("offsets", self.offsets, offset_count), ("sizes", self.sizes, rank), ("strides", self.strides, rank)]
        {
            ensure!(numbers.len() == wanted, "there must be {wanted} {what}, but there are {}", numbers.len());
            index_list::check(what, numbers, values)?;
        }
        let mut numbers = self.offsets.0.iter().chain(self.sizes.0);
        ensure!(numbers.all(|&number| number >= 0 || number == DYNAMIC), "offsets and sizes cannot be negative");
        Ok(())
    }

    pub(crate) fn check_bounds(self, shape: &[i64]) -> Result<()> {
        for (dim, &extent) in shape.iter().enumerate() {
            let (first, size, stride) = (self.offsets.0[dim], self.sizes.0[dim], self.strides.0[dim]);
            if extent != DYNAMIC && first != DYNAMIC {
                let is_known = size != DYNAMIC && stride != DYNAMIC;
                let last = if is_known { first.wrapping_add(times(size - 1, stride)) } else { first };
                let reach = first.max(last);
                ensure!(reach < extent, "the slice reaches index {reach} of dimension {dim}, whose size is {extent}");
            }
        }
        Ok(())
    }
}

/// For each of a slice's sizes, whether a shape that leaves out some of size 1 has it. `None` if it is no such shape.
pub fn kept_by_sizes(sizes: &[i64], reduced: &[i64]) -> Option<Dims> {
    let mut rest = reduced.iter().peekable();
    let kept: Dims = sizes.iter().map(|size| rest.next_if_eq(&size).is_some()).collect();
    let drops_only_units = sizes.iter().zip(&kept).all(|(&size, &is_kept)| is_kept || size == 1);
    (drops_only_units && rest.next().is_none()).then_some(kept)
}

/// The sum of two sizes or offsets.
pub fn plus(a: i64, b: i64) -> i64 {
    if a == DYNAMIC || b == DYNAMIC { DYNAMIC } else { a.wrapping_add(b) }
}

/// The product of two sizes or strides. Zero wins over [`DYNAMIC`].
pub fn times(a: i64, b: i64) -> i64 {
    match (a, b) {
        (0, _) | (_, 0) => 0,
        (DYNAMIC, _) | (_, DYNAMIC) => DYNAMIC,
        _ => a.wrapping_mul(b),
    }
}

pub(crate) fn may_be_equal(a: i64, b: i64) -> bool {
    a == b || a == DYNAMIC || b == DYNAMIC
}

/// Whether two shapes have one rank, and the same size wherever both have a static one.
pub fn shapes_agree(a: &[i64], b: &[i64]) -> bool {
    a.len() == b.len() && a.iter().zip(b).all(|(&a, &b)| may_be_equal(a, b))
}

pub(crate) fn dynamic_count(numbers: &[i64]) -> usize {
    numbers.iter().filter(|&&number| number == DYNAMIC).count()
}

pub(crate) fn names_a_dimension(op: OpRef, _: ()) -> bool {
    let (source, index) = (op.operands()[0], op.operands()[1]);
    let rank = op.body.ty(source).shape(op.ctx).map_or(0, |shape| shape.len() as i64);
    crate::build::stated_int(op.ctx, op.body, index).is_some_and(|index| (0..rank).contains(&index))
}

pub(crate) fn check_indices(cx: &Verifier, shaped: Value, indices: &[Value]) -> Result<()> {
    let (rank, count) = (cx.ty(shaped).shape(cx.ctx).map_or(0, <[i64]>::len), indices.len());
    ensure!(count == rank, "`{}` takes {rank} indices, but there are {count}", cx.show(cx.ty(shaped)));
    Ok(())
}

pub(crate) fn check_dynamic_sizes(cx: &Verifier, sizes: &[Value]) -> Result<()> {
    let (ty, count) = (cx.result_type(), sizes.len());
    let wanted = dynamic_count(ty.shape(cx.ctx).unwrap_or_default());
    ensure!(count == wanted, "`{}` has {wanted} dynamic sizes, but {count} are given", cx.show(ty));
    Ok(())
}

/// Something that two memref or tensor types may have to share.
#[derive(Clone, Copy)]
pub(crate) enum Shared {
    Element,
    Space,
    /// As far as it is known.
    Shape,
}

pub(crate) fn check_shared(cx: &Verifier, a: Type, b: Type, properties: &[Shared]) -> Result<()> {
    let ctx = cx.ctx;
    for property in properties {
        let (is_shared, what) = match property {
            Shared::Element => (a.element(ctx) == b.element(ctx), "element type"),
            Shared::Space => (a.memory_space(ctx) == b.memory_space(ctx), "memory space"),
            Shared::Shape => (a.shape(ctx).zip(b.shape(ctx)).is_none_or(|(a, b)| shapes_agree(a, b)), "shape"),
        };
        ensure!(is_shared, "`{}` and `{}` must have the same {what}", cx.show(a), cx.show(b));
    }
    Ok(())
}

checked_attrs! {
    /// For each dimension of the smaller rank, those of the greater rank that make it up.
    Reassociation = Codec::new("an array of arrays of `i64`", |ctx, attr| {
        let is_i64 = |item: Attr| matches!(item.kind(ctx), AttrKind::Int { ty: Type::I64, .. });
        all_items(ctx, attr, |group| all_items(ctx, group, is_i64))
    });
}

/// The dimensions in each group of a valid reassociation.
pub fn groups(ctx: &Context, reassociation: Attr) -> impl Iterator<Item = Range<usize>> {
    reassociation.as_array(ctx).unwrap_or_default().iter().scan(0, |end, group| {
        let start = *end;
        *end += group.as_array(ctx)?.len();
        Some(start..*end)
    })
}

pub(crate) fn check_groups(cx: &Verifier, reassociation: Attr, collapsed: &[i64], expanded: &[i64]) -> Result<()> {
    let (ctx, is_tensor) = (cx.ctx, cx.result_type().is_tensor(cx.ctx));
    let (lists, rank) = (reassociation.as_array(ctx).unwrap_or_default(), collapsed.len());
    ensure!(rank <= expanded.len(), "the collapsed rank, {rank}, is above the expanded one, {}", expanded.len());
    ensure!(lists.len() == rank, "there must be {rank} groups of dimensions, but there are {}", lists.len());
    if rank == 0 {
        ensure!(
            expanded.iter().all(|&size| size == 1 || size == DYNAMIC && is_tensor),
            "only dimensions of size 1 make up rank 0"
        );
        return Ok(());
    }
    let listed = lists.iter().flat_map(|list| list.as_array(ctx).unwrap_or_default()).map(|dim| dim.as_int(ctx));
    ensure!(
        listed.eq((0..expanded.len() as i64).map(Some)),
        "the groups must list the {} dimensions in order",
        expanded.len()
    );
    for (index, (group, &size)) in groups(ctx, reassociation).zip(collapsed).enumerate() {
        let sizes = &expanded[group];
        ensure!(!sizes.is_empty() || !is_tensor, "group {index} must have a dimension");
        if sizes.contains(&DYNAMIC) || size == DYNAMIC {
            let agree = sizes.contains(&DYNAMIC) && size == DYNAMIC;
            ensure!(agree, "collapsed dimension {index} must be dynamic just if one of its group is");
        } else {
            let product = sizes.iter().copied().fold(1, times);
            ensure!(product == size, "group {index} has {product} elements, but its collapsed dimension has {size}");
        }
    }
    Ok(())
}

pub(crate) fn check_output_shape(shape: &[i64], given: &[i64], values: &[Value]) -> Result<()> {
    ensure!(given.len() == shape.len(), "`output_shape` must have {} sizes, but it has {}", shape.len(), given.len());
    index_list::check("sizes", given, values)
}

/// For a reshape: checks that the operand that holds the new sizes has one for each dimension of the result.
pub(crate) fn check_shape_length(cx: &Verifier, sizes: Value) -> Result<()> {
    let Some(rank) = cx.result_type().shape(cx.ctx).map(<[i64]>::len) else { return Ok(()) };
    let fits = cx.ty(sizes).shape(cx.ctx) == Some(&[rank as i64]);
    ensure!(fits, "the result has rank {rank}, so the shape must have that static length");
    Ok(())
}
