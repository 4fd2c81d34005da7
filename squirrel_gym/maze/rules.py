"""The rules of the maze, worked out once for every state and move."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..mdp.table import Flags, Floats, Indices, Table, offsets_of
from ..validation import check_flag, check_names, check_number
from .layout import Layout
from .patrols import Route
from .states import States
from .tiles import HOME, HUNTER, HUNTERS, KINDS, WALL, Event, read_pair

MOVE_NAMES = ("right", "left", "up", "down")
MOVES = ((0, 1), (0, -1), (-1, 0), (1, 0))
N_MOVES = len(MOVES)

_PRIZES = [kind for kind in KINDS.values() if kind.reward is not None]
DEFAULT_REWARDS = {kind.name: kind.reward or 0.0 for kind in _PRIZES}
DEFAULT_REWARDS |= {"closer": 10.0, "away": -10.0}
# A slip k turns the action into the move `action ^ k`: 0 keeps it, 1 reverses it, and 2 and 3 turn
# it to the sides. These are the slips that each `slip_to` allows.
_SLIPS = {"any": (1, 2, 3), "sides": (2, 3)}


def read_rewards(changes: Mapping[str, float]) -> dict[str, float]:
    if not isinstance(changes, Mapping):
        raise ValueError(f'rewards must be a dict such as {{"away": -5}}, not {changes!r}')
    check_names("reward", changes, DEFAULT_REWARDS)
    return DEFAULT_REWARDS | {k: check_number(f"reward {k!r}", v) for k, v in changes.items()}


@dataclass(frozen=True)
class Rules:
    slip: float
    slip_to: str
    regrow_acorns: bool
    hunters_end_episode: bool
    rewards: dict[str, float]

    def __post_init__(self) -> None:
        check_number("slip", self.slip, 0, 1)
        check_names("slip_to", [self.slip_to], _SLIPS)
        check_flag("regrow_acorns", self.regrow_acorns)
        check_flag("hunters_end_episode", self.hunters_end_episode)


class Effect(NamedTuple):
    """What a step pays and means."""

    reward: float
    event: int
    terminated: bool
    is_success: bool


# Effects are numbered so that the table needs only a byte or two for each. After these come those
# of entering each of `_PRIZES`, and then each tile that has its own reward.
_BUMP, _CLOSER, _AWAY, _ENDED, _PRIZE = range(5)
_MEETING = _PRIZE + _PRIZES.index(KINDS[HUNTER])


class Dynamics:
    """Where each move leads from each state, and with which of `effects`.

    The single env, the vector env and the table all read `next_state[state, move]` and
    `effect[state, move]`.
    """

    def __init__(self, layout: Layout, rules: Rules, routes: tuple[Route, ...] = ()) -> None:
        self.layout, self.rules, self.routes = layout, rules, routes
        acorns = () if rules.regrow_acorns else tuple(layout.acorns)
        self.states = States(layout.n_cells, acorns, int(np.lcm.reduce([1, *map(len, routes)])))
        self.n_states = self.states.size
        self._paying_tiles = [each for each in layout.special_cells if each[0].reward is not None]
        self.effects = self._effects()
        #: For each cell, whether the squirrel never moves on from it.
        self.final = layout.holds(HOME + WALL + (HUNTERS if rules.hunters_end_episode else ""))
        self.next_state, self.effect = self._moves()
        chances = np.zeros(N_MOVES)
        chances[0], slips = 1 - rules.slip, list(_SLIPS[rules.slip_to])
        chances[slips] = rules.slip / len(slips)
        self.slips = np.flatnonzero(chances)  # those that cannot happen are left out
        self.slip_chances = chances[self.slips]

    def hunter_cells(self, state: int) -> list[int]:
        """Where each patrolling hunter is."""
        phase = self.states.decode(state).phase
        return [int(route[phase % len(route)]) for route in self.routes]

    def start_at(self, place: Any) -> int:
        """The state for the reset option `start`, which is a (row, col)."""
        cell = self.layout.cell_at("the start", place := read_pair("start", place))
        is_caught = self.rules.hunters_end_episode and cell in self.hunter_cells(0)
        if self.final[cell] or is_caught:
            name = KINDS[HUNTER if is_caught else self.layout.letters[cell]].name
            raise ValueError(f"no episode can start at {place}, which holds a {name}")
        return int(self.states.encode(cell))

    def pick_slips(self, draws: Floats) -> NDArray[np.intp]:
        """The slip for each random number, as Gymnasium's toy-text envs would pick it."""
        picks = np.zeros(len(draws), np.uint8)
        for bound in self.slip_chances.cumsum():
            picks += draws >= bound
        return np.append(self.slips, self.slips[0]).take(picks)

    def pick_start(self, draw: float) -> int:
        """The start for one random number. Each is equally likely."""
        return int(self.pick_starts(draw))

    def pick_starts(self, draws: float | Floats) -> Any:
        return self._start_cells[self._start_bounds.searchsorted(draws, "right")]

    @cached_property
    def _start_cells(self) -> NDArray[np.int64]:
        """Rounding can leave the last bound below a draw. Toy-text envs then pick the first."""
        return np.array([*self.layout.starts, self.layout.starts[0]], np.int64)

    @cached_property
    def _start_bounds(self) -> Floats:
        return np.full(len(self.layout.starts), 1 / len(self.layout.starts)).cumsum()

    @cached_property
    def table(self) -> Table:
        moves = np.arange(N_MOVES)[:, None] ^ self.slips
        counts = np.where(self.effect[:, 0] == _ENDED, 1, len(self.slips)).repeat(N_MOVES)
        # An ended state has one outcome, itself.
        kept = (np.arange(len(self.slips)) < counts[:, None]).ravel()
        probability: Floats = np.where(counts[:, None] == 1, 1.0, self.slip_chances).ravel()[kept]
        effect = self.effect[:, moves].ravel()[kept]
        rewards, _, ends, _ = map(np.array, zip(*self.effects, strict=True))
        return Table(
            n_states=self.n_states,
            n_actions=N_MOVES,
            offsets=offsets_of(counts),
            probability=probability,
            next_state=self.next_state[:, moves].ravel()[kept],
            reward=rewards[effect],
            terminated=ends[effect],
        )

    @property
    def recipe(self) -> list[NDArray[Any]]:
        """All that decides the table and the starts. Saved runs hold a digest of it."""
        layout = self.layout
        parts: list[NDArray[Any]] = [
            np.frombuffer(layout.letters.encode(), np.uint8),
            np.array([*layout.shape, layout.starts[0], self.n_states], np.int64),
            np.array([(each.reward, each.terminated) for each in self.effects], np.float64),
            self.slip_chances,
        ]
        if self.rules.slip and self.rules.slip_to != "any":
            parts.append(self.slips.astype(np.int64))
        for tile, cells in layout.special_cells:
            parts.append(np.array([-1, tile.reward is None, *tile.push, *cells], np.int64))
        return parts + [np.append(-2, route) for route in self.routes]

    def _effects(self) -> list[Effect]:
        rewards, caught = self.rules.rewards, bool(self.rules.hunters_end_episode)

        def entering(event: Event, reward: Any) -> Effect:
            is_home = event is Event.HOME
            return Effect(
                reward, event.value, is_home or (caught and event is Event.HUNTER), is_home
            )

        return [
            entering(Event.BUMP, rewards["away"]),
            entering(Event.MOVE, rewards["closer"]),
            entering(Event.MOVE, rewards["away"]),
            Effect(0.0, Event.BUMP.value, True, False),
            *(entering(kind.event, rewards[kind.name]) for kind in _PRIZES),
            *(entering(KINDS[tile.like].event, tile.reward) for tile, _ in self._paying_tiles),
        ]

    def _moves(self) -> tuple[Indices, NDArray[Any]]:
        layout, states = self.layout, self.states
        cells = np.arange(layout.n_cells, dtype=np.uint32)[:, None]
        target = np.where(self.final[:, None], cells, _landings(layout))

        # From the weakest claim on the reward to the strongest.
        closer = layout.distance_home[target] < layout.distance_home[cells]
        plain = np.where(closer, np.uint8(_CLOSER), np.uint8(_AWAY))
        entering = np.zeros(layout.n_cells, np.min_scalar_type(len(self.effects)))
        places: list[Any] = [
            *(layout.holds(k.letter) for k in _PRIZES),
            *(c for _, c in self._paying_tiles),
        ]
        for number, place in enumerate(places, _PRIZE):
            entering[place] = number
        effect = np.where(entering[target] > 0, entering[target], plain)
        effect[target == cells] = _BUMP
        effect[self.final] = _ENDED

        # Copy the moves for each phase and set of eaten acorns, then mend those that differ.
        phase = np.arange(states.period, dtype=np.uint32)[:, None, None]
        eaten = np.arange(1 << len(states.acorns), dtype=np.uint32)[:, None]
        later = (phase + 1) % states.period
        next_state = states.encode(target.ravel(), eaten, later)
        effects = np.tile(effect.ravel(), (states.period, len(eaten), 1))
        for bit, cell in enumerate(states.acorns):
            entries = np.flatnonzero((target == cell) & (cells != cell))
            next_state[..., entries] = states.encode(cell, eaten | 1 << bit, later)
            gone = eaten >> bit & 1
            effects[..., entries] = np.where(gone, plain.flat[entries], effect.flat[entries])
        if self.routes:
            meets, is_over = (each[:, None] for each in self._meetings(target))
            np.copyto(next_state, states.encode(target.ravel(), eaten, later), where=meets)
            np.copyto(next_state, states.encode(cells.repeat(N_MOVES), eaten, phase), where=is_over)
            np.copyto(effects, _MEETING, where=meets)
            np.copyto(effects, _ENDED, where=is_over)
        return next_state.reshape(-1, N_MOVES), effects.reshape(-1, N_MOVES)

    def _meetings(self, target: Indices) -> tuple[Flags, Flags]:
        """For each phase, and cell and move: whether it meets a patrol, and whether all is over."""
        phases = np.arange(self.states.period)
        holds = np.zeros((len(phases), self.layout.n_cells), np.bool_)
        swaps = np.zeros((*holds.shape, N_MOVES), np.bool_)
        for route in self.routes:
            now, later = route[phases % len(route)], route[(phases + 1) % len(route)]
            holds[phases, now] = True
            swaps[phases, later] |= target[later] == now[:, None]
        meets = swaps | np.roll(holds, -1, axis=0)[:, target]
        is_over = self.final | (holds & bool(self.rules.hunters_end_episode))
        return meets.reshape(len(phases), -1), is_over.repeat(N_MOVES, axis=1)


def _landings(layout: Layout) -> Indices:
    """The cell in which each move from each cell ends, once any push has carried it on."""
    neighbours = _neighbours(layout)
    landings = neighbours.copy() if layout.special_cells else neighbours
    for tile, cells in layout.special_cells:
        down, right = tile.push
        for way, count in ((np.sign(down), 0), abs(down)), ((0, np.sign(right)), abs(right)):
            for _ in range(min(count, max(layout.shape))):
                landings[cells] = neighbours[landings[cells], MOVES.index(way)]
    return landings


def _neighbours(layout: Layout) -> Indices:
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
