//! Metadata nodes. A node is written when it is defined, once, however many functions use it.
//!
//! A node can be named before it is defined. That allows cycles, conversion from a work list rather than by
//! recursion, and one thread using a node while another defines it.

use std::cell::RefCell;
use std::num::NonZeroU32;
use std::sync::{Mutex, OnceLock, PoisonError};

use hashbrown::HashMap;

use crate::context::{SHARDS, Table};
use crate::write::{Text, Writer};
use crate::{Context, Value};

#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub struct Node(NonZeroU32);

/// An operand of a node, or the value of one of its fields.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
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
pub enum NodeSpec<'a> {
    /// `!{a, b}`
    Tuple(&'a [Metadata<'a>]),
    /// `!DIKind(name: value, …)`. A field whose name is empty is only its value, as in `!DIExpression`.
    Special(&'a str, &'a [(&'a str, Metadata<'a>)]),
}

#[derive(Default)]
pub(crate) struct Nodes {
    texts: Table<OnceLock<Box<[u8]>>>,
    claimed: [Mutex<HashMap<u64, Node>>; SHARDS],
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
    pub fn count(&self) -> usize {
        self.texts.count()
    }

    pub fn text(&self, node: Node) -> Option<&[u8]> {
        self.texts.get(node.index()).get().map(|text| &**text)
    }
}

impl Context {
    /// A uniqued node: equal contents give the same handle.
    pub fn node(&self, spec: NodeSpec) -> Node {
        self.with_text(false, spec, |text| {
            let matches = |entry: &OnceLock<Box<[u8]>>| entry.get().is_some_and(|own| **own == *text);
            Node::numbered(self.nodes.texts.intern(text, matches, || OnceLock::from(Box::from(text))))
        })
    }

    /// A uniqued `!{…}`.
    pub fn tuple(&self, operands: &[Metadata]) -> Node {
        self.node(NodeSpec::Tuple(operands))
    }

    /// A new node, which the caller must [define](Context::define).
    pub fn reserve(&self) -> Node {
        Node::numbered(self.nodes.texts.push(OnceLock::new()))
    }

    /// The one node for `key`, and whether this call, of all threads' calls, was the first. That caller must
    /// [define](Context::define) it.
    pub fn claim(&self, key: u64) -> (Node, bool) {
        let mut shard = self.nodes.claimed[key as usize % SHARDS].lock().unwrap_or_else(PoisonError::into_inner);
        let before = shard.len();
        (*shard.entry(key).or_insert_with(|| self.reserve()), shard.len() > before)
    }

    /// Gives a reserved or claimed node its contents, which may name the node itself. The first definition stays.
    pub fn define(&self, node: Node, is_distinct: bool, spec: NodeSpec) {
        self.nodes.texts.get(node.index()).get_or_init(|| self.with_text(is_distinct, spec, |text| text.into()));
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
