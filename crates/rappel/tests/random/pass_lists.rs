//! A list of passes must give the text that its passes give one after the other, each in a process of its own.

use fastrand::Rng;
use rayon::prelude::*;

use super::generator::Program;
use super::{UPSTREAM_PASSES, filter, keep, rappel, seeds};

/// These come up beside every pass of the table with no options.
const WITH_OPTIONS: &str = "--convert-arith-to-llvm=index-bitwidth=32 --convert-func-to-llvm=index-bitwidth=32 \
    --convert-func-to-llvm=use-bare-ptr-memref-call-conv --finalize-memref-to-llvm=use-aligned-alloc \
    --finalize-memref-to-llvm=use-generic-functions --finalize-memref-to-llvm=index-bitwidth=32 \
    --convert-vector-to-llvm=reassociate-fp-reductions --test-lower-to-llvm=reassociate-fp-reductions \
    --convert-to-llvm=filter-dialects=memref,func --convert-scf-to-openmp=num-threads=3";

/// The passes that compete for a parallel loop, and so deserve more than their share of the lists.
const FOR_LOOPS: &str =
    "--lower-affine --scf-forall-to-for --scf-forall-to-parallel --convert-scf-to-cf --convert-scf-to-openmp";

/// What the generator never makes, or seldom.
const RARITIES: &str = "
func.func @rarities(%m: memref<?xf32>, %n: index, %v: vector<4xf32>) -> memref<?xf32> {
  %sum = vector.reduction <add>, %v : vector<4xf32> into f32
  %grown = memref.realloc %m(%n) : memref<?xf32> to memref<?xf32>
  scf.forall (%i) in (%n) {
    affine.parallel (%j) = (0) to (4) {
      memref.store %sum, %grown[%i] : memref<?xf32>
    }
  }
  return %grown : memref<?xf32>
}";

/// The flags of the passes that rewrite, as the help lists them.
fn all_passes() -> Vec<String> {
    let help = filter(&format!("{} opt -h", rappel()), "").unwrap();
    let flags = help.lines().filter_map(|line| line.trim().split_once("[=<OPTIONS>]")).map(|(flag, _)| flag);
    // Debug scopes and the messages of checks are made from places in the file, which differ from one process to the next.
    let flags =
        flags.filter(|flag| !["debug-info", "graph", "runtime-verification"].iter().any(|word| flag.contains(word)));
    flags.chain(WITH_OPTIONS.split_whitespace()).map(String::from).collect()
}

pub fn a_list_gives_what_its_passes_give_in_turn() {
    let (all, for_loops) = (all_passes(), FOR_LOOPS.split_whitespace().map(String::from).collect::<Vec<_>>());
    assert!(all.len() > 40, "{all:?}");
    let disagreement = |seed: u64| {
        let (mut rng, mut text) = (Rng::with_seed(seed), Program::link(&[Program::generate(seed)]) + RARITIES);
        let pool = if seed.is_multiple_of(4) { &for_loops } else { &all };
        let length = if seed.is_multiple_of(3) { rng.usize(3..8) } else { 2 };
        let passes: Vec<_> = (0..length).map(|_| pool[rng.usize(..pool.len())].as_str()).collect();
        let opt = |input: String, flags: &str| filter(&format!("{} opt {flags}", rappel()), &input);
        // As in MLIR, an affine expression may get simpler each time that it is read.
        while let Some(again) = opt(text.clone(), "").ok().filter(|again| *again != text) {
            text = again;
        }
        // A refusal must come either way, at whatever line.
        let together = opt(text.clone(), &passes.join(" ")).ok();
        let in_turn = passes.iter().copied().try_fold(text.clone(), opt).ok();
        (together != in_turn).then(|| format!("{} {}", keep(&format!("passes-{seed}"), &text), passes.join(" ")))
    };
    let faults: Vec<_> = seeds().into_par_iter().filter_map(disagreement).collect();
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}

pub fn the_usual_list_leaves_only_the_llvm_dialect() {
    let fault = |seed: u64| {
        let lowered =
            filter(&format!("{} opt {UPSTREAM_PASSES}", rappel()), &Program::link(&[Program::generate(seed)]));
        let exported = lowered.and_then(|text| filter(&format!("{} translate --mlir-to-llvmir", rappel()), &text));
        exported.err().map(|error| format!("seed {seed}: {error}"))
    };
    let faults: Vec<_> = seeds().into_par_iter().filter(|seed| seed.is_multiple_of(2)).filter_map(fault).collect();
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}
