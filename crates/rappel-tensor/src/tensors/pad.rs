//! `tensor.pad` as a tensor of padding, with the source put into it.

use rappel_core::prelude::*;
use rappel_dialects::index_list::{Mixed, entries};
use rappel_dialects::linalg::shape_of;
use rappel_dialects::tensor;
use rappel_passes::Rewriter;

use crate::linalg::{fill, size_of};

/// Replaces the op in hand. A region with effects stays as it is, since it would run for the source's elements too.
pub fn decompose(rw: &mut Rewriter) -> Result<()> {
    let (ctx, ty, state) = (rw.ctx, rw.result_type(), rw.body().state(rw.op().id));
    let (pad, op): (tensor::Pad, _) = (state.parts(ctx).view(), rw.op());
    let Some(padding) = op.terminator_of(pad.body).map(|last| last.operands()[0]) else { return Ok(()) };
    if op.children().any(|inner| !inner.effects().is_none() || !inner.is_speculatable()) {
        return Ok(());
    }
    let is_outside = !rw.is_defined_within(padding, op.id);
    let number = rw.splat_of(padding).filter(|_| rw.ty(padding).is_scalar(ctx));
    let (static_sizes, mut inner_sizes, mut sizes) = (shape_of(ctx, rw.ty(pad.source)), Values::new(), Values::new());
    for (dimension, (low, high)) in entries(pad.static_low, pad.low).zip(entries(pad.static_high, pad.high)).enumerate()
    {
        let size = size_of(rw, pad.source, dimension)?;
        inner_sizes.extend((static_sizes[dimension] == DYNAMIC).then_some(size));
        if shape_of(ctx, ty)[dimension] == DYNAMIC {
            sizes.push([low, high].into_iter().try_fold(size, |sum, pad| match pad {
                Mixed::Static(number) => {
                    let number = rw.int(Type::INDEX, number);
                    rw.add(sum, number)
                }
                Mixed::Dynamic(value) => rw.add(sum, value),
            })?);
        }
    }
    let dest = match is_outside.then_some(padding).or_else(|| number.map(|number| rw.constant(number))) {
        Some(value) => {
            let filled = rw.emit_as(tensor::Empty { sizes: &sizes }, ty).and_then(|empty| fill(rw, value, empty))?;
            rw.body().result(filled, 0)
        }
        None => rw.emit_as(tensor::Generate { sizes: &sizes, body: pad.body }, ty)?,
    };
    rw.replace_with(tensor::InsertSlice {
        source: pad.source,
        dest,
        offsets: pad.low,
        sizes: &inner_sizes,
        strides: &[],
        static_offsets: pad.static_low,
        static_sizes,
        static_strides: &vec![1; static_sizes.len()],
    });
    Ok(())
}
