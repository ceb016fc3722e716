//! What all threads share. Handles are numbered in the order that threads ran, so no output depends on them.

use std::sync::OnceLock;

use rappel_core::ir::intern::{Interner, Texts, hash_of};

use crate::attributes::AttributeSet;
use crate::metadata::Nodes;
use crate::types::TypeEntry;
use crate::{ConstantKind, DataLayout, Intrinsic, Parameter, Target, Type, Value};

/// Holds LLVM's types, constants, symbols, attribute sets and metadata for one module. All threads share it.
pub struct Context {
    /// The machine that the module is for.
    pub target: Target,
    /// The target's data layout.
    pub layout: DataLayout,
    /// Whether the IR leaves some of that layout to whoever compiles it.
    pub(crate) is_layout_open: bool,
    /// The type of a function's address.
    pub code_pointer: Type,
    strings: Texts,
    pub(crate) symbols: Interner<SymbolEntry>,
    pub(crate) types: Interner<TypeEntry>,
    pub(crate) constants: Interner<ConstantKind>,
    pub(crate) attribute_sets: Interner<AttributeSet>,
    pub(crate) nodes: Nodes,
}

/// A string of bytes.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug, Default)]
pub struct Str(u32);

/// The name of a function, a variable, an alias or an ifunc.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug, Default)]
pub struct Symbol(pub(crate) u32);

pub(crate) struct SymbolEntry {
    pub name: Str,
    /// Whether the name is only a stem, which gets a number when the module is written.
    pub is_generated: bool,
    /// Whether it needs no quotes.
    pub is_bare: bool,
    pub intrinsic: OnceLock<Option<Intrinsic>>,
    declaration: OnceLock<Box<Declaration>>,
}

/// What the declaration of a global changes about the code that uses it.
#[derive(Default)]
pub struct Declaration {
    /// Of a variable or an alias.
    pub is_thread_local: bool,
    /// Of a function such as `setjmp`.
    pub returns_twice: bool,
    /// Empty if none has attributes. As in LLVM, those hold for each call of the function, which need not repeat them.
    pub parameters: Vec<Parameter>,
}

impl SymbolEntry {
    fn new(name: Str, is_generated: bool, is_bare: bool) -> Self {
        Self { name, is_generated, is_bare, intrinsic: OnceLock::new(), declaration: OnceLock::new() }
    }
}

impl Symbol {
    /// Whoever names a global in a function calls this first, since the sink that gets the function may not have seen
    /// the global. The first declaration stays.
    pub fn declare(self, llvm: &Context, declaration: Declaration) {
        if declaration.is_thread_local || declaration.returns_twice || !declaration.parameters.is_empty() {
            llvm.symbols.get(self.0).declaration.get_or_init(|| declaration.into());
        }
    }

    /// What it has been [declared](Symbol::declare) as.
    #[inline]
    pub fn declaration(self, llvm: &Context) -> &Declaration {
        static PLAIN: Declaration =
            Declaration { is_thread_local: false, returns_twice: false, parameters: Vec::new() };
        llvm.symbols.get(self.0).declaration.get().map_or(&PLAIN, |declaration| declaration)
    }
}

impl Context {
    /// The context of a module for this target.
    pub fn new(target: Target) -> Self {
        let mut llvm = Self {
            layout: target.layout.clone(),
            is_layout_open: !target.stated_layout.agrees_with(&target.layout),
            target,
            code_pointer: Type::PTR,
            strings: Texts::default(),
            symbols: Interner::default(),
            types: Interner::default(),
            constants: Interner::default(),
            attribute_sets: Interner::default(),
            nodes: Nodes::default(),
        };
        // The first entry of each table is the handle's default.
        llvm.string("");
        llvm.symbol("");
        llvm.intern_attributes(&[]);
        llvm.intern_fixed_types();
        llvm.code_pointer = llvm.pointer_type(llvm.target.stated_layout.program_space);
        llvm
    }

    /// The handle for this text.
    pub fn string(&self, text: impl AsRef<[u8]>) -> Str {
        Str(self.strings.intern(text.as_ref()))
    }

    /// The text of a handle.
    pub fn bytes(&self, string: Str) -> &[u8] {
        self.strings.get(string.0)
    }

    /// LLVM cannot read a name that holds a zero byte.
    pub fn symbol(&self, name: impl AsRef<[u8]>) -> Symbol {
        let (is_bare, name) = (|| crate::write::is_bare(name.as_ref()), self.string(&name));
        let make = |name, _: &mut _| SymbolEntry::new(name, false, is_bare());
        Symbol(self.symbols.intern(hash_of(name), name, |&name, entry| entry.name == name, make))
    }

    /// A name that is like no other: `stem`, a dot and a number.
    pub fn fresh_symbol(&self, stem: impl AsRef<[u8]>) -> Symbol {
        Symbol(self.symbols.push(SymbolEntry::new(self.string(stem), true, false)))
    }

    /// Of a fresh symbol, the stem.
    pub fn symbol_name(&self, symbol: Symbol) -> &[u8] {
        self.bytes(self.symbols.get(symbol.0).name)
    }

    /// The function as an operand.
    pub fn function_address(&self, function: Symbol) -> Value {
        Value::Symbol(self.code_pointer, function)
    }
}
