"""Every way in which one call's random draws can fall, each with its exact chance.

The call is made again and again. Its draws follow a script of choices, and at the first draw
that the script does not cover, it stops and the script is extended by each possible choice.
"""

import math
import sys
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence
from itertools import count, cycle, islice, product
from random import Random
from types import FrameType
from typing import Any, Generic, NamedTuple, TypeVar

from ...user_code.tracebacks import line_of_user
from .errors import Signal, TabulateError

Result = TypeVar("Result", bound=Hashable)
Choices = tuple[int, ...]

MAX_WAYS = 100_000
_MOST_PICKS = 300
_NEGLIGIBLE = 1e-18
_LOOP_TRIALS, _LOOP_STARTS_TRIED, _MOST_PAIRS = 5, 4, 100


class Draw(NamedTuple):
    """A call of a generator's method, and which of its values is meant."""

    method: str
    part: int


class Fork(Signal):
    """The script has run out at a draw."""

    def __init__(self, chances: Sequence[float], draw: Draw) -> None:
        super().__init__()
        self.chances, self.method = chances, draw.method
        frame: FrameType | None = sys._getframe(2)
        self.frame, stack = frame, []
        while frame and frame.f_code is not Script.run.__code__:
            stack.append((frame.f_code, frame.f_lasti))
            frame = frame.f_back
        #: Equal for the same draw on each lap of a loop.
        self.site = draw, tuple(stack), tuple(chances)


class Derailed(Signal):
    """The script does not fit the draws."""


class Script:
    """Makes the `choices`. After them it forks or, given a seed, chooses at random."""

    def __init__(self, choices: Choices = (), seed: int | None = None) -> None:
        self._choices, self._seed = choices, seed
        self.rewind()

    def rewind(self) -> None:
        self._random: Random | None = None
        self.picks, self.chance = 0, 1.0
        #: Every draw that was asked for, even one whose outcome is certain.
        self.draws: list[Any] = []

    def run(self, call: Callable[[], Any]) -> Any:
        Signal.raised.clear()
        try:
            result = call()
        except Exception:
            if not Signal.raised:
                raise
        if Signal.raised:
            raise Signal.raised[0]
        return result

    def pick(self, chances: Sequence[float], draw: Draw) -> int:
        """The index of one of `chances`, which are all above 0."""
        if len(chances) == 1:
            return 0
        if self.picks < len(self._choices):
            if (choice := self._choices[self.picks]) >= len(chances):
                raise Derailed
        elif self._seed is not None and self.picks < len(self._choices) + MAX_WAYS:
            self._random = self._random or Random(self._seed)
            choice = self._random.choices(range(len(chances)), chances)[0]
        else:
            raise Fork(chances, draw)
        self.picks, self.chance = self.picks + 1, self.chance * chances[choice]
        return choice


class _Path(NamedTuple):
    choices: Choices
    forks: tuple[Fork, ...]
    chance: float


class _Ways(NamedTuple):
    """How a call goes on from some draw."""

    results: dict[Any, float]
    #: For each earlier draw that a loop leads back to, the chance of each lap's choices.
    laps: dict[int, dict[Choices, float]]
    #: Each script that gave a result.
    exits: list[tuple[Choices, Any]]


