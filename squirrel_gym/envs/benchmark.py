"""What the benchmark envs share."""

from typing import Any

from ..mdp.table_env import TableEnv


class BenchmarkEnv(TableEnv):
    """A table that starts in state 0. It takes `render_mode=None`, which many programs pass."""

    def __init__(self, P: Any, render_mode: None, step_limit: int | None = None) -> None:
        if render_mode is not None:
            raise TypeError(f"{type(self).__name__} draws nothing, so render_mode must be None")
        super().__init__(P, step_limit=step_limit)
