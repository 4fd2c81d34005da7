"""`watch` and `play`."""

import os
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click
from click.core import ParameterSource

from . import options
from .env_options import EnvOptions, env_options

if TYPE_CHECKING:
    from ..mdp.problem import Problem
    from ..training.runs import Run

_FRAMES = {"render_mode": "rgb_array"}


@click.command()
@click.argument("source", metavar="[RUN_OR_AGENT]", default="q-learning")
@click.argument("env", required=False)
@click.option("--env", "env_option", metavar="ENV", help="The same as the argument ENV.")
@options.settings
@env_options
@options.episodes
@options.seed
@click.option(
    "--rollouts", type=click.IntRange(0), default=5, help="Episodes to show; 0 for no end."
)
@click.option("--speed", type=click.FloatRange(0.25, 64), default=3.0, help="Steps a second.")
@click.option("--overlay", is_flag=True, help="Start with the policy's arrows and values shown.")
@options.picture("--gif", ".gif", "Record; needs no display.")
def watch(
    source: str,
    env: str | None,
    env_option: str | None,
    settings: dict[str, Any],
    making: EnvOptions,
    episodes: int,
    seed: int,
    gif: str | None,
    **how: Any,
) -> None:
    """Watch a saved run (run.npz, or its folder), or an agent trained on the spot."""
    from ..mdp.problem import Problem
    from ..training.runs import load
    from ..training.train import train
    from ..viewer.watching import MOST_GIF_STEPS, Playback

    if gif:
        os.environ.setdefault("SDL_VIDEODRIVER", "dummy")  # or Gymnasium's envs look for a display
    env, making = env or env_option, replace(making, args=making.args | _FRAMES)
    saved = Path(source) / "run.npz" if Path(source).is_dir() else Path(source)
    is_saved = (saved.is_file() and saved.suffix != ".py") or source.endswith(".npz")
    if is_saved:
        given = click.get_current_context().get_parameter_source("episodes")
        if settings or given is not ParameterSource.DEFAULT:
            raise click.UsageError(
                "--set and --episodes are for training; --rollouts limits the show"
            )
        run = load(saved)
        problem = _stage_for(run, env, making)
    else:
        problem = Problem(making.request(env).make())
        run = train(source, problem, episodes=episodes, seed=seed, settings=settings)

    playback = Playback(problem, run.policy, run.q, seed=seed, **how)
    if gif:
        playback.to_gif(gif)
        click.echo(
            f"Wrote {gif}" + ("" if playback.finished else f", up to {MOST_GIF_STEPS} steps")
        )
    else:
        playback.in_window(f"{run.agent} on {problem.name}")
    _print_returns(playback.returns)


def _stage_for(run: "Run", env: str | None, making: EnvOptions) -> "Problem":
    """The env that was asked for, or else the run's own."""
    from ..mdp.problem import Problem
    from ..training.same_env import check_given
    from ..training.saved_options import are_whole

    if env or making.maze:
        if not making.reset_options and are_whole(run.reset_options):
            making = replace(making, reset_options=run.reset_options)
        problem = Problem(making.request(env).make())
        check_given(run, problem, any_step_limit=making.step_limit is not None)
        return problem
    limit = {} if making.step_limit is None else {"max_episode_steps": making.step_limit}
    try:
        remade = run.make_env(**making.args | limit)
    except ValueError as error:
        raise ValueError(f"{error}; say where to play it with --env") from error
    return Problem(replace(making.request(None), env=remade).make())


@click.command()
@click.argument("env", required=False)
@env_options
@click.option("--seed", type=click.IntRange(0), help="The random seed.  [default: a new one]")
def play(
    env: str | None,
    making: EnvOptions,
    seed: int | None,
) -> None:
    """Play ENV with the arrow keys, against the ceiling."""
    import secrets

    from ..mdp.making import as_problem
    from ..viewer.playing import Game

    request = replace(making, args=making.args | _FRAMES).request(env)
    source = request.source()
    problem = as_problem(source, request.reset_options)
    tabulated = request.tabulated(source, request.reveal) if request.tabulates else None
    game = Game(problem, secrets.randbits(32) if seed is None else seed, tabulated)
    game.in_window()
    _print_returns(game.returns)


def _print_returns(returns: list[float]) -> None:
    if returns:
        click.echo(f"Returns: {', '.join(f'{value:g}' for value in returns)}")
