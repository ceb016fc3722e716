//! The ops on tensors that have moved or changed.

use rappel_core::prelude::*;

use super::{Draft, Read, Syntax};
use crate::era::Version;

/// Each old name, with the new one and the last release that had it.
const RENAMED: [(&str, &str, Version); 11] = [
    ("tensor.pack", "linalg.pack", Version::BEFORE_22),
    ("tensor.unpack", "linalg.unpack", Version::BEFORE_22),
    ("bufferization.to_memref", "bufferization.to_buffer", Version::BEFORE_22),
    ("memref.tensor_store", "memref.tensor_store", Version::V19),
    ("memref.tensor_load", "bufferization.to_tensor", Version::V15),
    ("memref.buffer_cast", "bufferization.to_buffer", Version::V15),
    ("memref.clone", "bufferization.clone", Version::V15),
    ("linalg.tensor_expand_shape", "tensor.expand_shape", Version::V15),
    ("linalg.tensor_collapse_shape", "tensor.collapse_shape", Version::V15),
    ("linalg.expand_shape", "memref.expand_shape", Version::V15),
    ("linalg.collapse_shape", "memref.collapse_shape", Version::V15),
];

/// Those of the standard dialect, without `std.`.
pub const STANDARD: [(&str, &str); 8] = [
    ("extract_element", "tensor.extract"),
    ("tensor_cast", "tensor.cast"),
    ("tensor_from_elements", "tensor.from_elements"),
    ("subtensor", "tensor.extract_slice"),
    ("subtensor_insert", "tensor.insert_slice"),
    ("tensor_load", "bufferization.to_tensor"),
    ("tensor_to_memref", "bufferization.to_buffer"),
    ("tensor_store", "memref.tensor_store"),
];

pub fn renamed(name: &str) -> Option<(&'static str, Version)> {
    RENAMED.into_iter().find(|row| row.0 == name).map(|(_, new, last)| (new, last))
}

pub fn syntax_of(name: &str) -> Option<Syntax> {
    Some(match name {
        "bufferization.to_tensor" | "bufferization.to_buffer" => with_only_the_memref_type,
        "memref.tensor_store" => store,
        _ => return None,
    })
}

fn tensor_like(d: &Draft, memref: Type) -> Result<Type> {
    let (ctx, element) = (d.ctx, memref.element_or_self(d.ctx));
    ensure!(memref.is_memref(ctx), at d.loc, "expected a memref type, but found `{}`", ctx.show(memref));
    Ok(memref
        .shape(ctx)
        .map_or_else(|| ctx.ty(TypeKind::UnrankedTensor(element)), |shape| ctx.tensor_type(shape, element)))
}

/// `%value flags : M`
fn with_only_the_memref_type(d: &mut Draft) -> Read {
    let (value, gives_tensor) = (d.p.operand()?, d.name == "bufferization.to_tensor");
    for flag in if gives_tensor { &["restrict", "writable"][..] } else { &["read_only"] } {
        d.flag(flag, flag);
    }
    let memref = d.tail()?.ty;
    if d.p.at_keyword("to") {
        return Ok(None);
    }
    let tensor = tensor_like(d, memref)?;
    let (from, to) = if gives_tensor { (memref, tensor) } else { (tensor, memref) };
    d.add(value, from);
    d.results.push(to.into());
    Ok(Some(Version::V19))
}

/// `%tensor, %memref : M`
fn store(d: &mut Draft) -> Read {
    let (tensor, memref, ty) = (d.operand_then(",")?, d.p.operand()?, d.tail()?.ty);
    d.add(tensor, tensor_like(d, ty)?);
    d.add(memref, ty);
    Ok(Some(Version::V19))
}

/// Gives its own op to what one op did for both tensors and memrefs, or for both tensors and vectors.
pub fn rename(d: &mut Draft) {
    let is_tensor = |ty: Option<Type>| ty.is_some_and(|ty| ty.is_tensor(d.ctx));
    let (takes, gives) =
        (is_tensor(d.uses.first().map(|(_, read)| read.ty)), is_tensor(d.results.first().map(|read| read.ty)));
    let name = match d.name {
        "memref.dim" if takes && d.reader.was_renamed(d.loc) => "tensor.dim",
        "vector.splat" if gives => "tensor.splat",
        "memref.tensor_store" => {
            d.set("writable", Attr::UNIT);
            "bufferization.materialize_in_destination"
        }
        _ => return,
    };
    d.saw(Version::V19);
    d.name = name;
}
