//! The dialect's enums.

use rappel_core::prelude::*;

enums! {
    /// Whether a loop's turns write different elements, or add to the same ones.
    IteratorType: "linalg.iterator_type" { Parallel = 0 "parallel", Reduction = 1 "reduction" }
    /// How an integer is read when it is converted to the output's type.
    TypeFn: "linalg.type_fn" { CastSigned = 0 "cast_signed", CastUnsigned = 1 "cast_unsigned" }
    /// A function of one element.
    UnaryFn: "linalg.unary_fn" {
        Exp = 0 "exp", Log = 1 "log", Abs = 2 "abs", Ceil = 3 "ceil", Floor = 4 "floor", NegF = 5 "negf",
        Reciprocal = 6 "reciprocal", Round = 7 "round", Sqrt = 8 "sqrt", Rsqrt = 9 "rsqrt", Square = 10 "square",
        Tanh = 11 "tanh", Erf = 12 "erf",
    }
    /// A function of two elements.
    BinaryFn: "linalg.binary_fn" {
        Add = 0 "add", Sub = 1 "sub", Mul = 2 "mul", Div = 3 "div", DivUnsigned = 4 "div_unsigned",
        MaxSigned = 5 "max_signed", MinSigned = 6 "min_signed", MaxUnsigned = 7 "max_unsigned",
        MinUnsigned = 8 "min_unsigned", PowF = 9 "powf",
    }
    /// A function of three elements.
    TernaryFn: "linalg.ternary_fn" { Select = 0 "select" }
    /// A function of one, two or three elements.
    ElementwiseKind: "linalg.elementwise_kind" {
        Exp = 0 "exp", Log = 1 "log", Abs = 2 "abs", Ceil = 3 "ceil", Floor = 4 "floor", NegF = 5 "negf",
        Reciprocal = 6 "reciprocal", Round = 7 "round", Sqrt = 8 "sqrt", Rsqrt = 9 "rsqrt", Square = 10 "square",
        Tanh = 11 "tanh", Erf = 12 "erf",
        Add = 13 "add", Sub = 14 "sub", Mul = 15 "mul", Div = 16 "div", DivUnsigned = 17 "div_unsigned",
        MaxSigned = 18 "max_signed", MinSigned = 19 "min_signed", MaxUnsigned = 20 "max_unsigned",
        MinUnsigned = 21 "min_unsigned", PowF = 22 "powf",
        Select = 23 "select",
    }
    /// `F_m_r` gives tiles of `m` outputs from a filter of `r` taps.
    WinogradSize: I32 { F2x3 = 0 "F_2_3", F4x3 = 1 "F_4_3", F2x5 = 2 "F_2_5" }
}

impl ElementwiseKind {
    /// How many elements it takes.
    pub fn arity(self) -> usize {
        1 + usize::from(self.bits() >= Self::Add.bits()) + usize::from(self == Self::Select)
    }
}

impl WinogradSize {
    /// The outputs in a tile, and the taps of the filter.
    pub fn outputs_and_taps(self) -> (i64, i64) {
        match self {
            Self::F2x3 => (2, 3),
            Self::F4x3 => (4, 3),
            Self::F2x5 => (2, 5),
        }
    }

    /// The inputs in a tile.
    pub fn tile(self) -> i64 {
        let (outputs, taps) = self.outputs_and_taps();
        outputs + taps - 1
    }
}
