//! Intrinsics on vectors: reductions, masked accesses, parts and matrices.

use rappel_core::declare::fields::Dictionaries;
use rappel_core::prelude::*;

use super::memory::is_volatile;

use super::rules::*;
use crate::llvm::FastMath;

/// The most bits in a vector that a part is put into or taken from.
const MOST_BITS: u64 = 1 << 17;

ops! {
    /// The sum of the elements.
    VectorReduceAdd = "llvm.intr.vector.reduce.add",
    /// The product of the elements.
    VectorReduceMul = "llvm.intr.vector.reduce.mul",
    /// The bitwise and of the elements.
    VectorReduceAnd = "llvm.intr.vector.reduce.and",
    /// The bitwise or of the elements.
    VectorReduceOr = "llvm.intr.vector.reduce.or",
    /// The bitwise exclusive or of the elements.
    VectorReduceXor = "llvm.intr.vector.reduce.xor",
    /// The signed maximum of the elements.
    VectorReduceSMax = "llvm.intr.vector.reduce.smax",
    /// The signed minimum of the elements.
    VectorReduceSMin = "llvm.intr.vector.reduce.smin",
    /// The unsigned maximum of the elements.
    VectorReduceUMax = "llvm.intr.vector.reduce.umax",
    /// The unsigned minimum of the elements.
    VectorReduceUMin = "llvm.intr.vector.reduce.umin" {
        operands { value: IntegerVector }
        results { result: Compatible }
        traits [Pure]
        verify keeps_element_type
    }

    /// The greatest element that is not NaN.
    VectorReduceFMax = "llvm.intr.vector.reduce.fmax",
    /// The least element that is not NaN.
    VectorReduceFMin = "llvm.intr.vector.reduce.fmin",
    /// The greatest element, or NaN if any is.
    VectorReduceFMaximum = "llvm.intr.vector.reduce.fmaximum",
    /// The least element, or NaN if any is.
    VectorReduceFMinimum = "llvm.intr.vector.reduce.fminimum" {
        operands { value: FloatVector }
        attrs { fastmath as "fastmathFlags": FastMath = FastMath::NONE }
        results { result: Compatible }
        traits [Pure]
        format "`(` operands `)` attr-dict `:` functional-type(operands, results)"
        verify keeps_element_type
    }

    /// Adds the elements to `start`, in order unless `reassoc` is set.
    VectorReduceFAdd = "llvm.intr.vector.reduce.fadd",
    /// Multiplies `start` by the elements, in order unless `reassoc` is set.
    VectorReduceFMul = "llvm.intr.vector.reduce.fmul" {
        operands { start: AnyFloat, value: FloatVector }
        attrs { fastmath as "fastmathFlags": FastMath = FastMath::NONE }
        results { result: Compatible }
        traits [Pure]
        verify keeps_element_type
    }

    /// Loads the elements whose mask is set, and takes the others from `pass_thru`.
    MaskedLoad = "llvm.intr.masked.load" {
        operands { address: AnyPointer, mask: Mask, pass_thru[?]: LlvmVector }
        attrs { alignment: u32, nontemporal: Unit }
        results { result: LlvmVector }
        effects [Read(address)]
        format "operands attr-dict `:` functional-type(operands, results)"
    }

    /// Stores the elements whose mask is set.
    MaskedStore = "llvm.intr.masked.store" {
        operands { value: LlvmVector, address: AnyPointer, mask: Mask }
        attrs { alignment: u32 }
        effects [Write(address)]
        format "$value `,` $address `,` $mask attr-dict `:` type($value) `,` type($mask) `into` type($address)"
    }

    /// Loads from each address whose mask is set, and takes the other elements from `pass_thru`.
    MaskedGather<'a> = "llvm.intr.masked.gather" {
        operands { addresses: PointerVector, mask: Mask, pass_thru[*]: LlvmVector }
        attrs { alignment: u32 }
        results { result: LlvmVector }
        effects [Read(addresses)]
        format "operands attr-dict `:` functional-type(operands, results)"
        verify gathers_each
    }

    /// Stores to each address whose mask is set.
    MaskedScatter = "llvm.intr.masked.scatter" {
        operands { value: LlvmVector, addresses: PointerVector, mask: Mask }
        attrs { alignment: u32 }
        effects [Write(addresses)]
        format "$value `,` $addresses `,` $mask attr-dict `:` type($value) `,` type($mask) `into` type($addresses)"
        verify scatters_each
    }

    /// Loads consecutive values into the elements whose mask is set.
    MaskedExpandLoad = "llvm.intr.masked.expandload" {
        operands { address: AnyPointer, mask: Mask, pass_thru: LlvmVector }
        attrs { arg_attrs: Option<Dictionaries>, res_attrs: Option<Dictionaries> }
        results { result: Compatible }
        effects [Read(address)]
    }

    /// Stores the elements whose mask is set at consecutive places.
    MaskedCompressStore = "llvm.intr.masked.compressstore" {
        operands { value: LlvmVector, address: AnyPointer, mask: Mask }
        attrs { arg_attrs: Option<Dictionaries>, res_attrs: Option<Dictionaries> }
        effects [Write(address)]
    }

    /// A mask whose element `i` is set if `base + i < count`.
    GetActiveLaneMask = "llvm.intr.get.active.lane.mask" {
        operands { base: SignlessInteger, count: SignlessInteger }
        results { result: Compatible }
        traits [Pure]
        format "$base `,` $count attr-dict `:` type($base) `,` type($count) `to` type($result)"
    }

    /// What the sizes of scalable vectors are multiplied by.
    VScale = "llvm.intr.vscale" {
        results { result: Compatible }
        traits [Pure]
    }

    /// The vector 0, 1, 2 and so on.
    StepVector = "llvm.intr.stepvector" {
        results { result: IntegerVector }
        traits [Pure]
        format "attr-dict `:` type($result)"
    }

    /// `dest` with a part replaced by `source`.
    VectorInsert = "llvm.intr.vector.insert" {
        operands { dest: LlvmVector, source: LlvmVector }
        attrs { position as "pos": u64 }
        results { result: SameAs(dest) }
        traits [Pure]
        format "$source `,` $dest `[` $position `]` attr-dict `:` type($source) `into` type($result)"
        verify inserts_a_part
    }

    /// A part of a vector.
    VectorExtract = "llvm.intr.vector.extract" {
        operands { source: LlvmVector }
        attrs { position as "pos": u64 }
        results { result: LlvmVector }
        traits [Pure]
        format "$source `[` $position `]` attr-dict `:` type($result) `from` type($source)"
        verify extracts_a_part
    }

    /// The elements of two vectors, taken in turn.
    VectorInterleave2 = "llvm.intr.vector.interleave2" {
        operands { lhs: LlvmVector, rhs: SameAs(lhs) }
        results { result: Compatible }
        traits [Pure]
        verify doubles_length
    }

    /// A struct of the elements at even places and those at odd ones.
    VectorDeinterleave2 = "llvm.intr.vector.deinterleave2" {
        operands { value: LlvmVector }
        results { result: Compatible }
        traits [Pure]
    }

    /// Loads a matrix whose columns start `stride` elements apart.
    MatrixColumnMajorLoad = "llvm.intr.matrix.column.major.load" {
        operands { address: AnyPointer, stride: SignlessInteger }
        attrs { is_volatile as "isVolatile": bool, rows: u32, columns: u32 }
        results { result: LlvmVector }
        effects [Read(address)] unless is_volatile
        format "$address `,` `<` `stride` `=` $stride `>` attr-dict
                `:` type($result) `from` type($address) `stride` type($stride)"
    }

    /// Stores a matrix with its columns starting `stride` elements apart.
    MatrixColumnMajorStore = "llvm.intr.matrix.column.major.store" {
        operands { matrix: LlvmVector, address: AnyPointer, stride: SignlessInteger }
        attrs { is_volatile as "isVolatile": bool, rows: u32, columns: u32 }
        effects [Write(address)] unless is_volatile
        format "$matrix `,` $address `,` `<` `stride` `=` $stride `>` attr-dict
                `:` type($matrix) `to` type($address) `stride` type($stride)"
    }

    /// The product of two matrices that are held column by column.
    MatrixMultiply = "llvm.intr.matrix.multiply" {
        operands { lhs: LlvmVector, rhs: LlvmVector }
        attrs { lhs_rows: u32, lhs_columns: u32, rhs_columns: u32 }
        results { result: LlvmVector }
        traits [Pure]
        format "$lhs `,` $rhs attr-dict `:` `(` type($lhs) `,` type($rhs) `)` `->` type($result)"
    }

    /// The transpose of a matrix that is held column by column.
    MatrixTranspose = "llvm.intr.matrix.transpose" {
        operands { matrix: LlvmVector }
        attrs { rows: u32, columns: u32 }
        results { result: LlvmVector }
        traits [Pure]
        format "$matrix attr-dict `:` type($matrix) `into` type($result)"
    }
}

