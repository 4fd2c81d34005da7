"""What an agent is, and how its settings are found."""

import inspect
import re
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass
from typing import Any, Protocol, TypeVar, overload

import numpy as np
from numpy.typing import NDArray

from ..kit.initial_values import INITIAL_Q, as_table, is_table
from ..kit.value_agent import ValueAgent
from ..validation import check_integer, check_names
from .task import Task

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
    """What an agent is: an ordinary class with `act`, `learn` and `policy`. It needs no base.

    It is made as `MyAgent(n_states, n_actions, rng, **settings)`, where the settings are its
    keyword-only parameters. States and actions are ints from 0. Draw every random number from
    `rng`, a NumPy generator, so that a seed repeats the run.

    It may also have `start_episode(episode, episodes)`, `keep_pace(steps, total_steps)`, action
    values in `q`, and a fourth parameter of `__init__` named `task`, which receives a `Task`.

    Example:
        >>> class AlwaysUp:
        ...     def __init__(self, n_states, n_actions, rng):
        ...         self.n_states = n_states
        ...     def act(self, state):
        ...         return 2
        ...     def learn(self, state, action, reward, next_state, terminated, truncated):
        ...         pass
        ...     def policy(self):
        ...         return np.full(self.n_states, 2)
        >>> sg.train(AlwaysUp, "SquirrelMaze-v0", episodes=3).policy.shape
        (64,)
    """

    def act(self, state: int) -> int:
        """Choose an action while training, which may be one that explores.

        Args:
            state: Where the agent is.

        Returns:
            The action.
        """

    def learn(
        self,
        state: int,
        action: int,
        reward: float,
        next_state: int,
        terminated: bool,
        truncated: bool,
    ) -> None:
        """Learn from the step that was just taken.

        Args:
            state: Where the step began.
            action: What `act` chose there.
            reward: What the step paid.
            next_state: Where it led.
            terminated: Whether the task ended, so that `next_state` is worth nothing.
            truncated: Whether time ran out. That alone leaves `next_state` its value.
        """

    def policy(self) -> NDArray[Any]:
        """Say what has been learned so far. This is what gets scored.

        Returns:
            An array with an action, or a row of probabilities, for each state. It may have a
            first axis for the step within the episode.
        """


@overload
def compiled(cls: Class, /) -> Class: ...
@overload
def compiled(*, boundscheck: bool) -> Callable[[Class], Class]: ...
def compiled(cls: Any = None, /, *, boundscheck: bool = True) -> Any:
    """Run `start_episode`, `act`, `learn` and all that they call as machine code.

    The results are those of Python: where compiled code could differ, the run is made in Python
    instead, with a note. The class itself is unchanged, and subclasses need the decorator again.

    Args:
        cls: The agent's class.
        boundscheck: False promises that every index into an array is in range, and skips the
            checks. A broken promise can crash the interpreter.

    Returns:
        The same class, marked; or a decorator, if only `boundscheck` was given.

    Example:
        >>> @sg.compiled
        ... class Myopic(sg.ValueAgent):
        ...     def learn(self, state, action, reward, next_state, terminated, truncated):
        ...         self.q[state, action] += self.alpha * (reward - self.q[state, action])
        >>> sg.train(Myopic, "SquirrelMaze-v0", episodes=10).engine
        'compiled'
    """

    def mark(cls: Class) -> Class:
        # A new object each time: pickling a class drops the attributes that it shares with a base.
        setattr(cls, _MARK, (boundscheck,))
        return cls

    return mark if cls is None else mark(cls)


def is_compiled(cls: type) -> bool:
    return _MARK in vars(cls)


def checks_bounds(cls: type) -> bool:
    return bool(vars(cls)[_MARK][0])


# Parameters are read from code objects, and never kept. A class can be edited at any time, and
# `inspect.signature` is slow and, from Python 3.14, evaluates annotations that may not exist.
def _plain_function(method: Any) -> Any:
    """The function behind any decorators, or None if `method` is some other kind of thing."""
    function = inspect.unwrap(method) if hasattr(method, "__wrapped__") else method
    return function if inspect.isfunction(function) else None


def _keyword_defaults(function: Any) -> dict[str, Any]:
    code, defaults = function.__code__, function.__kwdefaults__ or {}
    names = code.co_varnames[code.co_argcount : code.co_argcount + code.co_kwonlyargcount]
    return {name: defaults.get(name, inspect.Parameter.empty) for name in names}


def _accepts(function: Any, count: int) -> bool:
    code = function.__code__
    return bool(count <= code.co_argcount or code.co_flags & inspect.CO_VARARGS)


def _needs_more(function: Any, count: int) -> bool:
    code = function.__code__
    required = code.co_argcount - len(function.__defaults__ or ())
    return bool(required > count or code.co_kwonlyargcount > len(function.__kwdefaults__ or ()))


def takes_task(cls: type) -> bool:
    """Whether `__init__` has a fourth parameter named `task`, or passes `*args` to one that has."""
    for base in cls.__mro__[:-1]:
        if function := _plain_function(vars(base).get("__init__")):
            code = function.__code__
            if code.co_argcount > 4 or not code.co_flags & inspect.CO_VARARGS:
                return bool(code.co_varnames[: code.co_argcount][4:5] == ("task",))
    return False


