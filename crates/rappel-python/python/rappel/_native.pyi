from collections.abc import Callable, Sequence
from os import PathLike
from typing import Any, final

from . import Options

__all__ = ["Function", "Program", "__version__", "compile", "has_llvm", "main", "opt", "to_llvm", "to_object"]
__version__: str

@final
class Function:
    """A compiled function. Call it with an array for each tensor or memref, and a number for each scalar."""

    @property
    def __name__(self) -> str: ...
    def __call__(self, *arguments: object) -> Any: ...

@final
class Program:
    def functions(self) -> list[tuple[str, str | None]]: ...
    def function(self, name: str) -> Function: ...

def has_llvm() -> bool:
    """Whether there is a libLLVM 22, which optimising needs."""

def compile(
    source: bytes | str,
    keywords: Options,
    functions: dict[str, Callable[..., Any]],
    shared_libs: Sequence[str | PathLike[str]],
) -> Program: ...
def opt(
    source: bytes | str, pipeline: str, keywords: Options, generic: bool, locations: bool, allow_unregistered: bool
) -> str: ...
def to_llvm(source: bytes | str, keywords: Options) -> bytes: ...
def to_object(source: bytes | str, keywords: Options) -> bytes: ...
def main(arguments: Sequence[str]) -> int: ...
