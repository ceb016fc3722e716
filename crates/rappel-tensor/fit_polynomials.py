#!/usr/bin/env -S python3 -B
"""Fits the polynomials of src/kernels/polynomials.rs by Remez's exchange, and prints their tables. It needs mpmath."""

import struct
from collections.abc import Callable
from itertools import groupby
from typing import NamedTuple

from mpmath import mp, mpf

mp.dps = 80
GRID_POINTS = 400
MOST_EXCHANGES = 12


class Problem(NamedTuple):
    """A polynomial is to be near `target` from `start` to `end`. `weight` makes its error the result's relative one."""

    start: float
    end: float
    terms: int
    target: Callable[[mpf], mpf]
    weight: Callable[[mpf], mpf]


def exp(terms: int) -> Problem:
    """exp(r) = 1 + r P(r). The range is a little over ln 2, since the reduction rounds."""
    return Problem(-0.6933, 0.6933, terms, lambda r: mp.expm1(r) / r, lambda r: abs(r) / mp.exp(r))


def tanh(terms: int) -> Problem:
    """r / tanh(r) = 1 + z P(z), with z = r² and r within ln(2) / 4."""
    return Problem(0, 0.1734**2, terms, lambda z: (mp.sqrt(z) * mp.coth(mp.sqrt(z)) - 1) / z, lambda z: z)


def log(terms: int) -> Problem:
    """log((1 + s) / (1 - s)) = 2 s + s z P(z), with z = s² and that quotient within a factor of √2 of 1."""
    return Problem(0, 0.1716**2, terms, lambda z: (2 * mp.atanh(mp.sqrt(z)) / mp.sqrt(z) - 2) / z, lambda z: z / 2)


def erf(terms: int, squarings: int, end: float) -> Problem:
    """1 / erfc(a) = (1 + a P(a) / n) ^ n, with n = 2 ^ squarings."""
    power = mpf(2) ** squarings

    def weight(a: mpf) -> mpf:
        return a * mp.erfc(a) ** (1 + 1 / power) / mp.erf(a)

    return Problem(0, end, terms, lambda a: power * (mp.erfc(a) ** (-1 / power) - 1) / a, weight)


def fit(problem: Problem, rounded: Callable[[mpf], float]) -> tuple[list[float], float]:
    """The coefficients, lowest first, and the worst error. Each is rounded, and the later ones make up for it."""
    middle, radius = mpf(problem.start + problem.end) / 2, mpf(problem.end - problem.start) / 2
    grid = [middle - radius * mp.cospi((n + mpf(0.5)) / GRID_POINTS) for n in range(GRID_POINTS)]
    rest, weights = [problem.target(x) for x in grid], [problem.weight(x) for x in grid]
    coefficients: list[float] = []
    for power in range(problem.terms):
        # What is left is x^power times a shorter polynomial.
        scaled = [weight * abs(x) ** power for x, weight in zip(grid, weights)]
        coefficients.append(rounded(remez(grid, rest, scaled, problem.terms - power)[0]))
        rest = [(value - coefficients[-1]) / x for x, value in zip(grid, rest)]
    return coefficients, float(max(abs(value * x**problem.terms) * w for x, value, w in zip(grid, rest, weights)))


def remez(grid: list[mpf], values: list[mpf], weights: list[mpf], terms: int) -> list[mpf]:
    """The polynomial whose greatest weighted error on the grid is least."""
    points = [(2 * n + 1) * len(grid) // (2 * terms + 2) for n in range(terms + 1)]
    for _ in range(MOST_EXCHANGES):
        rows = [[*(grid[at] ** k for k in range(terms)), (-1) ** n / weights[at]] for n, at in enumerate(points)]
        *coefficients, level = mp.lu_solve(rows, [values[at] for at in points])
        errors = [(mp.polyval(coefficients[::-1], x) - value) * w for x, value, w in zip(grid, values, weights)]
        sizes = [abs(error) for error in errors]
        if max(sizes) <= abs(level) * 1.001:
            break
        runs = groupby(range(len(grid)), key=lambda at: errors[at] > 0)
        points = [max(run, key=sizes.__getitem__) for _, run in runs]
        while len(points) > terms + 1:
            # The least peak goes, and with it a neighbour if the signs would else not alternate.
            is_odd = (len(points) - terms - 1) % 2
            choices = [0, len(points) - 1] if is_odd else range(len(points))
            least = min(choices, key=lambda n: sizes[points[n]])
            if 0 < least < len(points) - 1:
                least -= sizes[points[least - 1]] < sizes[points[least + 1]]
                del points[least]
            del points[least]
    return list(coefficients)


def single(number: mpf) -> float:
    return float(struct.unpack("f", struct.pack("f", float(number)))[0])


def main() -> None:
    tables: dict[str, tuple[Callable[[mpf], float], dict[str, Problem]]] = {
        "SINGLE": (single, {"exp": exp(7), "tanh": tanh(2), "log": log(3), "erf": erf(11, 2, 3.85)}),
        "DOUBLE": (float, {"exp": exp(13), "tanh": tanh(5), "log": log(7), "erf": erf(23, 3, 5.9)}),
    }
    for name, (rounded, problems) in tables.items():
        print(f"{name}:")
        for function, problem in problems.items():
            coefficients, error = fit(problem, rounded)
            print(f"    {function}: &{coefficients}, // within {error:.1e}")


if __name__ == "__main__":
    main()
