"""The env against the rules, written out again here in the plainest way."""

import math
from collections import Counter
from typing import NamedTuple

import gymnasium as gym
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, invariant, precondition, rule
from support import (
    DOWN,
    LEFT,
    OFFSETS,
    RIGHT,
    UP,
    action_lists,
    custom,
    full_mazes,
    layouts,
    merged,
    rule_options,
    search,
)

from squirrel_gym import Event, GridObservation

REWARDS = {
    "acorn": 50,
    "big_acorn": 80,
    "hunter": -20,
    "fierce_hunter": -50,
    "home": 10,
    "closer": 10,
    "away": -10,
}
PRIZES = {
    "A": ("acorn", Event.ACORN),
    "B": ("big_acorn", Event.ACORN),
    "H": ("hunter", Event.HUNTER),
    "X": ("fierce_hunter", Event.HUNTER),
    "G": ("home", Event.HOME),
}
PLANES = "#GABHX"
SIDES = {RIGHT: (UP, DOWN), LEFT: (UP, DOWN), UP: (RIGHT, LEFT), DOWN: (RIGHT, LEFT)}


def sign(number):
    return (number > 0) - (number < 0)


def walk_round(corners):
    places = [corners[0]]
    for row, col in [*corners[1:], corners[0]]:
        while (here := places[-1]) != (row, col):
            places.append((here[0] + sign(row - here[0]), here[1] + sign(col - here[1])))
    return places[:-1] or places


class Position(NamedTuple):
    place: tuple[int, int]
    eaten: frozenset = frozenset()
    steps: int = 0


class PlainRules:
    def __init__(self, maze, tiles=(), patrols=(), **options):
        self.options, self.shape = {"slip_to": "any"} | options, (len(maze), len(maze[0]))
        self.rewards = REWARDS | options["rewards"]
        meanings = {k: {"like": v} if isinstance(v, str) else v for k, v in dict(tiles).items()}
        rows = [[meanings.get(each, {"like": each}) for each in row] for row in maze]
        self.tiles = {(r, c): tile for r, row in enumerate(rows) for c, tile in enumerate(row)}
        self.distance = search([[tile["like"] for tile in row] for row in rows], "G")
        self.acorns = [] if options["regrow_acorns"] else self.holding("AB")
        self.routes = [walk_round(corners) for corners in patrols]

    def holding(self, letters):
        return [place for place, tile in self.tiles.items() if tile["like"] in letters]

    def hunters(self, steps):
        return [route[steps % len(route)] for route in self.routes]

    def can_go_on(self, place, steps=0):
        caught = place in self.holding("HX") + self.hunters(steps)
        return place not in self.holding("#G") and not (
            caught and self.options["hunters_end_episode"]
        )

    def observation(self, now):
        phase = now.steps % math.lcm(*map(len, self.routes))
        eaten = sum(2 ** self.acorns.index(place) for place in now.eaten)
        cell = now.place[0] * self.shape[1] + now.place[1]
        return (phase * 2 ** len(self.acorns) + eaten) * len(self.tiles) + cell

    def planes(self, now):
        shown = [set(self.holding(letter)) - now.eaten for letter in PLANES]
        shown[PLANES.index("H")] |= set(self.hunters(now.steps))
        return [{now.place}, *shown]

    def chances(self, action):
        others = SIDES[action] if self.options["slip_to"] == "sides" else set(OFFSETS) - {action}
        slip = self.options["slip"]
        return {action: 1 - slip} | dict.fromkeys(others, slip / len(others))

    def landing(self, place, move):
        down, right = self.tiles[place].get("push", (0, 0))
        for rows, cols in (
            OFFSETS[move],
            *[(sign(down), 0)] * abs(down),
            *[(0, sign(right))] * abs(right),
        ):
            beside = place[0] + rows, place[1] + cols
            if beside in self.tiles and self.tiles[beside]["like"] != "#":
                place = beside
        return place

    def move(self, now, move):
        """The position that follows, the reward, the event, and whether the episode ends."""
        after = Position(self.landing(now.place, move), now.eaten, now.steps + 1)
        tile, is_fatal = self.tiles[after.place], self.options["hunters_end_episode"]
        for was, comes in zip(self.hunters(now.steps), self.hunters(after.steps), strict=True):
            if comes == after.place or (was, comes) == (after.place, now.place):
                return after, self.rewards["hunter"], Event.HUNTER, is_fatal
        if after.place == now.place:
            return after, self.rewards["away"], Event.BUMP, False
        if after.place in now.eaten:
            tile = {"like": "."}
        elif after.place in self.acorns:
            after = after._replace(eaten=now.eaten | {after.place})
        way = (
            "closer"
            if self.distance.get(after.place, 0) < self.distance.get(now.place, 0)
            else "away"
        )
        name, event = PRIZES.get(tile["like"], (way, Event.MOVE))
        ends = event == Event.HOME or (event == Event.HUNTER and is_fatal)
        return after, tile.get("reward", self.rewards[name]), event, ends

    def outcomes(self, now, action):
        moves = [(chance, *self.move(now, move)) for move, chance in self.chances(action).items()]
        return merged((p, self.observation(to), reward, ends) for p, to, reward, _, ends in moves)


