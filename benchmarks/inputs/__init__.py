"""The benchmark's inputs. Each is deterministic, is made on first use, and is kept in target/benchmarks/inputs."""

import sys
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import NamedTuple

from tools import INSTALL, WORK, find, run, upstream

from . import models, scalar, tensors, unrolled
from .text import Optimiser

HERE = Path(__file__).resolve().parent


class Input(NamedTuple):
    # Makes the text, given an empty folder to work in.
    recipe: Callable[[Path], str]
    # The fastest correct mlir-opt flags known for it. An input in the llvm dialect needs none.
    passes: list[str]


def tiny(_folder: Path) -> str:
    return "func.func @add(%a: i32, %b: i32) -> i32 {\n  %sum = arith.addi %a, %b : i32\n  return %sum : i32\n}\n"


def tensor_ops(count: int, _folder: Path) -> str:
    return tensors.function(count)


def generated(generate: Callable[[Optimiser], str], folder: Path) -> str:
    def optimise(text: str, flags: str) -> str:
        (folder / "draft").write_text(text)
        return run([upstream("mlir-opt"), *flags.split(), "draft"], folder)

    return generate(optimise)


def import_bitcode(folder: Path, *flags: str) -> str:
    run([upstream("mlir-translate"), "--import-llvm", *flags, "program.bc", "-o", "program.mlir"], folder)
    return (folder / "program.mlir").read_text()


def cpp(flags: list[str], folder: Path) -> str:
    if not Path("/usr/include/nlohmann").exists():
        sys.exit(f"nlohmann/json.hpp is missing; {INSTALL}")
    compiler = [upstream("clang++"), "-std=c++20", *flags, f"-ffile-prefix-map={HERE}/=", "-fdebug-compilation-dir=."]
    run([*compiler, "-w", "-c", "-emit-llvm", HERE / "cpp-json.cpp", "-o", "program.bc"], folder)
    return import_bitcode(folder, *(["--mlir-print-debuginfo"] if "-g" in flags else []))


def rust(folder: Path) -> str:
    """Link-time optimisation puts all of `std` that the program uses into the one module."""
    rustc = find("rustc", "install a Rust whose LLVM is 22 or older")
    flags = ["--edition=2021", "-O", "-Clto=fat", f"--remap-path-prefix={HERE}=", "--emit=llvm-bc=whole.bc,link=native"]
    run([rustc, *flags, HERE / "rust-words.rs"], folder)
    run([upstream("opt"), "--strip-debug", "whole.bc", "-o", "program.bc"], folder)
    return import_bitcode(folder)


def passes(per_function: str, whole_module: str) -> list[str]:
    """Passes within `func.func` run on all threads. Rollback and verifying after each pass only cost time."""
    pipeline = f"builtin.module(func.func({per_function}),{whole_module})"
    return [f"--pass-pipeline={pipeline}", "--verify-each=false", "--emit-bytecode"]


LOOPS = "expand-strided-metadata,lower-affine"
TO_CF = "convert-scf-to-cf{allow-pattern-rollback=false}"
TO_LLVM = "convert-to-llvm{allow-pattern-rollback=false}"
KERNEL_PASSES = passes(f"{LOOPS},convert-vector-to-llvm,{TO_CF}", f"{TO_LLVM},reconcile-unrealized-casts")
BUFFERIZE = (
    "one-shot-bufferize{bufferize-function-boundaries function-boundary-type-conversion=identity-layout-map"
    " allow-return-allocs-from-loops}"
)
FROM_BUFFERS = f"convert-bufferization-to-memref,convert-linalg-to-loops,{LOOPS},convert-vector-to-scf,{TO_CF}"
TENSOR_PASSES = passes(
    "convert-elementwise-to-linalg",
    f"{BUFFERIZE},buffer-deallocation-pipeline,func.func({FROM_BUFFERS},convert-math-to-llvm),convert-math-to-libm,"
    f"{TO_LLVM},reconcile-unrealized-casts",
)
# Upstream takes quadratic time for these, so only the figure `growth` has them by default.
TENSOR_OP_COUNTS = {"tensor-ops-10k": 10_000, "tensor-ops-100k": 100_000}

INPUTS = {
    "tiny": Input(tiny, ["--convert-to-llvm"]),
    "bench-kernels": Input(partial(generated, models.kernels), KERNEL_PASSES),
    "bench-scalar": Input(partial(generated, scalar.program), passes(TO_CF, f"convert-func-to-llvm,{TO_LLVM}")),
    "bench-one-function": Input(partial(generated, unrolled.program), passes(TO_CF, TO_LLVM)),
    "bench-weights": Input(partial(generated, models.resnet), passes(f"{LOOPS},{TO_CF}", TO_LLVM)),
    "cpp-json-O2": Input(partial(cpp, ["-O2"]), []),
    # Upstream makes invalid IR of DWARF 5's static data members.
    "cpp-json-O0g": Input(partial(cpp, ["-O0", "-g", "-gdwarf-4"]), []),
    "rust-words": Input(rust, []),
} | {name: Input(partial(tensor_ops, count), TENSOR_PASSES) for name, count in TENSOR_OP_COUNTS.items()}


def is_model(name: str) -> bool:
    """A name may be the path of a file of tensors and linalg."""
    return name.endswith(".mlir") and Path(name).is_file()


def passes_for(name: str) -> list[str]:
    return TENSOR_PASSES if is_model(name) else INPUTS[name].passes


def input_file(name: str) -> Path:
    if is_model(name):
        return Path(name).absolute()
    path = WORK / "inputs" / f"{name}.mlir"
    if not path.exists():
        print(f"making {path}", file=sys.stderr)
        path.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=WORK) as scratch:
            # An interrupted run must not leave half an input.
            made = Path(scratch, path.name)
            made.write_text(INPUTS[name].recipe(Path(scratch)))
            made.replace(path)
    return path
