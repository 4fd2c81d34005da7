"""`train` and `solve`."""

from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from . import options
from .printing import print_facts, print_json, results_alone

if TYPE_CHECKING:
    from ..mdp.evaluation import Score

_WIDEST_MAP_PRINTED = 40


@click.command()
@click.argument("agent")
@click.argument("env", required=False)
@options.settings
@options.env
@options.episodes
@options.seed
@options.engine("auto")
@options.out("Save run.npz and plots here.")
@options.as_json
def train(
    agent: str,
    env: str | None,
    settings: dict[str, Any],
    env_args: dict[str, Any],
    maze: Path | None,
    step_limit: int | None,
    episodes: int,
    seed: int,
    engine: str,
    out: Path | None,
    as_json: bool,
) -> None:
    """Train AGENT on ENV, and score its greedy policy."""
    from ..mdp.evaluation import evaluate
    from ..plugins.contract import complete_settings
    from ..plugins.discovery import find_agent
    from ..training import runs
    from ..training import train as training
    from ..training.checkpoints import DEFAULT_CHECKPOINTS

    with results_alone(as_json):
        complete_settings(find_agent(agent), settings)  # fail before a folder is made
        problem = options.open_problem(env, env_args, maze, step_limit)
        if out:
            out.mkdir(parents=True, exist_ok=True)  # better to fail before training than after
        run = training.train(
            agent,
            problem,
            episodes=episodes,
            seed=seed,
            engine=engine,
            checkpoints=DEFAULT_CHECKPOINTS if out else 0,
            settings=settings,
        )
        score = evaluate(run.policy, problem, seed=seed)
        if out:
            from ..reports.folder import write_run

            for kept in write_run(run, problem, out):
                click.echo(f"Note: an earlier file is kept as {kept}", err=True)
    if as_json:
        facts = {name: getattr(run, name) for name in ("seed", "episodes", "steps", "engine")}
        names = {"agent": run.agent, "env": problem.name, "settings": runs.as_json(run.settings)}
        print_json(names | facts | asdict(score) | {"notes": run.notes})
        return
    click.secho(f"{run.agent} on {problem.name}, seed {run.seed}", bold=True)
    in_notes = any(note.endswith(str(run.why_stepwise)) for note in run.notes)
    because = f", as {run.why_stepwise}" if run.why_stepwise and not in_notes else ""
    trained = f"{run.episodes:,} episodes, {run.steps:,} steps ({run.engine}{because})"
    saved = {"saved": str(out / "run.npz")} if out else {}
    print_facts({"trained": trained, **_score_facts(score), **saved})


@click.command()
@click.argument("env", required=False)
@options.env
@click.option("--gamma", default=0.99, help="The discount.")
@options.picture("--plot", ".png", "Draw the policy.")
@options.as_json
def solve(
    env: str | None,
    env_args: dict[str, Any],
    maze: Path | None,
    step_limit: int | None,
    gamma: float,
    plot: str | None,
    as_json: bool,
) -> None:
    """Find the optimum of ENV, and audit what its rewards really ask for."""
    from ..envs.grids import grid_of
    from ..mdp import solving
    from ..mdp.evaluation import evaluate
    from ..reports import audit

    with results_alone(as_json):
        problem = options.open_problem(env, env_args, maze, step_limit)
        best = solving.solve(problem, gamma)
        score, findings = evaluate(best.policy, problem), audit.findings(problem, best)
    start_value = float(problem.start @ best.values)
    if plot:
        from ..files import write_atomically
        from ..reports.figures import as_png
        from ..reports.policy_plots import draw_policy
        from ..reports.sources import Learned

        optimum = Learned("the optimum", best.policy, best.q, gamma, problem)
        write_atomically(plot, as_png(draw_policy(optimum)))
    if as_json:
        facts = {"env": problem.name, "gamma": gamma, "start_value": start_value}
        arrays = {"policy": best.policy.tolist(), "values": best.values.tolist()}
        print_json(
            facts | {"residual": best.residual} | asdict(score) | {"findings": findings} | arrays
        )
        return
    click.secho(f"The optimum of {problem.name} for gamma {gamma:g}", bold=True)
    value = f"{start_value:.9g} (residual {best.residual:.1e})"
    print_facts({"start value": value, **_score_facts(score)})
    if (grid := grid_of(problem)) and max(grid.shape) > _WIDEST_MAP_PRINTED:
        click.echo("\nThe map is too large to print; --plot FILE draws it.")
    elif grid:
        for layer in audit.layers_on_route(grid, problem, best.policy):
            click.echo(f"\n{grid.layer_name(layer) or 'policy'}")
            click.echo(audit.policy_text(grid, best.policy, layer))
    for finding in findings:
        click.secho(f"\n{finding}", fg="yellow")


def _score_facts(score: "Score") -> dict[str, str]:
    from ..reports.numbers import number, share, with_interval

    kind = "exact" if score.exact else f"sampled, as {score.why_sampled}"
    return {
        "return": f"{with_interval(score.mean_return, score.interval)} ({kind})",
        "ceiling": number(score.ceiling),
        "success": share(score.success_rate),
        "length": f"{number(score.mean_length)} steps, within a limit of {score.step_limit:,}",
    }
