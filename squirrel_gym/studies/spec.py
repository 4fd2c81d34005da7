"""Reading and checking the description of a study, from a TOML file or a dict."""

import itertools
import math
import re
import tomllib
import uuid
from collections.abc import Iterator, Mapping
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from ..compiler.backup import Backup
from ..files import FilePath, read_text
from ..global_random import GlobalRandom
from ..plugins.contract import (
    as_kind_of,
    build_agent,
    complete_settings,
    contract_breaches,
    defaults_of,
    is_initial_table,
    with_table_copied,
)
from ..plugins.discovery import agent_name, find_agent
from ..plugins.fingerprint import Scope
from ..plugins.task import task_of
from ..training.checkpoints import DEFAULT_CHECKPOINTS, MAX_CHECKPOINTS
from ..training.live_run import ENGINES, why_stepwise
from ..user_code.targets import relative_to
from ..validation import check_integer, check_names
from .choices import AgentChoice, EnvChoice
from .entries import MAX_RUNS, as_list, blaming, entries_under, typed
from .env_entries import env_choices, read_env_entry
from .imports import noting_imports
from .plan import Plan, Setup
from .records import budget_from, distinct_label
from .results import FRESH_SEED_OFFSET

DEFAULT_SEEDS = 10
MAX_SETUPS, MAX_SEED = 100_000, FRESH_SEED_OFFSET - 1
MAX_FILE_BYTES = 2**24

_KEYS = (
    *("title", "agents", "envs", "settings", "seeds"),
    *("episodes", "total_steps", "checkpoints", "engine"),
)
_Grid = dict[str, list[Any]]


class _AgentEntry(NamedTuple):
    key: str
    choice: AgentChoice
    grid: _Grid


def read_plan(path: FilePath, **overrides: Any) -> Plan:
    try:
        text = read_text(path, MAX_FILE_BYTES)
        spec = {"title": Path(path).stem, **_parse_toml(text), **overrides}
        recipe = text.replace("\r\n", "\n")
        if "total_steps" in overrides:
            recipe = f"# Run it with --total-steps {overrides['total_steps']}\n{recipe}"
        return make_plan(spec, recipe, Path(path).parent)
    except ValueError as error:
        raise ValueError(f"{path}: {error}") from error


def _parse_toml(text: str) -> dict[str, Any]:
    try:
        return tomllib.loads(text)
    except tomllib.TOMLDecodeError as error:
        # The line's repr shows what the eye misses, such as curly quotes and no-break spaces.
        place = re.search(r"at line (\d+)", str(error))
        line = text.split("\n")[int(place[1]) - 1 if place else -1]
        raise ValueError(f"this is not valid TOML: {error}: {line[:100]!a}") from None


def make_plan(spec: Mapping[str, Any], recipe: str, folder: Path = Path()) -> Plan:
    """Check all of `spec` before anything runs. Its relative paths start from `folder`."""
    check_names("key", spec, _KEYS)
    title = typed("title", spec.get("title", "Study"), str, "text")
    budget = budget_from(spec)
    checkpoints = spec.get("checkpoints", DEFAULT_CHECKPOINTS)
    checkpoints = check_integer("checkpoints", checkpoints, 0, MAX_CHECKPOINTS)
    engine = spec.get("engine", "auto")
    check_names("engine", [engine], ENGINES)
    seeds = _seeds(spec.get("seeds", DEFAULT_SEEDS))
    study = uuid.uuid4().hex
    agents = _agent_entries(spec, folder, study)
    env_entries = [read_env_entry(key, entry, folder) for key, entry in entries_under(spec, "envs")]

    n_setups = sum(math.prod(map(len, agent.grid.values())) for agent in agents)
    n_setups *= sum(len(entry.step_limits) for entry in env_entries)
    if n_setups > MAX_SETUPS or n_setups * len(seeds) > MAX_RUNS:
        raise ValueError(
            f"agents, envs and settings make {n_setups:,} combinations, and with the seeds "
            f"{n_setups * len(seeds):,} runs; the limits are {MAX_SETUPS:,} and {MAX_RUNS:,}"
        )

    envs = env_choices(env_entries, study)
    for agent, env in itertools.product(agents, envs):
        with blaming(f"{agent.key} ({agent.choice.label}) on {env.label}"):
            why_stepwise(agent.choice.cls, env.problem, engine)  # raises if it cannot be used
    variants = [(a.choice, settings) for a in agents for settings in _expand(a, envs[0])]
    setups = (
        Setup(*variant, env, budget, checkpoints, engine, study)
        for env in envs
        for variant in variants
    )
    distinct = {(setup.agent.label, setup.env.label, setup.key): setup for setup in setups}
    return Plan(title, list(distinct.values()), list(seeds), recipe)


