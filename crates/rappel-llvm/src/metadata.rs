//! Metadata nodes. A node is written when it is defined, once, however many functions use it.
//!
//! A node can be named before it is defined. That allows cycles, conversion from a work list rather than by
//! recursion, and one thread using a node while another defines it.

use std::cell::RefCell;
use std::num::NonZeroU32;
use std::sync::OnceLock;

use rappel_core::ir::intern::{Interner, Texts, hash_of};

use crate::write::{Text, Writer};
use crate::{Context, Value};

/// A metadata node.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub struct Node(NonZeroU32);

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
}

/// A uniqued node's index is twice the number of its text. The odd ones are for the reserved nodes.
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
    pub(crate) fn numbered(index: u32) -> Self {
        Self(NonZeroU32::MIN.saturating_add(index))
    }

    pub(crate) fn index(self) -> u32 {
        self.0.get() - 1
    }
}

impl Nodes {
    /// A bound on the indices.
    pub fn count(&self) -> usize {
        2 * self.texts.count().max(self.reserved.count())
    }

    pub fn text(&self, node: Node) -> Option<&[u8]> {
        let text = self.reserved(node).map_or(Some(node.index() / 2), |reserved| reserved.text.get().copied());
        text.map(|text| self.texts.get(text))
    }

    fn reserved(&self, node: Node) -> Option<&Reserved> {
        (node.index() % 2 == 1).then(|| self.reserved.get(node.index() / 2))
    }
}

impl Context {
    /// A uniqued node: equal contents give the same handle.
    pub fn node(&self, spec: NodeSpec) -> Node {
        Node::numbered(2 * self.with_text(false, spec, |text| self.nodes.texts.intern(text)))
    }

    /// A uniqued `!{…}`.
    pub fn tuple(&self, operands: &[Metadata]) -> Node {
        self.node(NodeSpec::Tuple(operands))
    }

    /// A new node, which the caller must [define](Context::define).
    pub fn reserve(&self) -> Node {
        Node::numbered(2 * self.nodes.reserved.push(Reserved::default()) + 1)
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
        (Node::numbered(2 * number + 1), is_first)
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
