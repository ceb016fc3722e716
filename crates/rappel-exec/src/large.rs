//! Large constants, whose bytes LLVM never sees: it would copy and hash them many times.
//!
//! The IR gives each the value zero, and the optimiser is told not to rely on that. In an ELF object LLVM then lays them
//! out in a section that takes no room, which we fill. In a JIT their uses become the addresses of our own copies.

use std::collections::HashMap;
use std::ffi::CStr;
use std::io::{self, Write};
use std::iter;
use std::ops::Range;

use memmap2::{Mmap, MmapOptions};
use rappel_llvm::{Attached, LeftOut};

use crate::api::{Api, Handle, INTERNAL_LINKAGE, PRIVATE_LINKAGE};
use crate::module::present;
use crate::{Error, Module, Result, elf};

/// LLVM gives a section of such a name no contents.
const EMPTY_SECTION: &CStr = c".bss.rappel";
const FILLED_SECTION: &CStr = c".rodata.rappel";

const ALIGNMENT: usize = LeftOut::MOST_ALIGNMENT as usize;
static PADDING: [u8; ALIGNMENT] = [0; _];

/// The value of a variable that the IR has [left out](LeftOut).
#[derive(Clone, Copy)]
#[allow(missing_docs)]
pub struct Large<'a> {
    pub name: &'a [u8],
    pub bytes: &'a [u8],
}

/// A file that ends with large constants, which stay where they are until it is written.
#[derive(Default)]
pub struct Emitted<'a> {
    /// All that comes before the constants.
    pub head: Vec<u8>,
    tail: Vec<&'a [u8]>,
}

impl From<Vec<u8>> for Emitted<'_> {
    fn from(head: Vec<u8>) -> Self {
        Self { head, tail: Vec::new() }
    }
}

impl Emitted<'_> {
    /// Writes the whole file.
    pub fn write_to(&self, out: &mut dyn Write) -> io::Result<()> {
        iter::once(&self.head[..]).chain(self.tail.iter().copied()).try_for_each(|piece| out.write_all(piece))
    }
}

/// Large constants in read-only memory of their own, for code in this process.
pub struct Resident {
    memory: Mmap,
    places: Vec<(Vec<u8>, Range<usize>)>,
}

impl Resident {
    /// Copies them. There must be at least one.
    pub fn new(constants: &[Large]) -> io::Result<Self> {
        let room = |large: &Large| large.bytes.len().next_multiple_of(ALIGNMENT);
        let mut memory = MmapOptions::new().len(constants.iter().map(room).sum()).populate().map_anon()?;
        let (mut places, mut start) = (Vec::new(), 0);
        for large in constants {
            let place = start..start + large.bytes.len();
            memory[place.clone()].copy_from_slice(large.bytes);
            places.push((large.name.into(), place));
            start += room(large);
        }
        Ok(Self { memory: memory.make_read_only()?, places })
    }

    pub(crate) fn constants(&self) -> Vec<Large<'_>> {
        self.places.iter().map(|(name, place)| Large { name, bytes: &self.memory[place.clone()] }).collect()
    }
}

impl Module {
    /// Gives the module the constants that its IR has left out, for when it is to run.
    #[must_use]
    pub fn with_resident(mut self, constants: Option<Resident>) -> Self {
        self.resident = constants;
        self
    }

    /// The variables that are still there, in the module's order.
    fn variables_of<'a>(&self, constants: &[Large<'a>]) -> Vec<(Handle, Large<'a>)> {
        let by_name: HashMap<_, _> = constants.iter().map(|large| (large.name, *large)).collect();
        let name = |variable| unsafe { self.api.name_of(variable) }.to_bytes();
        let variables = self.list(self.api.GetFirstGlobal, self.api.GetNextGlobal).take_while(|_| !by_name.is_empty());
        variables.filter_map(|variable| Some((variable, *by_name.get(name(variable))?))).collect()
    }

    /// Lets LLVM have the bytes after all.
    pub(crate) fn hand_over(&self, &Large { name, bytes }: &Large) -> Result<()> {
        self.initialize(&Attached { name, pattern: bytes, copies: 1 })
    }

    /// Comes before the optimiser, which would take the zeros at their word.
    pub(crate) fn hide_values(&self, constants: &[Large]) {
        for (variable, _) in self.variables_of(constants) {
            unsafe { (self.api.SetExternallyInitialized)(variable, true.into()) };
        }
    }

    /// Comes after the optimiser, in a JIT. A variable that a symbol or other data may need is kept.
    pub(crate) fn use_addresses(&self, constants: &[Large]) -> Result<()> {
        let api = self.api;
        for (variable, large) in self.variables_of(constants) {
            unsafe {
                let is_local = matches!((api.GetLinkage)(variable), PRIVATE_LINKAGE | INTERNAL_LINKAGE);
                if !is_local || !only_code_uses(api, variable) {
                    self.hand_over(&large)?;
                    continue;
                }
                let word = (api.IntTypeInContext)(self.context, usize::BITS);
                let address = (api.ConstInt)(word, large.bytes.as_ptr().expose_provenance() as u64, false.into());
                (api.ReplaceAllUsesWith)(variable, (api.ConstIntToPtr)(address, (api.TypeOf)(variable)));
                (api.DeleteGlobal)(variable);
            }
        }
        Ok(())
    }

    /// Comes after the optimiser, for an ELF object. Gives the contents of the section that is to be [filled](fill).
    pub(crate) fn reserve_section<'a>(&self, constants: &[Large<'a>]) -> Vec<&'a [u8]> {
        let (mut contents, mut size) = (Vec::new(), 0_usize);
        for (variable, Large { bytes, .. }) in self.variables_of(constants) {
            unsafe { (self.api.SetSection)(variable, EMPTY_SECTION.as_ptr()) };
            let start = size.next_multiple_of(unsafe { (self.api.GetAlignment)(variable) }.max(1) as usize);
            contents.extend([&PADDING[..start - size], bytes]);
            size = start + bytes.len();
        }
        contents
    }
}

pub(crate) fn fill(mut object: Vec<u8>, contents: Vec<&[u8]>) -> Result<Emitted<'_>> {
    let size = contents.iter().map(|piece| piece.len()).sum();
    if size > 0 {
        elf::move_to_end(&mut object, [EMPTY_SECTION, FILLED_SECTION], size)
            .ok_or_else(|| Error::Other("LLVM has not left the room that the large constants need".into()))?;
    }
    Ok(Emitted { head: object, tail: contents })
}

unsafe fn only_code_uses(api: &Api, variable: Handle) -> bool {
    let mut constants = vec![variable];
    while let Some(constant) = constants.pop() {
        unsafe {
            let uses = iter::successors(present((api.GetFirstUse)(constant)), |&one| present((api.GetNextUse)(one)));
            for user in uses.map(|one| (api.GetUser)(one)).filter(|&user| (api.IsAInstruction)(user).is_null()) {
                if !(api.IsAGlobalValue)(user).is_null() {
                    return false;
                }
                constants.push(user);
            }
        }
    }
    true
}
