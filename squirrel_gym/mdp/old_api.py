"""Envs that do not keep to Gymnasium's API, mostly because they were written for the old `gym`.

A failure is explained from its traceback. Calling the env again could take another path.
"""

import inspect
import re
import traceback
from collections.abc import Mapping
from types import FrameType
from typing import Any

import gymnasium as gym

from .space_advice import brief
from .trust import KNOWN_PACKAGES, Env, layers, name_of

_NEW_RESET = "def reset(self, *, seed=None, options=None)"
_RETURNS = {
    "reset": "return observation, {}",
    "step": "return observation, reward, terminated, truncated, {}",
}
_ONLY_OBSERVATION = "only the observation, as in the old gym API"
_ENDINGS = "terminated says that the task has ended, and truncated that time has run out"
_NOT_ITERABLE = re.compile(r"cannot unpack non-iterable (\S+) object|iteration over a 0-d array")
_WRONG_COUNT = re.compile(
    r"(?:not enough|too many) values to unpack \(expected (\d+)(?:, got (\d+))?"
)


def require_env(env: object) -> None:
    """Raise a TypeError that says what to do, unless `env` is one Gymnasium env with its spaces."""
    if not isinstance(env, gym.Env):
        raise TypeError(_why_not_an_env(env))
    if not isinstance(base := [*layers(env)][-1], gym.Env):
        raise TypeError(_why_not_an_env(base))
    for name in ("observation_space", "action_space"):
        space = getattr(env, name, None)
        if _is_from_old_gym(type(space)):
            raise TypeError(
                f"the {name} of {name_of(env)} is from the old gym package. Take it from "
                "gymnasium.spaces"
            )
        if not isinstance(space, gym.Space):
            fault = f"no {name}" if space is None else f"{brief(space)} for its {name}"
            raise TypeError(
                f"{name_of(env)} has {fault}. Set a Gymnasium space in __init__, as in "
                f"self.{name} = gym.spaces.Discrete(4)"
            )


def explain_failure(env: Env, error: BaseException, call: str) -> Exception | None:
    """A clearer error, if calling and unpacking "reset" or "step" failed because of the API."""
    frames = [frame for frame, _ in traceback.walk_tb(error.__traceback__)]
    if call == "reset" and (clearer := _explain_arguments(env, error)):
        return clearer
    if not frames:
        return None
    for frame in frames:  # gym.make's checker fails in many ways, with the result in hand
        if frame.f_code.co_name == f"env_{call}_passive_checker" and "result" in frame.f_locals:
            fault = _fault_of(env, frame.f_locals["result"], call)
            return _wrong_result(env, call, fault) if fault else None
    return _explain_unpacking(env, error, call) if _was_unpacking(error, frames, call) else None


def check_reset_pair(env: Env, observation: object, info: object) -> None:
    """Refuse what only looks like `(observation, info)`: an observation of two parts."""
    if fault := _fault_of(env, (observation, info), "reset"):
        raise _wrong_result(env, "reset", fault)


def _wrong_result(env: Env, call: str, what: str) -> TypeError:
    """The error for a "reset" or "step" that returned `what`."""
    cure = f"End every path through it with `{_RETURNS[call]}`"
    return TypeError(
        f"{method_name(env, call)} returned {what}. {cure}"
        + (f", where {_ENDINGS}" if call == "step" else "")
    )


def method_name(env: Env, call: str) -> str:
    """As in "step of Orchard". A wrapper that is not Gymnasium's may be at fault instead."""
    *wrappers, _ = map(type, layers(env))
    own = [kind.__name__ for kind in wrappers if _package(kind.__module__) not in KNOWN_PACKAGES]
    return f"{call} of {name_of(env)}" + "".join(f" in {name}" for name in own[::-1])


