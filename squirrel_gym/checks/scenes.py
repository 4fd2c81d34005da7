"""Scripted worlds, each of which puts one question to an agent.

Episodes start where the script says, so that little depends on luck or on how the agent explores.
"""

from abc import ABC, abstractmethod

import numpy as np

from ..mdp.table import Floats

#: The next state, the reward, and whether the episode is terminated and truncated.
Step = tuple[int, float, bool, bool]


class Scene(ABC):
    """A world for the training loop. Its last state is where episodes end."""

    n_states: int
    n_actions: int
    step_limit = 20
    episode = -1

    def reset(self) -> int:
        self.episode += 1
        return self.first_state()

    @abstractmethod
    def first_state(self) -> int: ...

    @abstractmethod
    def step(self, state: int, action: int) -> Step: ...

    def end(self, reward: float) -> Step:
        return self.n_states - 1, reward, True, False


class Lottery(Scene):
    """Two steps with noisy rewards, so that the agent keeps changing its mind.

    Where the first step leads matters too, which tells values from a model's mean rewards.
    """

    WIDTH = 4
    n_states, n_actions = 2 * WIDTH + 1, 3

    def __init__(self, seed: int) -> None:
        self.rng = np.random.default_rng(seed)

    def first_state(self) -> int:
        return self.episode % (2 * self.WIDTH)

    def step(self, state: int, action: int) -> Step:
        # Mostly losses: every action gets tried, and totals rank them differently from means.
        luck = self.rng.uniform(-1.0, 0.5)
        if state < self.WIDTH:
            return self.WIDTH + (state + action) % self.WIDTH, luck, False, False
        return self.end(luck - 0.5 * (state - self.WIDTH))


class Chains(Scene):
    """With one action there is nothing to choose, and all methods should find the same values.

    BEFORE_WIN  --0-->  WIN   --1-->  the end
    BEFORE_DRAW --0-->  DRAW  --0-->  the end
    PAID        --1-->  DRAW

    The last steps are taught first. After `STEADY` episodes, WIN pays each of `SURPRISES`.
    """

    WIN, DRAW, BEFORE_WIN, BEFORE_DRAW, PAID = range(5)
    LAST_STEPS_ONLY, STEADY = 300, 1500
    SURPRISES = (0.0, 0.5, 0.0, 0.9, 0.1, 0.0, 0.7, 0.3) * 2
    n_states, n_actions = 6, 1

    def first_state(self) -> int:
        if self.episode < self.LAST_STEPS_ONLY:
            return (self.WIN, self.DRAW)[self.episode % 2]
        if self.episode < self.STEADY:
            return (self.BEFORE_WIN, self.BEFORE_DRAW, self.PAID)[self.episode % 3]
        return self.WIN

    def step(self, state: int, action: int) -> Step:
        if self.episode >= self.STEADY:
            return self.end(self.SURPRISES[self.episode - self.STEADY])
        if state in (self.WIN, self.DRAW):
            return self.end(float(state == self.WIN))
        next_state = self.WIN if state == self.BEFORE_WIN else self.DRAW
        return next_state, float(state == self.PAID), False, False


class Fork(Scene):
    """Every action in HALL leads to FORK. There, the best, mean and worst reward lie far apart."""

    HALL, FORK = range(2)
    REWARDS = (-1.0, -0.7, -0.1)
    n_states, n_actions = 3, 3

    def __init__(self) -> None:
        self.tries = np.zeros((self.n_states, self.n_actions))

    def first_state(self) -> int:
        return self.HALL

    def step(self, state: int, action: int) -> Step:
        self.tries[state, action] += 1
        if state == self.HALL:
            return self.FORK, 0.0, False, False
        return self.end(self.REWARDS[action])


class Gates(Scene):
    """At each gate, one action leads to the state RICH and the other to POOR.

    Half of the episodes start in these two, and win or lose `prize`. One that comes through a gate
    does neither, so only an agent that bootstraps can tell the gate's actions apart.
    """

    N_GATES = 12
    RICH, POOR = N_GATES, N_GATES + 1
    #: Paid on the way to POOR, so that an agent which sees no further goes there.
    BAIT = 0.001
    n_states, n_actions = N_GATES + 3, 2

    def __init__(self, prize: float = 1.0) -> None:
        self.prize = prize

    def first_state(self) -> int:
        turn, at_gate = divmod(self.episode, 2)
        self.steps_past_gate = 0
        return turn % self.N_GATES if at_gate else (self.RICH, self.POOR)[turn % 2]

    def step(self, state: int, action: int) -> Step:
        if state < self.N_GATES:
            self.steps_past_gate = 1
            return self.enter(self.RICH if action == state % 2 else self.POOR)
        if self.steps_past_gate:
            return self.linger(state)
        return self.end(self.prize if state == self.RICH else -self.prize)

    def enter(self, room: int) -> Step:
        return room, self.BAIT * (room == self.POOR), False, False

    def linger(self, room: int) -> Step:
        """The episode goes on for a while, since an n-step method bootstraps only after n."""
        self.steps_past_gate += 1
        return self.end(0.0) if self.steps_past_gate > 10 else (room, 0.0, False, False)

    @classmethod
    def share_to_rich(cls, policy: Floats) -> float:
        gates = np.arange(cls.N_GATES)
        return float(np.mean(policy[gates, gates % 2] > 0.5))


class TruncatedGates(Gates):
    """The episode is cut short just past the gate, so RICH is the right choice."""

    def enter(self, room: int) -> Step:
        return room, self.BAIT * (room == self.POOR), False, True


class FalsePromise(Scene):
    """In START, action 1 is best: action 0 ends the episode, though in a state worth `lure`."""

    START, LURE = range(2)
    n_states, n_actions = 3, 2

    def __init__(self, lure: float, also_truncated: bool) -> None:
        self.lure, self.also_truncated = lure, also_truncated

    def first_state(self) -> int:
        return (self.START, self.LURE)[self.episode % 2]

    def step(self, state: int, action: int) -> Step:
        if state == self.LURE:
            return self.end(self.lure)
        if action == 0:
            return self.LURE, 0.0, True, self.also_truncated
        return self.end(0.3)
