//! Writes an [`Object`] as a relocatable ELF file, from its first byte to its last, so that no section is ever copied.

use std::io::{self, Write};

use hashbrown::HashMap;
use object::LittleEndian;
use object::elf::{self, RelocationType, SectionFlags, SectionType};
use object::write::elf::{Encoder, FileHeader, FileHeaderLayout, Rel, SectionHeader, Sym};
use rappel_llvm::Visibility;

use crate::module::object::{Binding, FixupKind, Home, Kind, Named, Object, Role, Section, Target};

const SHT_LLVM_LINKER_OPTIONS: SectionType = SectionType(0x6FFF_4C01);
const SHF_X86_64_LARGE: SectionFlags = SectionFlags(0x1000_0000);
const BREAKPOINT: u8 = 0xCC;
const BATCH: usize = 64 << 10;

/// With the `addresses` of its sections, the file only describes to a debugger what is in memory already.
pub(crate) fn write(object: &Object, addresses: Option<&[u64]>, out: &mut dyn Write) -> io::Result<()> {
    let encoder = Encoder::new(LittleEndian, true, elf::EM_X86_64);
    let mut file = File { object, addresses, encoder, strings: vec![0], entries: Vec::new(), indices: Vec::new() };
    file.number_sections();
    let symbols = file.symbols();
    file.add_sections(&symbols);
    file.add_tables(symbols);
    file.write(out)
}

struct File<'a> {
    object: &'a Object<'a>,
    addresses: Option<&'a [u64]>,
    encoder: Encoder<LittleEndian>,
    /// The names of both symbols and sections.
    strings: Vec<u8>,
    /// The file's sections but the null one: the groups, the object's with their relocations, and the tables.
    entries: Vec<(SectionHeader, Contents<'a>)>,
    /// The file's index of each of the object's sections, and last that of the symbol table.
    indices: Vec<u32>,
}

enum Contents<'a> {
    Nothing,
    Pieces(&'a Section<'a>),
    Bytes(Vec<u8>),
}

#[derive(Default)]
struct Symbols {
    table: Vec<u8>,
    /// For each: the index of its section, if that does not fit in the table.
    wide_indices: Vec<u32>,
    local_count: u32,
    of_sections: Vec<u32>,
    of_symbols: Vec<u32>,
    of_groups: Vec<u32>,
}

impl<'a> File<'a> {
    fn is_left_out(&self, section: &Section) -> bool {
        self.addresses.is_some() && section.identity.kind.is_loaded() && section.identity.kind != Kind::Unwind
    }

    fn has_relocations(&self, section: &Section) -> bool {
        !section.fixups.is_empty() && !self.is_left_out(section)
    }

    fn number_sections(&mut self) {
        let mut next = 1 + self.object.groups.len() as u32;
        for section in &self.object.sections {
            self.indices.push(next);
            next += 1 + u32::from(self.has_relocations(section));
        }
        self.indices.push(next);
    }

    fn symbol_table(&self) -> u32 {
        self.indices[self.object.sections.len()]
    }

    fn string(&mut self, parts: &[&[u8]]) -> u32 {
        let start = self.strings.len() as u32;
        parts.iter().for_each(|part| self.strings.extend_from_slice(part));
        self.strings.push(0);
        start
    }

