//! A part of a module that one thread writes.

use super::function::Numbering;
use super::{Hole, Text, Writer};
use crate::{
    Alias, Attributes, Context, Function, GlobalHeader, Initializer, Linkage, Metadata, Node, NodeSpec, Selection, Str,
    Structor, StructorList, Symbol, Type, Value, Variable,
};

/// Some of a module's functions and globals, as text, and what they ask of the module as a whole.
#[derive(Default)]
pub struct Fragment {
    pub(super) text: Text,
    /// The symbols that the text declares or defines.
    pub(super) symbols: Vec<Symbol>,
    pub(super) requests: Vec<Request>,
    pub(super) named_metadata: Vec<(Str, Option<Node>)>,
    /// Each with its key.
    pub(super) module_flags: Vec<(Str, Node)>,
    pub(super) structors: Vec<(StructorList, Vec<Structor>)>,
    numbering: Numbering,
}

/// A global that is wanted unless the module has one of its name.
#[derive(Clone)]
pub(super) enum Request {
    Function { name: Symbol, signature: Type, attributes: Attributes },
    Variable(Box<Variable>),
}

/// Makes the system hand over the pages for `count` more items now.
fn touch<T>(items: &mut Vec<T>, count: usize) {
    items.reserve(count);
    let pages = items.spare_capacity_mut()[..count].iter_mut().step_by(4096 / size_of::<T>());
    pages.for_each(|item| *std::hint::black_box(item) = std::mem::MaybeUninit::zeroed());
}

impl Fragment {
    /// Gets the memory for building `function` with so many short instructions, and for its text.
    #[doc(hidden)]
    pub fn make_room(&mut self, function: &mut Function, instructions: usize) {
        touch(&mut function.instructions, instructions);
        touch(&mut function.operands, 2 * instructions);
        touch(&mut self.text.bytes, 40 * instructions);
    }

    /// Gives what was written, in buffers of just the right size, and keeps its own for what comes next.
    #[doc(hidden)]
    pub fn take(&mut self) -> Self {
        // Copying a huge text would cost more memory than it saves.
        let text = if self.text.bytes.len() > 1 << 20 { std::mem::take(&mut self.text) } else { self.text.clone() };
        self.text.bytes.clear();
        let kept = Self {
            text: std::mem::replace(&mut self.text, text),
            numbering: std::mem::take(&mut self.numbering),
            ..Self::default()
        };
        std::mem::replace(self, kept)
    }

    #[doc(hidden)]
    pub fn add_function(&mut self, llvm: &Context, function: &Function) {
        self.symbols.push(function.header.name);
        self.numbering.write(llvm, function, &mut self.text);
    }

    /// Defines or declares a global variable.
    pub fn add_variable(&mut self, llvm: &Context, variable: &Variable) {
        let header = &variable.header;
        let mut w = self.start_global(llvm, header, matches!(variable.initializer, Initializer::None));
        if variable.address_space != 0 {
            w.address_space(variable.address_space);
        }
        w.word_if(variable.is_externally_initialized, "externally_initialized");
        w.put(if variable.is_constant { " constant " } else { " global " }).ty(variable.ty);
        match variable.initializer {
            Initializer::None => &mut w,
            Initializer::Value(value) => w.put(" ").value(value),
            Initializer::Streamed => w.put(" c\"").hole(Hole::StreamedBytes).put("\""),
        };
        w.placement(header, ", ");
        header.attachments.iter().for_each(|&(kind, node)| _ = w.attachment(", ", kind, node));
        w.group(variable.attributes).put("\n");
    }

    #[doc(hidden)]
    pub fn add_alias(&mut self, llvm: &Context, alias: &Alias) {
        let mut w = self.start_global(llvm, &alias.header, false);
        w.put(if alias.is_ifunc { " ifunc " } else { " alias " }).ty(alias.ty).put(", ");
        // LLVM reads a type before any target but these.
        use crate::{CastOp::*, ConstantKind::Expression, Operation::*};
        match alias.target.constant_kind(llvm) {
            Some(Expression { operation: GetElementPtr(_) | Cast(Bitcast | AddrSpaceCast | IntToPtr), .. }) => {
                w.value(alias.target)
            }
            _ => w.typed(alias.target),
        }
        .put("\n");
    }

