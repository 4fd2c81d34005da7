"""Several seeds of one compiled agent, taking turns on one core."""

from ..compiler.failures import CompileError
from ..compiler.kernel import CompiledLoop
from ..compiler.snapshot import Snapshot
from ..mdp.problem import Problem
from ..mdp.table import Floats
from .checkpoints import History, marks_of
from .live_run import LiveRun

LANES = 8
_STEPS_AT_ONCE = 2**18
# Each lane holds an agent's tables.
_MOST_PAIRS = 2**20


def gains_from_lanes(run: LiveRun) -> bool:
    is_machine_code = run.compiled and not run.compiled.calls_python
    return bool(is_machine_code) and run.loop.visits.size <= _MOST_PAIRS


def train_in_lanes(runs: list[LiveRun], problem: Problem, count: int) -> list[Floats]:
    """Finish a compiled run and its siblings, and return their histories.

    After an exception, none of them is of any further use.
    """
    first = runs[0].compiled
    others = [Snapshot(run.loop, exposed=False) for run in runs[1:]]
    if any(each.digest != first.snapshot.digest for each in others):
        raise CompileError("the seeds need different kernels")
    together = CompiledLoop(first.kernel, first.snapshot, *others)
    loops, histories = [run.loop for run in runs], [History(run, problem) for run in runs]

    def run_until(mark: int) -> None:
        while any(loop.done < mark for loop in loops):
            for loop in loops:
                loop.make_room(_STEPS_AT_ONCE)
            together.advance(mark, _STEPS_AT_ONCE)

    for mark in marks_of(runs[0].budget.size, count):
        run_until(mark)
        for history in histories:
            history.add_row()
    run_until(runs[0].budget.size)
    for loop in loops:
        loop.finish()
    return [history.to_array() for history in histories]
