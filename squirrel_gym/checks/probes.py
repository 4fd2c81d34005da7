"""A tiny env that any learner can solve, in either engine."""

from typing import Any

import gymnasium as gym
from gymnasium.envs.toy_text.utils import categorical_sample

from ..mdp.problem import Problem

Outcomes = list[tuple[float, int, float, bool]]


class ProbeEnv(gym.Env[Any, Any]):
    follows_table = True

    def __init__(self, table: list[list[Outcomes]], start: list[float]) -> None:
        self.P, self.initial_state_distrib = table, start
        self.observation_space = gym.spaces.Discrete(len(table))
        self.action_space = gym.spaces.Discrete(len(table[0]))

    def _draw(self, chances: list[float]) -> int:
        return int(categorical_sample(chances, self.np_random))

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[int, dict[str, Any]]:
        super().reset(seed=seed)
        self.state = self._draw(self.initial_state_distrib)
        return self.state, {}

    def step(self, action: int) -> tuple[int, float, bool, bool, dict[str, Any]]:
        outcomes = self.P[self.state][action]
        _, self.state, reward, terminated = outcomes[self._draw([o[0] for o in outcomes])]
        return self.state, reward, terminated, False, {}


def doors(prize: float = 1.0) -> Problem:
    """Two rooms in a row. One of three doors in each leads on, though it sometimes sticks."""
    first: Outcomes = [(0.8, 1, 0.0, False), (0.2, 0, 0.0, False)]
    second: Outcomes = [(0.8, 3, prize, True), (0.2, 1, 0.0, False)]
    out: Outcomes = [(1.0, 2, 0.0, True)]
    won: Outcomes = [(1.0, 3, 0.0, True)]
    table = [[out, out, first], [out, second, out], [out] * 3, [won] * 3]
    return Problem(gym.wrappers.TimeLimit(ProbeEnv(table, [0.5, 0.5, 0, 0]), 6))
