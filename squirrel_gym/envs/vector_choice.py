"""Letting `gym.make_vec` take `wrappers` and `vector_kwargs`, as it does for FrozenLake.

Gymnasium picks an id's own vector env if it has one, and then refuses those two arguments without
calling any code of ours. All that it asks of us first is a copy of the spec. So the copy looks at
the call, and offers no vector env to one that could not use it. If a later Gymnasium works in
another way, the copy is an ordinary one.
"""

import copy
import inspect
from typing import Any

from gymnasium.envs import registration
from gymnasium.envs.registration import EnvSpec


class MazeSpec(EnvSpec):
    def __deepcopy__(self, memo: dict[int, Any]) -> EnvSpec:
        spec = object.__new__(EnvSpec)
        vars(spec).update(copy.deepcopy(vars(self), memo))
        if _call_needs_single_envs():
            spec.vector_entry_point = None
        return spec

    def __eq__(self, other: object) -> bool:
        return isinstance(other, EnvSpec) and vars(self) == vars(other)


def use_maze_spec(env_id: str) -> None:
    registration.registry[env_id].__class__ = MazeSpec


def _call_needs_single_envs() -> bool:
    frame = inspect.currentframe()
    while frame and frame.f_globals.get("__name__") in (__name__, copy.__name__):
        frame = frame.f_back
    if not frame or frame.f_globals is not vars(registration) or frame.f_code.co_name != "make_vec":
        return False
    given = frame.f_locals
    asked = given.get("wrappers") or given.get("vector_kwargs")
    return bool(asked) and given.get("vectorization_mode") is None
