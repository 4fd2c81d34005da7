"""`load`, for saved runs and stored studies alike."""

from pathlib import Path
from typing import Any

from .files import FilePath
from .training import runs


def load(path: FilePath) -> Any:
    """Read a saved run or a stored study. Nothing that it names is imported or run.

    Args:
        path: A file from `Run.save`, the `--out` folder of `squirrel-gym train`, or the folder
            that `compare` or `study` was given as `out`.

    Returns:
        A `Run`, or the `Results` of the latest study in the folder.

    Example:
        >>> sg.train("q-learning", "SquirrelMaze-v0", episodes=100).save("run.npz")
        >>> run = sg.load("run.npz")
        >>> run.agent, run.env_id
        ('q-learning', 'SquirrelMaze-v0')
    """
    path = Path(path)
    if (path / "run.npz").is_file() and not (path / "study.sqlite").exists():
        return runs.load(path / "run.npz")
    if path.is_dir() or path.suffix == ".sqlite":
        from .experiments import load_study  # a run does without all that

        return load_study(path)
    return runs.load(path)
