"""Drawing a rollout after the event, by taking its actions again."""

import copy
import warnings
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import TYPE_CHECKING

import numpy as np

from ..mdp.trust import Env
from .gifs import Film, encode, moments_of_step
from .limits import MOST_GIF_FRAMES, speed_for
from .stage import Stage
from .walk import Walk

if TYPE_CHECKING:
    from .rollouts import Rollout


def replay_as_gif(
    episode: "Rollout", remakes: Sequence[Callable[[], Env]], speed: float | None
) -> bytes:
    """Draw it on the first of the envs that can."""

    def draw(remake: Callable[[], Env]) -> bytes:
        with Stage(Walk(remake(), episode.seed)) as stage:
            return encode(_film(episode, stage, speed_for(stage.walk, speed)))

    if (steps := len(episode.actions)) > MOST_GIF_FRAMES:
        warnings.warn(f"a GIF shows the first {MOST_GIF_FRAMES:,} of {steps:,} steps", stacklevel=4)
    for remake in remakes[:-1]:
        with suppress(Exception):  # if none can draw, the last one says why
            return draw(remake)
    return draw(remakes[-1])


def _film(episode: "Rollout", stage: Stage, speed: float) -> Film:
    walk, steps = stage.walk, len(episode.actions)
    while True:
        _check_same(episode, walk)
        moments = list(moments_of_step(stage, speed))
        if len(moments) * steps > MOST_GIF_FRAMES:  # a long episode does without the hops
            moments = [(1.0, sum(seconds for _, seconds in moments))]
        for progress, seconds in moments:
            yield stage.frame(progress), seconds
        if walk.steps == min(steps, MOST_GIF_FRAMES):
            break
        walk.step(copy.deepcopy(episode.actions[walk.steps]))


def _check_same(episode: "Rollout", walk: Walk) -> None:
    step = walk.steps
    recorded = episode.states[step], episode.rewards[step - 1] if step else 0.0
    try:
        np.testing.assert_equal(
            (walk.observation, walk.reward, walk.over), (*recorded, step == len(episode.actions))
        )
    except AssertionError:
        raise ValueError(
            f"this episode cannot be drawn: from the same seed and actions, {walk.name} does "
            f"something else at step {step}. Let it draw from self.np_random, or record a new "
            "episode as it happens, with sg.watch(policy, env, gif='a.gif')"
        ) from None
