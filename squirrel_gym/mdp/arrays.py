"""Tables from arrays of transition probabilities and rewards, dense or sparse."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from .table import PROBABILITY_TOLERANCE, ROUNDING, Flags, Floats, Table, check_size, offsets_of

Shape = tuple[int, ...]

# Looking up all rewards at once would take more memory than the table itself.
_ROWS_AT_ONCE = 2**16


def read_arrays(T: Any, R: Any, terminal: Any, actions_first: bool) -> Table:
    blocks, shape = _as_blocks("T", T)
    shape = _three_axes(shape, actions_first)
    n_states, n_actions = shape[:2][:: -1 if actions_first else 1]
    if shape[2] != n_states:
        raise ValueError(_wrong_order(shape, actions_first))
    check_size("T", n_states, n_actions)
    is_final = state_flags("terminal", terminal, n_states)
    moves: Any = sparse.vstack([*map(_as_csr, blocks)], "csr", np.float64)  # always a copy
    if actions_first:
        moves = moves[_swapped(n_actions, n_states)]
    moves.sum_duplicates()
    resting = is_final.repeat(n_actions)
    if resting.any():  # whatever T says of a terminal state, it stays there
        stays = np.flatnonzero(resting).astype(np.int32)
        moves.data[resting.repeat(np.diff(moves.indptr))] = 0
        moves += sparse.csr_array((np.ones(len(stays)), (stays, stays // n_actions)), moves.shape)
    moves.eliminate_zeros()

    counts = np.diff(moves.indptr)
    next_state = moves.indices.astype(np.int32, copy=False).view(np.uint32)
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
    is_collection = isinstance(states, Iterable) and not isinstance(states, np.ndarray)
    given = np.ravel(list(states) if is_collection else states)
    if given.dtype == np.bool_ and len(given) == n_states:
        return given
    flags = np.zeros(n_states, np.bool_)
    if len(given):
        are_states = given.dtype.kind in "iu" and 0 <= given.min() <= given.max() < n_states
        # A 0 or a 1 for each state is surely meant as flags, not as the states 0 and 1.
        if not are_states or (len(given) == n_states > 1 and given.max() <= 1):
            raise ValueError(
                f"{name} must list states from 0 to {n_states - 1:,}, or have True or False for "
                f"each state, not {states!r:.100}"
            )
        flags[given] = True
    return flags


def _as_blocks(name: str, array: Any) -> tuple[list[Any], Shape]:
    """Parts that hold the array's rows in order, and its shape. They may be the caller's own."""
    is_list = isinstance(array, list | tuple) or _is_array_of_objects(array)
    if is_list and any(map(sparse.issparse, array)):
        blocks = [_as_numbers(name, each) for each in array]
        if len({block.shape for block in blocks}) > 1:
            raise ValueError(f"the matrices of {name} differ in shape")
        return blocks, (len(blocks), *blocks[0].shape)
    array = _as_numbers(name, array)
    return [array], array.shape


def _is_array_of_objects(array: Any) -> bool:
    return isinstance(array, np.ndarray) and array.dtype == np.object_ and array.ndim == 1


def _as_numbers(name: str, array: Any) -> Any:
    if sparse.issparse(array):
        return array
    try:
        return np.asarray(list(array) if _is_array_of_objects(array) else array, np.float64)
    except (TypeError, ValueError) as error:
        raise ValueError(f"{name} must be an array of numbers ({error})") from None


def _three_axes(shape: Shape, actions_first: bool) -> Shape:
    if len(shape) == 2 and shape[1] and shape[0] % shape[1] == 0:  # a row for each pair
        n_states, n_actions = shape[1], shape[0] // shape[1]
        shape = (*(n_states, n_actions)[:: -1 if actions_first else 1], n_states)
    if len(shape) != 3 or not all(shape):
        raise ValueError(f"T must be indexed [state, action, next], but has shape {shape}")
    return shape


def _as_csr(block: Any) -> Any:
    """With all but the last axis joined, and with 32-bit indices to save memory."""
    rows = sparse.csr_array(block if block.ndim == 2 else block.reshape((-1, block.shape[-1])))
    # `rows` is a new object, so the caller's keeps its own indices.
    rows.indices = rows.indices.astype(np.int32, copy=False)
    rows.indptr = rows.indptr.astype(np.int32, copy=False)
    return rows


def _swapped(outer: int, inner: int) -> NDArray[np.int32]:
    """The rows of two joined axes of these lengths, in the order that swaps the axes."""
    return np.arange(outer * inner, dtype=np.int32).reshape(outer, inner).T.ravel()


def _rewards(R: Any, moves: Any, shape: Shape, actions_first: bool) -> Floats:
    """The reward of each outcome."""
    (n_pairs, n_states), (blocks, given) = moves.shape, _as_blocks("R", R)
    n_actions = n_pairs // n_states
    if given in (shape, moves.shape):
        pairs = _swapped(n_states, n_actions) if actions_first else np.arange(n_pairs)
        return _look_up_rewards(blocks, np.split(pairs, len(blocks)), moves)
    if len(blocks) > 1 or given not in ((n_states, n_actions), (n_states,), (n_pairs,)):
        turned = ". Pass R.T" if given == (n_actions, n_states) else ""
        raise ValueError(
            f"R must be indexed [state, action], as in {(n_states, n_actions)}, or be shaped like "
            f"T, {shape}, but has shape {given}{turned}"
        )
    dense = blocks[0] if isinstance(blocks[0], np.ndarray) else blocks[0].toarray()
    if actions_first and given == (n_pairs,):  # one for each row of T
        dense = dense[_swapped(n_actions, n_states)]
    by_state = np.asarray(dense, np.float64).reshape(n_states, -1)
    return np.broadcast_to(by_state, (n_states, n_actions)).ravel().repeat(np.diff(moves.indptr))


def _look_up_rewards(blocks: list[Any], pairs_of_blocks: list[Any], moves: Any) -> Floats:
    """The entries of `blocks` at the outcomes of `moves`, given the pair of each block's rows."""
    reward = np.empty(moves.nnz)
    for block, pairs_of_rows in zip(map(_as_csr, blocks), pairs_of_blocks, strict=True):
        for first in range(0, len(pairs_of_rows), _ROWS_AT_ONCE):
            pairs = pairs_of_rows[first : first + _ROWS_AT_ONCE]
            part = moves[pairs]
            if part.nnz:
                counts = np.diff(part.indptr)
                rows = np.arange(first, first + len(pairs)).repeat(counts)
                shift = (moves.indptr[pairs] - part.indptr[:-1]).repeat(counts)
                reward[np.arange(part.nnz) + shift] = block[rows, part.indices]
    return reward


def _wrong_order(shape: Shape, actions_first: bool) -> str:
    wanted = "[action, state, next]" if actions_first else "[state, action, next]"
    message = f"T must be indexed {wanted}, but has shape {shape}"
    if shape[int(not actions_first)] == shape[2]:
        other = "[state, action, next]" if actions_first else "[action, state, next]"
        return f"{message}. For {other}, pass actions_first={not actions_first}"
    if shape[0] == shape[1]:
        return f"{message}. For [state, next, action], pass T.transpose(0, 2, 1), not actions_first"
    return message


def _advice(moves: Any, n_actions: int, fault: str) -> str:
    is_turned = np.abs(moves.sum(axis=0) - n_actions).max() <= n_actions * PROBABILITY_TOLERANCE
    is_empty = "no outcomes" in fault
    if is_turned and (is_empty or "sum" in fault):
        return ". The last axis of T must be the next state"
    return ". If the episode ends in that state, list it in terminal" if is_empty else ""
