//! From the parts that an op had to those that it has in MLIR 22.

use rappel_core::prelude::*;
use rappel_dialects::arith::{self, AtomicRmwKind};
use rappel_dialects::build::stated_int;
use rappel_dialects::{llvm, memref, tensor};

use super::{Draft, vectors};
use crate::attributes::integers;
use crate::era::Version;

pub fn upgrade(d: &mut Draft, is_generic: bool) -> Result<()> {
    let ctx = d.ctx;
    super::tensors::rename(d);
    match d.name {
        name if name.starts_with("vector.") => vectors::upgrade(d)?,
        name if name.starts_with("linalg.") => super::linalg::upgrade(d)?,
        "llvm.getelementptr" => address(d),
        "llvm.alloca" => element_from(d, d.results.first().and_then(|result| result.pointee)),
        "llvm.call" | "llvm.invoke" | "llvm.call_intrinsic" | "llvm.intr.assume" => without_bundles(d),
        "llvm.intr.memcpy" | "llvm.intr.memmove" | "llvm.intr.memset" => constants_to_attrs(d, 3, &["isVolatile"])?,
        "llvm.intr.memcpy.inline" => constants_to_attrs(d, 2, &["len", "isVolatile"])?,
        "llvm.intr.ctlz" | "llvm.intr.cttz" => constants_to_attrs(d, 1, &["is_zero_poison"])?,
        "llvm.intr.abs" => constants_to_attrs(d, 1, &["is_int_min_poison"])?,
        "llvm.intr.prefetch" => constants_to_attrs(d, 1, &["rw", "hint", "cache"])?,
        "llvm.intr.vector.insert" => part_came_first(d),
        "llvm.intr.lifetime.start" | "llvm.intr.lifetime.end" => _ = d.take("size"),
        "llvm.mlir.global_ctors" | "llvm.mlir.global_dtors" if d.get("data").is_none() => {
            let count = d.get("priorities").and_then(|list| list.as_array(ctx)).map_or(0, <[_]>::len);
            d.saw(Version::BEFORE_22);
            d.set("data", ctx.array(&vec![llvm::ZeroAttr {}.intern(ctx); count]));
        }
        "llvm.mlir.global" => global(d)?,
        "func.func" | "llvm.func" => d.rename("type", "function_type", Version::LATE_2020),
        "arith.constant" if d.get("value").is_some_and(|value| value.as_flat_symbol(ctx).is_some()) => {
            d.name = if d.reader.era.latest() <= Version::LATE_2020 { "func.constant" } else { d.name };
        }
        "memref.assume_alignment" if d.results.is_empty() => {
            d.saw(Version::BEFORE_22);
            d.results.extend(d.uses.first().map(|operand| operand.1));
        }
        "memref.dim" | "tensor.dim" if d.operands.len() == 1 => {
            if let Some(index) = d.take("index").and_then(|index| index.as_int(ctx)) {
                d.saw(Version::LATE_2019);
                let index = d.index_constant(index);
                d.operands.push(index);
            }
        }
        "memref.alloc" | "memref.alloca" if !d.has_segments() && d.reader.era.latest() <= Version::LATE_2020 => {
            let shape = d.only_result()?.shape(ctx).unwrap_or_default();
            let sizes = shape.iter().filter(|&&size| size == DYNAMIC).count();
            d.set_segments(&[sizes, d.operands.len().saturating_sub(sizes)]);
        }
        "memref.subview" | "memref.reinterpret_cast" | "tensor.extract_slice" | "tensor.insert_slice" => {
            if let Some(sizes) = d.get("static_sizes").and_then(|sizes| integers(ctx, sizes)) {
                d.saw(Version::V15);
                let sizes: Vec<_> = sizes.into_iter().map(|size| if size == -1 { DYNAMIC } else { size }).collect();
                d.set("static_sizes", ctx.i64_array(&sizes));
            }
        }
        "memref.expand_shape" | "tensor.expand_shape" if d.get("static_output_shape").is_none() => output_shape(d)?,
        "memref.atomic_rmw" if is_generic => {
            d.get("kind").map(|kind| renumbered(d, kind)).transpose()?.inspect(|&kind| d.set("kind", kind));
        }
        "affine.parallel" => {
            if let Some(kinds) = d.get("reductions").and_then(|kinds| kinds.as_array(ctx)) {
                let kinds: Result<Vec<_>> = kinds.iter().map(|&kind| renumbered(d, kind)).collect();
                d.set("reductions", ctx.array(&kinds?));
            }
        }
        "affine.for" => loop_bounds(d),
        "omp.wsloop" => super::openmp::upgrade_wsloop(d)?,
        "omp.simd" => super::openmp::upgrade_simdloop(d)?,
        "affine.delinearize_index" if d.get("static_basis").is_none() => {
            d.saw(Version::V19);
            d.set("static_basis", ctx.i64_array(&vec![DYNAMIC; d.operands.len().saturating_sub(1)]));
        }
        _ => {}
    }
    Ok(())
}

