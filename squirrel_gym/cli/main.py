"""The entry point. Commands import what they need when they run, so that --help is quick."""

import atexit
import gc
import io
import os
import sys
import warnings
from collections.abc import Sequence
from typing import Any

import click

from ..version import VERSION
from .agents import list_all
from .checks import check_agent, check_env
from .experiments import compare, leaderboard, report, study
from .generating import generate
from .single import solve, train
from .viewing import play, watch


class _CarriedError(Exception):
    """Takes its cause past click."""


class _Commands(click.Group):
    def invoke(self, ctx: click.Context) -> Any:
        from ..user_code.tracebacks import place_of

        # Raised by an agent or an env, these would pass for Ctrl-C, a closed pager and success.
        try:
            return super().invoke(ctx)
        except (EOFError, BrokenPipeError, SystemExit) as error:
            if isinstance(error, EOFError) or place_of(error):
                raise _CarriedError from error
            raise


@click.group(
    cls=_Commands, context_settings={"help_option_names": ["-h", "--help"], "show_default": True}
)
@click.version_option(VERSION, prog_name="squirrel-gym")
@click.option("--debug", is_flag=True, help="Show the traceback of an error.")
def cli(debug: bool) -> None:
    """Train, score, compare and watch tabular agents on squirrel mazes and other small envs."""


for command in (
    list_all,
    train,
    watch,
    play,
    solve,
    generate,
    compare,
    study,
    leaderboard,
    report,
    check_agent,
    check_env,
):
    cli.add_command(command)


def main(arguments: Sequence[str] | None = None) -> int:
    if arguments is None:
        arguments = sys.argv[1:]
        # Libraries make many objects that last, and searching those for garbage is a waste.
        gc.set_threshold(100_000)
        atexit.register(gc.freeze)
    os.environ.setdefault("PYGAME_HIDE_SUPPORT_PROMPT", "1")
    os.environ.setdefault("SDL_AUDIODRIVER", "dummy")  # Gymnasium's envs would open a sound card
    os.environ.setdefault("SDL_NO_SIGNAL_HANDLERS", "1")
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8")  # a pipe on Windows has no arrows otherwise
    try:
        with warnings.catch_warnings():
            warnings.showwarning = lambda message, *_: click.echo(f"Note: {message}", err=True)
            return int(
                cli.main(arguments or ["--help"], "squirrel-gym", standalone_mode=False) or 0
            )
    except click.Abort:
        click.echo("Stopped.", err=True)
        return 130
    except click.ClickException as error:
        click.echo(f"Error: {' '.join(error.format_message().split())}", err=True)
        return error.exit_code
    except Exception as error:
        if "--debug" in arguments:
            raise
        click.echo(f"Error: {_one_line(error)}", err=True)
        return 1


def _one_line(error: Exception) -> str:
    from ..user_code.tracebacks import describe, place_of

    if isinstance(error, _CarriedError) and error.__cause__:
        return describe(error.__cause__)
    if isinstance(error, OSError) and error.filename:
        return f"{error.filename}: {error.strerror}"
    if isinstance(error, LookupError | ArithmeticError) or place_of(error) or not str(error):
        return describe(error)
    return " ".join(str(error).split())
