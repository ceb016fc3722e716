//! Joining the parts of a module's text. Holes get their numbers in the order that the text reaches them.

use std::io::{self, Write};

use super::streams::Streams;
use super::text::split_at_hole;
use super::{Attached, Hole, Text, TextPart, Writer, attached, escape};
use crate::metadata::Handle;
use crate::{Attributes, Contents, Context, Location, Module, Node, Type, TypeKind};

pub(super) fn write(llvm: &Context, module: &Module, parts: &[TextPart], out: &mut dyn Write) -> io::Result<()> {
    let data = parts.iter().flat_map(|part| &part.data).map(|&(symbol, bytes)| {
        let (pattern, copies) = module.bytes(llvm, bytes);
        Attached { name: llvm.symbol_name(module.final_name(symbol)), pattern, copies }
    });
    let is_attached = llvm.target.purpose.is_for_code();
    let spelled: Vec<_> = data.clone().filter(|_| !is_attached).collect();
    let streamed: Vec<_> = spelled.iter().filter(|data| data.copies == 1).map(|data| data.pattern).collect();
    let mut output = Output {
        llvm,
        module,
        out,
        buffer: Text::default(),
        data: spelled.iter(),
        groups: Numbered::new(llvm.attribute_sets.bound()),
        nodes: Numbered::new(llvm.nodes.bound()),
        first_free_number: module.node_numbers.iter().flatten().max().map_or(0, |last| last.get() + 1),
    };
    output.writer().preamble(module);
    rayon::in_place_scope(|scope| {
        let mut streams = Streams::new(scope, &streamed);
        parts.iter().try_for_each(|part| output.fill(&part.text.bytes, &mut streams))?;
        output.write_groups();
        output.fill(&Writer::render(llvm, |w| w.named_metadata(module)), &mut streams)?;
        output.write_nodes(&mut streams)
    })?;
    output.out.write_all(&output.buffer.bytes)?;
    attached::write(data.filter(|_| is_attached), output.out)
}

impl Writer<'_> {
    fn named_metadata(&mut self, module: &Module) {
        for (name, nodes) in &module.named_metadata {
            let name = self.llvm.bytes(*name);
            self.put("\n").metadata_name(name).put(" = !{");
            self.list(nodes, |w, &node| _ = w.node(node)).put("}\n");
        }
    }

    /// Named structs go first, since LLVM needs a struct's body where it is used.
    fn preamble(&mut self, module: &Module) {
        let llvm = self.llvm;
        let layout = llvm.target.stated_layout.as_str().as_bytes();
        let triple = if llvm.target.states_triple { llvm.target.triple.as_str() } else { "" };
        let settings = [
            ("source_filename", module.source_filename),
            ("target datalayout", layout),
            ("target triple", triple.as_bytes()),
        ];
        for (key, value) in settings.into_iter().filter(|setting| !setting.1.is_empty()) {
            self.put(key).put(" = ").quoted(value).put("\n");
        }
        let named = |ty: Type| match ty.kind(llvm) {
            TypeKind::Struct { name: Some(name), .. } | TypeKind::OpaqueStruct(name) => Some((llvm.bytes(*name), ty)),
            _ if ty.is_abbreviated(llvm) => Some((ty.text(llvm), ty)),
            _ => None,
        };
        let mut structs: Vec<_> = llvm.types.numbers().map(Type).filter_map(named).collect();
        structs.sort_unstable_by_key(|entry| entry.0);
        for (_, ty) in structs {
            self.ty(ty).put(" = type ");
            match ty.kind(llvm) {
                TypeKind::Struct { fields, is_packed, .. } => self.struct_body(fields, *is_packed),
                _ => self.put("opaque"),
            }
            .put("\n");
        }
        module.assembly.iter().for_each(|&line| _ = self.put("module asm ").string(line).put("\n"));
        for &(name, selection) in &module.comdats {
            self.comdat(name).put(" = comdat ").put(selection.keyword()).put("\n");
        }
    }
}

/// Things in the order that they were first mentioned.
struct Numbered<T> {
    order: Vec<T>,
    /// By the thing's handle.
    numbers: Vec<u32>,
}

impl<T> Numbered<T> {
    fn new(count: usize) -> Self {
        Self { order: Vec::new(), numbers: vec![u32::MAX; count] }
    }

    fn number(&mut self, handle: u32, item: T) -> u32 {
        let number = &mut self.numbers[handle as usize];
        if *number == u32::MAX {
            *number = self.order.len() as u32;
            self.order.push(item);
        }
        *number
    }
}

const BUFFER_SIZE: usize = 128 << 10;