fn element_from(d: &mut Draft, pointee: Option<Type>) {
    if let (None, Some(pointee)) = (d.get("elem_type"), pointee) {
        d.set("elem_type", pointee);
    }
}

fn address(d: &mut Draft) {
    d.rename("structIndices", "rawConstantIndices", Version::V15);
    let pointee = d.uses.first().and_then(|base| base.1.pointee);
    if d.get("rawConstantIndices").is_none() && pointee.is_some() {
        d.set("rawConstantIndices", d.ctx.i32_array(&vec![llvm::DYNAMIC_INDEX; d.operands.len() - 1]));
    }
    element_from(d, pointee);
    if d.take("inbounds").is_some() {
        d.set("noWrapFlags", llvm::NoWrap::INBOUNDS.intern(d.ctx));
    }
}

/// Where the two vectors have one type, the part fills the whole, and only the era tells which it is.
fn part_came_first(d: &mut Draft) {
    let (Ok([part, whole]), Ok(result)) = (d.exactly(), d.only_result()) else { return };
    let era = &d.reader.era;
    if d.ty(whole) == result && (d.ty(part) != result || era.stated.unwrap_or(era.latest()) <= Version::V17) {
        d.saw(Version::V17);
        d.operands.reverse();
    }
}

fn without_bundles(d: &mut Draft) {
    let ctx = d.ctx;
    if d.get("op_bundle_sizes").is_some() {
        return;
    }
    d.saw(Version::V19);
    d.set("op_bundle_sizes", ctx.i32_array(&[]));
    let mut sizes = d.segments().unwrap_or_else(|| vec![d.operands.len()]);
    ["operandSegmentSizes", "operand_segment_sizes"].into_iter().for_each(|name| _ = d.take(name));
    sizes.resize(d.def().operands.len(), 0);
    if d.def().has_segments() {
        d.set_segments(&sizes);
    }
    let pointee = d.uses.first().and_then(|callee| callee.1.pointee).filter(|_| d.get("callee").is_none());
    // MLIR 18 gave the type of every callee.
    let ty = d.take("callee_type").and_then(Attr::as_type).or(pointee);
    if let Some(ty) = ty.filter(|ty| ty.get::<llvm::Function>(ctx).is_some_and(|function| function.is_variadic)) {
        d.set("var_callee_type", ty);
    }
}

/// The operands after the first `kept` were constants, and are now attributes.
fn constants_to_attrs(d: &mut Draft, kept: usize, names: &[&str]) -> Result<()> {
    if d.operands.len() != kept + names.len() || d.get(names[0]).is_some() {
        return Ok(());
    }
    d.saw(Version::V15);
    for (index, (value, name)) in d.operands.split_off(kept).into_iter().zip(names).enumerate() {
        let Some(number) = stated_int(d.ctx, d.p.body(), value).filter(|_| d.ty(value).is_integer(d.ctx)) else {
            bail!("operand #{} must be an integer constant that is defined above", kept + index)
        };
        d.set(name, if d.ty(value) == Type::I1 { (number != 0).into() } else { d.ctx.int(d.ty(value), number) });
    }
    Ok(())
}

