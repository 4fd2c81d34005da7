"""The table of a policy that has to be asked about one state at a time: a dict or a function."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from itertools import cycle, islice
from typing import Any

import gymnasium as gym
import numpy as np

from .policies import Answers, NotATable
from .problem import Problem
from .stepping import SteppedWorld
from .table import Floats
from .tabulation.bench import Bench
from .tabulation.constants import Constants
from .tabulation.errors import TabulateError, Unfollowable
from .tabulation.script import Branches, Script
from .tabulation.survey import Survey

Ask = Callable[[int], Floats]

# In a larger env, a policy is asked only about the states that it reaches.
_MOST_STATES_ASKED = 20_000
_REAL_CALLS = 1000


def answers_of(ask: Ask, problem: Problem) -> Answers:
    """It must answer wherever it goes within the step limit, but need not elsewhere."""
    n_states, n_actions = problem.states.size, problem.actions.size
    rows, known = np.zeros((n_states, n_actions)), np.zeros(n_states, np.bool_)
    if not problem.why_stepped:
        table, new = problem.table, np.flatnonzero(problem.start).tolist()
        for _ in range(problem.step_limit):
            reached: set[int] = set()
            for state in new:
                rows[state], known[state] = ask(state), True
                for pair in state * n_actions + np.flatnonzero(rows[state]):
                    ways = slice(table.offsets[pair], table.offsets[pair + 1])
                    reached.update(table.next_state[ways][table.onward[ways] > 0].tolist())
            if not (new := sorted(state for state in reached if not known[state])):
                break
    if n_states <= _MOST_STATES_ASKED or problem.why_stepped:
        for state in np.flatnonzero(~known).tolist():
            with suppress(Exception):
                rows[state], known[state] = ask(state), True
    rows[~known, 0] = 1.0
    return Answers(rows, known)


def answers_of_function(function: object, ask: Ask, problem: Problem) -> Answers:
    """Its random draws are followed as an env's are, so an epsilon-greedy function is exact too."""
    holder = _Holder(function)
    bench = Bench(holder)
    try:
        with bench.scripted():
            answers, has_changed = _ask_everywhere(bench, ask, problem)
            if has_changed:  # a cache or a defaultdict fills up once, and then stays as it is
                again, has_changed = _ask_everywhere(bench, ask, problem)
                has_changed |= not np.array_equal(answers.rows, again.rows)
    except (TabulateError, Unfollowable, TypeError) as error:
        if isinstance(error, TypeError) and "Uniform" not in str(error):  # its own mistake
            raise
        raise NotATable("the policy's random draws cannot be followed") from None
    if has_changed:
        raise NotATable("the policy keeps a state of its own")
    with bench.borrowed() as survey:
        sees_env = any(
            isinstance(each, gym.Env) and each is not holder for each in survey.objects()
        )
        states = _real_states(answers, problem) if sees_env else _each_in_turn(answers)
        for state in islice(states, _REAL_CALLS):
            if (ask(state) > 0)[answers.rows[state] == 0].any():
                raise NotATable("the policy's actions depend on more than the observation")
    return answers


class _Holder(gym.Env[Any, Any]):
    """Lets a function be borrowed as an env is."""

    def __init__(self, function: object) -> None:
        self.function = function


def _ask_everywhere(bench: Bench, ask: Ask, problem: Problem) -> tuple[Answers, bool]:
    """The answers, and whether asking changed anything that the function can reach."""
    constants = Constants(Survey([bench.env]), ())
    changes: list[object] = []

    def run(state: int, script: Script) -> bytes:
        bench.dice.script = script
        row: Floats = script.run(partial(ask, state))
        changes.extend(() if changes else constants.changed(is_thorough=False))
        return row.tobytes()

    def on_average(state: int) -> Floats:
        chances = Branches(partial(run, state)).chances
        return np.asarray(sum(chance * np.frombuffer(row) for row, chance in chances.items()))

    answers = answers_of(on_average, problem)
    return answers, bool(changes or constants.changed(is_thorough=True))


def _each_in_turn(answers: Answers) -> Iterator[int]:
    return cycle(np.flatnonzero(answers.known).tolist())


def _real_states(answers: Answers, problem: Problem) -> Iterator[int]:
    """Step the env, since the function may look at it instead of at the observation."""
    world, chooser = SteppedWorld(problem, 0), np.random.default_rng(1)
    while True:
        state = world.reset()
        for _ in range(world.step_limit):
            yield state
            action = chooser.choice(world.n_actions, p=answers.rows[state])
            state, _, *endings = world.step(state, action)
            if any(endings):
                break
