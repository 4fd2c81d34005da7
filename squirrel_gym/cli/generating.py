"""`generate`."""

import io
import secrets
from typing import Any

import click

from ..envs.registration import CUSTOM_ID
from . import options

_FRESH_SEEDS = 10**6  # short enough to type again


@click.command()
@click.argument("rows", type=int)
@click.argument("cols", type=int)
@click.option("--seed", type=int, help="The random seed.  [default: a new one]")
@click.option("--wall-density", default=0.2, help="The share of cells that are walls.")
@click.option("--acorns", default=2, help="How many acorns.")
@click.option("--hunters", default=2, help="How many hunters.")
@options.picture("--plot", ".png", "Draw the maze instead.")
def generate(rows: int, cols: int, seed: int | None, plot: str | None, **wishes: Any) -> None:
    """Print a random maze of ROWS by COLS cells, in the form that --maze reads."""
    from ..maze.generator import generate_maze

    used_seed = secrets.randbelow(_FRESH_SEEDS) if seed is None else seed
    maze = generate_maze(rows, cols, seed=used_seed, **wishes)
    if seed is None:
        click.echo(f"Note: --seed {used_seed} gives this maze again", err=True)
    if plot:
        _draw(maze, plot)
        click.echo(f"Wrote {plot}")
    else:
        click.echo("\n".join(maze))


def _draw(maze: list[str], path: str) -> None:
    import gymnasium as gym
    import numpy as np
    from PIL import Image

    from ..files import write_atomically

    # Acorns that regrow look the same, and spare us a table for every set of eaten ones.
    with gym.make(CUSTOM_ID, maze=maze, regrow_acorns=True, render_mode="rgb_array") as env:
        env.reset(seed=0)
        frame = np.asarray(env.render())
    png = io.BytesIO()
    Image.fromarray(frame).save(png, "PNG")
    write_atomically(path, png.getvalue())
