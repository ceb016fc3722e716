//! `bufferization.clone` and `bufferization.dealloc`, as ops of `memref`.

use rappel_core::prelude::*;
use rappel_dialects::bufferization;
use rappel_dialects::shapes::shapes_agree;
use rappel_passes::Rewriter;

use super::{Buffers, Options};

pub const KINDS: [&OpDef; 2] = [bufferization::Clone::DEF, bufferization::Dealloc::DEF];

pub fn lower(rw: &mut Rewriter, op: Op) -> Result<()> {
    match rw.take(op).op().get::<bufferization::Clone>() {
        Some(clone) => replace_clone(rw, clone.source).map_err(|error| rw.at(op).blame(error)),
        None => crate::buffers::lower_dealloc(rw, op),
    }
}

fn replace_clone(rw: &mut Rewriter, source: Value) -> Result<()> {
    let (ctx, ty) = (rw.ctx, rw.result_type());
    let (from, to) = (rw.ty(source).shape(ctx), ty.shape(ctx));
    let is_alike =
        from.zip(to).is_none_or(|(from, to)| shapes_agree(from, to)) && rw.ty(source).element(ctx) == ty.element(ctx);
    ensure!(is_alike, "a copy of `{}` cannot be a `{}`", ctx.show(rw.ty(source)), ctx.show(ty));
    // An unranked copy frees a buffer of its own making.
    let options = Options { owns_buffers: to.is_none(), ..default() };
    let mut buffers = Buffers::new(rw, &options);
    let model = super::layout::reshaped(ctx, buffers.rw.ty(source), ty);
    let source = if from.is_none() { buffers.cast(source, model)? } else { source };
    let copy = buffers.duplicate(source, ty).and_then(|copy| buffers.cast(copy, ty))?;
    rw.replace(&[copy]);
    Ok(())
}