    fn symbols(&mut self) -> Symbols {
        let (object, encoder, mut symbols) = (self.object, self.encoder, Symbols::default());
        let add = |symbols: &mut Symbols, symbol: Sym| {
            symbols.wide_indices.push(encoder.symbol(&mut symbols.table, &symbol).unwrap_or(0));
            symbols.wide_indices.len() as u32 - 1
        };
        add(&mut symbols, local(0, elf::STT_NOTYPE, None));
        add(
            &mut symbols,
            Sym { st_shndx: elf::SHN_ABS, ..local(self.string(&[object.source_name]), elf::STT_FILE, None) },
        );
        for &index in &self.indices[..object.sections.len()] {
            let number = add(&mut symbols, local(0, elf::STT_SECTION, Some(index)));
            symbols.of_sections.push(number);
        }
        let is_listed = |named: &Named| {
            let is_hidden =
                named.home == Home::Elsewhere || (named.binding, named.role) == (Binding::Private, Role::Variable);
            named.is_used || !is_hidden
        };
        let own_signature = |symbol: &u32| {
            let named = &object.symbols[*symbol as usize];
            named.position().is_some() && is_listed(named)
        };
        for (index, group) in (1..).zip(&object.groups) {
            let number = match group.symbol.filter(own_signature) {
                Some(_) => 0,
                None => add(&mut symbols, local(self.string(&[group.name]), elf::STT_NOTYPE, Some(index))),
            };
            symbols.of_groups.push(number);
        }
        symbols.of_symbols.resize(object.symbols.len(), 0);
        let listed = object.symbols.iter().enumerate().filter(|(_, named)| is_listed(named));
        let mut add_each = |symbols: &mut Symbols, is_wanted: fn(&Named) -> bool| {
            for (index, named) in listed.clone().filter(|(_, named)| is_wanted(named)) {
                symbols.of_symbols[index] = add(symbols, self.symbol(named));
            }
        };
        add_each(&mut symbols, |named| named.is_local());
        symbols.local_count = symbols.wide_indices.len() as u32;
        // mold relocates a small library's symbols in this order, and an ifunc's resolver may need any of the others.
        add_each(&mut symbols, |named| !named.is_local() && named.role != Role::Ifunc);
        add_each(&mut symbols, |named| !named.is_local() && named.role == Role::Ifunc);
        for (number, group) in symbols.of_groups.iter_mut().zip(&object.groups) {
            *number = group.symbol.filter(own_signature).map_or(*number, |symbol| symbols.of_symbols[symbol as usize]);
        }
        symbols
    }

    fn symbol(&mut self, named: &Named) -> Sym {
        let binding = match named.binding {
            Binding::Private | Binding::Local => elf::STB_LOCAL,
            Binding::Global => elf::STB_GLOBAL,
            Binding::Weak => elf::STB_WEAK,
        };
        let kind = match named.role {
            Role::Unknown => elf::STT_NOTYPE,
            Role::Function(_) => elf::STT_FUNC,
            Role::Ifunc => elf::STT_GNU_IFUNC,
            Role::Variable => elf::STT_OBJECT,
            Role::ThreadLocal => elf::STT_TLS,
        };
        let visibility = match named.visibility {
            Visibility::Hidden => elf::STV_HIDDEN,
            Visibility::Protected => elf::STV_PROTECTED,
            _ => elf::STV_DEFAULT,
        };
        let (section, st_shndx, st_value) = match named.home {
            Home::Elsewhere => (None, elf::SHN_UNDEF, 0),
            Home::Common { alignment } => (None, elf::SHN_COMMON, alignment),
            Home::At(position) => (Some(self.indices[position.section as usize]), elf::SHN_UNDEF, position.offset),
        };
        Sym {
            section,
            st_name: self.string(&[named.name]),
            st_info: elf::SymbolInfo::new(binding, kind),
            st_other: elf::SymbolOther(0).with_visibility(visibility),
            st_shndx,
            st_value,
            st_size: named.size,
        }
    }

    fn add_sections(&mut self, symbols: &Symbols) {
        let (object, sh_link, group_name) = (self.object, self.symbol_table(), self.string(&[b".group"]));
        for (group, &sh_info) in object.groups.iter().zip(&symbols.of_groups) {
            let header =
                SectionHeader { sh_name: group_name, sh_link, sh_info, ..self.encoder.comdat_section_header() };
            let flags = if group.is_deduplicated { elf::GRP_COMDAT.0 } else { 0 };
            self.entries.push((header, Contents::Bytes(flags.to_le_bytes().into())));
        }
        let mut names = HashMap::new();
        for (index, section) in object.sections.iter().enumerate() {
            let name = &*section.identity.name;
            // One string ends in the other.
            let long_name = *names.entry(name).or_insert_with(|| self.string(&[b".rela", name]));
            let (sh_type, mut sh_flags) = type_and_flags(section.identity.kind);
            let sh_type = if self.is_left_out(section) { elf::SHT_NOBITS } else { sh_type };
            if section.identity.is_retained {
                sh_flags |= elf::SHF_GNU_RETAIN;
            }
            let header = SectionHeader {
                sh_name: long_name + ".rela".len() as u32,
                sh_type,
                sh_flags,
                sh_addr: self.addresses.map_or(0, |addresses| addresses[index]),
                sh_size: section.size,
                sh_addralign: section.alignment,
                sh_entsize: matches!(section.identity.kind, Kind::Comment | Kind::Libraries).into(),
                ..SectionHeader::default()
            };
            let contents = if sh_type == elf::SHT_NOBITS { Contents::Nothing } else { Contents::Pieces(section) };
            self.add_member(section, header, contents);
            if self.has_relocations(section) {
                let (sh_info, usual) = (self.indices[index], self.encoder.relocation_section_header(true));
                let header = SectionHeader { sh_name: long_name, sh_link, sh_info, ..usual };
                self.add_member(section, header, Contents::Bytes(self.relocations(section, symbols)));
            }
        }
    }

