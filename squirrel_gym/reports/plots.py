"""Plots of runs, of any policy, and of a study's results. Each returns a matplotlib figure.

Each draws on `ax` if that is given. For results, `env` is the label of one of the study's envs, by
default the first. For a run, it is needed only if the run's env cannot be made again from its id.
"""

from .curves import episode_lengths, epsilon_schedule, greedy_returns, regret, training_returns
from .figures import NothingToPlot
from .maps import action_values, policy_map
from .policy_plots import q_table, state_visits, test_returns
from .ranks import overall
from .sweeps import sweep_heat_map

__all__ = [
    "NothingToPlot",
    "action_values",
    "episode_lengths",
    "epsilon_schedule",
    "greedy_returns",
    "overall",
    "policy_map",
    "q_table",
    "regret",
    "state_visits",
    "sweep_heat_map",
    "test_returns",
    "training_returns",
]
