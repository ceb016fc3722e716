//! Copying an [`Object`] into memory, and filling in its addresses.

use std::ffi::{CString, c_void};
use std::sync::Arc;

use hashbrown::HashMap;
use rappel_llvm::Refusal;

use super::layout::{LINK_SIZE, Layout};
use super::memory::Mapping;
use super::thread_local::{self, Template};
use super::{__cxa_atexit, Contents, Definition, EntryType, LinkError, Loaded, tools};
use crate::module::object::{Binding, Fixup, FixupKind, Home, Kind, Named, Object, Role, Target};
use crate::{elf, lacks};

/// `jmp [rip + …]`
const JUMP: [u8; 2] = [0xFF, 0x25];
/// `lea rdx, [rip + …]`, which gives `__cxa_atexit` its last argument.
const NAME_OWNER: [u8; 3] = [0x48, 0x8D, 0x15];
/// `xor esi, esi` and then the same, for a caller that gives only the first.
const CLEAR_AND_NAME_OWNER: [u8; 5] = [0x31, 0xF6, 0x48, 0x8D, 0x15];
const WORD: usize = 8;

/// A module in memory, which lacks only the symbols that it does not define.
pub struct Image {
    contents: Contents,
    layout: Layout,
    imports: Vec<Import>,
    thread_locals: Option<Arc<Template>>,
    frames: Option<usize>,
    /// An ELF file for debuggers.
    description: Vec<u8>,
}

struct Import {
    name: Box<[u8]>,
    is_weak: bool,
    is_thread_local: bool,
    slot: usize,
    /// The fields that hold its own address. Their offsets are in the mapping.
    fixups: Vec<Fixup>,
}

/// Where fixups find a symbol. The numbers are offsets in the mapping.
#[derive(Clone, Copy, Default)]
struct Route {
    /// The symbol itself, or its stub.
    place: usize,
    slot: usize,
    import: Option<usize>,
}

impl Image {
    pub(crate) fn of(object: &Object) -> Result<Self, Refusal> {
        let needs_link = symbols_with_links(object);
        let link_count = needs_link.iter().filter(|&&needs| needs).count();
        let layout = Layout::of(object, link_count);
        if i32::try_from(layout.slots + link_count * LINK_SIZE).is_err() {
            return Err(lacks("more than 2 GiB of code, thread-local variables and constants that must lie near it"));
        }
        let memory = Mapping::new(layout.size, layout.alignment)
            .map_err(|error| Refusal { instruction: None, reason: format!("cannot map the program: {error}") })?;
        let (start, zeros) = (layout.thread_locals.start, layout.thread_zeros);
        let has_thread_locals = object.symbols.iter().any(|named| named.role == Role::ThreadLocal);
        let template = || {
            Template::new(
                memory.address(start)..memory.address(zeros),
                layout.thread_locals.len(),
                layout.thread_alignment,
            )
        };
        let mut image = Self {
            thread_locals: has_thread_locals.then(template),
            frames: object
                .sections
                .iter()
                .position(|section| section.identity.kind == Kind::Unwind)
                .map(|index| layout.sections[index]),
            contents: Contents {
                memory,
                definitions: HashMap::with_capacity(object.symbols.len()),
                ifuncs: Vec::new(),
                constructors: listed(object, &layout, &[Kind::EarlyConstructors, Kind::Constructors]),
                destructors: listed(object, &layout, &[Kind::Destructors]).into_iter().rev().collect(),
                has_exit_handlers: false,
            },
            layout,
            imports: Vec::new(),
            description: Vec::new(),
        };
        image.copy(object);
        let mut links = 0..;
        let route = |(named, needs): (&Named, bool)| image.route(named, if needs { links.next() } else { None });
        let routes: Vec<_> = object.symbols.iter().zip(needs_link).map(route).collect();
        image
            .relocate(object, &routes)
            .ok_or_else(|| lacks("an address or a distance that does not fit in 32 bits"))?;
        image.describe(object);
        Ok(image)
    }

    fn copy(&mut self, object: &Object) {
        let memory = self.contents.memory.bytes();
        for (section, &start) in object.sections.iter().zip(&self.layout.sections) {
            for piece in section.pieces.iter().filter(|_| section.identity.kind.is_loaded()) {
                let pattern = object.bytes(piece);
                let room = &mut memory[start + piece.offset as usize..][..pattern.len() * piece.copies as usize];
                room.chunks_exact_mut(pattern.len().max(1)).for_each(|copy| copy.copy_from_slice(pattern));
            }
        }
    }

