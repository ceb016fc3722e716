//! Rappel's own back end: an error has a place, and an object is an ELF file whose symbols and relocations lie within
//! their sections.

#![no_main]

use libfuzzer_sys::Corpus;
use object::{Object, ObjectSection, ObjectSymbol, RelocationTarget, SectionKind};
use rappel::{Backend, Emit, Input};
use rappel_fuzz::Fresh;
use rappel_fuzz::compiling::*;

rappel_fuzz::target!(check);

fn check(text: &[u8]) -> Corpus {
    let readable = String::from_utf8_lossy(text);
    if unrolls_at_length(&readable) {
        return Corpus::Reject;
    }
    let (mut options, _) = flags(&readable);
    options.backend = Backend::Rappel;
    let emitted = Fresh::new(false).emit(Input::bytes("in", text), Emit::Object, &options);
    // The other targets search among what is refused.
    let Some(bytes) = unless_refused(emitted) else { return Corpus::Reject };
    check_object(&object::File::parse(&*bytes).expect("not an ELF file"));
    Corpus::Keep
}

fn check_object(file: &object::File) {
    // An alias may point past what it names, and then has no size.
    for symbol in file.symbols().filter(|symbol| symbol.size() > 0) {
        let Some(section) = symbol.section_index() else { continue };
        let section = file.section_by_index(section).expect("a symbol has no section");
        assert!(symbol.address() + symbol.size() <= section.size(), "a symbol ends after its section");
    }
    for section in file.sections() {
        for (offset, relocation) in section.relocations() {
            let is_within = offset + u64::from(relocation.size() / 8) <= section.size();
            assert!(is_within && section.kind() != SectionKind::UninitializedData, "a relocation has no bytes");
            if let RelocationTarget::Symbol(symbol) = relocation.target() {
                file.symbol_by_index(symbol).expect("a relocation has no symbol");
            }
        }
    }
}
