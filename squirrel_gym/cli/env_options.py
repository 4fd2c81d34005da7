"""The options that say how to make an env."""

import functools
from collections.abc import Callable
from dataclasses import dataclass, fields
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from ..envs.registration import CUSTOM_ID
from .options import pair_option, together

if TYPE_CHECKING:
    from ..mdp.request import EnvRequest

DEFAULT_ENV = "SquirrelMaze-stoch-v0"

arguments = together(pair_option("--env-arg", "args", "An argument of the env; repeatable."))
step_limit = together(
    click.option("--step-limit", type=int, help="Most steps in an episode.  [default: the env's]")
)
reset_options = together(
    pair_option("--reset-option", "reset_options", "An option of every reset; repeatable.")
)
ignore = together(
    click.option(
        "--ignore",
        multiple=True,
        metavar="NAME",
        help="Tabulate, and leave this attribute out of the state; repeatable.",
    )
)
_all = together(
    arguments,
    click.option(
        "--maze", type=click.Path(path_type=Path), metavar="FILE", help="A maze of your own."
    ),
    step_limit,
    reset_options,
    click.option("--tabulate", is_flag=True, help="Work out the env's table from its code."),
    click.option("--reveal", is_flag=True, help="Tabulate, and show what the observation hides."),
    ignore,
)


@dataclass(frozen=True)
class EnvOptions:
    args: dict[str, Any]
    maze: Path | None
    step_limit: int | None
    reset_options: dict[str, Any]
    tabulate: bool
    reveal: bool
    ignore: tuple[str, ...]

    def entry(self, env: str | None) -> dict[str, Any]:
        """The env as an entry of a study, without the keys that were left at their defaults."""
        entry = {"id": env or (CUSTOM_ID if self.maze else DEFAULT_ENV), **vars(self)}
        if maze := entry.pop("maze"):
            entry["args"] = {**self.args, "maze_file": str(maze)}
        return {key: value for key, value in entry.items() if value or type(value) is int}

    def request(self, env: str | None) -> "EnvRequest":
        from ..mdp.request import EnvRequest

        entry = self.entry(env)
        return EnvRequest(entry.pop("id"), **entry)


def env_options(command: Callable[..., Any]) -> Callable[..., Any]:
    """Give the command these options, and their values as one parameter, `making`."""

    @functools.wraps(command)
    def gather(**given: Any) -> Any:
        making = EnvOptions(*(given.pop(each.name) for each in fields(EnvOptions)))
        return command(making=making, **given)

    return _all(gather)
