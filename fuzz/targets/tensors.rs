//! Bufferization, linalg's loops and kernels, and the passes on tensors and buffers: what `compile` checks, and that
//! kernels take whatever plain loops do.

#![no_main]

use libfuzzer_sys::Corpus;
use rappel::Level;
use rappel_fuzz::Fresh;
use rappel_fuzz::compiling::*;

rappel_fuzz::target!(check);

/// What plain loops may not see, since they leave out unused ops and inline nothing.
const HIDDEN_FAULTS: [&str; 3] = ["is not the number of an address space", "has a softmax", "step must be positive"];

fn check(text: &[u8]) -> Corpus {
    let readable = String::from_utf8_lossy(text);
    let has_tensors = ["tensor", "linalg.", "bufferization.", "buffer-"].iter().any(|word| readable.contains(word));
    if !has_tensors || calls_a_targets_intrinsic(&readable) || unrolls_at_length(&readable) {
        return Corpus::Reject;
    }
    let (mut options, pipeline) = flags(&readable);
    let compiler = Fresh::new(false);
    // The `read` target searches among what is invalid.
    let Ok(module) = compiler.parse("in", text) else { return Corpus::Reject };
    let plain = unless_refused(compiler.compile(&module, &options));
    if plain.as_ref().is_some_and(|ir| ir.len() > LONG_OUTPUT) {
        return Corpus::Reject;
    }
    plain.iter().for_each(|ir| verify(ir));

    options.level = Some(Level::O2);
    match compiler.compile(&module, &options) {
        Ok(ir) if plain.as_ref() != Some(&ir) => verify(&ir),
        // Kernels call `malloc` and its like where plain loops need not, so a module may then not name others so.
        Err(error) if error.message().contains("lowered code calls ") => {}
        Err(error) if HIDDEN_FAULTS.iter().any(|fault| error.message().contains(fault)) => {}
        Err(error) if plain.is_some() => panic!("only with kernels: {}\n{error}", error.message()),
        same => drop(unless_refused(same)),
    }
    options.level = None;
    check_passes(&compiler, module, &pipeline, &options, plain.as_deref());
    Corpus::Keep
}
