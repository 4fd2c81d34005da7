"""The ways in which compiled code hands an agent back to Python."""

import linecache
from pathlib import Path
from typing import NamedTuple

INTERRUPTED = "a signal arrived"


class CompileError(TypeError):
    """A class that is marked `@sg.compiled` has to run as Python."""


class UnsupportedError(Exception):
    """An operation cannot be compiled. Its line becomes a trap, and the rest still compiles."""


class Trap(NamedTuple):
    """A place where a kernel gives up, because only Python knows what happens next."""

    file: str
    line: int
    reason: str

    def __str__(self) -> str:
        if not self.file:
            return self.reason
        source = linecache.getline(self.file, self.line).strip()
        quoted = f" (`{source}`)" if source else ""
        return f"{Path(self.file).name}, line {self.line}{quoted}: {self.reason}"
