//! What compiling one function yields. Every offset counts from the function's first byte, and every list rises by it.

use rappel_llvm::{Location, Symbol, Value};

/// One function's machine code, which may lie at any address that has its alignment.
#[derive(Clone, Default, Debug)]
pub struct Code {
    /// The instructions, and after them the constants and jump tables that they use. Those need no relocation.
    pub bytes: Vec<u8>,
    /// How many of the bytes are instructions.
    pub instruction_bytes: u32,
    /// What the code needs. The function's header may ask for more.
    pub alignment: u32,
    /// The places that name a symbol.
    pub relocations: Vec<Relocation>,
    /// How the frame changes, each step holding from its offset on.
    pub unwind: Vec<(u32, UnwindStep)>,
    /// The `invoke`s. An exception passes through any other instruction.
    pub call_sites: Vec<CallSite>,
    /// Where exceptions arrive.
    pub landing_pads: Vec<LandingPad>,
    /// The types that clauses name: a symbol's address, or null for every type. The first has the number 1.
    pub type_infos: Vec<Value>,
    /// Where the code of each source location starts. Empty if no instruction has a location.
    pub lines: Vec<(u32, Location)>,
    /// The offset of the first instruction after the prologue.
    pub prologue_end: u32,
    /// The offset of each block that has a [tag](rappel_llvm::Function::tag), and that tag.
    pub tags: Vec<(u32, u32)>,
    /// Whether it passes an argument that no declaration lists: to an address, or to a variadic function.
    pub has_undeclared_arguments: bool,
}

/// A place in the code that names a symbol. The module need not declare it: code calls `memcpy` or `sinf` unasked.
#[derive(Clone, Copy, Debug)]
#[allow(missing_docs)]
pub struct Relocation {
    pub offset: u32,
    pub kind: RelocationKind,
    pub symbol: Symbol,
}

/// The offset is that of a 32-bit field of zeros which ends its instruction, so the addend is always -4.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum RelocationKind {
    /// `call` or `jmp`: `R_X86_64_PLT32`.
    Call,
    /// `mov reg, [rip + symbol@GOTPCREL]`: `R_X86_64_REX_GOTPCRELX`. For a symbol that is known to be near, turn the
    /// opcode two bytes before the field from 0x8B to 0x8D, which is `lea`, and use `R_X86_64_PC32`.
    Address,
    /// The general dynamic sequence, which puts the variable's address in `rax` and may change what a call may. Its 16
    /// bytes start 4 before the field: `R_X86_64_TLSGD` there, and `R_X86_64_PLT32` to `__tls_get_addr` 8 further on.
    ThreadLocal,
}

/// One of DWARF's call frame instructions, with its numbers for registers. At first the frame's address is `rsp + 8`,
/// and the return address lies just below it.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
#[allow(missing_docs)]
pub enum UnwindStep {
    /// The frame's address is the register plus the offset.
    Frame { register: u8, offset: i32 },
    /// The caller's value of the register lies at this offset from the frame's address.
    Saved { register: u8, offset: i32 },
    /// Pushes all rules on a stack.
    Remember,
    /// Pops them.
    Restore,
}

/// The instructions of one `invoke`.
#[derive(Clone, Copy, Debug)]
#[allow(missing_docs)]
pub struct CallSite {
    pub start: u32,
    pub end: u32,
    /// An index into [`Code::landing_pads`].
    pub landing_pad: u32,
}

/// Where an exception arrives, and which ones do.
#[derive(Clone, Debug)]
#[allow(missing_docs)]
pub struct LandingPad {
    pub offset: u32,
    pub is_cleanup: bool,
    /// In the order that they are tried.
    pub clauses: Vec<Clause>,
}

/// A clause of a landing pad. The numbers are those of [`Code::type_infos`].
#[derive(Clone, PartialEq, Eq, Debug)]
pub enum Clause {
    /// Takes this type.
    Catch(u32),
    /// Takes any type but these.
    Filter(Vec<u32>),
}

impl Code {
    pub(crate) fn clear(&mut self) {
        self.bytes.clear();
        self.relocations.clear();
        self.unwind.clear();
        self.call_sites.clear();
        self.landing_pads.clear();
        self.type_infos.clear();
        self.lines.clear();
        self.tags.clear();
    }
}
