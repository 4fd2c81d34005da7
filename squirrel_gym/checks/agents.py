"""Testing that an agent keeps the contract's promises."""

import pickle
import random
from collections.abc import Callable
from typing import Any

import numpy as np

from ..mdp.policies import as_probabilities
from ..mdp.problem import Problem
from ..mdp.table import Floats
from ..plugins.contract import complete_settings, contract_breaches, is_compiled
from ..plugins.discovery import AgentLike, find_agent
from ..plugins.fingerprint import Fingerprint, Scope
from ..plugins.loop import BadActionError
from ..plugins.tracebacks import describe
from ..training.live_run import LiveRun
from . import probes

_SHORT, _LONG = 200, 2000


class AgentCheckError(AssertionError):
    """`failures` says, for each broken promise, what to fix."""

    def __init__(self, agent: str, failures: dict[str, str]) -> None:
        super().__init__(agent, failures)
        self.failures = failures

    def __str__(self) -> str:
        lines = (f"\n- {promise}: {advice}" for promise, advice in self.failures.items())
        return f"{self.args[0]} breaks {len(self.failures)} of its promises:{''.join(lines)}"


def check_agent(agent: AgentLike, **settings: Any) -> list[str]:
    """Return the promises that `agent` keeps, or raise an AgentCheckError that names the rest."""
    cls = find_agent(agent)
    candidate = _Candidate(cls, complete_settings(cls, settings))
    kept: list[str] = []
    failures: dict[str, str] = {}
    for promise, check, needs in _CHECKS:
        if (needs and needs not in kept) or (promise == "engines agree" and not is_compiled(cls)):
            continue
        try:
            advice = check(candidate)
        except Exception as error:
            advice = f"it raised {describe(error)}"
        if advice:
            failures[promise] = advice
        else:
            kept.append(promise)
    if failures:
        raise AgentCheckError(cls.__name__, failures)
    return kept


class _Candidate:
    def __init__(self, cls: type, settings: dict[str, Any]) -> None:
        self.cls, self.settings = cls, settings

    def start(self, problem: Problem, episodes: int, engine: str = "stepwise") -> LiveRun:
        return LiveRun(self.cls, problem, episodes, 0, engine, self.settings)

    def record(self, engine: str = "stepwise") -> bytes:
        live = self.start(probes.doors(), _SHORT, engine)
        live.run_until(_SHORT)
        return _record(live)

    def learned(self, problem: Problem, episodes: int = _LONG) -> Floats:
        live = self.start(problem, episodes)
        live.run_until(episodes)
        return as_probabilities(live.policy(), problem.states.size, problem.actions.size)


def _record(live: LiveRun) -> bytes:
    arrays = live.loop.returns, live.loop.lengths, live.q(), live.policy()
    return b"".join(array.tobytes() for array in arrays if array is not None)


def _contract(candidate: _Candidate) -> str | None:
    if breaches := contract_breaches(candidate.cls):
        return "; ".join(breaches)
    candidate.start(probes.doors(), 1)
    return None


def _actions(candidate: _Candidate) -> str | None:
    try:
        for problem in (probes.doors(), probes.cut_short()):
            candidate.learned(problem, _SHORT)
    except BadActionError as error:
        return str(error)
    return None


def _repeatable(candidate: _Candidate) -> str | None:
    before = pickle.dumps((random.getstate(), np.random.get_state()))
    first = candidate.record()
    if pickle.dumps((random.getstate(), np.random.get_state())) != before:
        return "it uses global randomness (random or np.random); draw from the rng it is given"
    if candidate.record() != first:
        return (
            "one seed gave two results; draw only from the rng it is given, and keep no state in "
            "the class or in globals"
        )
    return None


def _policy_is_harmless(candidate: _Candidate) -> str | None:
    advice = "calling policy() changed the agent; it must not assign, update q or draw from rng"
    live, scope = candidate.start(probes.doors(), _SHORT), Scope(candidate.cls)
    for episode in range(_SHORT // 4, _SHORT + 1, _SHORT // 4):
        live.run_until(episode)
        before = Fingerprint([live.agent], scope).digest
        live.policy()
        if Fingerprint([live.agent], scope).digest != before:
            return advice
    return None


def _learns(candidate: _Candidate) -> str | None:
    policy = candidate.learned(probes.doors())
    if min(policy[0, 2], policy[1, 1]) > 0.75:
        return None
    return (
        f"after {_LONG:,} episodes, policy() misses a reward two steps from the start; check that "
        "act explores, that learn moves towards its target, and that policy picks the best action"
    )


def _truncation(candidate: _Candidate) -> str | None:
    if candidate.learned(probes.cut_short())[0, 1] > 0.5:
        return None
    return "it treats truncation as termination; when only truncated, keep the next state's value"


def _termination(candidate: _Candidate) -> str | None:
    # With a limit of 1, the last step is both terminated and truncated.
    if all(candidate.learned(probes.false_promise(limit))[0, 1] > 0.5 for limit in (1, 5)):
        return None
    return "it bootstraps past termination; when terminated, the target is the reward alone"


def _engines(candidate: _Candidate) -> str | None:
    if candidate.record("compiled") == candidate.record():
        return None
    return (
        "compiled and stepwise training differ; use float64 arrays, the math module for single "
        "numbers, and integers that fit 64 bits, or drop @sg.compiled"
    )


# Each promise, its check, and the promise without which that check would tell nothing.
_CHECKS: tuple[tuple[str, Callable[[_Candidate], str | None], str | None], ...] = (
    ("contract", _contract, None),
    ("actions in range", _actions, "contract"),
    ("repeatable", _repeatable, "actions in range"),
    ("policy() changes nothing", _policy_is_harmless, "actions in range"),
    ("learns", _learns, "actions in range"),
    ("bootstraps on truncation", _truncation, "learns"),
    ("stops at termination", _termination, "learns"),
    ("engines agree", _engines, "repeatable"),
)
