import math
from typing import Any

import numpy as np

import squirrel_gym as sg

from .episodic import EpisodicAgent
from .induction import END, Outcomes


@sg.compiled(boundscheck=False)
class PSRL(EpisodicAgent):
    """Draws a model from its posterior, and follows that model's optimum for an episode.

    Osband, Russo and Van Roy (2013), "(More) efficient reinforcement learning via posterior
    sampling". To keep the model sparse, the Dirichlet prior is not spread over all states: each
    draw puts the whole of it on one known state, or on the end. A mean reward is normal, with a
    variance that is estimated rather than drawn. Untried actions are hoped for rather than drawn,
    and the surveys of `EpisodicAgent` are not in the paper either.

    Args:
        n_states, n_actions: The numbers of states and actions.
        rng: The agent's own random generator.
        task: The step limit and the legal actions, as an `sg.Task`.
        prior: how many tries the prior counts for, from 0.001 up
        **settings: `surveys`, for how often an episode ignores rewards and seeks the least tried
            actions (0 for never), and `lookahead`, the most steps that a plan looks ahead.

    Example:
        >>> run = sg.train("psrl", "squirrel/RiverSwim-v0", episodes=3, engine="stepwise")
        >>> run.policy.shape  # an action for each step and state
        (20, 6)
    """

    def __init__(
        self,
        n_states: int,
        n_actions: int,
        rng: np.random.Generator,
        task: sg.Task,
        *,
        prior: float = 0.3,
        **settings: Any,
    ) -> None:
        super().__init__(n_states, n_actions, rng, task, **settings)
        self.prior = sg.check_number("prior", prior, 0.001)
        self.scatter = np.zeros((n_states, n_actions))  # summed squares of rewards about their mean

    def learn(
        self,
        state: int,
        action: int,
        reward: float,
        next_state: int,
        terminated: bool,
        truncated: bool,
    ) -> None:
        surprise = reward - self.model.mean_reward[state, action]
        super().learn(state, action, reward, next_state, terminated, truncated)
        self.scatter[state, action] += surprise * (reward - self.model.mean_reward[state, action])

    def wants_plan(self) -> bool:
        return True

    def imagine_reward(self, state: int, action: int) -> float:
        unit, tries = self.model.reward_unit, self.model.tries[state, action]
        # The prior's tries each stray from the mean by one unit.
        scatter = self.prior + abs(self.scatter[state, action]) / unit / unit
        error = math.sqrt(scatter) / (self.prior + tries)
        return float(self.mean_reward(state, action) + error * self.rng.standard_normal())

    def imagine_outcomes(self, outcomes: Outcomes) -> Outcomes:
        """Gamma variates, once `induct` has divided them by their sum, are Dirichlet."""
        origins, targets, counts = outcomes
        tried = np.unique(origins)
        anywhere = self.rng.integers(END, self.width, len(tried))
        weights = self.rng.standard_gamma(np.append(counts, np.full(len(tried), self.prior)))
        return np.append(origins, tried), np.append(targets, anywhere), weights