class Branches(Generic[Result]):
    """The `chances` of each result of `call`."""

    def __init__(self, call: Callable[[Script], Result]) -> None:
        self._call, self._runs = call, 0
        self._trials: dict[tuple[Choices, int], object] = {}
        self._seeds = count()
        self._not_loops: set[object] = set()
        self.chances: dict[Result, float] = self._follow(_Path((), (), 1.0)).results

    def _follow(self, path: _Path) -> _Ways:
        self._runs += 1
        choices = path.choices
        try:
            result = self._call(Script(choices))
            return _Ways({result: 1.0}, {}, [(choices, result)])
        except Fork as error:
            fork = error
        if (first := self._start_of_lap(path, fork)) is not None:
            return _Ways({}, {first: {choices[first:]: 1.0}}, [])
        self._refuse_too_many(fork, path)
        ways = self._follow_each(path, fork)
        if not (laps := ways.laps.pop(len(choices), None)):
            return ways
        # Drawing again until the draw will do: each lap starts afresh, so only the exits count.
        leaving = sum(ways.results.values()) + sum(sum(e.values()) for e in ways.laps.values())
        if false_laps := self._false_laps(choices, list(laps), ways):
            self._not_loops.update((choices, lap) for lap in false_laps)
        elif leaving and self._goes_round_for_long(choices, laps, leaving):
            return _scaled(ways, 1 / leaving)
        else:
            self._not_loops.add(fork.site)
        return self._follow(path)

    def _follow_each(self, path: _Path, fork: Fork) -> _Ways:
        ways = _Ways(defaultdict(float), defaultdict(dict), [])
        if path.chance < _NEGLIGIBLE:  # a run of draws that could go on for ever
            return ways
        for choice, share in enumerate(fork.chances):
            longer = _Path((*path.choices, choice), (*path.forks, fork), path.chance * share)
            part = _scaled(self._follow(longer), share)
            for result, weight in part.results.items():
                ways.results[result] += weight
            for first, laps in part.laps.items():
                ways.laps[first] |= laps
            ways.exits.extend(part.exits)
        return ways

    def _start_of_lap(self, path: _Path, fork: Fork) -> int | None:
        """The earlier draw that this one repeats, if the choices since have left no trace."""
        earlier = [index for index, each in enumerate(path.forks) if each.site == fork.site]
        for first in earlier[::-1][:_LOOP_STARTS_TRIED]:
            before, lap = path.choices[:first], path.choices[first:]
            is_open = self._not_loops.isdisjoint([fork.site, (before, lap)])
            if is_open and self._leaves_no_trace(before, lap):
                return first
        return None

    def _false_laps(self, before: Choices, laps: list[Choices], ways: _Ways) -> set[Choices]:
        """The laps after which some way out of the loop gives another result.

        Every lap is tried with every way or, if that is too much, each with some of the other.
        """
        exits: list[Any] = [(script, 0, (result, 0)) for script, result in ways.exits]
        for first, outer_laps in ways.laps.items():
            for script, seed in product((before[:first] + lap for lap in outer_laps), range(3)):
                exits.append((script, seed, self._finish_at_random(script, seed)))
        pairs: Iterable[Any] = product(laps, exits)
        if len(laps) * len(exits) > _MOST_PAIRS:
            pairs = islice(zip(cycle(laps), cycle(exits)), max(len(laps), len(exits)))
        return {
            lap
            for lap, (script, seed, expected) in pairs
            if self._finish_at_random(before + lap + script[len(before) :], seed) != expected
        }

    def _goes_round_for_long(
        self, before: Choices, laps: dict[Choices, float], leaving: float
    ) -> bool:
        """Whether the loop is still the same after so many laps that more could not matter."""
        needed = math.ceil(math.log(1e-16) / math.log1p(-min(leaving, 0.5)))
        walk = Random(0).choices(list(laps), k=min(needed, MAX_WAYS // 5))
        return self._leaves_no_trace(before, tuple(choice for lap in walk for choice in lap))

    def _leaves_no_trace(self, before: Choices, lap: Choices) -> bool:
        for _ in range(_LOOP_TRIALS):
            key = before, next(self._seeds) % 64
            if key not in self._trials:
                self._trials[key] = self._finish_at_random(*key)
            if self._finish_at_random(before + lap, key[1]) != self._trials[key]:
                return False
        return True

    def _finish_at_random(self, choices: Choices, seed: int) -> object:
        script = Script(choices, seed)
        try:
            return self._call(script), script.picks - len(choices)
        except (Derailed, Fork):
            return object()

    def _refuse_too_many(self, fork: Fork, path: _Path) -> None:
        """The share of the choices that is behind us gives early notice of far too many."""
        done, width = 0.0, 1.0
        for choice, earlier in zip(path.choices, path.forks, strict=True):
            width /= len(earlier.chances)
            done += choice * width
        expected = self._runs / (done + width) if self._runs > MAX_WAYS / 20 else 0
        if self._runs > MAX_WAYS or expected > 3 * MAX_WAYS or len(path.choices) > _MOST_PICKS:
            raise TabulateError(too_many_ways(fork.method, fork.frame))


def too_many_ways(method: str, frame: FrameType | None) -> str:
    cure = "Draw only what is used, as with choice(cells, 2, replace=False)"
    is_order = method in ("shuffle", "permutation")
    return (
        f"with {method}(){line_of_user(frame)}, the draws of one reset or step can fall in more "
        f"than {MAX_WAYS:,} ways. " + (cure if is_order else "Draw less, or fix the layout")
    )


def _scaled(ways: _Ways, factor: float) -> _Ways:
    def scale(weights: dict[Any, float]) -> dict[Any, float]:
        return {key: weight * factor for key, weight in weights.items()}

    laps = {first: scale(each) for first, each in ways.laps.items()}
    return _Ways(scale(ways.results), laps, ways.exits)
