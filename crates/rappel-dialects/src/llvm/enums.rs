//! The dialect's enums and flags.

use rappel_core::prelude::*;

flags! {
    /// What a float op may assume, or be careless about.
    FastMath: "llvm.fastmath", separator ", " {
        NONE = 0 "none", NNAN = 1 "nnan", NINF = 2 "ninf", NSZ = 4 "nsz", ARCP = 8 "arcp", CONTRACT = 16 "contract",
        AFN = 32 "afn", REASSOC = 64 "reassoc", FAST = 127 "fast",
    }
    /// The kinds of wrapping that make an integer op's result poison.
    Overflow: I32, separator ", " { NONE = 0 "none", NSW = 1 "nsw", NUW = 2 "nuw" }
    /// [`Overflow`] as an attribute of its own.
    OverflowAttr: "llvm.overflow", separator ", " { NONE = 0 "none", NSW = 1 "nsw", NUW = 2 "nuw" }
    /// The kinds of wrapping that make an address poison.
    NoWrap: I32, separator "|" {
        NONE = 0 "none", INBOUNDS_FLAG = 1 "inbounds_flag", NUSW = 2 "nusw", NUW = 4 "nuw", INBOUNDS = 3 "inbounds",
    }
}

enums! {
    /// How integers or pointers are compared.
    ICmpPredicate: I64 {
        Eq = 0 "eq", Ne = 1 "ne", Slt = 2 "slt", Sle = 3 "sle", Sgt = 4 "sgt", Sge = 5 "sge",
        Ult = 6 "ult", Ule = 7 "ule", Ugt = 8 "ugt", Uge = 9 "uge",
    }
    /// How floats are compared. With a NaN, an ordered comparison is false and an unordered one true.
    FCmpPredicate: I64 {
        False = 0 "_false", Oeq = 1 "oeq", Ogt = 2 "ogt", Oge = 3 "oge", Olt = 4 "olt", Ole = 5 "ole", One = 6 "one",
        Ord = 7 "ord", Ueq = 8 "ueq", Ugt = 9 "ugt", Uge = 10 "uge", Ult = 11 "ult", Ule = 12 "ule", Une = 13 "une",
        Uno = 14 "uno", True = 15 "_true",
    }
    /// How an access is ordered among those of other threads.
    AtomicOrdering: I64 {
        NotAtomic = 0 "not_atomic", Unordered = 1 "unordered", Monotonic = 2 "monotonic", Acquire = 4 "acquire",
        Release = 5 "release", AcqRel = 6 "acq_rel", SeqCst = 7 "seq_cst",
    }
    /// What `atomicrmw` does to memory.
    AtomicBinOp: I64 {
        Xchg = 0 "xchg", Add = 1 "add", Sub = 2 "sub", And = 3 "_and", Nand = 4 "nand", Or = 5 "_or", Xor = 6 "_xor",
        Max = 7 "max", Min = 8 "min", UMax = 9 "umax", UMin = 10 "umin", FAdd = 11 "fadd", FSub = 12 "fsub",
        FMax = 13 "fmax", FMin = 14 "fmin", UIncWrap = 15 "uinc_wrap", UDecWrap = 16 "udec_wrap",
        USubCond = 17 "usub_cond", USubSat = 18 "usub_sat", FMaximum = 19 "fmaximum", FMinimum = 20 "fminimum",
    }
    /// How the linker treats a symbol.
    Linkage: "llvm.linkage" {
        External = 0 "external", AvailableExternally = 1 "available_externally", Linkonce = 2 "linkonce",
        LinkonceOdr = 3 "linkonce_odr", Weak = 4 "weak", WeakOdr = 5 "weak_odr", Appending = 6 "appending",
        Internal = 7 "internal", Private = 8 "private", ExternWeak = 9 "extern_weak", Common = 10 "common",
    }
    /// Whether other shared objects see a symbol.
    Visibility: I64 { Default = 0 "", Hidden = 1 "hidden", Protected = 2 "protected" }
    /// Where a symbol's address does not matter.
    UnnamedAddr: I64 { None = 0 "", Local = 1 "local_unnamed_addr", Global = 2 "unnamed_addr" }
    /// Which of several sections with one key the linker keeps.
    ComdatKind: I64 {
        Any = 0 "any", ExactMatch = 1 "exactmatch", Largest = 2 "largest", NoDeduplicate = 3 "nodeduplicate",
        SameSize = 4 "samesize",
    }
    /// [`ComdatKind`] as an attribute of its own.
    ComdatAttr: "llvm.comdat" bare {
        Any = 0 "any", ExactMatch = 1 "exactmatch", Largest = 2 "largest", NoDeduplicate = 3 "nodeduplicate",
        SameSize = 4 "samesize",
    }
    /// A calling convention, with LLVM's number for it.
    CConv: "llvm.cconv" {
        C = 0 "ccc", Fast = 8 "fastcc", Cold = 9 "coldcc", Ghc = 10 "cc_10", HiPe = 11 "cc_11", AnyReg = 13 "anyregcc",
        PreserveMost = 14 "preserve_mostcc", PreserveAll = 15 "preserve_allcc", Swift = 16 "swiftcc",
        CxxFastTls = 17 "cxx_fast_tlscc", Tail = 18 "tailcc", CfGuardCheck = 19 "cfguard_checkcc",
        SwiftTail = 20 "swifttailcc", X86StdCall = 64 "x86_stdcallcc", X86FastCall = 65 "x86_fastcallcc",
        ArmApcs = 66 "arm_apcscc", ArmAapcs = 67 "arm_aapcscc", ArmAapcsVfp = 68 "arm_aapcs_vfpcc",
        Msp430Intr = 69 "msp430_intrcc", X86ThisCall = 70 "x86_thiscallcc", PtxKernel = 71 "ptx_kernelcc",
        PtxDevice = 72 "ptx_devicecc", SpirFunc = 75 "spir_funccc", SpirKernel = 76 "spir_kernelcc",
        IntelOclBi = 77 "intel_ocl_bicc", X86SysV = 78 "x86_64_sysvcc", Win64 = 79 "win64cc",
        X86VectorCall = 80 "x86_vectorcallcc", Hhvm = 81 "hhvmcc", HhvmC = 82 "hhvm_ccc", X86Intr = 83 "x86_intrcc",
        AvrIntr = 84 "avr_intrcc", AvrSignal = 85 "avr_signalcc", AvrBuiltin = 86 "avr_builtincc",
        AmdgpuVs = 87 "amdgpu_vscc", AmdgpuGs = 88 "amdgpu_gscc", AmdgpuPs = 89 "amdgpu_pscc",
        AmdgpuCs = 90 "amdgpu_cscc", AmdgpuKernel = 91 "amdgpu_kernelcc", X86RegCall = 92 "x86_regcallcc",
        AmdgpuHs = 93 "amdgpu_hscc", Msp430Builtin = 94 "msp430_builtincc", AmdgpuLs = 95 "amdgpu_lscc",
        AmdgpuEs = 96 "amdgpu_escc", Aarch64VectorCall = 97 "aarch64_vectorcallcc",
        Aarch64SveVectorCall = 98 "aarch64_sve_vectorcallcc", WasmEmscriptenInvoke = 99 "wasm_emscripten_invokecc",
        AmdgpuGfx = 100 "amdgpu_gfxcc", M68kIntr = 101 "m68k_intrcc",
    }
    /// Whether a call may, must or must not reuse its caller's frame.
    TailCallKind: "llvm.tailcallkind" { None = 0 "none", Tail = 1 "tail", MustTail = 2 "musttail", NoTail = 3 "notail" }
    /// The syntax of inline assembly.
    AsmDialect: I64 { Att = 0 "att", Intel = 1 "intel" }
    /// What may be done to some memory.
    ModRef: I64 { None = 0 "none", Read = 1 "read", Write = 2 "write", ReadWrite = 3 "readwrite" }
    /// Which functions keep a frame pointer.
    FramePointer: "llvm.framePointerKind" {
        None = 0 "none", NonLeaf = 1 "non-leaf", All = 2 "all", Reserved = 3 "reserved",
        NonLeafNoReserve = 4 "non-leaf-no-reserve",
    }
    /// Where a function's unwind table is exact: nowhere, at calls or everywhere.
    UnwindTable: "llvm.uwtableKind" { None = 0 "none", Sync = 1 "sync", Async = 2 "async" }
    /// What linking does with two module flags of one key.
    FlagBehavior: I64 {
        Error = 1 "error", Warning = 2 "warning", Require = 3 "require", Override = 4 "override", Append = 5 "append",
        AppendUnique = 6 "append_unique", Max = 7 "max", Min = 8 "min",
    }
    /// How a profile was gathered.
    ProfileFormat: I64 { SampleProfile = 0 "SampleProfile", InstrProf = 1 "InstrProf", CsInstrProf = 2 "CSInstrProf" }
}

/// The enums that are attributes of the dialect.
pub const ATTRIBUTES: &[&RecordDef] = &[
    FastMath::ATTRIBUTE,
    OverflowAttr::ATTRIBUTE,
    Linkage::ATTRIBUTE,
    ComdatAttr::ATTRIBUTE,
    CConv::ATTRIBUTE,
    TailCallKind::ATTRIBUTE,
    FramePointer::ATTRIBUTE,
    UnwindTable::ATTRIBUTE,
];

impl Linkage {
    /// Of a function or a global of any dialect.
    pub fn of(symbol: OpRef) -> Self {
        let stated =
            ["linkage", "llvm.linkage"].iter().find_map(|name| Self::from_attr(symbol.ctx, symbol.attr(name)?));
        stated.unwrap_or(Self::External)
    }

    /// Whether other modules cannot refer to the symbol.
    pub fn is_local(self) -> bool {
        matches!(self, Self::Internal | Self::Private)
    }

    /// Whether a symbol without a definition may have this linkage.
    pub fn suits_declaration(self) -> bool {
        matches!(self, Self::External | Self::ExternWeak)
    }
}
