"""`compare`, `study`, `leaderboard` and `report`."""

import re
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from ..envs.registration import CUSTOM_ID
from . import options
from .env_options import EnvOptions, env_options
from .printing import print_sampling_hint, print_table, results_alone

if TYPE_CHECKING:
    from ..studies.results import Results

_COLUMNS = ("agent", "return", "success", "ceiling", "steps", "regret")
_MOST_ROWS = 20
# Where a heading breaks: after a hyphen, a slash or a space, and between the words of an id.
_BREAKS = re.compile(r"(?<=[-/])(?!v\d)| |(?<=[a-z])(?=[A-Z])")


@click.command()
@click.option(
    "--agent", "agents", multiple=True, help="Repeatable.  [default: the four TD learners]"
)
@click.option(
    "--env", "envs", multiple=True, help="Repeatable.  [default: two mazes, FrozenLake-v1]"
)
@options.settings
@env_options
@options.budget()
@click.option("--seeds", default=10, help="Runs of each agent on each env.")
@options.engine("auto")
@options.workers
@options.out("Store results and write report.html here.")
@options.as_json
def compare(
    agents: tuple[str, ...],
    envs: tuple[str, ...],
    settings: dict[str, Any],
    making: EnvOptions,
    episodes: int | None,
    total_steps: int | None,
    seeds: int,
    **how: Any,
) -> int:
    """Compare agents across envs and seeds. --set alpha=[0.1,0.5] sweeps a setting."""
    from ..experiments import DEFAULT_AGENTS, DEFAULT_ENVS
    from ..plugins.budget import Budget
    from ..studies.records import budget_facts

    if making.maze and CUSTOM_ID not in envs:
        envs = (*envs, CUSTOM_ID)
    others = replace(making, maze=None)
    entries = [(making if env == CUSTOM_ID else others).entry(env) for env in envs or DEFAULT_ENVS]
    spec = {"agents": list(agents or DEFAULT_AGENTS), "envs": entries, "settings": settings}
    budget = budget_facts(Budget.of(episodes, total_steps))
    return _run({"title": "Comparison", **spec, "seeds": seeds, **budget}, **how)


@click.command()
@click.argument("file", type=click.Path(path_type=Path))
@options.total_steps
@options.engine(None)
@options.workers
@options.out("Store results and write report.html here. Running again resumes.", required=True)
@options.as_json
def study(file: Path, **how: Any) -> int:
    """Run the study that the TOML FILE describes."""
    return _run(file, **how)


@click.command()
@click.argument("agents", nargs=-1, metavar="[AGENT]...")
@options.pair_option("--set", "settings", "A setting of each AGENT; repeatable.")
@options.budget(500)
@click.option("--seeds", default=5, help="Runs of each agent on each env.")
@options.workers
@options.out("Store results and write report.html here. Running again resumes.")
@options.as_json
def leaderboard(
    agents: tuple[str, ...], settings: dict[str, Any], out: Path | None, as_json: bool, **how: Any
) -> int:
    """Rank each AGENT among the built-in ones, on mazes, lakes, RiverSwim and DeepSea."""
    from .. import leaderboards

    if settings and not agents:
        raise click.UsageError("--set needs an AGENT; the built-in ones keep their defaults")
    entries = [{"name": agent, "settings": settings} if settings else agent for agent in agents]
    with results_alone(as_json):
        results = leaderboards.leaderboard(entries, out=out, **how)
    _print(results, out, as_json, side_by_side=True)
    return _status(results)


@click.command()
@click.argument("folder", type=click.Path(path_type=Path))
@options.as_json
def report(folder: Path, as_json: bool) -> int:
    """Write the report and exports of the study stored in FOLDER again."""
    from .. import experiments

    results = experiments.report(folder)
    _print(results, folder, as_json)
    return int(bool(results.unwritten))


def _run(spec: Any, out: Path | None, as_json: bool, **how: Any) -> int:
    from .. import experiments

    with results_alone(as_json):
        results = experiments.study(spec, out, **how)
    _print(results, out, as_json)
    return _status(results)


def _status(results: "Results") -> int:
    return int(bool(results.failed or results.unwritten))


def _print(results: "Results", out: Path | None, as_json: bool, side_by_side: bool = False) -> None:
    from ..reports import standings, wording

    if as_json:
        click.echo(results.to_json())
        return
    if results.spans_envs:
        print_table(*standings.ranking(results))
        click.echo("".join(f"{sentence}\n" for sentence in standings.caveats(results)))
    if side_by_side:
        for title, headings, rows in standings.side_by_side(results):
            print_table(title, [_BREAKS.sub("\n", heading) for heading in headings], rows)
            click.echo()
    else:
        _print_each_env(results)
    if any(row["exact"] is False for row in results.rows):
        print_sampling_hint("--tabulate, or tabulate = true in a study's env")
    counts = f"{results.ran:,} new, {results.reused:,} reused, {results.failed:,} failed"
    page = out and out / "report.html"
    is_written = page and str(page) not in [error.filename for error in results.unwritten]
    click.echo(f"Runs: {counts}." + (f" Wrote {page}" if is_written else ""))
    for line in wording.failures(results):
        click.secho(f"  {line}", fg="red")


def _print_each_env(results: "Results") -> None:
    from ..reports import wording

    columns = _COLUMNS + ("failed",) * (results.failed > 0)
    conclusions = wording.conclusions(results)
    for env, samples in wording.by_env(results).items():
        rows = (wording.cells(sample) for sample in samples[:_MOST_ROWS])
        headings = [wording.HEADINGS[column] for column in columns]
        title = env + (f" (the best {_MOST_ROWS} of {len(samples)})" * (len(samples) > _MOST_ROWS))
        print_table(title, headings, ([row[column] for column in columns] for row in rows))
        click.echo("".join(f"{sentence}\n" for sentence in conclusions.get(env, [])))
