//! Random linalg, once it is fused, tiled and vectorised, must give what plain loops give, and touch only its own memory.

pub mod functions;
mod moves;
mod structured;
mod writer;

use std::env;

use self::writer::{Array, Element, Writer, helpers, volume};
use crate::{PROGRAMS_IN_A_FILE, check_files, keep, pass_through, rappel, seeds};

const SUPPORT: &str = include_str!("support.mlir");

/// A file's programs are all strict or all not, and every third file is.
fn is_strict(seed: u64) -> bool {
    seed / PROGRAMS_IN_A_FILE as u64 % 3 == 2
}

/// In every fourth file, memrefs overlap. Threads would race in loops that such an op calls parallel, so it gets none.
fn overlaps(seed: u64) -> bool {
    seed / PROGRAMS_IN_A_FILE as u64 % 4 == 1
}

pub fn random_kernels_agree_with_plain_loops() {
    let seeds: Vec<_> = seeds().collect();
    let files: Vec<_> = seeds.chunk_by(|a, b| a / PROGRAMS_IN_A_FILE as u64 == b / PROGRAMS_IN_A_FILE as u64).collect();
    check_files(files, |seeds, _| fault(seeds));
}

/// Runs the programs as one file. A file that goes wrong is kept.
fn fault(seeds: &[u64]) -> Option<String> {
    let functions: String = seeds.iter().map(|&seed| program(seed)).collect();
    let calls: String = seeds.iter().map(|seed| format!("  call @case{seed}() : () -> ()\n")).collect();
    let used = Element::ALL.into_iter().filter(|element| functions.contains(&format!("_{}(", element.name())));
    let helpers: String = used.map(|element| helpers(element, is_strict(seeds[0]))).collect();
    let text = format!(
        "{functions}func.func @main() {{\n{calls}  %faults = llvm.call @heap_faults() : () -> i64\n  \
         vector.print %faults : i64\n  return\n}}\n{helpers}{SUPPORT}"
    );
    let run = |way: &str| pass_through(way, &text);
    let blame = |way: &str, complaint| {
        format!("{}: `{way}`: {complaint}", keep(&format!("kernels-{}-{}", seeds[0], seeds.len()), &text))
    };
    let disagreement = |first: &str, others: Vec<String>| {
        let expected = match run(first) {
            Ok(expected) => expected,
            Err(complaint) => return Some(blame(first, complaint)),
        };
        let place = |printed: &str| printed.lines().zip(expected.lines()).take_while(|(a, b)| a == b).count() + 1;
        others.into_iter().find_map(|way| match run(&way) {
            Ok(printed) if printed == expected => None,
            Ok(printed) => Some(blame(&way, format!("line {} is not that of `{first}`", place(&printed)))),
            Err(complaint) => Some(blame(&way, complaint)),
        })
    };
    // Sums of any floats may be reordered without the flag, but in the same way on any number of threads.
    let loose = format!("{} run - -O2 --backend rappel", rappel());
    let on_threads = || disagreement(&loose, vec![format!("env OMP_NUM_THREADS=3 {loose} --openmp")]);
    disagreement(&format!("{} run - -O0", rappel()), ways(seeds[0]))
        .or_else(|| (is_strict(seeds[0]) && !overlaps(seeds[0])).then(on_threads)?)
}

/// `WAYS` may give others, with `;` between them. In those, `STRICT` stands for the flag where it is needed.
fn ways(seed: u64) -> Vec<String> {
    let (rappel, turn) = (rappel(), seed as usize / PROGRAMS_IN_A_FILE);
    let strict = if is_strict(seed) { "--strict-float" } else { "" };
    if let Ok(ways) = env::var("WAYS") {
        return ways.replace("STRICT", strict).split(';').map(String::from).collect();
    }
    let guarded = |backend, cpu, threads| {
        let (flags, threads) = (format!("-O2 --cpu {cpu}"), if overlaps(seed) { "" } else { threads });
        format!(
            "{rappel} compile - --emit mlir {flags} {strict} {threads} | watch | {rappel} run - {flags} --backend {backend}"
        )
    };
    // The files take turns with the processors, and with threads.
    let [(cpu, other_cpu), (threads, other_threads)] =
        [(["native", "x86-64"], turn), (["", "--openmp"], turn / 2 + turn / 4)]
            .map(|(choices, turn)| (choices[turn % 2], choices[1 - turn % 2]));
    vec![
        guarded("rappel", other_cpu, threads),
        guarded("rappel", cpu, other_threads),
        guarded("llvm", cpu, threads),
        format!("{rappel} run - -O1 --backend rappel {strict}"),
    ]
}

/// `STEPS` cuts each program short, which helps to find the op at fault.
fn program(seed: u64) -> String {
    let mut w = Writer::new(seed, is_strict(seed), overlaps(seed));
    let (element, mut shape) = (w.choose(&[0, 0, 0, 0, 1, 1, 2, 3].map(|at| Element::ALL[at])), Vec::new());
    for _ in 0..w.choose(&[1, 2, 2, 2, 3, 3, 4, 4]) {
        shape.push(w.size(if w.is_large { 150_000 } else { 8_000 } / volume(&shape).max(1)));
    }
    w.rng.shuffle(&mut shape);
    let first = if w.on_memrefs || w.one_in(8) { w.fresh(element, &shape) } else { w.argument(element, &shape) };
    w.arrays.push(first);
    let most_steps = env::var("STEPS").map_or(usize::MAX, |count| count.parse().unwrap());
    (0..w.rng.usize(1..if w.is_large || w.on_memrefs { 4 } else { 8 }).min(most_steps)).for_each(|_| w.step(true));

    let (arrays, on_memrefs) = (w.arrays.clone(), w.on_memrefs);
    let is_result = |(at, _): &(usize, Array)| !on_memrefs && (at + 1 == w.arrays.len() || w.one_in(6));
    let results: Vec<_> = arrays.into_iter().enumerate().filter(is_result).map(|(_, array)| array).collect();
    w.finish(seed, &results)
}

impl Writer {
    /// Makes more arrays, mostly from the latest.
    fn step(&mut self, may_loop: bool) {
        let back = if self.one_in(5) { self.rng.usize(..self.arrays.len()) } else { 0 };
        let x = self.arrays[self.arrays.len() - 1 - back].clone();
        let made = match self.rng.u8(..if self.on_memrefs { 13 } else { 22 }) {
            0..6 => self.contraction(&x),
            6..10 => self.elementwise(&x),
            10 | 11 => self.reduction(&x),
            12 => vec![self.remapped(&x)],
            13 if may_loop => vec![self.looped(&x)],
            14 => vec![self.chosen(&x)],
            _ => vec![self.moved(&x)],
        };
        self.arrays.extend(made);
    }
}
