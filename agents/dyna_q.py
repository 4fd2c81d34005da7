from typing import Any

import numpy as np

import squirrel_gym as sg

from .model import ACTION, NONE, STATE, Model
from .q_learning import QLearning


@sg.compiled(boundscheck=False)
class DynaQ(QLearning):
    """Q-learning that also practises on steps imagined from a learned model.

    Sutton and Barto (2018), section 8.2. The model keeps every outcome, not just the last one,
    so that it suits slippery envs too.

    Args:
        n_states, n_actions: The numbers of states and actions.
        rng: The agent's own random generator.
        planning_steps: imagined steps after each real one
        **settings: Those of `sg.ValueAgent`: alpha, gamma, epsilon, temperature and initial_q.

    Example:
        >>> agent = sg.make_agent("dyna-q", 3, 2, seed=0, planning_steps=50, alpha=1, gamma=0.5)
        >>> agent.start_episode(0, 1)
        >>> agent.learn(0, 1, 0.0, 1, terminated=False, truncated=False)  # from state 0 to 1
        >>> agent.learn(1, 1, 8.0, 2, terminated=True, truncated=False)  # and on, for 8
        >>> agent.q[:, 1].tolist()  # imagined steps have carried the reward back
        [4.0, 8.0, 0.0]
    """

    def __init__(
        self,
        n_states: int,
        n_actions: int,
        rng: np.random.Generator,
        *,
        planning_steps: int = 10,
        **settings: Any,
    ) -> None:
        super().__init__(n_states, n_actions, rng, **settings)
        self.planning_steps = sg.check_integer("planning_steps", planning_steps, 0)
        self.model = Model(n_states, n_actions)

    def learn(
        self,
        state: int,
        action: int,
        reward: float,
        next_state: int,
        terminated: bool,
        truncated: bool,
    ) -> None:
        super().learn(state, action, reward, next_state, terminated, truncated)
        model = self.model
        model.record(state, action, reward, next_state, terminated)
        for _ in range(self.planning_steps):
            seen = int(self.rng.random() * model.n_outcomes)
            state, action = model.outcomes[seen, STATE], model.outcomes[seen, ACTION]
            reward = model.mean_reward[state, action]
            next_state = model.sample_next_state(state, action, self.rng)
            super().learn(state, action, reward, next_state, next_state == NONE, False)
