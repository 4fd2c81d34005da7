"""What a study ran, told without its classes and envs, so that it can be stored and read back."""

import hashlib
import itertools
from collections import defaultdict
from collections.abc import Callable, Container, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

from ..mdp.problem import Problem
from ..mdp.table_record import TableRecord
from ..plugins.budget import Budget

_LONGEST_ARGUMENT = 40


class AgentRecord(NamedTuple):
    label: str


@dataclass(frozen=True, eq=False)
class EnvRecord:
    label: str
    #: Its `id`, `args`, `wrappers` and `step_limit`, and perhaps `reset_options` and `table`.
    facts: dict[str, Any]
    #: In a study that was loaded, None unless the store has its table.
    problem: Problem | None = None

    @classmethod
    def from_facts(
        cls, label: str, facts: dict[str, Any], read_table: Callable[[str], TableRecord]
    ) -> "EnvRecord":
        if "table" not in facts:
            return cls(label, facts)
        record = replace(read_table(facts["table"]), name=facts["id"])
        return cls(label, facts, Problem(record.make_env(facts["step_limit"])))


@dataclass(frozen=True, eq=False)
class SetupRecord:
    """In a study that was loaded, a setting that JSON cannot hold is its text.

    A table given as `initial_q` is always its label.
    """

    #: Names its runs in the store.
    key: str
    agent: AgentRecord
    env: EnvRecord
    settings: dict[str, Any]
    all_settings: dict[str, Any]
    #: `all_settings` as the exports have them.
    exported_settings: dict[str, Any]
    budget: Budget
    checkpoints: int


@dataclass(frozen=True, eq=False)
class StudyRecord:
    title: str
    setups: list[SetupRecord]
    seeds: list[int]
    #: A study file or a line of Python that gives it again; empty if that is not known.
    recipe: str
    versions: dict[str, str]

    @cached_property
    def swept(self) -> dict[str, tuple[str, ...]]:
        """For each agent, the names of the settings that take more than one value."""
        values: dict[str, dict[str, set[str]]] = {
            setup.agent.label: defaultdict(set) for setup in self.setups
        }
        for setup in self.setups:
            for name, value in setup.all_settings.items():
                values[setup.agent.label][name].add(repr(value))
        return {
            agent: tuple(name for name, seen in settings.items() if len(seen) > 1)
            for agent, settings in values.items()
        }

    def to_facts(self) -> dict[str, Any]:
        setups = [
            {
                "key": setup.key,
                "agent": setup.agent.label,
                "env": setup.env.label,
                "given": list(setup.settings),
                "settings": setup.exported_settings,
                "texts": {
                    name: f"{value}"
                    for name, value in setup.all_settings.items()
                    if f"{value}" != f"{setup.exported_settings[name]}"
                },
                "typed": {
                    name: f"{value}"
                    for name, value in setup.settings.items()
                    if f"{value}" != f"{setup.all_settings[name]}"
                },
                **budget_facts(setup.budget),
                "checkpoints": setup.checkpoints,
            }
            for setup in self.setups
        ]
        envs = {setup.env.label: setup.env.facts for setup in self.setups}
        plain = {name: getattr(self, name) for name in ("title", "seeds", "recipe", "versions")}
        return plain | {"envs": envs, "setups": setups}

    @classmethod
    def from_facts(
        cls, facts: dict[str, Any], read_table: Callable[[str], TableRecord]
    ) -> "StudyRecord":
        envs = {
            label: EnvRecord.from_facts(label, each, read_table)
            for label, each in facts["envs"].items()
        }
        setups = []
        for each in facts["setups"]:
            everything = each["settings"] | each["texts"]
            given = {name: everything[name] for name in each["given"]} | each["typed"]
            setups.append(
                SetupRecord(
                    key=each["key"],
                    agent=AgentRecord(each["agent"]),
                    env=envs[each["env"]],
                    settings=given,
                    all_settings=everything,
                    exported_settings=each["settings"],
                    budget=budget_from(each),
                    checkpoints=each["checkpoints"],
                )
            )
        return cls(facts["title"], setups, facts["seeds"], facts["recipe"], facts["versions"])


def budget_facts(budget: Budget) -> dict[str, int]:
    return {"total_steps" if budget.in_steps else "episodes": budget.size}


def budget_from(facts: Mapping[str, Any]) -> Budget:
    return Budget.of(facts.get("episodes"), facts.get("total_steps"))


def settings_label(settings: Mapping[str, Any]) -> str:
    return ", ".join(f"{name}={value}" for name, value in settings.items())


def env_label(name: str, args: Mapping[str, Any], *notes: str) -> str:
    details = settings_label({key: argument_label(key, value) for key, value in args.items()})
    details = ", ".join(filter(None, [details, *notes]))
    return f"{name} ({details})" if details else name


def argument_label(name: str, value: Any) -> str:
    """A maze, or another map that is too long to show, goes by its size and a digest."""
    text = f"{value.name if isinstance(value, Path) else value}"
    rows = value.split() if isinstance(value, str) else value
    is_map = (
        isinstance(rows, list | tuple)
        and all(isinstance(row, str) for row in rows)
        and len(rows) > 1
        and len({*map(len, rows)}) == 1
    )
    is_long = len(text) > _LONGEST_ARGUMENT
    if is_map and (is_long or name == "maze"):
        digest = hashlib.sha256(ascii([*map(str, rows)]).encode()).hexdigest()
        return f"{len(rows)}x{len(rows[0])} {digest[:4]}"
    return "..." if is_long else text


def distinct_label(label: str, taken: Container[str]) -> str:
    numbered = (f"{label} #{number}" for number in itertools.count(2))
    return next(each for each in itertools.chain([label], numbered) if each not in taken)
