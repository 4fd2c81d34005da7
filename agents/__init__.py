"""squirrel-gym's built-in agents. They plug in exactly as a third party's do."""

from squirrel_gym import available_agents, make_agent

from .double_q import DoubleQ
from .dyna_q import DynaQ
from .expected_sarsa import ExpectedSarsa
from .model_based import ModelBased
from .monte_carlo import MonteCarlo
from .n_step_sarsa import NStepSarsa
from .psrl import PSRL
from .q_learning import QLearning
from .random_agent import RandomAgent
from .sarsa import Sarsa
from .sarsa_lambda import SarsaLambda
from .ucbvi import UCBVI

__all__ = [
    "PSRL",
    "UCBVI",
    "DoubleQ",
    "DynaQ",
    "ExpectedSarsa",
    "ModelBased",
    "MonteCarlo",
    "NStepSarsa",
    "QLearning",
    "RandomAgent",
    "Sarsa",
    "SarsaLambda",
    "available_agents",
    "make_agent",
]
