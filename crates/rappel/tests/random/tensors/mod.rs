//! Random tensor programs must print what an interpreter prints that copies every tensor, and free each buffer once.

mod control;
mod matrices;
mod ops;
mod writer;

use std::env;

use self::writer::Program;
use crate::{PROGRAMS_IN_A_FILE, check_files, keep, pass_through, rappel, seeds};

const HEAP: &str = include_str!("heap.mlir");

const BOUNDARIES: &str = "--one-shot-bufferize=bufferize-function-boundaries␣allow-return-allocs-from-loops";

pub fn random_tensor_programs_agree_with_copying_and_free_each_buffer_once() {
    let seeds: Vec<_> = seeds().collect();
    check_files(seeds.chunks(PROGRAMS_IN_A_FILE).collect(), fault);
}

/// Runs the programs as one file, in each way that the `first` seed of their batch picks. A file that goes wrong is kept.
fn fault(seeds: &[u64], first: u64) -> Option<String> {
    let programs: Vec<_> = seeds.iter().map(|&seed| Program::generate(seed)).collect();
    let expected: String =
        programs.iter().flat_map(|program| &program.prints).chain(&[0]).map(|n| format!("{n}\n")).collect();
    let functions: String = programs.iter().map(|program| &*program.text).collect();
    let calls: String = programs.iter().map(|program| format!("  call @{}() : () -> ()\n", program.entry)).collect();
    let text = format!(
        "{functions}func.func @main() {{\n{calls}  %faults = llvm.call @heap_faults() : () -> i64\n  \
         vector.print %faults : i64\n  return\n}}\n{HEAP}"
    );
    ways(first).into_iter().find_map(|way| {
        let complaint = match pass_through(&way, &text) {
            Ok(printed) => {
                let (line, (found, wanted)) = printed
                    .lines()
                    .chain([""])
                    .zip(expected.lines().chain([""]))
                    .enumerate()
                    .find(|(_, (a, b))| a != b)?;
                format!("line {} of {} is {found}, not {wanted}", line + 1, expected.lines().count())
            }
            Err(complaint) => complaint,
        };
        Some(format!("{}: `{way}`: {complaint}", keep(&format!("tensors-{}-{}", seeds[0], seeds.len()), &text)))
    })
}

/// `WAYS` may give others, with `;` between them.
fn ways(seed: u64) -> Vec<String> {
    if let Ok(ways) = env::var("WAYS") {
        return ways.split(';').map(String::from).collect();
    }
    let (rappel, opt) = (rappel(), format!("{} opt", rappel()));
    let run_with =
        |flags| format!("{rappel} compile - --emit mlir {flags} | watch | {rappel} run - --cpu generic {flags}");
    let run = run_with("");
    let turn = seed as usize / PROGRAMS_IN_A_FILE;
    let flags = ["-O2", "--runtime-checks", "-O3", "-O2 --runtime-checks"][turn % 4];
    let before = [
        "--canonicalize --cse",
        "--inline --sccp --loop-invariant-code-motion --cse --convert-tensor-to-linalg --mlprogram-pipeline-globals",
    ][turn % 2];
    let layout = ["", "␣function-boundary-type-conversion=identity-layout-map"][turn % 2];
    let between = [
        "",
        "--buffer-hoisting --buffer-loop-hoisting",
        "--drop-equivalent-buffer-results --promote-buffers-to-stack=max-alloc-size-in-bytes=32",
    ][turn % 3];
    let freeing = [
        "--buffer-deallocation-pipeline --optimize-allocation-liveness",
        "--ownership-based-buffer-deallocation --buffer-deallocation-simplification --bufferization-lower-deallocations",
    ][turn / 2 % 2];
    vec![
        run.clone(),
        run_with(flags),
        format!("{rappel} compile - --emit mlir -O1 --cpu native | watch | {rappel} run - -O1 --backend rappel"),
        format!("{opt} {before} | {run}"),
        format!("{opt} --convert-elementwise-to-linalg {BOUNDARIES}{layout} {between} {freeing} | {run}"),
    ]
}
