"""Saying why a run went wrong, when the evidence is there."""

import numpy as np
from numpy.typing import ArrayLike

from ..mdp.problem import Problem
from ..mdp.table import Floats
from .live_run import LiveRun
from .looping import limit_of_loop

_NEARLY_ALL = 0.9


class TrainingWarning(UserWarning):
    """A run finished, but probably not as its user hoped. `run.notes` keeps each message.

    It may have seen no reward, still be exploring at the end, have values that are not finite or a
    policy that loops, or have run as Python though marked `@sg.compiled`.

    Example:
        >>> import warnings
        >>> with warnings.catch_warnings(action="ignore", category=sg.TrainingWarning):
        ...     run = sg.train("q-learning", "SquirrelMaze-v0", episodes=100, epsilon=1)
        >>> any("epsilon" in note for note in run.notes)
        True
    """


def diagnose(live: LiveRun, policy: ArrayLike, q: Floats | None, problem: Problem) -> list[str]:
    notes = [live.fallback] if live.fallback else []
    loop, epsilon = live.loop, live.epsilon()
    if not loop.rewarded:
        notes.append(
            "no reward was ever seen, so there was nothing to learn from. Train for more episodes, "
            "raise the step limit, or explore further (a high initial_q, or the model-based agent)"
        )
    if epsilon is not None and epsilon >= _NEARLY_ALL:
        notes.append(
            f"exploration is still near 1 at the end (epsilon {epsilon:.3g}), so the agent has "
            'hardly used what it learned. Let it fall sooner, as in epsilon="linear:1,0.1,80%"'
        )
    if q is not None and not np.isfinite(q).all():
        notes.append(
            f"{np.count_nonzero(~np.isfinite(q))} action values became non-finite. Check the "
            "rewards and the update rule, and lower alpha or gamma"
        )
    if np.ndim(policy) == 1 and (limit := limit_of_loop(live, policy, problem)):
        notes.append(
            f"the learned policy loops until the step limit of {limit}. Either it "
            "needs more training, or the rewards favour a loop: `squirrel-gym solve` tells which"
        )
    return notes
