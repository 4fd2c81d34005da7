"""Running a study, from arguments or from a file, and reporting a stored one."""

import errno
import pprint
import warnings
from collections.abc import Mapping, Sequence
from concurrent.futures import Executor
from contextlib import closing
from functools import partial
from pathlib import Path
from typing import Any

from .files import FilePath
from .mdp.trust import Env
from .plugins.budget import Budget
from .plugins.contract import merge_settings, unless_a_setting
from .plugins.discovery import AgentLike
from .studies.imports import forgetting_imports
from .studies.plan import Plan
from .studies.pools import PoolClosedError, open_pool
from .studies.reading import read_store, record_last_report
from .studies.records import budget_facts
from .studies.results import Results
from .studies.runner import run_plan
from .studies.spec import DEFAULT_SEEDS, make_plan, read_plan, setting_names
from .studies.store import FILE_NAME, Store
from .training.checkpoints import DEFAULT_CHECKPOINTS
from .training.diagnosis import TrainingWarning

DEFAULT_AGENTS = ("q-learning", "double-q", "sarsa", "expected-sarsa")
DEFAULT_ENVS = ("SquirrelMaze-v0", "SquirrelMaze-stoch-v0", "FrozenLake-v1")


def compare(
    agents: AgentLike | Sequence[AgentLike | Mapping[str, Any]] = DEFAULT_AGENTS,
    envs: str | Env | Sequence[str | Env | Mapping[str, Any]] = DEFAULT_ENVS,
    *,
    seeds: int | Sequence[int] = DEFAULT_SEEDS,
    episodes: int | None = None,
    total_steps: int | None = None,
    checkpoints: int = DEFAULT_CHECKPOINTS,
    engine: str = "auto",
    out: FilePath | None = None,
    workers: int | None = None,
    scheduler: str | None = None,
    executor: Executor | None = None,
    progress: bool | None = None,
    settings: Mapping[str, Any] | None = None,
    **more_settings: Any,
) -> Results:
    """Train and score every agent on every env and seed.

    Args:
        agents: Names, `file.py:Class`, classes, or dicts of `name`, `label` and `settings`.
        envs: Ids, `file.py:Class`, instances, or dicts that have one of those as `id`, with any of
            `label`, `args`, `step_limit`, `reset_options`, `tabulate`, `reveal` and `ignore`.
        seeds: A count, for seeds from 0, or a list.
        episodes: Episodes of each run; 10,000 unless `total_steps` is given.
        total_steps: Steps of each run, in place of episodes. If an agent has a setting of this
            name, it is that setting, unless `settings` has it too.
        checkpoints: How many times the greedy policy is scored in a run.
        engine: "auto", "stepwise", or "compiled", which raises if a run cannot be compiled.
        out, workers, scheduler, executor, progress: As for `study`.
        settings: Settings whose names `compare` uses itself, such as `episodes`.
        **more_settings: Other settings. Each goes to the agents that have it, and a list of values
            is a sweep.

    Returns:
        Every run's row, and the statistics.

    Example:
        >>> results = sg.compare(
        ...     "q-learning", "SquirrelMaze-v0", seeds=2, episodes=50, alpha=[0.1, 0.5]
        ... )
        >>> [(row["alpha"], row["seed"]) for row in results.rows]
        [(0.1, 0), (0.1, 1), (0.5, 0), (0.5, 1)]
    """
    known = partial(setting_names, agents)
    settings = merge_settings(settings, more_settings, known)
    total_steps = unless_a_setting("total_steps", total_steps, known, settings)
    spec = {
        "title": "Comparison",
        "agents": agents,
        "envs": envs,
        "settings": settings,
        "seeds": seeds,
        **budget_facts(Budget.of(episodes, total_steps)),
        "checkpoints": checkpoints,
        "engine": engine,
    }
    return study(
        spec, out, workers=workers, scheduler=scheduler, executor=executor, progress=progress
    )


