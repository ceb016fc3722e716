//! Gives each item its place, in the module's order. Nothing here depends on where one part ends, or on a handle's number.

use std::mem::take;

use hashbrown::{HashMap, HashSet};
use rappel_llvm::{
    Contents, Context, Linkage, Module, Operand, Refusal, Selection, Str, Structor, StructorList, Symbol, Visibility,
};

use super::data::{Data, Sum};
use super::object::*;
use super::{CodePart, Content, Header, Item, Routine, frames, lines};
use crate::lacks;

/// Past this many bytes of variables, the bulky ones go where they cannot push the others out of the code's reach.
const NEAR_DATA: u64 = 1 << 30;
const BULKY: u64 = 64 << 10;
const DEFAULT_PRIORITY: u32 = 65535;

pub(super) struct Merge<'a> {
    pub llvm: &'a Context,
    pub module: &'a Module<'a>,
    pub object: Object<'a>,
    /// Whether the object is mapped on its own, so that nothing can take the place of a symbol that it defines.
    pub is_for_memory: bool,
    /// The place of each tagged block, by its function's symbol and its tag.
    pub blocks: HashMap<(u32, u32), Position>,
    has_large_data: bool,
    symbols: HashMap<Symbol, u32>,
    sections: HashMap<Identity<'a>, u32>,
    selections: HashMap<Str, Selection>,
    groups: HashMap<Str, u32>,
    retained: HashSet<Symbol>,
    /// The functions that only the module's own code may call, each with the reason.
    peculiar: HashMap<u32, &'static str>,
    pointers: HashMap<Symbol, Position>,
}

/// A definition that has its place. Its bytes are in the buffer of that number.
pub(super) struct Placed<'p, T> {
    pub item: &'p T,
    pub symbol: u32,
    pub position: Position,
    pub buffer: u32,
}

pub(super) fn merge<'a>(
    llvm: &'a Context,
    module: &'a Module<'a>,
    mut parts: Vec<CodePart>,
    is_for_memory: bool,
) -> Result<Object<'a>, Refusal> {
    if module.assembly.iter().any(|&line| !llvm.bytes(line).trim_ascii().is_empty()) {
        return Err(lacks("assembly in a module"));
    }
    let buffers = parts.iter_mut().map(|part| take(&mut part.bytes)).collect();
    let items = || (0..).zip(&parts).flat_map(|(buffer, part)| part.items.iter().map(move |item| (buffer, item)));
    let (mut data_size, mut retained) = (0u64, HashSet::new());
    for (_, item) in items() {
        match item {
            Item::Global(_, Content::Variable(data)) => data_size = data_size.saturating_add(data.size),
            Item::Used(symbols) => retained.extend(symbols),
            _ => {}
        }
    }
    if data_size >= 1 << 46 {
        return Err(lacks("variables that together are larger than the address space"));
    }
    let mut merge = Merge {
        llvm,
        module,
        object: Object { source_name: module.source_filename, buffers, ..Object::default() },
        is_for_memory,
        blocks: HashMap::new(),
        has_large_data: data_size > NEAR_DATA,
        symbols: HashMap::with_capacity(parts.iter().map(|part| part.items.len()).sum()),
        sections: HashMap::new(),
        selections: module.comdats.iter().copied().collect(),
        groups: HashMap::new(),
        retained,
        peculiar: HashMap::new(),
        pointers: HashMap::new(),
    };
    let (mut functions, mut variables, mut aliases, mut structors) = (Vec::new(), Vec::new(), Vec::new(), Vec::new());
    for (buffer, item) in items() {
        match item {
            Item::Global(header, Content::Elsewhere) => merge.declare(header),
            Item::Global(header, Content::Function(routine)) => {
                functions.push(merge.function(header, routine, buffer)?)
            }
            Item::Global(header, Content::Variable(data)) => variables.extend(merge.variable(header, data, buffer)?),
            &Item::Global(ref header, Content::Alias { target, is_ifunc }) => {
                aliases.push(Pending { symbol: merge.define(header)?, target, is_ifunc });
            }
            Item::Structors(list, entries) => structors.push((*list, entries)),
            Item::Used(_) => {}
        }
    }
    merge.place_aliases(&aliases)?;
    functions.iter().try_for_each(|function| merge.relocate_code(function))?;
    variables.iter().try_for_each(|variable| merge.relocate_data(variable))?;
    structors.into_iter().for_each(|(list, entries)| merge.structors(list, entries));
    frames::add(&mut merge, &functions)?;
    lines::add(&mut merge, &functions, parts.iter().flat_map(|part| &part.nodes))?;
    merge.add_notes();
    Ok(merge.object)
}

