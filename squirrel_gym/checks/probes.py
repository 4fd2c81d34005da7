"""A tiny env that any learner can solve, in either engine."""

from ..mdp.problem import Problem
from ..mdp.table_env import TableEnv

Outcomes = list[tuple[float, int, float, bool]]


def doors(prize: float = 1.0) -> Problem:
    """Two rooms in a row. One of three doors in each leads on, though it sometimes sticks."""
    first: Outcomes = [(0.8, 1, 0.0, False), (0.2, 0, 0.0, False)]
    second: Outcomes = [(0.8, 3, prize, True), (0.2, 1, 0.0, False)]
    out: Outcomes = [(1.0, 2, 0.0, True)]
    won: Outcomes = [(1.0, 3, 0.0, True)]
    table = [[out, out, first], [out, second, out], [out] * 3, [won] * 3]
    return Problem(TableEnv(table, [0.5, 0.5, 0, 0], step_limit=6))
