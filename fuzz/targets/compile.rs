//! The whole of `compile`, before and after passes: an error has a place, and LLVM's verifier accepts what is written.
//!
//! A comment on the first line may hold flags of `rappel compile`, and passes to run after `--canonicalize --cse`.

#![no_main]

use std::sync::Arc;

use libfuzzer_sys::Corpus;
use rappel_core::source::Source;
use rappel_core::text::{Order, parse_module};
use rappel_fuzz::Fresh;
use rappel_fuzz::compiling::*;

rappel_fuzz::target!(check);

fn check(text: &[u8]) -> Corpus {
    let readable = String::from_utf8_lossy(text);
    if calls_a_targets_intrinsic(&readable) || unrolls_at_length(&readable) {
        return Corpus::Reject;
    }
    let (options, pipeline) = flags(&readable);
    let compiler = Fresh::new(false);
    let (ctx, source) = (compiler.context(), Arc::new(Source::new("in", text.to_vec())));
    // As the command does it: each body is parsed only when its turn comes.
    let streamed = parse_module(ctx, source.clone(), Order::Skipping)
        .ok()
        .and_then(|module| compiler.compile(&module, &options).ok());
    let module = match compiler.parse("in", text) {
        Ok(module) => module,
        Err(error) => {
            assert!(streamed.is_none(), "compiled what is invalid: {}", error.message());
            return Corpus::Keep;
        }
    };
    let plain = streamed.or_else(|| unless_refused(compiler.compile(&module, &options)));
    if plain.as_ref().is_some_and(|ir| ir.len() > LONG_OUTPUT) {
        return Corpus::Reject;
    }
    plain.iter().for_each(|ir| verify(ir));
    check_passes(&compiler, module, &pipeline, &options, plain.as_deref());
    Corpus::Keep
}
