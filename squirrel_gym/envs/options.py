"""The arguments that every id takes."""

import inspect
from collections.abc import Mapping
from typing import Any

from ..files import FilePath
from ..maze import maps
from ..maze.layout import parse_maze, read_maze
from ..maze.patrols import read_patrols
from ..maze.rules import Dynamics, Rules, read_rewards
from ..maze.text import Maze
from ..validation import check_names
from .registration import CUSTOM_ID


def build_dynamics(fixed_map: str | None, options: Mapping[str, Any]) -> Dynamics:
    """Apply a user's `options` to an id's map, or to their own if `fixed_map` is None."""
    check_names("env argument", options, inspect.signature(_dynamics).parameters)
    if fixed_map is None:
        return _dynamics(**options)
    for name in ("maze", "maze_file", "tiles", "patrols"):
        if options.get(name) is not None:
            raise ValueError(
                f"this id has a fixed map and a step limit to suit it; pass {name} to {CUSTOM_ID}"
            )
    return _dynamics(**{**options, "maze": fixed_map})


def _dynamics(
    *,
    slip: float = 0.0,
    slip_to: str = "any",
    regrow_acorns: bool = False,
    hunters_end_episode: bool = True,
    rewards: Mapping[str, float] | None = None,
    maze: Maze | None = None,
    maze_file: FilePath | None = None,
    tiles: Mapping[str, Any] | None = None,
    patrols: Any = None,
) -> Dynamics:
    changed = read_rewards({} if rewards is None else rewards)
    rules = Rules(slip, slip_to, regrow_acorns, hunters_end_episode, changed)
    if maze_file is None:
        text = maps.SMALL if maze is None else maze
        layout = parse_maze(text, regrow_acorns=regrow_acorns, tiles=tiles)
    elif maze is None:
        layout = read_maze(maze_file, regrow_acorns=regrow_acorns, tiles=tiles)
    else:
        raise ValueError("pass maze or maze_file, not both")
    routes = read_patrols(patrols, layout, 0 if regrow_acorns else len(layout.acorns))
    return Dynamics(layout, rules, routes)
