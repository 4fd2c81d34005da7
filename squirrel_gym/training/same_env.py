"""Telling whether an env is the one that a run was trained on."""

import inspect
import warnings
from typing import TYPE_CHECKING, Any

import gymnasium as gym

from ..mdp.making import reset_options_of
from ..mdp.problem import Problem
from ..mdp.traits import difference

if TYPE_CHECKING:
    from .runs import Run

_OURS = __name__.partition(".")[0]


def check_remade(run: "Run", problem: Problem, changed: bool) -> None:
    """Object if the run's id and arguments, which made `problem`, no longer give its env.

    It is an error if that is certain, and a warning if there is doubt, or if the env is about to be
    `changed` anyway.
    """
    if not (reason := _how_traits_differ(run, problem)):
        return
    message = f"{run.env_id} with the run's arguments is not the env it was trained on: {reason}"
    # Releases of Gymnasium differ even in how they round the lake's probabilities.
    if (then := run.versions.get("gymnasium")) != gym.__version__:
        _warn(f"{message}. It was trained with Gymnasium {then}, and this is {gym.__version__}")
    elif changed or problem.why_untrusted:
        _warn(message)
    else:
        raise ValueError(message)


def check_given(run: "Run", problem: Problem, any_step_limit: bool = False) -> None:
    """Warn if an env that the user chose is not the run's, and raise if the run cannot fit it."""
    trained = run.env_name
    sizes = problem.states.size, problem.actions.size
    if run.policy.shape[run.counts_steps :] not in (sizes[:1], sizes):
        raise ValueError(
            f"the run was trained on {trained}, and its policy of shape {run.policy.shape} does "
            f"not fit the {sizes[0]:,} states and {sizes[1]} actions of {problem.name}"
        )
    checks = _how_resets_differ, _how_traits_differ, _how_making_differs
    reason = next(filter(None, (check(run, problem) for check in checks)), None)
    if not reason and not any_step_limit and problem.step_limit != run.step_limit:
        reason = f"its step limit is {problem.step_limit:,}, not {run.step_limit:,}"
    if reason:
        _warn(f"the run was trained on {trained}, and this {problem.name} is another env: {reason}")


def _how_resets_differ(run: "Run", problem: Problem) -> str | None:
    if _same_by_table(run, problem):  # one start can be written in several ways
        return None
    then = {} if run.env_table else run.reset_options  # a table has their start in it
    now = reset_options_of(problem)
    is_same = then.keys() == now.keys() and all(repr(then[key]) == repr(now[key]) for key in now)
    return None if is_same else f"its reset options are {now}, not {then}"


def _how_traits_differ(run: "Run", problem: Problem) -> str | None:
    if [kind.__name__ for kind in problem.changing_wrappers] != run.wrappers:
        return "its wrappers differ"
    if not run.env_traits:  # saved by a version that recorded none
        return None
    reason, kind = difference(run.env_traits, problem.traits), run.env_traits.get("class")
    if not reason and kind != problem.traits["class"] and not _same_by_table(run, problem):
        return f"its class is {problem.traits['class']}, not {kind}"
    return reason


def _how_making_differs(run: "Run", problem: Problem) -> str | None:
    from .runs import as_json

    if _same_by_table(run, problem):
        return None
    if problem.env_id != run.env_id:
        return "its id differs"
    then: dict[str, Any] = as_json(run.env_args)
    return None if as_json(problem.arguments) == then else f"its arguments are not {then}"


def _same_by_table(run: "Run", problem: Problem) -> bool:
    """Whether both envs do just what one table says, however they were made."""
    then, now = run.env_traits, problem.traits
    return all("stepped" not in each for each in (then, now)) and then.get("table") == now["table"]


def _warn(message: str) -> None:
    """Warn from the user's own line, since Python shows a warning once for each line."""
    frame, level = inspect.currentframe(), 1
    while frame and frame.f_globals.get("__name__", "").partition(".")[0] == _OURS:
        frame, level = frame.f_back, level + 1
    warnings.warn(message, stacklevel=level)
