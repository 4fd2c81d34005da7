"""Operations that compiled code asks Python to do. Trying one on samples shows its result's kind.

This is how lists, dicts, sets and most of NumPy work, so they mean just what they mean in Python.
"""

import operator
import warnings
from collections.abc import Iterator, Sequence
from itertools import islice, product
from types import ModuleType
from typing import Any, NamedTuple

import numpy as np

from ..global_random import GLOBAL_GENERATORS
from .boxing import call_object
from .emitter import Emitter, Value
from .failures import UnsupportedError
from .kinds import (
    BOOL,
    NEVER,
    Constant,
    Container,
    Generator,
    Kind,
    Number,
    describe,
    is_data,
    join,
)
from .observer import ITEMS, KEYS, Sampler
from .program import Plan, Site
from .unboxing import take


def transposed(rows: Any) -> Iterator[tuple[Any, ...]]:
    return zip(*rows)  # noqa: B905


# A trap repeats the run, so a call may touch nothing but its arguments and the run's generators.
_HARMLESS_PACKAGES = (
    *("bisect.", "collections.", "copy.", "heapq.", "itertools.", "math.", "numpy.", "operator."),
    *("random.", "scipy.special.", "statistics."),
)
_HARMLESS_BUILTINS = {
    *(abs, all, any, bool, dict, divmod, enumerate, float, frozenset, hash, int, isinstance, iter),
    transposed,
    *(len, list, max, min, next, pow, range, reversed, round, set, sorted, str, sum, tuple, zip),
}
_HARMFUL_PREFIXES = (
    *("save", "load", "dump", "tofile", "fromfile", "genfrom", "memmap", "info", "show", "test"),
    "open",
    *("seterr", "set_", "setflags", "resize", "as_strided", "is_", "attrgetter", "methodcaller"),
)
_MOST_SAMPLES = 48


class Member(NamedTuple):
    """Reads an attribute of its first argument and, if that is a method, calls it."""

    name: str

    def __call__(self, owner: Any, *arguments: Any, **keywords: Any) -> Any:
        member = getattr(owner, self.name)
        return member(*arguments, **keywords) if callable(member) else member


def is_harmless(function: Any) -> bool:
    name = function.name if isinstance(function, Member) else getattr(function, "__name__", "")
    owner = getattr(function, "__self__", None)
    if not callable(function) or name.startswith(_HARMFUL_PREFIXES):
        return False
    if isinstance(function, Member | np.ufunc) or hasattr(function, "__objclass__"):
        return True  # a method, whose receiver is checked as an argument
    if isinstance(owner, np.ufunc) or any(owner is each for each in GLOBAL_GENERATORS):
        return True
    if not isinstance(owner, ModuleType | type | None):
        return False
    home = owner if isinstance(owner, type) else function
    package = f"{getattr(home, '__module__', '')}.".lstrip("_")
    return package.startswith(_HARMLESS_PACKAGES) or home in _HARMLESS_BUILTINS


def ask_python(site: Site, function: Any, kinds: Sequence[Kind]) -> Plan:
    name = getattr(function, "__name__", None) or getattr(function, "name", type(function).__name__)
    if not is_harmless(function):
        raise UnsupportedError(f"compiled code cannot call {name}")
    for kind in kinds:
        is_function = isinstance(kind, Constant) and is_harmless(kind.value)
        if not (is_data(kind) or is_function or isinstance(kind, Generator)):
            raise UnsupportedError(f"compiled code cannot pass {describe(kind)} to {name}")
    with np.errstate(all="ignore"), warnings.catch_warnings(action="ignore"):
        result = _result_kind(site, function, kinds)
    if result == NEVER:
        operands = " and ".join(map(describe, kinds))
        raise UnsupportedError(f"the compiler cannot tell what {name} gives for {operands}")

    def emit(e: Emitter, *values: Value) -> Value:
        return take(e, call_object(e, function, values, site.keywords), result)

    return Plan(result, emit)


def _result_kind(site: Site, function: Any, kinds: Sequence[Kind]) -> Kind:
    def trial(number: int, length: int, literal: bool) -> Kind:
        sampler = Sampler(site.program.snapshot.contents, number, length, literal)
        return join(*_results(site, function, kinds, sampler))

    result = trial(1, 2, literal=True)
    if result == BOOL and function in (operator.lt, operator.le, operator.gt, operator.ge):
        result = Number.of(bool, np.bool_)  # whichever the deciding items of two tuples give
    # A container may be empty, or hold a key that the samples lack. NumPy has no such surprises.
    from_numpy = str(getattr(function, "__module__", "")).startswith("numpy")
    if kinds and isinstance(kinds[0], Container) and not from_numpy:
        result = join(result, trial(1, 2, literal=False), trial(1, 0, literal=True))
    for sizes in ((1, 1, True), (1, 2, False), (0, 2, True), (1, 1, False)):
        if result == NEVER:
            result = trial(*sizes)
    return result


def _results(site: Site, function: Any, kinds: Sequence[Kind], sampler: Sampler) -> Iterator[Kind]:
    count = len(kinds) - len(site.keywords)
    for variants in islice(product(*(range(sampler.variants(k)) for k in kinds)), _MOST_SAMPLES):
        sampler.known.clear()
        try:
            samples = list(map(sampler.sample, kinds, variants))
            result = function(
                *samples[:count], **dict(zip(site.keywords, samples[count:], strict=True))
            )
        except Exception:  # if the real values fail too, that is a trap
            continue
        for sample, kind in list(sampler.known.values()):
            if isinstance(kind, Container) and kind.cls is not Iterator:
                sampler.look_inside(sample, kind)  # the call may have put something in
        place = (*site.place, type(result).__name__)
        if function is transposed:
            result = iter([sampler.of_any_length(each, (*place, ITEMS)) for each in result])
        kind = sampler.kind_of(
            sampler.of_any_length(result, place) if function is tuple else result, place
        )
        sampler.try_factories()
        first = kinds[0] if kinds else NEVER
        if (
            isinstance(kind, Container)
            and isinstance(first, Container)
            and function is operator.sub
        ):
            for part in (KEYS, ITEMS):  # samples are all alike, so their difference is empty
                sampler.widen((*place, part), sampler.held(first, part))
        yield kind
