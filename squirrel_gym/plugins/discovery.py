"""Finding agents: by entry point, by `module:Class` or by `file.py:Class`."""

import inspect
import sys
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache, partial
from importlib.metadata import entry_points
from pathlib import Path
from typing import Any

from ..mdp.trust import DEFAULT_STEP_LIMIT
from ..user_code.targets import importing_from, load_target, refuse_bare_file
from ..validation import check_integer, check_names
from .contract import (
    build_agent,
    complete_settings,
    defaults_of,
    merge_settings,
    unless_a_setting,
    with_table_copied,
)
from .origins import Origin, note_origin
from .task import Task, plain_task

GROUP = "squirrel_gym.agents"

AgentLike = str | type


@dataclass(frozen=True)
class Plugin:
    """An installed agent that has not been imported yet."""

    name: str
    distribution: str
    version: str
    target: str

    @property
    def full_name(self) -> str:
        return f"{self.distribution}/{self.name}"

    def load(self) -> type:
        return _load(self.target, f"{self.name!r} from {self.distribution} {self.version}")


def plugins() -> dict[str, Plugin]:
    """The installed agents by name. Those that share a name go by `distribution/name`."""
    found = _scan(tuple(sys.path))
    names = [plugin.name for plugin in found]
    return {p.name if names.count(p.name) == 1 else p.full_name: p for p in found}


def available_agents() -> list[str]:
    """List the installed agents, built-in or not, without importing any.

    Returns:
        Their names in alphabetical order, as `train` and `make_agent` take them.

    Example:
        >>> "q-learning" in sg.available_agents()
        True
    """
    _scan.cache_clear()
    return sorted(plugins())


def find_agent(agent: AgentLike) -> type:
    """The class that `agent` names."""
    if isinstance(agent, type):
        return agent
    if not isinstance(agent, str):
        kind = type(agent).__name__
        advice = f". Each run makes a new agent, so pass the class, {kind}, and its settings"
        raise TypeError(
            f"expected an agent's name or class, not a {kind} object"
            + (advice if hasattr(agent, "learn") else "")
        )
    refuse_bare_file(agent, "MyAgent")
    if ":" in agent:
        with importing_from(Path.cwd()):
            return _load(agent, repr(agent))
    if not (matches := _matches(agent)):
        check_names("agent", [agent], available_agents())  # scans again, so it may be there now
        matches = _matches(agent)
    if len(matches) > 1:
        raise ValueError(
            f"{len(matches)} plugins are named {agent!r}; ask for "
            + " or ".join(repr(plugin.full_name) for plugin in matches)
        )
    return matches[0].load()


def agent_name(agent: AgentLike) -> str:
    return agent if isinstance(agent, str) else agent.__name__


def make_agent(
    agent: AgentLike,
    n_states: int,
    n_actions: int,
    seed: int | None = None,
    *,
    task: Task | None = None,
    settings: Mapping[str, Any] | None = None,
    **more_settings: Any,
) -> Any:
    """Make an agent for `train`, or for your own loop, which calls `start_episode` each episode.

    Args:
        agent: A name, `module:Class`, `file.py:Class` or a class.
        n_states: The number of states, which are counted from 0.
        n_actions: The number of actions, likewise.
        seed: Seeds the agent's generator as `train` does. None gives a new stream each time.
        task: For an agent that asks for one. By default every action is legal, and the step limit
            is 1,000, as for an env that states none.
        settings: The agent's settings, for names that this function uses itself, such as `seed`.
        **more_settings: Its other settings.

    Returns:
        The untrained agent.

    Example:
        >>> env = gym.make("SquirrelMaze-v0")
        >>> agent = sg.make_agent("q-learning", n_states=64, n_actions=4, seed=0, alpha=0.2)
        >>> agent.start_episode(0, 100)  # the first of 100
        >>> state, info = env.reset(seed=0)
        >>> action = agent.act(state)
        >>> next_state, reward, terminated, truncated, info = env.step(action)
        >>> agent.learn(state, action, reward, next_state, terminated, truncated)
        >>> float(agent.q[state, action]) == 0.2 * reward
        True
    """
    cls = find_agent(agent)
    known = partial(defaults_of, cls)
    settings = merge_settings(settings, more_settings, known)
    task = unless_a_setting("task", task, known, settings)
    settings = complete_settings(cls, with_table_copied(cls, settings))
    sizes = check_integer("n_states", n_states, 1), check_integer("n_actions", n_actions, 1)
    if task is not None and not (isinstance(task, Task) and task.legal.shape == sizes):
        raise ValueError(f"task must be an sg.Task whose legal has the shape {sizes}")
    limit = task.step_limit if task else DEFAULT_STEP_LIMIT
    made = build_agent(cls, *sizes, seed, settings, lambda: task or plain_task(*sizes, limit))
    note_origin(made, Origin(agent_name(agent), settings, sizes, limit))
    return made


def _matches(name: str) -> list[Plugin]:
    return [plugin for plugin in _scan(tuple(sys.path)) if name in (plugin.name, plugin.full_name)]


@cache
def _scan(search_path: tuple[str, ...]) -> list[Plugin]:
    """Reading every distribution's metadata takes longer than a training run, so it is kept."""
    return [
        Plugin(entry.name, entry.dist.name, entry.dist.version, _without_extras(entry.value))
        for entry in entry_points(group=GROUP)
        if entry.dist is not None
    ]


def _without_extras(target: str) -> str:
    return target.partition("[")[0]


def _load(target: str, description: str) -> type:
    cls: type = load_target(target, f"the agent {description}", inspect.isclass)
    return cls
