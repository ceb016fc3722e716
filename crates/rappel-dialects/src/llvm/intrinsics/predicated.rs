//! Vector-predicated intrinsics. An element is active if its mask is set and its index is less than `length`.

use rappel_core::prelude::*;

use super::rules::*;

ops! {
    /// `llvm.add` on the active elements.
    VpAdd = "llvm.intr.vp.add",
    /// `llvm.sub` on the active elements.
    VpSub = "llvm.intr.vp.sub",
    /// `llvm.mul` on the active elements.
    VpMul = "llvm.intr.vp.mul",
    /// `llvm.sdiv` on the active elements.
    VpSDiv = "llvm.intr.vp.sdiv",
    /// `llvm.udiv` on the active elements.
    VpUDiv = "llvm.intr.vp.udiv",
    /// `llvm.srem` on the active elements.
    VpSRem = "llvm.intr.vp.srem",
    /// `llvm.urem` on the active elements.
    VpURem = "llvm.intr.vp.urem",
    /// `llvm.ashr` on the active elements.
    VpAShr = "llvm.intr.vp.ashr",
    /// `llvm.lshr` on the active elements.
    VpLShr = "llvm.intr.vp.lshr",
    /// `llvm.shl` on the active elements.
    VpShl = "llvm.intr.vp.shl",
    /// `llvm.or` on the active elements.
    VpOr = "llvm.intr.vp.or",
    /// `llvm.and` on the active elements.
    VpAnd = "llvm.intr.vp.and",
    /// `llvm.xor` on the active elements.
    VpXor = "llvm.intr.vp.xor",
    /// `llvm.intr.smax` on the active elements.
    VpSMax = "llvm.intr.vp.smax",
    /// `llvm.intr.smin` on the active elements.
    VpSMin = "llvm.intr.vp.smin",
    /// `llvm.intr.umax` on the active elements.
    VpUMax = "llvm.intr.vp.umax",
    /// `llvm.intr.umin` on the active elements.
    VpUMin = "llvm.intr.vp.umin" {
        operands { lhs: IntegerVector, rhs: IntegerVector, mask: Mask, length: I32 }
        results { result: Compatible }
        effects []
    }

    /// `llvm.fadd` on the active elements.
    VpFAdd = "llvm.intr.vp.fadd",
    /// `llvm.fsub` on the active elements.
    VpFSub = "llvm.intr.vp.fsub",
    /// `llvm.fmul` on the active elements.
    VpFMul = "llvm.intr.vp.fmul",
    /// `llvm.fdiv` on the active elements.
    VpFDiv = "llvm.intr.vp.fdiv",
    /// `llvm.frem` on the active elements.
    VpFRem = "llvm.intr.vp.frem" {
        operands { lhs: FloatVector, rhs: FloatVector, mask: Mask, length: I32 }
        results { result: Compatible }
        traits [Pure]
    }

    /// `llvm.intr.fma` on the active elements.
    VpFma = "llvm.intr.vp.fma",
    /// `llvm.intr.fmuladd` on the active elements.
    VpFMulAdd = "llvm.intr.vp.fmuladd" {
        operands { a: FloatVector, b: FloatVector, c: FloatVector, mask: Mask, length: I32 }
        results { result: Compatible }
        traits [Pure]
    }

    /// `llvm.fneg` on the active elements.
    VpFNeg = "llvm.intr.vp.fneg",
    /// `llvm.fptrunc` on the active elements.
    VpFPTrunc = "llvm.intr.vp.fptrunc",
    /// `llvm.fpext` on the active elements.
    VpFPExt = "llvm.intr.vp.fpext",
    /// `llvm.fptoui` on the active elements.
    VpFPToUI = "llvm.intr.vp.fptoui",
    /// `llvm.fptosi` on the active elements.
    VpFPToSI = "llvm.intr.vp.fptosi" {
        operands { value: FloatVector, mask: Mask, length: I32 }
        results { result: Compatible }
        traits [Pure]
    }

    /// `llvm.trunc` on the active elements.
    VpTrunc = "llvm.intr.vp.trunc",
    /// `llvm.zext` on the active elements.
    VpZExt = "llvm.intr.vp.zext",
    /// `llvm.sext` on the active elements.
    VpSExt = "llvm.intr.vp.sext",
    /// `llvm.uitofp` on the active elements.
    VpUIToFP = "llvm.intr.vp.uitofp",
    /// `llvm.sitofp` on the active elements.
    VpSIToFP = "llvm.intr.vp.sitofp",
    /// `llvm.inttoptr` on the active elements.
    VpIntToPtr = "llvm.intr.vp.inttoptr" {
        operands { value: IntegerVector, mask: Mask, length: I32 }
        results { result: Compatible }
        traits [Pure]
    }

    /// `llvm.ptrtoint` on the active elements.
    VpPtrToInt = "llvm.intr.vp.ptrtoint" {
        operands { value: PointerVector, mask: Mask, length: I32 }
        results { result: Compatible }
        traits [Pure]
    }

    /// The sum of `start` and the active elements.
    VpReduceAdd = "llvm.intr.vp.reduce.add",
    /// The product of `start` and the active elements.
    VpReduceMul = "llvm.intr.vp.reduce.mul",
    /// The bitwise and of `start` and the active elements.
    VpReduceAnd = "llvm.intr.vp.reduce.and",
    /// The bitwise or of `start` and the active elements.
    VpReduceOr = "llvm.intr.vp.reduce.or",
    /// The bitwise exclusive or of `start` and the active elements.
    VpReduceXor = "llvm.intr.vp.reduce.xor",
    /// The signed maximum of `start` and the active elements.
    VpReduceSMax = "llvm.intr.vp.reduce.smax",
    /// The signed minimum of `start` and the active elements.
    VpReduceSMin = "llvm.intr.vp.reduce.smin",
    /// The unsigned maximum of `start` and the active elements.
    VpReduceUMax = "llvm.intr.vp.reduce.umax",
    /// The unsigned minimum of `start` and the active elements.
    VpReduceUMin = "llvm.intr.vp.reduce.umin" {
        operands { start: SignlessInteger, value: IntegerVector, mask: Mask, length: I32 }
        results { result: Compatible }
        traits [Pure]
    }

    /// The sum of `start` and the active elements.
    VpReduceFAdd = "llvm.intr.vp.reduce.fadd",
    /// The product of `start` and the active elements.
    VpReduceFMul = "llvm.intr.vp.reduce.fmul",
    /// The maximum of `start` and the active elements.
    VpReduceFMax = "llvm.intr.vp.reduce.fmax",
    /// The minimum of `start` and the active elements.
    VpReduceFMin = "llvm.intr.vp.reduce.fmin" {
        operands { start: AnyFloat, value: FloatVector, mask: Mask, length: I32 }
        results { result: Compatible }
        traits [Pure]
    }

    /// Picks each of the first `length` elements from one of two vectors.
    VpSelect = "llvm.intr.vp.select",
    /// As `llvm.intr.vp.select`, and takes the elements past `length` from `false_value`.
    VpMerge = "llvm.intr.vp.merge" {
        operands { condition: Mask, true_value: LlvmVector, false_value: LlvmVector, length: I32 }
        results { result: Compatible }
        traits [Pure]
    }

    /// Loads the active elements.
    VpLoad = "llvm.intr.vp.load" {
        operands { address: AnyPointer, mask: Mask, length: I32 }
        results { result: Compatible }
        effects [Read(address)]
    }

    /// Stores the active elements.
    VpStore = "llvm.intr.vp.store" {
        operands { value: LlvmVector, address: AnyPointer, mask: Mask, length: I32 }
        effects [Write(address)]
    }

    /// Loads the active elements from addresses `stride` bytes apart.
    VpStridedLoad = "llvm.intr.experimental.vp.strided.load" {
        operands { address: AnyPointer, stride: SignlessInteger, mask: Mask, length: I32 }
        results { result: Compatible }
        effects [Read(address)]
    }

    /// Stores the active elements at addresses `stride` bytes apart.
    VpStridedStore = "llvm.intr.experimental.vp.strided.store" {
        operands { value: LlvmVector, address: AnyPointer, stride: SignlessInteger, mask: Mask, length: I32 }
        effects [Write(address)]
    }
}
