"""How results show themselves: a few lines at the prompt, and a table in a notebook."""

import base64
import sys
from collections.abc import Iterable, Sequence
from html import escape
from typing import Any, NamedTuple

import gymnasium as gym


class Overview(NamedTuple):
    title: str
    facts: dict[str, str]
    #: A table: its headings, then the first of its `n_rows` rows.
    table: Sequence[Sequence[str]] = ()
    n_rows: int = 0
    #: A table with a title of its own, which is shown first.
    lead: "Overview | None" = None

    @property
    def remark(self) -> str:
        left_out = self.n_rows - len(self.table) + 1
        return f"and {left_out:,} more" if self.table and left_out > 0 else ""


class Shown:
    """A dataclass that derives from this must say `repr=False`."""

    def _overview(self) -> Overview:
        raise NotImplementedError

    def _picture(self) -> bytes | None:
        """A PNG for notebooks."""
        return None

    def __repr__(self) -> str:
        overview = self._overview()
        lines = [*aligned(list(overview.facts.items())), *aligned(overview.table), overview.remark]
        if lead := overview.lead:
            lines = [lead.title, *aligned(lead.table), lead.remark, "By env", *lines]
        return "\n  ".join([overview.title, *filter(None, lines)])

    def _repr_html_(self) -> str:
        overview = self._overview()
        facts = "".join(_row(fact, ("th", "td")) for fact in overview.facts.items())
        tables = "".join(f"<table>{each}</table>" for each in (facts, _rows(overview)) if each)
        if lead := overview.lead:
            first = f"<p>{escape(lead.title)}</p><table>{_rows(lead)}</table>{lead.remark}"
            tables = f"{first}<p>By env</p>{tables}"
        if picture := self._picture():
            tables += f'<img src="data:image/png;base64,{base64.b64encode(picture).decode()}">'
        # These classes keep a notebook from reading a user's dollar signs as mathematics.
        return (
            f'<div class="tex2jax_ignore mathjax_ignore"><b>{escape(overview.title)}</b>'
            f"{tables}{overview.remark}</div>"
        )


class ShownEnv(Shown):
    """At the prompt it takes one line, since each wrapper puts its own name around that."""

    def __repr__(self) -> str:
        overview = self._overview()
        facts = "; ".join(f"{name} {value}" for name, value in overview.facts.items())
        return f"<{overview.title}: {facts}>"

    __str__ = __repr__


def show_through_wrappers() -> None:
    """`gym.make` puts a TimeLimit around an env, which would hide its picture from a notebook."""
    shell = getattr(sys.modules.get("IPython"), "get_ipython", lambda: None)()
    if shell is not None:
        shell.display_formatter.formatters["text/html"].for_type(gym.wrappers.TimeLimit, _as_html)


def _as_html(timer: Any) -> str | None:
    if not isinstance(timer.env, ShownEnv):
        return None
    return (
        f"{timer.env._repr_html_()}<p>Episodes stop after {timer._max_episode_steps:,} steps.</p>"
    )


def aligned(rows: Sequence[Sequence[str]]) -> list[str]:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return ["  ".join(map(str.ljust, row, widths)).rstrip() for row in rows]


def _rows(overview: Overview) -> str:
    rows = enumerate(overview.table)
    return "".join(_row(row, ["td" if number else "th"] * len(row)) for number, row in rows)


def _row(cells: Iterable[str], tags: Iterable[str]) -> str:
    pairs = zip(tags, map(escape, cells), strict=True)
    return f"<tr>{''.join(_cell(tag, text) for tag, text in pairs)}</tr>"


def _cell(tag: str, text: str) -> str:
    return f'<{tag} style="text-align: left">{text}</{tag}>'
