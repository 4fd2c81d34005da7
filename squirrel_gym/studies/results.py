"""All that a study found."""

import csv
import itertools
import json
from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import asdict, dataclass, field
from functools import cached_property
from pathlib import Path
from types import SimpleNamespace
from typing import Any

from ..display import Overview, Shown
from ..numerals import number, share, with_interval
from .overall import overall_rows, ranking_table
from .records import SetupRecord, StudyRecord
from .samples import Sample
from .scales import Scale, find_scale
from .statistics import Difference, paired_difference
from .store import Store

FORMAT, FORMAT_VERSION = "squirrel-gym results", 1
#: A study's own seeds lie below it.
FRESH_SEED_OFFSET = 2**32
TEST_EPISODES = 200
_MOST_SETUPS_SHOWN = 15


def samples_by_env(samples: Iterable[Sample]) -> dict[str, list[Sample]]:
    """Each env's setups, best first."""
    groups: dict[str, list[Sample]] = defaultdict(list)
    for sample in samples:
        groups[sample.setup.env.label].append(sample)
    return {env: sorted(group, key=lambda s: -s.mean_return) for env, group in groups.items()}


def rankings(samples: Iterable[Sample]) -> dict[str, dict[str, list[Sample]]]:
    """By env and then by agent, the setups that have results, best first."""
    grouped: dict[str, dict[str, list[Sample]]] = defaultdict(lambda: defaultdict(list))
    for sample in samples:
        if sample.finished:
            grouped[sample.setup.env.label][sample.setup.agent.label].append(sample)
    return {
        env: {agent: sorted(group, key=lambda s: -s.mean_return) for agent, group in agents.items()}
        for env, agents in grouped.items()
    }


@dataclass(frozen=True)
class Sweep:
    """The best of an agent's settings, and how it fares against the runner-up on fresh seeds."""

    winner: Sample
    retest: Sample
    runner_up: Sample
    lead: Difference