simple_mazes = st.builds(lambda rows, options: {"maze": rows, **options}, layouts(), rule_options)


class MazeMachine(RuleBasedStateMachine):
    @initialize(options=full_mazes() | simple_mazes, seed=st.integers(0, 99))
    def make(self, options, seed):
        self.env, self.rules = custom(**options), PlainRules(**options)
        self.grid = GridObservation(self.env)
        self.env.reset(seed=seed)
        self.reset()

    @precondition(lambda self: self.over)
    @rule()
    def reset(self):
        starts = {self.rules.observation(Position(p)): p for p in self.rules.holding("S")}
        chances = self.env.unwrapped.initial_state_distrib
        assert {s: p for s, p in enumerate(chances) if p} == dict.fromkeys(starts, 1 / len(starts))
        observation, info = self.env.reset()
        assert info == {"move": -1, "event": Event.START, "is_success": False}
        self.now, self.over = Position(starts[observation]), False

    @rule(cell=st.integers(0, 29))
    def start_somewhere(self, cell):
        place = divmod(cell % len(self.rules.tiles), self.rules.shape[1])
        if self.rules.can_go_on(place):
            self.now, self.over = Position(place), False
            assert self.env.reset(options={"start": place})[0] == self.rules.observation(self.now)
        else:
            with pytest.raises(ValueError, match="no episode can start"):
                self.env.reset(options={"start": place})

    @precondition(lambda self: not self.over)
    @rule(actions=st.lists(st.integers(0, 3), min_size=1, max_size=6))
    def steps(self, actions):
        for action in actions:
            if not self.over:
                self.step(action)

    def step(self, action):
        observation, reward, terminated, truncated, info = self.env.step(action)
        assert self.rules.chances(action).get(info["move"], 0) > 0
        self.now, paid, event, self.over = self.rules.move(self.now, info["move"])
        assert observation == self.rules.observation(self.now)
        assert observation in self.env.observation_space
        assert (reward, terminated, truncated) == (paid, self.over, False)
        assert (info["event"], info["is_success"]) == (event, event == Event.HOME)

    @precondition(lambda self: self.over)
    @rule()
    def nothing_follows_an_ending(self):
        state = self.rules.observation(self.now)
        # A swap with a hunter ends in a state that can also be reached unharmed.
        if not self.rules.can_go_on(self.now.place, self.now.steps):
            assert self.env.unwrapped.P[state] == {a: [(1.0, state, 0.0, True)] for a in range(4)}
        with pytest.raises(gym.error.ResetNeeded):
            self.env.step(0)

    @invariant()
    def the_planes_show_the_position(self):
        planes = self.grid.observation(self.rules.observation(self.now))
        assert [set(map(tuple, np.argwhere(p).tolist())) for p in planes] == self.rules.planes(
            self.now
        )

    @precondition(lambda self: not self.over)
    @invariant()
    def p_lists_what_can_happen(self):
        for action, outcomes in self.env.unwrapped.P[self.rules.observation(self.now)].items():
            assert merged(outcomes) == pytest.approx(self.rules.outcomes(self.now, action))


