"""Testing that an agent keeps the contract's promises."""

import warnings
from collections.abc import Callable, Collection, Iterable, Mapping
from typing import Any

import numpy as np

from ..compiler.failures import CompileError
from ..global_random import GlobalRandom
from ..plugins.contract import complete_settings, contract_breaches, is_compiled
from ..plugins.discovery import AgentLike, find_agent
from ..plugins.loop import BadActionError
from ..training.diagnosis import TrainingWarning
from ..user_code.tracebacks import describe
from ..validation import as_names, check_names
from . import endings, learning, probes, side_effects, update_rule
from .candidate import SHORT_RUN, Candidate, CannotTell
from .errors import CheckError
from .scenes import TruncatedGates


class AgentCheckError(CheckError):
    """Raised by `check_agent` when an agent breaks some of its promises.

    Attributes:
        failures: A dict from each broken promise to its likely cause.

    Example:
        >>> class Unfinished:
        ...     pass
        >>> try:
        ...     sg.check_agent(Unfinished)
        ... except sg.AgentCheckError as error:
        ...     print(list(error.failures))
        ['contract']
    """


def check_agent(
    agent: AgentLike,
    *,
    skip: Iterable[str] = (),
    settings: Mapping[str, Any] | None = None,
    **named_settings: Any,
) -> list[str]:
    """Run an agent on tiny envs, and look for the classic mistakes in what it does.

    Args:
        agent: A class, or its name, `module:Class` or `file.py:Class`.
        skip: The names of promises to waive, such as `["discounts"]`.
        settings: Settings of the agent, for those whose names this function uses itself.
        **named_settings: Its other settings.

    Returns:
        The promises that it keeps. One that was skipped, or does not apply, is left out.

    Raises:
        AgentCheckError: It breaks a promise. `failures` gives the likely cause of each.

    Example:
        >>> "learns" in sg.check_agent("q-learning", gamma=0.9, skip=["engines agree"])
        True
    """
    skipped = as_names(skip)
    check_names("promise", skipped, PROMISES)
    settings = settings or {}
    if twice := sorted(settings.keys() & named_settings.keys()):
        raise ValueError(f"the setting {twice[0]!r} is given both by name and in settings")
    cls = find_agent(agent)
    candidate = Candidate(cls, complete_settings(cls, {**settings, **named_settings}))
    kept, failures = examine(candidate, skipped)
    if failures:
        raise AgentCheckError(cls.__name__, failures)
    return kept


def examine(candidate: Candidate, skipped: Collection[str]) -> tuple[list[str], dict[str, str]]:
    """The promises that are kept, and the advice for each that is broken."""
    kept: list[str] = []
    failures: dict[str, str] = {}
    in_doubt: set[str] = set()  # broken, or resting on one that is
    for promise, (check, needs) in PROMISES.items():
        if in_doubt.intersection(needs):
            in_doubt.add(promise)
            continue
        if promise in skipped:
            continue
        try:
            # A wrong rule may overflow; the advice says more than NumPy's warnings would.
            with GlobalRandom(candidate.seed), np.errstate(all="ignore"):
                advice = check(candidate)
        except CannotTell:
            continue
        except Exception as error:
            advice = f"it raised {describe(error)}"
        if advice:
            failures[promise] = advice
            in_doubt.add(promise)
        else:
            kept.append(promise)
    return kept, failures


def _contract(candidate: Candidate) -> str | None:
    if breaches := contract_breaches(candidate.cls):
        return "; ".join(breaches)
    candidate.start(probes.doors(), 1)
    return None


def _actions(candidate: Candidate) -> str | None:
    try:
        for place in (probes.doors(), TruncatedGates()):
            candidate.start(place, SHORT_RUN).learned_policy()
    except BadActionError as error:
        return str(error)
    return None


def _engines(candidate: Candidate) -> str | None:
    # With "repeatable" skipped, a run may differ from any other, whatever the engine.
    if not is_compiled(candidate.cls) or (stepped := candidate.record()) != candidate.record():
        raise CannotTell
    try:
        agree = candidate.record("compiled") == stepped
    except CompileError as error:  # it runs as Python, which is slow but not wrong
        warnings.warn(str(error), TrainingWarning, stacklevel=4)
        raise CannotTell from None
    return None if agree else "compiled code went wrong, through our fault; drop @sg.compiled"


_RUNS, _SETTLES = "actions in range", "moves towards its target"
#: Each promise, its check, and the promises whose breach would make that check mislead.
PROMISES: dict[str, tuple[Callable[[Candidate], str | None], list[str]]] = {
    "contract": (_contract, []),
    _RUNS: (_actions, ["contract"]),
    "repeatable": (side_effects.repeatable, [_RUNS]),
    "policy() changes nothing": (side_effects.policy_changes_nothing, [_RUNS]),
    _SETTLES: (update_rule.moves_towards_its_target, [_RUNS]),
    "averages outcomes": (update_rule.averages_outcomes, [_SETTLES]),
    "discounts": (update_rule.discounts, [_SETTLES]),
    "looks ahead": (update_rule.looks_ahead, [_SETTLES]),
    "learns": (learning.learns, [_RUNS]),
    "bootstraps on truncation": (endings.bootstraps_on_truncation, ["learns", _SETTLES]),
    "stops at termination": (endings.stops_at_termination, ["learns", _SETTLES]),
    "engines agree": (_engines, ["repeatable"]),
}
