"""Running `reset` or `step` from a snapshot, once for each way in which its draws can fall."""

import math
from collections.abc import Callable, Hashable
from functools import partial
from numbers import Real
from typing import Any, NamedTuple, NoReturn

from ...user_code.tracebacks import describe, place_of
from ..old_api import check_reset_pair, explain_failure
from ..spaces import action_numbering
from ..stepping import KEEP_TO_THE_SPACE, action_mask
from ..success import Success
from ..table import Flags
from .bench import Bench, has_drawn
from .errors import (
    BadObservationError,
    BadStepError,
    FixedSeedError,
    Signal,
    TabulateError,
    Unfollowable,
)
from .observations import Observations
from .script import Branches, Script
from .snapshot import Aside, Field, Memory, Role, Snapshot
from .stand_ins import Clock, ClockRead, Horizon, Seen
from .texts import text_of
from .uniform import Interval


class Outcome(NamedTuple):
    #: The number of the inner state that follows.
    inner: int
    observation: int
    reward: float = 0.0
    terminated: bool = False
    truncated: bool = False
    success: bool | None = None
    #: If draws are noted and there was just one, of `np_random.random()`: a value that it may have.
    draw: float | None = None

    @property
    def ends(self) -> bool:
        return self.terminated or self.truncated

    def seen(self) -> tuple[int, bool]:
        return self.observation, self.terminated


Outcomes = dict[Outcome, float]
#: For each action; None if the env refuses it as illegal.
Rows = list[Outcomes | None]


class Revised(Exception):
    """Something was learned about the env's variables, so the work so far is void."""


