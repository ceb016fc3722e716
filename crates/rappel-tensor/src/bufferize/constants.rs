//! The names of the globals that hold constants.

use std::hash::{DefaultHasher, Hasher};

use rappel_core::prelude::*;

/// The name comes from the constant alone, so that threads agree on it.
pub fn global_name(symbols: &Symbols, value: Attr, ty: Type) -> Name {
    let (ctx, mut hasher) = (symbols.root().ctx, DefaultHasher::new());
    hasher.write_u8(value.as_dense(ctx).is_none().into());
    match value.as_dense(ctx) {
        Some(dense) => hash_in_chunks(dense.bytes, &mut hasher),
        None => hash_in_chunks(&exact_text(ctx, value), &mut hasher),
    }
    hash_in_chunks(&exact_text(ctx, ty.into()), &mut hasher);
    let mut name = format!("__constant_{:016x}", hasher.finish());
    while symbols.get(ctx.name(&name)).is_some() {
        name.push('_');
    }
    ctx.name(name)
}

fn exact_text(ctx: &Context, attr: Attr) -> Vec<u8> {
    match attr.kind(ctx) {
        AttrKind::DenseResource { resource, .. } => resource.key(ctx).bytes(ctx).into(),
        AttrKind::Sparse { indices, values, .. } => [indices, values]
            .iter()
            .flat_map(|part| part.as_dense(ctx))
            .flat_map(|part| part.count(ctx).to_le_bytes().into_iter().chain(part.bytes.iter().copied()))
            .collect(),
        AttrKind::Type(ty) => {
            let (shape, space) = (ty.shape(ctx), ty.memory_space(ctx).map(|space| ctx.show(space).to_string()));
            format!("{shape:?} {} {space:?}", ctx.show(ty.element_or_self(ctx))).into()
        }
        _ => ctx.show(attr).to_string().into(),
    }
}
