from typing import Any

import numpy as np

import squirrel_gym as sg

# Each table gets half of the updates, so it takes larger steps than Q-learning does.
ALPHA = "geometric:0.8,0.02,100%"


@sg.compiled(boundscheck=False)
class DoubleQ(sg.ValueAgent):
    """Q-learning without its bias: one table picks the best action, the other values it.

    Sutton and Barto (2018), equation 6.10. `q` is the mean of the two tables.

    Args:
        n_states, n_actions: The numbers of states and actions.
        rng: The agent's own random generator.
        alpha, **settings: Those of `sg.ValueAgent`: alpha, gamma, epsilon, temperature and
            initial_q. Its default alpha is larger.

    Example:
        >>> agent = sg.make_agent("double-q", 3, 2, seed=0, alpha=1)
        >>> agent.start_episode(0, 1)
        >>> agent.learn(0, 1, 8.0, 2, terminated=True, truncated=False)
        >>> float(agent.q[0, 1])  # only one of the two tables has learned the 8
        4.0
    """

    def __init__(
        self,
        n_states: int,
        n_actions: int,
        rng: np.random.Generator,
        *,
        alpha: sg.ScheduleLike = ALPHA,
        **settings: Any,
    ) -> None:
        super().__init__(n_states, n_actions, rng, alpha=alpha, **settings)
        self.q1, self.q2 = self.q.copy(), self.q.copy()

    def learn(
        self,
        state: int,
        action: int,
        reward: float,
        next_state: int,
        terminated: bool,
        truncated: bool,
    ) -> None:
        learner, judge = (self.q1, self.q2) if self.rng.random() < 0.5 else (self.q2, self.q1)
        future = 0.0
        if not terminated:
            future = judge[next_state, sg.greedy_action(learner[next_state], self.rng)]
        target = reward + self.gamma * future
        learner[state, action] += self.alpha * (target - learner[state, action])
        self.q[state, action] = (self.q1[state, action] + self.q2[state, action]) / 2
