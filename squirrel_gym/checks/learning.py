"""Whether an agent can solve a problem of two steps."""

from ..global_random import GlobalRandom
from . import probes
from .candidate import SHORT_RUN, Candidate

# A sound agent can be unlucky or slow, so it gets more than one try.
_TRIES = 2000, 2000, 8000


def learns(candidate: Candidate) -> str | None:
    for attempt, episodes in enumerate(_TRIES):
        policy = candidate.reseeded(attempt).start(probes.doors(), episodes).learned_policy()
        if min(policy[0, 2], policy[1, 1]) > 0.5:
            return None
    symptom = f"after {max(_TRIES):,} episodes, policy() misses a reward two steps from the start"
    if _conduct(candidate, prize=1.0) == _conduct(candidate, prize=-1.0):
        return (
            f"{symptom}, and rewards make no difference to it; check that the target includes the "
            "reward, that the step size is above 0, and that act explores"
        )
    return (
        f"{symptom}; check that act explores, that learn moves towards its target, and that policy "
        "picks the best action"
    )


def _conduct(candidate: Candidate, prize: float) -> list[float]:
    with GlobalRandom(candidate.seed):
        trial = candidate.start(probes.doors(prize), 5 * SHORT_RUN)
        return [*trial.learned_policy().flat, *trial.loop.lengths]
