"""What can be measured. Each figure is a table, with a function that gives the row for one name."""

import re
import sys
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from inputs import INPUTS, KERNEL_PASSES, TENSOR_OP_COUNTS, input_file, passes_for
from running import MATMULS, matmul_row, model_row
from tools import PROJECT, WORK, Pipeline, Row, duration, peak_memory, race, race_on_one_core, run, upstream

THEIR_IR, OUR_IR = WORK / "upstream.ll", WORK / "rappel.ll"
KERNELS = PROJECT / "benchmarks" / "kernels"
# The side of each kernel's matrices, and how often it is called: enough to hide the program's start.
KERNEL_SIZES = {
    "matmul": (200, 50),
    "stencil": (200, 10_000),
    "reduction": (200, 10_000),
    "strided-copy": (200, 20_000),
}
USUAL_INPUTS = [name for name in INPUTS if name not in TENSOR_OP_COUNTS]


class Figure(NamedTuple):
    about: str
    # Takes the path of rappel, a name, and the number of runs.
    row: Callable[[Path, str, int], Row]
    default_names: list[str]
    names: list[str] = list(INPUTS)


def compilers(rappel: Path, source: Path, passes: list[str]) -> list[Pipeline]:
    """Upstream's way to THEIR_IR, and ours to OUR_IR."""
    lowered = WORK / "lowered" if passes else source
    lower: Pipeline = [[upstream("mlir-opt"), *passes, source, "-o", lowered]] if passes else []
    return [
        [*lower, [upstream("mlir-translate"), "--mlir-to-llvmir", lowered, "-o", THEIR_IR]],
        [[rappel, "compile", source, "-o", OUR_IR]],
    ]


def write_both_irs(rappel: Path, source: Path, passes: list[str]) -> None:
    race(compilers(rappel, source, passes), runs=1)


def times_faster(theirs: float, ours: float) -> Row:
    return {"upstream": duration(theirs), "rappel": duration(ours), "faster": f"{theirs / ours:.2f}x"}


def instructions(llvm_ir: Path) -> int:
    return len(re.findall(rb"(?m)^[ \t]+[%a-z]", llvm_ir.read_bytes()))


def time_and_memory(sides: list[Pipeline], runs: int) -> Row:
    their_peak, our_peak = map(peak_memory, sides)  # Also the warm-up.
    theirs, ours = race(sides, runs)
    return times_faster(theirs.wall, ours.wall) | {
        "less CPU": f"{theirs.cpu / ours.cpu:.1f}x",
        "upstream MiB": f"{their_peak:.0f}",
        "rappel MiB": f"{our_peak:.0f}",
        "less memory": f"{their_peak / our_peak:.1f}x",
    }


def compile_row(rappel: Path, name: str, runs: int) -> Row:
    row = time_and_memory(compilers(rappel, input_file(name), passes_for(name)), runs)
    return row | {"fewer instructions": f"{instructions(THEIR_IR) / instructions(OUR_IR):.2f}x"}


def objects_row(rappel: Path, name: str, runs: int) -> Row:
    source = input_file(name)
    to_ir, _ = compilers(rappel, source, passes_for(name))
    llc = [upstream("llc"), "-O0", "-filetype=obj", "-relocation-model=pic"]
    theirs: Pipeline = [*to_ir, [*llc, THEIR_IR, "-o", WORK / "upstream.o"]]
    ours: Pipeline = [[rappel, "compile", "--backend=rappel", source, "-o", WORK / "rappel.o"]]
    return time_and_memory([theirs, ours], runs)


def threads_row(rappel: Path, name: str, runs: int) -> Row:
    outputs = {threads: WORK / f"threads-{threads}.ll" for threads in ("1", "2")}
    source = input_file(name)
    one, two = race([[[rappel, "compile", "--threads", n, source, "-o", out]] for n, out in outputs.items()], runs)
    if outputs["1"].read_bytes() != outputs["2"].read_bytes():
        sys.exit(f"{name}: one thread and two write different IR")
    ratio = two.wall / one.wall
    return {
        "one thread": duration(one.wall),
        "two threads": duration(two.wall),
        "ratio": f"{ratio:.2f}",
        # Amdahl's law: ratio = serial + (1 - serial) / 2.
        "serial share": f"{min(max(2 * ratio - 1, 0), 1):.0%}",
    }


