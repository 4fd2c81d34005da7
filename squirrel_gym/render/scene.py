"""One moment of an episode, as much of it as a picture shows."""

from typing import NamedTuple

from ..maze.rules import MOVE_NAMES, Dynamics


class Scene(NamedTuple):
    state: int
    steps: int = 0
    total: float = 0.0
    reward: float = 0.0
    previous: int = -1
    action: int = -1
    move: int = -1

    @classmethod
    def after(
        cls,
        dynamics: Dynamics,
        state: int,
        steps: int,
        total: float,
        previous: int,
        action: int,
        move: int,
    ) -> "Scene":
        """The scene after `steps` steps, the last of which made `move` from `previous`."""
        if steps == 0:
            return cls(state)
        reward = dynamics.effects[dynamics.effect[previous, move]].reward
        return cls(state, steps, total, reward, previous, action, move)

    @property
    def status(self) -> tuple[str, str, str]:
        return f"step {self.steps}", f"return {self.total:g}", f"reward {self.reward:+g}"

    @property
    def slip(self) -> str:
        """The slip in words, or nothing if there was none."""
        if self.action == self.move:
            return ""
        return f"chose {MOVE_NAMES[self.action]}, slipped {MOVE_NAMES[self.move]}"
