//! Calling a kernel, which takes a bare pointer for each buffer.

use rappel_core::prelude::*;
use rappel_dialects::linalg::is_structured;
use rappel_dialects::{arith, llvm, memref};
use rappel_passes::Rewriter;

use super::emit::{Emitter, offset};
use super::library::{Kernel, Library};
use super::nest::inner_type;
use crate::build::metadata;
use crate::linalg::empty;

ops! {
    /// A kernel's call on tensors. Its inputs are those that it only reads, and then its symbols.
    Run<'a> = "rappel.kernel" {
        operands { inputs[*]: Any, outputs[*]: Any }
        attrs { kernel: u64 }
        results { results[*]: Any }
        effects [Read(inputs), Read(outputs), Write(outputs)]
        aliases { results: Updates(outputs) }
    }
}

/// Whether a call may stand in this op's regions. It may not in a device's code, or where only some ops are allowed.
pub fn may_be_within(op: OpRef) -> bool {
    !op.regions().is_empty()
        && !is_structured(op.def())
        && !op.has(Trait::Graph)
        && ["scf", "affine", "memref", "omp"].contains(&op.def().dialect())
}

/// Replaces each [`Run`], which has memrefs by now.
pub fn lower_runs(library: &Library, emitter: &mut Emitter, rw: &mut Rewriter) -> Result<()> {
    for op in rw.all::<Run>() {
        let Run { inputs, outputs, kernel } = rw.at(op).view();
        let kernel = &library.kernels[kernel as usize];
        let (read, symbols) = inputs.split_at(kernel.buffer_count - outputs.len());
        let (first_written, buffers, symbols) = (read.len(), [read, outputs].concat(), symbols.to_vec());
        rw.take(op);
        let copies = buffers.iter().map(|&buffer| dense(rw, buffer)).collect::<Result<Values>>()?;
        call(emitter, rw, kernel, &copies, &symbols)?;
        for (position, (target, source)) in buffers.into_iter().zip(copies).enumerate() {
            if source == target {
                continue;
            }
            if position >= first_written {
                rw.effect(memref::Copy { source, target })?;
            }
            rw.effect(memref::Dealloc { memref: source })?;
        }
        rw.erase(op);
    }
    Ok(())
}

/// The buffer itself if it has no gaps, or else a copy.
fn dense(rw: &mut Rewriter, source: Value) -> Result<Value> {
    let (ctx, Some(ty)) = (rw.ctx, rw.ty(source).as_memref(rw.ctx)) else { bail!("a kernel's operand has no rank") };
    let has_no_gaps = ty.strides(ctx).is_some_and(|own| {
        let mut all = own.strides.iter().zip(Strides::row_major(ty.shape).strides).zip(ty.shape);
        all.all(|((&stride, wanted), &size)| size == 1 || stride == wanted && stride != DYNAMIC)
    });
    if ty.space.is_none() && (ty.layout.is_none() || has_no_gaps) {
        return Ok(source);
    }
    let target = empty(rw, ctx.memref_type(ty.shape, ty.element), |dimension| (source, dimension))?;
    rw.effect(memref::Copy { source, target }).map(|()| target)
}

/// Calls a kernel on memrefs that are laid out as it expects.
pub fn call(
    emitter: &mut Emitter,
    rw: &mut Rewriter,
    kernel: &Kernel,
    buffers: &[Value],
    symbols: &[Value],
) -> Result<()> {
    let mut arguments = buffers.iter().map(|&buffer| first_element(rw, buffer)).collect::<Result<Values>>()?;
    for &symbol in symbols {
        arguments.push(as_inner(rw, symbol)?);
    }
    emitter.call(rw, kernel, &arguments)
}

/// A value in the [type that a nest has](inner_type) for it.
pub fn as_inner(rw: &mut Rewriter, value: Value) -> Result<Value> {
    match rw.known_int(value) {
        _ if rw.ty(value) != Type::INDEX => Ok(value),
        Some(number) => Ok(rw.int(Type::I64, number)),
        None => rw.emit_as(arith::IndexCast { value }, Type::I64),
    }
}

/// A pointer to the element of a strided memref whose indices are all zero.
pub fn first_element(rw: &mut Rewriter, source: Value) -> Result<Value> {
    let (ctx, ty) = (rw.ctx, rw.ty(source));
    let value = rw.emit(memref::ExtractAlignedPointerAsIndex { source }).and_then(|address| as_inner(rw, address))?;
    let base = rw.emit_as(llvm::IntToPtr { value, dereferenceable: None }, llvm::pointer(ctx, 0))?;
    let strides = ty.as_memref(ctx).and_then(|ty| ty.strides(ctx)).expect("a kernel's memref has strides");
    let count = match strides.offset {
        DYNAMIC => metadata(rw, source).and_then(|parts| as_inner(rw, parts[1]))?,
        known => rw.int(Type::I64, known),
    };
    offset(rw, base, count, inner_type(ty.element_or_self(ctx)))
}
