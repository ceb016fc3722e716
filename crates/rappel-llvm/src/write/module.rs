//! Merging fragments into one module. Holes get their numbers in the order that the text reaches them.

use std::io::{self, Write};
use std::num::NonZeroU32;

use hashbrown::{HashMap, HashSet};

use super::fragment::Request;
use super::streams::Streams;
use super::text::split_at_hole;
use super::{Fragment, Hole, Text, Writer};
use crate::metadata::Handle;
use crate::{
    Attributes, Context, Function, GlobalHeader, Initializer, Linkage, Node, Str, StructorList, Symbol, Type, TypeKind,
    Value, Variable,
};

#[derive(Clone, Copy, Default)]
#[doc(hidden)]
pub struct ModuleHeader<'a> {
    pub source_filename: &'a [u8],
    /// By key, the numbers of the [keyed](Node::keyed) nodes.
    pub node_numbers: &'a [Option<NonZeroU32>],
}

/// Writes the module that the fragments make up. `streamed` has the bytes of each [`Initializer::Streamed`], in order.
#[doc(hidden)]
pub fn write_module(
    llvm: &Context,
    header: ModuleHeader,
    mut fragments: Vec<Fragment>,
    streamed: &[&[u8]],
    out: &mut dyn Write,
) -> io::Result<()> {
    let mut taken: HashSet<Symbol> = fragments.iter().flat_map(|fragment| &fragment.symbols).copied().collect();
    let mut shared = Fragment::default();
    add_requests(llvm, &fragments, &mut taken, &mut shared);
    add_structors(llvm, &fragments, &mut shared);
    let lists = named_metadata(llvm, &fragments);
    fragments.push(shared);

    let mut output = Output {
        llvm,
        out,
        buffer: Text::default(),
        taken,
        generated: HashMap::new(),
        next_suffix: 0,
        groups: Numbered::new(llvm.attribute_sets.bound()),
        nodes: Numbered::new(llvm.nodes.bound()),
        keyed: header.node_numbers,
        first_free_number: header.node_numbers.iter().flatten().max().map_or(0, |last| last.get() + 1),
    };
    output.writer().preamble(header);
    rayon::in_place_scope(|scope| {
        let mut streams = Streams::new(scope, streamed);
        fragments.iter().try_for_each(|fragment| output.fill(&fragment.text.bytes, &mut streams))?;
        output.write_groups();
        output.fill(&lists.bytes, &mut streams)?;
        output.write_nodes(&mut streams)
    })?;
    // Freeing them takes a while, which the caller need not wait for.
    rayon::spawn(move || drop(fragments));
    output.out.write_all(&output.buffer.bytes)
}

fn add_requests(llvm: &Context, fragments: &[Fragment], taken: &mut HashSet<Symbol>, shared: &mut Fragment) {
    let mut function = Function::default();
    let requests = fragments.iter().flat_map(|fragment| &fragment.requests);
    for request in requests.filter(|request| taken.insert(request.name())) {
        match *request {
            Request::Variable(ref variable) => shared.add_variable(llvm, variable),
            Request::Function { name, signature, attributes } => {
                let TypeKind::Function { result, parameters, is_variadic } = signature.kind(llvm) else { continue };
                function.reset(0, name, *result);
                (function.is_variadic, function.attributes) = (*is_variadic, attributes);
                parameters.iter().for_each(|&ty| _ = function.add_parameter(ty, Attributes::NONE));
                shared.add_function(llvm, &function);
            }
        }
    }
}

fn add_structors(llvm: &Context, fragments: &[Fragment], shared: &mut Fragment) {
    for &list in StructorList::ALL {
        let mut parts = fragments.iter().flat_map(|fragment| &fragment.structors).filter(|part| part.0 == list);
        let entry_type = llvm.struct_type(&[Type::I32, llvm.code_pointer, Type::PTR]);
        let entries: Vec<Value> = parts
            .clone()
            .flat_map(|part| &part.1)
            .map(|entry| vec![Value::i32(entry.priority), llvm.function_address(entry.function), entry.data])
            .map(|fields| llvm.aggregate(entry_type, fields))
            .collect();
        if parts.next().is_some() {
            let header =
                GlobalHeader { linkage: Linkage::Appending, ..GlobalHeader::named(llvm.symbol(list.keyword())) };
            let ty = llvm.array_type(entries.len() as u64, entry_type);
            let initializer = Initializer::Value(llvm.aggregate(ty, entries));
            let address_space = llvm.target.stated_layout.global_space;
            shared.add_variable(llvm, &Variable { header, ty, initializer, address_space, ..Variable::default() });
        }
    }
}

