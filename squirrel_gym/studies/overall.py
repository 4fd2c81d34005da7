"""Ranking agents across envs. docs/statistics.md says what counts, and why."""

import math
from collections.abc import Mapping
from typing import Any

from .bootstrap import stratified_iqm
from .samples import Sample
from .scales import Scale

_DIGITS_RANKED = 9


def overall_rows(
    entries: Mapping[str, Mapping[str, Sample]], scales: Mapping[str, Scale]
) -> list[dict[str, Any]]:
    """A row for each agent, best first. `entries` has its runs that count, by env."""
    if not scales:
        return []
    rows = sorted((_row(agent, samples, scales) for agent, samples in entries.items()), key=_merit)
    merits = [*map(_merit, rows)]
    for row, merit in zip(rows, merits, strict=True):
        row["rank"] = None if row["missing"] else merits.index(merit) + 1
    return rows


def _row(agent: str, samples: Mapping[str, Sample], scales: Mapping[str, Scale]) -> dict[str, Any]:
    present = {env: samples[env] for env in scales if env in samples}
    # Leaving a failed run out would reward failing on the hard seeds, and give its env less weight.
    scores = {
        env: [
            0.0 if run.failed else scales[env].score(run.facts["mean_return"])
            for run in sample.outcomes
        ]
        for env, sample in present.items()
        if sample.finished
    }
    means = {env: math.fsum(each) / len(each) for env, each in scores.items()}
    missing = [env for env in scales if env not in scores]
    iqm = None if missing else stratified_iqm(scores.values())
    interval = iqm.interval if iqm else None
    finished = sum(len(sample.finished) for sample in present.values())
    return {
        "rank": None,
        "agent": agent,
        "iqm_score": iqm and iqm.value,
        "iqm_interval": interval and (interval[0], min(interval[1], 1.0)),
        "mean_score": None if missing else math.fsum(means.values()) / len(means),
        "runs": finished,
        "failed": sum(len(sample.outcomes) for sample in present.values()) - finished,
        "missing": missing,
        "scores": {env: means.get(env) for env in scales},
        "regrets": {
            env: present[env].summary["regret"] if env in means else None for env in scales
        },
    }


def _merit(row: dict[str, Any]) -> tuple[float, ...]:
    if row["missing"]:
        return (math.inf,)
    return tuple(-round(row[name], _DIGITS_RANKED) for name in ("iqm_score", "mean_score"))


def ranking_table(rows: list[dict[str, Any]]) -> list[list[str]]:
    """The headings, and then each row as text."""
    table = [["Agent", "Rank", "Interquartile mean", "95% interval", "Mean", "Failed"]]
    for row in rows:
        ends = ", ".join(map(score_text, row["iqm_interval"] or ()))
        cells = row["rank"] or "-", score_text(row["iqm_score"]), f"[{ends}]" if ends else "-"
        table.append([row["agent"], *map(str, cells), score_text(row["mean_score"])])
        table[-1].append(str(row["failed"]))
    return table if any(row["failed"] for row in rows) else [line[:-1] for line in table]


def score_text(score: float | None) -> str:
    return "-" if score is None else f"{score:z.3f}"
