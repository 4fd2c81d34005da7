"""The runs of one setup, and what they add up to."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from ..mdp.table import Floats
from . import statistics
from .outcomes import Outcome, bin_starts
from .records import SetupRecord, settings_label

MEASURES = (
    *("mean_return", "success_rate", "mean_length", "ceiling", "exact", "steps"),
    *("reached_95", "steps_to_95", "engine", "seconds", "error"),
)
_COLUMNS = {"agent", "env", "seed", "settings", "episodes", "step_limit", *MEASURES}


@dataclass(frozen=True, eq=False)
class Sample:
    """`swept` names the settings that vary among this agent's setups."""

    setup: SetupRecord
    outcomes: list[Outcome]
    swept: tuple[str, ...]

    @property
    def variant(self) -> str:
        return settings_label({name: self.setup.all_settings[name] for name in self.swept})

    @property
    def name(self) -> str:
        agent = self.setup.agent.label
        return f"{agent} ({self.variant})" if self.swept else agent

    @cached_property
    def finished(self) -> list[Outcome]:
        return [outcome for outcome in self.outcomes if not outcome.failed]

    @cached_property
    def returns(self) -> dict[int, float]:
        """The final policy's mean return, by seed."""
        return {outcome.seed: outcome.facts["mean_return"] for outcome in self.finished}

    @cached_property
    def mean_return(self) -> float:
        """Minus infinity if no run finished, so that such a setup ranks last."""
        return math.fsum(self.returns.values()) / len(self.returns) if self.returns else -math.inf

    def curves(self) -> tuple[Floats, Floats]:
        """For each finished run, its binned training returns and its rows of checkpoints."""
        data = b"".join(outcome.curves for outcome in self.finished)
        table = np.frombuffer(data, "<f8").reshape(len(self.finished), -1)
        bins = len(bin_starts(self.setup.episodes))
        return table[:, :bins], table[:, bins:].reshape(len(table), (table.shape[1] - bins) // 4, 4)

    def rows(self, setting_names: list[str]) -> list[dict[str, Any]]:
        setup, settings = self.setup, self.setup.exported_settings
        shared = {
            "settings": settings_label(setup.settings),
            **{f"setting_{n}" if n in _COLUMNS else n: settings.get(n) for n in setting_names},
            "episodes": setup.episodes,
            "step_limit": setup.env.facts["step_limit"],
        }
        return [
            {"agent": setup.agent.label, "env": setup.env.label, "seed": outcome.seed}
            | shared
            | {measure: outcome.facts.get(measure) for measure in MEASURES}
            for outcome in self.outcomes
        ]

    @cached_property
    def summary(self) -> dict[str, Any]:
        """Statistics across seeds. What cannot be known is None."""
        returns = list(self.returns.values())
        column = {name: [run.facts[name] for run in self.finished] for name in MEASURES[:-1]}
        mean = statistics.mean(returns) if returns else None
        iqm = statistics.interquartile_mean(returns) if returns else None
        ceiling = column["ceiling"][0] if returns else None
        successes = [rate for rate in column["success_rate"] if rate is not None]
        timed = bool(returns) and None not in column["reached_95"]
        # A run that never got there counts as slower than all the others.
        steps = np.median([n or math.inf for n in column["steps_to_95"]]) if timed else math.inf
        return {
            "agent": self.setup.agent.label,
            "env": self.setup.env.label,
            "settings": settings_label(self.setup.settings),
            "runs": len(returns),
            "failed": len(self.outcomes) - len(returns),
            "mean_return": mean and mean.value,
            "mean_interval": mean and mean.interval,
            "iqm_return": iqm and iqm.value,
            "iqm_interval": iqm and iqm.interval,
            "success_rate": float(np.mean(successes)) if successes else None,
            "ceiling": ceiling,
            "gap": None if ceiling is None else max(0.0, round(ceiling - self.mean_return, 10)),
            "exact": all(column["exact"]),
            "reached_95": sum(column["reached_95"]) if timed else None,
            "steps_to_95": round(steps) if steps < math.inf else None,
        }
