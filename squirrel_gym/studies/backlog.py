"""Cutting a setup's seeds into batches."""

import math
from collections import deque
from dataclasses import dataclass, field

from .outcomes import Batch
from .plan import Setup
from .worker import Answer

# Long enough to hide the cost of sending a job, short enough that a crash loses little.
_BATCH_SECONDS = 0.25
# Smaller batches would even out the workers no better, and would leave lanes empty.
_LEAST_SECONDS = 0.04
# A failed run says little of how long the others take.
_FAILURE_SECONDS = 0.05


@dataclass
class Backlog:
    """The seeds of one setup that have yet to be sent."""

    setup: Setup
    seeds: deque[int]
    needs_example: bool
    seconds_per_run: float | None = None
    #: The batches that workers have done.
    accepted: list[Batch] = field(default_factory=list)

    def take(self, most: float = math.inf, guess: float = math.inf) -> Batch:
        """`guess` stands for the seconds of a run, until one has been timed."""
        seconds = self.seconds_per_run or guess
        most = max(most, _LEAST_SECONDS / seconds)
        count = min(_BATCH_SECONDS / seconds, most, len(self.seeds))
        seeds = [self.seeds.popleft() for _ in range(max(1, int(count)))]
        setup, with_example, self.needs_example = self.setup, self.needs_example, False
        return Batch(setup.budget, setup.checkpoints, setup.engine, seeds, with_example)

    def put_back(self, batch: Batch) -> None:
        self.seeds = deque(sorted([*batch.seeds, *self.seeds]))
        self.needs_example |= batch.with_example

    def learn_from(self, batch: Batch, answer: Answer) -> None:
        seconds = sum(outcome.facts.get("seconds", _FAILURE_SECONDS) for outcome in answer.outcomes)
        self.seconds_per_run = max(seconds / len(answer.outcomes), 1e-4)
        self.needs_example |= batch.with_example and all(run.failed for run in answer.outcomes)
