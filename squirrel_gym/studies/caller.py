"""The caller's own process, which has the last word on what a setup does."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import cache

from ..compiler.backup import Backup
from ..mdp.problem import Problem
from ..plugins.quiet import quietly
from .identity import Identity
from .outcomes import Batch, Materials, Outcome, run_batch
from .plan import Setup
from .reads import Reads, file_digest, noting
from .worker import Answer, run_trial

# This process repeats runs one at a time, which must not hold up a pool of long ones.
_MOST_SECONDS_REPEATED = 10
DIFFERENT_RUN = "a run came out differently in a worker"


class Caller:
    """Runs the very classes and envs that were given, and leaves them as they were."""

    def __init__(self) -> None:
        #: Each file as it was when this study first asked.
        self.file_digest = cache(file_digest)
        self._trial = cache(lambda setup: run_trial(originals(setup), setup.episodes))
        self._repeats = cache(
            lambda setup: self._trial(setup) == run_trial(originals(setup), setup.episodes)
        )
        self._first_setups: dict[object, Setup] = {}
        self._repeated: set[object] = set()
        self._distrusted: set[object] = set()
        self._reads: dict[object, Reads] = defaultdict(Reads)

    def setup_to_try(self, setup: Setup) -> Setup | None:
        """One trial serves all the settings of an agent on an env."""
        if setup.is_all_ours and setup.engine != "stepwise":
            return None
        return self._first_setups.setdefault((setup.agent, setup.env), setup)

    def can_send(self, setup: Setup) -> bool:
        tried = self.setup_to_try(setup) or setup
        parts = setup.agent.pickled, setup.env.pickled, setup.pickled_settings
        return all(part.data is not None for part in (*parts, tried.pickled_settings))

    def changed_file(self, reads: Iterable[tuple[str, str]]) -> str | None:
        return next((path for path, seen in reads if seen != self.file_digest(path)), None)

    def objection(self, setup: Setup, answer: Answer) -> str | None:
        """Why a worker's answer may not be what this process would give."""
        if self.distrusts(setup):
            return DIFFERENT_RUN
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
                    self._distrusted.add((setup.agent, setup.env))
                    return DIFFERENT_RUN
        return None

    def distrusts(self, setup: Setup) -> bool:
        """Whether a run of this agent on this env has passed every other check, yet was wrong."""
        return (setup.agent, setup.env) in self._distrusted

    def _should_repeat(self, setup: Setup, outcome: Outcome) -> bool:
        """Of each agent on each env, the first run of each kind is made here too."""
        kind = setup.agent, setup.env, outcome.failed, outcome.has_varied
        is_quick = outcome.facts.get("seconds", 0) <= _MOST_SECONDS_REPEATED
        if wanted := is_quick and kind not in self._repeated and not setup.is_all_ours:
            self._repeated.add(kind)
        return wanted

    def repeat(self, setup: Setup, seed: int) -> Outcome:
        batch = Batch(setup.episodes, setup.checkpoints, setup.engine, [seed], with_example=False)
        with quietly():
            return run_batch(originals(setup), batch)[0]

    def run(self, setup: Setup, batch: Batch) -> Answer:
        reads = self._reads[setup.agent, setup.env]
        with noting(reads):
            outcomes = run_batch(originals(setup), batch)
        return Answer(outcomes, reads.files())


@contextmanager
def left_as_given(problem: Problem) -> Iterator[None]:
    """Undo what stepping does to a study's env."""
    backup = Identity(problem.env, problem.kinds).backup
    try:
        yield
    finally:
        backup.restore()


def originals(setup: Setup) -> Materials:
    env = setup.env
    backups = [setup.agent.code.backup, Identity(setup.settings).backup]
    if env.code is None and env.pickled.data is not None:  # its copy is sure to be true
        env_backup: Backup | None = None
    else:
        backups.append(env_backup := (env.code or Identity(env.problem.env)).backup)

    def fresh_problem() -> Problem:
        if env_backup is None:
            return env.problem.detached(env.pickled.open)
        env_backup.restore()
        return env.problem

    return Materials(setup.agent.cls, setup.settings, fresh_problem, backups)
