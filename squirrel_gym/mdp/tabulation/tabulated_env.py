"""The table of an env, with what its states stand for."""

import copy
from collections.abc import Hashable, Iterator
from contextlib import contextmanager
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np

from ..spaces import numbering
from ..table_env import TableEnv
from ..trust import Env
from .assembly import Assembly
from .bench import Bench
from .observations import Observations, observation_key
from .snapshot import Snapshot
from .texts import text_of

# Snapshots hold stand-ins that raise if looked at, so they are kept from whatever goes through an
# env's attributes to copy or compare them.
_sources: WeakKeyDictionary[Env, tuple[Bench, dict[int, Snapshot]]] = WeakKeyDictionary()


class TabulatedEnv(TableEnv):
    """What `tabulate` returns. If the source draws frames or text, `render` draws through it."""

    #: Whether its states are those of `sg.numbering(source.observation_space)`.
    keeps_numbering = True
    #: Whether situations that look alike in the source have been told apart.
    is_revealed = False
    #: Its source's observation space, or None if that is not numbered, and action space.
    source_spaces: tuple[Any, Any]
    _examples: list[Any] | None
    _numbers: dict[Hashable, int]
    _texts: dict[int, str]

    @classmethod
    def of(
        cls, bench: Bench, assembly: Assembly, observations: Observations, snapshots: list[Snapshot]
    ) -> "TabulatedEnv":
        goals, limit = assembly.goal_states(), assembly.step_limit
        env = cls(assembly.table, assembly.start, goal_states=goals, step_limit=limit)
        env.name, env.keeps_numbering = f"{bench.name} (tabulated)", assembly.keeps_numbering
        env._numbers, env._texts = observations.numbers, observations.texts
        env.is_revealed, env._examples = assembly.is_revealed, observations.examples
        space = bench.env.observation_space if observations.numbering else None
        env.source_spaces = space, bench.env.action_space
        if not env.keeps_numbering:
            examples = map(assembly.examples.__getitem__, range(assembly.n_states))
            env.looks = np.array([situation.observation for situation in examples])
        _sources[env] = bench, {k: snapshots[v.inner] for k, v in assembly.examples.items()}
        env.metadata = dict(bench.env.metadata)
        if bench.render_mode in ("rgb_array", "ansi"):
            env.render_mode = bench.render_mode
        return env

    #: For each state, the number of its observation; None if that is the state's own.
    looks: Any = None

    def number(self, observation: Any) -> int | None:
        return self._numbers.get(observation_key(observation))

    def state_of(self, observation: Any) -> int:
        """The state for an observation of the source, so that a policy can act there."""
        if (number := self.number(observation)) is not None:
            states = [number] if self.looks is None else np.flatnonzero(self.looks == number)
            if len(states) == 1:
                return int(states[0])
            if len(states):
                raise ValueError(
                    f"{len(states)} states look like {text_of(observation)}, and reveal has told "
                    "them apart. A policy for them needs more than the source shows"
                )
        raise ValueError(f"the source of {self.name} never shows {text_of(observation)}")

    def observation_of(self, state: int) -> Any:
        """What the source shows in a state."""
        number, space = state if self.looks is None else self.looks[state], self.source_spaces[0]
        if space is not None:
            return numbering(space).element(int(number))
        if self._examples is None:
            raise ValueError(f"a copy of {self.name} does not hold its source's observations")
        return copy.deepcopy(self._examples[number])

    def describe(self, state: int) -> str:
        """The state's observation in the source, as text."""
        number = state if self.looks is None else self.looks[state]
        return self._texts.get(number, f"state {state}")

    @property
    def _source(self) -> tuple[Bench, dict[int, Snapshot]] | None:
        return _sources.get(self)

    @property
    def source(self) -> Env | None:
        """The env that was tabulated. A copy has none."""
        return self._source[0].env if self._source else None

    @contextmanager
    def source_in_place(self) -> Iterator[Env]:
        """Within this, the source is in this env's present state, and has its render_mode."""
        assert self._source is not None
        bench, snapshots = self._source
        if self._state not in snapshots:
            raise ValueError(f"the source of {self.name} never reaches state {self._state}")
        with bench.borrowed(self.render_mode):
            snapshots[self._state].restore()
            yield bench.env

    def render(self) -> Any:
        if self._source is None or self.render_mode is None:
            return None
        with self.source_in_place() as source:
            return source.render()

    def twin(self) -> "TabulatedEnv":
        """A copy that can still draw through the source."""
        twin = object.__new__(type(self))
        vars(twin).update(vars(self))
        if self._source:
            _sources[twin] = self._source
        return twin

    def __getstate__(self) -> dict[str, Any]:
        """A copy is only a table."""
        return super().__getstate__() | {"_examples": None, "render_mode": None}
