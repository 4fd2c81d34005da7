"""What an env's rewards really ask for, in plain words."""

from dataclasses import dataclass

import numpy as np

from ..envs.grids import Grid, grid_of
from ..mdp.evaluation import expect
from ..mdp.problem import Problem
from ..mdp.solving import Solution
from ..mdp.table import ROUNDING, Integers
from .numbers import number, share

_LONGEST_LOOP_SHOWN = 12
_MOST_LAYERS_SHOWN = 6


@dataclass(frozen=True)
class Route:
    """Where a policy goes when every action has its likeliest outcome."""

    states: list[int]
    rewards: list[float]
    #: The index of the state to which the route returns, if it does.
    loop_start: int | None


def likeliest_route(problem: Problem, policy: Integers) -> Route:
    table, state = problem.table, int(problem.start.argmax())
    seen: dict[int, int] = {}
    rewards: list[float] = []
    while state not in seen:
        seen[state] = len(seen)
        pair = state * table.n_actions + policy[state]
        first, last = table.offsets[pair : pair + 2]
        chances = table.probability[first:last]
        outcome = first + chances.argmax()
        rewards.append(float(table.reward[outcome]))
        if table.terminated[outcome] or np.isclose(chances, chances.max()).sum() > 1:
            return Route(list(seen), rewards, None)
        state = int(table.next_state[outcome])
    return Route(list(seen), rewards, seen[state])


def findings(problem: Problem, solution: Solution) -> list[str]:
    expected, limit = expect(solution.policy, problem), problem.step_limit
    found = []
    if expected.success_rate == 0:
        steps = _steps_to_goal(problem)
        if steps == np.inf:
            found.append("Home cannot be reached: every way there ends the episode first.")
        elif steps > limit:
            found.append(
                f"Home lies beyond the step limit: it is {steps:.0f} steps away, and episodes "
                f"stop after {limit}. Raise the limit."
            )
    route = likeliest_route(problem, solution.policy)
    if route.loop_start is not None and expected.unfinished > 0.5:
        unless = " unless it slips" if expected.unfinished < 1 - 1e-9 else ""
        found.append(f"The best policy never ends the episode{unless}. {_loop(problem, route)}")
    elif expected.unfinished > 0.5 and not found:
        found.append(
            f"The best policy is still under way at the step limit of {limit} in "
            f"{share(expected.unfinished)} of episodes."
        )
    return found


def _loop(problem: Problem, route: Route) -> str:
    grid, states = grid_of(problem), route.states[route.loop_start :]
    places = [str(grid.place(state)) if grid else f"state {state}" for state in states]
    shown = places[:_LONGEST_LOOP_SHOWN] + ["..."] * (len(places) > _LONGEST_LOOP_SHOWN)
    path, rewards = " -> ".join([*shown, places[0]]), route.rewards[route.loop_start :]
    earned = sum(rewards)
    if abs(earned) <= ROUNDING * sum(map(abs, rewards)):  # as with 0.1 + 0.2 - 0.3
        earned = 0.0
    if earned > 0:
        return f"It farms the loop {path}, which pays {number(earned)} every {len(states)} steps."
    return (
        f"It stays in the loop {path}, which pays {number(earned)} a lap, as no ending pays more."
    )


def _steps_to_goal(problem: Problem) -> float:
    from scipy.sparse import csgraph, csr_array  # slow to import, and seldom needed

    table, goals = problem.table, problem.goals
    assert goals is not None
    states, going = table.state, table.onward > 0
    edges = states[going].astype(np.int32), table.next_state[going].astype(np.int32)
    graph = csr_array((np.ones(len(edges[0])), edges), shape=(table.n_states,) * 2)
    starts = np.flatnonzero(problem.start)
    steps = csgraph.dijkstra(graph, indices=starts, unweighted=True, min_only=True)
    arriving = table.terminated & goals[table.next_state] & (table.probability > 0)
    return float(steps[states[arriving]].min(initial=np.inf)) + 1


def layers_on_route(grid: Grid, problem: Problem, policy: Integers) -> list[int]:
    """The sets of eaten acorns that the policy passes through."""
    if not grid.acorns:
        return [0]
    layers = (state // grid.n_cells for state in likeliest_route(problem, policy).states)
    return list(dict.fromkeys(layers))[:_MOST_LAYERS_SHOWN]


def policy_text(grid: Grid, policy: Integers, layer: int) -> str:
    """The map, with each cell's letter followed by the policy's arrow there."""
    actions, acting = policy[grid.layer_states(layer)], grid.acting_cells(layer)
    marks = [
        letter.replace(".", " ") + (grid.arrow(action) if acts else " ")
        for letter, action, acts in zip(grid.layer_letters(layer), actions, acting, strict=True)
    ]
    n_cols = grid.shape[1]
    return "\n".join(" ".join(marks[i : i + n_cols]) for i in range(0, len(marks), n_cols))
