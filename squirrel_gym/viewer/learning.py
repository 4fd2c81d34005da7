"""An agent's arrows and values forming while it trains."""

import copy
import warnings
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from ..global_random import GlobalRandom
from ..mdp.evaluation import ceiling, expect
from ..mdp.moments import moments_of
from ..mdp.policies import Policy
from ..mdp.problem import Problem
from ..mdp.reading import read_policy
from ..numerals import number
from ..plugins.budget import Budget
from ..render.canvas import Frame
from ..render.window import keep_responding
from ..training.diagnosis import TrainingWarning, diagnose
from ..training.live_run import LiveRun
from .overlay import Overlay
from .playback import KEYS, Playback
from .stage import grid_to_draw_on
from .twins import twin_of
from .walk import Actor, Walk

_PAUSES = 40


class LearningPlayback(Playback):
    """Each step trains for a while. Once training is done, the greedy policy plays."""

    def __init__(
        self,
        agent: type,
        problem: Problem,
        episodes: int,
        seed: int,
        settings: Mapping[str, Any],
        **how: Any,
    ) -> None:
        walk = Walk(twin_of(problem.env), seed)  # training may step the env itself
        if grid_to_draw_on(walk) is None:
            raise ValueError(
                f"learning is shown on the mazes, lakes and cliff, but {walk.name} has no such "
                "map. Watch the trained agent instead"
            )
        self.live = LiveRun(agent, problem, Budget.of(episodes, None), seed, "auto", settings)
        self._problem, self._episodes = problem, episodes
        super().__init__(first := self._read_agent(), walk, **how | {"overlay": True})
        # Closer together early on, where learning is quickest. The last one comes first.
        pauses = {-(-self._episodes * i**3 // _PAUSES**3) for i in range(1, _PAUSES + 1)}
        self._pauses = sorted(pauses, reverse=True)
        self._show(first)

    def advance(self) -> None:
        if not self._pauses:
            return super().advance()
        live = self.live
        live.run_until(self._pauses.pop(), lambda done: keep_responding())
        self._show(self._read_agent())
        if not self._pauses:
            for note in diagnose(live, live.policy(), live.q(), self._problem):
                warnings.warn(note, TrainingWarning, stacklevel=1)
            if self.walk.env.unwrapped is self._problem.base:  # it could not be copied
                self.stage.restart()

    def frame(self, progress: float, caption: Sequence[str] = ()) -> Frame:
        return super().frame(progress, [*self.status, *caption])

    def _read_agent(self) -> Policy:
        """Asking an agent for its policy can change it, so a copy is asked if possible."""
        try:
            agent = copy.deepcopy(self.live.agent)
        except Exception:  # copying runs the code of whatever the agent holds
            agent = self.live.agent
        with GlobalRandom(0):
            policy = read_policy(agent, self._problem)
        return replace(policy, visits=np.array(self.live.loop.visits))

    def _show(self, policy: Policy) -> None:
        assert self.stage.grid is not None
        self.actor, self._arrows = Actor(policy, self.walk), Overlay(self.stage.grid, policy)
        self.status = [f"after {self.live.loop.episode:,} of {self._episodes:,} episodes"]
        if not self._problem.why_stepped:
            score, best = expect(policy.rows, self._problem).mean_return, ceiling(self._problem)
            self.status.append(f"greedy return {number(score)}, ceiling {number(best)}")
        if policy.counts_steps and not self._pauses:
            self.status.append("the arrows follow the step")
        elif moments := moments_of(policy, self._problem):  # step 0 would hide most of the learning
            self._arrows = Overlay(self.stage.grid, moments.of_policy(policy), moments.out_of_reach)
            self.status.append(moments.words("cell"))

    def _caption(self) -> tuple[str, str]:
        if self._pauses:
            return "paused" if self.paused else "learning", KEYS
        return super()._caption()