def growth_row(rappel: Path, name: str, runs: int) -> Row:
    pipeline: Pipeline = [[rappel, "compile", input_file(name), "-o", OUR_IR]]
    peak, (time,) = peak_memory(pipeline), race([pipeline], runs)
    each = f"{time.wall / TENSOR_OP_COUNTS[name] * 1e6:.2f} µs" if name in TENSOR_OP_COUNTS else ""
    return {"rappel": duration(time.wall), "for each op": each, "rappel MiB": f"{peak:.0f}"}


def opt_row(rappel: Path, name: str, runs: int) -> Row:
    files: list[str | Path] = [input_file(name), "-o", WORK / "printed.mlir"]
    return time_and_memory([[[upstream("mlir-opt"), *files]], [[rappel, "opt", *files]]], runs)


def llvm_row(rappel: Path, name: str, runs: int) -> Row:
    write_both_irs(rappel, input_file(name), passes_for(name))
    row: Row = {}
    for tool, flags in {"clang": ["-O0", "-c", "-w"], "opt": ["-O2"]}.items():
        command = [upstream(tool), *flags]
        sides: list[Pipeline] = [[[*command, ir, "-o", ir.with_suffix(".built")]] for ir in (THEIR_IR, OUR_IR)]
        theirs, ours = race_on_one_core(sides, runs)
        row |= {f"{tool}: {heading}": cell for heading, cell in times_faster(theirs, ours).items()}
    return row


def kernel_row(rappel: Path, name: str, runs: int) -> Row:
    write_both_irs(rappel, KERNELS / f"{name}.mlir", KERNEL_PASSES)
    side, calls = KERNEL_SIZES[name]
    sides: list[Pipeline] = []
    for ir in (THEIR_IR, OUR_IR):
        program = ir.with_suffix("")
        # Where a loop happens to lie in a cache line can change its time by a quarter.
        run([upstream("clang"), "-O2", "-falign-loops=64", "-w", ir, KERNELS / "driver.c", "-o", program])
        sides.append([[program, str(side), str(calls), ir.with_suffix(".result")]])
    theirs, ours = race(sides, runs)
    if THEIR_IR.with_suffix(".result").read_bytes() != OUR_IR.with_suffix(".result").read_bytes():
        sys.exit(f"{name}: the two programs compute different results")
    return times_faster(theirs.cpu, ours.cpu)


FIGURES = {
    "compile": Figure("`rappel compile` beside upstream's fastest pipeline (wall time)", compile_row, USUAL_INPUTS),
    "objects": Figure("the same, on to an object file: `llc -O0` beside Rappel's back end", objects_row, USUAL_INPUTS),
    "threads": Figure(
        "`rappel compile` on one thread and two (wall time)", threads_row, ["bench-kernels", "bench-scalar"]
    ),
    "growth": Figure("`rappel compile` alone, on tensors (wall time)", growth_row, list(TENSOR_OP_COUNTS)),
    "opt": Figure(
        "`rappel opt` beside `mlir-opt`, with no pass (wall time)", opt_row, ["bench-kernels", "cpp-json-O2"]
    ),
    "llvm": Figure("`clang -O0 -c` and `opt -O2` on both outputs (CPU time)", llvm_row, USUAL_INPUTS),
    "kernels": Figure(
        "small kernels, built from both outputs with `clang -O2` (CPU time)",
        kernel_row,
        list(KERNEL_SIZES),
        list(KERNEL_SIZES),
    ),
    "matmul": Figure(
        "matmuls on one thread, beside a loop of independent FMAs and numpy's OpenBLAS",
        matmul_row,
        list(MATMULS),
        list(MATMULS),
    ),
    "models": Figure("compiles and runs each NAME.mlir on NAME.inN.npy, and checks NAME.outN.npy", model_row, [], []),
}
