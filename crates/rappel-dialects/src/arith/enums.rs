//! The predicates, flags and modes of arithmetic, which other dialects use too.

use rappel_core::prelude::*;

enums! {
    /// How two integers are compared.
    CmpIPredicate: I64 {
        Eq = 0 "eq", Ne = 1 "ne", Slt = 2 "slt", Sle = 3 "sle", Sgt = 4 "sgt", Sge = 5 "sge",
        Ult = 6 "ult", Ule = 7 "ule", Ugt = 8 "ugt", Uge = 9 "uge",
    }

    /// How two floats are compared. With a NaN, an ordered comparison is false and an unordered one is true.
    CmpFPredicate: I64 {
        False = 0 "false", Oeq = 1 "oeq", Ogt = 2 "ogt", Oge = 3 "oge", Olt = 4 "olt", Ole = 5 "ole", One = 6 "one",
        Ord = 7 "ord", Ueq = 8 "ueq", Ugt = 9 "ugt", Uge = 10 "uge", Ult = 11 "ult", Ule = 12 "ule", Une = 13 "une",
        Uno = 14 "uno", True = 15 "true",
    }

    /// How an atomic update or a reduction combines two values.
    AtomicRmwKind: I64 {
        AddF = 0 "addf", AddI = 1 "addi", AndI = 2 "andi", Assign = 3 "assign",
        MaximumF = 4 "maximumf", MaxNumF = 5 "maxnumf", MaxS = 6 "maxs", MaxU = 7 "maxu",
        MinimumF = 8 "minimumf", MinNumF = 9 "minnumf", MinS = 10 "mins", MinU = 11 "minu",
        MulF = 12 "mulf", MulI = 13 "muli", OrI = 14 "ori", XOrI = 15 "xori",
    }

    /// Which neighbour stands for a value that a float type cannot hold.
    RoundingMode: I32 {
        ToNearestEven = 0 "to_nearest_even", Downward = 1 "downward", Upward = 2 "upward",
        TowardZero = 3 "toward_zero", ToNearestAway = 4 "to_nearest_away",
    }
}

flags! {
    /// What an optimizer may assume of a float op.
    FastMath: "arith.fastmath", separator "," {
        NONE = 0 "none", REASSOC = 1 "reassoc", NNAN = 2 "nnan", NINF = 4 "ninf", NSZ = 8 "nsz", ARCP = 16 "arcp",
        CONTRACT = 32 "contract", AFN = 64 "afn", FAST = 127 "fast",
    }

    /// The kinds of wrapping that make an integer op's result poison.
    Overflow: "arith.overflow", separator ", " { NONE = 0 "none", NSW = 1 "nsw", NUW = 2 "nuw" }
}

impl AtomicRmwKind {
    /// Whether this combines floats. `Assign` takes any type.
    pub fn is_float(self) -> bool {
        matches!(self, Self::AddF | Self::MulF | Self::MaximumF | Self::MinimumF | Self::MaxNumF | Self::MinNumF)
    }
}
