"""How an env's steps depend on its own step counter. Mostly they do not, until the last one."""

import math
from bisect import bisect
from collections import defaultdict
from operator import itemgetter

from .findings import reads_its_clock
from .likeness import behaviour
from .runner import Rows, Runner

# For one state. There are so many only if the counter is computed with, which makes each a span.
_MOST_SPANS = 10_000


class TimeMatters(Exception):
    """The counter does more than end the episode. Its arguments are an inner state and a time."""


class Timeline:
    def __init__(self, runner: Runner, step_limit: int | None) -> None:
        self._runner, self._given_limit = runner, step_limit
        #: For each inner state: the first time, the first time after that, and the rows between.
        self._spans: dict[int, list[tuple[int, float, Rows]]] = defaultdict(list)
        self._n_spans = 0
        #: The step that the counter makes the last.
        self.own_limit: int | None = None
        self._can_outlast = self.times_success = False

    @property
    def spans_per_state(self) -> float:
        return self._n_spans / max(len(self._spans), 1)

    def rows(self, inner: int, time: int) -> Rows:
        return self._span(inner, time)[0]

    def check(self, inner: int) -> None:
        """Raise TimeMatters unless the state acts at all times as at first, up to `own_limit`."""
        first, time = self._span(inner, 0)
        while time < (self.own_limit or self._given_limit or math.inf):
            now = int(time)
            rows, time = self._span(inner, now)
            if rows != first and _leads(rows) != _leads(first):
                is_last = not _goes_on(rows) and _shows(rows) == _shows(first)
                if not is_last or self._can_outlast or self.own_limit not in (None, now + 1):
                    raise TimeMatters(inner, now)
                self.own_limit = now + 1
                self.times_success |= _successes(rows) != _successes(first)
                return
        if _goes_on(first):
            if self.own_limit:
                raise TimeMatters(inner, self.own_limit - 1)
            self._can_outlast = True

    def last_step(self, inner: int) -> int | None:
        """The first step of an episode in which whatever is done in this state ends it."""
        time = 0.0
        while time < math.inf:
            rows, until = self._span(inner, int(time))
            if not _goes_on(rows):
                return int(time) + 1
            time = until
        return None

    def _span(self, inner: int, time: int) -> tuple[Rows, float]:
        spans = self._spans[inner]
        index = bisect(spans, time, key=itemgetter(0))
        if index and time < spans[index - 1][1]:
            return spans[index - 1][2], spans[index - 1][1]
        if len(spans) > _MOST_SPANS:
            raise reads_its_clock(self._runner)
        rows, until = self._runner.rows(inner, time)
        spans.insert(index, (time, until, rows))
        self._n_spans += 1
        return rows, until


def _goes_on(rows: Rows) -> bool:
    return any(not outcome.ends for row in rows for outcome in row or ())


def _leads(rows: Rows) -> object:
    return behaviour(rows, lambda o: (o.observation, bool(o.success), None if o.ends else o.inner))


def _successes(rows: Rows) -> object:
    return behaviour(rows, lambda outcome: (outcome.observation, bool(outcome.success)))


def _shows(rows: Rows) -> object:
    return behaviour(rows, lambda outcome: outcome.observation)