struct Pending {
    symbol: u32,
    target: Sum,
    is_ifunc: bool,
}

impl<'a> Merge<'a> {
    /// Its index in the object. A symbol that the module does not declare is defined elsewhere.
    pub fn symbol(&mut self, symbol: Symbol) -> u32 {
        if let Some(&known) = self.symbols.get(&symbol) {
            return known;
        }
        let index = match self.llvm.symbol_name(self.module.final_name(symbol)) {
            // This byte only says that the rest is to be taken as it stands.
            [1, rest @ ..] if rest.first().is_some_and(|&next| next != 1) => self.symbol(self.llvm.symbol(rest)),
            name => {
                let name = if name.is_empty() { b"__unnamed_1" } else { name };
                self.object.symbols.push(Named { name, ..Named::default() });
                self.object.symbols.len() as u32 - 1
            }
        };
        self.symbols.insert(symbol, index);
        index
    }

    pub fn named(&self, symbol: u32) -> &Named<'a> {
        &self.object.symbols[symbol as usize]
    }

    /// Any code can call a function by its address.
    pub fn check_address_of(&self, symbol: u32) -> Result<(), Refusal> {
        if let Some(peculiarity) = self.peculiar.get(&symbol) {
            let name = self.named(symbol).name.escape_ascii();
            return Err(lacks(format_args!("the address of `{name}`, which {peculiarity}")));
        }
        Ok(())
    }

    fn declare(&mut self, header: &Header) {
        let symbol = self.symbol(header.name);
        let named = &mut self.object.symbols[symbol as usize];
        if named.home == Home::Elsewhere {
            named.binding = if header.linkage == Linkage::ExternWeak { Binding::Weak } else { Binding::Global };
            named.role = if header.is_thread_local { Role::ThreadLocal } else { Role::Unknown };
            named.visibility = header.visibility;
        }
    }

    fn define(&mut self, header: &Header) -> Result<u32, Refusal> {
        let symbol = self.symbol(header.name);
        let named = &mut self.object.symbols[symbol as usize];
        if named.home != Home::Elsewhere {
            return Err(lacks(format_args!("two definitions of `{}`", named.name.escape_ascii())));
        }
        named.binding = match header.linkage {
            Linkage::Private => Binding::Private,
            Linkage::Internal => Binding::Local,
            Linkage::Linkonce | Linkage::LinkonceOdr | Linkage::Weak | Linkage::WeakOdr => Binding::Weak,
            _ => Binding::Global,
        };
        named.visibility = if named.is_local() { Visibility::Default } else { header.visibility };
        Ok(symbol)
    }

    fn settle(&mut self, symbol: u32, role: Role, home: Home, size: u64) {
        let named = &mut self.object.symbols[symbol as usize];
        (named.role, named.home, named.size) = (role, home, size);
    }

    fn function<'p>(
        &mut self,
        header: &Header,
        item: &'p Routine,
        buffer: u32,
    ) -> Result<Placed<'p, Routine>, Refusal> {
        let (symbol, identity) = (self.define(header)?, self.identity(header, Kind::Code)?);
        // No two functions have the same address.
        let position = self.reserve(identity, item.bytes.len().max(1) as u64, item.alignment);
        self.fill(position, Pattern::Held { buffer, range: item.bytes.clone() }, 1);
        self.settle(symbol, Role::Function(item.entry), Home::At(position), item.instruction_bytes.into());
        self.peculiar.extend(item.peculiarity.map(|reason| (symbol, reason)));
        self.blocks.extend(item.tags.iter().map(|&(offset, tag)| ((symbol, tag), position.after(offset.into()))));
        Ok(Placed { item, symbol, position, buffer })
    }

    /// `None` if the linker is to place it.
    fn variable<'p>(
        &mut self,
        header: &Header,
        item: &'p Data,
        buffer: u32,
    ) -> Result<Option<Placed<'p, Data>>, Refusal> {
        let (symbol, kind) = (self.define(header)?, self.kind_of(header, item));
        let role = if header.is_thread_local { Role::ThreadLocal } else { Role::Variable };
        // What a section of the user's holds is often read as one array.
        let room = if header.section.is_some() { item.size } else { item.size.max(1) };
        if header.linkage == Linkage::Common && !self.is_for_memory {
            if kind == Kind::Zero && header.section.is_none() {
                self.settle(symbol, role, Home::Common { alignment: item.alignment }, room);
                return Ok(None);
            }
            self.object.symbols[symbol as usize].binding = Binding::Weak;
        }
        let identity = self.identity(header, kind)?;
        let position = self.reserve(identity, room, item.alignment);
        if let Some((pattern, copies)) = item.whole.map(|whole| self.module.bytes(self.llvm, whole)) {
            self.fill(position, Pattern::Lent(pattern), copies);
        }
        for run in &item.runs {
            self.fill(position.after(run.offset), Pattern::Held { buffer, range: run.pattern.clone() }, run.copies);
        }
        self.settle(symbol, role, Home::At(position), item.size);
        Ok(Some(Placed { item, symbol, position, buffer }))
    }

    fn kind_of(&self, header: &Header, data: &Data) -> Kind {
        let section = header.section.map(|name| self.llvm.bytes(name));
        let is_in = |kind: Kind| section.is_some_and(|name| kind.is_named(name));
        let special = [Kind::EarlyConstructors, Kind::Constructors, Kind::Destructors, Kind::Note];
        let is_bulky = data.size >= BULKY && section.is_none();
        let is_blank =
            |kind| data.is_zero() && if section.is_some() { is_in(kind) } else { is_bulky || !data.is_constant };
        let (is_large, is_fixed) = (is_bulky && self.has_large_data, data.is_constant && data.references.is_empty());
        match special.into_iter().find(|&kind| is_in(kind)) {
            _ if header.is_thread_local && is_blank(Kind::ThreadZero) => Kind::ThreadZero,
            _ if header.is_thread_local => Kind::ThreadData,
            Some(kind) => kind,
            None if is_blank(Kind::Zero) => [Kind::Zero, Kind::LargeZero][usize::from(is_large)],
            None if is_fixed => [Kind::Constant, Kind::LargeConstant][usize::from(is_large)],
            None if data.is_constant && !is_large => Kind::Relocated,
            None => [Kind::Data, Kind::LargeData][usize::from(is_large)],
        }
    }

    fn identity(&mut self, header: &Header, kind: Kind) -> Result<Identity<'a>, Refusal> {
        let name = header.section.map_or(kind.usual_name().as_bytes(), |name| self.llvm.bytes(name));
        if name.contains(&0) {
            return Err(lacks("a section whose name holds a zero byte"));
        }
        let group = header.comdat.filter(|_| !self.is_for_memory).map(|name| self.group(name)).transpose()?;
        Ok(Identity { name: name.into(), kind, group, is_retained: self.retained.contains(&header.name) })
    }

    fn group(&mut self, name: Str) -> Result<u32, Refusal> {
        if let Some(&known) = self.groups.get(&name) {
            return Ok(known);
        }
        let is_deduplicated = match self.selections.get(&name).copied().unwrap_or_default() {
            Selection::Any => true,
            Selection::NoDeduplicate => false,
            other => return Err(lacks(format_args!("a comdat of the kind `{}`, which ELF lacks", other.keyword()))),
        };
        let (index, text) = (self.object.groups.len() as u32, self.llvm.bytes(name));
        let symbol = self.symbols.get(&self.llvm.symbol(text)).copied();
        self.object.groups.push(Group { name: text, symbol, is_deduplicated });
        self.groups.insert(name, index);
        Ok(index)
    }

    /// Makes room at the end of a section.
    pub fn reserve(&mut self, identity: Identity<'a>, size: u64, alignment: u64) -> Position {
        let sections = &mut self.object.sections;
        let index = *self.sections.entry(identity.clone()).or_insert_with(|| {
            sections.push(Section { identity, alignment: 1, size: 0, pieces: Vec::new(), fixups: Vec::new() });
            sections.len() as u32 - 1
        });
        let section = &mut sections[index as usize];
        let offset = section.size.next_multiple_of(alignment.max(1));
        (section.size, section.alignment) = (offset + size, section.alignment.max(alignment));
        Position { section: index, offset }
    }

    fn fill(&mut self, Position { section, offset }: Position, pattern: Pattern<'a>, copies: u64) {
        self.object.sections[section as usize].pieces.push(Piece { offset, pattern, copies });
    }

    /// Puts bytes at the end of a section.
    pub fn append(&mut self, identity: Identity<'a>, bytes: Vec<u8>, alignment: u64) -> Position {
        let position = self.reserve(identity, bytes.len() as u64, alignment);
        self.fill(position, Pattern::Held { buffer: self.object.buffers.len() as u32, range: 0..bytes.len() }, 1);
        self.object.buffers.push(bytes);
        position
    }

    /// The place of a pointer to the symbol.
    pub fn pointer_to(&mut self, symbol: Symbol) -> Position {
        if let Some(&known) = self.pointers.get(&symbol) {
            return known;
        }
        let position = self.add_pointer(Identity::named(Kind::Relocated.usual_name(), Kind::Relocated), symbol);
        self.pointers.insert(symbol, position);
        position
    }

    fn add_pointer(&mut self, identity: Identity<'a>, symbol: Symbol) -> Position {
        let (position, target) = (self.reserve(identity, 8, 8), Target::Symbol(self.symbol(symbol)));
        self.fix(position, FixupKind::Absolute64, target, 0);
        position
    }

    /// An alias may name one that comes later.
    fn place_aliases(&mut self, aliases: &[Pending]) -> Result<(), Refusal> {
        let mut waiting: HashMap<u32, &Pending> = aliases.iter().map(|alias| (alias.symbol, alias)).collect();
        for first in aliases {
            let (mut chain, mut next) = (Vec::new(), Some(first.symbol));
            while let Some(alias) = next.and_then(|symbol| waiting.remove(&symbol)) {
                next = alias.target.symbol().map(|target| self.symbol(target));
                chain.push((alias, next));
            }
            for (alias, target) in chain.into_iter().rev() {
                target.map_or(Ok(()), |target| self.check_address_of(target))?;
                let target = target.map(|target| *self.named(target)).unwrap_or_default();
                let Some(position) = target.position() else {
                    let name = self.named(alias.symbol).name.escape_ascii();
                    return Err(lacks(format_args!("`{name}`, an alias of what the module does not define")));
                };
                let role = if alias.is_ifunc { Role::Ifunc } else { target.role };
                // Its own type does not count: a program that copies the variable must get all the rest of it.
                let offset = alias.target.addend as u64;
                self.settle(alias.symbol, role, Home::At(position.after(offset)), target.size.saturating_sub(offset));
            }
        }
        Ok(())
    }

    fn structors(&mut self, list: StructorList, entries: &[Structor]) {
        let kind = if list == StructorList::Constructors { Kind::Constructors } else { Kind::Destructors };
        for entry in entries {
            let mut identity = Identity::named(kind.usual_name(), kind);
            if (entry.priority as u32) < DEFAULT_PRIORITY {
                identity.name = format!("{}.{:05}", kind.usual_name(), entry.priority).into_bytes().into();
            }
            // The entry goes wherever its data is defined, and is dropped with that.
            let key = Sum::of(self.llvm, entry.data).ok().and_then(Sum::symbol).map(|key| self.symbol(key));
            match key.map(|key| self.named(key).home) {
                Some(Home::Elsewhere) => continue,
                Some(Home::At(key)) => identity.group = self.object.sections[key.section as usize].identity.group,
                _ => {}
            }
            self.add_pointer(identity, entry.function);
        }
    }

    /// The sections that are for the linker.
    fn add_notes(&mut self) {
        let llvm = self.llvm;
        for (name, nodes) in &self.module.named_metadata {
            let kind = match llvm.bytes(*name) {
                b"llvm.ident" => Kind::Comment,
                b"llvm.linker.options" => Kind::LinkerOptions,
                b"llvm.dependent-libraries" => Kind::Libraries,
                _ => continue,
            };
            let mut texts = Vec::new();
            for contents in nodes.iter().filter_map(|node| node.contents(llvm)) {
                let Contents::Tuple(operands) = contents else { continue };
                for operand in operands {
                    if let Operand::String(text) = operand {
                        texts.extend(llvm.bytes(*text).iter().chain(&[0]));
                    }
                }
            }
            self.append(Identity::named(kind.usual_name(), kind), texts, 1);
        }
        // Without this, the linker makes the stack executable.
        self.reserve(Identity::named(".note.GNU-stack", Kind::Description), 0, 1);
    }
}
