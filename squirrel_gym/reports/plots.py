"""Plots of a run or of a study's results. Each returns a matplotlib figure.

For results, `env` is the label of one of the study's envs, by default the first. For a run, it is
needed only if the run's env cannot be made again from its id.
"""

from .curves import epsilon_schedule, greedy_returns, sweep_heat_map, training_returns
from .figures import NothingToPlot
from .policy_plots import policy_map, q_table, test_returns

__all__ = [
    "NothingToPlot",
    "epsilon_schedule",
    "greedy_returns",
    "policy_map",
    "q_table",
    "sweep_heat_map",
    "test_returns",
    "training_returns",
]
