//! What an instruction does. Its operands are kept apart, in the order that LLVM IR spells them.

use std::ops::BitOr;

use crate::{Attributes, Str, Type, keywords};

/// What an instruction does. Its operands are in the order that LLVM IR spells them.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
#[non_exhaustive]
#[allow(missing_docs)]
pub enum Operation {
    Binary(BinaryOp),
    FNeg,
    Cast(CastOp),
    ICmp(IntPredicate),
    FCmp(FloatPredicate),
    Select,
    Freeze,
    /// The operand is the number of elements.
    Alloca {
        element: Type,
        alignment: u64,
    },
    /// Holds the type that the first index steps over.
    GetElementPtr(Type),
    Load(Access),
    Store(Access),
    AtomicRmw(RmwOp, Access),
    /// The second ordering is that of a failed comparison.
    CmpXchg(Access, Ordering),
    Fence(Ordering, Str),
    VaArg,
    ExtractElement,
    InsertElement,
    /// The third operand is the mask, a constant vector of `i32`.
    ShuffleVector,
    /// The indices follow the other operands, as integers.
    ExtractValue,
    /// The indices follow the other operands, as integers.
    InsertValue,
    /// Made by [`Function::call`](crate::Function::call).
    Call(CallSite),
    /// The operands are the clauses: an array is a filter, and any other is caught.
    LandingPad {
        is_cleanup: bool,
    },
    /// Takes a block, or a condition and two blocks.
    Br,
    /// Takes the value and the default block, then pairs of a constant and a block.
    Switch,
    /// Takes the address, then the blocks.
    IndirectBr,
    Ret,
    Resume,
    Unreachable,
    /// A debug record, such as `#dbg_value`. It must have a location.
    Record(RecordKind),
}

/// How memory is read or written.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug, Default)]
#[allow(missing_docs)]
pub struct Access {
    /// In bytes.
    pub alignment: u64,
    pub ordering: Ordering,
    /// Empty for the whole system.
    pub scope: Str,
}

/// The parts of a call that are neither operands nor lists.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug, Default)]
#[allow(missing_docs)]
pub struct CallSite {
    pub attributes: Attributes,
    pub result_attributes: Attributes,
    pub convention: Convention,
    pub tail: TailCall,
    /// Where the function keeps the lists.
    pub(crate) shape: u32,
}

/// A calling convention, by LLVM's number for it. The default is C's.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug, Default)]
pub struct Convention(pub u16);

keywords! {
    /// An instruction with two operands of the result's type.
    BinaryOp {
        Add "add", Sub "sub", Mul "mul", UDiv "udiv", SDiv "sdiv", URem "urem", SRem "srem", And "and", Or "or",
        Xor "xor", Shl "shl", LShr "lshr", AShr "ashr", FAdd "fadd", FSub "fsub", FMul "fmul", FDiv "fdiv", FRem "frem",
    }
    /// An instruction that converts its operand.
    CastOp {
        Trunc "trunc", ZExt "zext", SExt "sext", FPToUI "fptoui", FPToSI "fptosi", UIToFP "uitofp", SIToFP "sitofp",
        FPTrunc "fptrunc", FPExt "fpext", PtrToInt "ptrtoint", IntToPtr "inttoptr", Bitcast "bitcast",
        AddrSpaceCast "addrspacecast",
    }
    /// What `icmp` tests.
    IntPredicate { Eq "eq", Ne "ne", Ugt "ugt", Uge "uge", Ult "ult", Ule "ule", Sgt "sgt", Sge "sge", Slt "slt", Sle "sle" }
    /// A case's number has a bit for each outcome that satisfies it: equal, greater, less and unordered.
    FloatPredicate {
        False "false", Oeq "oeq", Ogt "ogt", Oge "oge", Olt "olt", Ole "ole", One "one", Ord "ord", Uno "uno",
        Ueq "ueq", Ugt "ugt", Uge "uge", Ult "ult", Ule "ule", Une "une", True "true",
    }
    /// How an atomic access is ordered with others.
    Ordering {
        NotAtomic "", Unordered "unordered", Monotonic "monotonic", Acquire "acquire", Release "release",
        AcqRel "acq_rel", SeqCst "seq_cst",
    }
    /// What `atomicrmw` computes.
    RmwOp {
        Xchg "xchg", Add "add", Sub "sub", And "and", Nand "nand", Or "or", Xor "xor", Max "max", Min "min",
        UMax "umax", UMin "umin", FAdd "fadd", FSub "fsub", FMax "fmax", FMin "fmin", FMaximum "fmaximum",
        FMinimum "fminimum", UIncWrap "uinc_wrap", UDecWrap "udec_wrap", USubCond "usub_cond", USubSat "usub_sat",
    }
    /// Whether a call may or must reuse its caller's frame.
    TailCall { None "", Tail "tail", MustTail "musttail", NoTail "notail" }
    /// What a debug record says.
    RecordKind { Value "#dbg_value", Declare "#dbg_declare", Label "#dbg_label" }
}