fn keeps_element_type(cx: &Verifier, _: ()) -> Result<()> {
    let element = cx.result_type().lane(cx.ctx);
    let is_kept = cx.op.operand_types().all(|ty| ty.lane(cx.ctx) == element);
    ensure!(is_kept, "the operands must have the result's element type, `{}`", cx.show(element));
    Ok(())
}

fn gathers_each(cx: &Verifier, op: MaskedGather) -> Result<()> {
    has_an_address_each(cx, cx.result_type(), op.addresses)
}

fn scatters_each(cx: &Verifier, op: MaskedScatter) -> Result<()> {
    has_an_address_each(cx, cx.ty(op.value), op.addresses)
}

fn has_an_address_each(cx: &Verifier, data: Type, addresses: Value) -> Result<()> {
    let wanted = data.with_element(cx.ctx, cx.ty(addresses).lane(cx.ctx));
    ensure!(cx.ty(addresses) == wanted, "there must be an address for each element: `{}`", cx.show(wanted));
    Ok(())
}

fn inserts_a_part(cx: &Verifier, op: VectorInsert) -> Result<()> {
    is_part_of(cx, cx.ty(op.source), cx.ty(op.dest))
}

fn extracts_a_part(cx: &Verifier, op: VectorExtract) -> Result<()> {
    is_part_of(cx, cx.result_type(), cx.ty(op.source))
}

fn is_part_of(cx: &Verifier, part: Type, whole: Type) -> Result<()> {
    let ctx = cx.ctx;
    for vector in [part, whole].into_iter().filter_map(|ty| ty.as_vector(ctx)) {
        let bits = (vector.shape[0] as u64).saturating_mul(vector.element.bit_width(ctx).unwrap_or(0).into());
        ensure!(bits <= MOST_BITS, "a vector can have at most {MOST_BITS} bits here, but one has {bits}");
    }
    let is_scalable = |ty: Type| ty.as_vector(ctx).is_some_and(|vector| vector.is_scalable());
    ensure!(is_scalable(whole) || !is_scalable(part), "a scalable vector cannot be a part of a fixed one");
    Ok(())
}

fn doubles_length(cx: &Verifier, op: VectorInterleave2) -> Result<()> {
    let Some(half) = cx.ty(op.lhs).as_vector(cx.ctx) else { return Ok(()) };
    let wanted = VectorType { shape: &[half.shape[0].saturating_mul(2)], ..half }.intern(cx.ctx);
    ensure!(cx.result_type() == wanted, "the result must be twice as long as an operand: `{}`", cx.show(wanted));
    Ok(())
}
