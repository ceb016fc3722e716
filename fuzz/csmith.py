#!/usr/bin/env -S python3 -B
"""Compiles random C programs with Rappel's back end, by way of clang and MLIR's importer, and checks their output."""

import argparse
import shutil
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path

PACKAGES = "csmith libcsmith-dev clang-22 mlir-22-tools"
KEPT = Path(__file__).resolve().parents[1] / "target" / "csmith"
# The optimiser brings in phis, odd integer widths, intrinsics and vectors.
LEVELS = ["-O0", "-O1", "-O2", "-O3"]
# Clang would turn an endless loop into `unreachable`, after which two back ends may do anything.
C_FLAGS = ["-w", "-I/usr/include/csmith", "-fno-finite-loops"]
PROCESSORS = ["generic", "native", "x86-64-v2"]
# In seconds. Some of Csmith's programs never end.
NATIVE_LIMIT, LIMIT = 1, 120


def run(folder: Path, *command: str | Path, limit: int = LIMIT) -> bytes:
    return subprocess.run(command, cwd=folder, capture_output=True, check=True, timeout=limit).stdout


def outcome(rappel: Path, seed: int, folder: Path) -> str:
    level, cpu = LEVELS[seed % len(LEVELS)], PROCESSORS[seed % len(PROCESSORS)]
    try:
        run(folder, "csmith", "--seed", str(seed), "-o", "program.c")
        run(folder, "clang-22", level, *C_FLAGS, "-c", "-emit-llvm", "program.c")
        run(folder, "clang-22", "program.bc", "-o", "theirs")
        wanted = run(folder, folder / "theirs", limit=NATIVE_LIMIT)
        run(folder, "mlir-translate-22", "--import-llvm", "program.bc", "-o", "program.mlir")
    except subprocess.SubprocessError:
        return "skipped"
    flags = ["program.mlir", "--backend=rappel", f"--cpu={cpu}"]
    try:
        run(folder, rappel, "compile", *flags, "-o", "program.o")
        run(folder, "clang-22", "program.o", "-o", "ours")
        if run(folder, folder / "ours") == wanted == run(folder, rappel, "run", *flags):
            return "agreed"
        problem = "another checksum"
    except subprocess.CalledProcessError as error:
        problem = f"status {error.returncode} {error.stderr.decode(errors='replace')[:300]}"
    except subprocess.TimeoutExpired:
        problem = "no end"
    shutil.copytree(folder, KEPT / str(seed), dirs_exist_ok=True)
    print(f"{KEPT / str(seed)} ({level}, {cpu}): {problem}", flush=True)
    return "failed"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, epilog=f"It needs these Debian packages: {PACKAGES}")
    parser.add_argument("rappel", type=Path, help="the binary to test")
    parser.add_argument("--first", metavar="SEED", type=int, default=1, help="the first seed (default: 1)")
    parser.add_argument("--count", metavar="N", type=int, default=100, help="how many programs (default: 100)")
    options = parser.parse_args()
    outcomes: Counter[str] = Counter()
    for seed in range(options.first, options.first + options.count):
        with tempfile.TemporaryDirectory() as folder:
            outcomes[outcome(options.rappel.absolute(), seed, Path(folder))] += 1
    print(", ".join(f"{count} {name}" for name, count in sorted(outcomes.items())))
    sys.exit(outcomes["failed"] > 0 or outcomes["agreed"] == 0)


if __name__ == "__main__":
    main()
