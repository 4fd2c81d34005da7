"""Envs that have no id, and are named by their code: `file.py:Class` or `module:Class`."""

import inspect
from collections.abc import Callable
from pathlib import Path
from typing import Any

import gymnasium as gym
from gymnasium.wrappers import TimeLimit

from ..user_code.targets import (
    importing_from,
    is_in_file,
    load_module,
    load_target,
    refuse_bare_file,
    split_target,
)
from ..validation import check_names
from .trust import KNOWN_PACKAGES

Creator = Callable[..., Any]


def find_creator(target: str) -> Creator | None:
    """The class or function that `target` names, or None if it is an id for Gymnasium to find."""
    refuse_bare_file(target, "MyEnv")
    description = f"the env {target!r}"
    with importing_from(Path.cwd()):
        if not is_in_file(target) and _is_id(target, description):
            return None
        creator: Creator = load_target(target, description, callable)
    return creator


def _is_id(target: str, description: str) -> bool:
    """Gymnasium reads `module:Name` as an id without its version, which that module registers."""
    place, name = split_target(target)
    if not place or not all(part.isidentifier() for part in name.split(".")):
        return True
    has_class = hasattr(load_module(target, description), name)
    specs = (spec for spec in gym.registry.values() if (spec.namespace, spec.name) == (None, name))
    # A user's own class `Taxi` must not give way to Gymnasium's.
    return any(not (has_class and is_known(spec)) for spec in specs)


def is_known(spec: gym.envs.registration.EnvSpec) -> bool:
    """Whether the id stands for Gymnasium's code or ours."""
    return str(spec.entry_point).partition(".")[0] in KNOWN_PACKAGES


def parameters_of(creator: Creator) -> list[str] | None:
    """The names of the arguments that it takes, or None if it takes any."""
    parameters = inspect.signature(creator).parameters
    takes_any = any(each.kind is each.VAR_KEYWORD for each in parameters.values())
    return None if takes_any else list(parameters)


def check_arguments(name: str, creator: Creator, arguments: dict[str, Any]) -> None:
    if (known := parameters_of(creator)) is None:
        return
    if "render_mode" in arguments and "render_mode" not in known:
        raise ValueError(
            f"{name} cannot be shown, as it takes no render_mode. Give it that parameter, and a "
            'render() that returns an image when it is "rgb_array"'
        )
    check_names(f"{name} argument", arguments, known)


def create(target: str, creator: Creator, arguments: dict[str, Any]) -> Any:
    """What the creator returns, even if that is no Gymnasium env: `check_env` wants to see it."""
    check_arguments(target, creator, arguments)
    try:
        inspect.signature(creator).bind(**arguments)
    except TypeError as error:
        raise ValueError(
            f"cannot make {target}: {error}. Give it in --env-arg, or in a study's args"
        ) from None
    env = creator(**arguments)
    if not hasattr(env, "step"):
        raise ValueError(f"{target} gave a {type(env).__name__}, which is no env: it has no step")
    return env


def with_step_limit(env: Any, step_limit: int | None) -> Any:
    """As with `gym.make`, the limit replaces the env's TimeLimit, and -1 only removes that."""
    if step_limit is None or not isinstance(env, gym.Env):
        return env
    while type(env) is TimeLimit:
        env = env.env
    return env if step_limit == -1 else TimeLimit(env, step_limit)