    #[doc(hidden)]
    pub fn add_comdat(&mut self, llvm: &Context, name: Str, selection: Selection) {
        Writer::new(llvm, &mut self.text).comdat(name).put(" = comdat ").put(selection.keyword()).put("\n");
    }

    /// Writes a [numbered](Node::numbered) node.
    #[doc(hidden)]
    pub fn add_node(&mut self, llvm: &Context, node: Node, is_distinct: bool, spec: NodeSpec) {
        let mut w = Writer::new(llvm, &mut self.text);
        w.node(node).put(" = ").node_contents(is_distinct, spec);
        w.put("\n");
    }

    /// Adds a line of module-level assembly.
    pub fn add_assembly(&mut self, llvm: &Context, line: &[u8]) {
        Writer::new(llvm, &mut self.text).put("module asm ").quoted(line).put("\n");
    }

    /// Appends to a list, which exists even if it gets no entry.
    #[doc(hidden)]
    pub fn add_structors(&mut self, list: StructorList, entries: Vec<Structor>) {
        self.structors.push((list, entries));
    }

    /// Appends to the list `!name`, which exists even if it gets no node.
    pub fn add_named_metadata(&mut self, name: Str, node: impl Into<Option<Node>>) {
        self.named_metadata.push((name, node.into()));
    }

    /// `behavior` is LLVM's number for how linking merges the flag.
    pub fn add_module_flag(&mut self, llvm: &Context, behavior: i32, key: &[u8], value: Metadata) {
        let flag = llvm.tuple(&[Value::i32(behavior).into(), Metadata::String(key), value]);
        self.module_flags.push((llvm.string(key), flag));
    }

    #[doc(hidden)]
    pub fn module_flag_keys(&self) -> impl ExactSizeIterator<Item = Str> {
        self.module_flags.iter().map(|flag| flag.0)
    }

    /// Has the module declare a function, unless it has a global of that name. The first request counts.
    pub fn request_function(&mut self, name: Symbol, signature: Type, attributes: Attributes) {
        let is_repeat = |request: &Request| request.name() == name;
        if !self.requests.iter().rev().take(8).any(is_repeat) {
            self.requests.push(Request::Function { name, signature, attributes });
        }
    }

    /// As [`Fragment::request_function`], for a variable that several fragments may need.
    pub fn request_variable(&mut self, variable: Variable) {
        self.requests.push(Request::Variable(Box::new(variable)));
    }

    fn start_global<'a>(&'a mut self, llvm: &'a Context, header: &GlobalHeader, is_declaration: bool) -> Writer<'a> {
        self.symbols.push(header.name);
        let mut w = Writer::new(llvm, &mut self.text);
        w.symbol(header.name).put(" =").linkage(header, is_declaration);
        w.word_if(header.is_thread_local, "thread_local").word(header.unnamed_addr.keyword());
        w
    }
}

impl Request {
    pub(super) fn name(&self) -> Symbol {
        match self {
            Self::Function { name, .. } => *name,
            Self::Variable(variable) => variable.header.name,
        }
    }
}

impl Writer<'_> {
    pub(super) fn linkage(&mut self, header: &GlobalHeader, spells_external: bool) -> &mut Self {
        self.word_if(spells_external || header.linkage != Linkage::External, header.linkage.keyword());
        self.word_if(header.is_dso_local, "dso_local").word(header.visibility.keyword())
    }

    /// The section, the comdat and the alignment.
    pub(super) fn placement(&mut self, header: &GlobalHeader, separator: &str) -> &mut Self {
        if let Some(section) = header.section {
            self.put(separator).put("section ").string(section);
        }
        if let Some(comdat) = header.comdat {
            self.put(separator).put("comdat(").comdat(comdat).put(")");
        }
        match header.alignment {
            Some(bytes) => self.put(separator).put("align ").number(bytes),
            None => self,
        }
    }

    fn comdat(&mut self, name: Str) -> &mut Self {
        match self.llvm.bytes(name) {
            [] => self.put("$\"\""),
            name => self.put("$").name(name),
        }
    }
}
