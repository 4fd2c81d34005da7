"""The episode loop. Both engines run this code: one as Python, the other compiled."""

from typing import Any, Protocol

import numpy as np

from ..mdp.stepping import action_number


class World(Protocol):
    n_actions: int
    step_limit: int

    def reset(self) -> int: ...

    def step(self, state: int, action: int) -> tuple[int, float, bool, bool]: ...


class BadActionError(ValueError):
    def __str__(self) -> str:
        action, state, n_actions = self.args
        return f"act returned {action!r} in state {state}; return an int from 0 to {n_actions - 1}"


class Loop:
    """Runs an agent in a world. It can pause after any step and go on later."""

    def __init__(self, agent: Any, world: World, n_states: int, episodes: int) -> None:
        self.agent, self.world = agent, world
        self.returns = np.zeros(episodes)
        self.lengths = np.zeros(episodes, np.int64)
        self.visits = np.zeros((n_states, world.n_actions), np.int64)
        self.episode = self.state = self.length = 0
        self.total = 0.0
        self.rewarded = False

    def advance(self, last_episode: int, max_steps: int) -> None:
        """Run until `last_episode` episodes are done, or for `max_steps` more steps."""
        agent, world = self.agent, self.world
        state, length, total = self.state, self.length, self.total
        for _ in range(max_steps):
            if length == 0:
                if self.episode >= last_episode:
                    break
                self.start_episode()
                state = world.reset()
            action = agent.act(state)
            if not 0 <= action < world.n_actions:
                raise BadActionError(action, state, world.n_actions)
            next_state, reward, terminated, truncated = world.step(state, action)
            self.visits[state, action_number(action)] += 1  # as an index, True would be a mask
            length, total = length + 1, total + reward
            self.rewarded |= reward != 0
            truncated = truncated or length == world.step_limit
            agent.learn(state, action, reward, next_state, terminated, truncated)
            state = next_state
            if terminated or truncated:
                self.returns[self.episode], self.lengths[self.episode] = total, length
                self.episode += 1
                length, total = 0, 0.0
        self.state, self.length, self.total = state, length, total

    def start_episode(self) -> None:
        self.agent.start_episode(self.episode, len(self.returns))


class UnannouncedLoop(Loop):
    """For an agent that has no `start_episode`."""

    def start_episode(self) -> None:
        pass


def make_loop(agent: Any, world: World, n_states: int, episodes: int) -> Loop:
    kind = Loop if hasattr(agent, "start_episode") else UnannouncedLoop
    return kind(agent, world, n_states, episodes)
