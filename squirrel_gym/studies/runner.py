"""Running a plan: whatever the store lacks, and then each sweep's winner again."""

from collections import deque
from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np

from ..kit.initial_values import with_table_labelled
from ..mdp.sampling import sample_episodes
from ..progress import progress_bar
from ..training.runs import as_json, versions
from .backlog import Backlog
from .caller import Caller, originals
from .editions import choose_editions
from .execution import Dispatcher
from .identity import build
from .outcomes import as_archive
from .plan import Plan, Setup
from .pools import Pool
from .records import AgentRecord, EnvRecord, SetupRecord, StudyRecord, budget_facts
from .results import TEST_EPISODES, Results, read_results
from .store import Store


def run_plan(plan: Plan, store: Store, pool: Pool, progress: bool | None) -> Results:
    caller = Caller()
    dispatcher = Dispatcher(pool, caller)
    editions = choose_editions(plan.setups, store, caller, dispatcher)
    record = _record(plan, editions)
    for env in dict.fromkeys(setup.env for setup in plan.setups):
        if env.table and store.path:
            store.add_table(env.table)
    store.add_study(record.to_facts())
    runner = _Runner(store, caller, dispatcher, dict(zip(record.setups, plan.setups, strict=True)))

    n_envs, swept = len({setup.env.label for setup in plan.setups}), record.swept.values()
    n_retests = n_envs * sum(2 if names else 1 for names in swept) * any(swept)
    with progress_bar("Runs", (len(plan.setups) + n_retests) * len(plan.seeds), progress) as report:
        results = read_results(store, record, partial(runner.fill, report=report))
    for sample, arrays in results.examples.values():
        runner.complete_example(sample.setup, sample.finished[0].seed, arrays)
    return replace(results, ran=runner.ran, reused=runner.done - runner.ran, notes=runner.notes())


def _record(plan: Plan, editions: dict[str, str]) -> StudyRecord:
    choices = dict.fromkeys(setup.env for setup in plan.setups)
    envs = {env: EnvRecord(env.label, env.facts(), env.problem) for env in choices}
    setups = [
        SetupRecord(
            key=editions[setup.key],
            agent=AgentRecord(setup.agent.label),
            env=envs[setup.env],
            settings=with_table_labelled(setup.settings),
            all_settings=with_table_labelled(setup.all_settings),
            exported_settings=as_json(with_table_labelled(setup.all_settings)),
            budget=setup.budget,
            checkpoints=setup.checkpoints,
        )
        for setup in plan.setups
    ]
    return StudyRecord(plan.title, setups, plan.seeds, plan.recipe, versions())


class _Runner:
    def __init__(
        self, store: Store, caller: Caller, dispatcher: Dispatcher, setups: dict[SetupRecord, Setup]
    ) -> None:
        self._store, self._caller, self._dispatcher = store, caller, dispatcher
        self._setups = setups
        self._records = {setup: record for record, setup in setups.items()}
        self._changed_files: set[str] = set()
        self.done = self.ran = 0

    def fill(
        self, records: list[SetupRecord], seeds: list[int], report: Callable[[int], None]
    ) -> None:
        """Run those of `seeds` that the store lacks."""
        backlogs = {}
        for record in records:
            finished = self._store.finished_seeds(record.key)
            missing = deque(seed for seed in seeds if seed not in finished)
            backlogs[record.key] = Backlog(self._setups[record], missing, not finished)
        self.done += len(records) * len(seeds) - sum(len(b.seeds) for b in backlogs.values())

        def count(runs: int) -> None:
            self.done, self.ran = self.done + runs, self.ran + runs
            report(self.done)

        self._execute(list(backlogs.values()), count)

    def complete_example(self, record: SetupRecord, seed: int, arrays: dict[str, object]) -> None:
        """Store what plots need: one run's policy, and any test returns that need its env."""
        setup = self._setups[record]
        if not arrays:
            self._execute([Backlog(setup, deque([seed]), needs_example=True)], lambda runs: None)
            arrays |= self._store.example(record.key)
        may_be_lost = setup.env.code or (self._store.path and not setup.env.is_by_id)
        if arrays and may_be_lost and "test_returns" not in arrays:
            materials = originals(setup)
            with materials.borrowed():
                problem, policy = materials.fresh_problem(), np.asarray(arrays["policy"])
                episodes = sample_episodes(policy, problem, TEST_EPISODES, seed=0)
            arrays["test_returns"] = np.array([episode.total_reward for episode in episodes])
            self._store.set_example(record.key, as_archive(arrays))

    def _execute(self, backlogs: list[Backlog], count: Callable[[int], None]) -> None:
        def withdraw(setup: Setup, seeds: list[int]) -> None:
            self._store.withdraw(self._records[setup].key, seeds)
            count(-len(seeds))

        for arrived in self._dispatcher.execute(backlogs, withdraw):
            with self._store.transaction():
                for setup, answer in arrived:
                    record = self._records[setup]
                    self._store.add(
                        record.key, _facts(record, setup), answer.outcomes, answer.reads
                    )
                    if path := self._caller.changed_file(answer.reads.items()):
                        self._changed_files.add(path)
            count(sum(len(answer.outcomes) for _, answer in arrived))

    def notes(self) -> list[str]:
        here = {
            f"{setup.agent.label} on {setup.env.label} ran in this process alone, as {objection}"
            for setup, objection in self._dispatcher.objections.items()
        }
        mixed = (
            f"{path} changed while the study was running, so its rows mix both; run it again"
            for path in self._changed_files
        )
        return sorted([*here, *mixed])


def _facts(record: SetupRecord, setup: Setup) -> dict[str, object]:
    return {
        "agent": record.agent.label,
        "settings": record.exported_settings,
        "env": record.env.facts,
        **budget_facts(record.budget),
        "checkpoints": record.checkpoints,
        "engine": setup.engine,
        "versions": versions(),
        "build": build(),
    }
