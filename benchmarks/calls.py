"""Loads compiled code, checks its results, and prints its times as JSON. running.py starts it. It needs numpy.

calls.py matmul LIBRARY PEAK_LIBRARY ELEMENT M N K RUNS
calls.py model LIBRARY MODEL.mlir RUNS
"""

import ctypes
import json
import sys
import time
from collections.abc import Callable
from itertools import count, takewhile
from pathlib import Path
from statistics import median
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
# Does its work so many times.
Work = Callable[[int], object]

LIBC = ctypes.CDLL(None)
TURN_SECONDS = 0.1
TURNS_IN_A_RUN = 3
# The greatest difference allowed, as a part of the expected result's greatest magnitude. Integers must be equal.
TOLERANCE = {"float32": 1e-4, "float64": 1e-8}


def race(works: list[Work], runs: int) -> list[float]:
    """The median seconds that each takes once. They take turns, so that a change of load or clock meets them alike."""

    def seconds(work: Work, times: int) -> float:
        start = time.perf_counter()
        work(times)
        return time.perf_counter() - start

    counts = [next(2**n for n in count() if seconds(work, 2**n) > TURN_SECONDS / 2) for work in works]
    turns = [[seconds(work, n) / n for work, n in zip(works, counts)] for _ in range(runs * TURNS_IN_A_RUN)]
    return [median(times) for times in zip(*turns)]


def repeating(call: Callable[[], object]) -> Work:
    def work(times: int) -> None:
        for _ in range(times):
            call()

    return work


def descriptor(array: Array) -> "ctypes.Array[ctypes.c_int64]":
    """A memref's words: the two pointers, the offset, the sizes and the strides."""
    strides = [int(np.prod(array.shape[axis + 1 :])) for axis in range(array.ndim)]
    words = [array.ctypes.data, array.ctypes.data, 0, *array.shape, *strides]
    return (ctypes.c_int64 * len(words))(*words)


def bind(function: Callable[..., object], inputs: list[Array], expected: list[Array]) -> Callable[[], list[Array]]:
    """A call of a C wrapper, which copies and frees its results."""
    arguments = [descriptor(array) for array in inputs]
    results = (ctypes.c_int64 * sum(3 + 2 * array.ndim for array in expected))()

    def call() -> list[Array]:
        function(results, *arguments)
        words, arrays = iter(results), []
        for like in expected:
            allocated, aligned, offset, *rest = (next(words) for _ in range(3 + 2 * like.ndim))
            memory = (ctypes.c_char * like.itemsize).from_address(aligned + offset * like.itemsize)
            first = np.frombuffer(memoryview(memory), like.dtype)
            strides = [stride * like.itemsize for stride in rest[like.ndim :]]
            arrays.append(np.lib.stride_tricks.as_strided(first, rest[: like.ndim], strides).copy())
            LIBC.free(ctypes.c_void_p(allocated))
        return arrays

    for number, (got, wanted) in enumerate(zip(call(), expected)):
        allowed = TOLERANCE.get(wanted.dtype.name, 0) * np.abs(wanted).max()
        if got.shape != wanted.shape or not np.abs(got.astype(np.float64) - wanted).max() <= allowed:
            sys.exit(f"result {number} is wrong")
    return call


def matmul(library: str, peak_library: str, element: str, *numbers: str) -> list[float]:
    """Operations in a second: a core's peak, Rappel's and numpy's."""
    m, n, k, runs = map(int, numbers)
    dtype, random = np.dtype(element.replace("f", "float")), np.random.default_rng(0)
    a, b = (random.standard_normal(shape).astype(dtype) for shape in ((m, k), (k, n)))
    function, peak, product = ctypes.CDLL(library)["_mlir_ciface_matmul"], ctypes.CDLL(peak_library), a @ b
    bind(function, [a, b], [product])
    works: list[Work] = [
        lambda turns: peak.fmas(ctypes.c_int64(turns)),
        lambda calls: peak.multiply(function, descriptor(a), descriptor(b), ctypes.c_int64(calls)),
        repeating(lambda: np.matmul(a, b, out=product)),
    ]
    in_a_turn = ctypes.c_int64.in_dll(peak, "operations_in_a_turn").value * 4 / dtype.itemsize
    return [done / seconds for done, seconds in zip((in_a_turn, 2 * m * n * k, 2 * m * n * k), race(works, runs))]


def model(library: str, source: str, runs: str) -> list[float]:
    """The seconds of one call."""

    def load(kind: str) -> list[Array]:
        paths = (Path(source).with_suffix(f".{kind}{number}.npy") for number in count())
        return [np.asarray(np.load(path), order="C") for path in takewhile(Path.exists, paths)]

    inputs, expected = load("in"), load("out")
    if not expected:
        sys.exit(f"{Path(source).with_suffix('.out0.npy')} is missing")
    call = bind(ctypes.CDLL(library)[f"_mlir_ciface_{Path(source).stem}"], inputs, expected)
    return race([repeating(call)], int(runs))


if __name__ == "__main__":
    print(json.dumps(matmul(*sys.argv[2:]) if sys.argv[1] == "matmul" else model(*sys.argv[2:])))
