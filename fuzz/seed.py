#!/usr/bin/env python3
"""Cuts MLIR files into small seeds: each top-level op with what it names, in the custom and the generic form."""

import argparse
import hashlib
import re
import subprocess
from collections.abc import Iterator
from pathlib import Path

HERE = Path(__file__).parent
MARKER = "// -----"
LONGEST = 3000
NAME = re.compile(r"[@#!][\w.$]+")


def cut(text: str) -> Iterator[str]:
    for part in text.split(MARKER):
        part = re.sub(r"(?m)^\s*(//.*)?\n", "", part)
        items = re.split(r"(?m)^(?=[\w#!%\"{])", part)
        definitions = {name[0]: item for item in reversed(items) if (name := NAME.search(item))}
        yield part
        for item in items:
            needed = [item]
            for user in needed:
                needed += {definitions[name] for name in NAME.findall(user) if name in definitions} - set(needed)
            yield "".join(other for other in items if other in needed)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("rappel", help="the binary that prints the generic form")
    parser.add_argument("folders", nargs="*", type=Path, default=[HERE.parent / "crates", HERE.parent / "examples"])
    parser.add_argument("--output", type=Path, default=HERE / "seeds")
    args = parser.parse_args()

    files = [file for folder in args.folders for file in folder.rglob("*.mlir")]
    seeds = {seed for file in files for seed in cut(file.read_text(errors="replace")) if len(seed) < LONGEST}
    command = [args.rappel, "opt", "--split-input-file", "--mlir-print-op-generic"]
    printed = subprocess.run(command, input=f"\n{MARKER}\n".join(seeds), capture_output=True, text=True).stdout
    seeds.update(seed.lstrip() for seed in printed.split(MARKER) if len(seed) < LONGEST)
    args.output.mkdir(parents=True, exist_ok=True)
    for seed in seeds:
        (args.output / hashlib.sha1(seed.encode()).hexdigest()).write_text(seed)


if __name__ == "__main__":
    main()
