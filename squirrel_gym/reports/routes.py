"""Where a policy goes when every action has its likeliest outcome."""

import math
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

from ..mdp.table import Integers, Table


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
        arrivals = sorted(_arrivals(table, state * table.n_actions + policy[state]), reverse=True)
        moves = [each for each in arrivals if each.state != state or each.terminated]
        best, *others = moves if patient and moves else arrivals
        rewards.append(best.mean_reward)
        if best.terminated or (
            others and math.isclose(others[0].chance, best.chance, rel_tol=1e-5)
        ):
            return Route(list(seen), rewards, None)
        state = best.state
    return Route(list(seen), rewards, seen[state])


def _arrivals(table: Table, pair: int) -> Iterator[_Arrival]:
    """Outcomes that lead to one place count as one, whether or not the table lists them apart."""
    ways: dict[tuple[int, bool], list[tuple[float, float]]] = defaultdict(list)
    for way in range(table.offsets[pair], table.offsets[pair + 1]):
        if chance := table.probability.item(way):
            place = table.next_state.item(way), table.terminated.item(way)
            ways[place].append((chance, table.reward.item(way)))
    for place, outcomes in ways.items():
        total = sum(chance for chance, _ in outcomes)
        yield _Arrival(total, *place, sum(chance / total * reward for chance, reward in outcomes))