fn global(d: &mut Draft) -> Result<()> {
    d.rename("type", "global_type", Version::LATE_2020);
    if d.get("linkage").is_none() && d.reader.era.latest() <= Version::LATE_2020 {
        d.saw(Version::LATE_2019);
        d.set("linkage", llvm::Linkage::Internal.intern(d.ctx));
        if d.regions.is_empty() {
            d.regions.push(d.p.body_mut().new_region());
        }
    }
    Ok(())
}

/// The kinds of an atomic update or a reduction were numbered in another order.
fn renumbered(d: &Draft, kind: Attr) -> Result<Attr> {
    use AtomicRmwKind::*;
    const OLD: [AtomicRmwKind; 15] =
        [AddF, AddI, Assign, MaximumF, MaxS, MaxU, MinimumF, MinS, MinU, MulF, MulI, OrI, AndI, MaxNumF, MinNumF];
    let old = kind.as_int(d.ctx).and_then(|number| OLD.get(usize::try_from(number).ok()?));
    let (Some(&old), Some(current)) = (old, AtomicRmwKind::from_attr(d.ctx, kind)) else { return Ok(kind) };
    let doubt = format!("this kind is `{}` up to MLIR 21, and `{}` in MLIR 22", old.keyword(), current.keyword());
    Ok(if old != current && d.reader.has_old_meaning(Version::V19, d.loc, &doubt)? { old.intern(d.ctx) } else { kind })
}

fn loop_bounds(d: &mut Draft) {
    d.rename("lower_bound", "lowerBoundMap", Version::V15);
    d.rename("upper_bound", "upperBoundMap", Version::V15);
    let inputs = |name| Some(d.get(name)?.as_affine_map(d.ctx)?.input_count());
    if let (Some(lower), Some(upper), false) = (inputs("lowerBoundMap"), inputs("upperBoundMap"), d.has_segments()) {
        d.set_segments(&[lower, upper, d.operands.len().saturating_sub(lower + upper)]);
    }
}

/// A group's one dynamic size is the source's size divided by the group's other sizes.
fn output_shape(d: &mut Draft) -> Result<()> {
    let (ctx, [source]) = (d.ctx, d.exactly()?);
    let shape = d.only_result()?.shape(ctx).unwrap_or_default();
    d.saw(Version::V15);
    d.set("static_output_shape", ctx.i64_array(shape));
    let groups = d.get("reassociation").and_then(|groups| groups.as_array(ctx)).unwrap_or_default();
    for (dimension, &group) in groups.iter().enumerate() {
        let group = integers(ctx, group).unwrap_or_default();
        let sizes = group.iter().filter_map(|&index| shape.get(usize::try_from(index).ok()?).copied());
        let (dynamic, fixed): (Vec<_>, Vec<_>) = sizes.partition(|&size| size == DYNAMIC);
        ensure!(dynamic.len() <= 1, "group #{dimension} has more than one dynamic size");
        if !dynamic.is_empty() {
            let Some(divisor) = fixed.into_iter().try_fold(1, i64::checked_mul).filter(|&divisor| divisor > 0) else {
                bail!("the dynamic size of group #{dimension} does not follow from the others")
            };
            let (index, rhs) = (d.index_constant(dimension as i64), d.index_constant(divisor));
            let lhs = match d.ty(source).is_tensor(ctx) {
                true => d.emit(tensor::Dim { source, index }, Type::INDEX),
                false => d.emit(memref::Dim { source, index }, Type::INDEX),
            };
            let size = d.emit(arith::DivSI { lhs, rhs, ..default() }, Type::INDEX);
            d.operands.push(size);
        }
    }
    Ok(())
}
