from collections import deque
from dataclasses import dataclass

import numpy as np

import squirrel_gym as sg


@dataclass(frozen=True)
class Transition:
    state: int
    action: int
    reward: float
    next_state: int
    done: bool


class ReplayBuffer:
    def __init__(self, capacity: int, rng: np.random.Generator) -> None:
        self._items: deque[Transition] = deque(maxlen=capacity)
        self._rng = rng

    def __len__(self) -> int:
        return len(self._items)

    def push(self, transition: Transition) -> None:
        self._items.append(transition)

    def sample(self, size: int) -> list[Transition]:
        return [self._items[i] for i in self._rng.integers(len(self), size=size)]


@sg.compiled
class ReplayQ(sg.ValueAgent):
    """Replay-buffer Q-learning, with dataclasses and type hints."""

    def __init__(self, n_states, n_actions, rng, *, capacity: int = 5000, batch: int = 8, **kwargs):
        super().__init__(n_states, n_actions, rng, **kwargs)
        if batch > capacity:
            raise ValueError(f"batch ({batch}) must not exceed capacity ({capacity})")
        self.batch = batch
        self.buffer = ReplayBuffer(capacity, rng)

    def learn(self, state, action, reward, next_state, terminated, truncated) -> None:
        self.buffer.push(Transition(state, action, reward, next_state, done=terminated))
        if len(self.buffer) >= self.batch:
            for transition in self.buffer.sample(self.batch):
                self._update(transition)

    def _update(self, t: Transition) -> None:
        future: float = 0.0 if t.done else float(np.max(self.q[t.next_state]))
        error = t.reward + self.gamma * future - self.q[t.state, t.action]
        self.q[t.state, t.action] += self.alpha * error
