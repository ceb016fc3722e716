//! Metadata nodes. The context keeps each once, however many functions use it.
//!
//! A node can be named before it is defined. That allows cycles, conversion from a work list rather than by
//! recursion, and one thread using a node while another defines it.
//!
//! Debug information is most of all metadata, so it goes through no shared table. A [`Location`] is held where it
//! is used, and the other nodes are named by keys of the caller's, who numbers them and hands them to the sink.

use std::num::NonZeroU32;
use std::sync::OnceLock;

use rappel_core::ir::intern::{Interner, hash_of};

use crate::{Context, Str, Value};

/// A metadata node.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub struct Node(NonZeroU32);

/// What a [`Node`] holds, in two bits for the variant and the rest for its number.
#[derive(Clone, Copy)]
pub(crate) enum Handle {
    Uniqued(u32),
    Reserved(u32),
    Keyed(u32),
    /// Its number in the output.
    Numbered(u32),
}

/// A `DILocation`.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
#[allow(missing_docs)]
pub struct Location {
    pub line: u32,
    pub column: u32,
    pub scope: Node,
    pub inlined_at: Option<Node>,
}

/// An operand of a node, or the value of one of its fields.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
#[non_exhaustive]
#[allow(missing_docs)]
pub enum Metadata<'a> {
    Null,
    Node(Node),
    String(&'a [u8]),
    /// A constant with its type, such as `i32 4` or `ptr @f`.
    Value(Value),
    /// `!{a, b}`, written in place.
    Tuple(&'a [Metadata<'a>]),
    // The rest are for specialised nodes.
    Int(i64),
    Unsigned(u64),
    Bool(bool),
    /// Such as `DW_TAG_member`.
    Keyword(&'a str),
    /// Keywords that are joined with `|`.
    Flags(&'a [&'a str]),
    /// `{a, b}`, the operands of a `GenericDINode`.
    List(&'a [Metadata<'a>]),
}

/// What a node holds.
#[derive(Clone, Copy)]
#[non_exhaustive]
#[allow(missing_docs)]
pub enum NodeSpec<'a> {
    /// `!{a, b}`
    Tuple(&'a [Metadata<'a>]),
    /// `!DIKind(name: value, …)`. A field whose name is empty is only its value, as in `!DIExpression`.
    Special(&'a str, &'a [(&'a str, Metadata<'a>)]),
    Location(Location),
}

/// A [`NodeSpec`] as the context keeps it.
#[derive(PartialEq, Eq, Hash, Debug)]
#[non_exhaustive]
#[allow(missing_docs)]
pub enum Contents {
    Tuple(Box<[Operand]>),
    Special(Str, Box<[(Str, Operand)]>),
    Location(Location),
}

/// [`Metadata`] as the context keeps it.
#[derive(PartialEq, Eq, Hash, Debug)]
#[non_exhaustive]
#[allow(missing_docs)]
pub enum Operand {
    /// One of the kinds that borrow nothing.
    Plain(Metadata<'static>),
    String(Str),
    Keyword(Str),
    Flags(Box<[Str]>),
    Tuple(Box<[Operand]>),
    List(Box<[Operand]>),
}

#[derive(Default)]
pub(crate) struct Nodes {
    uniqued: Interner<Contents>,
    reserved: Interner<Reserved>,
}

#[derive(Default)]
struct Reserved {
    key: u32,
    /// Whether it is distinct, and what it holds.
    definition: OnceLock<(bool, Contents)>,
}

impl From<Node> for Metadata<'_> {
    fn from(node: Node) -> Self {
        Self::Node(node)
    }
}

impl From<Option<Node>> for Metadata<'_> {
    fn from(node: Option<Node>) -> Self {
        node.map_or(Self::Null, Self::Node)
    }
}

impl From<Value> for Metadata<'_> {
    fn from(value: Value) -> Self {
        Self::Value(value)
    }
}

impl<'a> From<&'a str> for Metadata<'a> {
    fn from(text: &'a str) -> Self {
        Self::String(text.as_bytes())
    }
}

impl Node {
    /// The node that the module has a number for at `key`.
    pub fn keyed(key: u32) -> Self {
        Handle::Keyed(key).into()
    }

    /// The node that `Sink::node` gets under this number.
    pub fn numbered(number: NonZeroU32) -> Self {
        Handle::Numbered(number.get()).into()
    }

    /// What the node holds. `None` if it is keyed or numbered, or if the thread that claimed it has yet to define it.
    pub fn contents(self, llvm: &Context) -> Option<&Contents> {
        llvm.nodes.get(self).map(|node| node.1)
    }

    pub(crate) fn from_bits(bits: u32) -> Self {
        Self(NonZeroU32::MIN.saturating_add(bits))
    }

