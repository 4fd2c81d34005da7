"""An env as a command line or a study asks for it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from .making import make_env, with_reset_options
from .old_api import require_env
from .tabulation.tabulate import tabulate
from .tabulation.tabulated_env import TabulatedEnv
from .trust import Env


@dataclass(frozen=True)
class EnvRequest:
    #: An id, `file.py:Class`, `module:Class`, or an env that is already made.
    env: str | Env
    args: Mapping[str, Any] = field(default_factory=dict)
    step_limit: int | None = None
    reset_options: Mapping[str, Any] = field(default_factory=dict)
    tabulate: bool = False
    reveal: bool = False
    ignore: Sequence[str] = ()

    @property
    def tabulates(self) -> bool:
        return self.tabulate or self.reveal or bool(self.ignore)

    def make(self) -> Env:
        source = self.source()
        if self.tabulates:
            return self.tabulated(source, self.reveal)
        return with_reset_options(source, self.reset_options)

    def source(self) -> Env:
        """The env with its arguments and step limit, and nothing more."""
        env = self.env
        env = make_env(env, self.args, self.step_limit) if isinstance(env, str) else env
        require_env(env)
        return env

    def tabulated(self, source: Env, reveal: bool) -> TabulatedEnv:
        return tabulate(source, self.ignore, reveal, reset_options=dict(self.reset_options) or None)
