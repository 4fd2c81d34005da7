"""Tables from arrays of transition probabilities and rewards, dense or sparse."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from .table import PROBABILITY_TOLERANCE, ROUNDING, Flags, Table, check_size, offsets_of


def read_arrays(T: Any, R: Any, terminal: Any, actions_first: bool) -> Table:
    moves, shape = _as_rows("T", T, actions_first)
    n_states, n_actions = shape[:2][:: -1 if actions_first else 1]
    if shape[2] != n_states:
        raise ValueError(_wrong_order(shape, actions_first))
    check_size("T", n_states, n_actions)
    is_final = state_flags("terminal", terminal, n_states)
    moves = _by_pair(moves, n_actions, actions_first)
    resting = is_final.repeat(n_actions)
    if resting.any():  # whatever T says of a terminal state, it stays there
        stays = np.flatnonzero(resting)
        moves.data[resting.repeat(np.diff(moves.indptr))] = 0
        moves += sparse.csr_array((np.ones(len(stays)), (stays, stays // n_actions)), moves.shape)
    moves.eliminate_zeros()

    counts, next_state = np.diff(moves.indptr), moves.indices.astype(np.uint32)
    reward = _rewards(R, moves, shape, actions_first)
    reward[resting.repeat(counts)] = 0.0
    outcomes = moves.data, next_state, reward, is_final[next_state]
    table = Table(n_states, n_actions, offsets_of(counts), *outcomes)
    try:
        table.check(lambda state, action: f"state {state}, action {action}")
    except ValueError as error:
        raise ValueError(f"{error}{_advice(moves, n_actions, str(error))}") from None
    # In 32-bit floats a row misses 1 by enough to spoil the values of long episodes.
    sums = table.sum_by_pair(table.probability)
    if (np.abs(sums - 1) > ROUNDING).any():
        table.probability[:] /= sums.repeat(counts)
    return table


def state_flags(name: str, states: Any, n_states: int) -> Flags:
    """From a state, any collection of states, or a flag for each state."""
    given = np.ravel(list(states) if isinstance(states, set | frozenset) else states)
    if given.dtype == np.bool_ and len(given) == n_states:
        return given
    flags = np.zeros(n_states, np.bool_)
    if len(given):
        if given.dtype.kind not in "iu" or not 0 <= given.min() <= given.max() < n_states:
            raise ValueError(
                f"{name} must list states from 0 to {n_states - 1:,}, or have True or False for "
                f"each state, not {states!r:.100}"
            )
        flags[given] = True
    return flags


def _as_rows(name: str, array: Any, actions_first: bool) -> tuple[Any, tuple[int, ...]]:
    """A sparse copy with the first two axes joined, and the shape with all three."""
    if _is_list_of_matrices(array):
        if len({each.shape for each in array}) > 1:
            raise ValueError(f"the matrices of {name} differ in shape")
        shape = len(array), *array[0].shape
        return sparse.csr_array(sparse.vstack(array, "csr", np.float64)), shape
    array = array if sparse.issparse(array) else _as_floats(name, array)
    shape = array.shape
    if len(shape) == 2 and shape[1] and shape[0] % shape[1] == 0:  # a row for each pair
        n_states, n_actions = shape[1], shape[0] // shape[1]
        shape = (*(n_states, n_actions)[:: -1 if actions_first else 1], n_states)
    if len(shape) != 3 or not all(shape):
        raise ValueError(f"{name} must be indexed [state, action, next], but has shape {shape}")
    rows = array.reshape((shape[0] * shape[1], shape[2]))
    return sparse.csr_array(rows, dtype=np.float64, copy=True), shape


def _is_list_of_matrices(array: Any) -> bool:
    is_list = isinstance(array, list | tuple) or getattr(array, "dtype", None) == np.object_
    return bool(is_list and len(array) and all(map(sparse.issparse, array)))


def _as_floats(name: str, array: Any) -> NDArray[np.float64]:
    try:
        is_nested = getattr(array, "dtype", None) == np.object_ and np.ndim(array) == 1
        return np.asarray(list(array) if is_nested else array, np.float64)
    except (TypeError, ValueError) as error:
        raise ValueError(f"{name} must be an array of numbers ({error})") from None


def _by_pair(rows: Any, n_actions: int, actions_first: bool) -> Any:
    if actions_first:
        rows = rows[np.arange(rows.shape[0]).reshape(n_actions, -1).T.ravel()]
    rows.sum_duplicates()
    return rows


def _rewards(R: Any, moves: Any, shape: tuple[int, ...], actions_first: bool) -> NDArray[Any]:
    """The reward of each outcome."""
    n_states, counts = moves.shape[1], np.diff(moves.indptr)
    n_actions = moves.shape[0] // n_states
    if not _is_list_of_matrices(R):
        R = R if sparse.issparse(R) else _as_floats("R", R)
        if R.shape in ((n_states, n_actions), (n_states,)):
            by_pair = (R if isinstance(R, np.ndarray) else R.toarray()).reshape(n_states, -1)
            by_pair = by_pair.astype(np.float64)
            return np.broadcast_to(by_pair, (n_states, n_actions)).ravel().repeat(counts)
    given = (len(R), *R[0].shape) if _is_list_of_matrices(R) else R.shape
    if given not in (shape, moves.shape):
        turned = ". Pass R.T" if given == (n_actions, n_states) else ""
        raise ValueError(
            f"R must be indexed [state, action], as in {(n_states, n_actions)}, or be shaped like "
            f"T, {shape}, but has shape {given}{turned}"
        )
    rewards = _by_pair(_as_rows("R", R, actions_first)[0], n_actions, actions_first)
    pairs = np.arange(len(counts), dtype=moves.indices.dtype).repeat(counts)
    return np.asarray(rewards[pairs, moves.indices], np.float64)


def _wrong_order(shape: tuple[int, ...], actions_first: bool) -> str:
    wanted = "[action, state, next]" if actions_first else "[state, action, next]"
    message = f"T must be indexed {wanted}, but has shape {shape}"
    if shape[int(not actions_first)] == shape[2]:
        other = "[state, action, next]" if actions_first else "[action, state, next]"
        return f"{message}. For {other}, pass actions_first={not actions_first}"
    if shape[0] == shape[1]:
        return f"{message}. For [state, next, action], pass T.transpose(0, 2, 1), not actions_first"
    return message


def _advice(moves: Any, n_actions: int, fault: str) -> str:
    if "no outcomes" in fault:
        return ". If the episode ends in that state, list it in terminal"
    is_turned = np.abs(moves.sum(axis=0) - n_actions).max() <= n_actions * PROBABILITY_TOLERANCE
    return ". The last axis of T must be the next state" if is_turned and "sum" in fault else ""
