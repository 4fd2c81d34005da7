from typing import Any

import numpy as np

import squirrel_gym as sg

from .episodic import EpisodicAgent
from .induction import END, Floats, Outcomes, by_column


@sg.compiled(boundscheck=False)
class PSRL(EpisodicAgent):
    """Draws a model from its posterior, and follows that model's optimum for an episode.

    Osband, Russo and Van Roy (2013), "(More) efficient reinforcement learning via posterior
    sampling". To keep the model sparse, the Dirichlet prior is not spread over all states: each
    draw puts the whole of it on one known state, or on the end. A mean reward is normal, with a
    variance that is estimated rather than drawn. Untried actions are hoped for rather than drawn,
    and the surveys of `EpisodicAgent` are not in the paper either.

    prior: how many tries the prior counts for, from 0.001 up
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

    def imagine(self, tries: Floats, outcomes: Outcomes) -> tuple[Floats, Outcomes]:
        return self.draw_rewards(tries), self.draw_outcomes(outcomes, tries.shape[1])

    def draw_rewards(self, tries: Floats) -> Floats:
        """The prior's tries each stray from the mean by one unit."""
        unit = self.model.reward_unit
        scatter = by_column(self.scatter, self.columns) / unit / unit
        error = np.sqrt(self.prior + scatter) / (self.prior + tries)
        return self.mean_rewards() + error * self.rng.standard_normal(tries.shape)

    def draw_outcomes(self, outcomes: Outcomes, width: int) -> Outcomes:
        """Gamma variates, once `induct` has divided them by their sum, are Dirichlet."""
        origins, targets, counts = outcomes
        tried = np.flatnonzero(np.bincount(origins))
        anywhere = self.rng.integers(END, width, len(tried))
        weights = self.rng.standard_gamma(np.append(counts, np.full(len(tried), self.prior)))
        return np.append(origins, tried), np.append(targets, anywhere), weights