def study(
    spec: FilePath | Mapping[str, Any],
    out: FilePath | None = None,
    *,
    engine: str | None = None,
    total_steps: int | None = None,
    workers: int | None = None,
    scheduler: str | None = None,
    executor: Executor | None = None,
    progress: bool | None = None,
) -> Results:
    """Run a study, as `compare` does, from a description in a file or a dict.

    Args:
        spec: A TOML file, or a dict with the same keys, such as `agents`, `envs`, `settings`,
            `seeds` and `episodes`.
        out: A folder. Results are stored there as they finish, running again resumes, and a report
            is written.
        engine: Takes the place of the study's own `engine`.
        total_steps: Takes the place of the study's own `episodes` or `total_steps`.
        workers: How many processes to use; by default, one for each core.
        scheduler: The address of a Dask cluster to run on instead.
        executor: An executor of your own to run on instead.
        progress: Whether to show a progress bar. None shows one in terminals and notebooks.

    Returns:
        Every run's row, and the statistics. Failed runs, and each agent that had to fall back to
        Python, are also reported in a TrainingWarning.

    Example:
        >>> spec = {"agents": ["q-learning"], "envs": ["FrozenLake-v1"], "episodes": 50}
        >>> sg.study(spec | {"seeds": 2}, out="lake").ran
        2
        >>> again = sg.study(spec | {"seeds": 3}, out="lake")  # only the new seed is trained
        >>> again.ran, again.reused
        (1, 2)
    """
    path = None if out is None else Path(out, FILE_NAME)
    overrides: dict[str, Any] = {} if engine is None else {"engine": engine}
    if total_steps is not None:
        overrides |= {"episodes": None, "total_steps": total_steps}
    with forgetting_imports():
        plan = _plan(spec, overrides)
        with open_pool(workers, scheduler, executor) as pool, closing(Store(path)) as store:
            record_last_report(store)
            try:
                results = run_plan(plan, store, pool, progress)
            except PoolClosedError as error:
                kept = f". The runs that finished are in {path}; run it again to resume"
                raise ConnectionError(f"{error}{kept if path else ''}") from error
            _write_folder(results, store, workers)
    for note in results.notes:
        warnings.warn(note, TrainingWarning, stacklevel=2)
    for agent, note in results.fallbacks.items():
        warnings.warn(f"{agent}: {note}", TrainingWarning, stacklevel=2)
    if results.failed:
        first = results.failed_rows[0]
        message = f"{results.failed} runs failed; the first, of {first['agent']}: {first['error']}"
        warnings.warn(message, TrainingWarning, stacklevel=2)
    return results


def _plan(spec: FilePath | Mapping[str, Any], overrides: dict[str, Any]) -> Plan:
    if not isinstance(spec, Mapping):
        return read_plan(spec, **overrides)
    spec = {**spec, **overrides}
    return make_plan(spec, f"sg.study({pprint.pformat(spec, sort_dicts=False)})")


def report(folder: FilePath) -> Results:
    """Write a stored study's page, plots and exports again. Nothing is trained.

    Args:
        folder: The `out` of an earlier `study` or `compare`.

    Returns:
        What `load` gives.

    Example:
        >>> _ = sg.compare("q-learning", "FrozenLake-v1", seeds=2, episodes=50, out="lake")
        >>> results = sg.report("lake")  # writes lake/report.html again
        >>> results.ran, len(results.rows)
        (0, 2)
    """
    results = load_study(path := _store_in(Path(folder)))
    with closing(Store(path)) as store:
        record_last_report(store)
        _write_folder(results, store)
    return results


def load_study(path: Path) -> Results:
    with closing(Store(_store_in(path), writable=False)) as store:
        results = read_store(store)
    planned = len(results.plan.setups) * len(results.plan.seeds)
    if results.plan.recipe and len(results.rows) < planned:
        message = f"the study was cut off after {len(results.rows):,} of its {planned:,} runs"
        warnings.warn(message, TrainingWarning, stacklevel=3)
    return results


def _store_in(path: Path) -> Path:
    store = path if path.is_file() and path.suffix == ".sqlite" else path / FILE_NAME
    if not store.is_file():
        raise FileNotFoundError(errno.ENOENT, f"it is no folder with a {FILE_NAME}", str(path))
    return store


def _write_folder(results: Results, store: Store, workers: int | None = None) -> None:
    if store.path is None:
        return
    from .reports.folder import write_study  # matplotlib is slow to import

    write_study(results, store, store.path.parent, workers)
    for path in results.kept:
        warnings.warn(f"an earlier file was in the way, and is kept as {path}", stacklevel=3)
    for error in results.unwritten:
        message = (
            f"{error.filename} was not written ({error.strerror}). If another program has it open, "
            "close it there; `squirrel-gym report FOLDER` then writes it"
        )
        warnings.warn(message, stacklevel=3)
