import numpy as np
from numpy.typing import NDArray

import squirrel_gym as sg

from .model import Model
from .planner import Planner
from .surveys import Surveys

# The optimistic value of an untried action: the largest reward on every step, discounted by 0.99.
UNTRIED = 100.0


@sg.compiled(boundscheck=False)
class ModelBased:
    """Learns a model, explores by planning on it with a bonus, and answers by planning without.

    The bonus of 1 / tries is after Kolter and Ng (2009), "Near-Bayesian exploration in polynomial
    time"; planning backwards from changes is after Sutton and Barto (2018), section 8.4.

    Args:
        n_states, n_actions: The numbers of states and actions.
        rng: The agent's own random generator.
        gamma: discount, from 0 to 1
        optimism: the bonus for an action tried once, in units of the largest reward seen
        planning_steps: backups after each real step, roughly, for each plan in use
        surveys: how often an episode ignores rewards and seeks the least tried actions; 0 for never

    Example:
        >>> agent = sg.make_agent("model-based", 3, 2, seed=0, gamma=0.5)
        >>> agent.start_episode(0, 1)
        >>> agent.learn(0, 1, 0.0, 1, terminated=False, truncated=False)  # from state 0 to 1
        >>> agent.learn(1, 1, 8.0, 2, terminated=True, truncated=False)  # and on, for 8
        >>> agent.q[:2, 1].tolist()  # planning has carried the reward back
        [4.0, 8.0]
    """

    def __init__(
        self,
        n_states: int,
        n_actions: int,
        rng: np.random.Generator,
        *,
        gamma: float = 0.99,
        optimism: float = 1.0,
        planning_steps: int = 100,
        surveys: float = 2.0,
    ) -> None:
        gamma = sg.check_number("gamma", gamma, 0, 1)
        optimism = sg.check_number("optimism", optimism, 0)
        self.planning_steps = sg.check_integer("planning_steps", planning_steps, 0)
        self.exploration = sg.Exploration(rng, epsilon=0.0)
        self.model = Model(n_states, n_actions)
        self.plain = Planner(self.model, gamma, bonus=0.0, untried=-np.inf)
        # Undiscounted, the bonuses around a loop would add up without end.
        self.optimistic = Planner(self.model, min(gamma, 0.99), optimism, UNTRIED)
        self.surveys = Surveys(np.ones((n_states, n_actions), np.bool_), surveys)
        # An untried action must beat a loop that was tried once, whose bonuses add up to UNTRIED.
        self.surveyor = Planner(self.model, 0.99, bonus=1.0, untried=2 * UNTRIED)
        self.surveyor.reward_unit = np.inf  # so rewards count for nothing

    def start_episode(self, episode: int, episodes: int) -> None:
        self.exploration.start_episode(episode, episodes)
        self.surveys.start_round()

    def act(self, state: int) -> int:
        sg.check_state(state)
        if self.surveys.under_way:
            return self.exploration.choose(self.surveyor.q[state])
        return self.exploration.choose(self.optimistic.q[state])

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
        self.surveys.record(state, self.model.tries[state, action] == 1, next_state, terminated)
        self.surveyor.plan(state, action, self.planning_steps if self.surveys.under_way else 0)
        self.optimistic.reward_unit = self.model.reward_unit
        self.optimistic.plan(state, action, self.planning_steps)
        self.plain.plan(state, action, self.planning_steps)

    @property
    def q(self) -> NDArray[np.float64]:
        """The values without a bonus. An untried action is shown as no better than any other."""
        tried = self.model.tries > 0
        return np.where(tried, self.plain.q, self.plain.q.min(where=tried, initial=0.0))

    def policy(self) -> NDArray[np.int64]:
        return np.asarray(self.plain.q.argmax(axis=1))
