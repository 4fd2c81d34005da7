"""The situations that an env can reach, and what each action does in them."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

from .runner import Outcome, Outcomes, Rows


class Situation(NamedTuple):
    inner: int
    observation: int
    #: The steps taken so far, if they change what happens; else 0.
    time: int = 0


@dataclass
class Graph:
    #: The outcomes of a reset. There are several such if earlier episodes leave a trace.
    starts: list[Outcomes]
    step_limit: int | None
    counts_time: bool
    rows: dict[Situation, Rows] = field(default_factory=dict)
    #: The fewest steps that lead to each situation, even one that has no `rows`.
    depths: dict[Situation, int] = field(default_factory=dict)
    #: Whether the last step within the limit has other successes than the earlier ones.
    times_success: bool = False

    def after(self, situation: Situation, outcome: Outcome) -> Situation:
        return Situation(outcome.inner, outcome.observation, situation.time + self.counts_time)

    def steps(self) -> Iterator[tuple[Situation, Outcome]]:
        for situation, rows in self.rows.items():
            yield from ((situation, outcome) for row in rows for outcome in row or ())

    @cached_property
    def cutoff(self) -> int | None:
        """The number of steps after which the env truncates, if that is all that it goes by."""
        cuts = {self.depths[s] + 1 for s, o in self.steps() if o.truncated and not o.terminated}
        if len(cuts) != 1:
            return None
        (cut,) = cuts
        onward = ((s, self.after(s, o)) for s, o in self.steps() if not o.ends)
        return cut if all(self.depths[a] + 1 == self.depths[b] < cut for a, b in onward) else None

    def terminates(self, outcome: Outcome) -> bool:
        """A table has no other way than termination to end an episode before the step limit."""
        return outcome.terminated or (outcome.truncated and not self.cutoff)
