#!/usr/bin/env -S python3 -B
"""Measures Rappel beside MLIR 22, and prints a Markdown table. Times are medians over whole processes."""

import argparse
import json
import os
from collections.abc import Iterable
from pathlib import Path

from figures import FIGURES, Figure
from inputs import is_model
from tools import PACKAGES, PROJECT, WORK, find, run, upstream

# `tiny` is over in a moment, so its median needs more samples.
TINY_RUNS_FACTOR = 10


def main() -> None:
    figures = "".join(f"  {name:9}{figure.about}\n" for name, figure in FIGURES.items())
    parser = argparse.ArgumentParser(
        description=__doc__,
        epilog=f"figures:\n{figures}\nIt needs these Debian packages: {PACKAGES}\nIts files go in {WORK}",
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("names", metavar="NAME", nargs="*", help="measure only these inputs, kernels or .mlir files")
    parser.add_argument("--figure", choices=FIGURES, default="compile", help="what to measure (default: compile)")
    parser.add_argument("--runs", metavar="N", type=int, default=3, help="how often to time each command (default: 3)")
    parser.add_argument("--rappel", metavar="PATH", help="the binary to measure (default: make a release build)")
    options = parser.parse_intermixed_args()
    figure = FIGURES[options.figure]
    takes_files = options.figure not in ("kernels", "matmul")
    if unknown := [name for name in options.names if name not in figure.names and not (takes_files and is_model(name))]:
        parser.error(f"nothing is called {unknown[0]}; there are: {' '.join(figure.names)}")
    if not options.names and not figure.default_names:
        parser.error("name the .mlir files to measure")
    if options.runs < 1:
        parser.error("--runs must be at least 1")

    upstream("mlir-opt")  # Say what to install before a long build, not after it.
    rappel = Path(find(options.rappel, "--rappel takes the path of a binary")) if options.rappel else build()
    WORK.mkdir(parents=True, exist_ok=True)
    print_table(figure, rappel.absolute(), options.names or figure.default_names, options.runs)


def build() -> Path:
    cargo = find("cargo", "install Rust, or name a binary with --rappel")
    run([cargo, "build", "--release", "--package", "rappel"], PROJECT)
    metadata = json.loads(run([cargo, "metadata", "--format-version=1", "--no-deps"], PROJECT))
    return Path(metadata["target_directory"], "release", "rappel")


def print_table(figure: Figure, rappel: Path, names: list[str], runs: int) -> None:
    print(f"{figure.about}; {os.cpu_count()} cores, load {os.getloadavg()[0]:.1f}\n", flush=True)
    for number, name in enumerate(names):
        row = figure.row(rappel, name, runs * TINY_RUNS_FACTOR if name == "tiny" else runs)
        widths = [max(len(heading), 8) for heading in row]
        if number == 0:
            print_line("input", row, widths)
            print_line("-" * 18, ["-" * (width - 1) + ":" for width in widths], widths)
        print_line(Path(name).name, row.values(), widths)


def print_line(name: str, cells: Iterable[str], widths: list[int]) -> None:
    print(f"| {name:18} | {' | '.join(map(str.rjust, cells, widths))} |", flush=True)


if __name__ == "__main__":
    main()
