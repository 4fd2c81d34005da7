"""Choosing an action from its values. Each function works in both engines."""

import math

import numpy as np

from ..mdp.table import Floats
from .schedules import Schedule, ScheduleLike

NOT_STARTED = "call start_episode(episode, episodes) before each episode, so that schedules advance"


def best_value(values: Floats) -> float:
    """The largest of `values`; quicker than `values.max()` on a short row."""
    best: float = values[0]
    for action in range(1, len(values)):
        value = values[action]
        best = value if value > best else best
    return best


def random_action(n_actions: int, rng: np.random.Generator) -> int:
    """Any action, with equal chances; quicker than `rng.integers`."""
    return int(rng.random() * n_actions)


def greedy_action(values: Floats, rng: np.random.Generator) -> int:
    """The action with the largest value. Ties break at random."""
    best = best_value(values)
    # Sums instead of branches: a processor cannot guess which action is best.
    ties = choice = 0
    for action in range(len(values)):
        is_best = 0 if values[action] < best else 1
        ties += is_best
        choice += is_best * action
    if ties > 1:
        skip = random_action(ties, rng)
        for choice in range(len(values)):
            skip -= 0 if values[choice] < best else 1
            if skip < 0:
                break
    return choice


class Exploration:
    """Epsilon-greedy choice or, given a temperature, softmax (Sutton and Barto, 2018, ch. 2)."""

    def __init__(
        self,
        rng: np.random.Generator,
        epsilon: ScheduleLike = 0.1,
        temperature: ScheduleLike | None = None,
    ) -> None:
        self.rng = rng
        self.softmax = temperature is not None
        self.schedule = Schedule.parse(epsilon, "epsilon", 0, 1)
        if temperature is not None:
            self.schedule = Schedule.parse(temperature, "temperature", 1e-9)
        #: This episode's epsilon or temperature; negative until the first episode starts.
        self.amount = -1.0
        self.scheduled_amount = math.nan

    def start_episode(self, episode: int, episodes: int) -> None:
        self.amount = self.scheduled_amount = self.schedule.at(episode, episodes)

    def keep_pace(self, steps: int, total_steps: int) -> None:
        """Follow a schedule that is a share of the run, unless `amount` was set by hand."""
        if self.schedule.relative and self.amount == self.scheduled_amount:
            self.amount = self.scheduled_amount = self.schedule.at(steps, total_steps)

    def choose(self, values: Floats) -> int:
        if self.amount < 0:
            raise RuntimeError(NOT_STARTED)
        draw = self.rng.random()
        if self.softmax:
            return self._softmax_action(values, draw)
        if draw < self.amount:
            return random_action(len(values), self.rng)
        return greedy_action(values, self.rng)

    def expected_value(self, values: Floats) -> float:
        """The mean value of the action that `choose` picks."""
        best, total, weights = best_value(values), 0.0, 0.0
        for action in range(len(values)):
            weight = self._weight(values[action], best) if self.softmax else 1.0
            total += weight * values[action]
            weights += weight
        if self.softmax:
            return total / weights
        return (1 - self.amount) * best + self.amount * total / weights

    def _weight(self, value: float, best: float) -> float:
        return math.exp((value - best) / self.amount)  # less the best, so that it cannot overflow

    def _softmax_action(self, values: Floats, draw: float) -> int:
        best, weights = best_value(values), 0.0
        for action in range(len(values)):
            weights += self._weight(values[action], best)
        remaining = draw * weights
        for action in range(len(values) - 1):
            remaining -= self._weight(values[action], best)
            if remaining < 0:
                return action
        return len(values) - 1
