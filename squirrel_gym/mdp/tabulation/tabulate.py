"""Working out an env's table."""

import warnings
from collections.abc import Iterable, Mapping
from typing import Any

from ...validation import as_names, check_flag
from ..making import EnvLike, make_env
from ..old_api import require_env
from ..problem import Problem
from .assembly import Assembly
from .bench import Bench
from .errors import HiddenStateError, TabulateError
from .exploration import Explorer, exploring
from .tabulated_env import TabulatedEnv
from .witness import Witness

_FEWEST_REAL_STEPS, _MOST_REAL_STEPS = 1000, 5000


def tabulate(
    env: EnvLike,
    ignore: Iterable[str] = (),
    reveal: bool = False,
    *,
    reset_options: Mapping[str, Any] | None = None,
    progress: bool | None = None,
) -> TabulatedEnv:
    """Work out the exact table of an ordinary env, by running its own `reset` and `step`.

    Each is run once for every outcome of its random draws. The table is then held against real
    episodes, and the env is left as it was.

    Args:
        env: An id, `file.py:Class` or an instance, with any wrappers.
        ignore: The names of attributes that change no outcome, such as a log that is printed.
        reveal: Whether to tell apart situations that look alike but behave differently.
        reset_options: What to pass to `reset` as `options`.
        progress: Whether to show a progress bar. None shows one in terminals and notebooks.

    Returns:
        A `TableEnv` with the env's step limit. If the observation is Markov and its space is
        finite, the states are those of `sg.numbering`. Otherwise they are numbered as they were
        found, and `state_of(observation)` gives the number.

    Raises:
        TabulateError: The observation hides something, a draw cannot be followed, or there are
            too many states. The message names the attribute or the draw.

    Example:
        >>> lake = gym.wrappers.TransformReward(gym.make("FrozenLake-v1"), lambda r: 10 * r)
        >>> round(sg.evaluate(sg.solve("FrozenLake-v1").policy, sg.tabulate(lake)).ceiling, 4)
        7.4419
    """
    ignore = as_names(ignore)
    reveal = check_flag("reveal", reveal)
    source = make_env(env) if isinstance(env, str) else env.env if isinstance(env, Problem) else env
    require_env(source)
    bench = Bench(source, reset_options)

    def assemble(explorer: Explorer) -> tuple[TabulatedEnv, str | None]:
        runner = explorer.runner
        assembly = Assembly(runner, explorer.explore(reveal), reveal)
        table = TabulatedEnv.of(bench, assembly, runner.observations, runner.snapshots)
        return table, runner.observations.misfit

    try:
        table, misfit = exploring(bench, assemble, ignore=ignore, progress=progress)
        steps = min(max(10 * len(table.table.next_state), _FEWEST_REAL_STEPS), _MOST_REAL_STEPS)
        start, limit = table.initial_state_distrib, table.step_limit
        witness = Witness(bench, table.table, table.number, table.looks, start, limit)
        if objection := witness.objection(steps):
            cause = f"{' or '.join(ignore)} matters after all, or " if ignore else ""
            raise TabulateError(
                f"real episodes differ from the table that was worked out: {objection}. So {cause}"
                "it has a state or a source of chance that cannot be followed, such as the time"
            )
    except HiddenStateError:
        raise
    except TabulateError as error:
        raise type(error)(f"cannot tabulate {bench.name}: {error}") from error.__cause__
    if misfit:
        warnings.warn(f"{bench.name}: {misfit}, so states are numbered as found", stacklevel=2)
    return table
