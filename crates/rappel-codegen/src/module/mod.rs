//! The [`Sink`] that makes machine code. Each thread turns its items into bytes that may lie anywhere, and the merge
//! lays them out in the module's order as an [`Object`](object::Object), which is written as ELF or mapped.

mod data;
mod deferring;
mod exceptions;
mod frames;
mod lines;
mod merge;
pub(crate) mod object;
mod relocate;

use std::io::{self, Write};
use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::Sender;

use rappel_llvm::{
    Alias, Context, Convention, Function, GlobalHeader, Initializer, Linkage, Location, Module, Node, NodeSpec,
    Refusal, Sink, Str, Structor, StructorList, Symbol, Type, Value, Variable, Visibility,
};

use self::data::{Data, Sum};
use self::exceptions::ExceptionTable;
use crate::{EntryType, FunctionCompiler, Image, Processor, Relocation, UnwindStep, elf, lacks};

/// How a module is compiled.
#[derive(Clone)]
pub struct Settings {
    /// What the code is for.
    pub processor: Processor,
    /// Whether another back end stands by. This one then refuses what it would do less fully: variables' debug
    /// information, and vectors that cross the module's border in registers that it does not use.
    pub defers: bool,
    /// Gets the module in memory. Without this, the output is an ELF object.
    pub loader: Option<Sender<Image>>,
}

/// Compiles a module for x86-64 Linux.
pub struct CodeSink {
    shared: Arc<Shared>,
    compiler: FunctionCompiler,
    part: CodePart,
}

struct Shared {
    settings: Settings,
    has_refused: AtomicBool,
}

/// The code and the data of some items.
#[derive(Default)]
pub struct CodePart {
    bytes: Vec<u8>,
    items: Vec<Item>,
    nodes: Vec<(Node, lines::Described)>,
}

enum Item {
    Global(Header, Content),
    Structors(StructorList, Vec<Structor>),
    /// What the linker must keep, even if nothing names it.
    Used(Vec<Symbol>),
}

#[derive(Clone, Copy)]
struct Header {
    name: Symbol,
    linkage: Linkage,
    visibility: Visibility,
    is_thread_local: bool,
    section: Option<Str>,
    comdat: Option<Str>,
}

enum Content {
    Elsewhere,
    Function(Box<Routine>),
    Variable(Data),
    Alias { target: Sum, is_ifunc: bool },
}

/// What is kept of a function's [`Code`](crate::Code).
struct Routine {
    bytes: Range<usize>,
    instruction_bytes: u32,
    alignment: u64,
    entry: EntryType,
    /// Why only the module's own code may call it, if that is so.
    peculiarity: Option<&'static str>,
    relocations: Box<[Relocation]>,
    unwind: Box<[(u32, UnwindStep)]>,
    exceptions: Option<ExceptionTable>,
    tags: Box<[(u32, u32)]>,
    subprogram: Option<Node>,
    lines: Box<[(u32, Location)]>,
    prologue_end: u32,
}

impl CodeSink {
    /// An empty one.
    pub fn new(settings: Settings) -> Self {
        Self::sharing(Arc::new(Shared { settings, has_refused: AtomicBool::new(false) }))
    }

    fn sharing(shared: Arc<Shared>) -> Self {
        let compiler = FunctionCompiler::new(shared.settings.processor.features);
        Self { shared, compiler, part: CodePart::default() }
    }

    /// Whether this sink or a fork of it has met something that the back end lacks.
    pub fn has_refused(&self) -> bool {
        self.shared.has_refused.load(Ordering::Relaxed)
    }

    fn noted(&self, refusal: Refusal) -> Refusal {
        self.shared.has_refused.store(true, Ordering::Relaxed);
        refusal
    }

    fn add(&mut self, header: Header, content: Result<Content, Refusal>) -> Result<(), Refusal> {
        let content = content.map_err(|refusal| self.noted(refusal))?;
        self.part.items.push(Item::Global(header, content));
        Ok(())
    }

    fn compile(&mut self, llvm: &Context, function: &Function, header: Header) -> Result<Content, Refusal> {
        let is_defined = function.is_definition() && header.linkage != Linkage::AvailableExternally;
        let (settings, is_local) = (&self.shared.settings, function.header.linkage.is_local());
        let has_wider_vectors = deferring::has_wider_vectors(llvm, settings, function);
        if has_wider_vectors && (!is_defined || !is_local && settings.loader.is_none()) {
            return Err(lacks("a function whose vectors other code passes in wider registers"));
        }
        if settings.defers && deferring::describes_variables(function) {
            return Err(lacks("debug information for variables"));
        }
        if !is_defined {
            return Ok(Content::Elsewhere);
        }
        let (code, start) = (self.compiler.compile(llvm, function)?, self.part.bytes.len());
        if code.has_undeclared_arguments && deferring::passes_undeclared_wider_vectors(llvm, settings, function) {
            return Err(lacks("an indirect or variadic call with vectors that other code passes in wider registers"));
        }
        self.part.bytes.extend_from_slice(&code.bytes);
        let peculiarity = match function.convention {
            // LLVM's code expects it to keep nearly all registers, and it keeps only those that C does.
            Convention::COLD => Some("has the convention `coldcc`"),
            _ => has_wider_vectors.then_some("has vectors that other code passes in wider registers"),
        };
        let takes_arguments = match function.parameters[..] {
            [] => Some(false),
            [count, words] if (count.ty, words.ty) == (Type::I32, Type::PTR) => Some(true),
            _ => None,
        };
        Ok(Content::Function(Box::new(Routine {
            bytes: start..self.part.bytes.len(),
            instruction_bytes: code.instruction_bytes,
            alignment: function.header.alignment.unwrap_or(1).max(code.alignment.into()),
            entry: EntryType { takes_arguments, result: function.result },
            peculiarity,
            relocations: code.relocations[..].into(),
            unwind: code.unwind[..].into(),
            exceptions: ExceptionTable::of(llvm, function, code)?,
            tags: code.tags[..].into(),
            subprogram: described_by(&function.header),
            lines: code.lines[..].into(),
            prologue_end: code.prologue_end,
        })))
    }