impl IntPredicate {
    /// Whether it reads its operands with their signs.
    #[inline]
    pub fn is_signed(self) -> bool {
        matches!(self, Self::Sgt | Self::Sge | Self::Slt | Self::Sle)
    }

    /// Whether it holds of operands that are in this order.
    #[inline]
    pub fn holds(self, order: std::cmp::Ordering) -> bool {
        match self {
            Self::Eq => order.is_eq(),
            Self::Ne => order.is_ne(),
            Self::Ugt | Self::Sgt => order.is_gt(),
            Self::Uge | Self::Sge => order.is_ge(),
            Self::Ult | Self::Slt => order.is_lt(),
            Self::Ule | Self::Sle => order.is_le(),
        }
    }

    /// The same test for the operands the other way round.
    #[inline]
    pub fn swapped(self) -> Self {
        use IntPredicate::*;
        self.partner([(Ugt, Ult), (Uge, Ule), (Sgt, Slt), (Sge, Sle)])
    }

    /// The test that holds whenever this one does not.
    #[inline]
    pub fn opposite(self) -> Self {
        use IntPredicate::*;
        self.partner([(Eq, Ne), (Ugt, Ule), (Uge, Ult), (Sgt, Sle), (Sge, Slt)])
    }

    /// The same test for operands that are read with their signs, or without.
    #[inline]
    pub fn with_sign(self, is_signed: bool) -> Self {
        use IntPredicate::*;
        if self.is_signed() == is_signed {
            self
        } else {
            self.partner([(Ugt, Sgt), (Uge, Sge), (Ult, Slt), (Ule, Sle)])
        }
    }

    /// The other of its pair, or itself if it is in none.
    #[inline]
    fn partner<const N: usize>(self, pairs: [(Self, Self); N]) -> Self {
        pairs.into_iter().find_map(|(a, b)| if self == a { Some(b) } else { (self == b).then_some(a) }).unwrap_or(self)
    }
}

impl FloatPredicate {
    /// The test that holds whenever this one does not.
    pub fn opposite(self) -> Self {
        Self::ALL[Self::True as usize - self as usize]
    }
}

/// The keywords that follow an instruction's name.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug, Default)]
pub struct Flags(u32);

macro_rules! flags {
    ($($name:ident = $bit:literal $word:literal,)*) => {
        #[allow(missing_docs)]
        impl Flags {
            $(pub const $name: Self = Self(1 << $bit);)*
            const KEYWORDS: &[&str] = &[$($word),*];
        }
    };
}

flags! {
    NNAN = 0 "nnan", NINF = 1 "ninf", NSZ = 2 "nsz", ARCP = 3 "arcp", CONTRACT = 4 "contract", AFN = 5 "afn",
    REASSOC = 6 "reassoc", INBOUNDS = 7 "inbounds", NUSW = 8 "nusw", NUW = 9 "nuw", NSW = 10 "nsw", EXACT = 11 "exact",
    DISJOINT = 12 "disjoint", NNEG = 13 "nneg", INALLOCA = 14 "inalloca", WEAK = 15 "weak", VOLATILE = 16 "volatile",
}

impl Flags {
    /// No flags.
    pub const NONE: Self = Self(0);

    /// The fast-math flags from seven bits: `nnan`, `ninf`, `nsz`, `arcp`, `contract`, `afn` and `reassoc`.
    pub fn fast_math(bits: u64) -> Self {
        Self(bits as u32 & 0x7F)
    }

    /// Whether all of `other` are set.
    pub fn contains(self, other: Self) -> bool {
        self.0 & other.0 == other.0
    }

    /// These flags if the condition holds, and otherwise none.
    pub fn when(self, condition: bool) -> Self {
        if condition { self } else { Self::NONE }
    }

    #[inline]
    pub(crate) fn keywords(self) -> impl Iterator<Item = &'static str> {
        let rests = std::iter::successors(Some(self.0), |rest| Some(rest & rest.wrapping_sub(1)));
        rests.take_while(|&rest| rest != 0).map(|rest| Self::KEYWORDS[rest.trailing_zeros() as usize])
    }
}

impl BitOr for Flags {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

impl Convention {
    /// `ccc`, which is the target's usual one.
    pub const C: Self = Self(0);

    /// `fastcc`
    pub const FAST: Self = Self(8);

    /// `coldcc`
    pub const COLD: Self = Self(9);

    /// `x86_64_sysvcc`
    pub const SYSTEM_V: Self = Self(78);

    /// That of a function which the host launches on an NVIDIA GPU.
    pub const PTX_KERNEL: Self = Self(71);

    /// That of a function which the host launches on an AMD GPU.
    pub const AMDGPU_KERNEL: Self = Self(91);

    /// The common ones have a keyword. LLVM reads every one by its number.
    pub(crate) fn keyword(self) -> Option<&'static str> {
        Some(match self {
            Self::C => "",
            Self::FAST => "fastcc",
            Self::COLD => "coldcc",
            Self(18) => "tailcc",
            Self::PTX_KERNEL => "ptx_kernel",
            Self(76) => "spir_kernel",
            Self::AMDGPU_KERNEL => "amdgpu_kernel",
            _ => return None,
        })
    }
}
