"""Whether an agent tells the two ends of an episode apart.

A failure counts only if the agent passes a control, which is alike but for the point in question.
"""

from statistics import fmean

from .candidate import Candidate, CannotTell
from .scenes import FalsePromise, Gates, TruncatedGates

_EPISODES = 1500


def bootstraps_on_truncation(candidate: Candidate) -> str | None:
    def share_to_rich(scene: Gates, attempt: int = 0) -> float:
        return scene.share_to_rich(
            candidate.reseeded(attempt).start(scene, _EPISODES).learned_policy()
        )

    shares = [share_to_rich(TruncatedGates())]
    if shares[0] > 0.9:
        return None
    # Monte Carlo and REINFORCE never bootstrap, so they fail the control too.
    if share_to_rich(Gates()) < 1:
        raise CannotTell
    shares += [share_to_rich(TruncatedGates(), attempt) for attempt in (1, 2)]
    if fmean(shares) > 0.65:  # clearly better than the toss of a coin
        return None
    # A slow learner also chooses badly, but it chooses otherwise once the prizes are swapped.
    swapped = [share_to_rich(TruncatedGates(prize=-1.0), attempt) for attempt in range(3)]
    if fmean(shares) - fmean(swapped) > 0.1:
        raise CannotTell
    return "it treats truncation as termination; when only truncated, keep the next state's value"


def stops_at_termination(candidate: Candidate) -> str | None:
    def is_lured(lure: float, also_truncated: bool) -> bool:
        trial = candidate.start(FalsePromise(lure, also_truncated), _EPISODES)
        return bool(trial.learned_policy()[FalsePromise.START, 0] > 0.5)

    for also_truncated in (False, True):
        if is_lured(1.0, also_truncated):
            if is_lured(0.0, also_truncated):
                raise CannotTell
            return "it bootstraps past termination; when terminated, the target is the reward alone"
    return None
