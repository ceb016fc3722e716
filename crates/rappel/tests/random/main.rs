//! Random well-defined programs must print the checksum that the generator worked out, however they are compiled.
//!
//! `SEEDS=0..5000` picks the programs, and `RAPPEL=path` the binary. With `MLIR_VERSION=22`, the portable ones also go
//! through `mlir-opt-22`, `mlir-translate-22` and `lli-22`.

mod affine;
mod control;
mod generator;
mod kernels;
mod memrefs;
mod pass_lists;
mod scalars;
mod slots;
mod tensors;
mod transfers;
mod types;
mod vectors;

use std::io::Write;
use std::ops::Range;
use std::path::Path;
use std::process::{Command, Stdio};
use std::{env, fs};

use generator::Program;
use rayon::prelude::*;

rappel_testing::main! {
    random_programs_print_their_checksums,
    pass_lists::a_list_gives_what_its_passes_give_in_turn,
    pass_lists::the_usual_list_leaves_only_the_llvm_dialect,
    tensors::random_tensor_programs_agree_with_copying_and_free_each_buffer_once,
    kernels::random_kernels_agree_with_plain_loops: [LibLlvm, LibOmp],
    kernels::functions::approximated_functions_are_within_their_bounds: [LibLlvm],
}

const QUICK_SEEDS: Range<u64> = 0..40;
/// They share the start-up of the tools.
const PROGRAMS_IN_A_FILE: usize = 10;

/// A wrong loop may never end.
const PATIENCE: &str = "60s";

/// Any of these may run first, in any order.
const CONVERSIONS: &str = "--lower-affine --convert-scf-to-cf --convert-vector-to-scf --expand-strided-metadata \
    --convert-arith-to-llvm --convert-cf-to-llvm --convert-complex-to-llvm --convert-func-to-llvm --convert-index-to-llvm \
    --convert-math-to-llvm --convert-vector-to-llvm --finalize-memref-to-llvm --convert-to-llvm --canonicalize --cse";

/// Each of these runs alone, and all of them twice in any order.
const SIMPLIFICATIONS: &str = "--inline --inline=default-pipeline= --sccp --remove-dead-values --canonicalize --cse \
    --symbol-dce --mem2reg --sroa --loop-invariant-code-motion --fold-memref-alias-ops --affine-loop-normalize \
    --affine-loop-normalize=promote-single-iter --affine-scalrep";

const UPSTREAM_PASSES: &str = "--lower-vector-multi-reduction --convert-vector-to-scf --affine-expand-index-ops \
    --expand-strided-metadata --lower-affine --convert-scf-to-cf --convert-complex-to-standard --arith-expand \
    --convert-vector-to-llvm --convert-math-to-llvm --convert-to-llvm --reconcile-unrealized-casts";

fn seeds() -> Range<u64> {
    env::var("SEEDS").map_or(QUICK_SEEDS, |text| {
        let (first, end) = text.split_once("..").expect("SEEDS is FIRST..END");
        first.parse().unwrap()..end.parse().unwrap()
    })
}

fn rappel() -> String {
    env::var("RAPPEL").unwrap_or(env!("CARGO_BIN_EXE_rappel").into())
}

fn random_programs_print_their_checksums() {
    let (portable, others): (Vec<_>, Vec<_>) = seeds().partition(|&seed| Program::is_portable(seed));
    let files: Vec<_> = portable.chunks(PROGRAMS_IN_A_FILE).chain(others.chunks(PROGRAMS_IN_A_FILE)).collect();
    check_files(files, fault);
}

/// `fault` is given the seeds of some programs, and the first seed of their file. If a file goes wrong, each of its
/// programs is tried alone.
fn check_files(files: Vec<&[u64]>, fault: impl Fn(&[u64], u64) -> Option<String> + Sync) {
    let faults_of_each = |seeds: &[u64]| {
        let Some(shared) = fault(seeds, seeds[0]) else { return Vec::new() };
        let faults: Vec<_> = seeds.iter().filter_map(|&seed| fault(&[seed], seeds[0])).collect();
        if faults.is_empty() { vec![shared] } else { faults }
    };
    let faults: Vec<_> = files.into_par_iter().flat_map_iter(faults_of_each).collect();
    assert!(faults.is_empty(), "{} programs disagree:\n{}", faults.len(), faults.join("\n"));
}

