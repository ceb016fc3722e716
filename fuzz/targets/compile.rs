//! The whole of `compile`, before and after passes: an error has a place, and LLVM's verifier accepts what is written.
//!
//! A comment on the first line may hold flags of `rappel compile`, and passes to run after `--canonicalize --cse`.

#![no_main]

use std::sync::Arc;

use libfuzzer_sys::Corpus;
use rappel::{Compiler, Diagnostic, Options};
use rappel_core::source::Source;
use rappel_core::text::{Order, parse_module};

rappel_fuzz::target!(check);

/// More IR than this slows the search, and shows nothing new.
const LONG_OUTPUT: usize = 200_000;

fn check(text: &[u8]) -> Corpus {
    let readable = String::from_utf8_lossy(text);
    if calls_a_targets_intrinsic(&readable) || unrolls_at_length(&readable) {
        return Corpus::Reject;
    }
    let (options, pipeline) = flags(&readable);
    let compiler = Compiler::new();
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

    if let Ok(module) = compiler.run_passes(module, &pipeline) {
        // A conversion may bring out a fault of the input, as `compile` does.
        if let Err(error) = compiler.verify(&module) {
            assert!(plain.is_none() && pipeline.contains("-to-"), "after passes: {}\n{error}", error.message());
        }
        let ir = unless_refused(compiler.compile(&module, &options));
        ir.iter().filter(|&ir| plain.as_ref() != Some(ir)).for_each(|ir| verify(ir));
    }
    Corpus::Keep
}

fn flags(text: &str) -> (Options, String) {
    let (mut options, mut passes) = (Options::default(), vec!["canonicalize", "cse"]);
    let comment = text.lines().next().and_then(|line| line.strip_prefix("//")).unwrap_or_default();
    for flag in comment.split(' ').filter_map(|word| word.strip_prefix("--")) {
        match flag {
            "bare-pointers" => options.bare_pointers = true,
            "c-interface" => options.c_interface = true,
            "index-bitwidth=32" => options.index_width = Some(32),
            "line-tables" => options.line_tables = true,
            "openmp" => options.openmp = true,
            pass => passes.push(pass),
        }
    }
    // The command refuses the two together.
    options.c_interface &= !options.bare_pointers;
    (options, format!("builtin.module({})", passes.join(",")))
}

fn unless_refused(compiled: Result<String, Diagnostic>) -> Option<String> {
    compiled.inspect_err(|error| assert!(error.position().is_some(), "no place: {error}")).ok()
}

fn verify(ir: &str) {
    // With this flag LLVM's parser runs the verifier itself, and aborts. Without it, debug information goes unchecked.
    let ir = if ir.contains("!DI") { ir.into() } else { ir.replace("!\"Debug Info Version", "!\"No Debug Info") };
    rappel_exec::Module::parse(ir.as_bytes()).unwrap_or_else(|error| panic!("{error}"));
}

/// Those pass unchecked, as docs/export.md says.
fn calls_a_targets_intrinsic(text: &str) -> bool {
    let targets = ["aarch64", "amdgcn", "arm", "nvvm", "ppc", "riscv", "wasm", "x86"];
    targets.iter().any(|target| text.contains(&format!("\"llvm.{target}.")))
}

/// Whether a vector is large enough to be slow, yet not so large that a limit refuses it.
fn unrolls_at_length(text: &str) -> bool {
    let count = |shape: &str| {
        let sizes = shape.split('x').map_while(|size| size.trim_matches(['[', ']', ' ']).parse::<u64>().ok());
        sizes.fold(1, u64::saturating_mul)
    };
    text.split("vector<").skip(1).any(|shape| (513..=rappel_core::limits::VECTOR_ELEMENTS).contains(&count(shape)))
}
