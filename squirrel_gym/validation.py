"""Checks of users' arguments, with errors that say what was expected."""

import math
from collections.abc import Iterable
from numbers import Integral, Real
from typing import Any


def check_number(name: str, value: Any, low: float = -math.inf, high: float = math.inf) -> float:
    """Check a setting that must be a finite number. A bool is refused.

    Args:
        name: What the error calls the setting.
        value: What was given.
        low: The least value allowed.
        high: The greatest value allowed.

    Returns:
        `value`, as a plain float.

    Raises:
        ValueError: If it is not such a number. The message gives the range.

    Example:
        >>> sg.check_number("gamma", 1, 0, 1)
        1.0
        >>> sg.check_number("gamma", 1.5, 0, 1)
        Traceback (most recent call last):
        ValueError: gamma must be a finite number from 0 to 1, not 1.5
    """
    if isinstance(value, Real) and not isinstance(value, bool):
        number = float(value)
        if low <= number <= high and math.isfinite(number):
            return number
    raise ValueError(f"{name} must be a finite number{_range(low, high)}, not {value!r}")


def check_integer(name: str, value: Any, low: int, high: float = math.inf) -> int:
    """Check a setting that must be a whole number. A bool or a float is refused.

    Args:
        name: What the error calls the setting.
        value: What was given.
        low: The least value allowed.
        high: The greatest value allowed.

    Returns:
        `value`, as a plain int.

    Raises:
        ValueError: If it is not such a number. The message gives the range.

    Example:
        >>> sg.check_integer("n", 3, 1, 10)
        3
        >>> sg.check_integer("n", 0, 1, 10)
        Traceback (most recent call last):
        ValueError: n must be a whole number from 1 to 10, not 0
    """
    if isinstance(value, Integral) and not isinstance(value, bool) and low <= int(value) <= high:
        return int(value)
    raise ValueError(f"{name} must be a whole number{_range(low, high)}, not {value!r}")


def check_state(state: Any) -> None:
    """Refuse the pair that `env.reset()` returns, which is easily passed on as a state.

    Args:
        state: What an agent's `act` was given.

    Raises:
        TypeError: If it is a tuple.

    Example:
        >>> sg.check_state(12)
        >>> sg.check_state(gym.make("SquirrelMaze-v0").reset())
        Traceback (most recent call last):
        TypeError: a state is one int, not (12, ...
    """
    if isinstance(state, tuple):
        raise TypeError(
            f"a state is one int, not {state!r}. If this came from reset, unpack (state, info): "
            "state, info = env.reset(). For a Tuple space, see sg.numbering"
        )


def check_flag(name: str, value: Any) -> bool:
    """Return `value` as a bool. The text "false" is refused, since it would count as true."""
    if value in (True, False):
        return bool(value)
    raise ValueError(f"{name} must be true or false, not {value!r}")


def check_names(kind: str, names: Iterable[object], known: Iterable[str]) -> None:
    """Refuse the first of `names` that is not `known`, and suggest the nearest one."""
    choices = list(known)
    for name in names:
        if name not in choices:
            raise ValueError(f"unknown {kind} {name!r}. {suggestion(str(name), choices)}")


def as_names(names: str | Iterable[str]) -> list[str]:
    """One name stands for a list of one, and not for its letters."""
    return [names] if isinstance(names, str) else list(names)


def suggestion(name: str, choices: list[str]) -> str:
    import difflib  # only mistakes need it, and importing the package stays quick

    if nearest := difflib.get_close_matches(name, choices, n=1):
        return f"Did you mean {nearest[0]!r}?"
    return f"Choose from: {', '.join(choices)}." if choices else "There are none."


def _range(low: float, high: float) -> str:
    if high < math.inf:
        return f" from {low:,} to {high:,}"
    return f" of at least {low:,}" if low > -math.inf else ""
