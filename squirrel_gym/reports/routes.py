"""Where a policy goes when every action has its likeliest outcome."""

import math
from collections import defaultdict, deque
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ..envs.grids import Grid, Layer
from ..mdp.table import Flags, Floats, Integers, Table

_MOST_LAYERS_SHOWN = MOST_ROUTES_SHOWN = 6
_MOST_STATES_SEARCHED = 50_000
# A random step in a dead end is blocked three times in four. Less likely steps are only slips.
_LEAST_SHARE_OF_STAYING = 0.3


@dataclass(frozen=True)
class Route:
    states: list[int]
    rewards: list[float]
    #: The index of the state to which the route returns, if it does.
    loop_start: int | None


class _Arrival(NamedTuple):
    chance: float
    state: int
    terminated: bool
    mean_reward: float


def likeliest_route(table: Table, policy: Integers, state: int, patient: bool = True) -> Route:
    """It stops at an ending or a tie. If `patient`, it waits for a step that leads elsewhere."""
    seen: dict[int, int] = {}
    rewards: list[float] = []
    while state not in seen:
        seen[state] = len(seen)
        row = np.eye(1, table.n_actions, policy[state])[0]
        arrivals = sorted(_arrivals(table, state, row), reverse=True)
        moves = [each for each in arrivals if each.state != state or each.terminated]
        best, *others = moves if patient and moves else arrivals
        rewards.append(best.mean_reward)
        if best.terminated or (
            others and math.isclose(others[0].chance, best.chance, rel_tol=1e-5)
        ):
            return Route(list(seen), rewards, None)
        state = best.state
    return Route(list(seen), rewards, seen[state])


def route_to_draw(
    table: Table, rows: Floats, start: int, goals: Flags | None, known: Flags
) -> list[int]:
    """The states along the likeliest steps of a policy's `rows`, the last one included.

    Where steps tie, as on a slippery lake, it takes the shortest way to a goal, or else to an
    ending. With neither, it goes as far as it can. It stops in a state that is not `known`.
    If the policy counts steps, the route has a state for each, even where it waits.
    """
    n_states, counts_steps = table.n_states, rows.ndim == 3

    def onward(node: int) -> list[_Arrival]:
        """A node is a state at a step. The step stays 0 if it makes no difference."""
        step, state = divmod(node, n_states)
        if not known[state] or (counts_steps and step == len(rows)):
            return []
        arrivals = list(_arrivals(table, state, rows[step, state] if counts_steps else rows[state]))
        likeliest = _likeliest_steps(arrivals, state)
        if not counts_steps:
            return likeliest
        likeliest = likeliest or [max(arrivals)]
        return [each._replace(state=(step + 1) * n_states + each.state) for each in likeliest]

    nodes = _search(start, onward, lambda node: goals is None or bool(goals[node % n_states]))
    return [node % n_states for node in nodes]


def _search(
    start: int, onward: Callable[[int], list[_Arrival]], is_goal: Callable[[int], bool]
) -> list[int]:
    came_from: dict[int, int | None] = {start: None}
    waiting, endings = deque([start]), []

    def way_to(node: int | None) -> list[int]:
        nodes = []
        while node is not None:
            nodes.append(node)
            node = came_from[node]
        return nodes[::-1]

    while waiting and len(came_from) < _MOST_STATES_SEARCHED:
        node = waiting.popleft()
        for step in onward(node):
            if step.terminated and is_goal(step.state):
                return [*way_to(node), step.state]
            if step.terminated:
                endings.append((node, step.state))
            elif step.state not in came_from:
                came_from[step.state] = node
                waiting.append(step.state)
    if endings:
        return [*way_to(endings[0][0]), endings[0][1]]
    route = way_to(last := next(reversed(came_from)))
    return route + [step.state for step in onward(last) if step.state in route][:1]  # closes a loop


def layers_of(routes: list[list[int]], grid: Grid, phase: int | None = None) -> list[Layer]:
    """A few layers that tell the story of the routes.

    Those are the first sets of eaten acorns, in `phase` if one is given. Otherwise patrols make
    each step a layer, so moments are taken at even gaps along the first route.
    """
    if grid.states.period > 1 and phase is None and routes:
        acted_in = routes[0][:-1]
        gap = math.ceil(len(acted_in) / _MOST_LAYERS_SHOWN) or 1
        # A gap of a whole period would show the patrols in the same place each time.
        layers = [*map(grid.layer_of, acted_in[:: gap + (gap % grid.states.period == 0)])]
    else:
        states = (state for route in routes for state in route if state < grid.states.size)
        layers = [Layer(grid.layer_of(state).eaten, phase or 0) for state in states]
    return list(dict.fromkeys(layers))[:_MOST_LAYERS_SHOWN] or [Layer(0, phase or 0)]


def stretch_of(route: list[int], grid: Grid, layer: Layer, shown: list[Layer]) -> list[int]:
    """The part of a route that belongs on the map of `layer`, one of those `shown`.

    Among patrols a layer lasts for only a step, so it goes on until another map takes over.
    """
    states = [state for state in route if state < grid.states.size]
    layers = [*map(grid.layer_of, states[:-1])]
    if layer not in layers:
        return []
    first, others = layers.index(layer), set(shown if grid.states.period > 1 else layers) - {layer}
    last = next((i for i in range(first, len(layers)) if layers[i] in others), len(layers))
    return states[first : last + 1]


def _likeliest_steps(arrivals: list[_Arrival], state: int) -> list[_Arrival]:
    steps = [each for each in arrivals if each.state != state]
    staying = sum(each.chance for each in arrivals if each.state == state)
    least = max([_LEAST_SHARE_OF_STAYING * staying, *(each.chance for each in steps)])
    return [each for each in steps if each.chance >= least * (1 - 1e-5)]


def _arrivals(table: Table, state: int, row: Floats) -> Iterator[_Arrival]:
    """Outcomes that lead to one place count as one, whether or not the table lists them apart."""
    ways: dict[tuple[int, bool], list[tuple[float, float]]] = defaultdict(list)
    for action in np.flatnonzero(row).tolist():
        pair = state * table.n_actions + action
        for way in range(table.offsets[pair], table.offsets[pair + 1]):
            if chance := row.item(action) * table.probability.item(way):
                place = table.next_state.item(way), table.terminated.item(way)
                ways[place].append((chance, table.reward.item(way)))
    for place, outcomes in ways.items():
        total = sum(chance for chance, _ in outcomes)
        yield _Arrival(total, *place, sum(chance / total * reward for chance, reward in outcomes))
