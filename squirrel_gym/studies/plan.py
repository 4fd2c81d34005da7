"""What a study will run."""

import json
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from ..plugins.contract import complete_settings
from ..training.runs import as_json
from ..version import VERSION
from .choices import AgentChoice, EnvChoice, content_digest, digest


@dataclass(frozen=True, eq=False)
class Setup:
    """One agent with one choice of `settings` on one env: all of a run but its seed."""

    agent: AgentChoice
    settings: dict[str, Any]
    env: EnvChoice
    episodes: int
    checkpoints: int
    engine: str

    @cached_property
    def all_settings(self) -> dict[str, Any]:
        return complete_settings(self.agent.cls, self.settings)

    @cached_property
    def key(self) -> str:
        """Names the setup's stored results, and changes with anything that they depend on."""
        settings = json.dumps(self.all_settings, sort_keys=True, default=content_digest)
        sizes = f"{self.episodes} {self.checkpoints} {VERSION}"
        if self.engine != "auto":  # a row must not answer for an engine that it did not run on
            sizes += f" {self.engine}"
        return digest(self.agent.pickled.identity, self.env.pickled.identity, settings, sizes)

    def facts(self) -> dict[str, Any]:
        return {
            "agent": self.agent.label,
            "settings": as_json(self.all_settings),
            "env": self.env.facts(),
            "episodes": self.episodes,
            "checkpoints": self.checkpoints,
            "engine": self.engine,
        }


@dataclass(frozen=True, eq=False)
class Plan:
    title: str
    setups: list[Setup]
    seeds: list[int]
    #: A study file or a line of Python that gives this plan again.
    recipe: str


def settings_label(settings: dict[str, Any]) -> str:
    return ", ".join(f"{name}={value}" for name, value in settings.items())
