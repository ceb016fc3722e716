//! What a module holds besides functions.

use crate::{Alignment, Attributes, Node, Str, Symbol, Type, Value, keywords};

keywords! {
    /// How the linker treats a symbol.
    Linkage {
        External "external", AvailableExternally "available_externally", Linkonce "linkonce",
        LinkonceOdr "linkonce_odr", Weak "weak", WeakOdr "weak_odr", Appending "appending", Internal "internal",
        Private "private", ExternWeak "extern_weak", Common "common",
    }
    /// Whether other shared objects see a symbol.
    Visibility { Default "", Hidden "hidden", Protected "protected" }
    /// Whether a global's address matters.
    UnnamedAddr { None "", Local "local_unnamed_addr", Global "unnamed_addr" }
    /// How the linker chooses among comdats of one name.
    Selection { Any "any", ExactMatch "exactmatch", Largest "largest", NoDeduplicate "nodeduplicate", SameSize "samesize" }
    /// A variable that lists the functions which run when the program starts or ends.
    StructorList { Constructors "llvm.global_ctors", Destructors "llvm.global_dtors" }
}

/// What functions, variables, aliases and ifuncs have in common. The last four fields are not for aliases and ifuncs.
#[derive(Clone, Default)]
#[allow(missing_docs)]
pub struct GlobalHeader {
    pub name: Symbol,
    pub linkage: Linkage,
    pub is_dso_local: bool,
    pub visibility: Visibility,
    pub is_thread_local: bool,
    pub unnamed_addr: UnnamedAddr,
    pub section: Option<Str>,
    pub comdat: Option<Str>,
    pub alignment: Option<u64>,
    /// Each kind is an identifier, such as `dbg`.
    pub attachments: Vec<(&'static str, Node)>,
}

/// A global variable. Start from the default, since fields may be added.
#[derive(Clone, Default)]
#[allow(missing_docs)]
pub struct Variable {
    pub header: GlobalHeader,
    pub ty: Type,
    pub address_space: u32,
    pub is_constant: bool,
    pub is_externally_initialized: bool,
    pub initializer: Initializer,
    pub attributes: Attributes,
}

/// What a variable starts as.
#[derive(Clone, Copy, Default)]
#[non_exhaustive]
#[allow(missing_docs)]
pub enum Initializer {
    /// The variable is a declaration.
    #[default]
    None,
    Value(Value),
    /// The variable is an array of `i8`, which holds large data just as it lies in the target's memory.
    Bytes(Bytes),
}

/// Large data, which `Module::bytes` gives.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Bytes {
    /// Data that stays where it is, such as in the input, and is lent under this key.
    Lent(u32),
    /// Copies of a pattern.
    #[allow(missing_docs)]
    Repeated { pattern: Str, copies: u64 },
}

/// An alias, or an ifunc whose resolver is `target`.
#[derive(Clone)]
#[allow(missing_docs)]
pub struct Alias {
    pub header: GlobalHeader,
    pub is_ifunc: bool,
    pub ty: Type,
    pub target: Value,
}

/// A function that runs when the program starts or ends.
#[derive(Clone, Copy)]
#[allow(missing_docs)]
pub struct Structor {
    pub priority: i32,
    pub function: Symbol,
    /// A global that must be kept for the function to run, or null.
    pub data: Value,
}

impl GlobalHeader {
    /// An external symbol of this name. Start from this, since fields may be added.
    pub fn named(name: Symbol) -> Self {
        Self { name, ..Self::default() }
    }

    /// The alignment of a variable whose type has this size and this alignment of its own.
    pub fn alignment_of_variable(&self, size: u64, own: Alignment) -> u64 {
        match (self.alignment, self.section) {
            // As in LLVM, a section of the user's gets no padding that was not asked for.
            (Some(given), Some(_)) => given,
            (Some(given), None) => given.max(own.abi),
            // System V promises this of arrays.
            (None, _) if size >= 16 => own.preferred.max(16),
            (None, _) => own.preferred,
        }
    }
}

impl Linkage {
    /// Whether no other module can name the symbol.
    pub fn is_local(self) -> bool {
        matches!(self, Self::Internal | Self::Private)
    }
}