struct Output<'a> {
    llvm: &'a Context,
    module: &'a Module<'a>,
    out: &'a mut dyn Write,
    /// Has no holes.
    buffer: Text,
    /// The large constants that are still to come.
    data: std::slice::Iter<'a, Attached<'a>>,
    groups: Numbered<Attributes>,
    /// Those that the caller has not numbered, which come after the others.
    nodes: Numbered<Node>,
    first_free_number: u32,
}

impl Output<'_> {
    fn writer(&mut self) -> Writer<'_> {
        Writer::new(self.llvm, &mut self.buffer)
    }

    fn fill(&mut self, mut text: &[u8], streams: &mut Streams) -> io::Result<()> {
        while let Some((before, hole, after)) = split_at_hole(text) {
            self.put(before)?;
            text = after;
            match hole {
                Hole::Node(node) => {
                    let number = self.node_number(node).ok_or_else(undefined_node)?;
                    self.writer().put("!").number(number);
                }
                Hole::Group(set) => {
                    let number = self.groups.number(set.0, set);
                    self.writer().number(number);
                }
                Hole::GeneratedName(symbol) => {
                    let name = self.llvm.symbol_name(self.module.final_name(symbol));
                    self.writer().put("@").name(name);
                }
                Hole::StreamedBytes => match self.data.next() {
                    Some(data) if data.copies != 1 => self.put_repeated(data)?,
                    _ => streams.next_constant(|piece| self.put(piece))?,
                },
            }
        }
        self.put(text)
    }

    #[inline]
    fn node_number(&mut self, node: Node) -> Option<u32> {
        Some(match self.module.resolve(node)?.handle() {
            Handle::Numbered(number) => number,
            _ => self.first_free_number + self.nodes.number(node.bits(), node),
        })
    }

    #[inline]
    fn put(&mut self, bytes: &[u8]) -> io::Result<()> {
        let buffer = &mut self.buffer.bytes;
        if buffer.len() + bytes.len() > BUFFER_SIZE || bytes.len() >= BUFFER_SIZE / 2 {
            self.out.write_all(buffer)?;
            buffer.clear();
            if bytes.len() >= BUFFER_SIZE / 2 {
                return self.out.write_all(bytes);
            }
        }
        buffer.extend_from_slice(bytes);
        Ok(())
    }

    fn put_repeated(&mut self, &Attached { pattern, copies, .. }: &Attached) -> io::Result<()> {
        let mut once = Vec::new();
        escape(pattern, &mut once);
        let at_a_time = (BUFFER_SIZE / once.len().max(1)).max(1) as u64;
        let many = once.repeat(at_a_time as usize);
        (0..copies / at_a_time).try_for_each(|_| self.put(&many))?;
        self.put(&many[..(copies % at_a_time) as usize * once.len()])
    }

    fn write_groups(&mut self) {
        let mut w = Writer::new(self.llvm, &mut self.buffer);
        for (number, set) in self.groups.order.iter().enumerate() {
            w.put(if number == 0 { "\nattributes #" } else { "attributes #" }).number(number).put(" = {");
            w.attributes(set.items(self.llvm), true).put(" }\n");
        }
    }

    /// The list grows as nodes mention further nodes.
    fn write_nodes(&mut self, streams: &mut Streams) -> io::Result<()> {
        let (llvm, first, mut done) = (self.llvm, self.first_free_number, 0);
        let (mut found, mut scratch) = (Vec::new(), Text::default());
        while let waiting @ [_, ..] = &self.nodes.order[done as usize..] {
            // The nodes lie all over memory. Finding many before reading any lets the cache misses overlap.
            found.extend(waiting.iter().take(256).map(|&node| llvm.nodes.get(node)));
            for node in found.drain(..) {
                self.writer().put("!").number(first + done).put(" = ");
                match node.ok_or_else(undefined_node)? {
                    // Most are such, and they need no holes.
                    (false, &Contents::Location(location)) => {
                        let location = self.numbered(location).ok_or_else(undefined_node)?;
                        self.writer().location(location);
                    }
                    (is_distinct, contents) => {
                        scratch.bytes.clear();
                        Writer::new(llvm, &mut scratch).kept_contents(is_distinct, contents);
                        self.fill(&scratch.bytes, streams)?;
                    }
                }
                self.put(b"\n")?;
                done += 1;
            }
        }
        Ok(())
    }

    fn numbered(&mut self, location: Location) -> Option<Location> {
        let mut number = |node| Some(Handle::Numbered(self.node_number(node)?).into());
        let scope = number(location.scope)?;
        let inlined_at = if let Some(call) = location.inlined_at { Some(number(call)?) } else { None };
        Some(Location { scope, inlined_at, ..location })
    }
}

fn undefined_node() -> io::Error {
    io::Error::other("a metadata node was reserved but never defined")
}