    pub(crate) fn bits(self) -> u32 {
        self.0.get() - 1
    }

    #[inline]
    pub(crate) fn handle(self) -> Handle {
        let number = self.bits() / 4;
        match self.bits() % 4 {
            0 => Handle::Uniqued(number),
            1 => Handle::Reserved(number),
            2 => Handle::Keyed(number),
            _ => Handle::Numbered(number),
        }
    }
}

impl From<Handle> for Node {
    #[inline]
    fn from(handle: Handle) -> Self {
        Self::from_bits(match handle {
            Handle::Uniqued(number) => 4 * number,
            Handle::Reserved(number) => 4 * number + 1,
            Handle::Keyed(number) => 4 * number + 2,
            Handle::Numbered(number) => 4 * number + 3,
        })
    }
}

impl Nodes {
    /// A bound on the bits of the uniqued and the reserved nodes.
    pub fn bound(&self) -> usize {
        4 * self.uniqued.bound().max(self.reserved.bound())
    }

    /// Whether the node is distinct, and what it holds.
    pub fn get(&self, node: Node) -> Option<(bool, &Contents)> {
        match node.handle() {
            Handle::Uniqued(number) => Some((false, self.uniqued.get(number))),
            _ => self.reserved(node)?.definition.get().map(|(is_distinct, contents)| (*is_distinct, contents)),
        }
    }

    fn reserved(&self, node: Node) -> Option<&Reserved> {
        if let Handle::Reserved(number) = node.handle() { Some(self.reserved.get(number)) } else { None }
    }
}

impl Context {
    /// A uniqued node: equal contents give the same handle.
    pub fn node(&self, spec: NodeSpec) -> Node {
        let contents = self.keep(spec);
        Handle::Uniqued(self.nodes.uniqued.intern(hash_of(&contents), contents, |a, b| a == b, |new, _| new)).into()
    }

    /// A uniqued `!{…}`.
    pub fn tuple(&self, operands: &[Metadata]) -> Node {
        self.node(NodeSpec::Tuple(operands))
    }

    /// A new node, which the caller must [define](Context::define).
    pub fn reserve(&self) -> Node {
        Handle::Reserved(self.nodes.reserved.push(Reserved::default())).into()
    }

    /// The one node for `key`, and whether this call, of all threads' calls, was the first. That caller must
    /// [define](Context::define) it.
    pub fn claim(&self, key: u32) -> (Node, bool) {
        let mut is_first = false;
        let make = |key, _: &mut _| {
            is_first = true;
            Reserved { key, definition: OnceLock::new() }
        };
        let number = self.nodes.reserved.intern(hash_of(key), key, |&key, entry| entry.key == key, make);
        (Handle::Reserved(number).into(), is_first)
    }

    /// Gives a reserved or claimed node its contents, which may name the node itself. The first definition stays.
    pub fn define(&self, node: Node, is_distinct: bool, spec: NodeSpec) {
        self.nodes.reserved(node).map(|reserved| reserved.definition.get_or_init(|| (is_distinct, self.keep(spec))));
    }

    fn keep(&self, spec: NodeSpec) -> Contents {
        match spec {
            NodeSpec::Location(location) => Contents::Location(location),
            NodeSpec::Tuple(operands) => Contents::Tuple(self.keep_all(operands)),
            NodeSpec::Special(kind, fields) => {
                let fields = fields.iter().map(|&(name, value)| (self.string(name), self.keep_operand(value)));
                Contents::Special(self.string(kind), fields.collect())
            }
        }
    }

    fn keep_all(&self, operands: &[Metadata]) -> Box<[Operand]> {
        operands.iter().map(|&operand| self.keep_operand(operand)).collect()
    }

    fn keep_operand(&self, operand: Metadata) -> Operand {
        match operand {
            Metadata::Null => Operand::Plain(Metadata::Null),
            Metadata::Node(node) => Operand::Plain(node.into()),
            Metadata::Value(value) => Operand::Plain(value.into()),
            Metadata::Int(number) => Operand::Plain(Metadata::Int(number)),
            Metadata::Unsigned(number) => Operand::Plain(Metadata::Unsigned(number)),
            Metadata::Bool(value) => Operand::Plain(Metadata::Bool(value)),
            Metadata::String(text) => Operand::String(self.string(text)),
            Metadata::Keyword(word) => Operand::Keyword(self.string(word)),
            Metadata::Flags(words) => Operand::Flags(words.iter().map(|word| self.string(word)).collect()),
            Metadata::Tuple(items) => Operand::Tuple(self.keep_all(items)),
            Metadata::List(items) => Operand::List(self.keep_all(items)),
        }
    }
}
