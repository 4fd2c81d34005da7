"""What an env's rewards really ask for, in plain words."""

from collections.abc import Callable

import numpy as np

from ..envs.grids import grid_of
from ..envs.single import SquirrelMazeEnv
from ..mdp.evaluation import expect
from ..mdp.graph import Graph
from ..mdp.problem import Problem
from ..mdp.solving import Solution
from ..mdp.table import ROUNDING, Flags, Floats, Integers, Table
from ..mdp.tabulation.tabulated_env import TabulatedEnv
from ..numerals import number, share
from .routes import Route, likeliest_route

_LONGEST_LOOP_SHOWN = 12
_MOST_STARTS_FOLLOWED = 100

Namer = Callable[[int], str]


def findings(problem: Problem, solution: Solution, original: Problem | None = None) -> list[str]:
    """`original` is the env that `problem` was tabulated from, if its states are numbered alike."""
    expected, original = expect(solution.policy, problem), original or problem
    found, name, success = [], _namer(problem, original), expected.success_rate
    has_starts = np.count_nonzero(problem.start) > 1
    if success == 0 or (has_starts and success is not None and success < 1 - 1e-9):
        found.append(_out_of_reach(problem, isinstance(original.base, SquirrelMazeEnv), name))
    if expected.unfinished > 0:
        found.append(_endless(problem, solution, expected.unfinished, name))
    if expected.unfinished > 0.5 and not any(found):
        found.append(
            f"The best policy is still under way at the step limit of {problem.step_limit} in "
            f"{share(expected.unfinished)} of episodes."
        )
    return list(filter(None, found))


def _out_of_reach(problem: Problem, is_maze: bool, name: Namer) -> str | None:
    """Say so if no policy can succeed, from all of the starts or from some."""
    starts, limit = np.flatnonzero(problem.start), problem.step_limit
    steps, goal = _steps_to_goal(problem)[starts], "Home" if is_maze else "The goal"
    if (is_far := steps > limit).all():
        if steps.min() == np.inf:
            return f"{goal} cannot be reached: no actions lead there."
        away = "from the nearest start" if len(starts) > 1 else "away"
        return (
            f"{goal} lies beyond the step limit: it is {steps.min():.0f} steps {away}, and "
            f"episodes stop after {limit}. Raise the limit."
        )
    if not is_far.any():
        return None
    why = f"it is {steps.max():.0f} steps away, and episodes stop after {limit}"
    why = why if steps.max() < np.inf else "no actions lead there"
    return (
        f"{goal} cannot be reached in {share(problem.start[starts[is_far]].sum())} of episodes. "
        f"From {name(starts[steps.argmax()])}, {why}."
    )


def _namer(problem: Problem, original: Problem) -> Namer:
    if grid := grid_of(original):
        return lambda state: str(grid.place(state))
    return problem.base.describe if isinstance(problem.base, TabulatedEnv) else "state {}".format


def _endless(problem: Problem, solution: Solution, unfinished: float, name: Namer) -> str | None:
    """Say so if the policy keeps from ending the episode, and in which loop."""
    table, chances = problem.table, problem.start
    starts = np.argsort(-chances, kind="stable")[: np.count_nonzero(chances)]
    stuck = starts[~_can_end(table.under(solution.policy))[starts]]
    if not len(stuck) and unfinished <= 0.5:
        return None
    route = _chosen_loop(table, solution, stuck if len(stuck) else starts)
    could_end = _can_end(table)[stuck if len(stuck) else starts].any()
    if len(stuck) == len(starts):
        never = "The best policy never ends the episode."
        opening = never if could_end else "Only the step limit can end an episode."
    elif len(stuck):
        opening = (
            f"The best policy never ends {share(chances[stuck].sum())} of episodes, such as those "
            f"that start at {name(route.states[0] if route else stuck[0])}."
        )
    elif route:
        where = f"From {name(route.states[0])}, the" if len(starts) > 1 else "The"
        opening = f"{where} best policy never ends the episode unless it slips."
    else:
        return None
    if not route:
        return opening
    states = np.array(route.states[route.loop_start :])
    pairs = states * table.n_actions + solution.policy[states]
    luck = " when chance keeps it on that loop" * bool(np.diff(table.offsets)[pairs].max() > 1)
    return f"{opening} {_loop(route, name, bool(could_end), luck)}"


def _can_end(table: Table) -> Flags:
    graph = Graph(table)
    return graph.first_steps(np.ones_like(graph.ending), graph.ending) >= 0


def _chosen_loop(table: Table, solution: Solution, starts: Integers) -> Route | None:
    for start in starts[:_MOST_STARTS_FOLLOWED].tolist():
        for patient in (False, True):
            route = likeliest_route(table, solution.policy, start, patient)
            if route.loop_start is not None and _wants_its_loop(route, solution):
                return route
    return None


def _wants_its_loop(route: Route, solution: Solution) -> bool:
    """Whether a lap without slips earns the loop's value. If not, the policy hopes to leave."""
    rewards, gamma = route.rewards[route.loop_start :], solution.gamma
    value = float(solution.values[route.states[route.loop_start or 0]])
    lap = sum(reward * gamma**step for step, reward in enumerate(rewards))
    size = sum(map(abs, rewards))
    slack = len(rewards) * solution.residual + 1e-9 * (abs(value) + size)
    if gamma == 1:  # waiting then costs nothing, but never brings the value that lies outside
        return lap >= -slack and value <= size + slack
    return bool(lap + gamma ** len(rewards) * value >= value - slack)


def _loop(route: Route, name: Namer, could_end: bool, luck: str) -> str:
    states, rewards = route.states[route.loop_start :], route.rewards[route.loop_start :]
    lap = _shortest_repeat([*zip(map(name, states), rewards, strict=True)])
    states, rewards = states[:lap], rewards[:lap]
    shown = [*map(name, states[:_LONGEST_LOOP_SHOWN])]
    path = " -> ".join(shown + ["..."] * (len(states) > len(shown)) + shown[:1])
    earned, actor = sum(rewards), "It" if could_end else "The best policy"
    if abs(earned) <= ROUNDING * sum(map(abs, rewards)):  # as with 0.1 + 0.2 - 0.3
        earned = 0.0
    if earned > 0:
        every = f"every {len(states)} steps" if len(states) > 1 else "every step"
        return f"{actor} farms the loop {path}, which pays {number(earned)} {every}{luck}."
    why = ", as no ending pays more" if could_end else ""
    return f"{actor} stays in the loop {path}, which pays {number(earned)} a lap{luck}{why}."


def _shortest_repeat(steps: list[tuple[str, float]]) -> int:
    """Among patrols, the squirrel may walk many laps before the state is the same again."""
    lengths = (length for length in range(1, len(steps) + 1) if len(steps) % length == 0)
    return next(length for length in lengths if steps[length:] == steps[:-length])


def _steps_to_goal(problem: Problem) -> Floats:
    """The fewest from each state, with luck."""
    from scipy.sparse import csgraph, csr_array  # slow to import, and seldom needed

    table, goals = problem.table, problem.goals
    assert goals is not None
    states, going = table.state, table.onward > 0
    edges = states[going].astype(np.int32), table.next_state[going].astype(np.int32)
    graph = csr_array((np.ones(len(edges[0])), edges), shape=(table.n_states,) * 2)
    arriving = table.terminated & goals[table.next_state] & (table.probability > 0)
    if not arriving.any():
        return np.full(table.n_states, np.inf)
    last = np.unique(states[arriving])
    return np.asarray(csgraph.dijkstra(graph.T, indices=last, unweighted=True, min_only=True)) + 1
