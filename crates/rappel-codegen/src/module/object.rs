//! A compiled module, laid out in sections. Their bytes stay where they were made, or where the input has them.

use std::borrow::Cow;
use std::ops::Range;

use rappel_llvm::Visibility;

use crate::EntryType;

#[derive(Default)]
pub(crate) struct Object<'a> {
    pub source_name: &'a [u8],
    pub sections: Vec<Section<'a>>,
    pub symbols: Vec<Named<'a>>,
    pub groups: Vec<Group<'a>>,
    /// What [`Pattern::Held`] refers to.
    pub buffers: Vec<Vec<u8>>,
}

pub(crate) struct Section<'a> {
    pub identity: Identity<'a>,
    pub alignment: u64,
    pub size: u64,
    /// By rising offset. What lies between them is zero, or in code is never run.
    pub pieces: Vec<Piece<'a>>,
    pub fixups: Vec<Fixup>,
}

/// Items that agree in all of this share a section.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(crate) struct Identity<'a> {
    pub name: Cow<'a, [u8]>,
    pub kind: Kind,
    pub group: Option<u32>,
    /// Whether the linker must keep it, even if nothing names it.
    pub is_retained: bool,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub(crate) enum Kind {
    Code,
    Constant,
    /// Constant, once its addresses are filled in.
    Relocated,
    Data,
    Zero,
    ThreadData,
    ThreadZero,
    /// The large kinds may lie out of the reach of a 32-bit distance.
    LargeConstant,
    LargeData,
    LargeZero,
    EarlyConstructors,
    Constructors,
    Destructors,
    Note,
    Unwind,
    /// This kind and those after it are never loaded.
    Description,
    Comment,
    LinkerOptions,
    Libraries,
}

pub(crate) struct Piece<'a> {
    pub offset: u64,
    pub pattern: Pattern<'a>,
    pub copies: u64,
}

pub(crate) enum Pattern<'a> {
    Held { buffer: u32, range: Range<usize> },
    Lent(&'a [u8]),
}

/// A field that depends on where something is loaded.
#[derive(Clone, Copy)]
pub(crate) struct Fixup {
    pub offset: u64,
    pub kind: FixupKind,
    pub target: Target,
    pub addend: i64,
}

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub(crate) enum FixupKind {
    Absolute32,
    Absolute64,
    Distance32,
    Distance64,
    /// The distance to the function, or to something that jumps to it.
    Call,
    /// The distance to a pointer to the target, in a `mov` that a linker may turn into a `lea`.
    Pointer,
    /// The same, for a target that may be out of reach.
    FarPointer,
    /// The distance to what `__tls_get_addr` takes.
    ThreadLocal,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Target {
    Symbol(u32),
    Section(u32),
}

/// A place in a section.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct Position {
    pub section: u32,
    pub offset: u64,
}

/// A symbol.
#[derive(Clone, Copy, Default)]
pub(crate) struct Named<'a> {
    pub name: &'a [u8],
    pub binding: Binding,
    pub visibility: Visibility,
    pub role: Role,
    pub home: Home,
    pub size: u64,
    /// Whether some fixup names it.
    pub is_used: bool,
}

#[derive(Clone, Copy, PartialEq, Eq, Default)]
pub(crate) enum Binding {
    /// Local, and of no interest to anybody.
    Private,
    Local,
    #[default]
    Global,
    Weak,
}

#[derive(Clone, Copy, PartialEq, Eq, Default)]
pub(crate) enum Role {
    #[default]
    Unknown,
    Function(EntryType),
    /// It lies at its resolver.
    Ifunc,
    Variable,
    ThreadLocal,
}

#[derive(Clone, Copy, PartialEq, Eq, Default)]
pub(crate) enum Home {
    #[default]
    Elsewhere,
    Common {
        alignment: u64,
    },
    At(Position),
}

/// Sections that a linker keeps or drops together.
pub(crate) struct Group<'a> {
    pub name: &'a [u8],
    /// The symbol of that name, if the module defines one.
    pub symbol: Option<u32>,
    pub is_deduplicated: bool,
}

impl Object<'_> {
    pub fn bytes<'b>(&'b self, piece: &'b Piece) -> &'b [u8] {
        match &piece.pattern {
            Pattern::Held { buffer, range } => &self.buffers[*buffer as usize][range.clone()],
            Pattern::Lent(bytes) => bytes,
        }
    }
}

impl Position {
    pub fn after(self, bytes: u64) -> Self {
        Self { offset: self.offset.wrapping_add(bytes), ..self }
    }
}

impl<'a> Identity<'a> {
    pub fn named(name: &'a str, kind: Kind) -> Self {
        Self { name: name.as_bytes().into(), kind, group: None, is_retained: false }
    }
}

impl Kind {
    /// The section that an item of this kind is in, unless it names one.
    pub fn usual_name(self) -> &'static str {
        match self {
            Self::Code => ".text",
            Self::Constant => ".rodata",
            Self::Relocated => ".data.rel.ro",
            Self::Data => ".data",
            Self::Zero => ".bss",
            Self::ThreadData => ".tdata",
            Self::ThreadZero => ".tbss",
            Self::LargeConstant => ".lrodata",
            Self::LargeData => ".ldata",
            Self::LargeZero => ".lbss",
            Self::EarlyConstructors => ".preinit_array",
            Self::Constructors => ".init_array",
            Self::Destructors => ".fini_array",
            Self::Note => ".note",
            Self::Unwind => ".eh_frame",
            Self::Description => ".debug_info",
            Self::Comment => ".comment",
            Self::LinkerOptions => ".linker-options",
            Self::Libraries => ".deplibs",
        }
    }

    /// Whether `name` is the usual one, perhaps with more after a dot.
    pub fn is_named(self, name: &[u8]) -> bool {
        name.strip_prefix(self.usual_name().as_bytes()).is_some_and(|rest| matches!(rest, [] | [b'.', ..]))
    }

    pub fn is_large(self) -> bool {
        matches!(self, Self::LargeConstant | Self::LargeData | Self::LargeZero)
    }

    pub fn is_loaded(self) -> bool {
        (self as u8) < Self::Description as u8
    }
}

impl Named<'_> {
    pub fn position(&self) -> Option<Position> {
        if let Home::At(position) = self.home { Some(position) } else { None }
    }

    pub fn is_local(&self) -> bool {
        matches!(self.binding, Binding::Private | Binding::Local)
    }
}
