"""Finding the classic mistakes in an env."""

import warnings
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from functools import cached_property
from typing import Any

from ..mdp import trust
from ..mdp.making import make_env
from ..mdp.old_api import require_env
from ..mdp.problem import Problem
from ..mdp.tabulation.bench import Bench
from ..mdp.tabulation.errors import (
    BadObservationError,
    BadStepError,
    CarryOverError,
    FixedSeedError,
    HiddenStateError,
)
from ..mdp.tabulation.exploration import Explorer, exploring
from ..mdp.tabulation.tabulate import tabulate
from ..validation import as_names, check_names
from .candidate import CannotTell
from .env_walks import BrokenCall, Walk
from .errors import CheckError

_STEPS, _STEPS_REPEATED = 3000, 1000


class EnvCheckError(CheckError):
    """Raised by `check_env` when an env breaks some of its promises.

    Attributes:
        failures: A dict from each broken promise to its cause and cure.

    Example:
        >>> lake = gym.make("FrozenLake-v1").unwrapped
        >>> lake.reset = lambda seed=None, options=None: 0  # it should return (state, info)
        >>> try:
        ...     sg.check_env(lake)
        ... except sg.EnvCheckError as error:
        ...     print(list(error.failures))
        ["Gymnasium's API"]
    """


def check_env(
    env: Any,
    *,
    skip: Iterable[str] = (),
    ignore: Iterable[str] = (),
    reset_options: Mapping[str, Any] | None = None,
) -> list[str]:
    """Look for the classic mistakes in an env. It is left as it was.

    Args:
        env: An id, `file.py:Class` or an instance.
        skip: The names of promises to waive, such as `["no hidden state"]`.
        ignore: The names of attributes that change no outcome, as for `tabulate`.
        reset_options: What to pass to `reset` as `options`.

    Returns:
        The promises that it keeps. One that was skipped, or does not apply, is left out. So is
        one that needs a table which cannot be worked out, and a warning then says why.

    Raises:
        EnvCheckError: It breaks a promise. `failures` gives the cause and the cure of each.

    Example:
        >>> "P agrees with step" in sg.check_env("FrozenLake-v1")
        True
    """
    skipped = as_names(skip)
    check_names("promise", skipped, PROMISES)
    env = make_env(env) if isinstance(env, str) else env
    if not hasattr(env, "step") or isinstance(env, type):
        require_env(env)  # it is a wrong argument, not a faulty env
    patient = _Patient(env, as_names(ignore), reset_options)
    if fault := patient.broken_call():  # nothing else can be tried
        raise EnvCheckError(patient.name, {"Gymnasium's API": fault})
    kept, failures = [], {}
    for promise, check in PROMISES.items():
        try:
            if promise not in skipped:
                if advice := check(patient):
                    failures[promise] = advice
                else:
                    kept.append(promise)
        except CannotTell:
            continue
    if failures:
        raise EnvCheckError(patient.name, failures)
    if _HIDDEN not in (*kept, *skipped):
        warnings.warn(f"hidden state was not looked for: {patient.refusal}", stacklevel=2)
    return kept


class _Patient:
    """An env, and what it shows when it is stepped at random and when it is tabulated."""

    def __init__(self, env: Any, ignore: list[str], options: Mapping[str, Any] | None) -> None:
        self._options = options
        self.env, self.ignore, self.name = env, ignore, type(env).__name__

    def broken_call(self) -> str | None:
        try:
            require_env(self.env)
            self.name, self.bench = trust.name_of(self.env), Bench(self.env, self._options)
            with self.bench.borrowed():
                self.walk = Walk(self.bench, 0, _STEPS)
                self.repeat = Walk(self.bench, 0, _STEPS_REPEATED)
        except (TypeError, BrokenCall) as error:
            return str(error)
        return None

    @cached_property
    def refusal(self) -> Exception | None:
        """Why it cannot be tabulated."""
        if self.is_its_table():
            return None
        try:
            with warnings.catch_warnings(action="ignore"):  # the walk has seen to that
                tabulate(self.env, self.ignore, reset_options=self._options)
        except (TypeError, ValueError) as error:
            return error
        return None

    def is_its_table(self) -> bool:
        return not (trust.why_table_is_untrusted(self.env) or trust.needs_checking(self.env))

    def refused_for(self, kind: Any) -> str | None:
        if not isinstance(self.refusal, kind):
            return None
        return str(self.refusal).removeprefix(f"cannot tabulate {self.name}: ")


def _api(patient: _Patient) -> str | None:
    """A step that raises only in some far state is found by tabulating."""
    return patient.walk.bad_info or patient.refused_for(BadStepError | TypeError)


def _observations(patient: _Patient) -> str | None:
    return patient.walk.stray_observation or patient.refused_for(BadObservationError)


def _afresh(patient: _Patient) -> str | None:
    if patient.refusal and not isinstance(patient.refusal, CarryOverError | HiddenStateError):
        raise CannotTell
    return patient.refused_for(CarryOverError)


def _seed(patient: _Patient) -> str | None:
    if isinstance(patient.refusal, CarryOverError):
        raise CannotTell
    first, second = (walk.steps[:_STEPS_REPEATED] for walk in (patient.walk, patient.repeat))
    if first != second:
        return (
            "the same seed and actions gave different episodes. Call super().reset(seed=seed) "
            "first in reset, and draw only from self.np_random: not from np.random, random or "
            "action_space.sample()"
        )
    return patient.refused_for(FixedSeedError)


def _table(patient: _Patient) -> str | None:
    if not hasattr(type(source := trust.publisher(patient.env)), "P") and "P" not in vars(source):
        if getattr(source, "follows_table", False):
            return "it declares follows_table = True, but has no P"
        raise CannotTell
    try:
        problem = Problem(source)
    except ValueError:  # its spaces are too large for any table
        raise CannotTell from None
    if trust.why_table_misleads(source):  # nobody will use its P
        raise CannotTell
    try:
        _ = problem.start if trust.claims_to_follow_table(source) else None
        verdict = problem.verdict
    except ValueError as error:
        return str(error)
    if verdict and verdict.mismatch:
        return f"{verdict.mismatch}. Mend P or step, or drop P and use sg.tabulate"
    if verdict and verdict.straying:
        return f"it declares follows_table = True, but {verdict.straying}"
    return None


def _time_limit(patient: _Patient) -> str | None:
    if all(step.truncated and not step.terminated for step in patient.walk.steps):
        return "every step returns truncated=True, so no episode has a second step"
    limit = patient.walk.timeout_as_termination()
    with suppress(ValueError):  # random actions may never last that long
        if not limit and not patient.is_its_table():
            limit = exploring(patient.bench, Explorer.timeout_as_termination, ignore=patient.ignore)
    if limit is None:
        return None
    return (
        f"after {limit} steps it returns terminated=True wherever the agent is, so agents learn "
        "that such places are worth nothing. When time runs out, return truncated=True instead"
    )


def _hidden_state(patient: _Patient) -> str | None:
    if isinstance(patient.refusal, HiddenStateError):
        return f"{patient.refusal.finding} Put that in the observation"
    if patient.refusal:
        raise CannotTell
    return None


_HIDDEN = "no hidden state"
PROMISES: dict[str, Callable[[_Patient], str | None]] = {
    "Gymnasium's API": _api,
    "observations lie in the space": _observations,
    "episodes start afresh": _afresh,
    "the seed decides": _seed,
    "P agrees with step": _table,
    "a time limit truncates": _time_limit,
    _HIDDEN: _hidden_state,
}
