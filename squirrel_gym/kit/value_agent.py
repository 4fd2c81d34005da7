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

    `learn` finds the table in `self.q`, this episode's step size in `self.alpha`, and the discount
    in `self.gamma`. `help(sg.Schedule)` shows how to write a schedule.

    Args:
        n_states, n_actions: The numbers of states and actions.
        rng: The agent's own random generator.
        alpha: step size from 0 to 1, or a schedule
        gamma: discount, from 0 to 1
        epsilon: chance of a random action, or a schedule
        temperature: if given, softmax at this temperature (or schedule) replaces epsilon-greedy
        initial_q: first value of every action, or a table; a high one makes the agent try
            everything

    Example:
        >>> class MyQ(sg.ValueAgent):
        ...     def learn(self, state, action, reward, next_state, terminated, truncated):
        ...         future = 0.0 if terminated else sg.best_value(self.q[next_state])
        ...         target = reward + self.gamma * future
        ...         self.q[state, action] += self.alpha * (target - self.q[state, action])
        >>> sg.train(MyQ, "SquirrelMaze-v0", episodes=20, alpha=0.5).q.shape
        (64, 4)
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
        """Set the step size and the exploration from their schedules. Call it before `act`.

        Args:
            episode: The episode that starts, counted from 0.
            episodes: How many the run has.
        """
        self.alpha = self.scheduled_alpha = self.alpha_schedule.at(episode, episodes)
        self.exploration.start_episode(episode, episodes)

    def keep_pace(self, steps: int, total_steps: int) -> None:
        """Under `total_steps`, move on the schedules that are shares of the run.

        An `alpha` that a subclass has set for itself is left alone.

        Args:
            steps: The steps taken so far.
            total_steps: The run's budget of steps.
        """
        if self.alpha_schedule.relative and self.alpha == self.scheduled_alpha:
            self.alpha = self.scheduled_alpha = self.alpha_schedule.at(steps, total_steps)
        if hasattr(self.exploration, "keep_pace"):  # a subclass may bring its own
            self.exploration.keep_pace(steps, total_steps)

    def act(self, state: int) -> int:
        """Choose an action from `q[state]`, epsilon-greedily or by softmax.

        Args:
            state: Where the agent is.

        Returns:
            The action.
        """
        check_state(state)
        return self.exploration.choose(self.q[state])

    def policy(self) -> Integers:
        """Read the greedy policy from `q`.

        Returns:
            For each state, the action of highest value; of equals, the first.
        """
        return np.asarray(self.q.argmax(axis=1))
