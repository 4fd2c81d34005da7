"""What most tabular learners share."""

import math

import numpy as np
from numpy.typing import ArrayLike

from ..mdp.table import Integers
from ..validation import check_number, check_state
from .exploration import Exploration
from .initial_values import initial_values
from .schedules import Schedule, ScheduleLike


class ValueAgent:
    """A table `q`, a step size and exploration. A subclass adds `learn`.

    alpha: step size from 0 to 1, or a schedule
    gamma: discount, from 0 to 1
    epsilon: chance of a random action, or a schedule
    temperature: if given, softmax at this temperature (or schedule) replaces epsilon-greedy
    initial_q: first value of every action, or a table; a high one makes the agent try everything
    """

    def __init__(
        self,
        n_states: int,
        n_actions: int,
        rng: np.random.Generator,
        *,
        alpha: ScheduleLike = "geometric:0.5,0.01,80%",
        gamma: float = 0.99,
        epsilon: ScheduleLike = "linear:1,0.1,80%",
        temperature: ScheduleLike | None = None,
        initial_q: ArrayLike = 0.0,
    ) -> None:
        self.q = initial_values(initial_q, n_states, n_actions)
        self.rng = rng
        self.gamma = check_number("gamma", gamma, 0, 1)
        self.alpha_schedule = Schedule.parse(alpha, "alpha", 0, 1)
        self.alpha, self.scheduled_alpha = self.alpha_schedule.start, math.nan
        self.exploration = Exploration(rng, epsilon, temperature)

    @property
    def epsilon(self) -> float:
        """This episode's chance of a random action; 0 under softmax."""
        return 0.0 if self.exploration.softmax else self.exploration.amount

    def start_episode(self, episode: int, episodes: int) -> None:
        self.alpha = self.scheduled_alpha = self.alpha_schedule.at(episode, episodes)
        self.exploration.start_episode(episode, episodes)

    def keep_pace(self, steps: int, total_steps: int) -> None:
        """Under `total_steps`, move on the schedules that are shares of the run.

        An `alpha` that a subclass has set for itself is left alone.
        """
        if self.alpha_schedule.relative and self.alpha == self.scheduled_alpha:
            self.alpha = self.scheduled_alpha = self.alpha_schedule.at(steps, total_steps)
        if hasattr(self.exploration, "keep_pace"):  # a subclass may bring its own
            self.exploration.keep_pace(steps, total_steps)

    def act(self, state: int) -> int:
        check_state(state)
        return self.exploration.choose(self.q[state])

    def policy(self) -> Integers:
        return np.asarray(self.q.argmax(axis=1))
