"""The ranking across envs as tables and sentences, for the terminal and the page alike."""

from collections.abc import Callable
from typing import Any, NamedTuple

from ..numerals import number
from ..studies.bootstrap import MIN_SEEDS_FOR_INTERVAL
from ..studies.overall import ranking_table, score_text
from ..studies.results import Results

MOST_ENVS_SIDE_BY_SIDE = 12


class Grid(NamedTuple):
    title: str
    headings: list[str]
    rows: list[list[str]]


def ranking(results: Results) -> Grid:
    headings, *rows = ranking_table(results.overall)
    return Grid(results.overall_title, headings, rows)


def side_by_side(results: Results) -> list[Grid]:
    """Every agent's score and regret on each env, with the envs side by side."""
    envs = list(results.scales)[:MOST_ENVS_SIDE_BY_SIDE]
    part = f" (the first {len(envs)} envs)" * (len(envs) < len(results.scales))

    def grid(title: str, key: str, as_text: Callable[[Any], str]) -> Grid:
        rows = [[row["agent"], *(as_text(row[key][e]) for e in envs)] for row in results.overall]
        return Grid(title + part, ["Agent", *envs], rows)

    return [
        grid("Mean score on each env", "scores", score_text),
        grid("Mean regret over all of training", "regrets", number),
    ]


def caveats(results: Results) -> list[str]:
    """What the ranking leaves out or fills in."""
    found = [f"{env} is left out, as {why}." for env, why in results.unscaled.items()]
    for row in results.overall:
        if row["missing"]:
            envs = "; ".join(row["missing"])
            found.append(f"{row['agent']} has no rank, as it has no finished run on {envs}.")
        elif row["failed"]:
            found.append(f"Each failed run of {row['agent']} scores 0.")
    if results.retests:
        found.append("After a sweep, each agent's best settings on that env count, on fresh seeds.")
    if len(results.plan.seeds) < MIN_SEEDS_FOR_INTERVAL:
        found.append(f"An interval needs at least {MIN_SEEDS_FOR_INTERVAL} seeds.")
    elif any(row["rank"] and not row["iqm_interval"] for row in results.overall):
        found.append("Seeds that agree give no interval, though other seeds may differ.")
    return found
