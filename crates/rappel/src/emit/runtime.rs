//! The runtime as a static library.

pub const FILE_NAME: &str = "librappel_rt.a";

const MAGIC: &[u8] = b"!<arch>\n";
const HEADER_SIZE: usize = 60;

/// The static library, for this machine, of the functions that compiled code calls to print, to copy memrefs and so on.
///
/// `index_width` is the width of `index` in that code. At another than 32 or 64, the functions that take an `index` or a
/// memref are left out.
pub fn runtime_library(index_width: u32) -> Vec<u8> {
    let names: Vec<_> = rappel_runtime::symbols(index_width).map(|(name, _)| name).collect();
    // System V's table of symbols: their count, where the member of each starts, and their names.
    let strings = names.join("\0") + "\0";
    let object_start = MAGIC.len() + HEADER_SIZE + (4 + 4 * names.len() + strings.len()).next_multiple_of(2);
    let numbers = [names.len()].into_iter().chain(names.iter().map(|_| object_start));
    let table: Vec<_> = numbers.flat_map(|number| (number as u32).to_be_bytes()).chain(strings.bytes()).collect();
    let mut archive = MAGIC.to_vec();
    for (name, bytes) in [("/", &table[..]), ("rappel_rt.o/", rappel_runtime::object(index_width))] {
        let (time, owner, group, mode, size) = (0, 0, 0, "644", bytes.len());
        archive.extend(format!("{name:16}{time:<12}{owner:<6}{group:<6}{mode:8}{size:<10}`\n").bytes());
        archive.extend(bytes);
        archive.resize(archive.len().next_multiple_of(2), b'\n');
    }
    archive
}