fn named_metadata(llvm: &Context, fragments: &[Fragment]) -> Text {
    let (mut lists, mut places) = (Vec::<(Str, Vec<Node>)>::new(), HashMap::new());
    let flags_name = llvm.string("llvm.module.flags");
    let flags = fragments.iter().flat_map(|fragment| &fragment.module_flags).map(|flag| (flags_name, Some(flag.1)));
    for (name, node) in flags.chain(fragments.iter().flat_map(|fragment| &fragment.named_metadata).copied()) {
        let place = *places.entry(name).or_insert_with(|| {
            lists.push((name, Vec::new()));
            lists.len() - 1
        });
        lists[place].1.extend(node);
    }
    let mut text = Text::default();
    let mut w = Writer::new(llvm, &mut text);
    for (name, nodes) in lists {
        w.put("\n").metadata_name(llvm.bytes(name)).put(" = !{");
        w.list(nodes, |w, node| _ = w.hole(Hole::Node(node))).put("}\n");
    }
    text
}

impl Writer<'_> {
    /// Named structs go first, since LLVM needs a struct's body where it is used.
    fn preamble(&mut self, header: ModuleHeader) {
        let llvm = self.llvm;
        let layout = llvm.target.stated_layout.as_str().as_bytes();
        let triple = if llvm.target.states_triple { llvm.target.triple.as_str() } else { "" };
        let settings = [
            ("source_filename", header.source_filename),
            ("target datalayout", layout),
            ("target triple", triple.as_bytes()),
        ];
        for (key, value) in settings.into_iter().filter(|setting| !setting.1.is_empty()) {
            self.put(key).put(" = ").quoted(value).put("\n");
        }
        let named = |ty: Type| match ty.kind(llvm) {
            TypeKind::Struct { name: Some(name), .. } | TypeKind::OpaqueStruct(name) => Some((llvm.bytes(*name), ty)),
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
    out: &'a mut dyn Write,
    /// Has no holes.
    buffer: Text,
    taken: HashSet<Symbol>,
    generated: HashMap<Symbol, Symbol>,
    next_suffix: u64,
    groups: Numbered<Attributes>,
    /// Those that the caller has not numbered, which come after the others.
    nodes: Numbered<Node>,
    keyed: &'a [Option<NonZeroU32>],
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
                    let name = self.final_name(symbol);
                    self.writer().symbol(name);
                }
                Hole::StreamedBytes => streams.next_constant(|piece| self.put(piece))?,
            }
        }
        self.put(text)
    }

    #[inline]
    fn node_number(&mut self, node: Node) -> Option<u32> {
        Some(match node.handle() {
            Handle::Numbered(number) => number,
            Handle::Keyed(key) => (*self.keyed.get(key as usize)?)?.get(),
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

    fn final_name(&mut self, symbol: Symbol) -> Symbol {
        *self.generated.entry(symbol).or_insert_with(|| {
            loop {
                let suffix = format!(".{}", self.next_suffix);
                self.next_suffix += 1;
                let name = self.llvm.symbol([self.llvm.symbol_name(symbol), suffix.as_bytes()].concat());
                if self.taken.insert(name) {
                    return name;
                }
            }
        })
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
        let mut texts = Vec::new();
        while let waiting @ [_, ..] = &self.nodes.order[done as usize..] {
            // The texts lie all over memory. Finding many before reading any lets the cache misses overlap.
            texts.extend(waiting.iter().take(256).map(|&node| llvm.nodes.text(node)));
            for text in texts.drain(..) {
                self.writer().put("!").number(first + done).put(" = ");
                self.fill(text.ok_or_else(undefined_node)?, streams)?;
                self.writer().put("\n");
                done += 1;
            }
        }
        Ok(())
    }
}

fn undefined_node() -> io::Error {
    io::Error::other("a metadata node was reserved but never defined")
}
