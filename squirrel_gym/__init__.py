"""Squirrel mazes for Gymnasium, and tabular agents that train compiled and score exactly.

Importing the package registers the envs. Everything else loads when it is first used.
"""

import importlib
from typing import TYPE_CHECKING, Any

from .envs.registration import register_envs
from .version import VERSION

__version__ = VERSION

_MODULES = {
    "envs.wrappers": ("AvoidRevisits", "GridObservation"),
    "experiments": ("compare", "report", "study"),
    "leaderboards": ("leaderboard",),
    "loading": ("load",),
    "checks.agents": ("AgentCheckError", "check_agent"),
    "checks.envs": ("EnvCheckError", "check_env"),
    "plugins.contract": ("Agent", "compiled"),
    "plugins.task": ("Task",),
    "training.diagnosis": ("TrainingWarning",),
    "plugins.discovery": ("available_agents", "make_agent"),
    "kit.exploration": ("Exploration", "best_value", "greedy_action", "random_action"),
    "training.runs": ("Run",),
    "kit.schedules": ("Schedule", "ScheduleLike"),
    "training.train": ("train",),
    "kit.value_agent": ("ValueAgent",),
    "maze.generator": ("generate_maze",),
    "maze.layout": ("MazeError",),
    "maze.tiles": ("Event",),
    "mdp.evaluation": ("Score", "evaluate"),
    "mdp.greedy": ("greedy_policy",),
    "mdp.planning": ("policy_iteration", "policy_values", "value_iteration"),
    "mdp.solving": ("ConvergenceError", "Solution", "solve"),
    "mdp.spaces": ("numbering",),
    "mdp.table_env": ("TableEnv",),
    "mdp.tabulation.errors": ("TabulateError",),
    "mdp.tabulation.tabulate": ("tabulate",),
    "studies.results": ("Results",),
    "validation": ("check_integer", "check_number", "check_state"),
    "viewer.q_files": ("load_q",),
    "viewer.rollouts": ("Rollout", "rollout"),
    "viewer.watching": ("watch",),
}
_HOMES = {name: module for module, names in _MODULES.items() for name in names}

if TYPE_CHECKING:
    from .checks.agents import AgentCheckError as AgentCheckError
    from .checks.agents import check_agent as check_agent
    from .checks.envs import EnvCheckError as EnvCheckError
    from .checks.envs import check_env as check_env
    from .envs.wrappers import AvoidRevisits as AvoidRevisits
    from .envs.wrappers import GridObservation as GridObservation
    from .experiments import compare as compare
    from .experiments import report as report
    from .experiments import study as study
    from .kit.exploration import Exploration as Exploration
    from .kit.exploration import best_value as best_value
    from .kit.exploration import greedy_action as greedy_action
    from .kit.exploration import random_action as random_action
    from .kit.schedules import Schedule as Schedule
    from .kit.schedules import ScheduleLike as ScheduleLike
    from .kit.value_agent import ValueAgent as ValueAgent
    from .leaderboards import leaderboard as leaderboard
    from .loading import load as load
    from .maze.generator import generate_maze as generate_maze
    from .maze.layout import MazeError as MazeError
    from .maze.tiles import Event as Event
    from .mdp.evaluation import Score as Score
    from .mdp.evaluation import evaluate as evaluate
    from .mdp.greedy import greedy_policy as greedy_policy
    from .mdp.planning import policy_iteration as policy_iteration
    from .mdp.planning import policy_values as policy_values
    from .mdp.planning import value_iteration as value_iteration
    from .mdp.solving import ConvergenceError as ConvergenceError
    from .mdp.solving import Solution as Solution
    from .mdp.solving import solve as solve
    from .mdp.spaces import numbering as numbering
    from .mdp.table_env import TableEnv as TableEnv
    from .mdp.tabulation.errors import TabulateError as TabulateError
    from .mdp.tabulation.tabulate import tabulate as tabulate
    from .plugins.contract import Agent as Agent
    from .plugins.contract import compiled as compiled
    from .plugins.discovery import available_agents as available_agents
    from .plugins.discovery import make_agent as make_agent
    from .plugins.task import Task as Task
    from .reports import plots as plots
    from .studies.results import Results as Results
    from .training.diagnosis import TrainingWarning as TrainingWarning
    from .training.runs import Run as Run
    from .training.train import train as train
    from .validation import check_integer as check_integer
    from .validation import check_number as check_number
    from .validation import check_state as check_state
    from .viewer.q_files import load_q as load_q
    from .viewer.rollouts import Rollout as Rollout
    from .viewer.rollouts import rollout as rollout
    from .viewer.watching import watch as watch
else:
    __all__ = sorted([*_HOMES, "plots"])

    def __getattr__(name: str) -> Any:
        if name == "plots":
            return importlib.import_module(".reports.plots", __name__)
        if name not in _HOMES:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        value = getattr(importlib.import_module(f".{_HOMES[name]}", __name__), name)
        globals()[name] = value
        return value

    def __dir__() -> list[str]:
        return __all__


register_envs()
