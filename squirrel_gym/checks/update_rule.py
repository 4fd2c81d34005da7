"""Whether an agent's action values bear the mark of a known slip in the update rule.

Values that are merely unusual are no fault: bonuses, scaled rewards and slow steps all make them.
"""

import numpy as np

from .action_values import Measurements, measure, read
from .candidate import Candidate, CannotTell
from .learning import learns
from .scenes import Chains, Fork

_UPDATE = "q[s, a] += alpha * (target - q[s, a])"
_TARGET = "reward + gamma * (the next state's value)"


def _measurements(candidate: Candidate) -> Measurements:
    """Four promises share one experiment."""
    if "measurements" not in candidate.findings:
        try:
            candidate.findings["measurements"] = measure(candidate)
        except Exception:  # it has no such table, or cannot live with a single action
            candidate.findings["measurements"] = None
    found: Measurements | None = candidate.findings["measurements"]
    if found is None:
        raise CannotTell
    return found


def _near(value: float, wanted: float, tolerance: float = 0.02) -> bool:
    return abs(value - wanted) <= tolerance


def _keeps_only_the_last(seen: Measurements, least_step: float) -> bool:
    if seen.plans or (seen.alpha or 0) > least_step:  # then it does so on purpose
        return False
    steps = seen.step_sizes
    return len(steps) >= 3 and bool(steps.min() > least_step)


def moves_towards_its_target(candidate: Candidate) -> str | None:
    seen = _measurements(candidate)
    worth = seen.last_reward_weight
    changes = np.diff(seen.surprised[:, :, Chains.WIN], axis=0)
    only_rises = changes.min() >= 0 and changes.max() > 0
    if worth > 2 and only_rises and not seen.has_critic:
        return (
            f"a single reward of 1 came to be worth {worth:.3g}, and rising; the update probably "
            f"does not subtract q[s, a]. Write {_UPDATE}"
        )
    if worth < -0.5 or abs(worth) > 1e6:
        return (
            f"a single reward of 1 came to be worth {worth:.3g}; a sign is probably flipped. "
            f"Write {_UPDATE}"
        )
    if 0 < worth < 0.9 and _keeps_only_the_last(seen, 0.9):
        return (
            f"a reward of 1 stays worth only {worth:.3g}, and each update wipes out the last; "
            f"it probably has = for +=, or alpha on the target alone. Write {_UPDATE}"
        )
    if not worth > 0.01:  # as with preferences, which stand still when there is no choice
        raise CannotTell
    return None


def averages_outcomes(candidate: Candidate) -> str | None:
    seen = _measurements(candidate)
    if not _near(seen.last_reward_weight, 1, 0.5) or (seen.alpha or 0) >= 1:
        raise CannotTell
    if _keeps_only_the_last(seen, 1 - 1e-6):
        return (
            "each value jumps to its latest target, so that luck decides the policy; the step "
            f"size alpha is probably missing. Write {_UPDATE}"
        )
    return None


def discounts(candidate: Candidate) -> str | None:
    seen = _measurements(candidate)
    if advice := _misplaced_factor(seen):
        return advice
    if seen.gamma is None or not _near(seen.last_reward_weight, 1, 0.1):
        raise CannotTell  # without a gamma to compare with, not discounting may be meant
    tolerance = (1 - seen.gamma) / 5
    if seen.gamma < 1 and all(
        _near(each, 1, tolerance) for each in (seen.discount, seen.reward_weight)
    ):
        return (
            "a later reward is worth as much as one now, though gamma is below 1; gamma is "
            f"probably missing from the target, which is {_TARGET}"
        )
    return None


