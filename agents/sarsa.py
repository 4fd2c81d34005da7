from typing import Any

import numpy as np

import squirrel_gym as sg

# On-policy values move as epsilon falls, so alpha has to stay large for longer than Q-learning's.
ALPHA, EPSILON = "linear:0.3,0.005,100%", "linear:0.7,0.05,80%"


@sg.compiled(boundscheck=False)
class Sarsa(sg.ValueAgent):
    """Learns the values of the exploring policy that it follows.

    Each step moves `q[state, action]` towards `reward + gamma * q[next_state, next_action]`, for
    the action that it then really takes.

    Sutton and Barto (2018), equation 6.7.

    Args:
        n_states, n_actions: The numbers of states and actions.
        rng: The agent's own random generator.
        alpha, epsilon: As for `sg.ValueAgent`, with other defaults.
        **settings: Its other settings: gamma, temperature and initial_q.

    Example:
        >>> agent = sg.make_agent("sarsa", 3, 2, seed=0, alpha=1, gamma=1, epsilon=1)
        >>> agent.start_episode(0, 1)
        >>> agent.q[1] = [0.0, 8.0]
        >>> agent.learn(0, 1, 0.0, 1, terminated=False, truncated=False)  # from state 0 to 1
        >>> bool(agent.q[0, 1] == agent.q[1, agent.act(1)])  # whichever action it drew
        True
    """

    def __init__(
        self,
        n_states: int,
        n_actions: int,
        rng: np.random.Generator,
        *,
        alpha: sg.ScheduleLike = ALPHA,
        epsilon: sg.ScheduleLike = EPSILON,
        **settings: Any,
    ) -> None:
        super().__init__(n_states, n_actions, rng, alpha=alpha, epsilon=epsilon, **settings)
        # The update needs the next action, so `learn` chooses it and `act` keeps to it.
        self.planned_state = self.planned_action = -1

    def act(self, state: int) -> int:
        sg.check_state(state)
        if state == self.planned_state:
            return self.planned_action
        return self.exploration.choose(self.q[state])

    def learn(
        self,
        state: int,
        action: int,
        reward: float,
        next_state: int,
        terminated: bool,
        truncated: bool,
    ) -> None:
        future = self.plan_next_action(next_state, terminated, truncated)
        target = reward + self.gamma * future
        self.q[state, action] += self.alpha * (target - self.q[state, action])

    def plan_next_action(self, next_state: int, terminated: bool, truncated: bool) -> float:
        """Choose the action to take in `next_state`, and return its value."""
        self.planned_state = -1 if terminated or truncated else next_state
        if terminated:
            return 0.0
        self.planned_action = self.exploration.choose(self.q[next_state])
        return float(self.q[next_state, self.planned_action])