def contract_breaches(cls: type) -> tuple[str, ...]:
    """Each method that is missing or cannot be called as the loop calls it."""
    breaches = []
    for name, parameters in _SIGNATURES.items():
        method, count = getattr(cls, name, None), 1 + len(parameters)
        if inspect.isfunction(method):
            function = _plain_function(method) or method
            # Settings may be required.
            if not _accepts(function, count) or (
                name != "__init__" and _needs_more(function, count)
            ):
                breaches.append(f"change the method's signature to {_wanted(name)}")
        elif name == "__init__" or not (callable(method) or name == "start_episode"):
            breaches.append(f"add the method {_wanted(name)}")
    return tuple(breaches)


def _wanted(name: str) -> str:
    return f"{name}({', '.join(['self', *_SIGNATURES[name]])})"


@dataclass(frozen=True)
class Setting:
    default: Any
    help: str

    @property
    def required(self) -> bool:
        return self.default is inspect.Parameter.empty


def defaults_of(cls: type) -> dict[str, Any]:
    """The keyword-only parameters, and those of the bases to which `**settings` are passed on."""
    found: dict[str, Any] = {}
    for base in cls.__mro__[:-1]:
        if function := _plain_function(vars(base).get("__init__")):
            for name, default in _keyword_defaults(function).items():
                found.setdefault(name, default)
            if not function.__code__.co_flags & inspect.CO_VARKEYWORDS:
                break
    return found


def settings_of(cls: type) -> dict[str, Setting]:
    """Each setting's default, and its line in the docstrings."""
    docs = "\n".join(f"{base.__doc__}\n{base.__init__.__doc__}" for base in cls.__mro__)  # type: ignore[misc]
    found = {}
    for name, default in defaults_of(cls).items():
        # It goes on in any lines that are indented further.
        entry = re.search(rf"^([ \t]*){name}: (.+(?:\n\1[ \t]+\S.*)*)", docs, re.MULTILINE)
        found[name] = Setting(default, " ".join(entry[2].split()) if entry else "")
    return found


def summary_of(cls: type) -> str:
    return (cls.__doc__ or "").strip().partition("\n")[0]


def merge_settings(
    settings: Any, keywords: Mapping[str, Any], known: Callable[[], Collection[str]]
) -> dict[str, Any]:
    """Join what a call was given as `settings={...}` and as keywords. `known` lists the names."""
    if settings is None:
        return dict(keywords)
    is_mapping, names = isinstance(settings, Mapping), known()
    if "settings" in names and not (is_mapping and all(name in names for name in settings)):
        return {"settings": settings, **keywords}  # the agent has a setting of that very name
    if not is_mapping:
        raise TypeError(f"settings must be a dict of names and values, not {settings!r}")
    if twice := sorted(settings.keys() & keywords.keys()):
        raise TypeError(f"{twice[0]!r} is given both in settings and as a keyword")
    return {**settings, **keywords}


def unless_a_setting(
    name: str, value: Any, known: Callable[[], Collection[str]], settings: dict[str, Any]
) -> Any:
    """A keyword's `value`. If that is the name of a `known` setting, it goes there instead."""
    if value is None or name not in known() or name in settings:
        return value
    settings[name] = value
    return None


def as_kind_of(default: Any, value: Any) -> Any:
    """`value`, with lists made tuples where `default` has them. TOML and JSON have only lists."""
    if not (isinstance(default, tuple) and isinstance(value, list)):
        return value
    if len(value) != len(default):
        return tuple(as_kind_of(default[0] if default else None, item) for item in value)
    return getattr(default, "_make", tuple)(map(as_kind_of, default, value))


def is_initial_table(cls: type, name: str, value: Any) -> bool:
    return name == INITIAL_Q and issubclass(cls, ValueAgent) and is_table(value)


def with_table_copied(cls: type, settings: Mapping[str, Any]) -> dict[str, Any]:
    """The settings, with any table of first values as an array that no later edit reaches."""
    return {
        name: as_table(value) if is_initial_table(cls, name, value) else value
        for name, value in settings.items()
    }


def complete_settings(cls: type, given: Mapping[str, Any]) -> dict[str, Any]:
    """The `given` settings, checked by name, with the defaults for the rest."""
    known = defaults_of(cls)
    check_names(f"{cls.__name__} setting", given, known)
    settings = {}
    for name, default in known.items():
        if default is inspect.Parameter.empty and name not in given:
            raise ValueError(f"{cls.__name__} needs a value for its setting {name!r}")
        value = as_kind_of(default, given[name]) if name in given else default
        # People type 1 for 1.0, and the two must name the same run.
        as_float = type(value) is int and isinstance(default, float)
        settings[name] = float(value) if as_float else value
    return settings


def build_agent(
    cls: type,
    n_states: int,
    n_actions: int,
    seed: int | None,
    settings: Mapping[str, Any],
    find_task: Callable[[], Task],
) -> Any:
    """Make an agent with a random stream of its own, apart from that of `env.reset(seed=seed)`."""
    if breaches := contract_breaches(cls):
        raise TypeError(f"{cls.__name__} is not an agent yet: {'; '.join(breaches)}")
    entropy = None if seed is None else check_integer("seed", seed, 0)
    rng = np.random.Generator(np.random.SFC64(np.random.SeedSequence(entropy, spawn_key=(1,))))
    task = [find_task()] if takes_task(cls) else []
    return cls(n_states, n_actions, rng, *task, **complete_settings(cls, settings))
