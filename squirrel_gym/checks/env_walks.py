"""Real episodes of an env under random actions, and the faults that show in them."""

import contextlib
import copy
import math
from collections import Counter
from collections.abc import Hashable
from typing import Any, NamedTuple

import gymnasium as gym
import numpy as np

from ..mdp.old_api import check_reset_pair, explain_failure
from ..mdp.space_advice import brief
from ..mdp.stepping import KEEP_TO_THE_SPACE, action_mask, check_outcome
from ..mdp.tabulation.bench import Bench
from ..mdp.tabulation.observations import observation_key
from ..user_code.tracebacks import describe

_LONGEST_EPISODE = 1000


class BrokenCall(Exception):
    """`reset` or `step` raised, or returned the wrong things."""


class Step(NamedTuple):
    #: Counted from 1 in each episode.
    number: int
    #: The observation before, the action and the observation after.
    move: Hashable
    reward: float
    terminated: bool
    truncated: bool


class Walk:
    """So many `steps` of a borrowed env. Only its first reset is seeded."""

    def __init__(self, bench: Bench, seed: int, steps: int) -> None:
        self._bench, self._env = bench, bench.env
        self._actions = copy.deepcopy(bench.env.action_space)
        self._actions.seed(seed + 1)  # apart from the env's stream
        self.steps: list[Step] = []
        #: What is wrong with the first observation that lies outside the space.
        self.stray_observation: str | None = None
        self.bad_info: str | None = None
        while len(self.steps) < steps:
            self._episode(None if self.steps else seed, steps)

    def timeout_as_termination(self) -> int | None:
        """The longest episodes' length, if moves that otherwise go on have terminated them."""
        longest = max(step.number for step in self.steps)
        last = [step for step in self.steps if step.number == longest]
        earlier = Counter((s.move, s.terminated) for s in self.steps if s.number < longest)
        odd = [s for s in last if earlier[s.move, False] > 3 and not earlier[s.move, True]]
        return longest if len(odd) >= 3 and all(step.terminated for step in last) else None

    def _episode(self, seed: int | None, most: int) -> None:
        look, info = self._call("reset", seed)
        for number in range(1, min(self._bench.step_limit or _LONGEST_EPISODE, most) + 1):
            action = self._action(info.get("action_mask"))
            before, (look, *outcome, info) = look, self._call("step", action)
            self.steps.append(Step(number, (before, observation_key(action), look), *outcome))
            if any(outcome[1:]):
                return

    def _action(self, mask: Any) -> Any:
        if not isinstance(self._actions, gym.spaces.Discrete):
            return self._actions.sample()
        allowed = action_mask(mask, int(self._actions.n))
        return int(self._actions.sample(None if allowed is None else allowed.astype(np.int8)))

    def _call(self, method: str, argument: Any) -> tuple[Any, ...]:
        env, outcome = self._env, ()
        try:
            if method == "reset":
                observation, info = self._bench.reset(seed=argument, options=None)
            else:
                observation, *outcome, info = _five(env.step(argument))
        except Exception as error:
            clearer = explain_failure(env, error, method)
            raise BrokenCall(clearer or f"{method} raised {describe(error)}") from error
        try:
            if outcome:
                outcome = _checked(env, *outcome)
            else:
                check_reset_pair(env, observation, info)
        except (TypeError, ValueError) as error:
            raise BrokenCall(error) from None
        if not isinstance(info, dict):
            self.bad_info = f"{method} returned {brief(info)} as its info. Return a dict, even {{}}"
            info = {}
        self.stray_observation = self.stray_observation or _stray(env, observation, method)
        return observation_key(observation), *outcome, info


def _five(result: Any) -> Any:
    observation, reward, terminated, truncated, info = result
    return observation, reward, terminated, truncated, info


def _checked(env: Any, reward: Any, terminated: Any, truncated: Any) -> Any:
    check_outcome(env, reward, terminated, truncated)
    if not math.isfinite(reward):
        raise ValueError(f"step returned the reward {reward}. Pay a large finite number instead")
    if not all(flag in (True, False) for flag in (terminated, truncated)):
        raise ValueError(
            f"step returned terminated={brief(terminated)} and truncated={brief(truncated)}. Both "
            "must be True or False"
        )
    return float(reward), bool(terminated), bool(truncated)


def _stray(env: Any, observation: Any, method: str) -> str | None:
    space = env.observation_space
    with contextlib.suppress(Exception):  # some spaces choke on a thing of the wrong kind
        if space.contains(observation):
            return None
    dtype = getattr(observation, "dtype", None)
    is_other_type = isinstance(space, gym.spaces.Box) and dtype not in (None, space.dtype)
    kind = f" of dtype {dtype}" if is_other_type else ""
    return (
        f"{method} returned {brief(observation)}{kind}, which is not in {brief(space)}. "
        f"{KEEP_TO_THE_SPACE}"
    )