def _misplaced_factor(seen: Measurements) -> str | None:
    """Why a reward of 1 is not worth 1, if the discount tells."""
    weight, discount = seen.reward_weight, seen.discount
    if seen.gamma == 1 or not (weight > 0.05 and abs(weight - 1) > 5e-4):
        return None
    # A gamma of 0.99 in the wrong place moves the weight by only 0.01, so matches must be close.
    tolerance = min(abs(weight - 1) / 10, 0.05)
    if weight > 1 and _near(discount, 1, tolerance):
        return (
            f"a reward of 1 is worth {weight:.4g}, and the future is not discounted; gamma "
            "probably multiplies q[s, a] too. Write reward + gamma * future - q[s, a], not "
            "reward + gamma * (future - q[s, a])"
        )
    if weight > 1.2 and discount > 1.2 and seen.last_reward_weight > 1.2:
        return (
            f"the next state's value counts {discount:.3g} times over; the target is probably "
            f"not multiplied by alpha. Write {_UPDATE}"
        )
    # Slow learning also leaves a weight off 1, but not by the same amount in two states.
    if not any(_near(seen.last_reward_weight, each, tolerance / 2) for each in (weight, 1)):
        return None
    if weight < 1 and _near(discount, 1, tolerance):
        return f"gamma is probably on the reward instead of the future; the target is {_TARGET}"
    if weight < 1 and _near(discount, weight, 1e-4):
        return (
            f"a reward of 1 is worth only {weight:.4g}; gamma probably multiplies the reward "
            f"too. The target is {_TARGET}"
        )
    return None


def looks_ahead(candidate: Candidate) -> str | None:
    seen = _measurements(candidate)
    if not _near(seen.last_reward_weight, 1, 0.1) or (seen.gamma is not None and seen.gamma < 0.05):
        raise CannotTell
    if seen.discount < -0.04 and _near(seen.reward_weight, 1):
        return f"a good next state lowers a value; a sign is probably flipped in {_TARGET}"
    if _near(seen.discount, 0, 1e-3) and seen.reward_weight > 0.9:
        return f"the next state's value never arrives; {_why_nothing_arrives(seen)}"
    if slip := _wrong_summary(seen):
        return f"it values the next state by {slip}; use the max, or the action taken there"
    return None


def _why_nothing_arrives(seen: Measurements) -> str:
    if seen.reward_weight > 1.04:
        return "the target probably reads q[state] where it should read q[next_state]"
    trial = seen.candidate.start(Fork(), 500)
    trial.run_until(trial.episodes)
    if np.nanmin(read(trial, seen.tables)[:, Fork.HALL]) > 0.05:  # yet all rewards are negative
        return "the target probably adds an action's number, such as argmax for max"
    if learns(seen.candidate) is None:  # the table that was read is a model's rewards
        raise CannotTell
    return f"unless terminated, the target is {_TARGET}"


def _wrong_summary(seen: Measurements) -> str | None:
    """Which wrong summary of the values in FORK keeps matching the values in HALL, if any."""
    if not (seen.step_sizes > 1e-3).any():
        return None  # values that have stopped learning recall the early days of random actions
    scene, discount = Fork(), seen.discount
    trial = seen.candidate.start(scene, 1500)
    history = []
    for episode in range(1050, trial.episodes + 1, 50):
        trial.run_until(episode)
        history.append(read(trial, seen.tables).mean(axis=0))
    values = np.array(history)
    fork, well_tried = values[:, Fork.FORK], scene.tries[Fork.HALL] >= 100
    backed_up = values[:, Fork.HALL] / discount

    if scene.tries[Fork.FORK].min() < 15:
        return None  # Double Q undervalues a state whose actions it has hardly tried
    # An on-policy method that acts almost at random rightly finds the mean.
    habits = scene.tries[Fork.FORK] / scene.tries[Fork.FORK].sum()
    if not (fork @ habits - fork.mean(axis=1) > 0.1).all():
        return None
    summaries = {
        "the mean of its actions": fork.mean(axis=1, keepdims=True),
        "the min, its worst action": fork.min(axis=1, keepdims=True),
        "the sum of its actions": fork.sum(axis=1, keepdims=True),
    }
    for slip, summary in summaries.items():
        if (abs(backed_up - summary)[:, well_tried] < 0.04).all():
            return slip
    if (abs(backed_up - fork) < 0.15).all() and (np.ptp(backed_up, axis=1) > 0.5).all():
        return "the action just taken, as in q[next_state, action]"
    return None