class Runner:
    """Numbers the inner states that it meets. It serves until it raises `Revised`."""

    def __init__(
        self, bench: Bench, memory: Memory, notes_draws: bool, legal: Flags | None
    ) -> None:
        """Given the `legal` actions for each observation, it tries no others."""
        self._bench, self.memory, self.name = bench, memory, bench.name
        self._notes_draws, self._legal = notes_draws, legal
        self.actions = action_numbering(bench.env.action_space)
        self.observations = Observations(bench.env.observation_space, self.actions.size)
        self._success = Success(bench.env)
        self.snapshots: list[Snapshot] = []
        self._numbers: dict[Hashable, int] = {}
        self._masks: dict[int, Any] = {}
        #: Each clock's value after a reset, and what a step adds to it.
        self._firsts: dict[Field, Any] = {}
        self._paces: dict[Field, Any] = {}
        self.size = 0
        memory.survey.restore()
        self.fresh = memory.take()

    def clocks(self, time: int) -> dict[str, Any]:
        """What each step counter shows after `time` steps."""
        return {self.memory.label(field): self._shown(field, time) for field in self._firsts}

    def allowed_actions(self, inner: int) -> list[int]:
        mask = self._masks.get(inner)
        return [a for a in range(self.actions.size) if mask is None or mask[a]]

    def starts(self, before: Snapshot) -> Outcomes:
        return Branches(partial(self.reset, before)).chances

    def rows(self, inner: int, time: int) -> tuple[Rows, float]:
        """What each action does after `time` steps, and the first time at which that may differ."""
        horizon = Horizon()
        rows: Rows = []
        for action in range(self.actions.size):
            try:
                if self._legal is not None and action not in self.allowed_actions(inner):
                    raise _Illegal
                rows.append(Branches(partial(self.step, inner, time, action, horizon)).chances)
            except _Illegal:
                rows.append(None)
        for field in self._firsts.keys() - self._paces.keys():  # no step has gone on to show a pace
            self._promote(field)
        return rows, time + horizon.steps

    def reset(self, before: Snapshot, script: Script) -> Outcome:
        def call() -> Outcome:
            observation, info = self._bench.reset()
            check_reset_pair(self._bench.env, observation, info)
            info = info or {}
            after = self.memory.take(before)
            for clock in (aside for aside in after.asides if aside.stand_in is None):
                is_whole = isinstance(clock.value, Real) and not clock.value % 1
                if not is_whole or self._firsts.setdefault(clock.field, clock.value) != clock.value:
                    raise Seen(clock.field)
            return self._outcome(after, observation, info, script)

        stand_ins = [
            (aside, aside.stand_in) for aside in before.asides if aside.stand_in is not None
        ]
        return self._run(before, stand_ins, script, call, "reset")

    def step(self, inner: int, time: int, action: int, horizon: Horizon, script: Script) -> Outcome:
        before = self.snapshots[inner]

        def call() -> Outcome:
            result = self._bench.env.step(self.actions.element(action))
            observation, reward, terminated, truncated, info = result
            after, info = self.memory.take(before), info or {}
            for generator, state, label in before.generators:
                if has_drawn(generator, state):
                    raise FixedSeedError(
                        f"it seeds {label} in each episode, so its draws are always the same. "
                        "Seed only with the seed that reset is given"
                    )
            if not math.isfinite(reward := float(reward)):
                raise BadStepError(f"a step pays {reward}")
            outcome = self._outcome(after, observation, info, script)
            outcome = outcome._replace(
                reward=reward, terminated=bool(terminated), truncated=bool(truncated)
            )
            if not outcome.ends:
                self._check_clocks(after, time + 1)
                return outcome._replace(success=True if info.get("is_success") else None)
            number = outcome.observation if self.observations.numbering else None
            return outcome._replace(success=self._success.of(number, info))

        try:
            if horizon.steps > 1:
                try:
                    return self._run(before, self._stand_ins(before, time, horizon), script, call)
                except ClockRead:
                    horizon.steps = 1
                    script.rewind()
            return self._run(before, self._stand_ins(before, time, None), script, call)
        except _Raised as error:
            mask = self._masks.get(inner)
            if mask is not None and not mask[action]:
                raise _Illegal from None
            fields = self.memory.fields(before).items()
            state = ", ".join(f"{name} = {text_of(value)}" for name, (_, value) in fields)
            where = f"for action {self.actions.element(action)}" + f" with {state}" * bool(state)
            raise BadStepError(f"{error}, {where}") from error.__cause__

    def watch(self, is_thorough: bool = True) -> None:
        """Raise `Revised` if what was taken for a constant has changed."""
        if self.memory.notice_changes(is_thorough):
            raise Revised

    def _stand_ins(
        self, before: Snapshot, time: int, horizon: Horizon | None
    ) -> list[tuple[Aside, Any]]:
        """Without a `horizon`, clocks are plain numbers."""
        stand_ins = []
        for aside in before.asides:
            value: Any = aside.stand_in
            if value is None:
                if aside.field not in self._firsts:  # it is not there after a reset
                    self._promote(aside.field)
                value, pace = self._shown(aside.field, time), self._paces.get(aside.field)
                if horizon and pace:
                    value = Clock(value, pace, horizon)
                elif horizon:  # its pace is yet to be seen
                    horizon.steps = 1
            stand_ins.append((aside, value))
        return stand_ins

    def _shown(self, clock: Field, time: int) -> Any:
        return self._firsts[clock] + time * self._paces.get(clock, 0)

    def _check_clocks(self, after: Snapshot, time: int) -> None:
        shown = {aside.field: aside.value for aside in after.asides if aside.stand_in is None}
        for field, first in self._firsts.items():
            if not isinstance(value := shown.get(field), Real):
                raise Seen(field)
            pace = self._paces.setdefault(field, (value - first) // time)
            if not pace or value != first + time * pace:
                raise Seen(field)

    def _outcome(self, after: Snapshot, observation: Any, info: Any, script: Script) -> Outcome:
        try:
            number = self.observations.number(observation)
        except ValueError as error:
            raise BadObservationError(f"the observation {error}. {KEEP_TO_THE_SPACE}") from None
        inner = self._numbers.setdefault(after.key, len(self.snapshots))
        if inner == len(self.snapshots):
            self.snapshots.append(after)
            self.size += after.size
            mask = info.get("action_mask") if self._legal is None else self._legal[number]
            if (allowed := action_mask(mask, self.actions.size)) is not None:
                self._masks[inner] = allowed
        if self._notes_draws and len(script.draws) == 1:
            (draw,) = script.draws
            if isinstance(draw, Interval) and draw.generator is self._bench.env.np_random:
                return Outcome(inner, number, draw=(draw.low + draw.high) / 2)
        return Outcome(inner, number)

    def _run(
        self,
        before: Snapshot,
        stand_ins: list[tuple[Aside, Any]],
        script: Script,
        call: Callable[[], Outcome],
        method: str = "step",
    ) -> Outcome:
        try:
            outcome = self._call(before, stand_ins, script, call)
        except Seen as seen:
            self._promote(seen.args[0])
        except Unfollowable as signal:
            raise signal.error from None
        except Exception as error:
            self.watch()
            self._blame_stand_ins(before, stand_ins, script, call)
            raise self._explained(error, method) from error
        self.watch(is_thorough=False)
        return outcome

    def _call(
        self,
        before: Snapshot,
        stand_ins: list[tuple[Aside, Any]],
        script: Script,
        call: Callable[[], Outcome],
    ) -> Outcome:
        before.restore()
        for aside, value in stand_ins:
            aside.namespace.write(aside.name, value)
        self._bench.dice.script = script
        return script.run(call)  # type: ignore[no-any-return]

    def _promote(self, field: Field) -> NoReturn:
        roles = self.memory.roles
        roles[field] = Role.STATE if field in roles else Role.CLOCK
        raise Revised

    def _blame_stand_ins(
        self,
        before: Snapshot,
        stand_ins: list[tuple[Aside, Any]],
        script: Script,
        call: Callable[[], Outcome],
    ) -> None:
        """If the call raised only because it met a stand-in, that one has been looked at."""
        if any(type(value) is Clock for _, value in stand_ins):
            raise ClockRead
        unseen = [(aside, value) for aside, value in stand_ins if aside.stand_in is not None]
        clocks = [(aside, value) for aside, value in stand_ins if aside.stand_in is None]

        def raises(count: int) -> bool:
            script.rewind()
            try:
                self._call(before, clocks + unseen[:count], script, call)
            except Exception:
                return True
            except Signal:
                pass
            return False

        count = next((count for count in range(len(unseen)) if raises(count)), len(unseen))
        if count:
            self._promote(unseen[count - 1][0].field)

    def _explained(self, error: Exception, method: str) -> Exception:
        if isinstance(error, TabulateError):
            return error
        if "Uniform" in str(error):
            return TabulateError(
                f"a uniform draw is used as a number{place_of(error)}, so it has endless outcomes. "
                "It can only be compared with bounds, or rounded"
            )
        clearer = explain_failure(self._bench.env, error, method)
        kind = _Raised if method == "step" else BadStepError
        return clearer or kind(f"{method} raised {describe(error)}")


class _Raised(Exception):
    """The env's own `step` raised."""


class _Illegal(Exception):
    """It raised for an action that its mask rules out."""
