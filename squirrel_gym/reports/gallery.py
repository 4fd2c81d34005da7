"""Every plot that a run or a study allows, as PNG."""

import contextlib
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import NamedTuple

from matplotlib.figure import Figure

from ..forks import do_all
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


def galleries(
    source: Source, envs: Sequence[EnvLike | None], workers: int | None = None
) -> list[list[Picture]]:
    """The pictures of each env."""
    jobs = [(n, partial(draw, *job)) for n, env in enumerate(envs) for job in _makers(source, env)]
    found: list[list[Picture]] = [[] for _ in envs]
    for (number, _), picture in zip(jobs, do_all([job for _, job in jobs], workers), strict=True):
        found[number] += [picture] if picture else []
    return found


def draw(name: str, make: Callable[[], Figure]) -> Picture | None:
    with contextlib.suppress(NothingToPlot), off_screen():
        figure = make()
        # Laid out once and for all, it is spared the trial drawing that saving would make.
        if layout := figure.get_layout_engine():
            layout.execute(figure)
            figure.set_layout_engine(None)
        return Picture(name, figure.get_suptitle(), as_png(figure))
    return None


def _makers(source: Source, env: EnvLike | None) -> Iterator[tuple[str, Callable[[], Figure]]]:
    for plot in _PLOTS:
        yield plot.__name__.replace("_", "-"), partial(plot, source, env)
    if isinstance(source, Results):
        label = chosen_env(source, env)
        for number, agent in enumerate(agents_to_map(source, label), 1):
            yield f"sweep-{number}", partial(plots.sweep_heat_map, source, label, agent)