    fn route(&mut self, named: &Named, link: Option<usize>) -> Route {
        let own = named.position().map(|at| self.layout.sections[at.section as usize].wrapping_add(at.offset as usize));
        let route = match link {
            Some(link) => self.add_link(named, own, link),
            None => Route { place: own.unwrap_or(0), ..Route::default() },
        };
        if own.is_some() && named.role != Role::ThreadLocal && (!named.is_local() || named.role != Role::Variable) {
            let entry = if let Role::Function(entry) = named.role { Some(entry) } else { None };
            let definition = Definition { offset: route.place, size: named.size, is_local: named.is_local(), entry };
            self.contents.definitions.insert(named.name.into(), definition);
        }
        route
    }

    fn add_link(&mut self, named: &Named, own: Option<usize>, link: usize) -> Route {
        let [stub, slot] = [self.layout.stubs, self.layout.slots].map(|first| first + link * LINK_SIZE);
        let Contents { memory, ifuncs, has_exit_handlers, .. } = &mut self.contents;
        let (base, mut jump, mut route) = (memory.address(0), stub, Route { place: stub, slot, import: None });
        let words = match (own, named.role, named.name) {
            (Some(own), Role::ThreadLocal, _) => {
                let template = self.thread_locals.as_ref().map_or(0, |template| Arc::as_ptr(template) as usize);
                [template, own.wrapping_sub(self.layout.thread_locals.start)]
            }
            (Some(resolver), Role::Ifunc, _) => {
                ifuncs.push((resolver, slot + WORD));
                [base + stub, 0]
            }
            (Some(own), ..) => {
                route.place = own;
                [base.wrapping_add(own); 2]
            }
            (None, _, b"__tls_get_addr") => [thread_local::address as *const () as usize; 2],
            // The C library keeps each exit handler with its owner, which for this module is its first address.
            (None, _, b"__dso_handle") => {
                route.place = 0;
                [base; 2]
            }
            (None, _, name @ (b"atexit" | b"__cxa_atexit")) => {
                let head = if name == b"atexit" { &CLEAR_AND_NAME_OWNER[..] } else { &NAME_OWNER };
                (jump, *has_exit_handlers) = (put_instruction(memory, stub, head, 0), true);
                [base + stub, __cxa_atexit as *const () as usize]
            }
            (None, role, name) => {
                let (is_weak, is_thread_local) = (named.binding == Binding::Weak, role == Role::ThreadLocal);
                route.import = Some(self.imports.len());
                self.imports.push(Import { name: name.into(), is_weak, is_thread_local, slot, fixups: Vec::new() });
                [0; 2]
            }
        };
        put_instruction(memory, jump, &JUMP, slot + WORD);
        memory.put(slot, words.map(usize::to_le_bytes).as_flattened());
        route
    }

    /// `None` if something is out of reach.
    fn relocate(&mut self, object: &Object, routes: &[Route]) -> Option<()> {
        let memory = &mut self.contents.memory;
        for (section, &start) in object.sections.iter().zip(&self.layout.sections) {
            for fixup in section.fixups.iter().filter(|_| section.identity.kind.is_loaded()) {
                let fixup = Fixup { offset: start as u64 + fixup.offset, ..*fixup };
                let route = match fixup.target {
                    Target::Section(index) => Route { place: self.layout.sections[index as usize], ..Route::default() },
                    Target::Symbol(index) => routes[index as usize],
                };
                match (fixup.kind, route.import) {
                    (kind, _) if goes_to_slot(kind) => fill(memory, fixup, memory.address(route.slot))?,
                    (FixupKind::Call, _) | (_, None) => fill(memory, fixup, memory.address(route.place))?,
                    (_, Some(import)) => self.imports[import].fixups.push(fixup),
                }
            }
        }
        Some(())
    }

    fn describe(&mut self, object: &Object) {
        let address = |(index, &offset): (usize, &usize)| match object.sections[index].identity.kind.is_loaded() {
            true => self.contents.memory.address(offset) as u64,
            false => 0,
        };
        let addresses: Vec<_> = self.layout.sections.iter().enumerate().map(address).collect();
        elf::write(object, Some(&addresses), &mut self.description).expect("a vector takes all bytes");
    }

    /// The names of the symbols that the module uses and does not define.
    pub fn imports(&self) -> impl Iterator<Item = &[u8]> {
        self.imports.iter().map(|import| &*import.name)
    }

    /// Lets a function be [looked up](Loaded::address) even if it is private. `None` if the module defines no such one.
    pub fn expose(&mut self, name: &[u8]) -> Option<EntryType> {
        let definition = self.contents.definitions.get_mut(name)?;
        definition.entry.inspect(|_| definition.is_local = false)
    }

