"""Every plot that a run or a study allows, as PNG."""

import contextlib
from functools import partial
from typing import NamedTuple

from ..mdp.making import EnvLike
from ..studies.results import Results
from . import plots
from .figures import NothingToPlot, as_png
from .sources import Source

_PLOTS = (
    plots.greedy_returns,
    plots.training_returns,
    plots.epsilon_schedule,
    plots.test_returns,
    plots.policy_map,
    plots.q_table,
)


class Picture(NamedTuple):
    name: str
    title: str
    png: bytes


def pictures(source: Source, env: EnvLike | None) -> list[Picture]:
    makers = {plot.__name__.replace("_", "-"): partial(plot, source, env) for plot in _PLOTS}
    if isinstance(source, Results):
        agents = {
            sample.setup.agent.label: None
            for sample in source.samples
            if sample.finished and len(sample.swept) == 2 and sample.setup.env.label == env
        }
        for number, agent in enumerate(agents, 1):
            makers[f"sweep-{number}"] = partial(plots.sweep_heat_map, source, str(env), agent)
    found = []
    for name, make in makers.items():
        with contextlib.suppress(NothingToPlot):
            figure = make()
            found.append(Picture(name, figure.get_suptitle(), as_png(figure)))
    return found
