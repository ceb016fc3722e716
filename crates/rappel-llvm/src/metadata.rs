//! Metadata nodes. A node is written when it is defined, once, however many functions use it.
//!
//! A node can be named before it is defined. That allows cycles, conversion from a work list rather than by
//! recursion, and one thread using a node while another defines it.
//!
//! Debug information is most of all metadata, so it goes through no shared table. A [`Location`] is written where it
//! is used, and the other nodes are named by keys of the caller's, who numbers them.

use std::cell::RefCell;
use std::num::NonZeroU32;
use std::sync::OnceLock;

use rappel_core::ir::intern::{Interner, Texts, hash_of};

use crate::write::{Text, Writer};
use crate::{Context, Value};

/// A metadata node.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub struct Node(NonZeroU32);

/// What a [`Node`] holds, in two bits for the variant and the rest for its number.
#[derive(Clone, Copy)]
pub(crate) enum Handle {
    /// The number of its text.
    Uniqued(u32),
    Reserved(u32),
    Keyed(u32),
    /// Its number in the output.
    Numbered(u32),
}

/// A `DILocation`.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
#[allow(missing_docs)]
pub struct Location {
    pub line: u32,
    pub column: u32,
    pub scope: Node,
    pub inlined_at: Option<Node>,
}

/// An operand of a node, or the value of one of its fields.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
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

#[derive(Default)]
pub(crate) struct Nodes {
    texts: Texts,
    reserved: Interner<Reserved>,
}

#[derive(Default)]
struct Reserved {
    key: u32,
    text: OnceLock<u32>,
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
    /// The node that [`write_module`](crate::write_module) is given a number for at `key`.
    #[doc(hidden)]
    pub fn keyed(key: u32) -> Self {
        Handle::Keyed(key).into()
    }

    /// The node that [`Fragment::add_node`](crate::Fragment::add_node) writes under this number.
    #[doc(hidden)]
    pub fn numbered(number: NonZeroU32) -> Self {
        Handle::Numbered(number.get()).into()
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
        4 * self.texts.bound().max(self.reserved.bound())
    }

    pub fn text(&self, node: Node) -> Option<&[u8]> {
        let text = match node.handle() {
            Handle::Uniqued(text) => text,
            _ => *self.reserved(node)?.text.get()?,
        };
        Some(self.texts.get(text))
    }

    fn reserved(&self, node: Node) -> Option<&Reserved> {
        if let Handle::Reserved(number) = node.handle() { Some(self.reserved.get(number)) } else { None }
    }
}

impl Context {
    /// A uniqued node: equal contents give the same handle.
    pub fn node(&self, spec: NodeSpec) -> Node {
        Handle::Uniqued(self.with_text(false, spec, |text| self.nodes.texts.intern(text))).into()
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
    #[doc(hidden)]
    pub fn claim(&self, key: u32) -> (Node, bool) {
        let mut is_first = false;
        let make = |key, _: &mut _| {
            is_first = true;
            Reserved { key, text: OnceLock::new() }
        };
        let number = self.nodes.reserved.intern(hash_of(key), key, |&key, entry| entry.key == key, make);
        (Handle::Reserved(number).into(), is_first)
    }

    /// Gives a reserved or claimed node its contents, which may name the node itself. The first definition stays.
    pub fn define(&self, node: Node, is_distinct: bool, spec: NodeSpec) {
        let write = || self.with_text(is_distinct, spec, |text| self.nodes.texts.push(text));
        self.nodes.reserved(node).map(|reserved| reserved.text.get_or_init(write));
    }

    fn with_text<T>(&self, is_distinct: bool, spec: NodeSpec, then: impl FnOnce(&[u8]) -> T) -> T {
        thread_local!(static SCRATCH: RefCell<Text> = RefCell::default());
        SCRATCH.with_borrow_mut(|text| {
            text.bytes.clear();
            Writer::new(self, text).node_contents(is_distinct, spec);
            then(&text.bytes)
        })
    }
}
