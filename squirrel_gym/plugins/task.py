"""What an agent may be told about its env, beyond the numbers of states and actions."""

from contextlib import suppress
from dataclasses import dataclass

import numpy as np

from ..mdp.problem import Problem
from ..mdp.table import Flags
from ..validation import check_integer


@dataclass(frozen=True, eq=False)
class Task:
    """What an agent may know of its env before the first step.

    It is given to an agent whose `__init__` has a fourth parameter named `task`.

    Args:
        step_limit: The most steps that an episode can take.
        legal: For each state and action, whether the env's `P` lists that action there. Every
            action is legal in an env that has no `P`.

    Example:
        >>> task = sg.Task(step_limit=100, legal=np.ones((16, 4), bool))
        >>> sg.make_agent("ucbvi", 16, 4, task=task).policy().shape
        (100, 16)
    """

    step_limit: int
    legal: Flags

    def __post_init__(self) -> None:
        legal = np.array(self.legal, np.bool_, order="C")  # the agent's own, to change at will
        if legal.ndim != 2 or not legal.any(axis=1).all():
            raise ValueError("legal must have a row for each state, with at least one True in it")
        vars(self).update(step_limit=check_integer("step_limit", self.step_limit, 1), legal=legal)


def plain_task(n_states: int, n_actions: int, step_limit: int) -> Task:
    return Task(step_limit, np.ones((n_states, n_actions), np.bool_))


def task_of(problem: Problem) -> Task:
    with suppress(ValueError):  # it has no table, or one that does not describe it
        if problem.published_table.acts_as is not None:
            return Task(problem.step_limit, problem.table.legal)
    return plain_task(problem.states.size, problem.actions.size, problem.step_limit)
