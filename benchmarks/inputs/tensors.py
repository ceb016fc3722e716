"""One function of many tensor ops: updates, slices put back, elementwise ops, loops and branches."""

import random

WHOLE, PART = "tensor<64xf32>", "tensor<16xf32>"
# How far back a value may be read again, which is what forces copies.
WINDOW = 8


def step(new: str, last: str, other: str, rng: random.Random) -> list[str]:
    """The lines that make `new`. Each has one op."""
    place = f"[{16 * rng.randrange(4)}] [16] [1]"
    return rng.choice(
        [
            [f"{new} = tensor.insert %x into {last}[%i] : {WHOLE}"],
            [f"{new} = arith.addf {last}, {other} : {WHOLE}"],
            [f"{new} = linalg.mul ins({last}, {other} : {WHOLE}, {WHOLE}) outs({last} : {WHOLE}) -> {WHOLE}"],
            [
                f"{new}s = tensor.extract_slice {last}{place} : {WHOLE} to {PART}",
                f"{new}f = linalg.fill ins(%x : f32) outs({new}s : {PART}) -> {PART}",
                f"{new} = tensor.insert_slice {new}f into {last}{place} : {PART} into {WHOLE}",
            ],
            [
                f"{new} = scf.for %j = %c0 to %i step %c1 iter_args(%t = {last}) -> {WHOLE} {{",
                f"  %e = tensor.extract {other}[%j] : {WHOLE}",
                f"  %u = tensor.insert %e into %t[%j] : {WHOLE}",
                f"  scf.yield %u : {WHOLE} }}",
            ],
            [
                f"{new} = scf.if %c -> {WHOLE} {{",
                f"  %u = tensor.insert %x into {last}[%i] : {WHOLE}",
                f"  scf.yield %u : {WHOLE} }} else {{",
                f"  scf.yield {other} : {WHOLE} }}",
            ],
        ]
    )


def function(op_count: int) -> str:
    rng = random.Random(0)
    values, lines = ["%start"], ["%c0 = arith.constant 0 : index", "%c1 = arith.constant 1 : index"]
    while len(lines) < op_count:
        new = f"%v{len(values)}"
        lines += step(new, values[-1], rng.choice(values[-WINDOW:]), rng)
        values.append(new)
    body = "\n  ".join([*lines, f"return {values[-1]} : {WHOLE}"])
    return f"func.func @chain(%start: {WHOLE}, %x: f32, %i: index, %c: i1) -> {WHOLE} {{\n  {body}\n}}\n"
