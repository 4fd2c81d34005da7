"""A ready study that ranks a user's agents among the built-in ones."""

from collections.abc import Mapping, Sequence
from concurrent.futures import Executor
from typing import Any

from .experiments import study
from .files import FilePath
from .plugins.budget import Budget
from .plugins.discovery import AgentLike, plugins
from .studies.entries import as_list
from .studies.records import budget_facts
from .studies.results import Results

ENVS: tuple[str | dict[str, Any], ...] = (
    "SquirrelMaze-v0",
    "SquirrelMaze-stoch-v0",
    "SquirrelMaze-classic-stoch-v0",
    "SquirrelMaze-8x8-v0",
    "FrozenLake-v1",
    {"id": "FrozenLake-v1", "label": "FrozenLake-v1, 8x8", "args": {"map_name": "8x8"}},
    "squirrel/RiverSwim-v0",
    {"id": "squirrel/DeepSea-v0", "args": {"size": 10}},
)
SEEDS, EPISODES = 5, 500
_DISTRIBUTION = "squirrel-gym"


def leaderboard(
    agents: AgentLike | Sequence[AgentLike | Mapping[str, Any]] = (),
    *,
    seeds: int | Sequence[int] = SEEDS,
    episodes: int | None = None,
    total_steps: int | None = None,
    out: FilePath | None = None,
    workers: int | None = None,
    scheduler: str | None = None,
    executor: Executor | None = None,
    progress: bool | None = None,
) -> Results:
    """Rank your agents among all the built-in ones, on mazes, lakes, RiverSwim and DeepSea.

    Args:
        agents: One or several, as for `compare`. With none, only the built-in ones run.
        seeds: A count, for seeds from 0, or a list.
        episodes: Episodes of each run; 500 unless `total_steps` is given.
        total_steps: Steps of each run, in place of episodes.
        out, workers, scheduler, executor, progress: As for `study`.

    Returns:
        The study's results. Their `overall` is the leaderboard.

    Example:
        >>> mine = {"name": "q-learning", "label": "hopeful", "settings": {"initial_q": 100}}
        >>> results = sg.leaderboard([mine], seeds=2, episodes=50)  # or "mine.py:MyAgent"
        >>> ranks = {row["agent"]: row["rank"] for row in results.overall}
        >>> "hopeful" in ranks and "q-learning" in ranks
        True
    """
    yours = as_list("agents", agents) if agents else []
    ours = sorted(name for name, each in plugins().items() if each.distribution == _DISTRIBUTION)
    if episodes is None and total_steps is None:
        episodes = EPISODES
    spec = {
        "title": "Leaderboard",
        "agents": [*_labelled_apart(yours, ours), *ours],
        "envs": list(ENVS),
        "seeds": seeds,
        **budget_facts(Budget.of(episodes, total_steps)),
    }
    return study(
        spec, out, workers=workers, scheduler=scheduler, executor=executor, progress=progress
    )


def _labelled_apart(entries: list[Any], ours: list[str]) -> list[Any]:
    """Under its own name, one of ours with other settings would count as a sweep of it."""
    return [
        {"label": f"{each['name']} (yours)", **each}
        if isinstance(each, Mapping) and each.get("settings") and each.get("name") in ours
        else each
        for each in entries
    ]
