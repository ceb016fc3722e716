"""The exceptions that are Rappel's own."""

from collections.abc import Sequence
from typing import NamedTuple


class Note(NamedTuple):
    """A remark that goes with an error, such as the line of a front end's source that an op comes from."""

    message: str
    file: str | None
    line: int | None
    column: int | None


class Diagnostic(NamedTuple):
    """One error in the source. Lines and columns count from 1."""

    message: str
    file: str | None
    line: int | None
    column: int | None
    notes: Sequence[Note]


class Error(Exception):
    """The base of Rappel's exceptions. One of just this class is a crash of Rappel itself."""


class CompileError(Error):
    """The source cannot be compiled. It prints as the `rappel` command would print it.

    `errors` has an error for each function at fault. `message`, `file`, `line`, `column` and `notes` are the first's.
    """

    def __init__(self, text: str, errors: Sequence[Diagnostic]) -> None:
        super().__init__(text, errors)
        self.errors = errors
        self.message, self.file, self.line, self.column, self.notes = errors[0]

    def __str__(self) -> str:
        return str(self.args[0])


class ExecutionError(Error, RuntimeError):
    """Compiled code has failed a `cf.assert` or a run-time check, or has run out of memory."""


# Tracebacks then show the names that users import.
Error.__module__ = CompileError.__module__ = ExecutionError.__module__ = "rappel"