    fn lay_out(&mut self, llvm: &Context, variable: &Variable) -> Result<Content, Refusal> {
        if self.shared.settings.defers && described_by(&variable.header).is_some() {
            return Err(lacks("debug information for variables"));
        }
        if matches!(variable.initializer, Initializer::None) || variable.header.linkage == Linkage::AvailableExternally
        {
            return Ok(Content::Elsewhere);
        }
        Data::of(llvm, variable, &mut self.part.bytes).map(Content::Variable)
    }
}

impl Sink for CodeSink {
    type Part = CodePart;

    fn fork(&self) -> Self {
        Self::sharing(self.shared.clone())
    }

    fn function(&mut self, llvm: &Context, function: &Function) -> Result<(), Refusal> {
        let mut header = Header::of(&function.header);
        if header.name.intrinsic(llvm).is_some() {
            return Ok(());
        }
        // Such a function need exist nowhere else, since its callers count on its being inlined.
        if header.linkage == Linkage::AvailableExternally && function.attributes.get(llvm, "alwaysinline").is_some() {
            header.linkage = Linkage::Internal;
        }
        let content = self.compile(llvm, function, header);
        self.add(header, content)
    }

    fn variable(&mut self, llvm: &Context, variable: &Variable) -> Result<(), Refusal> {
        let (header, name) = (Header::of(&variable.header), llvm.symbol_name(variable.header.name));
        let structors = StructorList::ALL.iter().find(|list| list.keyword().as_bytes() == name);
        if let Some(&list) = structors {
            let entries = elements(llvm, variable).filter_map(|entry| structor(llvm, entry).transpose());
            let entries = entries.collect::<Result<_, _>>().map_err(|refusal| self.noted(refusal))?;
            self.part.items.push(Item::Structors(list, entries));
        } else if name == b"llvm.used" {
            let symbols = elements(llvm, variable).filter_map(|address| Sum::of(llvm, address).ok()?.symbol());
            self.part.items.push(Item::Used(symbols.collect()));
        } else if name != b"llvm.compiler.used"
            && header.section.is_none_or(|name| llvm.bytes(name) != b"llvm.metadata")
        {
            let content = self.lay_out(llvm, variable);
            self.add(header, content)?;
        }
        Ok(())
    }

    fn alias(&mut self, llvm: &Context, alias: &Alias) -> Result<(), Refusal> {
        let content = match alias.header.linkage {
            Linkage::AvailableExternally => Ok(Content::Elsewhere),
            _ => Sum::of(llvm, alias.target).map(|target| Content::Alias { target, is_ifunc: alias.is_ifunc }),
        };
        self.add(Header::of(&alias.header), content)
    }

    fn node(&mut self, _: &Context, node: Node, _: bool, spec: NodeSpec) {
        self.part.nodes.extend(lines::Described::of(spec).map(|described| (node, described)));
    }

    fn make_room(&mut self, instructions: usize) {
        self.compiler.make_room(instructions);
    }

    fn take(&mut self) -> CodePart {
        self.part.bytes.shrink_to_fit();
        std::mem::take(&mut self.part)
    }

    fn finish(&self, llvm: &Context, module: &Module, parts: Vec<CodePart>, out: &mut dyn Write) -> io::Result<()> {
        let loader = &self.shared.settings.loader;
        let refuse = |refusal| io::Error::other(self.noted(refusal));
        let object = merge::merge(llvm, module, parts, loader.is_some()).map_err(refuse)?;
        match loader {
            None => elf::write(&object, None, out),
            Some(loader) => {
                loader.send(Image::of(&object).map_err(refuse)?).map_err(|_| io::ErrorKind::BrokenPipe.into())
            }
        }
    }
}

impl Header {
    fn of(&GlobalHeader { name, linkage, visibility, is_thread_local, section, comdat, .. }: &GlobalHeader) -> Self {
        Self { name, linkage, visibility, is_thread_local, section, comdat }
    }
}

fn described_by(header: &GlobalHeader) -> Option<Node> {
    header.attachments.iter().find(|attachment| attachment.0 == "dbg").map(|attachment| attachment.1)
}

/// Those of a variable that is one of LLVM's lists.
fn elements<'a>(llvm: &'a Context, variable: &Variable) -> impl Iterator<Item = Value> + use<'a> {
    let list = match variable.initializer {
        Initializer::Value(list @ Value::Constant(..)) => list,
        _ => Value::Zero(Type::PTR),
    };
    (0..list.ty().part_count(llvm).unwrap_or(0)).filter_map(move |index| list.part(llvm, index))
}

/// `None` for an entry that is null.
fn structor(llvm: &Context, entry: Value) -> Result<Option<Structor>, Refusal> {
    let [Some(Value::Int(_, priority)), Some(function), Some(data)] = [0, 1, 2].map(|field| entry.part(llvm, field))
    else {
        return Err(lacks("this form of a constructor or destructor"));
    };
    Ok(Sum::of(llvm, function)?.symbol().map(|function| Structor { priority: priority as i32, function, data }))
}
