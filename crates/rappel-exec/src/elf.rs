//! One edit to an ELF object of any width and byte order, which leaves its symbols and relocations as they are.

use std::ffi::CStr;
use std::ops::Range;

const SHT_PROGBITS: usize = 1;
const SHT_NOBITS: usize = 8;
const SHF_ALLOC: usize = 2;
const SHN_XINDEX: usize = 0xFFFF;

/// Renames a section that has no contents, and makes it read-only data of `size` bytes, which the caller is to append.
/// `None` if there is no such section of that size.
pub fn move_to_end(object: &mut Vec<u8>, [old_name, new_name]: [&CStr; 2], size: usize) -> Option<()> {
    let (word, is_big_endian) = (4 * usize::from(*object.get(4)?), *object.get(5)? == 2);
    let mut file = File { bytes: object, is_big_endian };
    // Each field's offset and width, in the file's header and in a section's.
    let [e_shoff, e_shentsize, e_shnum, e_shstrndx] =
        [(24 + 2 * word, word), (34 + 3 * word, 2), (36 + 3 * word, 2), (38 + 3 * word, 2)];
    let [sh_name, sh_type, sh_flags, sh_offset, sh_size] =
        [(0, 4), (4, 4), (8, word), (8 + 2 * word, word), (8 + 3 * word, word)];
    let [sh_link, sh_addralign] = [(8 + 4 * word, 4), (16 + 4 * word, word)];

    let (first, step) = (file.get(0, e_shoff)?, file.get(0, e_shentsize)?);
    // Numbers too large for the file's header are in the first section's.
    let count = file.get(0, e_shnum).filter(|&count| count > 0).or_else(|| file.get(first, sh_size))?;
    let index = file.get(0, e_shstrndx).filter(|&index| index != SHN_XINDEX).or_else(|| file.get(first, sh_link))?;
    let names = first + index * step;
    let (start, length) = (file.get(names, sh_offset)?, file.get(names, sh_size)?);
    let is_sought = |&section: &usize| {
        let name = file.get(section, sh_name).and_then(|name| file.bytes.get(start + name..));
        name.is_some_and(|name| name.starts_with(old_name.to_bytes_with_nul()))
            && (file.get(section, sh_type), file.get(section, sh_size)) == (Some(SHT_NOBITS), Some(size))
    };
    let section = (0..count).map(|index| first + index * step).find(is_sought)?;

    // The table of names moves to where it can grow.
    file.set(names, sh_offset, file.bytes.len())?;
    file.set(names, sh_size, length + new_name.to_bytes_with_nul().len())?;
    file.bytes.extend_from_within(start..start + length);
    file.bytes.extend_from_slice(new_name.to_bytes_with_nul());
    let end = file.bytes.len().next_multiple_of(file.get(section, sh_addralign)?.max(1));
    file.bytes.resize(end, 0);
    let fields = [(sh_name, length), (sh_type, SHT_PROGBITS), (sh_flags, SHF_ALLOC), (sh_offset, end)];
    fields.into_iter().try_for_each(|(field, value)| file.set(section, field, value))
}

struct File<'a> {
    bytes: &'a mut Vec<u8>,
    is_big_endian: bool,
}

type Field = (usize, usize);

fn place(header: usize, (offset, width): Field) -> Range<usize> {
    header + offset..header + offset + width
}

impl File<'_> {
    fn get(&self, header: usize, field: Field) -> Option<usize> {
        let (bytes, push) = (self.bytes.get(place(header, field))?.iter(), |high, &low| high << 8 | usize::from(low));
        Some(if self.is_big_endian { bytes.fold(0, push) } else { bytes.rfold(0, push) })
    }

    fn set(&mut self, header: usize, field: Field, value: usize) -> Option<()> {
        let bytes = self.bytes.get_mut(place(header, field))?;
        bytes.copy_from_slice(&(value as u64).to_le_bytes()[..bytes.len()]);
        if self.is_big_endian {
            bytes.reverse();
        }
        Some(())
    }
}
