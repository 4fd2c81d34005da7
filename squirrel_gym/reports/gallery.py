"""Every plot that a run or a study allows, as PNG."""

import contextlib
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

from matplotlib.figure import Figure

from ..mdp.making import EnvLike
from ..studies.results import Results
from . import plots
from .figures import NothingToPlot
from .showing import as_png, off_screen
from .sources import Source, chosen_env
from .sweeps import agents_to_map

_PLOTS: tuple[Callable[..., Figure], ...] = (
    plots.greedy_returns,
    plots.training_returns,
    plots.regret,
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
        label = chosen_env(source, env)
        for number, agent in enumerate(agents_to_map(source, label), 1):
            makers[f"sweep-{number}"] = partial(plots.sweep_heat_map, source, label, agent)
    found = []
    for name, make in makers.items():
        with contextlib.suppress(NothingToPlot), off_screen():
            figure = make()
            found.append(Picture(name, figure.get_suptitle(), as_png(figure)))
    return found
