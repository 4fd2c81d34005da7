"""Handing runs to a pool in batches, and finding the run at fault when a worker dies."""

import math
import time
from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import FIRST_COMPLETED, BrokenExecutor, CancelledError, Future, wait
from dataclasses import replace

from ..compiler.failures import CompileError
from .backlog import Backlog
from .caller import Caller
from .outcomes import Batch, failure
from .plan import Setup
from .pools import Pool, PoolClosedError
from .warming import warm_up
from .worker import Answer, Job, run_job, this_process

# How often to look whether workers have joined.
_POLL_SECONDS = 0.5
_MOST_RUNS_HERE, _MOST_SECONDS_HERE = 250, 2.0

Arrivals = list[tuple[Setup, Answer]]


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
        if self._pool.is_optional and all(each.setup.is_light for each in backlogs):
            yield from self._run_while_short(backlogs)
        yield from _Round(self._pool, self._caller, backlogs, self.objections).run()
        refused = [
            each for each in backlogs if each.seeds and not self._caller.why_unsendable(each.setup)
        ]
        if refused and self._pool.renew and not self._has_renewed:
            self._pool.renew()  # the old workers may merely be out of date
            self._has_renewed, self.objections = True, {}
            yield from _Round(self._pool, self._caller, backlogs, self.objections).run()
        for backlog in backlogs:
            if self._caller.why_distrusted(backlog.setup) and backlog.accepted:
                withdraw(backlog.setup, [seed for each in backlog.accepted for seed in each.seeds])
                for batch in backlog.accepted:
                    backlog.put_back(batch)
            while backlog.seeds:
                yield self._run_here(backlog)

    def _run_while_short(self, backlogs: list[Backlog]) -> Iterator[Arrivals]:
        """Starting workers takes longer than a small study does."""
        if sum(len(backlog.seeds) for backlog in backlogs) <= _MOST_RUNS_HERE:
            warm_up([backlog.setup for backlog in backlogs if backlog.seeds])
            deadline = time.monotonic() + _MOST_SECONDS_HERE
            for backlog in backlogs:
                while backlog.seeds and time.monotonic() < deadline:
                    yield self._run_here(backlog)

    def _run_here(self, backlog: Backlog) -> Arrivals:
        answer = self._caller.run(backlog.setup, batch := backlog.take())
        backlog.learn_from(batch, answer)
        return [(backlog.setup, answer)]


class _Round:
    """One pass through the pool. What workers cannot run stays in its backlog."""

    def __init__(
        self, pool: Pool, caller: Caller, backlogs: list[Backlog], objections: dict[Setup, str]
    ) -> None:
        self._pool, self._caller, self._objections = pool, caller, objections
        # Setups take turns, so that at the start each worker compiles a different agent.
        self._waiting = deque(backlog for backlog in backlogs if backlog.seeds)
        self._unsent = sum(len(backlog.seeds) for backlog in backlogs)
        self._running: dict[Future[Answer], tuple[Backlog, Job]] = {}
        # A death fails every job in flight. Each is then tried alone, to find the culprit.
        self._suspects: deque[tuple[Backlog, Job]] = deque()
        self._is_alone = False
        #: For each agent and env, how long its latest runs took.
        self._seconds: dict[object, float] = {}

    def run(self) -> Iterator[Arrivals]:
        while self._waiting or self._suspects or self._running:
            self._send()
            arrived: Arrivals = []
            try:
                for future in wait(self._running, _POLL_SECONDS, FIRST_COMPLETED).done:
                    arrived += self._receive(future)
            except (CompileError, PoolClosedError):
                for future in self._running:
                    future.cancel()
                yield arrived
                raise
            if arrived:
                yield arrived

    def _send(self) -> None:
        size = self._pool.size()
        if not self._running:
            self._is_alone = bool(self._suspects)
            if self._suspects:
                self._submit(*self._suspects.popleft())
        if self._is_alone or self._suspects:
            return
        while self._waiting and len(self._running) < 2 * size:
            backlog = self._waiting.popleft()
            setup = backlog.setup
            if reason := self._caller.why_unsendable(setup) or self._caller.why_distrusted(setup):
                self._objections[setup] = reason
            if setup not in self._objections:
                guess = self._seconds.get((setup.agent, setup.env), math.inf)
                # Batches shrink towards the end, so that the workers finish together.
                batch = backlog.take(self._unsent / (2 * size), guess)
                self._unsent -= len(batch.seeds)
                self._submit(backlog, self._job(setup, batch))
                if backlog.seeds:
                    self._waiting.append(backlog)

    def _receive(self, future: Future[Answer]) -> Arrivals:
        backlog, job = self._running.pop(future)
        setup, batch = backlog.setup, job.batch
        if future.cancelled() or isinstance(error := future.exception(), CancelledError):
            raise self._pool.closed()
        if isinstance(error, CompileError):
            raise error
        if error:
            return self._after_death(backlog, job, error)
        if objection := self._caller.objection(setup, answer := future.result()):
            self._objections[setup] = objection
            backlog.put_back(batch)
            return []
        backlog.learn_from(batch, answer)
        backlog.accepted.append(batch)
        self._seconds[setup.agent, setup.env] = backlog.seconds_per_run or math.inf
        return [(setup, answer)]

    def _after_death(self, backlog: Backlog, job: Job, error: BaseException) -> Arrivals:
        seeds = job.batch.seeds
        if not self._is_alone:
            self._suspects.append((backlog, job))
        elif len(seeds) > 1:
            singles = (job.batch._replace(seeds=[seed]) for seed in seeds)
            self._suspects.extend((backlog, replace(job, batch=each)) for each in singles)
        else:
            reason = f"its worker died or could not take it ({type(error).__name__})"
            return [(backlog.setup, Answer([failure(seeds[0], reason)], {}))]
        return []

    def _job(self, setup: Setup, batch: Batch) -> Job:
        tried = self._caller.setup_to_try(setup)
        return Job(
            study=setup.study,
            caller=this_process(),
            surroundings=self._pool.surroundings,
            agent=setup.agent.pickled,
            settings=setup.pickled_settings,
            env=setup.env.pickled,
            trial_settings=tried.pickled_settings if tried else None,
            batch=batch,
        )

    def _submit(self, backlog: Backlog, job: Job) -> None:
        try:
            future = self._pool.executor().submit(run_job, job)
        except BrokenExecutor:  # a worker died just now; the pool replaces the executor
            future = self._pool.executor().submit(run_job, job)
        self._running[future] = backlog, job
