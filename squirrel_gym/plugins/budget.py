"""How long a run goes on."""

from typing import NamedTuple

from ..validation import check_integer

DEFAULT_EPISODES, MAX_EPISODES, MAX_STEPS = 10_000, 100_000_000, 1_000_000_000


class Budget(NamedTuple):
    """A number of episodes or, if `in_steps`, of steps."""

    size: int
    in_steps: bool = False

    @classmethod
    def of(cls, episodes: int | None, total_steps: int | None) -> "Budget":
        """From the two arguments that users give."""
        if total_steps is None:
            size = DEFAULT_EPISODES if episodes is None else episodes
            return cls(check_integer("episodes", size, 1, MAX_EPISODES))
        if episodes is not None:
            raise ValueError("give episodes or total_steps, but not both")
        return cls(check_integer("total_steps", total_steps, 1, MAX_STEPS), in_steps=True)

    @property
    def unit(self) -> str:
        return "steps" if self.in_steps else "episodes"

    @property
    def total_steps(self) -> int | None:
        return self.size if self.in_steps else None
