"""The rules of the maze, worked out once for every state and move."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields
from enum import IntEnum
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..mdp.table import Floats, Table
from ..validation import check_flag, check_names, check_number
from .layout import (
    ACORN,
    BIG_ACORN,
    FIERCE_HUNTER,
    HOME,
    HUNTER,
    HUNTERS,
    WALL,
    Layout,
    count_states,
)

MOVE_NAMES = ("right", "left", "up", "down")
MOVES = ((0, 1), (0, -1), (-1, 0), (1, 0))
N_MOVES = len(MOVES)


class Event(IntEnum):
    """What a step led to. `info["event"]` holds the value."""

    START = 0
    BUMP = 1
    MOVE = 2
    ACORN = 3
    HUNTER = 4
    HOME = 5


@dataclass(frozen=True)
class Rewards:
    acorn: float = 50.0
    big_acorn: float = 80.0
    hunter: float = -20.0
    fierce_hunter: float = -50.0
    home: float = 10.0
    closer: float = 10.0
    away: float = -10.0

    @classmethod
    def with_changes(cls, changes: Mapping[str, float]) -> "Rewards":
        if not isinstance(changes, Mapping):
            raise ValueError(f'rewards must be a dict such as {{"away": -5}}, not {changes!r}')
        check_names("reward", changes, (reward.name for reward in fields(cls)))
        return cls(**{name: check_number(f"reward {name!r}", changes[name]) for name in changes})


@dataclass(frozen=True)
class Rules:
    slip: float
    regrow_acorns: bool
    hunters_end_episode: bool
    rewards: Rewards

    def __post_init__(self) -> None:
        check_number("slip", self.slip, 0, 1)
        check_flag("regrow_acorns", self.regrow_acorns)
        check_flag("hunters_end_episode", self.hunters_end_episode)


class Effect(NamedTuple):
    """What a step pays and means."""

    reward: float
    event: int
    terminated: bool
    is_success: bool


# Effects are numbered so that the table needs a byte for each. Entering a cell that holds one of
# `_PRIZES` has the effect `_PRIZE + its position`.
_BUMP, _CLOSER, _AWAY, _ENDED, _PRIZE = range(5)
_PRIZES = (ACORN, BIG_ACORN, HUNTER, FIERCE_HUNTER, HOME)


class Dynamics:
    """Where each move leads from each state, and with which of `effects`.

    A state is `eaten * n_cells + cell`. The single env, the vector env and the table all read
    `next_state[state, move]` and `effect[state, move]`.
    """

    def __init__(self, layout: Layout, rules: Rules) -> None:
        self.layout = layout
        self.eatable = [] if rules.regrow_acorns else layout.acorns
        self.n_states = count_states(layout.n_cells, len(self.eatable))
        self.effects = _effects(rules)
        #: For each cell, whether the squirrel never moves on from it.
        self.final = layout.holds(HOME + WALL + (HUNTERS if rules.hunters_end_episode else ""))
        self.next_state, self.effect = self._moves()
        # A slip k turns the action into the move `action ^ k`: 0 keeps it, and 1, 2 and 3 give
        # the three others. Slips that cannot happen are left out.
        chances = np.array([1 - rules.slip, *[rules.slip / 3] * 3], np.float64)
        self.slips = np.flatnonzero(chances)
        self.slip_chances = chances[self.slips]

    def eaten_cells(self, state: int) -> list[int]:
        """The cells whose acorn is gone in `state`."""
        return in_mask(self.eatable, state // self.layout.n_cells)

    def draw_slips(self, rng: np.random.Generator, count: int) -> NDArray[np.intp]:
        """Spend one random number on each of `count` slips, as Gymnasium's toy-text envs do."""
        draws, picks = rng.random(count), np.zeros(count, np.uint8)
        for bound in self.slip_chances.cumsum():
            picks += draws >= bound
        return np.append(self.slips, self.slips[0]).take(picks)

    @cached_property
    def table(self) -> Table:
        moves = np.arange(N_MOVES)[:, None] ^ self.slips
        final = np.tile(self.final, self.n_states // self.layout.n_cells)
        counts = np.where(final, 1, len(self.slips)).repeat(N_MOVES)
        # An ended state has one outcome, itself.
        kept = (np.arange(len(self.slips)) < counts[:, None]).ravel()
        probability: Floats = np.where(counts[:, None] == 1, 1.0, self.slip_chances).ravel()[kept]
        effect = self.effect[:, moves].ravel()[kept]
        rewards, _, ends, _ = map(np.array, zip(*self.effects, strict=True))
        return Table(
            n_states=self.n_states,
            n_actions=N_MOVES,
            offsets=np.concatenate([[0], counts.cumsum()]).astype(np.uint32),
            probability=probability,
            next_state=self.next_state[:, moves].ravel()[kept],
            reward=rewards[effect],
            terminated=ends[effect],
        )

    def _moves(self) -> tuple[NDArray[np.uint32], NDArray[np.uint8]]:
        layout = self.layout
        cells = np.arange(layout.n_cells, dtype=np.uint32)[:, None]
        target = np.where(self.final[:, None], cells, _neighbours(layout))

        # From the weakest claim on the reward to the strongest.
        closer = layout.distance_home[target] < layout.distance_home[cells]
        plain = np.where(closer, np.uint8(_CLOSER), np.uint8(_AWAY))
        effect = plain.copy()
        for number, letter in enumerate(_PRIZES):
            effect[layout.holds(letter)[target]] = _PRIZE + number
        effect[target == cells] = _BUMP
        effect[self.final] = _ENDED

        # Copy the moves for each set of eaten acorns, then mend those that enter an acorn's cell.
        eaten = np.arange(1 << len(self.eatable), dtype=np.uint32)[:, None]
        next_state = eaten * np.uint32(layout.n_cells) + target.ravel()
        effects = np.tile(effect.ravel(), (len(eaten), 1))
        for bit, cell in enumerate(self.eatable):
            entries = np.flatnonzero((target == cell) & (cells != cell))
            next_state[:, entries] = (eaten | 1 << bit) * layout.n_cells + cell
            gone = eaten >> bit & 1
            effects[:, entries] = np.where(gone, plain.flat[entries], effect.flat[entries])
        return next_state.reshape(-1, N_MOVES), effects.reshape(-1, N_MOVES)


def in_mask(acorns: Sequence[int], eaten: int) -> list[int]:
    """Those of `acorns` whose bit is set in `eaten`."""
    return [cell for bit, cell in enumerate(acorns) if eaten >> bit & 1]


def _effects(rules: Rules) -> list[Effect]:
    rewards, caught = rules.rewards, bool(rules.hunters_end_episode)
    return [
        Effect(reward, event.value, terminated, event is Event.HOME)
        for reward, event, terminated in (
            (rewards.away, Event.BUMP, False),
            (rewards.closer, Event.MOVE, False),
            (rewards.away, Event.MOVE, False),
            (0.0, Event.BUMP, True),
            (rewards.acorn, Event.ACORN, False),
            (rewards.big_acorn, Event.ACORN, False),
            (rewards.hunter, Event.HUNTER, caught),
            (rewards.fierce_hunter, Event.HUNTER, caught),
            (rewards.home, Event.HOME, True),
        )
    ]


def _neighbours(layout: Layout) -> NDArray[np.uint32]:
    """The cell that each move reaches from each cell: the same one, if it is blocked."""
    n_rows, n_cols = layout.shape
    cells = np.arange(layout.n_cells).reshape(layout.shape)
    enterable = np.where(layout.holds(WALL).reshape(layout.shape), -1, cells)
    enterable = np.pad(enterable, 1, constant_values=-1)
    neighbours = np.empty((layout.n_cells, N_MOVES), np.uint32)
    for move, (down, right) in enumerate(MOVES):
        beside = enterable[1 + down : 1 + down + n_rows, 1 + right : 1 + right + n_cols]
        neighbours[:, move] = np.where(beside < 0, cells, beside).ravel()
    return neighbours
