"""One run in progress: an agent, its world, and the engine that drives them."""

import copy
import time
from collections.abc import Callable, Mapping
from contextlib import AbstractContextManager, nullcontext
from functools import cache, partial
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from ..compiler.backup import Backup, beyond_undoing, reached_by_init
from ..compiler.failures import CompileError
from ..compiler.worlds import TableWorld, table_world
from ..global_random import GlobalRandom
from ..mdp.policies import within_limit
from ..mdp.problem import Problem
from ..mdp.sampled_world import SampledWorld
from ..mdp.stepping import SteppedWorld
from ..plugins.budget import Budget
from ..plugins.contract import build_agent, is_compiled
from ..plugins.fingerprint import Fingerprint, Scope
from ..plugins.loop import Loop, World, make_loop
from ..plugins.task import task_of
from ..validation import check_integer, check_names
from .bookmark import Bookmark
from .recording import RecordingWorld

if TYPE_CHECKING:
    from ..compiler.snapshot import Snapshot

ENGINES = ("auto", "compiled", "stepwise")
# The loop runs in slices of about this length, so that Ctrl-C and the progress bar work.
_SLICE_SECONDS, _FIRST_SLICE = 0.05, 100


def why_stepwise(cls: type, problem: Problem, engine: str) -> str | None:
    """Why the compiled engine is not tried, or None if it is."""
    check_names("engine", [engine], ENGINES)
    if engine == "stepwise":
        return "the stepwise engine was asked for"
    marked = is_compiled(cls)
    reason = problem.why_stepped if marked else f"{cls.__name__} is not marked @sg.compiled"
    if reason and engine == "compiled":
        raise ValueError(f"the compiled engine cannot be used: {reason}")
    return reason


def _world_maker(problem: Problem, engine: str, compiles: bool) -> Callable[[Problem, int], World]:
    if problem.why_stepped:  # only an env that has no trusted table needs a record
        return RecordingWorld
    if engine == "stepwise":
        return SteppedWorld
    if compiles:
        return table_world
    return lambda problem, seed: SampledWorld(problem, np.random.default_rng(seed))


