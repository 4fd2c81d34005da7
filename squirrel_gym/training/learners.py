"""An agent object that is given to `train`: whether it can go on, and what is known of it."""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from numbers import Integral
from typing import Any

import numpy as np

from ..compiler.backup import Backup
from ..global_random import GlobalRandom
from ..kit.value_agent import ValueAgent
from ..mdp.problem import Problem
from ..plugins.contract import defaults_of, takes_task
from ..plugins.fingerprint import Scope, attributes_of
from ..plugins.origins import Origin, origin_of
from .runs import Run

_METHODS = ("act", "learn", "policy")
_VALUE_TABLES = ("q", "q1", "q2")


def check_learner(learner: object, settings: Mapping[str, Any]) -> None:
    """Raise a TypeError unless `learner` is an agent, and comes without settings."""
    name = type(learner).__name__
    if isinstance(learner, Run):
        raise TypeError("a Run cannot be trained; to go on with its agent, pass run.learner")
    if learner is None:
        raise TypeError(
            "the agent is None. A run that was loaded or unpickled has no learner; to start from "
            "its values, use sg.train(run.agent, env, initial_q=run.q)"
        )
    if missing := [method for method in _METHODS if not callable(getattr(learner, method, None))]:
        raise TypeError(
            f"expected an agent's name, class or object, but this {name} has no method {missing[0]}"
        )
    if settings:
        raise TypeError(
            f"this {name} is already made, so it cannot be given {', '.join(settings)}. Set its "
            "attributes yourself, or pass its class for a new agent; initial_q=learner.q starts "
            "that from this one's values"
        )


def check_fit(learner: object, problem: Problem) -> None:
    """Raise a ValueError if `learner` was made for other sizes, or another step limit."""
    sizes = {"states": problem.states.size, "actions": problem.actions.size}
    for evidence, shape in _signs_of_size(learner, problem.states.size):
        if any(sizes[axis] != size for axis, size in shape.items()):
            found = " and ".join(f"{size:,} {axis}" for axis, size in shape.items())
            raise ValueError(
                f"this {type(learner).__name__} {evidence} {found}, but {problem.name} has "
                f"{sizes['states']:,} states and {sizes['actions']:,} actions. Pass its class to "
                "train a new agent there"
            )
    origin = origin_of(learner)
    if origin and takes_task(type(learner)) and origin.step_limit != problem.step_limit:
        raise ValueError(
            f"this {type(learner).__name__} was made for a task with a step limit of "
            f"{origin.step_limit:,}, but {problem.name} has one of {problem.step_limit:,}. Pass "
            "its class to train a new agent there, or give make_agent a task with that limit"
        )


def describe(learner: object, problem: Problem) -> Origin:
    """Its name and settings, as far as they are known."""
    sizes = problem.states.size, problem.actions.size
    origin = origin_of(learner) or Origin(type(learner).__name__, {}, sizes, problem.step_limit)
    settings, gamma = dict(origin.settings), attributes_of(learner).get("gamma")
    if isinstance(gamma, int | float) and "gamma" in defaults_of(type(learner)):
        settings["gamma"] = gamma  # plots solve the env with it, so it must be the one in use
    return origin._replace(settings=settings)


def _signs_of_size(learner: object, n_states: int) -> Iterator[tuple[str, dict[str, int]]]:
    attributes = attributes_of(learner)
    if origin := origin_of(learner):
        yield "was made for", _by_axis(origin.sizes)
    if isinstance(learner, ValueAgent):  # a table may have been replaced since
        for name in _VALUE_TABLES:
            if isinstance(table := attributes.get(name), np.ndarray) and table.ndim == 2:
                yield f"has a table {name} for", _by_axis(table.shape)
    if origin:
        return
    for axis in "states", "actions":
        if isinstance(size := attributes.get(f"n_{axis}"), Integral):
            yield "was made for", {axis: int(size)}
    policy_shape, q_shape = _shapes_shown(learner)
    if policy_shape[1:2] != (n_states,):  # otherwise it may count steps
        yield "has a policy for", _by_axis(policy_shape)
    if len(q_shape) == 2 and q_shape[:1] == policy_shape:
        yield "has a table q for", _by_axis(q_shape)


def _shapes_shown(learner: Any) -> tuple[tuple[int, ...], tuple[int, ...]]:
    """Those of its policy and its `q`, or () where unknown. Asking leaves no trace."""
    policy_shape: tuple[int, ...] = ()
    q_shape: tuple[int, ...] = ()
    backup = Backup(Scope(type(learner)), [learner])
    with GlobalRandom(0), suppress(Exception):  # an untrained agent may have no policy yet
        policy_shape = np.shape(learner.policy())
        q_shape = np.shape(learner.q)
    backup.restore()
    return policy_shape, q_shape


def _by_axis(shape: tuple[int, ...]) -> dict[str, int]:
    return dict(zip(("states", "actions"), shape, strict=False))
