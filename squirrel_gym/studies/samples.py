"""The runs of one setup, and what they add up to."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from ..mdp.table import Floats
from . import statistics
from .bins import bin_edges
from .outcomes import Outcome
from .records import SetupRecord, settings_label

MEASURES = (
    *("mean_return", "success_rate", "mean_length", "ceiling", "exact", "steps"),
    *("reached_95", "steps_to_95", "regret", "engine", "seconds", "error"),
)
_COLUMNS = {"agent", "env", "seed", "settings", "episodes", "step_limit", *MEASURES}


class Curves(NamedTuple):
    """Each has an entry for each finished run."""

    #: For each bin of training, the mean return of the episodes that ended in it, and their number.
    returns: Floats
    episodes: Floats
    checkpoints: Floats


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

    def curves(self) -> Curves:
        data = b"".join(outcome.curves for outcome in self.finished)
        table = np.frombuffer(data, "<f8").reshape(len(self.finished), -1)
        sizes = np.diff(bin_edges(self.setup.budget))
        returns, rest = np.hsplit(table, [len(sizes)])
        if self.setup.budget.in_steps:
            episodes, rest = np.hsplit(rest, [len(sizes)])
        else:
            episodes = np.broadcast_to(sizes, returns.shape)
        return Curves(returns, episodes, rest.reshape(len(table), rest.shape[1] // 4, 4))

    @property
    def ceiling(self) -> float | None:
        return self.finished[0].facts["ceiling"] if self.finished else None

    def regret_curves(self) -> Floats:
        """For each finished run, its regret at the end of each bin. It needs a ceiling."""
        assert self.ceiling is not None
        returns, episodes, _ = self.curves()
        regrets = ((self.ceiling - returns) * episodes).cumsum(axis=1)
        # The bins lack an episode that was cut short. 0.1.0 had none, and stored no total.
        for row, run in zip(regrets, self.finished, strict=True):
            row[-1] = run.facts.get("regret", row[-1])
        return regrets

    @cached_property
    def regrets(self) -> dict[int, float]:
        """Each run's total, by seed. Empty with no ceiling."""
        if self.ceiling is None:
            return {}
        if all("regret" in run.facts for run in self.finished):
            return {run.seed: run.facts["regret"] for run in self.finished}
        return dict(zip(self.returns, self.regret_curves()[:, -1].tolist(), strict=True))

    def rows(self, setting_names: list[str]) -> list[dict[str, Any]]:
        setup, settings = self.setup, self.setup.exported_settings
        shared = {
            "settings": settings_label(setup.settings),
            **{f"setting_{n}" if n in _COLUMNS else n: settings.get(n) for n in setting_names},
            "episodes": None if setup.budget.in_steps else setup.budget.size,
            "step_limit": setup.env.facts["step_limit"],
        }
        return [
            {"agent": setup.agent.label, "env": setup.env.label, "seed": outcome.seed}
            | shared
            | {measure: outcome.facts.get(measure) for measure in MEASURES}
            | {"episodes": outcome.facts.get("episodes", shared["episodes"])}
            | {"regret": self.regrets.get(outcome.seed)}
            for outcome in self.outcomes
        ]

    @cached_property
    def summary(self) -> dict[str, Any]:
        """Statistics across seeds. What cannot be known is None."""
        returns = list(self.returns.values())
        column: dict[str, list[Any]] = {
            name: [run.facts.get(name) for run in self.finished] for name in MEASURES
        }
        mean = statistics.mean(returns) if returns else None
        iqm = statistics.interquartile_mean(returns) if returns else None
        regret = statistics.mean(list(self.regrets.values())) if self.regrets else None
        ceiling = self.ceiling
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
            "regret": regret and regret.value,
            "regret_interval": regret and regret.interval,
        }