def _seeds(value: Any) -> range | list[int]:
    if not isinstance(value, list | tuple | range | np.ndarray):
        return range(check_integer("seeds", value, 1, MAX_RUNS))
    seeds = [check_integer("each of seeds", seed, 0, MAX_SEED) for seed in as_list("seeds", value)]
    if len(set(seeds)) < len(seeds):
        raise ValueError("seeds lists a seed twice, which would count one run as two")
    return seeds


def _grid(key: str, settings: Mapping[str, Any], cls: type) -> _Grid:
    defaults = defaults_of(cls)
    return {
        name: [given]
        if is_initial_table(cls, name, given)
        else _values(f"{key}.{name}", given, defaults.get(name))
        for name, given in settings.items()
    }


def _values(key: str, given: Any, default: Any) -> list[Any]:
    """The values to sweep. A tuple setting is swept only by a list of things like its default."""
    if not isinstance(default, tuple):
        is_table = isinstance(given, np.ndarray) and (
            given.ndim > 1 or isinstance(default, np.ndarray)
        )
        return [given] if is_table else as_list(key, given)
    given = np.asarray(given).tolist() if isinstance(given, np.ndarray | range) else given
    is_sweep = isinstance(given, list) and _depth(given) > _depth(default)
    return [as_kind_of(default, value) for value in (as_list(key, given) if is_sweep else [given])]


def _depth(value: Any) -> int:
    return 1 + max(map(_depth, value), default=0) if isinstance(value, list | tuple) else 0


def _settings_table(key: str, holder: Mapping[str, Any]) -> Any:
    return typed(key, holder.get("settings", {}), Mapping, "a table of settings")


def setting_names(agents: Any) -> set[str]:
    """The names of all the settings that these agents have."""
    found = _found_agents({"agents": agents}, Path())
    return {name for _, _, cls in found for name in defaults_of(cls)}


def _found_agents(spec: Mapping[str, Any], folder: Path) -> list[tuple[str, Any, type]]:
    """Each agent's key, entry and class. One error names all that are broken, to mend in one go."""
    found, errors = [], []
    for key, entry in entries_under(spec, "agents"):
        entry = entry if isinstance(entry, Mapping) else {"name": entry}
        try:
            with blaming(key):
                check_names("key", entry, ("name", "label", "settings"))
                name: Any = entry.get("name")
                if not hasattr(name, "learn"):  # an object gets advice below
                    typed("name", name, str | type, "an agent's name")
                cls = find_agent(relative_to(folder, name) if isinstance(name, str) else name)
                if breaches := contract_breaches(cls):
                    advice = "; ".join(breaches)
                    raise TypeError(f"{agent_name(name)} is not an agent yet: {advice}")
            found.append((key, entry, cls))
        except ValueError as error:
            errors.append(error)
    if errors:
        raise ValueError("\n".join(map(str, errors))) from errors[0]
    return found


def _agent_entries(spec: Mapping[str, Any], folder: Path, study: str) -> list[_AgentEntry]:
    shared = _settings_table("settings", spec)
    entries: list[_AgentEntry] = []
    choices: dict[tuple[str, type], AgentChoice] = {}
    for key, entry, cls in _found_agents(spec, folder):
        name = agent_name(entry["name"])
        label = typed(f"{key}: label", entry.get("label", name), str, "text")
        if (label, cls) not in choices:
            unique = distinct_label(label, [choice.label for choice in choices.values()])
            with blaming(f"{key} ({name})"):
                choices[label, cls] = AgentChoice.of(unique, cls, study)
        taken = {name: shared[name] for name in shared if name in defaults_of(cls)}
        own = _settings_table(f"{key}.settings", entry)
        grid = _grid("settings", taken, cls) | _grid(f"{key}.settings", own, cls)
        entries.append(_AgentEntry(key, choices[label, cls], grid))
    known = {name: None for entry in entries for name in defaults_of(entry.choice.cls)}
    with blaming("settings"):
        check_names("setting", shared, known)
    return entries


def _expand(agent: _AgentEntry, env: EnvChoice) -> Iterator[dict[str, Any]]:
    sizes = env.problem.states.size, env.problem.actions.size
    code_backup = agent.choice.code.backup
    for values in itertools.product(*agent.grid.values()):
        with blaming(f"{agent.key} ({agent.choice.label})"):
            given = dict(zip(agent.grid, values, strict=True))
            settings = with_table_copied(agent.choice.cls, given)
            complete_settings(agent.choice.cls, settings)
            backup = Backup(Scope(agent.choice.cls), settings.values())
            try:
                with GlobalRandom(0), noting_imports():
                    build_agent(
                        agent.choice.cls, *sizes, 0, settings, partial(task_of, env.problem)
                    )
            except ValueError:
                raise
            except (Exception, SystemExit):
                pass  # not a bad setting but a bug, which its runs will report
            finally:
                backup.restore()
                code_backup.restore()
        yield settings
