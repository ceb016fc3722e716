//! Which intrinsic a symbol names.

use crate::{Context, Symbol, keywords};

keywords! {
    /// An intrinsic, whatever types it is overloaded on. Its keyword is its name without `llvm.` and without them.
    /// `Other` is any that has no case here, such as a target's own.
    Intrinsic {
        Other "",
        // Floats
        Sqrt "sqrt", Exp "exp", Exp2 "exp2", Exp10 "exp10", Log "log", Log2 "log2", Log10 "log10", Fabs "fabs",
        Ceil "ceil", Floor "floor", Trunc "trunc", Round "round", Roundeven "roundeven", Rint "rint",
        Nearbyint "nearbyint", Sin "sin", Cos "cos", Tan "tan", Asin "asin", Acos "acos", Atan "atan", Atan2 "atan2",
        Sinh "sinh", Cosh "cosh", Tanh "tanh", Sincos "sincos", Modf "modf", Canonicalize "canonicalize",
        ArithmeticFence "arithmetic.fence", Pow "pow", Powi "powi", Ldexp "ldexp", Frexp "frexp", Copysign "copysign",
        Maxnum "maxnum", Minnum "minnum", Maximum "maximum", Minimum "minimum", Maximumnum "maximumnum",
        Minimumnum "minimumnum", Fma "fma", Fmuladd "fmuladd", Lround "lround", Llround "llround", Lrint "lrint",
        Llrint "llrint", FptosiSat "fptosi.sat", FptouiSat "fptoui.sat", IsFpclass "is.fpclass",
        GetRounding "get.rounding", SetRounding "set.rounding",
        // Integers
        Abs "abs", Bitreverse "bitreverse", Bswap "bswap", Ctpop "ctpop", Ctlz "ctlz", Cttz "cttz", Fshl "fshl",
        Fshr "fshr", Smax "smax", Smin "smin", Umax "umax", Umin "umin", Scmp "scmp", Ucmp "ucmp", SaddSat "sadd.sat",
        UaddSat "uadd.sat", SsubSat "ssub.sat", UsubSat "usub.sat", SshlSat "sshl.sat", UshlSat "ushl.sat",
        SaddWithOverflow "sadd.with.overflow", UaddWithOverflow "uadd.with.overflow",
        SsubWithOverflow "ssub.with.overflow", UsubWithOverflow "usub.with.overflow",
        SmulWithOverflow "smul.with.overflow", UmulWithOverflow "umul.with.overflow",
        // Memory
        Memcpy "memcpy", MemcpyInline "memcpy.inline", Memmove "memmove", Memset "memset", MemsetInline "memset.inline",
        Prefetch "prefetch", LifetimeStart "lifetime.start", LifetimeEnd "lifetime.end",
        InvariantStart "invariant.start", InvariantEnd "invariant.end", LaunderInvariantGroup "launder.invariant.group",
        StripInvariantGroup "strip.invariant.group", ThreadlocalAddress "threadlocal.address", Ptrmask "ptrmask",
        Objectsize "objectsize", LoadRelative "load.relative",
        // Frames and exceptions
        Stacksave "stacksave", Stackrestore "stackrestore", VaStart "va_start", VaEnd "va_end", VaCopy "va_copy",
        Frameaddress "frameaddress", Returnaddress "returnaddress", ThreadPointer "thread.pointer",
        EhTypeidFor "eh.typeid.for", InitTrampoline "init.trampoline", AdjustTrampoline "adjust.trampoline",
        // Hints and traps
        Trap "trap", Debugtrap "debugtrap", Ubsantrap "ubsantrap", Donothing "donothing", Sideeffect "sideeffect",
        Assume "assume", Expect "expect", ExpectWithProbability "expect.with.probability", IsConstant "is.constant",
        SsaCopy "ssa.copy", FakeUse "fake.use", Annotation "annotation", PtrAnnotation "ptr.annotation",
        VarAnnotation "var.annotation", ExperimentalNoaliasScopeDecl "experimental.noalias.scope.decl",
        Readcyclecounter "readcyclecounter",
        // Vectors
        VectorReduceAdd "vector.reduce.add", VectorReduceMul "vector.reduce.mul", VectorReduceAnd "vector.reduce.and",
        VectorReduceOr "vector.reduce.or", VectorReduceXor "vector.reduce.xor", VectorReduceSmax "vector.reduce.smax",
        VectorReduceSmin "vector.reduce.smin", VectorReduceUmax "vector.reduce.umax",
        VectorReduceUmin "vector.reduce.umin", VectorReduceFadd "vector.reduce.fadd",
        VectorReduceFmul "vector.reduce.fmul", VectorReduceFmax "vector.reduce.fmax",
        VectorReduceFmin "vector.reduce.fmin", VectorReduceFmaximum "vector.reduce.fmaximum",
        VectorReduceFminimum "vector.reduce.fminimum", VectorInsert "vector.insert", VectorExtract "vector.extract",
        VectorReverse "vector.reverse", VectorInterleave2 "vector.interleave2",
        VectorDeinterleave2 "vector.deinterleave2", Stepvector "stepvector", Vscale "vscale",
        GetActiveLaneMask "get.active.lane.mask", MaskedLoad "masked.load", MaskedStore "masked.store",
        MaskedGather "masked.gather", MaskedScatter "masked.scatter", MaskedExpandload "masked.expandload",
        MaskedCompressstore "masked.compressstore", MatrixMultiply "matrix.multiply",
        MatrixTranspose "matrix.transpose", MatrixColumnMajorLoad "matrix.column.major.load",
        MatrixColumnMajorStore "matrix.column.major.store",
    }
}

impl Symbol {
    /// `None` unless the name is one of LLVM's own. The answer is kept, so this is cheap to ask at each call.
    pub fn intrinsic(self, llvm: &Context) -> Option<Intrinsic> {
        *llvm.symbols.get(self.0).intrinsic.get_or_init(|| {
            let name = String::from_utf8_lossy(llvm.symbol_name(self).strip_prefix(b"llvm.")?);
            let words: Vec<_> = name.split('.').take_while(|word| !is_mangled_type(word)).collect();
            Some(Intrinsic::from_keyword(&words.join(".")).unwrap_or_default())
        })
    }
}

fn is_mangled_type(word: &str) -> bool {
    let is_numbered =
        |start| word.strip_prefix(start).is_some_and(|rest: &str| rest.starts_with(|c: char| c.is_ascii_digit()));
    ["i", "f", "bf", "ppcf", "p", "v", "nxv", "a"].into_iter().any(is_numbered)
        || word.starts_with("s_")
        || word.starts_with("sl_")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_types_in_a_name_do_not_count() {
        let llvm = &Context::new(Default::default());
        for (name, expected) in [
            ("llvm.memcpy.p0.p0.i64", Some(Intrinsic::Memcpy)),
            ("llvm.memcpy.inline.p0.p0.i32", Some(Intrinsic::MemcpyInline)),
            ("llvm.memcpy.element.unordered.atomic.p0.p0.i32", Some(Intrinsic::Other)),
            ("llvm.vector.reduce.fadd.nxv4bf16", Some(Intrinsic::VectorReduceFadd)),
            ("llvm.ssa.copy.s_a.bs", Some(Intrinsic::SsaCopy)),
            ("memcpy", None),
        ] {
            assert_eq!(llvm.symbol(name).intrinsic(llvm), expected, "{name}");
        }
    }
}