@dataclass(frozen=True, eq=False, repr=False)
class Results(Shown):
    """What `compare`, `study` and `leaderboard` return: every run's row, and the statistics.

    Print it for a table. `summary` has the statistics across seeds, `differences` compares the
    agents on each env, `overall` ranks them across envs, and `rows` has each run.

    Attributes:
        ran: How many runs were trained by this call.
        reused: How many were read from the `out` folder instead.
        scales: For each env that counts in `overall`, its random return and its ceiling.
        unscaled: For each of the other envs, why it does not count.
        earlier: After `load`, the Results of the folder's other studies, the latest first.
        notes: Warnings about the study as a whole.
        kept, unwritten: Earlier files that were moved aside, and the errors of failed writes.
        plan, samples, retests, examples: What the rows, statistics and plots are made from.

    Example:
        >>> results = sg.compare("q-learning", "SquirrelMaze-v0", seeds=2, episodes=50)
        >>> [(row["agent"], row["runs"], row["ceiling"]) for row in results.summary]
        [('q-learning', 2, 210.0)]
        >>> len(results.to_csv().splitlines())  # a header, and a line for each run
        3
    """

    plan: StudyRecord
    samples: list[Sample]
    #: The leading setups of each env that had a sweep, run again on fresh seeds.
    retests: dict[SetupRecord, Sample]
    #: For each env, its best setup with the policy and values of one run.
    examples: dict[str, tuple[Sample, dict[str, Any]]]
    #: The envs that count in `overall`, and for each of the others why it does not.
    scales: dict[str, Scale]
    unscaled: dict[str, str]
    ran: int
    reused: int
    #: Earlier files that were moved out of the way, and those that could not be written.
    kept: list[Path] = field(default_factory=list)
    unwritten: list[OSError] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    #: From `load`: the folder's other studies, the latest first.
    earlier: list["Results"] = field(default_factory=list)

    def _overview(self) -> Overview:
        table = [["env", "agent", "return", "ceiling", "success", "regret"]]
        for sample in self.samples[:_MOST_SETUPS_SHOWN]:
            each = sample.summary
            mean = with_interval(each["mean_return"], each["mean_interval"])
            ceiling, success = number(each["ceiling"]), share(each["success_rate"])
            table.append([each["env"], sample.name, mean, ceiling, success, number(each["regret"])])
        runs = sum(len(sample.outcomes) for sample in self.samples)
        title = f"Results of {self.plan.title!r}: {runs:,} runs, {self.failed:,} failed"
        return Overview(title, {}, table, len(self.samples), self._lead())

    def _lead(self) -> Overview | None:
        if not self.spans_envs:
            return None
        table = ranking_table(self.overall[:_MOST_SETUPS_SHOWN])
        return Overview(self.overall_title, {}, table, len(self.overall))

    @cached_property
    def rows(self) -> list[dict[str, Any]]:
        """A flat dict for each run, ready for `pandas.DataFrame`."""
        return self._rows(self.samples)

    @cached_property
    def retest_rows(self) -> list[dict[str, Any]]:
        """As `rows`, for the runs on fresh seeds that test a sweep's leading settings."""
        return self._rows(self.retests.values())

    @property
    def summary(self) -> list[dict[str, Any]]:
        """A dict of statistics for each agent, env and choice of settings."""
        return [sample.summary for sample in self.samples]

    @cached_property
    def overall(self) -> list[dict[str, Any]]:
        """A dict for each agent across envs, best first. The random policy is 0, the ceiling 1.

        `iqm_score` is the interquartile mean of all its runs, and `iqm_interval` a stratified
        bootstrap's 95% interval. `scores` and `regrets` have its means on each env. An agent that
        is `missing` on an env has no `rank`. The envs in `unscaled` are left out.
        """
        entries: dict[str, dict[str, Sample]] = {s.agent.label: {} for s in self.plan.setups}
        for sample in self.samples:  # where nothing finished, these still count the failures
            if not sample.finished:
                entries[sample.setup.agent.label][sample.setup.env.label] = sample
        for env, agents in rankings(self.samples).items():
            for agent, (best, *beaten) in agents.items():
                # Without its retest, a sweep's winner has only the runs that it was chosen for.
                unchosen = Sample(best.setup, [], best.swept) if beaten else best
                entries[agent][env] = self.retests.get(best.setup, unchosen)
        return overall_rows(entries, self.scales)

    @property
    def spans_envs(self) -> bool:
        """Whether `overall` rests on several envs, so that reports lead with it."""
        return len(self.scales) > 1

    @property
    def overall_title(self) -> str:
        """The heading of `overall` in reports."""
        return f"Overall, on {len(self.scales)} envs (random 0, ceiling 1)"

    @property
    def failed(self) -> int:
        """The number of runs that failed, retests included."""
        everything = (*self.samples, *self.retests.values())
        return sum(len(sample.outcomes) - len(sample.finished) for sample in everything)

    @property
    def failed_rows(self) -> list[dict[str, Any]]:
        """The rows of the runs that failed. Each has the cause in `error`."""
        return [row for row in (*self.rows, *self.retest_rows) if row["error"]]

    @property
    def fallbacks(self) -> dict[str, str]:
        """For each agent that is marked to be compiled but ran as Python, the first note of why."""
        notes: dict[str, str] = {}
        for sample in (*self.samples, *self.retests.values()):
            for outcome in sample.finished:
                if "fallback" in outcome.facts:
                    notes.setdefault(sample.setup.agent.label, outcome.facts["fallback"])
        return notes

    @cached_property
    def leaders(self) -> dict[str, list[Sample]]:
        """For each env, every agent at its best settings, best first; on fresh seeds if swept."""
        leaders = {}
        for env, agents in rankings(self.samples).items():
            best = (self.retests.get(group[0].setup, group[0]) for group in agents.values())
            leaders[env] = sorted((s for s in best if s.finished), key=lambda s: -s.mean_return)
        return {env: samples for env, samples in leaders.items() if samples}

    @cached_property
    def differences(self) -> list[Difference]:
        """Paired differences between every two agents on each env."""
        found = []
        for env, leaders in self.leaders.items():
            pairs = list(itertools.combinations(leaders, 2))
            found += [_difference(env, first, second, len(pairs)) for first, second in pairs]
        return found

    @cached_property
    def sweeps(self) -> list[Sweep]:
        """For each sweep, its best settings and their lead over the next best on fresh seeds."""
        found = []
        for env, agents in rankings(self.samples).items():
            for group in agents.values():
                retests = [self.retests[s.setup] for s in group[:2] if s.setup in self.retests]
                if len(retests) == 2 and all(sample.finished for sample in retests):
                    first, second = retests
                    found.append(Sweep(group[0], first, second, _difference(env, first, second, 1)))
        return found

    def to_json(self) -> str:
        """Export the rows and all the statistics.

        Returns:
            JSON text. No file is written.
        """
        return json.dumps(
            {
                "format": FORMAT,
                "version": FORMAT_VERSION,
                "title": self.plan.title,
                "versions": self.plan.versions,
                "failed": self.failed,
                "overall": self.overall,
                "scales": {env: scale._asdict() for env, scale in self.scales.items()},
                "unscaled": self.unscaled,
                "summary": self.summary,
                "differences": [asdict(gap) | {"clear": gap.clear} for gap in self.differences],
                "sweeps": [
                    {
                        "winner": sweep.winner.summary,
                        "fresh_seeds": sweep.retest.summary,
                        "lead": asdict(sweep.lead) | {"clear": sweep.lead.clear},
                    }
                    for sweep in self.sweeps
                ],
                "rows": self.rows,
                "retest_rows": self.retest_rows,
            }
        )

    def to_csv(self) -> str:
        """Export `rows`, for a spreadsheet.

        Returns:
            CSV text, with a header and a line for each run. No file is written.
        """
        lines: list[str] = []
        writer = csv.writer(SimpleNamespace(write=lines.append))
        writer.writerow(map(_as_cell, self.rows[0]))
        writer.writerows(map(_as_cell, row.values()) for row in self.rows)
        # Windows would make "\r\r\n" of the writer's ending; with another, "\r" goes unquoted.
        return "".join(line.removesuffix("\r\n") + "\n" for line in lines)

    def _rows(self, samples: Iterable[Sample]) -> list[dict[str, Any]]:
        names = list({name: None for setup in self.plan.setups for name in setup.settings})
        return [row for sample in samples for row in sample.rows(names)]


