"""Options that several commands share."""

import ast
import contextlib
import json
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

import click

Command = TypeVar("Command", bound=Callable[..., Any])

_WORDS = {"true": True, "false": False, "none": None, "null": None}


def parse_value(text: str) -> Any:
    """A number, true, false, none, a list or a dict; anything else stays text."""
    for parse in (int, float, lambda word: _WORDS[word.lower()]):
        with contextlib.suppress(ValueError, KeyError):
            return parse(text)
    for parse_literal in (json.loads, ast.literal_eval) if text.startswith(tuple("[{(\"'")) else ():
        with contextlib.suppress(ValueError, SyntaxError):
            return parse_literal(text)
    return text


def _pairs(context: click.Context, option: click.Parameter, texts: tuple[str, ...]) -> Any:
    pairs = {}
    for text in texts:
        key, equals, value = (part.strip() for part in text.partition("="))
        if not key or not equals:
            raise click.BadParameter(f"expected KEY=VALUE, not {text!r}")
        if key in pairs:
            raise click.BadParameter(f"{key} is given twice; for a sweep, write {key}=[A,B]")
        pairs[key] = parse_value(value)
    return pairs


def together(*options: Any) -> Callable[[Command], Command]:
    def decorate(command: Command) -> Command:
        for option in reversed(options):
            command = option(command)
        return command

    return decorate


def pair_option(flag: str, name: str, help: str) -> Callable[[Command], Command]:
    return click.option(flag, name, multiple=True, metavar="KEY=VALUE", callback=_pairs, help=help)


settings = together(pair_option("--set", "settings", "A setting of the agent; repeatable."))
episodes = together(click.option("--episodes", default=10_000, help="Episodes of training."))
total_steps = together(
    click.option("--total-steps", type=int, help="Steps of training, in place of episodes.")
)
seed = together(click.option("--seed", default=0, help="The random seed."))
as_json = together(
    click.option("--json", "as_json", is_flag=True, help="Print JSON, and only that.")
)
workers = together(
    click.option(
        "--workers",
        type=int,
        help="Processes to use.  [default: one per core, or none for a small study]",
    ),
    click.option("--scheduler", metavar="ADDRESS", help="Run on this Dask cluster instead."),
)


def budget(default_episodes: int = 10_000) -> Callable[[Command], Command]:
    """--episodes and --total-steps. Each is None unless given, so that both can be refused."""
    help = f"Episodes of training.  [default: {default_episodes}]"
    return together(click.option("--episodes", type=int, help=help), total_steps)


def engine(default: str | None) -> Callable[[Command], Command]:
    engines = click.Choice(["auto", "compiled", "stepwise"])
    help = "Insist on one engine." + ("" if default else "  [default: the file's]")
    return click.option("--engine", type=engines, default=default, help=help)


def out(help: str, required: bool = False) -> Callable[[Command], Command]:
    folder = click.Path(file_okay=False, writable=True, path_type=Path)
    return click.option("--out", type=folder, metavar="FOLDER", required=required, help=help)


def picture(flag: str, suffix: str, help: str) -> Callable[[Command], Command]:
    """A file of one format, which is never written under the name of another."""

    def check(context: click.Context, option: click.Parameter, name: str | None) -> str | None:
        if name and Path(name).suffix.lower() not in ("", suffix):
            cure = Path(name).with_suffix(suffix)
            raise click.BadParameter(f"it writes only {suffix[1:].upper()}, so name it {cure}")
        return name

    file = click.Path(dir_okay=False)
    return click.option(flag, type=file, metavar=f"FILE{suffix}", callback=check, help=help)
