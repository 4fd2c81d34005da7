"""What an agent is, and how its settings are found."""

import inspect
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, Protocol, TypeVar, overload

import numpy as np
from numpy.typing import NDArray

from ..validation import check_integer, check_names

Class = TypeVar("Class", bound=type)

_MARK = "__compiled__"
_SIGNATURES = {
    "__init__": ("n_states", "n_actions", "rng"),
    "start_episode": ("episode", "episodes"),
    "act": ("state",),
    "learn": ("state", "action", "reward", "next_state", "terminated", "truncated"),
    "policy": (),
}


class Agent(Protocol):
    """An ordinary class, made as `MyAgent(n_states, n_actions, rng, **settings)`.

    It may also have `start_episode(episode, episodes)`, and action values in `q`.
    """

    def act(self, state: int) -> int: ...

    def learn(
        self,
        state: int,
        action: int,
        reward: float,
        next_state: int,
        terminated: bool,
        truncated: bool,
    ) -> None: ...

    def policy(self) -> NDArray[Any]: ...


@overload
def compiled(cls: Class, /) -> Class: ...
@overload
def compiled(*, boundscheck: bool) -> Callable[[Class], Class]: ...
def compiled(cls: Any = None, /, *, boundscheck: bool = True) -> Any:
    """Let numba compile `start_episode`, `act`, `learn` and all that they call.

    The class itself is unchanged, and its subclasses need the decorator again.
    """

    def mark(cls: Class) -> Class:
        # A new object each time: pickling a class drops the attributes that it shares with a base.
        setattr(cls, _MARK, {"boundscheck": boundscheck})
        return cls

    return mark if cls is None else mark(cls)


def is_compiled(cls: type) -> bool:
    return _MARK in vars(cls)


def checks_bounds(cls: type) -> bool:
    return bool(vars(cls)[_MARK]["boundscheck"])


@lru_cache(maxsize=256)
def contract_breaches(cls: type) -> tuple[str, ...]:
    """Each method that is missing or cannot be called as the loop calls it."""
    breaches = []
    for name, parameters in _SIGNATURES.items():
        wanted = f"{name}({', '.join(['self', *parameters])})"
        method = getattr(cls, name, None)
        if inspect.isfunction(method):
            try:
                inspect.signature(method).bind_partial(cls, *parameters)
                if name != "__init__":  # settings may be required
                    inspect.signature(method).bind(cls, *parameters)
            except TypeError:
                breaches.append(f"change the method's signature to {wanted}")
        elif name == "__init__" or not (callable(method) or name == "start_episode"):
            breaches.append(f"add the method {wanted}")
    return tuple(breaches)


@dataclass(frozen=True)
class Setting:
    default: Any
    help: str

    @property
    def required(self) -> bool:
        return self.default is inspect.Parameter.empty


@lru_cache(maxsize=256)
def settings_of(cls: type) -> dict[str, Setting]:
    """The keyword-only parameters, and those of the bases to which `**settings` are passed on."""
    docs = "\n".join(f"{base.__doc__}\n{base.__init__.__doc__}" for base in cls.__mro__)  # type: ignore[misc]
    found: dict[str, Setting] = {}
    for base in cls.__mro__[:-1]:
        if "__init__" not in vars(base):
            continue
        parameters = inspect.signature(vars(base)["__init__"]).parameters.values()
        for parameter in parameters:
            if parameter.kind is parameter.KEYWORD_ONLY:
                line = re.search(rf"^\s*{parameter.name}: (.+)", docs, re.MULTILINE)
                found.setdefault(
                    parameter.name, Setting(parameter.default, line[1] if line else "")
                )
        if not any(parameter.kind is parameter.VAR_KEYWORD for parameter in parameters):
            break
    return found


def summary_of(cls: type) -> str:
    return (cls.__doc__ or "").strip().partition("\n")[0]


def complete_settings(cls: type, given: Mapping[str, Any]) -> dict[str, Any]:
    """The `given` settings, checked by name, with the defaults for the rest."""
    known = settings_of(cls)
    check_names(f"{cls.__name__} setting", given, known)
    settings = {}
    for name, setting in known.items():
        if setting.required and name not in given:
            raise ValueError(f"{cls.__name__} needs a value for its setting {name!r}")
        value = given.get(name, setting.default)
        # People type 1 for 1.0, but in compiled code an integer can never become a fraction.
        as_float = type(value) is int and isinstance(setting.default, float)
        settings[name] = float(value) if as_float else value
    return settings


def build_agent(
    cls: type, n_states: int, n_actions: int, seed: int | None, settings: Mapping[str, Any]
) -> Any:
    """Make an agent with a random stream of its own, apart from that of `env.reset(seed=seed)`."""
    if breaches := contract_breaches(cls):
        raise TypeError(f"{cls.__name__} is not an agent yet: {'; '.join(breaches)}")
    sizes = check_integer("n_states", n_states, 1), check_integer("n_actions", n_actions, 1)
    entropy = None if seed is None else check_integer("seed", seed, 0)
    rng = np.random.Generator(np.random.SFC64(np.random.SeedSequence(entropy, spawn_key=(1,))))
    return cls(*sizes, rng, **complete_settings(cls, settings))
