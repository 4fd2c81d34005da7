"""Tables as Gymnasium's toy-text envs publish them.

`P[state][action]` lists outcomes, each `(probability, next_state, reward, terminated)`.
"""

import operator
from collections.abc import Iterable, Mapping
from itertools import chain, pairwise
from typing import Any

import numpy as np

from .table import Floats, Table, check_size, offsets_of

ToyTextP = dict[int, dict[int, list[tuple[float, int, float, bool]]]]

_SHAPE = "P[state][action] must list outcomes (probability, next_state, reward, terminated)"
_USE_ARRAYS = "For an array of probabilities, use sg.TableEnv.from_arrays"


def write_toy_text(table: Table) -> ToyTextP:
    columns = table.probability, table.next_state, table.reward, table.terminated
    outcomes = list(zip(*(column.tolist() for column in columns), strict=True))
    rows = (outcomes[first:last] for first, last in pairwise(table.offsets.tolist()))
    actions = range(table.n_actions)
    P = {state: {action: next(rows) for action in actions} for state in range(table.n_states)}
    for state, action in np.argwhere(~table.legal).tolist():
        del P[state][action]
    if table.acts_as is not None:  # an unlisted action does what the first listed one does
        for state in np.flatnonzero(~table.legal.all(axis=1)).tolist():
            first = int(table.acts_as[state, table.legal[state].argmin()])
            P[state] = {first: P[state][first], **P[state]}
    return P


def read_toy_text(P: Any, states: range | None = None, actions: range | None = None) -> Table:
    """Read and check `P`. Without `states` and `actions`, its own keys tell how many there are."""
    if states is None or actions is None:
        P = _with_int_keys(P)
        states, actions = _extent(P)
    rows: list[Any] = []
    stand_ins: dict[int, list[int]] = {}
    ends: list[int] = []
    absent: list[int] = []
    for index, state in enumerate(states):
        choices = _look_up(P, state)
        row = _outcomes_by_action(choices, actions)
        if any(each is None for each in row):
            listed = [actions.index(a) for a in _keys(choices) if a in actions]
            first = next((a for a in listed if row[a] is not None), None)
            if first is None:
                (absent if choices is None else ends).append(index)
                row = [[(1.0, state, 0.0, True)]] * len(actions)
            else:
                stand_ins[index] = [first if each is None else a for a, each in enumerate(row)]
                row = [row[action] for action in stand_ins[index]]
        rows += row
    acts_as = np.tile(np.arange(len(actions)), (len(states), 1)) if stand_ins else None
    if acts_as is not None:
        acts_as[list(stand_ins)] = list(stand_ins.values())

    def place(state: int, action: int) -> str:
        return (
            f"P[{states[state]}][{actions[action if acts_as is None else acts_as[state, action]]}]"
        )

    try:
        probability, targets, reward, ended = _columns(rows)
    except (TypeError, ValueError):
        pair = next(pair for pair, row in enumerate(rows) if not _is_readable(row))
        raise ValueError(
            f"{_SHAPE}, each of four parts: three numbers, then True or False. But "
            f"{place(*divmod(pair, len(actions)))} is {rows[pair]!r:.200}"
            + (f". {_USE_ARRAYS}" if _holds_numbers(rows[pair], len(states)) else "")
        ) from None
    targets -= states.start
    is_known = (targets >= 0) & (targets < len(states)) & (targets == targets.round())
    next_state = np.where(is_known, targets, len(states)).astype(np.uint32)
    terminated = (ended != 0) | np.isin(next_state, ends)
    offsets = offsets_of(np.fromiter(map(len, rows), np.int64, len(rows)))
    outcomes = probability, next_state, reward, terminated
    table = Table(len(states), len(actions), offsets, *outcomes, acts_as).check(place)
    if absent and (lost := np.isin(next_state, absent) & (table.onward > 0)).any():
        raise ValueError(
            f"{place(*divmod(int(table.pair[lost.argmax()]), len(actions)))} goes on to state "
            f"{states[next_state[lost.argmax()]]}, which P does not list. List its actions, or "
            "mark that outcome as terminated"
        )
    if len(absent) == len(states):
        raise ValueError(f"{_SHAPE}, but this P has none of the states {states[0]} to {states[-1]}")
    return table


def _outcomes_by_action(choices: Any, actions: range) -> list[Any]:
    """None for each action that is not listed."""
    if type(choices) is dict:
        return list(map(choices.get, actions))
    return [_look_up(choices, action) for action in actions]


def _look_up(container: Any, key: int) -> Any:
    if getattr(container, "default_factory", None) in (list, dict):
        return container.get(key) or None  # reading it would fill it with empty entries
    try:
        return None if container is None else container[key]
    except LookupError:
        return None
    except TypeError:
        raise ValueError(f"{_SHAPE}, but it holds {container!r:.100}") from None


def _keys(choices: Any) -> Iterable[int]:
    if choices is None:
        return ()
    return choices if isinstance(choices, Mapping) else range(len(choices))


def _columns(rows: list[Any]) -> Floats:
    outcomes = list(chain.from_iterable(rows))
    if set(map(len, outcomes)) - {4}:
        raise ValueError
    flat = np.fromiter(chain.from_iterable(outcomes), np.float64, 4 * len(outcomes))
    if not np.isin(flat[3::4], (0, 1)).all():  # as when the reward and the flag are swapped
        raise ValueError
    return flat.reshape(-1, 4).T.copy()


def _is_readable(row: Any) -> bool:
    try:
        _columns([row])
    except (TypeError, ValueError):
        return False
    return True


def _holds_numbers(row: Any, count: int) -> bool:
    return isinstance(row, list) and len(row) == count and all(map(np.isscalar, row))


def _with_int_keys(P: Any) -> dict[int, dict[int, Any]]:
    if isinstance(P, np.ndarray) and P.ndim == 3:
        raise ValueError(f"{_SHAPE}. {_USE_ARRAYS}")
    return {
        state: _numbered(choices, f"the actions of P[{state}]")
        for state, choices in _numbered(P, "the states of P").items()
    }


def _numbered(items: Any, what: str) -> dict[int, Any]:
    """A list or a dict by whole numbers. JSON turns those into text, which is read back."""
    if isinstance(items, list | tuple | np.ndarray):
        return dict(enumerate(items))
    if not isinstance(items, Mapping):
        raise ValueError(f"{_SHAPE}, so {what} must be in a dict or a list, not {items!r:.100}")
    numbered = {}
    for key, value in items.items():
        is_whole = isinstance(key, int | np.integer) or (isinstance(key, str) and key.isdecimal())
        if not is_whole or int(key) < 0:
            raise ValueError(f"{what} must be whole numbers from 0, not {key!r}. Number them first")
        numbered[int(key)] = value
    return numbered


def _extent(P: dict[int, dict[int, Any]]) -> tuple[range, range]:
    """The states are those listed, and any that P only ever names as an ending."""
    n_actions = 1 + max(chain.from_iterable(P.values()), default=-1)
    if not n_actions:
        raise ValueError(f"{_SHAPE}, but this P lists no action")
    outcomes = chain.from_iterable(chain.from_iterable(map(dict.values, P.values())))
    try:
        last = max((operator.index(each[1]) for each in outcomes if each[3]), default=0)
    except (TypeError, LookupError):
        last = 0  # reading the outcomes will say which is at fault
    n_states = 1 + max(last, *P)
    check_size("P", n_states, n_actions)
    return range(n_states), range(n_actions)
