from typing import Any

import numpy as np

import squirrel_gym as sg

from .episodic import EpisodicAgent


@sg.compiled(boundscheck=False)
class UCBVI(EpisodicAgent):
    """Plans backwards from the step limit, with a bonus for what it has seldom tried.

    Azar, Osband and Munos (2017), "Minimax regret bounds for reinforcement learning". Their bonus
    grows with the step limit and falls as 1 / sqrt(tries). This one is far smaller and falls as
    1 / tries, after Kolter and Ng (2009), so their bound on regret does not hold for it. Also
    unlike the paper, values are not clipped, a plan is kept until the counts have grown, and some
    episodes are surveys.

    Args:
        n_states, n_actions: The numbers of states and actions.
        rng: The agent's own random generator.
        task: The step limit and the legal actions, as an `sg.Task`.
        optimism: the bonus for an action tried once, in units of the largest reward seen
        **settings: `surveys`, for how often an episode ignores rewards and seeks the least tried
            actions (0 for never), and `lookahead`, the most steps that a plan looks ahead.

    Example:
        >>> run = sg.train("ucbvi", "squirrel/RiverSwim-v0", episodes=3, engine="stepwise")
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
        optimism: float = 1.0,
        **settings: Any,
    ) -> None:
        super().__init__(n_states, n_actions, rng, task, **settings)
        self.optimism = sg.check_number("optimism", optimism, 0)

    def wants_plan(self) -> bool:
        return self.plan_is_stale

    def imagine_reward(self, state: int, action: int) -> float:
        bonus = self.optimism / int(self.model.tries[state, action])
        return self.mean_reward(state, action) + bonus
