"""What a function's bytecode says, with that of the functions inside it."""

import dis
import hashlib
from collections.abc import Iterator
from functools import lru_cache
from itertools import pairwise
from types import CodeType
from typing import Any, NamedTuple

_IMPORTERS = ("import_module", "__import__")
_OUTER_LOADS = ("LOAD_GLOBAL", "LOAD_DEREF")


class CodeFacts(NamedTuple):
    digest: str
    global_names: tuple[str, ...]
    attributes: tuple[str, ...]
    stored_attributes: frozenset[str]
    #: The line of an assignment to a global or nonlocal variable, counted from the first.
    outer_assignment: int | None
    literal_sets: tuple[frozenset[object], ...]
    #: Whether it uses `is` other than with None, True or False.
    compares_identity: bool
    #: Each import's module, how many dots lead it, and the names that are taken from it.
    imports: tuple[tuple[str, int, tuple[str, ...]], ...]
    texts: tuple[str, ...]
    #: Whether it reads the attribute `random` of an outer variable, as in `np.random`.
    reads_outer_random: bool


@lru_cache(maxsize=4096)
def code_facts(code: CodeType) -> CodeFacts:
    codes = list(_with_nested(code))
    instructions = [
        (each, i)
        for each in codes
        for i in dis.get_instructions(each)
        if i.opname != "EXTENDED_ARG"
    ]
    operations = [(i.opname, i.argval) for _, i in instructions]
    outer = (
        ((i.positions and i.positions.lineno) or code.co_firstlineno) - code.co_firstlineno
        for each, i in instructions
        if i.opname == "STORE_GLOBAL"
        or (i.opname == "STORE_DEREF" and i.argval in each.co_freevars)
    )

    def names(*opnames: str) -> list[str]:
        return sorted({name for opname, name in operations if opname in opnames})

    def constant(value: object) -> object:
        if isinstance(value, frozenset):  # its order changes from process to process
            return sorted(map(repr, value))
        return None if isinstance(value, CodeType) else value

    parts = [
        (c.co_code, c.co_names, c.co_varnames, c.co_exceptiontable, [*map(constant, c.co_consts)])
        for c in codes
    ]
    return CodeFacts(
        hashlib.sha256(repr(parts).encode()).hexdigest()[:24],
        tuple(names("LOAD_GLOBAL")),
        tuple(names("LOAD_ATTR", "LOAD_METHOD", "LOAD_SUPER_ATTR", "IMPORT_FROM")),
        frozenset(names("STORE_ATTR")),
        next(outer, None),
        tuple(each for c in codes for each in c.co_consts if isinstance(each, frozenset)),
        any(b == "IS_OP" and a != "LOAD_CONST" for (a, _), (b, _) in pairwise(operations)),
        tuple(_imports(operations)),
        tuple(each for c in codes for each in c.co_consts if isinstance(each, str)),
        any(op in _OUTER_LOADS and name == "random" for (op, _), (_, name) in pairwise(operations)),
    )


def _imports(operations: list[tuple[str, Any]]) -> Iterator[tuple[str, int, tuple[str, ...]]]:
    operations = [each for each in operations if each[0] != "PUSH_NULL"]
    for index, (opname, value) in enumerate(operations[1:], 1):
        before = operations[index - 1][1]
        if opname == "IMPORT_NAME":
            yield value, operations[index - 2][1], before or ()
        elif opname == "LOAD_CONST" and isinstance(value, str) and before in _IMPORTERS:
            yield value, 0, ()


def _with_nested(code: CodeType) -> Iterator[CodeType]:
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _with_nested(constant)
