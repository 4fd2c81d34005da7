"""Choosing an action from its values. Each function works in both engines."""

import math

import numpy as np

from ..mdp.table import Floats
from .schedules import Schedule, ScheduleLike

NOT_STARTED = "call start_episode(episode, episodes) before each episode, so that schedules advance"


def best_value(values: Floats) -> float:
    """Find the largest action value. On a short row it is quicker than `values.max()`.

    Args:
        values: The value of each action, such as `q[state]`.

    Returns:
        The largest of them.

    Example:
        >>> float(sg.best_value(np.array([1.0, 5.0, 2.0])))
        5.0
    """
    best: float = values[0]
    for action in range(1, len(values)):
        value = values[action]
        best = value if value > best else best
    return best


def random_action(n_actions: int, rng: np.random.Generator) -> int:
    """Pick any action, with equal chances. It is quicker than `rng.integers`.

    Args:
        n_actions: The number of actions.
        rng: The agent's random generator.

    Returns:
        An action from 0 to `n_actions - 1`.

    Example:
        >>> rng = np.random.default_rng(0)
        >>> sorted({sg.random_action(4, rng) for _ in range(50)})
        [0, 1, 2, 3]
    """
    return int(rng.random() * n_actions)


def greedy_action(values: Floats, rng: np.random.Generator) -> int:
    """Pick the action of largest value. Ties break at random, where `argmax` takes the first.

    Args:
        values: The value of each action, such as `q[state]`.
        rng: The agent's random generator. It is drawn from only if there is a tie.

    Returns:
        The action.

    Example:
        >>> rng = np.random.default_rng(0)
        >>> sorted({sg.greedy_action(np.array([5.0, 1.0, 5.0]), rng) for _ in range(50)})
        [0, 2]
    """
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
    """Epsilon-greedy choice or, given a temperature, softmax (Sutton and Barto, 2018, ch. 2).

    Call `start_episode` before the first choice, and at the start of every episode.

    Args:
        rng: The agent's random generator.
        epsilon: The chance of a random action, or a `Schedule` of it.
        temperature: If given, softmax at this temperature, or schedule, replaces epsilon-greedy.
            The higher it is, the more even the chances.

    Example:
        >>> exploration = sg.Exploration(np.random.default_rng(0), epsilon="linear:1,0,100")
        >>> values = np.array([0.0, 8.0])
        >>> exploration.start_episode(50, 200)  # epsilon is now 0.5
        >>> float(exploration.expected_value(values))
        6.0
        >>> exploration.start_episode(100, 200)  # and now 0
        >>> exploration.choose(values)
        1
    """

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
        """Set `amount`, which is epsilon or the temperature, from the schedule.

        Args:
            episode: The episode that starts, counted from 0.
            episodes: How many the run has.
        """
        self.amount = self.scheduled_amount = self.schedule.at(episode, episodes)

    def keep_pace(self, steps: int, total_steps: int) -> None:
        """Follow a schedule that is a share of the run, unless `amount` was set by hand.

        Args:
            steps: The steps taken so far.
            total_steps: The run's budget of steps.
        """
        if self.schedule.relative and self.amount == self.scheduled_amount:
            self.amount = self.scheduled_amount = self.schedule.at(steps, total_steps)

    def choose(self, values: Floats) -> int:
        """Pick an action, exploring as much as the schedule says. Ties break at random.

        Args:
            values: The value of each action, such as `q[state]`.

        Returns:
            The action.
        """
        if self.amount < 0:
            raise RuntimeError(NOT_STARTED)
        draw = self.rng.random()
        if self.softmax:
            return self._softmax_action(values, draw)
        if draw < self.amount:
            return random_action(len(values), self.rng)
        return greedy_action(values, self.rng)

    def expected_value(self, values: Floats) -> float:
        """Average over what `choose` might pick, as Expected SARSA does.

        Args:
            values: The value of each action, such as `q[state]`.

        Returns:
            The mean of `values`, each weighted by its action's chance.
        """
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
