"""From an id or an env, as users give them, to a Problem."""

import inspect
from collections.abc import Mapping
from functools import partial
from typing import Any

import gymnasium as gym
from gymnasium.envs.registration import EnvSpec, load_env_creator

from ..validation import check_integer, check_names
from .adapters import ADAPTERS
from .problem import Problem
from .trust import KNOWN_PACKAGES, Env

EnvLike = str | Env | Problem

_NAMING_OPTIONS = {name for adapter in ADAPTERS for name in adapter.naming_options}
# Making Taxi takes longer than training on it, so the tables of plain ids are kept, without envs.
_kept: dict[str, tuple[object, Problem]] = {}


def as_problem(env: EnvLike) -> Problem:
    if isinstance(env, Problem):
        return env
    if not isinstance(env, str):
        return Problem(env)
    spec, make = gym.registry.get(env), partial(make_env, env)
    if spec is None or not _is_plain(spec):
        return Problem(make())
    recipe, kept = _kept.get(env, (None, None))
    if kept is not None and recipe == _recipe(spec, kept):
        return kept.detached(make)
    problem = Problem(make())
    if not problem.why_stepped:
        _kept[env] = _recipe(spec, problem), problem.detached(make)
    return problem


def _recipe(spec: EnvSpec, problem: Problem) -> object:
    """All that a kept table, and our trust in it, rest on."""
    data = problem.adapter.module_data() if problem.adapter else None
    names = "__init__", "reset", "step"
    methods = [getattr(kind, name) for kind in problem.kinds for name in names]
    return dict(vars(spec)), repr((spec.kwargs, data)), methods


def _is_plain(spec: EnvSpec) -> bool:
    """Whether the spec alone decides the env: known code, and no files or large arguments."""
    simple = (
        type(value) in (bool, int, float) or (type(value) is str and name in _NAMING_OPTIONS)
        for name, value in spec.kwargs.items()
    )
    return str(spec.entry_point).partition(".")[0] in KNOWN_PACKAGES and all(simple)


def make_env(
    env_id: str, arguments: Mapping[str, Any] | None = None, step_limit: int | None = None
) -> Env:
    """`gym.make`, with errors that name a mistyped id or argument."""
    arguments = dict(arguments or {})
    step_limit = arguments.pop("max_episode_steps", step_limit)
    if step_limit is not None and step_limit != -1:
        step_limit = check_integer("the step limit", step_limit, 1)
    try:
        return gym.make(env_id, max_episode_steps=step_limit, **arguments)
    except gym.error.UnregisteredEnv:
        check_names("env", [env_id], gym.registry)
        raise
    except (TypeError, LookupError) as error:
        creator: Any = gym.spec(env_id.rpartition(":")[2]).entry_point
        creator = load_env_creator(creator) if isinstance(creator, str) else creator
        if creator is not None and not inspect.getfullargspec(creator).varkw:
            check_names(f"{env_id} argument", arguments, inspect.signature(creator).parameters)
        raise ValueError(f"cannot make {env_id} with {arguments}: {error!r}") from error