    /// Asks `resolve` for each [import](Image::imports), and makes the code executable. None of it is run.
    pub fn link(self, mut resolve: impl FnMut(&[u8]) -> Option<*const c_void>) -> Result<Loaded, LinkError> {
        let Self { mut contents, layout, imports, thread_locals, frames, description } = self;
        let (memory, mut missing, mut foreign_names) = (&mut contents.memory, Vec::new(), Vec::new());
        for Import { name, is_weak, is_thread_local, slot, fixups } in imports {
            let text = || String::from_utf8_lossy(&name).into_owned();
            let Some(address) = resolve(&name).map(|address| address as usize).or(is_weak.then_some(0)) else {
                missing.push(text());
                continue;
            };
            let mut words = [address; 2];
            if is_thread_local {
                let name = CString::new(&*name).expect("no name holds a zero byte");
                words = [0, name.as_ptr() as usize];
                foreign_names.push(name);
            }
            memory.put(slot, words.map(usize::to_le_bytes).as_flattened());
            let filled = fixups.into_iter().try_for_each(|fixup| fill(memory, fixup, address));
            filled.ok_or_else(|| LinkError::OutOfReach(text()))?;
        }
        if !missing.is_empty() {
            missing.sort();
            return Err(LinkError::Unresolved(missing));
        }
        for (pages, access) in layout.protected {
            memory.protect(pages, access).map_err(LinkError::System)?;
        }
        // SAFETY: the frames are complete, and `Loaded` drops this before the memory.
        let announced = unsafe { tools::Announced::new(frames.map(|offset| memory.address(offset)), description) };
        Ok(Loaded { _announced: announced, _thread_locals: thread_locals, _foreign_names: foreign_names, contents })
    }
}

fn symbols_with_links(object: &Object) -> Vec<bool> {
    let is_indirect = |named: &Named| named.role == Role::Ifunc || (named.is_used && named.home == Home::Elsewhere);
    let mut needs: Vec<_> = object.symbols.iter().map(is_indirect).collect();
    for fixup in object.sections.iter().flat_map(|section| &section.fixups) {
        if let Target::Symbol(index) = fixup.target {
            needs[index as usize] |= goes_to_slot(fixup.kind);
        }
    }
    needs
}

fn goes_to_slot(kind: FixupKind) -> bool {
    matches!(kind, FixupKind::Pointer | FixupKind::FarPointer | FixupKind::ThreadLocal)
}

/// The words of the sections of these kinds, in the order that a linker gives them: by the priority in their names.
fn listed(object: &Object, layout: &Layout, kinds: &[Kind]) -> Vec<usize> {
    let priority = |name: &[u8]| str::from_utf8(name).ok()?.rsplit_once('.')?.1.parse::<u32>().ok();
    let sections = object.sections.iter().zip(&layout.sections);
    let mut sections: Vec<_> = sections.filter(|(section, _)| kinds.contains(&section.identity.kind)).collect();
    sections.sort_by_key(|(section, _)| {
        (section.identity.kind as u8, priority(&section.identity.name).unwrap_or(u32::MAX))
    });
    let words = |size: u64, start: usize| (0..size as usize / WORD).map(move |index| start + index * WORD);
    sections.into_iter().flat_map(|(section, &start)| words(section.size, start)).collect()
}

/// Writes an instruction that ends in the distance to `target`, and gives its end.
fn put_instruction(memory: &mut Mapping, offset: usize, head: &[u8], target: usize) -> usize {
    let end = offset + head.len() + 4;
    memory.put(offset, head);
    memory.put(end - 4, &(target.wrapping_sub(end) as u32).to_le_bytes());
    end
}

/// `None` if the field is too narrow.
fn fill(memory: &mut Mapping, fixup: Fixup, target: usize) -> Option<()> {
    let (offset, value) = (fixup.offset as usize, (target as i64).wrapping_add(fixup.addend));
    let distance = value.wrapping_sub(memory.address(offset) as i64);
    match fixup.kind {
        FixupKind::Absolute64 => memory.put(offset, &value.to_le_bytes()),
        FixupKind::Distance64 => memory.put(offset, &distance.to_le_bytes()),
        FixupKind::Absolute32 => memory.put(offset, &u32::try_from(value).ok()?.to_le_bytes()),
        _ => memory.put(offset, &i32::try_from(distance).ok()?.to_le_bytes()),
    }
    Some(())
}
