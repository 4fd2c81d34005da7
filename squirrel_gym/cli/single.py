"""`train` and `solve`."""

from dataclasses import asdict, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from . import options
from .env_options import EnvOptions, env_options
from .printing import print_facts, print_json, print_sampling_hint, results_alone

if TYPE_CHECKING:
    from ..reports.optimum import Optimum

_WIDEST_MAP_PRINTED = 40
_SHORT_OF_THE_CEILING = (
    "\nThis optimum discounts, and does not count its steps. "
    "The one from sg.solve(env, 1, horizon={}) earns the ceiling."
)


@click.command()
@click.argument("agent")
@click.argument("env", required=False)
@options.settings
@env_options
@options.budget()
@options.seed
@options.engine("auto")
@options.out("Save run.npz and plots here.")
@options.as_json
def train(
    agent: str,
    env: str | None,
    settings: dict[str, Any],
    making: EnvOptions,
    episodes: int | None,
    total_steps: int | None,
    seed: int,
    engine: str,
    out: Path | None,
    as_json: bool,
) -> None:
    """Train AGENT on ENV (an id or file.py:Class), and score its greedy policy."""
    from ..mdp.evaluation import evaluate
    from ..mdp.problem import Problem
    from ..numerals import number
    from ..plugins.budget import Budget
    from ..plugins.contract import complete_settings
    from ..plugins.discovery import find_agent
    from ..training import runs
    from ..training import train as training
    from ..training.checkpoints import DEFAULT_CHECKPOINTS

    with results_alone(as_json):
        # Both fail before a folder is made.
        Budget.of(episodes, total_steps)
        everything = complete_settings(find_agent(agent), settings)
        if "total_steps" in everything:  # or else train would take the option for that setting
            settings = settings | {"total_steps": everything["total_steps"]}
        problem = Problem(making.request(env).make())
        if out:
            out.mkdir(parents=True, exist_ok=True)  # better to fail before training than after
        run = training.train(
            agent,
            problem,
            episodes=episodes,
            total_steps=total_steps,
            seed=seed,
            engine=engine,
            checkpoints=DEFAULT_CHECKPOINTS if out else 0,
            settings=settings,
        )
        run = replace(run, reset_options=making.reset_options)  # a table has only their effect
        score = evaluate(run.policy, problem, seed=seed)
        if out:
            from ..reports.folder import write_run

            for kept in write_run(run, problem, out):
                click.echo(f"Note: an earlier file is kept as {kept}", err=True)
    regret = None if run.regret is None else float(run.regret[-1])
    if as_json:
        facts = {name: getattr(run, name) for name in ("seed", "episodes", "steps", "engine")}
        names = {"agent": run.agent, "env": problem.name, "settings": runs.as_json(run.settings)}
        print_json(names | facts | asdict(score) | {"regret": regret, "notes": run.notes})
        return
    click.secho(f"{run.agent} on {problem.name}, seed {run.seed}", bold=True)
    in_notes = any(note.endswith(str(run.why_stepwise)) for note in run.notes)
    because = f", as {run.why_stepwise}" if run.why_stepwise and not in_notes else ""
    trained = f"{run.episodes:,} episodes, {run.steps:,} steps ({run.engine}{because})"
    saved = {"saved": str(out / "run.npz")} if out else {}
    cost = {} if regret is None else {"regret": f"{number(regret)} over all of training"}
    print_facts({"trained": trained, **score.facts(), **cost, **saved})
    if not score.exact:
        print_sampling_hint()


@click.command()
@click.argument("env", required=False)
@env_options
@click.option("--gamma", default=0.99, help="The discount.")
@options.picture("--plot", ".png", "Draw the policy.")
@options.as_json
def solve(
    env: str | None,
    making: EnvOptions,
    gamma: float,
    plot: str | None,
    as_json: bool,
) -> None:
    """Find the optimum of ENV (an id or file.py:Class), and audit what its rewards ask for.

    An env with no table is tabulated, and whatever its observation hides is revealed.
    """
    from ..reports import audit
    from ..reports.optimum import find_optimum

    with results_alone(as_json):
        optimum = find_optimum(making.request(env), gamma)
        findings = audit.findings(optimum.problem, optimum.solution, optimum.original)
    if plot:
        _plot(optimum, plot)
    if as_json:
        print_json(optimum.to_facts(findings))
        return
    click.secho(f"The optimum of {optimum.name} for gamma {gamma:g}", bold=True)
    if optimum.hidden:
        click.secho(f"\nHidden state: {optimum.hidden}\n", fg="yellow", bold=True)
    value = f"{optimum.start_value:.9g} (residual {optimum.solution.residual:.1e})"
    print_facts({"start value": value, **optimum.score.facts()})
    if (score := optimum.score).ceiling and score.ceiling - score.mean_return > abs(
        score.ceiling
    ) / 100:
        click.echo(_SHORT_OF_THE_CEILING.format(score.step_limit))
    _print_maps(optimum)
    for finding in findings:
        click.secho(f"\n{finding}", fg="yellow")


def _plot(optimum: "Optimum", path: str) -> None:
    from ..files import write_atomically
    from ..reports.plots import policy_map
    from ..reports.showing import as_png, off_screen

    with off_screen():
        figure = policy_map(optimum.solution, optimum.original or optimum.problem)
    write_atomically(path, as_png(figure))


def _print_maps(optimum: "Optimum") -> None:
    from ..envs.grids import grid_of
    from ..reports.policy_text import policy_texts

    grid, policy = optimum.original and grid_of(optimum.original), optimum.solution.policy
    if grid and max(grid.shape) > _WIDEST_MAP_PRINTED:
        click.echo("\nThe map is too large to print; --plot FILE draws it.")
    elif grid:
        for text in policy_texts(grid, optimum.problem, policy):
            click.echo(f"\n{text}")
