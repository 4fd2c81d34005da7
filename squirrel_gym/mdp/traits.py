"""What tells an env from another that has the same id and arguments."""

import hashlib
import inspect
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

import gymnasium as gym
import numpy as np

from . import trust

if TYPE_CHECKING:
    from .problem import Problem

#: "class", and any of "table", "stepped", "option", "step", "reset" and "attribute NAME".
Traits = dict[str, str]

_ATTRIBUTE = "attribute "
_UNREADABLE = "unreadable"
_MOST_ITEMS, _MOST_DEPTH = 1000, 2


def traits_of(problem: "Problem") -> Traits:
    """Read the env's traits, without resetting or stepping it."""
    base = problem.base
    traits = {"class": type(base).__name__}
    if not problem.why_untrusted:
        return traits | {"table": _table(problem)}
    traits["stepped"] = "yes"
    if not problem.changing_wrappers and has_plain_table(base):
        # From a new Problem, since an env that is stepped may settle its goals in `reset`.
        traits["table"] = _table(type(problem)(problem.env))
    if problem.adapter and (option := problem.adapter.unsafe_option(base)):
        traits["option"] = option
    traits |= {method: "replaced" for _, method in trust.replaced_methods(problem.env)}
    for name, value in _settings(problem):
        if digest := _value_digest(value):
            traits[_ATTRIBUTE + name] = digest
    return traits


def lasting_traits(problem: "Problem") -> Traits:
    """`problem.traits`, less the attributes that have changed since: those belong to an episode."""

    def lasts(name: str, digest: str) -> bool:
        value = inspect.getattr_static(problem.base, name.removeprefix(_ATTRIBUTE), None)
        return _value_digest(value) == digest

    traits = problem.traits.items()
    return {k: v for k, v in traits if not k.startswith(_ATTRIBUTE) or lasts(k, v)}


def _table(problem: "Problem") -> str:
    try:
        return problem.digest
    except Exception:  # whatever is wrong with its table, the env may still be stepped
        return _UNREADABLE


def has_plain_table(base: Any) -> bool:
    """Whether its table can be read without computing a property or filling a defaultdict."""
    if getattr(base, "table_recipe", None):
        return True
    P = inspect.getattr_static(base, "P", None)
    plain = dict, list, tuple
    return type(P) in plain and all(
        type(row) in plain for row in (P.values() if isinstance(P, dict) else P)
    )


def _settings(problem: "Problem") -> Iterator[tuple[str, Any]]:
    """The attributes that say how the env is set up, rather than where an episode has got to."""
    base = problem.base
    values: dict[str, Any] = {}
    for owner in (*type(base).__mro__[::-1], base):
        values.update(getattr(owner, "__dict__", {}))
    is_new = any(
        isinstance(layer, gym.wrappers.OrderEnforcing) and not layer.has_reset
        for layer in trust.layers(problem.env)
    )
    names = values.keys() if is_new else inspect.signature(type(base).__init__).parameters
    for name in names:
        if name in values and not name.startswith("_") and name not in ("P", *vars(gym.Env)):
            yield name, values[name]


def _value_digest(value: Any) -> str | None:
    text = _plain_text(value, _MOST_DEPTH)
    return text and hashlib.sha256(text.encode()).hexdigest()[:8]


def _plain_text(value: Any, depth: int) -> str | None:
    """Numbers, text and small collections of them, written alike in every process; else None."""
    if isinstance(value, np.ndarray | np.generic):
        is_small = value.size <= _MOST_ITEMS and value.dtype != object
        return repr(value.tolist()) if is_small else None
    if value is None or type(value) in (bool, int, float, str, bytes):
        return repr(value)
    if type(value) not in (list, tuple, set, frozenset, dict) or not depth:
        return None
    if len(value) > _MOST_ITEMS:
        return None
    items = [*value, *value.values()] if isinstance(value, dict) else value
    parts = [text for item in items if (text := _plain_text(item, depth - 1)) is not None]
    if len(parts) < len(items):
        return None
    return f"{type(value).__name__}{sorted(parts) if isinstance(value, set | frozenset) else parts}"


def difference(before: Traits, now: Traits) -> str | None:
    """Say how an env with the traits `now` differs from one that had those `before`, if it does."""
    for method in ("step", "reset"):
        if (method in before) != (method in now):
            return f"{method} {'had been' if method in before else 'has since been'} replaced"
    if before.get("option") != now.get("option"):
        return f"the option {before.get('option') or now['option']} differs"
    shared = [name for name in before if name in now and before[name] != now[name]]
    if "table" in shared:
        return "its transitions, rewards, start or goals differ"
    for name in shared:
        if name.startswith(_ATTRIBUTE):
            return f"its {name} differs"
    return None
