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
    "experiments": ("compare", "study"),
    "learning.checks": ("AgentCheckError", "check_agent"),
    "learning.contract": ("Agent", "compiled"),
    "learning.diagnosis": ("TrainingWarning",),
    "learning.discovery": ("available_agents", "make_agent"),
    "learning.exploration": ("Exploration", "best_value", "greedy_action", "random_action"),
    "learning.runs": ("Run", "load"),
    "learning.schedules": ("Schedule", "ScheduleLike"),
    "learning.training": ("train",),
    "learning.value_agent": ("ValueAgent",),
    "maze.generator": ("generate_maze",),
    "maze.layout": ("MazeError",),
    "maze.rules": ("Event",),
    "mdp.evaluation": ("Score", "evaluate"),
    "mdp.solving": ("ConvergenceError", "Solution", "solve"),
    "mdp.spaces": ("numbering",),
    "studies.results": ("Results",),
    "validation": ("check_integer", "check_number"),
}
_HOMES = {name: module for module, names in _MODULES.items() for name in names}

if TYPE_CHECKING:
    from .envs.wrappers import AvoidRevisits as AvoidRevisits
    from .envs.wrappers import GridObservation as GridObservation
    from .experiments import compare as compare
    from .experiments import study as study
    from .learning.checks import AgentCheckError as AgentCheckError
    from .learning.checks import check_agent as check_agent
    from .learning.contract import Agent as Agent
    from .learning.contract import compiled as compiled
    from .learning.diagnosis import TrainingWarning as TrainingWarning
    from .learning.discovery import available_agents as available_agents
    from .learning.discovery import make_agent as make_agent
    from .learning.exploration import Exploration as Exploration
    from .learning.exploration import best_value as best_value
    from .learning.exploration import greedy_action as greedy_action
    from .learning.exploration import random_action as random_action
    from .learning.runs import Run as Run
    from .learning.runs import load as load
    from .learning.schedules import Schedule as Schedule
    from .learning.schedules import ScheduleLike as ScheduleLike
    from .learning.training import train as train
    from .learning.value_agent import ValueAgent as ValueAgent
    from .maze.generator import generate_maze as generate_maze
    from .maze.layout import MazeError as MazeError
    from .maze.rules import Event as Event
    from .mdp.evaluation import Score as Score
    from .mdp.evaluation import evaluate as evaluate
    from .mdp.solving import ConvergenceError as ConvergenceError
    from .mdp.solving import Solution as Solution
    from .mdp.solving import solve as solve
    from .mdp.spaces import numbering as numbering
    from .reports import plots as plots
    from .studies.results import Results as Results
    from .validation import check_integer as check_integer
    from .validation import check_number as check_number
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
