"""A maze's rows as they are pasted from Python, JSON or a printed array.

Python's own parser would not do: it joins `"SF" "FG"`, as NumPy prints them, into one string.
"""

import re
from typing import Any

from .errors import MazeError

QUOTED = re.compile(r"""b?(?P<quote>["'])(?P<string>[^"'\r\n]*)(?P=quote)""")

_COMMENTS = r"(?:\s|#[^\r\n]*+)*+"
_ASSIGNMENT = r"""\w++\s*+(?::[^=\r\n]++)?=\s*+(?=[\[("'])"""
_OPENING = re.compile(rf"{_COMMENTS}(?:{_ASSIGNMENT}|(?=[\[(]))")
_TOKEN = re.compile(
    rf"{QUOTED.pattern}|(?P<open>[\[(])|(?P<close>[\])])|[\s,;]+|#[^\r\n]*|(?P<other>.)"
)


def pasted_rows(text: str) -> list[Any] | None:
    """The strings or lists in text such as `desc = ["SF", "FG"]`. None for any other text."""
    if not (opening := _OPENING.match(text)):
        return None
    lists: list[list[Any]] = [[]]
    for token in _TOKEN.finditer(text, opening.end()):
        if token["quote"]:
            lists[-1].append(token["string"])
        elif token["open"] and len(lists) < 3:
            lists.append([])
        elif token["close"] and len(lists) > 1:
            finished = lists.pop()
            lists[-1].append(finished)
        elif token.lastgroup:
            lines = text[: token.end()].splitlines()
            raise MazeError(
                f"line {len(lines)}, column {len(lines[-1])}: unexpected {token[0]!r}; a list "
                """holds rows in quotes, as in ["S.", ".G"], or a list of letters for each row"""
            )
    if len(lists) > 1:
        raise MazeError("the list of rows is cut short: its closing bracket is missing")
    items = lists[0]
    return items[0] if len(items) == 1 and isinstance(items[0], list) else items