def _why_not_an_env(thing: Any) -> str:
    kind = thing if isinstance(thing, type) else type(thing)
    name = kind.__name__
    if _is_from_old_gym(kind):
        return (
            f"{name} is an env of the old gym package. Write `import gymnasium as gym` in its "
            f"place; then `{_NEW_RESET}` must `{_RETURNS['reset']}`, and step must "
            f"`{_RETURNS['step']}`"
        )
    if issubclass(kind, gym.vector.VectorEnv) or hasattr(thing, "num_envs"):
        return f"{name} is a vector env. Pass a single env, as from gym.make, or its id"
    if issubclass(kind, gym.Env):
        return f"{name} is a class. Pass an instance of it, as in {name}()"
    if hasattr(kind, "step") and hasattr(kind, "reset"):
        return f"{name} is not a gymnasium.Env. Declare it as `class {name}(gymnasium.Env)`"
    advice = ". Pass what it returns" if inspect.isfunction(thing) else ""
    return f"expected an env id or a gymnasium.Env, not {type(thing).__name__}{advice}"


def _is_from_old_gym(kind: type) -> bool:
    packages = {_package(each.__module__) for each in kind.__mro__}
    return "gym" in packages and "gymnasium" not in packages


def _package(module: str) -> str:
    return module.partition(".")[0]


def _explain_arguments(env: Env, error: BaseException) -> TypeError | None:
    refused = re.search(r"got an unexpected keyword argument '(seed|options)'", str(error))
    if not (refused and isinstance(error, TypeError)):
        return None
    for layer in layers(env):
        try:
            inspect.signature(layer.reset).bind_partial(**{refused[1]: None})
        except TypeError:
            seeding = "super().reset(seed=seed)"
            if isinstance(layer, gym.Wrapper):
                seeding = "self.env.reset(seed=seed, options=options)"
            return TypeError(
                f"reset of {type(layer).__name__} takes no {refused[1]}, as in the old gym API. "
                f"Write `{_NEW_RESET}`, call `{seeding}` in it, and end it with "
                f"`{_RETURNS['reset']}`"
            )
    return None


def _fault_of(env: Env, result: Any, call: str) -> str | None:
    if result is None:
        return "None"
    if call == "step":
        count = len(result) if isinstance(result, tuple | list) else 1
        return None if count == 5 else _values(count)
    if not (isinstance(result, tuple | list) and len(result) == 2):
        return _ONLY_OBSERVATION
    if isinstance(env.observation_space, gym.spaces.Tuple) and result in env.observation_space:
        return _ONLY_OBSERVATION
    if result[1] is None or isinstance(result[1], Mapping):
        return None
    return f"{brief(result)}, whose second part is no info dict. It may be {_ONLY_OBSERVATION}"


def _values(count: int) -> str:
    if count == 4:
        return "four values, as in the old gym API"
    return "one value, not five" if count == 1 else f"{count} values, not five"


def _was_unpacking(error: BaseException, frames: list[FrameType], call: str) -> bool:
    """Whether the error arose where an env's result is received, and not in the env's own work."""
    package = _package(frames[-1].f_globals.get("__name__", ""))
    if len(frames) == 1 or package == _package(__name__):
        return True
    if package == "gymnasium":
        return isinstance(frames[-1].f_locals.get("self"), gym.Wrapper)
    line = traceback.extract_tb(error.__traceback__)[-1].line or ""
    return bool(re.search(rf"= *(self\.env|super\(.*\))\.{call}\(", line))


def _explain_unpacking(env: Env, error: BaseException, call: str) -> TypeError | None:
    single, several = _NOT_ITERABLE.match(str(error)), _WRONG_COUNT.match(str(error))
    if single and single[1] == "NoneType":
        return _wrong_result(env, call, "None")
    if call == "reset":
        return _wrong_result(env, call, _ONLY_OBSERVATION) if single or several else None
    if several and several[1] == "4":
        return TypeError(
            f"{method_name(env, call)} unpacks four values, as in the old gym API. Unpack and "
            f"return five: observation, reward, terminated, truncated, info, where {_ENDINGS}"
        )
    if several:
        what = _values(int(several[2])) if several[2] else "more than five values"
        return _wrong_result(env, call, what)
    return _wrong_result(env, call, _values(1)) if single else None
