"""Compiles MLIR, and calls it on NumPy, PyTorch and JAX arrays.

model = rappel.compile("model.mlir")
logits = model.forward(image)
"""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, TypedDict

from . import _native
from ._errors import CompileError, Diagnostic, Error, ExecutionError, Note
from ._native import Function, __version__, has_llvm

if TYPE_CHECKING:
    from typing_extensions import Unpack

__all__ = [
    "CompileError",
    "Diagnostic",
    "Error",
    "ExecutionError",
    "Function",
    "Module",
    "Note",
    "Options",
    "__version__",
    "compile",
    "has_llvm",
    "opt",
    "to_llvm",
    "to_object",
]


class Module:
    """Compiled code. Each public function is an attribute and an item: `module.forward`, `module["a.b"]`.

    Iterating gives their names. The code is freed when the module and its functions are gone.
    """

    def __init__(self, program: _native.Program) -> None:
        self.__program = program
        self.__obstacles = dict(program.functions())

    def __getattr__(self, name: str) -> Function:
        # `copy` probes for special methods before there is a program.
        if name.startswith("__") and name.endswith("__") or name not in self.__obstacles:
            raise AttributeError(f"the module has no public function @{name}", name=name, obj=self)
        function = vars(self)[name] = self[name]
        return function

    def __getitem__(self, name: str) -> Function:
        if obstacle := self.__obstacles[name]:
            raise TypeError(f"@{name} cannot be called from Python: {obstacle}")
        return self.__program.function(name)

    def __iter__(self) -> Iterator[str]:
        return (name for name, obstacle in self.__obstacles.items() if not obstacle)

    def __dir__(self) -> Iterable[str]:
        return {*super().__dir__(), *self}

    def __repr__(self) -> str:
        return f"<rappel.Module of {', '.join(f'@{name}' for name in self) or 'no functions'}>"


class Options(TypedDict, total=False):
    """The keywords of `to_llvm` and `to_object`. Each is a flag of `rappel compile`, and has its default."""

    opt: int
    target: str | None
    cpu: str | None
    backend: Literal["auto", "rappel", "llvm"]
    c_interface: bool
    bare_pointers: bool
    index_bitwidth: int | None
    data_layout: str | None
    module: str | None
    line_tables: bool
    openmp: bool
    runtime_checks: bool
    strict_float: bool
    mlir_version: int | None
    drop_transform_script: bool


def compile(
    source: object,
    *,
    opt: int = 2,
    cpu: str = "native",
    backend: Literal["auto", "rappel", "llvm"] = "auto",
    openmp: bool = False,
    runtime_checks: bool = True,
    strict_float: bool = False,
    module: str | None = None,
    mlir_version: int | None = None,
    drop_transform_script: bool = False,
    functions: Mapping[str, Callable[..., Any]] | None = None,
    shared_libs: Sequence[str | os.PathLike[str]] = (),
) -> Module:
    """Compiles MLIR into this process.

    Args:
        source: Text, bytes of text or bytecode, a path, or any object that prints as MLIR. A string of one line that
            ends in `.mlir` or `.mlirbc` is a path.
        opt: The level of optimisation, 0 to 3. With no libLLVM the code is unoptimised, and a warning says so.
        cpu: The processor to make code for.
        backend: What makes the machine code. "auto" is Rappel's own back end at level 0, and else LLVM.
        openmp: Runs parallel loops on threads. It needs libomp.
        runtime_checks: Checks indices and shapes, so that a bad one raises `ExecutionError`.
        strict_float: Does not reorder sums, fuse products or approximate functions in linalg ops.
        module: The name of a nested module to compile in place of the outer one.
        mlir_version: The release of MLIR that wrote the source, for text whose meaning has changed since.
        drop_transform_script: Leaves out the ops of the `transform` dialect.
        functions: Python functions for those that the module declares, by name.
        shared_libs: Libraries that define others.

    Raises:
        CompileError: The source is invalid, or calls a function that nothing defines.
    """
    options = Options(
        opt=opt,
        cpu=cpu,
        backend=backend,
        openmp=openmp,
        runtime_checks=runtime_checks,
        strict_float=strict_float,
        module=module,
        mlir_version=mlir_version,
        drop_transform_script=drop_transform_script,
    )
    return Module(_native.compile(_source(source), options, dict(functions or {}), shared_libs))


def opt(
    source: object,
    *passes: str,
    generic: bool = False,
    locations: bool = False,
    allow_unregistered_dialect: bool = False,
    mlir_version: int | None = None,
    drop_transform_script: bool = False,
) -> str:
    """Verifies MLIR, runs passes on it and prints it, as `rappel opt` does.

    Args:
        source: As for `compile`.
        passes: Such as "canonicalize" or "func.func(affine-loop-unroll{unroll-factor=2})", or one whole pipeline,
            "builtin.module(...)".
        generic: Prints every op in the generic form.
        locations: Prints locations.
        allow_unregistered_dialect: Accepts ops, types and attributes of unknown dialects.
        mlir_version, drop_transform_script: As for `compile`.
    """
    is_whole = len(passes) == 1 and passes[0].lstrip().startswith("builtin.module(")
    pipeline = passes[0] if is_whole else f"builtin.module({','.join(name.removeprefix('--') for name in passes)})"
    options = Options(mlir_version=mlir_version, drop_transform_script=drop_transform_script)
    return _native.opt(_source(source), pipeline, options, generic, locations, allow_unregistered_dialect)


def to_llvm(source: object, **options: Unpack[Options]) -> str:
    """Gives LLVM IR as text. `source` is as for `compile`, and `Options` lists the keywords."""
    return _native.to_llvm(_source(source), options).decode()


def to_object(source: object, **options: Unpack[Options]) -> bytes:
    """Gives the bytes of an object file. `source` is as for `compile`, and `Options` lists the keywords."""
    return _native.to_object(_source(source), options)


def _source(source: object) -> bytes | str:
    """The MLIR, or the path of its file."""
    if isinstance(source, str) and source.endswith((".mlir", ".mlirbc")) and "\n" not in source:
        source = Path(source)
    if isinstance(source, os.PathLike):
        os.stat(source)  # A missing file is then Python's usual error.
        return os.fsdecode(source)
    if isinstance(source, bytes | bytearray | memoryview):
        return bytes(source)
    if type(source).__str__ is object.__str__:
        raise TypeError(
            f"the source must be MLIR's text or bytes, a path, or print as MLIR, not {type(source).__name__}"
        )
    return str(source).encode()
