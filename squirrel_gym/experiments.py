"""`compare` and `study`: two ways to describe the same kind of experiment."""

import pprint
import warnings
from collections.abc import Mapping, Sequence
from concurrent.futures import Executor
from contextlib import closing
from pathlib import Path
from typing import Any

from .files import FilePath
from .mdp.trust import Env
from .plugins.discovery import AgentLike
from .studies.pools import open_pool
from .studies.results import Results
from .studies.runner import run_plan
from .studies.spec import DEFAULT_SEEDS, make_plan, read_plan
from .studies.store import Store
from .training.checkpoints import DEFAULT_CHECKPOINTS
from .training.diagnosis import TrainingWarning
from .training.live_run import DEFAULT_EPISODES

DEFAULT_AGENTS = ("q-learning", "double-q", "sarsa", "expected-sarsa")
DEFAULT_ENVS = ("SquirrelMaze-v0", "SquirrelMaze-stoch-v0", "FrozenLake-v1")


def compare(
    agents: AgentLike | Sequence[AgentLike | Mapping[str, Any]] = DEFAULT_AGENTS,
    envs: str | Env | Sequence[str | Env | Mapping[str, Any]] = DEFAULT_ENVS,
    *,
    seeds: int | Sequence[int] = DEFAULT_SEEDS,
    episodes: int = DEFAULT_EPISODES,
    checkpoints: int = DEFAULT_CHECKPOINTS,
    out: FilePath | None = None,
    workers: int | None = None,
    scheduler: str | None = None,
    executor: Executor | None = None,
    progress: bool | None = None,
    **settings: Any,
) -> Results:
    """Train and score every agent on every env, on seeds 0 to `seeds - 1`.

    A setting goes to the agents that have it, and a list of values is a sweep. The other
    arguments are those of `study`.
    """
    spec = {
        "title": "Comparison",
        "agents": agents,
        "envs": envs,
        "settings": settings,
        "seeds": seeds,
        "episodes": episodes,
        "checkpoints": checkpoints,
    }
    return study(
        spec, out, workers=workers, scheduler=scheduler, executor=executor, progress=progress
    )


def study(
    spec: FilePath | Mapping[str, Any],
    out: FilePath | None = None,
    *,
    workers: int | None = None,
    scheduler: str | None = None,
    executor: Executor | None = None,
    progress: bool | None = None,
) -> Results:
    """Run the study in a TOML file, or in a dict with the same keys.

    With `out`, results are stored there as they finish, running again resumes, and a report is
    written. Runs go to `workers` processes (one a core by default), to the Dask cluster at
    `scheduler`, or to an `executor` of your own.
    """
    if isinstance(spec, Mapping):
        plan = make_plan(spec, f"sg.study({pprint.pformat(dict(spec), sort_dicts=False)})")
    else:
        plan = read_plan(spec)
    folder = None if out is None else Path(out)
    with open_pool(workers, scheduler, executor) as pool, closing(Store(folder)) as store:
        results = run_plan(plan, store, pool, progress)
        if folder is not None:
            from .reports.folder import write_study  # matplotlib is slow to import

            write_study(results, store, folder)
    for path in results.kept:
        warnings.warn(f"an earlier file was in the way, and is kept as {path}", stacklevel=2)
    if results.failed:
        first = results.failed_rows[0]
        message = f"{results.failed} runs failed; the first, of {first['agent']}: {first['error']}"
        warnings.warn(message, TrainingWarning, stacklevel=2)
    return results
