"""Tiny envs, each of which only an agent that keeps one promise can solve."""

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


def _problem(table: list[list[Outcomes]], start: list[float], step_limit: int) -> Problem:
    return Problem(gym.wrappers.TimeLimit(ProbeEnv(table, start), step_limit))


def _end(state: int, reward: float = 0.0) -> Outcomes:
    return [(1.0, state, reward, True)]


def doors() -> Problem:
    """Two rooms in a row. One of three doors in each leads on, though it sometimes sticks."""
    first: Outcomes = [(0.8, 1, 0.0, False), (0.2, 0, 0.0, False)]
    second: Outcomes = [(0.8, 3, 1.0, True), (0.2, 1, 0.0, False)]
    table = [[_end(2), _end(2), first], [_end(2), second, _end(2)], [_end(2)] * 3, [_end(3)] * 3]
    return _problem(table, [0.5, 0.5, 0, 0], 6)


def cut_short() -> Problem:
    """In state 0, action 1 is best: it leads towards a prize, but is always truncated."""
    table = [[_end(2, 0.3), [(1.0, 1, 0.0, False)]], [_end(2, 1.0)] * 2, [_end(2)] * 2]
    return _problem(table, [0.5, 0.5, 0], 1)


def false_promise(step_limit: int) -> Problem:
    """In state 0, action 1 is best: action 0 ends the episode, though in a valuable state."""
    table = [[_end(1), _end(2, 0.3)], [_end(2, 1.0)] * 2, [_end(2)] * 2]
    return _problem(table, [0.5, 0.5, 0], step_limit)
