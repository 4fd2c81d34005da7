"""The env against the rules, written out again here in the plainest way."""

from collections import Counter

import gymnasium as gym
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, precondition, rule
from support import LEFT, OFFSETS, RIGHT, UP, action_lists, custom, layouts, rule_options, search

from squirrel_gym import Event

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


class MazeMachine(RuleBasedStateMachine):
    @initialize(rows=layouts(), options=rule_options, seed=st.integers(0, 99))
    def make(self, rows, options, seed):
        self.env, self.options, self.width = custom(rows, **options), options, len(rows[0])
        self.cells = {(r, c): letter for r, row in enumerate(rows) for c, letter in enumerate(row)}
        self.acorns = [place for place, letter in self.cells.items() if letter in "AB"]
        self.distance = search(rows, "G")
        self.env.reset(seed=seed)
        self.reset()

    def observation(self):
        mask = sum(1 << self.acorns.index(place) for place in self.eaten)
        return mask * len(self.cells) + self.place[0] * self.width + self.place[1]

    @precondition(lambda self: self.over)
    @rule()
    def reset(self):
        self.place = next(place for place, letter in self.cells.items() if letter == "S")
        self.eaten, self.over = set(), False
        info = {"move": -1, "event": Event.START, "is_success": False}
        assert self.env.reset() == (self.observation(), info)

    @precondition(lambda self: not self.over)
    @rule(action=st.integers(0, 3))
    def step(self, action):
        outcomes = self.env.unwrapped.P[self.observation()][action]
        observation, reward, terminated, truncated, info = self.env.step(action)
        if self.options["slip"] in (0, 1):
            assert (info["move"] == action) == (self.options["slip"] == 0)
        name, event = self.move(info["move"])
        self.over = event == Event.HOME or (
            event == Event.HUNTER and self.options["hunters_end_episode"]
        )
        assert observation == self.observation() and observation in self.env.observation_space
        assert reward == (REWARDS | self.options["rewards"])[name]
        assert (terminated, truncated) == (self.over, False)
        assert (info["event"], info["is_success"]) == (event, event == Event.HOME)
        assert (observation, reward, terminated) in [each[1:] for each in outcomes if each[0] > 0]

    @precondition(lambda self: self.over)
    @rule()
    def nothing_follows_an_ending(self):
        state = self.observation()
        assert self.env.unwrapped.P[state] == {a: [(1.0, state, 0.0, True)] for a in range(4)}
        with pytest.raises(gym.error.ResetNeeded):
            self.env.step(0)

    def move(self, move):
        before, (down, right) = self.place, OFFSETS[move]
        target = before[0] + down, before[1] + right
        letter = self.cells.get(target, "#")
        if letter == "#":
            return "away", Event.BUMP
        self.place = target
        if letter in PRIZES and target not in self.eaten:
            if letter in "AB" and not self.options["regrow_acorns"]:
                self.eaten.add(target)
            return PRIZES[letter]
        return "closer" if self.distance[target] < self.distance[before] else "away", Event.MOVE


TestMazeMachine = MazeMachine.TestCase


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
