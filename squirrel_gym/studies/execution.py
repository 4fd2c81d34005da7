"""Handing runs to a pool in batches, and finding the run at fault when a worker dies."""

import math
from collections import deque
from collections.abc import Iterator
from concurrent.futures import FIRST_COMPLETED, BrokenExecutor, Future, wait
from dataclasses import dataclass, replace

from ..compiler.failures import CompileError
from .plan import Setup
from .pools import Pool
from .worker import Job, Outcome, failure, run_job

# Long enough to hide the cost of sending a job, short enough that a crash loses little.
_BATCH_SECONDS = 0.25


@dataclass
class Backlog:
    """The seeds of one setup that have yet to be sent."""

    setup: Setup
    seeds: deque[int]
    needs_example: bool
    seconds_per_run: float = math.inf

    def take(self, workers: int) -> Job:
        # Batches shrink towards the end, so that the workers finish together.
        count = min(_BATCH_SECONDS / self.seconds_per_run, len(self.seeds) / (2 * workers))
        seeds = [self.seeds.popleft() for _ in range(max(1, int(count)))]
        setup, with_example, self.needs_example = self.setup, self.needs_example, False
        pickles = setup.agent.pickled, setup.settings, setup.env.pickled
        return Job(*pickles, setup.episodes, setup.checkpoints, setup.engine, seeds, with_example)


def execute(backlogs: list[Backlog], pool: Pool) -> Iterator[list[tuple[Setup, list[Outcome]]]]:
    """Run everything, and yield the outcomes as they arrive."""
    # Setups take turns, so that at the start each worker compiles a different agent.
    waiting = deque(backlog for backlog in backlogs if backlog.seeds)
    suspects: deque[tuple[Backlog, Job]] = deque()
    running: dict[Future[list[Outcome]], tuple[Backlog, Job]] = {}
    while waiting or suspects or running:
        # A death fails every job in flight. Each is then tried alone, to see whose fault it was.
        alone = bool(suspects) and not running
        if alone:
            backlog, job = suspects.popleft()
            running[_submit(pool, job)] = backlog, job
        while waiting and not suspects and not alone and len(running) < 2 * pool.size:
            backlog = waiting.popleft()
            job = backlog.take(pool.size)
            running[_submit(pool, job)] = backlog, job
            if backlog.seeds:
                waiting.append(backlog)
        arrived, refusal = [], None
        for future in wait(running, return_when=FIRST_COMPLETED).done:
            backlog, job = running.pop(future)
            if (error := future.exception()) is None:
                outcomes = future.result()
                seconds = sum(outcome.facts.get("seconds", 0) for outcome in outcomes)
                backlog.seconds_per_run = max(seconds / len(outcomes), 1e-4)
                arrived.append((backlog.setup, outcomes))
            elif isinstance(error, CompileError):
                refusal = error
            elif not alone:
                suspects.append((backlog, job))
            elif len(job.seeds) > 1:
                suspects.extend((backlog, replace(job, seeds=[seed])) for seed in job.seeds)
            else:
                reason = f"its worker died or could not take it ({type(error).__name__})"
                arrived.append((backlog.setup, [failure(job.seeds[0], reason)]))
        yield arrived
        if refusal:
            for future in running:
                future.cancel()
            raise refusal


def _submit(pool: Pool, job: Job) -> Future[list[Outcome]]:
    try:
        return pool.executor().submit(run_job, job)
    except BrokenExecutor:  # a worker died just now; the pool replaces the executor
        return pool.executor().submit(run_job, job)