def read_results(
    store: Store,
    plan: StudyRecord,
    fill: Callable[[list[SetupRecord], list[int]], None] = lambda setups, seeds: None,
) -> Results:
    """What the store holds of `plan`. `fill` gets the chance to add runs before they are read."""

    def read(setups: list[SetupRecord], seeds: list[int]) -> list[Sample]:
        fill(setups, seeds)
        return [Sample(s, store.outcomes(s.key, seeds), plan.swept[s.agent.label]) for s in setups]

    samples = read(plan.setups, plan.seeds)
    ranked = rankings(samples)
    # The best of many settings owes part of its score to luck. Its rivals get the same fresh
    # seeds, so that differences stay paired.
    finalists = [
        sample.setup
        for agents in ranked.values()
        if any(len(group) > 1 for group in agents.values())
        for group in agents.values()
        for sample in group[:2]
    ]
    again = read(finalists, [seed + FRESH_SEED_OFFSET for seed in plan.seeds])
    retests = {sample.setup: sample for sample in again if sample.outcomes}
    examples = {}
    for env, agents in ranked.items():
        best = max((group[0] for group in agents.values()), key=lambda s: s.mean_return)
        examples[env] = best, store.example(best.setup.key)
    stored = sum(len(sample.outcomes) for sample in (*samples, *again))
    found = {env: find_scale(group, store) for env, group in samples_by_env(samples).items()}
    scales = {env: each for env, each in found.items() if isinstance(each, Scale)}
    unscaled = {env: each for env, each in found.items() if isinstance(each, str)}
    return Results(plan, samples, retests, examples, scales, unscaled, ran=0, reused=stored)


def _difference(env: str, first: Sample, second: Sample, tests: int) -> Difference:
    return paired_difference(env, (first.name, second.name), first.returns, second.returns, tests)


def _as_cell(value: object) -> object:
    """A leading apostrophe keeps a spreadsheet from running text as a formula."""
    is_formula = isinstance(value, str) and value.lstrip().startswith(("=", "+", "-", "@"))
    return f"'{value}" if is_formula else value