class LiveRun:
    """Trains a new agent of a class, or goes on with an agent object.

    If compiled code gives up, Python repeats the run, with a new `loop` and a new `agent`. An agent
    that the user has seen cannot be replaced, so it is put back to a bookmark instead.
    """

    loop: Loop
    generators: GlobalRandom

    def __init__(
        self,
        agent: Any,
        problem: Problem,
        budget: Budget,
        seed: int,
        engine: str,
        settings: Mapping[str, Any],
        will_lend: bool = False,
        n_lanes: int = 1,
    ) -> None:
        is_made = not isinstance(agent, type)
        cls = type(agent) if is_made else agent
        self._exposed, self._slice = is_made or will_lend, _FIRST_SLICE
        self.budget, self.seed = budget, check_integer("seed", seed, 0)
        self._cls, self._problem, self._settings = cls, problem, settings
        self._must_compile, self._n_lanes = engine == "compiled", n_lanes
        self.why_stepwise = why_stepwise(cls, problem, engine)
        self._make_world = _world_maker(problem, engine, compiles=self.why_stepwise is None)
        #: The note for a class that is marked @sg.compiled, yet runs as Python.
        self.fallback: str | None = None
        #: Reading an agent can change it, so a repeat reads it at the same points.
        self._readings: list[tuple[int, Callable[[Any], object]]] = []
        self.compiled: Any = None
        self._bookmark: Bookmark | None = None
        # Apart from the run's, so that looking at an agent does not change what it draws.
        self._borrowers_generators = GlobalRandom(-1 - self.seed)
        if is_made:
            self._go_on_with(agent)
        elif not self.why_stepwise:
            self._start_compiled()
        else:
            self._start()

    @property
    def agent(self) -> Any:
        return self.loop.agent

    @property
    def engine(self) -> str:
        return "stepwise" if self.why_stepwise else "compiled"

    def sibling(self, seed: int) -> "LiveRun":
        """Another seed's run, for lanes alone. It shares the generators, and cannot repeat."""
        other = copy.copy(self)
        other.seed, other.compiled = seed, None
        with self.generators:
            other.loop = other._new_loop()
        return other

    def run_until(self, mark: int, report: Callable[[int], None] | None = None) -> None:
        """Train until `mark` of the budget is spent, and `report` how much is now and then."""
        while self.loop.done < mark:
            started = time.perf_counter()
            if failure := self.advance(mark, self._slice):
                self._repeat_in_python(failure, mark, report)
            elif self.loop.done == self.budget.size:
                self.loop.finish()
            elif self.loop.done < mark:
                growth = _SLICE_SECONDS / max(time.perf_counter() - started, _SLICE_SECONDS / 1000)
                self._slice = max(1, int(self._slice * growth))
                if report:
                    report(self.loop.done)

    def policy(self) -> NDArray[Any]:
        policy, world = self._read(lambda agent: agent.policy()), self.loop.world
        return np.array(within_limit(policy, *self.loop.visits.shape, world.step_limit))

    def q(self) -> NDArray[np.float64] | None:
        q = self._read(lambda agent: getattr(agent, "q", None))
        return np.array(q, np.float64) if isinstance(q, np.ndarray | list) else None

    def epsilon(self) -> float | None:
        """The agent's present chance of a random action, if it has one."""
        epsilon = self._read(lambda agent: getattr(agent, "epsilon", None))
        return float(epsilon) if isinstance(epsilon, int | float) else None

    def lend(self, borrower: Callable[[Any], object]) -> None:
        """Give the agent to code that may do anything. It needs `will_lend`.

        A repeat in Python starts after this, so the borrower is never called twice.
        """
        assert self._exposed
        before = self._snapshot()
        with self._borrowers_generators, self._episode_guarded():
            borrower(self.agent)
        if not (before and (after := self._snapshot())):
            return
        self._bookmark, self._readings = Bookmark(self.loop, self.generators), []
        if after.has_same_outline(before):
            self.compiled = self.compiled._replace(backup=Backup(after.scope, after.shared))
        elif self._bookmark.reorders_sets:
            self._fall_back(CompileError("measure changed it, and a new trial would mix its sets"))
        else:
            self._compile_at(self._bookmark)

    def _episode_guarded(self) -> AbstractContextManager[object]:
        """A borrower that reset a stepped env would silently change the episode under way."""
        if self.loop.length == 0 or not self._problem.why_stepped:
            return nullcontext()
        from unittest.mock import patch  # which is slow to import

        message = "measure reset the training env in mid-episode; give it an env of its own"
        return patch.object(self._problem.base, "reset", side_effect=RuntimeError(message))

    def _snapshot(self) -> "Snapshot | None":
        """None unless a kernel has more to do."""
        if not self.compiled or self.loop.done == self.budget.size:
            return None
        from ..compiler.engine import look_again

        try:
            return look_again(self.loop)
        except CompileError as error:
            self._fall_back(error)
            return None

    def _new_loop(self) -> Loop:
        sizes = self._problem.states.size, self._problem.actions.size
        task = partial(task_of, self._problem)
        return self._loop_of(build_agent(self._cls, *sizes, self.seed, self._settings, task))

    def _loop_of(self, agent: object) -> Loop:
        world = self._make_world(self._problem, self.seed)
        return make_loop(agent, world, self._problem.states.size, self.budget)

    def _start(self) -> GlobalRandom:
        parts = self._cls, *self._problem.kinds, *self._settings.values()
        is_needed = cache(lambda: Fingerprint(parts, Scope(parts[0])).may_draw_globally())
        # A bookmark sets the global generators, whatever the agent's code does.
        self.generators = GlobalRandom(self.seed, (lambda: True) if self._exposed else is_needed)
        with self.generators:
            self.loop = self._new_loop()
        return self.generators

    def _go_on_with(self, agent: object) -> None:
        self.loop, self.generators = self._loop_of(agent), GlobalRandom(self.seed)
        self._bookmark = Bookmark(self.loop, self.generators)
        self._bookmark.rebuild_sets()  # in both engines, so that they agree
        if not self.why_stepwise:
            self._compile_at(self._bookmark)

    def _compile(self, make_again: Callable[[], Loop], shared: list[object]) -> None:
        from ..compiler.engine import compile_loop  # stepping does without it

        self.compiled = compile_loop(
            self.loop, make_again, self.seed, shared, self._exposed, self._n_lanes
        )

    def _compile_at(self, bookmark: Bookmark) -> None:
        try:
            self._compile(bookmark.restore, [])
        except CompileError as error:
            self._fall_back(error)
        finally:
            bookmark.restore()

    def _start_compiled(self) -> None:
        shared = [*reached_by_init(self._cls), *self._settings.values()]
        self._before_init = Backup(Scope(self._cls), shared)

        def make_again() -> Loop:
            self._before_init.restore()
            return self._new_loop()

        try:
            with self._start():
                if kind := beyond_undoing(shared):
                    raise CompileError(f"its __init__ uses a shared {kind}, so it can run but once")
                self._compile(make_again, shared)
        except CompileError as error:
            self._fall_back(error)

    def advance(self, mark: int, steps: int) -> CompileError | None:
        """Run one slice, and say why if compiled code gave up."""
        self.loop.make_room(min(steps, mark))
        if not self.compiled:
            with self.generators:
                self.loop.advance(mark, steps)
            return None
        try:
            with self.generators if self.compiled.calls_python else nullcontext():
                self.compiled.advance(mark, steps)
        except CompileError as error:
            return error
        return None

    def _read(self, reader: Callable[[Any], Any]) -> Any:
        if self.compiled:
            self._readings.append((self.loop.done, reader))
        with self.generators:
            return reader(self.agent)

    def _repeat_in_python(self, error: CompileError, mark: int, report: Any) -> None:
        backup, self.compiled = self.compiled.backup, None
        lengths, limit = self.loop.lengths, self._problem.step_limit
        failed_by = lengths.sum() + limit if self.budget.in_steps else np.count_nonzero(lengths) + 1
        self._rewind(backup)
        for done, reader in self._readings:
            self.run_until(done, report)
            self._read(reader)
        if self._must_compile:  # if the agent itself raises there, that is the better error
            self.run_until(min(int(failed_by), mark), report)
            if self._bookmark:
                self._rewind(backup)
        self._fall_back(error)

    def _rewind(self, backup: Backup) -> None:
        backup.restore()
        self._slice = _FIRST_SLICE
        if self._bookmark:
            self._bookmark.restore()
        else:
            self._before_init.restore()
            self._start()

    def _fall_back(self, error: CompileError) -> None:
        name, self.compiled = self._cls.__name__, None
        if self._must_compile:
            raise CompileError(
                f"{name} cannot stay compiled: {error}. Change that, or let it run as Python "
                'with engine="auto"'
            ) from error.__cause__
        self.why_stepwise, self.fallback = str(error), f"{name} ran as Python: {error}"
        if isinstance(world := self.loop.world, TableWorld):  # which is written for the compiler
            self.loop.world = SampledWorld(self._problem, world.rng)
