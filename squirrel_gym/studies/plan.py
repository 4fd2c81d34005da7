"""What a study will run."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

from ..plugins.budget import Budget
from ..plugins.contract import complete_settings
from ..version import VERSION
from .choices import AgentChoice, EnvChoice, Pickled
from .identity import Identity, are_plain, digest


@dataclass(frozen=True, eq=False)
class Setup:
    """One agent with one choice of `settings` on one env: all of a run but its seed."""

    agent: AgentChoice
    settings: dict[str, Any]
    env: EnvChoice
    budget: Budget
    checkpoints: int
    engine: str
    #: Tells this call's copies of classes from those that a worker still has from earlier ones.
    study: str

    @cached_property
    def all_settings(self) -> dict[str, Any]:
        return complete_settings(self.agent.cls, self.settings)

    @cached_property
    def key(self) -> str:
        """Changes with all that results are known to depend on. It is no proof that they hold."""
        settings = Identity(sorted(self.all_settings.items())).digest
        sizes = f"{self.budget.size} {self.budget.unit} {self.checkpoints} {self.engine} {VERSION}"
        return digest(self.agent.identity, self.env.identity, settings, sizes)

    @cached_property
    def pickled_settings(self) -> Pickled:
        code = Identity(self.settings)
        return Pickled.of(self.settings, code.digest, code, self.study)

    @cached_property
    def is_all_ours(self) -> bool:
        """Whether it runs none of the user's code, so that the key leaves nothing out."""
        return self.env.code is None and self.agent.code.is_ours and are_plain(self.settings)

    @property
    def is_light(self) -> bool:
        """Whether a run is likely to be short, and cannot harm the process that makes it."""
        is_short = self.budget.size <= (2_000_000 if self.budget.in_steps else 50_000)
        is_small = self.env.problem.states.size <= 1000
        return self.is_all_ours and self.engine != "stepwise" and is_short and is_small


@dataclass(frozen=True, eq=False)
class Plan:
    title: str
    setups: list[Setup]
    seeds: list[int]
    #: A study file or a line of Python that gives this plan again.
    recipe: str