TestMazeMachine = MazeMachine.TestCase


@settings(max_examples=30)
@given(full_mazes())
def test_every_move_from_every_position_follows_the_rules(options):
    """A walk seldom comes upon a swap on an acorn, say, so this visits all that can be reached."""
    rules, dynamics = PlainRules(**options), custom(**options).unwrapped.dynamics
    positions = [Position(place) for place in rules.tiles if rules.can_go_on(place)]
    seen = set(map(rules.observation, positions))
    for now in positions:
        state = rules.observation(now)
        for move in OFFSETS:
            after, *effect = rules.move(now, move)
            number = rules.observation(after)
            assert dynamics.next_state[state, move] == number
            assert list(dynamics.effects[dynamics.effect[state, move]][:3]) == effect
            if not effect[2] and number not in seen:
                seen.add(number)
                positions.append(after)


def play(env, seed, actions, between=lambda: None):
    trail = [env.reset(seed=seed)]
    for action in actions:
        between()
        trail.append(env.step(action))
        if trail[-1][2]:
            trail.append(env.reset())
    return trail


@given(layouts(), rule_options, action_lists, st.integers(0, 99))
def test_one_seed_gives_one_trajectory_whatever_other_envs_do(rows, options, actions, seed):
    env, other = custom(rows, **options), custom(rows, **options)
    alone = play(env, seed, actions)
    assert play(env, seed, actions, lambda: (play(other, None, [0]), np.random.random())) == alone


@given(layouts(), action_lists)
def test_without_slip_the_seed_does_not_matter(rows, actions):
    assert play(custom(rows), 1, actions) == play(custom(rows), 2, actions)


@given(layouts(), rule_options)
def test_p_sums_to_one_and_mirrors_with_the_map(rows, options):
    options = options | {"regrow_acorns": True}
    P, mirrored = (custom(m, **options).unwrapped.P for m in (rows, [row[::-1] for row in rows]))
    width = len(rows[0])

    def flip(cell):
        return cell - cell % width + width - 1 - cell % width

    for state in P:
        for action, opposite in enumerate([LEFT, RIGHT, 2, 3]):
            assert sum(outcome[0] for outcome in P[state][action]) == pytest.approx(1)
            flipped = [(p, flip(s), r, end) for p, s, r, end in mirrored[flip(state)][opposite]]
            assert sorted(flipped) == sorted(P[state][action])


def test_slips_are_70_10_10_10():
    env = custom([".G.", "...", ".S.", "..."], slip=0.3)
    env.reset(seed=0)
    landings = Counter(env.reset() and env.step(UP)[0] for _ in range(20_000))
    expected = {4: 0.7, 6: 0.1, 8: 0.1, 10: 0.1}
    assert {s: p for p, s, _, _ in env.unwrapped.P[7][UP]} == pytest.approx(expected)
    assert {s: n / 20_000 for s, n in landings.items()} == pytest.approx(expected, abs=0.012)


@pytest.mark.parametrize("limit, total", [(10, 390), (12, 465), (20, 765)])
def test_the_published_returns_of_circling_the_acorn(limit, total):
    env = gym.make("SquirrelMaze-classic-v0", rewards={"away": -5}, max_episode_steps=limit)
    steps = play(env, 0, [UP, RIGHT, *[LEFT, RIGHT] * (limit // 2 - 1)])[1:]
    assert sum(step[1] for step in steps) == total and steps[-1][3]
