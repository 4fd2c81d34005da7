"""A maze's rows as they are pasted from Python, JSON or a printed array.

Python's own parser would not do: it joins `"SF" "FG"`, as NumPy prints them, into one string.
"""

import json
import re
from typing import Any

from .errors import MazeError

_QUOTES = "\"'"


def _quoted(quotes: str) -> str:
    return rf"b?(?P<quote>[{quotes}])(?P<string>[^{quotes}\r\n]*)(?P=quote)"


QUOTED = re.compile(_quoted(_QUOTES))

_COMMENTS = r"(?:\s|#[^\r\n]*+)*+"
_ASSIGNMENT = r"""\w++\s*+(?::[^=\r\n]++)?=\s*+(?=[\[("'])"""
_OPENING = re.compile(rf"{_COMMENTS}(?:{_ASSIGNMENT}|(?=[\[(]))")
_UNQUOTED = (
    r"(?P<number>-?[0-9]+(?:\.[0-9]*)?)|(?P<open>[\[(])|(?P<close>[\])])|[\s,;]+|#[^\r\n]*"
    r"|(?P<other>.)"
)


def pasted_rows(text: str, characters: str = "") -> list[Any] | None:
    """The strings or lists in text such as `desc = ["SF", "FG"]`. None for any other text.

    `characters` are cells, so they open no list and no string.
    """
    opening = _OPENING.match(text)
    if not opening or text[opening.end()] in characters:
        return None
    quotes = "".join(quote for quote in _QUOTES if quote not in characters)
    if not quotes:
        return None
    tokens = re.compile(f"{_quoted(quotes)}|{_UNQUOTED}")
    lists: list[list[Any]] = [[]]
    for token in tokens.finditer(text, opening.end()):
        if token["quote"]:
            lists[-1].append(_unescaped(token) if characters else token["string"])
        elif token["number"] and len(lists) > 1:
            lists[-1].append(float(token[0]) if "." in token[0] else int(token[0][:20]))
        elif token["open"] and len(lists) < 3:
            lists.append([])
        elif token["close"] and len(lists) > 1:
            finished = lists.pop()
            lists[-1].append(finished)
        elif token.lastgroup:
            raise MazeError(
                f"{_place(token)}: unexpected {token[0]!r}; a list holds rows in quotes, "
                """as in ["S.", ".G"], or a list of letters for each row"""
            )
    if len(lists) > 1:
        raise MazeError("the list of rows is cut short: its closing bracket is missing")
    items = lists[0]
    return items[0] if len(items) == 1 and isinstance(items[0], list) else items


def _unescaped(token: re.Match[str]) -> str:
    """JSON escapes every tile that is not ASCII, and both it and Python double a backslash."""
    if "\\" not in token["string"]:
        return token["string"]
    try:
        return str(json.loads('"' + token["string"].replace('"', r"\"") + '"'))
    except ValueError:
        raise MazeError(f"{_place(token)}: in quotes, write a backslash twice") from None


def _place(token: re.Match[str]) -> str:
    lines = token.string[: token.start() + 1].splitlines()
    return f"line {len(lines)}, column {len(lines[-1])}"
