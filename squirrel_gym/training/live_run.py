"""One run in progress: an agent, its world, and the engine that drives them."""

import time
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..mdp.problem import Problem
from ..mdp.stepping import SteppedWorld
from ..plugins.contract import build_agent, is_compiled
from ..plugins.loop import Loop, UnannouncedLoop, World
from ..validation import check_integer, check_names

ENGINES = ("auto", "compiled", "stepwise")
DEFAULT_EPISODES, MAX_EPISODES = 10_000, 100_000_000
# Compiled code does not see Ctrl-C, so the loop runs in slices of about this length.
_SLICE_SECONDS = 0.05


def why_stepwise(cls: type, problem: Problem, engine: str) -> str | None:
    """Why the compiled engine is not used, or None if it is."""
    check_names("engine", [engine], ENGINES)
    if engine == "stepwise":
        return "the stepwise engine was asked for"
    marked = is_compiled(cls)
    reason = problem.why_stepped if marked else f"{cls.__name__} is not marked @sg.compiled"
    if reason and engine == "compiled":
        raise ValueError(f"the compiled engine cannot be used: {reason}")
    return reason


class LiveRun:
    def __init__(
        self,
        cls: type,
        problem: Problem,
        episodes: int,
        seed: int,
        engine: str,
        settings: Mapping[str, Any],
    ) -> None:
        episodes = check_integer("episodes", episodes, 1, MAX_EPISODES)
        seed = check_integer("seed", seed, 0)
        self.why_stepwise = why_stepwise(cls, problem, engine)
        self.agent = build_agent(cls, problem.states.size, problem.actions.size, seed, settings)
        make_loop = Loop if hasattr(cls, "start_episode") else UnannouncedLoop
        if self.why_stepwise:
            world: World = SteppedWorld(problem, seed)
            self.loop = make_loop(self.agent, world, episodes)
            self._advance = self.loop.advance
        else:
            from ..compiler.kernel import CompiledLoop  # stepping does without the compiler
            from ..compiler.worlds import table_world

            self.loop = make_loop(self.agent, table_world(problem, seed), episodes)
            self._advance = CompiledLoop(self.loop).advance
        self._slice = 100
        self.fallback: str | None = None

    @property
    def engine(self) -> str:
        return "stepwise" if self.why_stepwise else "compiled"

    def run_until(self, episode: int, report: Callable[[int], None] | None = None) -> None:
        """Train until `episode` episodes are done, and `report` their number now and then."""
        while True:
            started = time.perf_counter()
            self._advance(episode, self._slice)
            if self.loop.episode >= episode:
                return
            growth = _SLICE_SECONDS / max(time.perf_counter() - started, _SLICE_SECONDS / 1000)
            self._slice = max(1, int(self._slice * growth))
            if report:
                report(self.loop.episode)

    def policy(self) -> NDArray[Any]:
        return np.array(self.agent.policy())

    def q(self) -> NDArray[np.float64] | None:
        q = getattr(self.agent, "q", None)
        return np.array(q, np.float64) if isinstance(q, np.ndarray | list) else None

    def epsilon(self) -> float | None:
        """The agent's present chance of a random action, if it has one."""
        epsilon = getattr(self.agent, "epsilon", None)
        return float(epsilon) if isinstance(epsilon, int | float) else None
