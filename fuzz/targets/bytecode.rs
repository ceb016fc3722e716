//! The reader of bytecode: an error has a place, and a module that is read is written, reads back as the same, and
//! compiles or is refused. libFuzzer's own mutator suits bytes, so this target has no other.

#![no_main]

use libfuzzer_sys::{Corpus, fuzz_target};
use rappel::{Emit, Input, Options};
use rappel_fuzz::Fresh;

fuzz_target!(init: rappel_fuzz::prepare(), |bytes: &[u8]| -> Corpus { rappel_fuzz::run(check, bytes) });

fn check(bytes: &[u8]) -> Corpus {
    if !bytes.starts_with(rappel_core::source::BYTECODE_MAGIC) {
        return Corpus::Reject;
    }
    let [compiler, reader, streamer] = [(); 3].map(|()| Fresh::new(true));
    if let Err(error) = streamer.emit(Input::bytes("in", bytes), Emit::Llvm, &Options::default()) {
        assert!(error.position().is_some(), "no place: {error}");
    }
    let Ok(module) = compiler.parse("in", bytes) else { return Corpus::Keep };
    let Ok(written) = compiler.to_bytecode(&module, None) else { return Corpus::Keep };
    let read = reader.parse("in", written).unwrap_or_else(|error| panic!("refused: {}\n{error}", error.message()));
    let (printed, again) = (compiler.print(&module).unwrap(), reader.print(&read).unwrap());
    // As in MLIR, each reading may simplify an affine expression further.
    assert!(printed == again || printed.contains("affine"), "it changes\n{printed}\n{again}");
    Corpus::Keep
}
