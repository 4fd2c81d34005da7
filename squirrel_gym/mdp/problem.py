"""What training, solving and scoring need to know about an env."""

from collections.abc import Callable
from contextlib import suppress
from functools import cached_property
from typing import TYPE_CHECKING, Any

import gymnasium as gym
import numpy as np

from . import trust
from .adapters import adapter_for
from .digest import table_digest
from .old_api import require_env
from .spaces import action_numbering, numbering
from .success import Success
from .table import PROBABILITY_TOLERANCE, Flags, Floats, Table, check_size
from .toy_text import read_toy_text
from .traits import Traits, traits_of
from .trust import DEFAULT_STEP_LIMIT, Env

if TYPE_CHECKING:
    from .tabulation.claims import Verdict


_TABULATE = "sg.tabulate(env) works out the table from its code"


class Problem:
    """An env with its states and actions numbered, its real step limit and, if it has one, its
    table."""

    def __init__(self, env: Env) -> None:
        require_env(env)
        self._make_env: Callable[[], Env] = lambda: env
        self.adapter = adapter_for(type(self.base))
        self.env_id: str | None = self.base.spec.id if self.base.spec else None
        self.name = trust.name_of(env)
        #: The class of each wrapper from the outside in, then that of the env itself.
        self.kinds = tuple(map(type, trust.layers(env)))
        self.wrappers = tuple(trust.added_wrappers(env))
        #: The state that reset options have put in place of the env's own start, if any.
        self.chosen_start = trust.chosen_start(env)
        try:
            self.states = numbering(env.observation_space)
            self.actions = action_numbering(env.action_space)
        except ValueError as error:
            wrappers = "".join(f" in {kind.__name__}" for kind in self.wrappers[::-1])
            raise ValueError(f"{self.name}{wrappers}: {error}") from None
        check_size(self.name, self.states.size, self.actions.size)

    @cached_property
    def env(self) -> Env:
        return self._make_env()

    @cached_property
    def base(self) -> Any:
        return self.env.unwrapped

    def detached(self, make_env: Callable[[], Env]) -> "Problem":
        """A copy that shares this table and holds no env. If it needs one, it calls `make_env`."""
        if not self.why_stepped:
            _ = self.step_limit, self.arguments, self.goals, self.traits  # while it is at hand
        other = object.__new__(Problem)
        vars(other).update(vars(self), _make_env=make_env)
        for name in ("env", "base"):
            vars(other).pop(name, None)
        return other

    @property
    def changing_wrappers(self) -> list[type]:
        """The added wrappers that do more than observe."""
        return [kind for kind in self.wrappers if kind not in trust.OBSERVING_WRAPPERS]

    @cached_property
    def step_limit(self) -> int:
        """The env's step limit, or a default."""
        limit = trust.stated_step_limit(self.env)
        suggest = getattr(self.base, "suggest_step_limit", lambda start: 0)
        return limit or max(DEFAULT_STEP_LIMIT, suggest(self.chosen_start))

    @cached_property
    def arguments(self) -> dict[str, Any]:
        """The arguments that make this env again, wherever that is done."""
        given = dict(self.base.spec.kwargs) if self.base.spec else {}
        given.pop("render_mode", None)
        if hasattr(self.base, "portable_arguments"):
            return dict(self.base.portable_arguments(given))
        return self.adapter.portable_arguments(self.base, given) if self.adapter else given

    @cached_property
    def table(self) -> Table:
        """The env's table; a ValueError says why there is none that describes it."""
        reason = trust.why_table_misleads(self.env)
        if not reason and self.verdict and self.verdict.mismatch:
            reason = f"its P disagrees with step: {self.verdict.mismatch}"
        if reason:
            raise ValueError(f"cannot use the table of {self.name}: {reason}. {_TABULATE}")
        return self.published_table

    @cached_property
    def verdict(self) -> "Verdict | None":
        """How the env's steps compare with its table. None if known code makes them agree."""
        if not trust.needs_checking(self.env):
            return None
        from .tabulation.claims import hold_against_step  # only users' own envs need it

        start = None
        if trust.claims_to_follow_table(self.env):
            with suppress(ValueError):
                start = self.start
        return hold_against_step(self.env, self.published_table, start)

    @cached_property
    def published_table(self) -> Table:
        """The table that the env gives, whether or not it describes the env."""
        publisher: Any = trust.publisher(self.env)
        if isinstance(getattr(publisher, "table", None), Table):
            return publisher.table  # type: ignore[no-any-return]
        if not hasattr(publisher, "P"):
            raise ValueError(f"{self.name} has no table P of its transitions. {_TABULATE}")
        spaces = self.env.observation_space, self.env.action_space
        if not all(isinstance(space, gym.spaces.Discrete) for space in spaces):
            raise ValueError(f"the table P of {self.name} needs Discrete spaces")
        states, actions = (
            range(space.element(0), space.element(space.size))
            for space in (self.states, self.actions)
        )
        return read_toy_text(publisher.P, states, actions)

    @cached_property
    def start(self) -> Floats:
        """The chance of starting in each state."""
        if self.chosen_start is not None:
            return np.eye(1, self.states.size, self.chosen_start).ravel()
        owners = trust.publisher(self.env), self.base
        given = (getattr(owner, "initial_state_distrib", None) for owner in owners)
        chances = np.array(next((each for each in given if each is not None), ()), np.float64)
        if chances.shape != (self.states.size,) or not (
            chances.min() >= 0 and abs(chances.sum() - 1) <= PROBABILITY_TOLERANCE
        ):
            raise ValueError(f"{self.name} needs an initial_state_distrib that sums to 1")
        return chances

    @cached_property
    def digest(self) -> str:
        return table_digest(self)

    @cached_property
    def traits(self) -> Traits:
        return traits_of(self)

    @cached_property
    def why_untrusted(self) -> str | None:
        """Why the env must be stepped, without building the table of an env that we know."""
        if reason := trust.why_table_is_untrusted(self.env):
            return reason
        with suppress(ValueError):  # `why_stepped` says what is wrong with the table itself
            if self.verdict and (fault := self.verdict.mismatch or self.verdict.straying):
                return f"{self.name} does not follow its table: {fault}"
        return None

    @cached_property
    def why_stepped(self) -> str | None:
        """Why the table cannot stand in for the env, or None if it can."""
        reason = self.why_untrusted
        if reason is None:
            try:
                _ = self.table, self.start
            except ValueError as error:
                return str(error)
        return reason

    @cached_property
    def goals(self) -> Flags | None:
        """For each state of the unwrapped env, whether ending there is a success, if known."""
        return Success(self.env).goals