    fn add_member(&mut self, section: &Section, mut header: SectionHeader, contents: Contents<'a>) {
        let index = self.entries.len() as u32 + 1;
        if let Some((_, Contents::Bytes(members))) =
            section.identity.group.map(|group| &mut self.entries[group as usize])
        {
            members.extend(index.to_le_bytes());
            header.sh_flags |= elf::SHF_GROUP;
        }
        self.entries.push((header, contents));
    }

    fn relocations(&self, section: &Section, symbols: &Symbols) -> Vec<u8> {
        let mut bytes = Vec::with_capacity(section.fixups.len() * self.encoder.rel_size(true) as usize);
        for fixup in &section.fixups {
            let r_sym = match fixup.target {
                Target::Symbol(symbol) => symbols.of_symbols[symbol as usize],
                Target::Section(section) => symbols.of_sections[section as usize],
            };
            let entry =
                Rel { r_offset: fixup.offset, r_sym, r_type: relocation_type(fixup.kind), r_addend: fixup.addend };
            self.encoder.relocation(&mut bytes, true, &entry);
        }
        bytes
    }

    fn add_tables(&mut self, symbols: Symbols) {
        let (index, needs_wide) = (self.symbol_table(), symbols.wide_indices.iter().any(|&index| index != 0));
        let header = SectionHeader {
            sh_name: self.string(&[b".symtab"]),
            sh_type: elf::SHT_SYMTAB,
            sh_link: index + 1 + u32::from(needs_wide),
            sh_info: symbols.local_count,
            sh_addralign: 8,
            sh_entsize: size_of::<elf::Sym64<LittleEndian>>() as u64,
            ..SectionHeader::default()
        };
        self.entries.push((header, Contents::Bytes(symbols.table)));
        if needs_wide {
            let sh_name = self.string(&[b".symtab_shndx"]);
            let bytes = symbols.wide_indices.into_iter().flat_map(u32::to_le_bytes).collect();
            let header = SectionHeader { sh_name, ..self.encoder.symtab_shndx_section_header(index) };
            self.entries.push((header, Contents::Bytes(bytes)));
        }
        let header = SectionHeader { sh_name: self.string(&[b".strtab"]), ..self.encoder.strtab_section_header() };
        self.entries.push((header, Contents::Bytes(std::mem::take(&mut self.strings))));
    }

    fn write(mut self, out: &mut dyn Write) -> io::Result<()> {
        let (object, encoder) = (self.object, self.encoder);
        let mut end = encoder.file_header_size();
        for (header, contents) in &mut self.entries {
            if let Contents::Bytes(bytes) = contents {
                header.sh_size = bytes.len() as u64;
            }
            // A linker aligns the section where it puts it, so the file need not be padded any further.
            header.sh_offset = end.next_multiple_of(header.sh_addralign.min(64));
            end = header.sh_offset + if matches!(contents, Contents::Nothing) { 0 } else { header.sh_size };
        }
        let count = self.entries.len() as u32;
        let layout = FileHeaderLayout {
            e_shoff: end.next_multiple_of(8),
            section_num: count + 1,
            shstrtab_index: count,
            ..FileHeaderLayout::default()
        };
        let is_gnu = object.symbols.iter().any(|named| named.role == Role::Ifunc)
            || object.sections.iter().any(|section| section.identity.is_retained);
        let os_abi = if is_gnu { elf::ELFOSABI_GNU } else { elf::ELFOSABI_NONE };
        let header = FileHeader { os_abi, e_type: elf::ET_REL, e_machine: elf::EM_X86_64, ..FileHeader::default() };

        let (mut out, mut bytes) = (Output { out, position: 0 }, Vec::new());
        encoder.file_header(&mut bytes, &header, &layout).map_err(io::Error::other)?;
        out.put(0, 0, &bytes, 1)?;
        bytes.clear();
        encoder.null_section_header(&mut bytes, &layout);
        for (header, contents) in &self.entries {
            encoder.section_header(&mut bytes, header);
            match contents {
                Contents::Nothing => {}
                Contents::Bytes(bytes) => out.put(0, header.sh_offset, bytes, 1)?,
                Contents::Pieces(section) => {
                    let filler = if section.identity.kind == Kind::Code { BREAKPOINT } else { 0 };
                    for piece in &section.pieces {
                        out.put(filler, header.sh_offset + piece.offset, object.bytes(piece), piece.copies)?;
                    }
                    out.put(filler, header.sh_offset + section.size, &[], 1)?;
                }
            }
        }
        out.put(0, layout.e_shoff, &bytes, 1)
    }
}

