"""Reading a Q-table that NumPy or pandas has written. What could be read two ways is refused."""

import csv
import math
from pathlib import Path

import numpy as np

from ..files import FilePath, read_text
from ..mdp.making import EnvLike, as_problem
from ..mdp.problem import Problem
from ..mdp.reading import check_steps
from ..mdp.table import Floats
from ..mdp.terms import Terms

_MOST_BYTES = 2**28
_SAVE_IT = "Save the array with np.save or np.savetxt"
_SEPARATORS = "\t;,"


def load_q(path: FilePath, env: EnvLike) -> Floats:
    """Read a Q-table from a `.npy` or CSV file. A pickle is never opened.

    Args:
        path: A file from `np.save`, `np.savetxt` or pandas's `to_csv`, with a row for each state
            and a column for each action. A header row and an index column are optional. A `.npy`
            file may hold one such table for each step within the env's limit.
        env: The env that it is for. Its size tells a header or an index from the values.

    Returns:
        The array `q[state, action]`, in order even if the file's index or header was not; or
        `q[step, state, action]`.

    Raises:
        ValueError: If the file does not fit the env, or could be read in two ways.

    Example:
        >>> np.savetxt("q.csv", sg.solve("FrozenLake-v1").q, delimiter=",")
        >>> q = sg.load_q("q.csv", "FrozenLake-v1")
        >>> round(sg.evaluate(sg.greedy_policy(q), "FrozenLake-v1").success_rate, 2)
        0.74
    """
    problem = as_problem(env)
    with Path(path).open("rb") as file:
        start = file.read(6)
    try:
        if start == b"\x93NUMPY":
            return _read_npy(path, problem)
        if start.startswith(b"\x80") or Path(path).suffix.lower() in (".pkl", ".pickle"):
            raise ValueError(f"a pickle can run code, so it is never opened. {_SAVE_IT}")
        if start.startswith(b"PK"):
            raise ValueError(f"it is an archive, not one table. {_SAVE_IT}")
        return _read_csv(read_text(path, _MOST_BYTES), problem)
    except (ValueError, csv.Error) as error:
        raise ValueError(f"cannot read a Q-table from {path}: {error}") from None


def _read_npy(path: FilePath, problem: Problem) -> Floats:
    try:
        q = np.load(path, allow_pickle=False)
    except ValueError as error:
        if "pickle" not in str(error):
            raise
        raise ValueError(
            "it holds Python objects, such as a dict, and a pickle is never opened. Save an array "
            "of numbers, with a row for each state"
        ) from None
    if q.dtype.kind not in "iuf":
        raise ValueError(f"it holds {q.dtype}, not real numbers")
    sizes = problem.states.size, problem.actions.size
    if q.shape[1:] == sizes:
        check_steps("it", len(q), problem)
    elif q.shape != sizes:
        raise _misfit(q.shape, problem)
    return np.asarray(q, np.float64)


def _read_csv(text: str, problem: Problem) -> Floats:
    n_states, n_actions = problem.states.size, problem.actions.size
    comment, lines = _split(text)
    rows = list(lines.values())
    width = len(rows[-1]) if rows else 0
    if len(rows) not in (n_states, n_states + 1) or width not in (n_actions, n_actions + 1):
        raise _misfit((len(rows), width), problem)
    first_line = next(iter(lines))
    header = lines.pop(first_line) if len(rows) > n_states else None
    if header is None and _numbers_actions(rows[0][-n_actions:]):
        raise ValueError(
            f"line {first_line} looks like a header, which would leave {n_states - 1:,} rows for "
            f"{n_states:,} states. If it holds values, write them as 0.0, 1.0 and so on"
        )
    values = np.array([_numbers(row, line, width) for line, row in lines.items()])
    if width > n_actions:
        values = values[_row_order(values[:, 0], problem), 1:]
    elif n_states > 2 and _counts_from_zero([row[0] for row in lines.values()]):
        raise ValueError(
            f"its first column looks like an index, which would leave {n_actions - 1} columns for "
            f"{n_actions} actions. If it holds values, save the table with np.save"
        )
    if header is not None and len(header) not in (n_actions, width):
        raise ValueError(f"its header has {len(header)} names for {width} columns")
    if header is None and len(comment) in (n_actions, width):  # np.savetxt's header
        header = comment if _is_header(comment[-n_actions:]) else None
    return values if header is None else values[:, _column_order(header[-n_actions:], problem)]


def _split(text: str) -> tuple[list[str], dict[int, list[str]]]:
    """The cells of the last comment above the table, and of each row by its line number."""
    comment = ""
    lines: dict[int, str] = {}
    for number, line in enumerate(text.splitlines(), 1):
        if line.lstrip().startswith("#"):
            comment = comment if lines else line.lstrip("# \t")
        elif line.strip(_SEPARATORS + " "):
            lines[number] = line
    last = next(reversed(lines.values()), "")
    separator = next((each for each in _SEPARATORS if each in last), None)

    def cells(line: str) -> list[str]:
        if separator is None:
            return line.split()
        return [cell.strip() for cell in next(csv.reader([line], delimiter=separator), [])]

    return cells(comment), {number: cells(line) for number, line in lines.items()}


def _numbers(row: list[str], line: int, width: int) -> list[float]:
    if len(row) != width:
        raise ValueError(f"line {line} has {len(row)} columns, but the last has {width}")
    for cell in row:
        if not _is_number(cell) or math.isnan(float(cell)):
            raise ValueError(f"line {line} has {cell!r}, which is not a number such as -1.5")
    return list(map(float, row))


def _row_order(index: Floats, problem: Problem) -> list[int]:
    """For each state, the row that the index gives it."""
    first = problem.states.element(0)
    first = first if isinstance(first, int) else 0
    states = range(first, first + problem.states.size)
    if sorted(index) != list(states):
        raise ValueError(
            f"it has one column more than the {problem.actions.size} actions, but the first is no "
            f"index: that has each state from {states[0]} to {states[-1]:,} once"
        )
    return list(map(int, index.argsort()))


def _column_order(names: list[str], problem: Problem) -> list[int]:
    """For each action, its column. Names that say nothing about that leave the order as it is."""
    if not _is_header(names):
        raise ValueError(
            f"it has one row more than the {problem.states.size:,} states, but the first is no "
            f"header: that names the actions, or numbers them from 0 to {len(names) - 1}"
        )
    return list(map(int, np.argsort(Terms(problem).action_numbers(names))))


def _is_header(cells: list[str]) -> bool:
    return _numbers_actions(cells) or (all(cells) and not any(map(_is_number, cells)))


def _numbers_actions(cells: list[str]) -> bool:
    return all(map(str.isdecimal, cells)) and _counts_from_zero(cells)


def _counts_from_zero(cells: list[str]) -> bool:
    return all(map(_is_number, cells)) and sorted(map(float, cells)) == [*range(len(cells))]


def _is_number(cell: str) -> bool:
    try:
        float(cell)
    except ValueError:
        return False
    return True


def _misfit(shape: tuple[int, ...], problem: Problem) -> ValueError:
    wanted = problem.states.size, problem.actions.size
    advice = ". Save q.T" if shape == wanted[::-1] else ""
    if len(shape) > 2 and np.prod(shape) == np.prod(wanted):
        advice = f". Save q.reshape{wanted}"
    return ValueError(
        f"its shape is {shape}, but {problem.name} needs a row for each of {wanted[0]:,} states "
        f"and a column for each of {wanted[1]} actions, with at most a header and an index{advice}"
    )
