//! What the targets that compile share: an input's flags, and the checks of what comes out.

use rappel::ir::Module;
use rappel::{Compiler, Diagnostic, Options};

/// More IR than this slows the search, and shows nothing new.
pub const LONG_OUTPUT: usize = 200_000;

/// The flags of `rappel compile` in a comment on the first line, and the passes there, after `--canonicalize --cse`.
pub fn flags(text: &str) -> (Options, String) {
    let (mut options, mut passes) = (Options::default(), vec!["canonicalize", "cse"]);
    let comment = text.lines().next().and_then(|line| line.strip_prefix("//")).unwrap_or_default();
    for flag in comment.split(' ').filter_map(|word| word.strip_prefix("--")) {
        match flag {
            "bare-pointers" => options.bare_pointers = true,
            "c-interface" => options.c_interface = true,
            "cpu=x86-64-v3" => options.cpu = Some("x86-64-v3".into()),
            "index-bitwidth=32" => options.index_width = Some(32),
            "line-tables" => options.line_tables = true,
            "openmp" => options.openmp = true,
            "runtime-checks" => options.runtime_checks = true,
            "strict-float" => options.strict_float = true,
            "one-shot-bufferize" => passes.push("one-shot-bufferize{bufferize-function-boundaries}"),
            pass => passes.push(pass),
        }
    }
    // The command refuses the two together.
    options.c_interface &= !options.bare_pointers;
    (options, format!("builtin.module({})", passes.join(",")))
}

/// Runs the passes, which must leave the module valid, and compiles what they give. `plain` is the IR without them.
pub fn check_passes(compiler: &Compiler, module: Module, pipeline: &str, options: &Options, plain: Option<&str>) {
    let Ok(module) = compiler.run_passes(module, pipeline) else { return };
    // A conversion may bring out a fault of the input, as `compile` does.
    if let Err(error) = compiler.verify(&module) {
        assert!(plain.is_none() && pipeline.contains("-to-"), "after passes: {}\n{error}", error.message());
    }
    let ir = unless_refused(compiler.compile(&module, options));
    ir.iter().filter(|&ir| plain != Some(ir)).for_each(|ir| verify(ir));
}

pub fn unless_refused<T>(compiled: Result<T, Diagnostic>) -> Option<T> {
    compiled.inspect_err(|error| assert!(error.position().is_some(), "no place: {error}")).ok()
}

pub fn verify(ir: &str) {
    // With this flag LLVM's parser runs the verifier itself, and aborts. Without it, debug information goes unchecked.
    let ir = if ir.contains("!DI") { ir.into() } else { ir.replace("!\"Debug Info Version", "!\"No Debug Info") };
    rappel_exec::Module::parse(ir.as_bytes()).unwrap_or_else(|error| panic!("{error}"));
}

/// Those pass unchecked, as docs/export.md says.
pub fn calls_a_targets_intrinsic(text: &str) -> bool {
    let targets = ["aarch64", "amdgcn", "arm", "nvvm", "ppc", "riscv", "wasm", "x86"];
    targets.iter().any(|target| text.contains(&format!("\"llvm.{target}.")))
}

/// Whether a vector is large enough to be slow, yet not so large that a limit refuses it.
pub fn unrolls_at_length(text: &str) -> bool {
    let count = |shape: &str| {
        let sizes = shape.split('x').map_while(|size| size.trim_matches(['[', ']', ' ']).parse::<u64>().ok());
        sizes.fold(1, u64::saturating_mul)
    };
    text.split("vector<").skip(1).any(|shape| (513..=rappel_core::limits::VECTOR_ELEMENTS).contains(&count(shape)))
}
