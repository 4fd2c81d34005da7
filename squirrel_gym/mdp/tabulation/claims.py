"""Holding the `P` that an env publishes against what its `step` does."""

import math
from collections import defaultdict
from collections.abc import Hashable, Iterable
from contextlib import suppress
from typing import NamedTuple

import numpy as np

from ...user_code.tracebacks import describe
from ..spaces import numbering
from ..table import PROBABILITY_TOLERANCE, Flags, Floats, Table
from ..table_env import TableEnv
from ..trust import Env
from .bench import Bench
from .errors import HiddenStateError, TabulateError
from .exploration import MAX_STATES, Explorer, exploring
from .graph import Graph
from .runner import Outcomes
from .snapshot import portrait
from .witness import Witness

_REAL_STEPS, _MOST_KEPT = 20_000, 16
_ONE_DRAW = "does not draw exactly one np_random.random()"
# By the env's code and data, since every call that is given the env asks again.
_verdicts: dict[Hashable, "Verdict"] = {}


class Verdict(NamedTuple):
    #: How the env's steps differ from `P` in a way that changes its values.
    mismatch: str | None = None
    #: How else they differ from sampling `P`, draw for draw.
    straying: str | None = None


def hold_against_step(env: Env, table: Table, start: Floats | None) -> Verdict:
    """Given a `start`, the env claims to sample `table`, so every action is tried, legal or not."""
    bench, key = Bench(env), None
    bench.step_limit = None
    with suppress(TabulateError, RecursionError), bench.borrowed() as survey:
        key = portrait(survey), start is None
    if key not in _verdicts or key is None:
        if len(_verdicts) >= _MOST_KEPT:
            _verdicts.pop(next(iter(_verdicts)))
        _verdicts[key] = _Claim(bench, table, start).verdict()
    return _verdicts[key]


class _Claim:
    def __init__(self, bench: Bench, table: Table, start: Floats | None) -> None:
        self._bench, self._table, self._start = bench, table, start
        self._states = numbering(bench.env.observation_space)
        self._actions = numbering(bench.env.action_space)
        # Many a P ends the episode only in the step after a goal, which changes no value.
        stays = (table.next_state == table.state) | table.terminated
        busy = (table.probability > 0) & ~(stays & (table.reward == 0))
        self._rests: Flags = np.bincount(table.state, busy, table.n_states) == 0

    def verdict(self) -> Verdict:
        """Compare every outcome or, if the env cannot be tabulated, those of real episodes."""
        legal = self._table.legal if self._start is None else None
        try:
            if self._table.n_states <= MAX_STATES:
                with suppress(TabulateError):
                    try:
                        return exploring(self._bench, self._compare, notes_draws=True, legal=legal)
                    except HiddenStateError as error:
                        return Verdict(error.finding.rstrip("."))
            return self._watch_episodes()
        except Exception as error:
            return Verdict(f"it cannot be stepped ({describe(error)})")

    def _compare(self, explorer: Explorer) -> Verdict:
        graph, straying = explorer.explore(), None
        if misfit := explorer.runner.observations.misfit:
            return Verdict(misfit)
        for situation, rows in graph.rows.items():
            for action, row in enumerate(rows):
                pair = situation.observation * self._table.n_actions + action
                if row and (mismatch := self._mismatch(graph, pair, row)):
                    if self._table.legal[situation.observation, action]:
                        return Verdict(f"{self._place(pair)} {mismatch}")
                    straying = f"{self._place(pair)}, which P does not list, {mismatch}"
                straying = straying or self._straying(pair, row)
        return Verdict(None, straying or self._start_straying(graph))

    def _place(self, pair: int) -> str:
        state, action = divmod(pair, self._table.n_actions)
        return f"action {self._actions.element(action)} in state {self._states.element(state)}"

    def _mismatch(self, graph: Graph, pair: int, row: Outcomes) -> str | None:
        table = self._table
        listed = slice(*table.offsets[pair : pair + 2].tolist())
        paid = sum(chance * outcome.reward for outcome, chance in row.items())
        slack = PROBABILITY_TOLERANCE * table.reward_size.item(pair)
        if not math.isclose(paid, promised := table.expected_reward.item(pair), abs_tol=slack):
            return f"pays {paid:g} on average, where P says {promised:g}"
        real = self._onward((o.observation, graph.terminates(o), p) for o, p in row.items())
        columns = table.next_state, table.terminated, table.probability
        claimed = self._onward(zip(*(each[listed].tolist() for each in columns), strict=True))
        for state in [*real, *claimed]:
            chance, promised = real[state], claimed[state]
            if not math.isclose(chance, promised, rel_tol=PROBABILITY_TOLERANCE, abs_tol=1e-12):
                what = "ends" if state is None else f"goes on to {self._states.element(state)}"
                return f"{what} with chance {chance:.7g}, where P says {promised:.7g}"
        return None

    def _onward(self, outcomes: Iterable[tuple[int, bool, float]]) -> dict[int | None, float]:
        """The chance of going on to each state, and under None that of an ending."""
        chances: dict[int | None, float] = defaultdict(float)
        for state, ends, chance in outcomes:
            chances[None if ends or self._rests[state] else state] += chance
        return chances

    def _straying(self, pair: int, row: Outcomes | None) -> str | None:
        if self._start is None:
            return None
        if row is None:
            return f"step refuses {self._place(pair)}"
        for outcome in row:
            if outcome.draw is None:
                return f"step {_ONE_DRAW} for {self._place(pair)}"
            if outcome.truncated:
                return "step truncates by itself"
            if (real := outcome[1:4]) != (listed := self._table.outcome(pair, outcome.draw)):
                return (
                    f"for {self._place(pair)} and the draw {outcome.draw:.3g}, step gives {real} "
                    f"as its state, reward and ending, where P gives {listed}"
                )
        return None

    def _start_straying(self, graph: Graph) -> str | None:
        if self._start is None:
            return None
        if graph.step_limit or graph.counts_time:
            return "step ends the episode by its own count of steps"
        bounds = self._start.cumsum()
        for starts in graph.starts:
            if any(outcome.draw is None for outcome in starts):
                return f"reset {_ONE_DRAW}"
            states = [outcome.observation for outcome in starts]
            chances = np.bincount(states, list(starts.values()), len(bounds))
            is_alike = np.allclose(chances, self._start, PROBABILITY_TOLERANCE, 1e-12)
            if not is_alike or states != [(bounds > o.draw).argmax() for o in starts]:
                return "reset does not follow initial_state_distrib"
        return None

    def _watch_episodes(self) -> Verdict:
        witness = Witness(self._bench, self._table, self._states.index, rests=self._rests)
        if objection := witness.objection(_REAL_STEPS):
            return Verdict(objection)
        return Verdict(None, None if self._start is None else self._replay(self._start))

    def _replay(self, start: Floats) -> str | None:
        """Step the env and its table side by side, from one seed."""
        env, twin = self._bench.env, TableEnv(self._table, start)
        actions = np.random.default_rng(1).integers(self._table.n_actions, size=_REAL_STEPS)
        with self._bench.borrowed():
            seed: int | None = 0
            is_over = True
            for action in actions.tolist():
                if (
                    is_over
                    and self._states.index(env.reset(seed=seed)[0]) != twin.reset(seed=seed)[0]
                ):
                    return "with the same seed, reset differs from sampling initial_state_distrib"
                observation, *rest, _ = env.step(self._actions.element(action))
                if [self._states.index(observation), *rest] != list(twin.step(action)[:4]):
                    return "with the same seed, step differs from sampling P"
                seed, is_over = None, bool(rest[1])
        return None
