//! Sizes that are known, views that change nothing, and buffers that nothing reads.

use rappel_core::prelude::*;
use rappel_dialects::index_list::{Mixed, entries};
use rappel_dialects::{affine, memref};

use super::{Folded, Folds, add_bypass, add_identity, add_inverse, forward, replace_with_index};
use crate::Rewriter;
use crate::facts::{allocates_result, is_masked};

pub(super) fn register(table: &mut Folds) {
    table.add::<memref::Dim>(fold_dim);
    table.add::<memref::Rank>(|rw, op| replace_with_index(rw, rw.ty(op.memref).shape(rw.ctx)?.len() as i64));
    table.add::<memref::ExtractStridedMetadata>(fold_metadata);
    table.add::<memref::Copy>(|rw, op| {
        (op.source == op.target || rw.ty(op.source).element_count(rw.ctx) == Some(0)).then(|| rw.replace(&[]))?
    });
    table.add::<memref::Subview>(drop_whole_view);
    table.add::<memref::Transpose>(|rw, op| op.permutation.is_identity(rw.ctx).then(|| forward(rw, op.source))?);
    table.add::<memref::AssumeAlignment>(|rw, op| {
        (rw.definition::<memref::AssumeAlignment>(op.memref)?.alignment >= op.alignment)
            .then(|| forward(rw, op.memref))?
    });
    for def in [memref::Cast::DEF, memref::MemorySpaceCast::DEF, memref::ExpandShape::DEF, memref::CollapseShape::DEF] {
        add_identity(table, def);
    }
    add_inverse(table, memref::Cast::DEF, memref::Cast::DEF);
    // These keep the buffer, and the new view replaces all else.
    for inner in [memref::ReinterpretCast::DEF, memref::Cast::DEF] {
        add_bypass(table, memref::ReinterpretCast::DEF, inner);
    }
    for def in [memref::Load::DEF, memref::Dim::DEF, memref::Rank::DEF, memref::Dealloc::DEF, affine::Load::DEF] {
        table.add_for(def, |rw, op| look_through_cast(rw, op, 0));
    }
    for def in [memref::Store::DEF, memref::AtomicRmw::DEF, affine::Store::DEF] {
        table.add_for(def, |rw, op| look_through_cast(rw, op, 1));
    }
}

fn fold_dim(rw: &mut Rewriter, op: memref::Dim) -> Folded {
    let (shape, dim) = (rw.ty(op.source).shape(rw.ctx)?, usize::try_from(rw.known_int(op.index)?).ok()?);
    if *shape.get(dim)? != DYNAMIC {
        return replace_with_index(rw, shape[dim]);
    }
    // These ops have a value for each dynamic size of their result.
    let maker = rw.maker(op.source)?;
    let sizes = None
        .or(maker.get::<memref::Alloc>().map(|alloc| alloc.sizes))
        .or(maker.get::<memref::Alloca>().map(|alloca| alloca.sizes))
        .or(maker.get::<memref::View>().map(|view| view.sizes))
        .or(maker.get::<memref::Subview>().map(|view| view.sizes))?;
    let Mixed::Dynamic(size) = entries(shape, sizes).nth(dim)? else { return None };
    forward(rw, size)
}

fn fold_metadata(rw: &mut Rewriter, op: memref::ExtractStridedMetadata) -> Folded {
    let (ctx, memref) = (rw.ctx, rw.ty(op.source).as_memref(rw.ctx)?);
    let (layout, mut folded) = (memref.strides(ctx)?, None);
    let numbers = [&[layout.offset], memref.shape, &layout.strides].concat();
    for (result, number) in rw.body().results(rw.op().id).skip(1).zip(numbers) {
        if number != DYNAMIC && rw.is_used(result) {
            let constant = rw.constant(ctx.int(Type::INDEX, number));
            rw.replace_uses(result, constant);
            folded = Some(());
        }
    }
    folded
}

fn drop_whole_view(rw: &mut Rewriter, op: memref::Subview) -> Folded {
    let is_whole =
        op.sizes.is_empty() && op.static_offsets.iter().all(|&n| n == 0) && op.static_strides.iter().all(|&n| n == 1);
    is_whole.then(|| forward(rw, op.source))?
}

/// Removes an op that only allocates, if all that its users do is write to the buffer or free it.
pub(crate) fn drop_unread_buffer(rw: &mut Rewriter) -> Folded {
    let maker = Some(rw.op()).filter(|op| !op.def().has_no_effects() && op.result_types().len() == 1)?;
    let buffer = maker.result(0);
    let allocates = |access| allocates_result(maker, access);
    (maker.regions().is_empty() && maker.accesses().next().is_some() && maker.accesses().all(allocates))
        .then_some(())?;
    let only_writes = |(user, position): User| {
        let op = rw.at(user);
        // Stored as a value, the buffer could be read through its copy.
        let is_only_operand = op.operands().iter().enumerate().all(|(at, &value)| value != buffer || at == position);
        let is_harmless = |access: Access| match access.effect {
            Effect::Write | Effect::Free => access.on == Some(buffer),
            _ => access.effect == Effect::Read && access.on.is_some_and(|value| value != buffer),
        };
        let is_plain = op.result_types().is_empty() && op.regions().is_empty() && !op.has(Trait::Terminator);
        let writes = op.own_effects().has(Effects::LASTING) && op.accesses().all(is_harmless);
        (is_plain && is_only_operand && writes && !is_masked(op)).then_some(user)
    };
    let writers: Vec<Op> = rw.users(buffer).map(only_writes).collect::<Option<_>>()?;
    writers.into_iter().for_each(|writer| rw.erase(writer));
    rw.replace(&[])
}

/// Uses the source of a cast that only forgets what the source's type says.
fn look_through_cast(rw: &mut Rewriter, op: Parts, position: usize) -> Folded {
    let (ctx, cast) = (rw.ctx, op.operands[position]);
    let source = rw.definition::<memref::Cast>(cast)?.value;
    let numbers = |memref: MemRefType| {
        memref.strides(ctx).map(|layout| [&[layout.offset], memref.shape, &layout.strides].concat())
    };
    let known = numbers(rw.ty(source).as_memref(ctx)?)?;
    let claimed = rw.ty(cast).as_memref(ctx).and_then(numbers).unwrap_or_default();
    let only_forgets = known.iter().zip(claimed).all(|(&known, claimed)| known != DYNAMIC || claimed == DYNAMIC);
    let has_dims = op.def != memref::Dim::DEF || rw.ty(source).shape(ctx) != Some(&[]);
    (only_forgets && has_dims).then(|| rw.set_operand(rw.op().id, position, source))
}
