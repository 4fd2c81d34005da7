"""The caller's own process, which has the last word on what a setup does."""

import copy
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import cache

from ..compiler.backup import Backup, beyond_undoing
from ..mdp.problem import Problem
from ..user_code.quiet import quietly
from .identity import Identity
from .outcomes import Batch, Materials, Outcome, run_batch
from .plan import Setup
from .reads import Reads, file_digest, noting
from .worker import Answer, run_trial

# This process repeats runs one at a time, which must not hold up a pool of long ones.
_MOST_SECONDS_REPEATED = 10


class Caller:
    """Runs the very classes and envs that were given, and leaves them as they were."""

    def __init__(self) -> None:
        #: Each file as it was when this study first asked.
        self.file_digest = cache(file_digest)
        self._trial = cache(lambda setup: run_trial(originals(setup), setup.budget))
        self._repeats = cache(
            lambda setup: self._trial(setup) == run_trial(originals(setup), setup.budget)
        )
        self._first_setups: dict[object, Setup] = {}
        self._repeated: set[object] = set()
        self._distrusted: dict[object, str] = {}
        self._reads: dict[object, Reads] = defaultdict(Reads)

    def setup_to_try(self, setup: Setup) -> Setup | None:
        """One trial serves all the settings of an agent on an env."""
        if setup.is_all_ours and setup.engine != "stepwise":
            return None
        return self._first_setups.setdefault((setup.agent, setup.env), setup)

    def why_unsendable(self, setup: Setup) -> str | None:
        tried = self.setup_to_try(setup) or setup
        parts = setup.agent.pickled, setup.env.pickled, setup.pickled_settings
        stuck = (part for part in (*parts, tried.pickled_settings) if part.data is None)
        return next((f"it cannot be copied to a worker ({p.why_no_data})" for p in stuck), None)

    def changed_file(self, reads: Iterable[tuple[str, str]]) -> str | None:
        return next((path for path, seen in reads if seen != self.file_digest(path)), None)

    def objection(self, setup: Setup, answer: Answer) -> str | None:
        """Why a worker's answer may not be what this process would give."""
        if reason := self.why_distrusted(setup):
            return reason
        if answer.objection:
            return answer.objection
        if path := self.changed_file(answer.reads.items()):
            return f"a worker saw another {path}"
        tried = self.setup_to_try(setup)
        # Code that does not even repeat itself here leaves a trial with nothing to show.
        if tried and answer.trial != self._trial(tried) and self._repeats(tried):
            return "its opening steps came out differently in a worker"
        for outcome in answer.outcomes:
            if self._should_repeat(setup, outcome):
                own = self.repeat(setup, outcome.seed)
                if not own.repeats(outcome) and own.repeats(self.repeat(setup, outcome.seed)):
                    error = f" ({outcome.facts['error']})" if outcome.failed else ""
                    reason = f"a run came out differently in a worker{error}"
                    return self._distrusted.setdefault((setup.agent, setup.env), reason)
        return None

    def why_distrusted(self, setup: Setup) -> str | None:
        """Says so if a run of this agent on this env passed every other check, yet was wrong."""
        return self._distrusted.get((setup.agent, setup.env))

    def _should_repeat(self, setup: Setup, outcome: Outcome) -> bool:
        """Of each agent on each env, the first run of each kind is made here too."""
        kind = setup.agent, setup.env, outcome.failed, outcome.has_varied
        is_quick = outcome.facts.get("seconds", 0) <= _MOST_SECONDS_REPEATED
        if wanted := is_quick and kind not in self._repeated and not setup.is_all_ours:
            self._repeated.add(kind)
        return wanted

    def repeat(self, setup: Setup, seed: int) -> Outcome:
        batch = Batch(setup.budget, setup.checkpoints, setup.engine, [seed], with_example=False)
        with quietly():
            return run_batch(originals(setup), batch)[0]

    def run(self, setup: Setup, batch: Batch) -> Answer:
        reads = self._reads[setup.agent, setup.env]
        with noting(reads):
            outcomes = run_batch(originals(setup), batch)
        return Answer(outcomes, reads.files())


@contextmanager
def left_as_given(problem: Problem) -> Iterator[Problem]:
    """A study's env, to be stepped without a trace."""
    code = Identity(problem.env, problem.kinds)
    backup = code.backup
    try:
        yield Problem(copy.deepcopy(problem.env)) if beyond_undoing(code.seen) else problem
    finally:
        backup.restore()


def originals(setup: Setup) -> Materials:
    env = setup.env
    backups = [setup.agent.code.backup, Identity(setup.settings).backup]
    # The copy of an env that is only a table is sure to be true.
    if env.pickled.wears_out or (env.code is None and env.pickled.data is not None):
        env_backup: Backup | None = None
    else:
        backups.append(env_backup := (env.code or Identity(env.problem.env)).backup)

    def fresh_problem() -> Problem:
        if env_backup is None:
            return env.problem.detached(env.pickled.open)
        env_backup.restore()
        return env.problem

    fresh_class = setup.agent.pickled.source(setup.agent.cls)
    return Materials(
        fresh_class, setup.pickled_settings.source(setup.settings), fresh_problem, backups
    )
