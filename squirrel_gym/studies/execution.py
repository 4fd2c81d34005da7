"""Handing runs to a pool in batches, and finding the run at fault when a worker dies."""

import math
from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import FIRST_COMPLETED, BrokenExecutor, CancelledError, Future, wait
from dataclasses import dataclass, field, replace

from ..compiler.failures import CompileError
from .caller import DIFFERENT_RUN, Caller
from .outcomes import Batch, failure
from .plan import Setup
from .pools import Pool
from .worker import Answer, Job, run_job, this_process

# Long enough to hide the cost of sending a job, short enough that a crash loses little.
_BATCH_SECONDS = 0.25
# How often to look whether workers have joined.
_POLL_SECONDS = 0.5

Arrivals = list[tuple[Setup, Answer]]


@dataclass
class Backlog:
    """The seeds of one setup that have yet to be sent."""

    setup: Setup
    seeds: deque[int]
    needs_example: bool
    seconds_per_run: float = math.inf
    #: The batches that workers have done.
    accepted: list[Batch] = field(default_factory=list)

    def take(self, workers: int) -> Batch:
        # Batches shrink towards the end, so that the workers finish together.
        count = min(_BATCH_SECONDS / self.seconds_per_run, len(self.seeds) / (2 * workers))
        seeds = [self.seeds.popleft() for _ in range(max(1, int(count)))]
        setup, with_example, self.needs_example = self.setup, self.needs_example, False
        return Batch(setup.episodes, setup.checkpoints, setup.engine, seeds, with_example)

    def put_back(self, batch: Batch) -> None:
        self.seeds = deque(sorted([*batch.seeds, *self.seeds]))
        self.needs_example |= batch.with_example

    def learn_from(self, batch: Batch, answer: Answer) -> None:
        seconds = sum(outcome.facts.get("seconds", 0) for outcome in answer.outcomes)
        self.seconds_per_run = max(seconds / len(answer.outcomes), 1e-4)
        self.needs_example |= batch.with_example and all(run.failed for run in answer.outcomes)


class Dispatcher:
    """Runs in the pool where that gives what this process would, and otherwise right here."""

    def __init__(self, pool: Pool, caller: Caller) -> None:
        self._pool, self._caller, self._has_renewed = pool, caller, False
        #: The setups that workers cannot run, and why.
        self.objections: dict[Setup, str] = {}

    def execute(
        self, backlogs: list[Backlog], withdraw: Callable[[Setup, list[int]], None]
    ) -> Iterator[Arrivals]:
        """Run everything, and yield the answers as they arrive.

        If workers prove wrong, their earlier answers are passed to `withdraw`, and others follow.
        """
        yield from self._in_pool(backlogs)
        refused = [each for each in backlogs if each.seeds and self._can_travel(each.setup)]
        if refused and self._pool.renew and not self._has_renewed:
            self._pool.renew()  # the old workers may merely be out of date
            self._has_renewed, self.objections = True, {}
            yield from self._in_pool(backlogs)
        for backlog in backlogs:
            if self._caller.distrusts(backlog.setup) and backlog.accepted:
                withdraw(backlog.setup, [seed for each in backlog.accepted for seed in each.seeds])
                for batch in backlog.accepted:
                    backlog.put_back(batch)
            while backlog.seeds:
                answer = self._caller.run(backlog.setup, batch := backlog.take(1))
                backlog.learn_from(batch, answer)
                yield [(backlog.setup, answer)]

    def _can_travel(self, setup: Setup) -> bool:
        tried = self._caller.setup_to_try(setup) or setup
        parts = setup.agent.pickled, setup.env.pickled, setup.pickled_settings
        return all(part.data is not None for part in (*parts, tried.pickled_settings))

    def _in_pool(self, backlogs: list[Backlog]) -> Iterator[Arrivals]:
        # Setups take turns, so that at the start each worker compiles a different agent.
        waiting = deque(backlog for backlog in backlogs if backlog.seeds)
        suspects: deque[tuple[Backlog, Job]] = deque()
        running: dict[Future[Answer], tuple[Backlog, Job]] = {}
        while waiting or suspects or running:
            # A death fails every job in flight. Each is then tried alone, to find the culprit.
            if suspects and not running:
                backlog, job = suspects.popleft()
                running[self._submit(job)], alone = (backlog, job), True
            elif not running:
                alone = False
            size = self._pool.size()
            while waiting and not suspects and not alone and len(running) < 2 * size:
                backlog = waiting.popleft()
                if not self._can_travel(backlog.setup):
                    self.objections[backlog.setup] = "it cannot be copied to a worker"
                elif self._caller.distrusts(backlog.setup):
                    self.objections[backlog.setup] = DIFFERENT_RUN
                if backlog.setup not in self.objections:
                    job = self._job(backlog.setup, backlog.take(size))
                    running[self._submit(job)] = backlog, job
                    if backlog.seeds:
                        waiting.append(backlog)
            arrived: Arrivals = []
            refusal: Exception | None = None
            for future in wait(running, _POLL_SECONDS, FIRST_COMPLETED).done:
                backlog, job = running.pop(future)
                setup, batch = backlog.setup, job.batch
                if future.cancelled():
                    refusal = self._pool.closed()
                elif (error := future.exception()) is None:
                    if objection := self._caller.objection(setup, answer := future.result()):
                        self.objections[setup] = objection
                        backlog.put_back(batch)
                    else:
                        backlog.learn_from(batch, answer)
                        backlog.accepted.append(batch)
                        arrived.append((setup, answer))
                elif isinstance(error, CompileError):
                    refusal = error
                elif isinstance(error, CancelledError):
                    refusal = self._pool.closed()
                elif not alone:
                    suspects.append((backlog, job))
                elif len(batch.seeds) > 1:
                    singles = (batch._replace(seeds=[seed]) for seed in batch.seeds)
                    suspects.extend((backlog, replace(job, batch=each)) for each in singles)
                else:
                    reason = f"its worker died or could not take it ({type(error).__name__})"
                    arrived.append((setup, Answer([failure(batch.seeds[0], reason)], {})))
            if arrived:
                yield arrived
            if refusal:
                for future in running:
                    future.cancel()
                raise refusal

    def _job(self, setup: Setup, batch: Batch) -> Job:
        tried = self._caller.setup_to_try(setup)
        return Job(
            *(setup.study, this_process(), self._pool.surroundings),
            *(setup.agent.pickled, setup.pickled_settings, setup.env.pickled),
            *(tried.pickled_settings if tried else None, batch),
        )

    def _submit(self, job: Job) -> Future[Answer]:
        try:
            return self._pool.executor().submit(run_job, job)
        except BrokenExecutor:  # a worker died just now; the pool replaces the executor
            return self._pool.executor().submit(run_job, job)
