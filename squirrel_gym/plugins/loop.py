"""The training loop. Both engines run this code: one as Python, the other compiled."""

from typing import Any, Protocol

import numpy as np

from ..mdp.stepping import action_number
from .budget import Budget

# How often schedules move on in a run that is counted in steps, however long its episodes.
_PACES = 1000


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
        #: That of the present episode.
        self.step_limit = world.step_limit
        self.total = 0.0
        self.rewarded = False

    @property
    def done(self) -> int:
        """How much of the budget is spent."""
        return self.episode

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
            if not self.rewarded:
                self.rewarded = reward != 0
            truncated = truncated or length == self.step_limit
            agent.learn(state, action, reward, next_state, terminated, truncated)
            state = next_state
            if terminated or truncated:
                self.returns[self.episode], self.lengths[self.episode] = total, length
                self.episode += 1
                length, total = 0, 0.0
        self.state, self.length, self.total = state, length, total

    def take_turn(self, mark: int) -> bool:
        """Take one step towards `mark`, and say whether more are needed.

        Each step of a run waits for the one before. Runs that take turns fill each other's waits.
        """
        self.advance(mark, 1)
        return self.done < mark

    def start_episode(self) -> None:
        if hasattr(self.agent, "start_episode"):
            self.agent.start_episode(self.episode, self.expected_episodes())

    def expected_episodes(self) -> int:
        return len(self.returns)

    def make_room(self, max_steps: int) -> None:
        """Prepare for a call of `advance`."""

    def finish(self) -> None:
        """Tidy up once the budget is spent."""


class StepLoop(Loop):
    """Spends a budget of steps. The last one truncates its episode."""

    def __init__(self, agent: Any, world: World, n_states: int, total_steps: int) -> None:
        super().__init__(agent, world, n_states, min(total_steps, 1024))
        self.total_steps, self.pace = total_steps, max(1, total_steps // _PACES)
        self.steps = self.finished_steps = 0

    @property
    def done(self) -> int:
        return self.steps

    def advance(self, last_step: int, max_steps: int) -> None:
        """Run until `last_step` steps are done, or for `max_steps` more."""
        last_step = min(last_step, self.steps + max_steps)
        while self.steps < last_step:
            since_pace = self.steps % self.pace
            if since_pace == 0 and self.length > 0:
                self.keep_pace(self.steps)
            steps = min(self.pace - since_pace, last_step - self.steps)
            super().advance(self.total_steps, steps)
            self.steps += steps

    def start_episode(self) -> None:
        if self.episode > 0:
            self.finished_steps += int(self.lengths[self.episode - 1])
        self.step_limit = min(self.world.step_limit, self.total_steps - self.finished_steps)
        super().start_episode()
        self.keep_pace(self.finished_steps)

    def expected_episodes(self) -> int:
        """At the pace so far, so that `episode / episodes` is the share of the steps taken."""
        if self.episode == 0:
            return self.total_steps
        return -(-self.episode * self.total_steps // self.finished_steps)

    def keep_pace(self, steps: int) -> None:
        if hasattr(self.agent, "keep_pace"):
            self.agent.keep_pace(steps, self.total_steps)

    def make_room(self, max_steps: int) -> None:
        needed = self.episode + min(max_steps, self.total_steps - self.steps)
        if needed > len(self.returns):
            self._resize(min(2 * needed, self.total_steps))

    def finish(self) -> None:
        self._resize(self.episode)

    def _resize(self, size: int) -> None:
        # Unlike padding, zeros take no memory until they are written to.
        returns, lengths, kept = np.zeros(size), np.zeros(size, np.int64), slice(self.episode)
        returns[kept], lengths[kept] = self.returns[kept], self.lengths[kept]
        self.returns, self.lengths = returns, lengths


def make_loop(agent: Any, world: World, n_states: int, budget: Budget) -> Loop:
    return (StepLoop if budget.in_steps else Loop)(agent, world, n_states, budget.size)
