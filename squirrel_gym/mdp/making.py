"""From an id or an env, as users give them, to a Problem."""

from collections.abc import Mapping
from functools import partial
from typing import Any

import gymnasium as gym
from gymnasium.envs.registration import EnvSpec, load_env_creator

from ..validation import check_integer, check_names
from .adapters import ADAPTERS
from .env_classes import (
    check_arguments,
    create,
    find_creator,
    is_known,
    parameters_of,
    with_step_limit,
)
from .problem import Problem
from .reset_options import ResetOptions
from .table_env import TableEnv
from .table_record import TableRecord
from .trust import Env, chosen_start, layers

EnvLike = str | Env | Problem

_NAMING_OPTIONS = {name for adapter in ADAPTERS for name in adapter.naming_options}
# Making Taxi takes longer than training on it, so the tables of plain ids are kept, without envs.
_kept: dict[str, tuple[object, Problem]] = {}


def as_problem(env: EnvLike, reset_options: Mapping[str, Any] | None = None) -> Problem:
    if reset_options is not None and check_reset_options(reset_options):
        return Problem(with_reset_options(as_problem(env).env, reset_options))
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
    return is_known(spec) and all(simple)


def make_env(
    name: str, arguments: Mapping[str, Any] | None = None, step_limit: int | None = None
) -> Env:
    """Make the env that an id, `file.py:Class` or `module:Class` names. A function also serves."""
    arguments, creator = dict(arguments or {}), find_creator(name)
    if not (creator and "max_episode_steps" in (parameters_of(creator) or ())):
        step_limit = arguments.pop("max_episode_steps", step_limit)
    if step_limit is not None and step_limit != -1:
        step_limit = check_integer("the step limit", step_limit, 1)
    if creator is None:
        return _make_registered(name, arguments, step_limit)
    env: Env = with_step_limit(create(name, creator, arguments), step_limit)
    return env


def _make_registered(env_id: str, arguments: dict[str, Any], step_limit: int | None) -> Env:
    """`gym.make`, with errors that name a mistyped id or argument."""
    try:
        return gym.make(env_id, max_episode_steps=step_limit, **arguments)
    except gym.error.UnregisteredEnv:
        check_names("env", [env_id], gym.registry)
        raise
    except (TypeError, LookupError) as error:
        creator: Any = gym.spec(env_id.rpartition(":")[2]).entry_point
        creator = load_env_creator(creator) if isinstance(creator, str) else creator
        if creator is not None:
            check_arguments(env_id, creator, arguments)
        raise ValueError(f"cannot make {env_id} with {arguments}: {error!r}") from error


def check_reset_options(options: Any) -> dict[str, Any]:
    if not isinstance(options, Mapping):
        raise TypeError(f"reset_options must be a dict of names and values, not {options!r}")
    return dict(options)


def reset_options_of(problem: Problem) -> dict[str, Any]:
    """The options that its resets get. Those that have become a table's start are not known."""
    if ResetOptions not in problem.wrappers:
        return {}
    return next(each.options for each in layers(problem.env) if isinstance(each, ResetOptions))


def with_reset_options(env: Env, options: Mapping[str, Any]) -> Env:
    """The env as it is when every reset gets `options`. The given one is left as it was."""
    if not options:
        return env
    # A TableEnv draws alike wherever it starts, so one with that start stands in for it exactly.
    if isinstance(env.unwrapped, TableEnv) and options.keys() == {"start"}:
        problem = Problem(env)
        if not (problem.why_stepped or env.render_mode) and (record := TableRecord.of(problem)):
            return record.starting_in(options["start"]).make_env(problem.step_limit)
    wrapped = ResetOptions(env, options)
    chosen_start(wrapped)  # refuses a bad one now, not at the first reset
    return wrapped
