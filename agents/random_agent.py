import numpy as np
from numpy.typing import NDArray

import squirrel_gym as sg


@sg.compiled(boundscheck=False)
class RandomAgent:
    """Acts at random and learns nothing: the floor of every comparison.

    Args:
        n_states, n_actions: The numbers of states and actions.
        rng: The agent's own random generator.

    Example:
        >>> sg.make_agent("random", n_states=2, n_actions=4).policy().tolist()
        [[0.25, 0.25, 0.25, 0.25], [0.25, 0.25, 0.25, 0.25]]
    """

    def __init__(self, n_states: int, n_actions: int, rng: np.random.Generator) -> None:
        self.n_states, self.n_actions = n_states, n_actions
        self.exploration = sg.Exploration(rng, epsilon=1.0)
        self.no_preference = np.zeros(n_actions)

    def start_episode(self, episode: int, episodes: int) -> None:
        self.exploration.start_episode(episode, episodes)

    def act(self, state: int) -> int:
        sg.check_state(state)
        return self.exploration.choose(self.no_preference)

    def learn(
        self,
        state: int,
        action: int,
        reward: float,
        next_state: int,
        terminated: bool,
        truncated: bool,
    ) -> None:
        pass

    def policy(self) -> NDArray[np.float64]:
        return np.full((self.n_states, self.n_actions), 1 / self.n_actions)