/// Runs the programs as one file, in each way that the `first` seed of their batch picks. A file that goes wrong is kept.
fn fault(seeds: &[u64], first: u64) -> Option<String> {
    let programs: Vec<_> = seeds.iter().map(|&seed| Program::generate(seed)).collect();
    let expected: String = programs.iter().map(|program| format!("{}\n", program.checksum as i64)).collect();
    let text = Program::link(&programs);
    ways(first).into_iter().find_map(|way| {
        let printed = pass_through(&way, &text);
        (printed.as_ref() != Ok(&expected)).then(|| {
            let kept = keep(&format!("random-{}-{}", seeds[0], seeds.len()), &text);
            format!("{kept}: `{way}` gives {printed:.300?}, not {expected:?}")
        })
    })
}

/// Saves a file that has gone wrong, and gives its path.
fn keep(name: &str, text: &str) -> String {
    let path = Path::new(env!("CARGO_TARGET_TMPDIR")).join(format!("{name}.mlir"));
    fs::write(&path, text).unwrap();
    path.display().to_string()
}

fn ways(seed: u64) -> Vec<String> {
    let rappel = rappel();
    let mut ways = Vec::new();
    for level in ["-O0", "-O2"] {
        // LLVM's code generator has faults of its own for some processors, and the result must not depend on this one.
        let run = format!("{rappel} run - {level} --cpu generic");
        ways.extend([run.clone(), format!("{rappel} opt --canonicalize --cse | {run}")]);
    }
    let mut passes: Vec<_> = CONVERSIONS.split_whitespace().map(|pass| format!("{rappel} opt {pass}")).collect();
    fastrand::Rng::with_seed(seed).shuffle(&mut passes);
    ways.push(format!("{} | {rappel} run - --cpu generic", passes[..5].join(" | ")));
    let mut passes: Vec<_> = SIMPLIFICATIONS.split_whitespace().collect();
    // The files take turns, so that four of them cover every pass.
    let turn = seed as usize / (2 * PROGRAMS_IN_A_FILE) * 2 + seed as usize % 2;
    let alone = passes.iter().skip(turn % 4).step_by(4);
    ways.extend(alone.map(|pass| format!("{rappel} opt {pass} | {rappel} run - --cpu generic")));
    passes.extend(passes.clone());
    fastrand::Rng::with_seed(seed).shuffle(&mut passes);
    ways.push(format!("{rappel} opt {} | {rappel} run - --cpu generic", passes.join(" ")));
    ways.push(format!("{rappel} opt {UPSTREAM_PASSES} | {rappel} run - --cpu generic"));
    if Program::is_portable(seed)
        && let Ok(version) = env::var("MLIR_VERSION")
    {
        let runtime = format!("/usr/lib/llvm-{version}/lib/libmlir_c_runner_utils.so");
        ways.push(format!(
            "mlir-opt-{version} {UPSTREAM_PASSES} | mlir-translate-{version} --mlir-to-llvmir \
             | lli-{version} -O0 --mcpu=generic --mattr=-avx --dlopen={runtime}"
        ));
    }
    ways
}

/// What the last command of a pipeline prints. The command `watch` makes lowered code call the program's own
/// `watched_malloc` and its like.
fn pass_through(way: &str, text: &str) -> Result<String, String> {
    let watch = |text: String, name| text.replace(&format!("call @{name}("), &format!("call @watched_{name}("));
    way.split(" | ").try_fold(text.to_owned(), |input, command| match command {
        "watch" => Ok(["malloc", "aligned_alloc", "calloc", "free"].into_iter().fold(input, watch)),
        _ => filter(command, &input),
    })
}

/// What a command prints for an input, or else its complaint. `␣` is a space within a word.
fn filter(command: &str, input: &str) -> Result<String, String> {
    let (words, mut command) = ([PATIENCE].into_iter().chain(command.split_whitespace()), Command::new("timeout"));
    let mut child = command
        .args(words.map(|word| word.replace('␣', " ")))
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .unwrap();
    // Each tool reads all of its input before it writes.
    child.stdin.take().unwrap().write_all(input.as_bytes()).unwrap();
    let output = child.wait_with_output().unwrap();
    match output.status.success() {
        true => Ok(String::from_utf8(output.stdout).unwrap()),
        false => Err(format!("{}: {:.400}", output.status, String::from_utf8_lossy(&output.stderr))),
    }
}