struct Output<'a> {
    out: &'a mut dyn Write,
    position: u64,
}

impl Output<'_> {
    /// `filler` takes up the room before `offset`.
    fn put(&mut self, filler: u8, offset: u64, pattern: &[u8], copies: u64) -> io::Result<()> {
        match offset - self.position {
            short @ ..=64 => self.out.write_all(&[filler; 64][..short as usize])?,
            long => self.repeat(&[filler], long)?,
        }
        self.position = offset + pattern.len() as u64 * copies;
        self.repeat(pattern, copies)
    }

    fn repeat(&mut self, pattern: &[u8], copies: u64) -> io::Result<()> {
        let at_a_time = copies.min((BATCH / pattern.len().max(1)) as u64);
        if at_a_time <= 1 {
            return (0..copies).try_for_each(|_| self.out.write_all(pattern));
        }
        let many = pattern.repeat(at_a_time as usize);
        (0..copies / at_a_time).try_for_each(|_| self.out.write_all(&many))?;
        self.out.write_all(&many[..(copies % at_a_time) as usize * pattern.len()])
    }
}

fn local(st_name: u32, kind: elf::SymbolType, section: Option<u32>) -> Sym {
    let (st_info, st_other) = (elf::SymbolInfo::new(elf::STB_LOCAL, kind), elf::SymbolOther(0));
    Sym { section, st_name, st_info, st_other, st_shndx: elf::SHN_UNDEF, st_value: 0, st_size: 0 }
}

fn type_and_flags(kind: Kind) -> (SectionType, SectionFlags) {
    use elf::*;
    let (writable, texts) = (SHF_ALLOC | SHF_WRITE, SHF_MERGE | SHF_STRINGS);
    match kind {
        Kind::Code => (SHT_PROGBITS, SHF_ALLOC | SHF_EXECINSTR),
        Kind::Constant => (SHT_PROGBITS, SHF_ALLOC),
        Kind::Relocated | Kind::Data => (SHT_PROGBITS, writable),
        Kind::Zero => (SHT_NOBITS, writable),
        Kind::ThreadData => (SHT_PROGBITS, writable | SHF_TLS),
        Kind::ThreadZero => (SHT_NOBITS, writable | SHF_TLS),
        Kind::LargeConstant => (SHT_PROGBITS, SHF_ALLOC | self::SHF_X86_64_LARGE),
        Kind::LargeData => (SHT_PROGBITS, writable | self::SHF_X86_64_LARGE),
        Kind::LargeZero => (SHT_NOBITS, writable | self::SHF_X86_64_LARGE),
        Kind::EarlyConstructors => (SHT_PREINIT_ARRAY, writable),
        Kind::Constructors => (SHT_INIT_ARRAY, writable),
        Kind::Destructors => (SHT_FINI_ARRAY, writable),
        Kind::Note => (SHT_NOTE, SHF_ALLOC),
        Kind::Unwind => (SHT_X86_64_UNWIND, SHF_ALLOC),
        Kind::Description => (SHT_PROGBITS, SectionFlags(0)),
        Kind::Comment => (SHT_PROGBITS, texts),
        Kind::LinkerOptions => (self::SHT_LLVM_LINKER_OPTIONS, SHF_EXCLUDE),
        Kind::Libraries => (SHT_LLVM_DEPENDENT_LIBRARIES, texts),
    }
}

fn relocation_type(kind: FixupKind) -> RelocationType {
    match kind {
        FixupKind::Absolute32 => elf::R_X86_64_32,
        FixupKind::Absolute64 => elf::R_X86_64_64,
        FixupKind::Distance32 => elf::R_X86_64_PC32,
        FixupKind::Distance64 => elf::R_X86_64_PC64,
        FixupKind::Call => elf::R_X86_64_PLT32,
        FixupKind::Pointer => elf::R_X86_64_REX_GOTPCRELX,
        FixupKind::FarPointer => elf::R_X86_64_GOTPCREL,
        FixupKind::ThreadLocal => elf::R_X86_64_TLSGD,
    }
}
