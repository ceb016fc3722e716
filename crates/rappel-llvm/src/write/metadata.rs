//! The contents of metadata nodes.

use super::{Hole, Writer, bare_length};
use crate::metadata::Handle;
use crate::{Contents, Location, Metadata, Node, NodeSpec, Operand};

impl Writer<'_> {
    pub(super) fn node_contents(&mut self, is_distinct: bool, spec: NodeSpec) {
        if is_distinct {
            self.put("distinct ");
        }
        match spec {
            NodeSpec::Tuple(operands) => self.metadata(Metadata::Tuple(operands), true),
            NodeSpec::Location(location) => self.location(location),
            NodeSpec::Special(kind, fields) => {
                let field = |w: &mut Self, &(name, value): &(&str, Metadata)| {
                    if !name.is_empty() {
                        w.put_short(name).put(": ");
                    }
                    w.metadata(value, false);
                };
                self.put("!").put_short(kind).put("(").list(fields, field).put(")")
            }
        };
    }

    /// As [`Writer::node_contents`], for a node that the context keeps.
    pub(super) fn kept_contents(&mut self, is_distinct: bool, contents: &Contents) {
        let llvm = self.llvm;
        self.put(if is_distinct { "distinct " } else { "" });
        match contents {
            Contents::Tuple(operands) => self.put("!").kept_list(operands),
            Contents::Location(location) => self.location(*location),
            Contents::Special(kind, fields) => {
                let field = |w: &mut Self, (name, value): &(_, Operand)| {
                    if let name @ [_, ..] = llvm.bytes(*name) {
                        w.put(name).put(": ");
                    }
                    w.kept(value, false);
                };
                self.put("!").put(llvm.bytes(*kind)).put("(").list(fields, field).put(")")
            }
        };
    }

    fn kept_list(&mut self, operands: &[Operand]) -> &mut Self {
        self.put("{").list(operands, |w, operand| _ = w.kept(operand, true)).put("}")
    }

    fn kept(&mut self, operand: &Operand, is_operand: bool) -> &mut Self {
        let llvm = self.llvm;
        match *operand {
            Operand::Plain(plain) => self.metadata(plain, is_operand),
            Operand::String(text) => self.metadata(Metadata::String(llvm.bytes(text)), is_operand),
            Operand::Keyword(word) => self.put(llvm.bytes(word)),
            Operand::Flags(ref words) if words.is_empty() => self.put("0"),
            Operand::Flags(ref words) => {
                self.put(words.iter().map(|&word| llvm.bytes(word)).collect::<Vec<_>>().join(&b" | "[..]))
            }
            Operand::Tuple(ref items) => self.put("!").kept_list(items),
            Operand::List(ref items) => self.kept_list(items),
        }
    }

    pub(super) fn location(&mut self, Location { line, column, scope, inlined_at }: Location) -> &mut Self {
        self.put("!DILocation(line: ").number(line).put(", column: ").number(column).put(", scope: ").node(scope);
        if let Some(call) = inlined_at {
            self.put(", inlinedAt: ").node(call);
        }
        self.put(")")
    }

    #[inline]
    pub(super) fn node(&mut self, node: Node) -> &mut Self {
        match node.handle() {
            Handle::Numbered(number) => self.put("!").number(number),
            _ => self.hole(Hole::Node(node)),
        }
    }

    fn metadata(&mut self, metadata: Metadata, is_operand: bool) -> &mut Self {
        match metadata {
            Metadata::Null => self.put("null"),
            Metadata::Node(node) => self.node(node),
            Metadata::Tuple(items) => self.put("!").metadata(Metadata::List(items), true),
            Metadata::String(text) => self.put(if is_operand { "!" } else { "" }).quoted(text),
            Metadata::Value(value) => self.typed(value),
            Metadata::Int(number) => self.number(number),
            Metadata::Unsigned(number) => self.number(number),
            Metadata::Bool(value) => self.put(if value { "true" } else { "false" }),
            Metadata::Keyword(word) => self.put(word),
            Metadata::Flags([]) => self.put("0"),
            Metadata::Flags([first, rest @ ..]) => rest.iter().fold(self.put(first), |w, flag| w.put(" | ").put(flag)),
            Metadata::List(items) => self.put("{").list(items, |w, &item| _ = w.metadata(item, true)).put("}"),
        }
    }

    #[inline(always)]
    pub(super) fn attachment(&mut self, separator: &str, kind: &str, node: Node) -> &mut Self {
        self.put(separator).put("!").put(kind).put(" ").hole(Hole::Node(node))
    }

    /// Such a name cannot be quoted, so its odd bytes are escaped in place.
    pub(super) fn metadata_name(&mut self, name: &[u8]) -> &mut Self {
        name.iter().enumerate().fold(self.put("!"), |w, (index, byte)| {
            let is_plain = bare_length(&[*byte]) == 1 && !(index == 0 && byte.is_ascii_digit());
            if is_plain { w.put([*byte]) } else { w.put("\\").hex((*byte).into(), 2) }
        })
    }
}
