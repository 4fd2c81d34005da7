"""Tables and JSON on standard output."""

import json
import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, redirect_stdout
from typing import Any

import click

from ..display import aligned


def print_table(title: str, headings: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    """Numbers are never cut short: a table too wide for the terminal runs over instead."""
    from rich import box
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
    for number, heading in enumerate(headings):
        table.add_column(Text(heading), justify="right" if number else "left")
    for row in rows:
        table.add_row(*map(Text, row))
    click.secho(title, bold=True)
    Console(width=10_000).print(table)


def print_sampling_hint(how: str = "--tabulate") -> None:
    click.echo(f"For exact scores and compiled speed, try {how}.")


def print_facts(facts: dict[str, str]) -> None:
    for line in aligned(list(facts.items())):
        click.echo(f"  {line}")


def print_json(value: Any) -> None:
    click.echo(json.dumps(value))


@contextmanager
def results_alone(as_json: bool) -> Iterator[None]:
    """Keep whatever an agent prints out of the JSON."""
    with redirect_stdout(sys.stderr if as_json else sys.stdout):
        yield
