"""All that is not known to change. It is watched, since the next step may prove otherwise."""

import operator
from collections.abc import Iterable, Sequence
from itertools import accumulate
from random import Random
from typing import Any

from .errors import Signal
from .namespaces import ABSENT
from .survey import Parts, Survey, Variable

# The microseconds that watching may cost for each run of the env's code, on average.
_BUDGET = 40


class Constants:
    """What is small is looked at after every run, and the rest, such as a large P, at random."""

    def __init__(self, survey: Survey, changing: Iterable[Variable]) -> None:
        self._survey, self._changing, self._chooser = survey, set(changing), Random(0)
        self._variables = [each for each in survey.variables() if each not in self._changing]
        distinct = {id(parts): parts for parts in map(survey.parts, self._variables)}
        every = sorted(distinct.values(), key=_cost)
        #: Those of the containers and arrays.
        self.ids = {key for parts in every for key in (*parts.containers, *parts.arrays)}
        n_small = sum(total < _BUDGET for total in accumulate(map(_cost, every)))
        numbers = range(len(survey.namespaces))  # those of the env's own layers come first
        self._near = _Lookout(survey, numbers[: 4 * _BUDGET], every[:n_small], self._changing)
        self._far = _Lookout(survey, numbers[4 * _BUDGET :], every[n_small:], self._changing)

    def changed(self, is_thorough: bool) -> list[Variable]:
        looks_far = is_thorough or self._chooser.random() * self._far.cost < _BUDGET / 2
        if not (self._near.sees_change() or (looks_far and self._far.sees_change())):
            return []
        survey, rebound = self._survey, []
        for number, (namespace, first) in enumerate(
            zip(survey.namespaces, survey.values, strict=True)
        ):
            now = namespace.read()
            for name in now | first:
                if _differ([now.get(name, ABSENT)], [first.get(name, ABSENT)]):
                    rebound.append(Variable(number, name))
        edited = (each for each in self._variables if _have_changed(survey.parts(each)))
        return [each for each in dict.fromkeys([*rebound, *edited]) if each not in self._changing]


class _Lookout:
    """Compares many things in one go."""

    def __init__(
        self, survey: Survey, numbers: range, parts: Sequence[Parts], changing: set[Variable]
    ) -> None:
        self._readers = [survey.namespaces[number].read for number in numbers]
        self._expected = [dict(survey.values[number]) for number in numbers]
        self._excused = [(n - numbers.start, name) for n, name in changing if n in numbers]
        containers = [each for part in parts for each in part.containers.values()]
        self._containers = [[each[side] for each in containers] for side in (0, 1)]
        self._arrays = [each for part in parts for each in part.arrays.values()]
        self.cost = len(numbers) + sum(map(_cost, parts))

    def sees_change(self) -> bool:
        now = list(map(operator.call, self._readers))
        for index, name in self._excused:
            now[index][name] = self._expected[index][name] = None
        is_rebound = _differ(now, self._expected)
        return is_rebound or _differ(*self._containers) or _any_edited(self._arrays)


def _cost(parts: Parts) -> float:
    """Roughly the microseconds that a look takes."""
    items = sum(2 + len(container) for container, _ in parts.containers.values())
    return items / 100 + sum(0.2 + len(saved) / 10_000 for _, saved in parts.arrays.values())


def _have_changed(parts: Parts) -> bool:
    is_edited = any(_differ(*each) for each in parts.containers.values())
    return is_edited or _any_edited(parts.arrays.values())


def _any_edited(arrays: Iterable[tuple[Any, bytes]]) -> bool:
    return any(array.tobytes() != saved for array, saved in arrays)


def _differ(now: Any, saved: Any) -> bool:
    """Comparing skips the items that are the same object, so it is quick if nothing changed."""
    try:
        return bool(now != saved)
    except (Exception, Signal):  # it holds another array, or a stand-in
        return True
