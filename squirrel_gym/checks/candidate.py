"""The agent under test, and the ways to put it to work."""

from dataclasses import dataclass, field, replace
from functools import partial
from numbers import Real
from typing import Any

from ..global_random import caller_paused
from ..mdp.policies import as_probabilities, within_limit
from ..mdp.problem import Problem
from ..mdp.stepping import SteppedWorld
from ..mdp.table import Floats
from ..plugins.budget import Budget
from ..plugins.contract import build_agent
from ..plugins.loop import World, make_loop
from ..plugins.task import plain_task
from ..training.live_run import LiveRun
from . import probes
from .scenes import Scene

SHORT_RUN = 200


class CannotTell(Exception):
    """A promise does not apply to this agent, or nothing shows whether it is kept."""


class Trial:
    """A fresh agent in one world. It is run as Python, and nothing reseeds it on the way."""

    def __init__(self, agent: Any, world: World, n_states: int, episodes: int) -> None:
        self.agent, self.episodes = agent, episodes
        self.shape = n_states, world.n_actions
        self.loop = make_loop(agent, world, n_states, Budget(episodes))

    def run_until(self, episode: int) -> None:
        self.loop.advance(episode, episode * self.loop.world.step_limit)

    def policy(self) -> Floats:
        """Of one that counts steps, what it does with all of them ahead."""
        limit = self.loop.world.step_limit
        rows = as_probabilities(
            within_limit(self.agent.policy(), *self.shape, limit), *self.shape, limit
        )
        return rows if rows.ndim == 2 else rows[0]

    def learned_policy(self) -> Floats:
        self.run_until(self.episodes)
        return self.policy()


@dataclass(frozen=True)
class Candidate:
    cls: type
    settings: dict[str, Any]
    seed: int = 0
    #: Results that several checks share.
    findings: dict[str, Any] = field(default_factory=dict, init=False)

    def start(self, place: Problem | Scene, episodes: int) -> Trial:
        world: World
        if isinstance(place, Problem):
            world, n_states = SteppedWorld(place, self.seed), place.states.size
        else:
            world, n_states = place, place.n_states
        sizes = n_states, world.n_actions
        task = partial(plain_task, *sizes, world.step_limit)
        agent = build_agent(self.cls, *sizes, self.seed, self.settings, task)
        return Trial(agent, world, n_states, episodes)

    def record(self, engine: str = "stepwise") -> bytes:
        """All that a short run of training shows, for comparing with another."""
        with caller_paused():
            live = LiveRun(
                self.cls, probes.doors(), Budget(SHORT_RUN), self.seed, engine, self.settings
            )
            live.run_until(SHORT_RUN)
            arrays = live.loop.returns, live.loop.lengths, live.q(), live.policy()
        return b"".join(array.tobytes() for array in arrays if array is not None)

    def reseeded(self, attempt: int) -> "Candidate":
        return replace(self, seed=self.seed + attempt)

    def with_setting(self, name: str, value: Any) -> "Candidate":
        return replace(self, settings={**self.settings, name: value})

    def declared(self, agent: Any, names: tuple[str, ...]) -> float | None:
        """The number that the agent holds, or was given, under one of these names."""
        for name in names:
            for value in getattr(agent, name, None), self.settings.get(name):
                if isinstance(value, Real):
                    return float(value)
        return None
