"""A study's findings as sentences and table cells, for the terminal and the page alike."""

import math
from collections import Counter
from collections.abc import Iterator
from typing import Any

from ..numerals import number, share, with_interval
from ..studies.results import Results, samples_by_env
from ..studies.samples import Sample
from ..studies.statistics import MIN_SEEDS, Difference, Interval

HEADINGS = {
    "agent": "Agent",
    "return": "Return [95% interval]",
    "iqm": "Interquartile mean",
    "success": "Success",
    "ceiling": "Ceiling",
    "gap": "Gap",
    "steps": "Steps to 95%",
    "regret": "Regret",
    "failed": "Failed",
}


def cells(sample: Sample) -> dict[str, str]:
    summary = sample.summary
    return {
        "agent": sample.name,
        "return": _estimate(summary["mean_return"], summary["mean_interval"], summary["runs"]),
        "iqm": with_interval(summary["iqm_return"], summary["iqm_interval"]),
        "success": share(summary["success_rate"]),
        "ceiling": number(summary["ceiling"]),
        "gap": number(summary["gap"]),
        "steps": _steps(summary),
        "regret": number(summary["regret"]),
        "failed": str(summary["failed"]),
    }


def difference_cell(difference: Difference) -> str:
    return _estimate(difference.mean, difference.interval, difference.seeds)


def _estimate(value: float | None, interval: Interval | None, seeds: int) -> str:
    """A mean with its interval or, if equal seeds leave it without one, with their number."""
    if interval is None and seeds > 1 and value is not None and math.isfinite(value):
        return f"{number(value)} (all {seeds:,} seeds)"
    return with_interval(value, interval)


def _steps(summary: dict[str, Any]) -> str:
    reached, runs = summary["reached_95"], summary["runs"]
    if reached is None:
        return "-"
    median = "not reached" if summary["steps_to_95"] is None else f"{summary['steps_to_95']:,}"
    return median if reached in (0, runs) else f"{median} ({reached}/{runs})"


def by_env(results: Results) -> dict[str, list[Sample]]:
    """Each env's setups, best first."""
    return samples_by_env(results.samples)


def verdict(difference: Difference) -> str:
    if difference.clear:
        return f"{difference.first if difference.mean > 0 else difference.second} is ahead"
    return "no clear difference" + (" (too few seeds)" if difference.seeds < MIN_SEEDS else "")


def conclusions(results: Results) -> dict[str, list[str]]:
    """A few sentences on each env."""
    found = {env: list(_on_agents(results, env)) for env in results.leaders}
    for sweep in results.sweeps:
        lead = sweep.lead
        outcome = "a clear lead" if lead.clear else verdict(lead)
        if lead.clear and lead.mean < 0:
            outcome = "the runner-up is in fact better"
        found[lead.env].append(
            f"{sweep.winner.name} won its sweep with {number(sweep.winner.mean_return)}. On fresh "
            f"seeds it scores {number(sweep.retest.mean_return)}, and its difference from the "
            f"runner-up ({sweep.runner_up.variant}) is {difference_cell(lead)}: {outcome}."
        )
    return found


def _on_agents(results: Results, env: str) -> Iterator[str]:
    best, *others = results.leaders[env]
    ceiling = best.summary["ceiling"]
    scale = "sampled" if ceiling is None else f"ceiling {number(ceiling)}"
    fresh = " on fresh seeds" if best.setup in results.retests else ""
    verb = "shares" if others and others[0].mean_return == best.mean_return else "has"
    lead = f"{verb} the highest mean return," if others else "has a mean return of"
    yield f"{best.name} {lead} {number(best.mean_return)}{fresh} ({scale})."
    against = [gap for gap in results.differences if (gap.env, gap.first) == (env, best.name)]
    if behind := [gap.second for gap in against if gap.clear and gap.mean > 0]:
        yield f"It is clearly ahead of {', '.join(behind)}."
    if level := [gap.second for gap in against if gap.second not in behind]:
        few = len(best.finished) < MIN_SEEDS
        why = f"; a verdict needs at least {MIN_SEEDS} seeds" if few else ""
        yield f"There is no clear difference from {', '.join(level)}{why}."


def failures(results: Results, most: int = 10) -> list[str]:
    causes = Counter((row["agent"], row["env"], row["error"]) for row in results.failed_rows)
    return [
        f"{n} of {agent} on {env}: {error}" for (agent, env, error), n in causes.most_common(most)
    ]
