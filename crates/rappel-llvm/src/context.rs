//! What all threads share. Handles are numbered in the order that threads ran, so no output depends on them.

use std::hash::{BuildHasher, Hash};
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Mutex, OnceLock, PoisonError};

use hashbrown::{DefaultHashBuilder, HashTable};

use crate::attributes::AttributeSet;
use crate::metadata::Nodes;
use crate::types::TypeEntry;
use crate::{ConstantKind, DataLayout, Type, Value};

pub struct Context {
    pub layout: DataLayout,
    /// The type of a function's address.
    pub code_pointer: Type,
    strings: Table<Box<[u8]>>,
    pub(crate) symbols: Table<SymbolEntry>,
    pub(crate) types: Table<TypeEntry>,
    pub(crate) constants: Table<ConstantKind>,
    pub(crate) attribute_sets: Table<AttributeSet>,
    pub(crate) nodes: Nodes,
}

/// A string of bytes.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug, Default)]
pub struct Str(u32);

/// The name of a function, a variable, an alias or an ifunc.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug, Default)]
pub struct Symbol(pub(crate) u32);

pub(crate) struct SymbolEntry {
    pub name: Box<[u8]>,
    /// Whether the name is only a stem, which gets a number when the module is written.
    pub is_generated: bool,
    pub text: OnceLock<Box<[u8]>>,
}

impl Context {
    pub fn new(layout: DataLayout) -> Self {
        let mut llvm = Self {
            layout,
            code_pointer: Type::PTR,
            strings: Table::default(),
            symbols: Table::default(),
            types: Table::default(),
            constants: Table::default(),
            attribute_sets: Table::default(),
            nodes: Nodes::default(),
        };
        // The first entry of each table is the handle's default.
        llvm.string("");
        llvm.symbol("");
        llvm.intern_attributes(&[]);
        llvm.intern_fixed_types();
        llvm.code_pointer = llvm.pointer_type(llvm.layout.program_space);
        llvm
    }

    pub fn string(&self, text: impl AsRef<[u8]>) -> Str {
        let text = text.as_ref();
        Str(self.strings.intern(text, |entry| **entry == *text, || text.into()))
    }

    pub fn bytes(&self, string: Str) -> &[u8] {
        self.strings.get(string.0)
    }

    /// LLVM cannot read a name that holds a zero byte.
    pub fn symbol(&self, name: impl AsRef<[u8]>) -> Symbol {
        let name = name.as_ref();
        let make = || SymbolEntry { name: name.into(), is_generated: false, text: OnceLock::new() };
        Symbol(self.symbols.intern(name, |entry| *entry.name == *name, make))
    }

    /// A name that is like no other: `stem`, a dot and a number.
    pub fn fresh_symbol(&self, stem: impl AsRef<[u8]>) -> Symbol {
        Symbol(self.symbols.push(SymbolEntry { name: stem.as_ref().into(), is_generated: true, text: OnceLock::new() }))
    }

    /// Of a fresh symbol, the stem.
    pub fn symbol_name(&self, symbol: Symbol) -> &[u8] {
        &self.symbols.get(symbol.0).name
    }

    pub fn function_address(&self, function: Symbol) -> Value {
        Value::Symbol(self.code_pointer, function)
    }
}

pub(crate) const SHARDS: usize = 16;
const RECENT: usize = 512;

/// Entries by number, and an index from keys to numbers. Reading an entry takes no lock, and nor does finding one
/// that was asked for recently.
pub(crate) struct Table<T> {
    entries: boxcar::Vec<T>,
    hasher: DefaultHashBuilder,
    /// The hash and the number that were last found at each index. A guess, which is checked against the entry.
    recent: Box<[AtomicU64]>,
    /// Hashes and numbers.
    shards: [Mutex<HashTable<(u32, u32)>>; SHARDS],
}

impl<T> Default for Table<T> {
    fn default() -> Self {
        let recent = (0..RECENT).map(|_| AtomicU64::new(0)).collect();
        Self { entries: boxcar::Vec::new(), hasher: DefaultHashBuilder::default(), recent, shards: Default::default() }
    }
}

impl Drop for Context {
    /// Freeing many small things takes a while, which the caller need not wait for.
    fn drop(&mut self) {
        if self.symbols.count() + self.nodes.count() > 10_000 {
            let large = (std::mem::take(&mut self.symbols), std::mem::take(&mut self.nodes));
            rayon::spawn(move || drop(large));
        }
    }
}

impl<T> Table<T> {
    #[inline]
    pub fn get(&self, number: u32) -> &T {
        &self.entries[number as usize]
    }

    pub fn count(&self) -> usize {
        self.entries.count()
    }

    /// Adds an entry that no key finds.
    pub fn push(&self, entry: T) -> u32 {
        self.entries.push(entry) as u32
    }

    pub fn hash(&self, key: impl Hash) -> u32 {
        self.hasher.hash_one(key) as u32
    }

    pub fn intern(&self, key: impl Hash, matches: impl Fn(&T) -> bool, make: impl FnOnce() -> T) -> u32 {
        self.intern_with(self.hash(key), (), |(), entry| matches(entry), |()| make())
    }

    /// For a key that becomes part of the entry.
    pub fn intern_with<K>(
        &self,
        hash: u32,
        key: K,
        matches: impl Fn(&K, &T) -> bool,
        make: impl FnOnce(K) -> T,
    ) -> u32 {
        let recent = &self.recent[hash as usize % RECENT];
        let guess = recent.load(Ordering::Acquire);
        if (guess >> 32) as u32 == hash && guess != 0 && matches(&key, self.get(guess as u32)) {
            return guess as u32;
        }
        let widen = |hash| u64::from(hash).wrapping_mul(0x9E37_79B9_7F4A_7C15);
        let mut shard = self.shards[(hash >> 28) as usize % SHARDS].lock().unwrap_or_else(PoisonError::into_inner);
        let found = shard.find(widen(hash), |&(other, number)| other == hash && matches(&key, self.get(number)));
        let remember = |&number: &u32| recent.store(u64::from(hash) << 32 | u64::from(number), Ordering::Release);
        found.map(|entry| entry.1).inspect(remember).unwrap_or_else(|| {
            let number = self.push(make(key));
            shard.insert_unique(widen(hash), (hash, number), |entry| widen(entry.0));
            number
        })
    }
}
