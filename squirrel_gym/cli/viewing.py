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
    from ..mdp.trust import Env
    from ..training.runs import Run

_FRAMES = {"render_mode": "rgb_array"}


@click.command()
@click.argument("source", metavar="[RUN_OR_AGENT]", required=False)
@click.argument("env", required=False)
@click.option("--env", "env_option", metavar="ENV", help="The same as the argument ENV.")
@click.option(
    "--q",
    "q_file",
    type=click.Path(dir_okay=False),
    metavar="FILE",
    help="Watch the greedy policy of this Q-table (.npy or CSV), and name only ENV.",
)
@click.option("--gamma", default=0.99, help="The discount, for `watch optimal`.")
@click.option("--learning", is_flag=True, help="Show arrows and values forming during training.")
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
    source: str | None,
    env: str | None,
    env_option: str | None,
    q_file: str | None,
    gamma: float,
    learning: bool,
    settings: dict[str, Any],
    making: EnvOptions,
    episodes: int,
    seed: int,
    gif: str | None,
    **how: Any,
) -> None:
    """Watch a saved run (run.npz, or its folder), `optimal`, a Q-table, or an agent that is
    trained on the spot (q-learning by default)."""
    from ..files import write_atomically
    from ..render.window import start_display
    from ..viewer.watching import playback_of

    if q_file and source and (env or env_option):
        raise click.UsageError("--q takes the place of a run or an agent, so name only ENV")
    source, env = (None, source or env_option) if q_file else (source, env or env_option)
    if _was_given("gamma") and source != "optimal":
        raise click.UsageError("--gamma is for `watch optimal`; for an agent, use --set gamma=G")
    saved = _saved_run(source)
    is_agent = not (q_file or saved or source == "optimal")
    if not is_agent and (settings or learning or _was_given("episodes")):
        raise click.UsageError(
            "--set, --episodes and --learning are for training; --rollouts limits the show"
        )
    if gif:
        os.environ.setdefault("SDL_VIDEODRIVER", "dummy")  # or Gymnasium's envs look for a display

    policy, made = _policy_and_env(source, saved, q_file, gamma, env, making)
    if not gif:
        start_display()  # to fail before any training
    training = learning, episodes if is_agent else None, settings
    playback = playback_of(policy, made, seed, *training, **how)
    if gif:
        write_atomically(gif, playback.to_gif())
        cut = "" if playback.finished else f", up to {playback.most_gif_steps} steps"
        click.echo(f"Wrote {gif}{cut}")
    else:
        playback.in_window()
    _print_returns(playback.walk.returns)


def _was_given(option: str) -> bool:
    return click.get_current_context().get_parameter_source(option) is not ParameterSource.DEFAULT


def _saved_run(source: str | None) -> Path | None:
    if source is None:
        return None
    path = Path(source) / "run.npz" if Path(source).is_dir() else Path(source)
    if path.suffix.lower() in (".npy", ".csv", ".pkl"):
        raise click.UsageError(f"to watch a Q-table, write --q {source}")
    return path if (path.is_file() and path.suffix != ".py") or source.endswith(".npz") else None


def _policy_and_env(
    source: str | None,
    saved: Path | None,
    q_file: str | None,
    gamma: float,
    env: str | None,
    making: EnvOptions,
) -> tuple[Any, "Env"]:
    """An agent stays a name, to be trained later."""
    from ..mdp.greedy import greedy_policy
    from ..reports.optimum import find_optimum
    from ..training.runs import load
    from ..viewer.q_files import load_q

    if saved:
        run = load(saved)
        return run, _env_for(run, env, making)
    if source == "optimal":
        plain = replace(making, reset_options={}, tabulate=False, reveal=False, ignore=())
        optimum = find_optimum(replace(making.request(env), env=_make(env, plain)), gamma)
        if optimum.hidden:
            click.echo(f"Note: {optimum.hidden}", err=True)
        return optimum.solution, (optimum.original or optimum.problem).env
    made = _make(env, making)
    if q_file:
        return greedy_policy(load_q(q_file, made)), made
    return source or "q-learning", made


def _make(env: str | None, making: EnvOptions) -> "Env":
    from ..viewer.camera import made_to_draw

    return made_to_draw(lambda mode: replace(making, args=making.args | mode).request(env).make())


def _env_for(run: "Run", env: str | None, making: EnvOptions) -> "Env":
    """The env that was asked for, or else the run's own."""
    from ..mdp.problem import Problem
    from ..training.same_env import check_given
    from ..training.saved_options import are_whole

    if env or making.maze:
        if not making.reset_options and are_whole(run.reset_options):
            making = replace(making, reset_options=run.reset_options)
        made = _make(env, making)
        check_given(run, Problem(made), any_step_limit=making.step_limit is not None)
        return made
    limit = {} if making.step_limit is None else {"max_episode_steps": making.step_limit}
    try:
        remade = run.make_env(**making.args | _FRAMES | limit)
    except ValueError as error:
        raise ValueError(f"{error}; say where to play it with --env") from error
    return replace(making.request(None), env=remade).make()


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
