#!/usr/bin/env -S python3 -B
"""Times a call from Python with three arrays of four floats, and prints a Markdown table.

Run it where the `rappel` package is installed. With MLIR's Python bindings there too, it times theirs in turn.
"""

import ctypes
import timeit
from importlib.util import find_spec
from statistics import median
from typing import Any

import numpy as np
import rappel

SOURCE = """
func.func @add(%a: memref<4xf32>, %b: memref<4xf32>, %sum: memref<4xf32>) attributes {llvm.emit_c_interface} {
  affine.for %i = 0 to 4 {
    %x = affine.load %a[%i] : memref<4xf32>
    %y = affine.load %b[%i] : memref<4xf32>
    %z = arith.addf %x, %y : f32
    affine.store %z, %sum[%i] : memref<4xf32>
  }
  return
}
"""
TENSORS = """
func.func @add(%a: tensor<4xf32>, %b: tensor<4xf32>, %c: tensor<4xf32>) -> tensor<4xf32> {
  %x = arith.addf %a, %b : tensor<4xf32>
  %y = arith.addf %x, %c : tensor<4xf32>
  return %y : tensor<4xf32>
}
"""
LOWERING = "builtin.module(lower-affine,convert-scf-to-cf,convert-to-llvm,reconcile-unrealized-casts)"
ROUNDS, CALLS = 15, 10_000


def upstream(names: dict[str, Any]) -> dict[str, str]:
    from mlir import execution_engine, ir, passmanager, runtime

    with ir.Context():
        module = ir.Module.parse(SOURCE)
        passmanager.PassManager.parse(LOWERING).run(module.operation)
        names["engine"] = execution_engine.ExecutionEngine(module)
    names["lend"] = lambda array: ctypes.pointer(ctypes.pointer(runtime.get_ranked_memref_descriptor(array)))
    names["descriptors"] = [names["lend"](names[name]) for name in "abc"]
    return {
        "MLIR's `ExecutionEngine.invoke`": "engine.invoke('add', lend(a), lend(b), lend(c))",
        "the same, with descriptors made beforehand": "engine.invoke('add', *descriptors)",
    }


def main() -> None:
    a, b, c = (np.arange(4, dtype=np.float32) for _ in range(3))
    names = {"a": a, "b": b, "c": c, "np": np, "memrefs": rappel.compile(SOURCE), "tensors": rappel.compile(TENSORS)}
    calls = {"Rappel, on memrefs": "memrefs.add(a, b, c)", "`numpy.add`": "np.add(a, b, c)"}
    calls |= upstream(names) if find_spec("mlir") else {}
    for call in calls.values():
        c.fill(0)
        exec(call, names)
        assert np.array_equal(c, a + b), call
    assert np.array_equal(eval("tensors.add(a, b, c)", names), a + b + c)
    calls = {"Rappel, on tensors, with a new array as the result": "tensors.add(a, b, c)"} | calls
    # They take turns, so that a change in the machine's load meets them alike.
    rounds = [[timeit.timeit(call, number=CALLS, globals=names) for call in calls.values()] for _ in range(ROUNDS)]
    print("| call | µs |\n| --- | ---: |")
    for name, times in zip(calls, zip(*rounds)):
        print(f"| {name} | {median(times) / CALLS * 1e6:.2f} |")


if __name__ == "__main__":
    main()
