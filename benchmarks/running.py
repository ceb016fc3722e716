"""The figures that run what Rappel makes of tensors: matmuls beside a core's peak and OpenBLAS, and whole models."""

import json
import sys
from importlib.util import find_spec
from pathlib import Path

from tools import PROJECT, WORK, Command, Row, duration, race, run, upstream

TUNED = ["--c-interface", "-O2", "--cpu", "native"]
# The element, and M, N and K: the product has M rows and N columns.
MATMULS = {
    **{f"f32-{side}": ("f32", side, side, side) for side in (64, 257, 1024, 4096)},
    "f32-row-by-4096": ("f32", 1, 4096, 4096),
    "f64-1024": ("f64", 1024, 1024, 1024),
}
# The flags of each build of a model, and its threads.
BUILDS = {"LLVM": ([], 1), "two threads": (["--openmp"], 2), "own back end": (["--backend=rappel"], 1)}


def measure(arguments: Command, threads: int = 1) -> list[float]:
    """In a process of its own, since OpenBLAS and OpenMP read their settings once. OpenBLAS picks its own kernel."""
    if not find_spec("numpy"):
        sys.exit(f"this figure needs numpy: install it for {sys.executable}")
    unset = ["-u", "OPENBLAS_CORETYPE", "-u", "OPENBLAS_L2_SIZE"]
    settings = [*unset, "OPENBLAS_NUM_THREADS=1", f"OMP_NUM_THREADS={threads}"]
    printed = run(["env", *settings, sys.executable, "-B", PROJECT / "benchmarks" / "calls.py", *arguments])
    return [float(number) for number in json.loads(printed)]


def matmul_row(rappel: Path, name: str, runs: int) -> Row:
    """Both operands are arguments, so packing them is part of each call, as is allocating the result."""
    element, m, n, k = MATMULS[name]
    a, b, c = (f"tensor<{rows}x{columns}x{element}>" for rows, columns in ((m, k), (k, n), (m, n)))
    source, library, peak_library = WORK / f"{name}.mlir", WORK / f"{name}.so", WORK / "peak.so"
    source.write_text(f"""func.func @matmul(%a: {a}, %b: {b}) -> {c} {{
  %zero = arith.constant 0.0 : {element}
  %empty = tensor.empty() : {c}
  %zeros = linalg.fill ins(%zero : {element}) outs(%empty : {c}) -> {c}
  %c = linalg.matmul ins(%a, %b : {a}, {b}) outs(%zeros : {c}) -> {c}
  return %c : {c}
}}
""")
    run([rappel, "compile", source, *TUNED, "--emit", "so", "-o", library])
    flags = ["-O2", "-march=native", "-mprefer-vector-width=512", "-ffp-contract=fast", "-shared", "-fPIC", "-w"]
    run([upstream("clang"), *flags, PROJECT / "benchmarks" / "kernels" / "peak.c", "-o", peak_library])
    peak, ours, theirs = measure(["matmul", library, peak_library, element, *map(str, (m, n, k, runs))])
    return {
        "peak GFLOP/s": f"{peak / 1e9:.1f}",
        "rappel GFLOP/s": f"{ours / 1e9:.1f}",
        "rappel of peak": f"{ours / peak:.0%}",
        "OpenBLAS of peak": f"{theirs / peak:.0%}",
        "faster": f"{ours / theirs:.2f}x",
    }


def model_row(rappel: Path, path: str, runs: int) -> Row:
    """NAME.mlir has a function NAME. Its arguments are in NAME.inN.npy, and its results in NAME.outN.npy."""
    row: Row = {}
    for build, (flags, threads) in BUILDS.items():
        command: Command = [rappel, "compile", path, *TUNED, *flags]
        if threads == 1:
            (compiling,) = race([[[*command, "--emit", "obj", "-o", WORK / "model.o"]]], runs)
            row[f"{build}: compile"] = duration(compiling.wall)
        run([*command, "--emit", "so", "-o", WORK / "model.so"])
        (seconds,) = measure(["model", WORK / "model.so", path, str(runs)], threads)
        row[f"{build}: run"] = duration(seconds)
    return row
