import numpy as np
from numpy.typing import NDArray

import squirrel_gym as sg

from .model import Model
from .planner import Planner

# Untried actions are worth this many bonuses, which is more than any tried action can collect.
UNTRIED = 100.0
NEVER_TRIED = -1e9


@sg.compiled(boundscheck=False)
class ModelBased:
    """Learns a model, explores by planning on it hopefully, and answers by planning soberly.

    The bonus of 1 / tries is after Kolter and Ng (2009), "Near-Bayesian exploration in polynomial
    time"; planning backwards from changes is after Sutton and Barto (2018), section 8.4.

    gamma: discount, from 0 to 1
    optimism: the bonus for an action tried once, in units of the largest reward seen
    planning_steps: backups after each real step, at most, for each of the two plans
    """

    def __init__(self, n_states: int, n_actions: int, rng: np.random.Generator, *, gamma: float = 0.99, optimism: float = 1.0, planning_steps: int = 100) -> None:
        gamma = sg.check_number("gamma", gamma, 0, 1)
        self.optimism = sg.check_number("optimism", optimism, 0)
        self.planning_steps = sg.check_integer("planning_steps", planning_steps, 0)
        self.exploration = sg.Exploration(rng, epsilon=0.0)
        self.model = Model(n_states, n_actions)
        self.sober = Planner(self.model, gamma, NEVER_TRIED)
        # Undiscounted, the bonuses around a loop would add up without end.
        self.hopeful = Planner(self.model, min(gamma, 0.99), UNTRIED)
        self.hopeful.bonus = self.optimism
        self.scale = 1.0

    def start_episode(self, episode: int, episodes: int) -> None:
        self.exploration.start_episode(episode, episodes)

    def act(self, state: int) -> int:
        return self.exploration.choose(self.hopeful.q[state])

    def learn(
        self,
        state: int,
        action: int,
        reward: float,
        next_state: int,
        terminated: bool,
        truncated: bool,
    ) -> None:
        self.model.record(state, action, reward, next_state, terminated)
        if reward > self.scale:
            f = reward / self.scale
            self.scale = reward
            self.hopeful.bonus *= f
            for s in range(len(self.hopeful.q)):
                self.hopeful.values[s] *= f
                for a in range(self.hopeful.q.shape[1]):
                    self.hopeful.q[s, a] *= f
        self.hopeful.plan(state, action, self.planning_steps)
        self.sober.plan(state, action, self.planning_steps)

    @property
    def q(self) -> NDArray[np.float64]:
        return self.sober.q

    def policy(self) -> NDArray[np.int64]:
        return self.sober.q.argmax(axis=1)
