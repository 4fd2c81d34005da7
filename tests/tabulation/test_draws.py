"""However an env draws, the same table comes back."""

import bisect
import itertools
import math
import random
import secrets
from random import choices as imported_choices

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.envs.toy_text.utils import categorical_sample
from hypothesis import given, settings
from hypothesis import strategies as st
from own_envs import corridor
from scipy import stats
from support import assert_same_table

import squirrel_gym as sg


def shares(weights):
    return np.array(weights) / sum(weights)


def tickets(weights):
    return [index for index, weight in enumerate(weights) for _ in range(weight)]


def by_subtraction(env, weights):
    left = env.np_random.uniform(0, sum(weights))
    for index, weight in enumerate(weights):
        left -= weight
        if left < 0:
            return index


def by_coins(env, weights):
    coins = (random.random() < weight / sum(weights[i:]) for i, weight in enumerate(weights))
    return next(index for index, heads in enumerate(coins) if heads)


def by_rejection(env, weights):
    while True:
        index, height = env.np_random.integers([len(weights), max(weights)])
        if height < weights[index]:
            return index


def by_shuffling(env, weights):
    sides = [0, 1, 2]
    np.random.shuffle(sides)
    return tickets(3 * weights)[3 * random.randrange(sum(weights)) + sides[0]] % len(weights)


STYLES = {
    "choice": lambda env, w: env.np_random.choice(len(w), p=shares(w)),
    "categorical_sample": lambda env, w: categorical_sample(shares(w), env.np_random),
    "integers": lambda env, w: tickets(w)[env.np_random.integers(sum(w))],
    "searchsorted": lambda env, w: np.searchsorted(shares(w).cumsum(), np.random.rand()),
    "bisect": lambda env, w: bisect.bisect([*itertools.accumulate(w)], random.uniform(0, sum(w))),
    "int": lambda env, w: tickets(w)[int(np.random.random() * sum(w))],
    "randint": lambda env, w: tickets(w)[random.randint(1, sum(w)) - 1],
    "imported": lambda env, w: imported_choices(range(len(w)), w)[0],
    "multinomial": lambda env, w: np.random.multinomial(1, shares(w)).argmax(),
    "own Random": lambda env, w: env.python_generator.sample(tickets(w), 1)[0],
    "own RandomState": lambda env, w: env.old_generator.choice(tickets(w)),
    "new generator": lambda env, w: np.random.default_rng().choice(tickets(w), size=1)[0],
    "space": lambda env, w: tickets(w)[gym.spaces.Discrete(sum(w)).sample()],
    "subtraction": by_subtraction,
    "coins": by_coins,
    "rejection": by_rejection,
    "shuffling": by_shuffling,
}


class Written(gym.Env):
    def __init__(self, rules, start, pick):
        self.rules, self.start, self.pick = rules, start, pick
        self.observation_space = gym.spaces.Discrete(len(rules))
        self.action_space = gym.spaces.Discrete(len(rules[0]))
        self.python_generator, self.old_generator = random.Random(1), np.random.RandomState(1)

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.state = int(self.pick(self, self.start))
        return self.state, {}

    def step(self, action):
        outcomes = self.rules[self.state][action]
        _, self.state, reward, ends = outcomes[self.pick(self, [each[0] for each in outcomes])]
        return self.state, reward, ends, False, {}


@st.composite
def mdps(draw):
    n_states, n_actions, weights = (
        draw(st.integers(1, 4)),
        draw(st.integers(1, 2)),
        st.integers(1, 3),
    )
    ends = st.sampled_from([False, False, True])
    outcome = st.tuples(weights, st.integers(0, n_states - 1), st.integers(-2, 2), ends)
    row = st.lists(outcome, min_size=1, max_size=3)
    rules = [[draw(row) for _ in range(n_actions)] for _ in range(n_states)]
    return rules, [draw(weights), *(draw(st.integers(0, 2)) for _ in range(n_states - 1))]


@pytest.mark.parametrize("style", STYLES)
@settings(max_examples=5)
@given(mdps())
def test_a_generated_mdp_comes_back(style, mdp):
    rules, start = mdp
    P = [
        {a: [(w / sum(o[0] for o in row), *rest) for w, *rest in row] for a, row in enumerate(rows)}
        for rows in rules
    ]
    assert_same_table(sg.tabulate(Written(rules, start, STYLES[style])), P, shares(start))


def rewards_of(draw):
    """The chance of each reward, when the first step pays `draw(generator)`."""
    table = sg.tabulate(corridor(finish=lambda env, *_: (draw(env.np_random), True, False)))
    return {reward: chance for chance, _, reward, _ in table.P[0][0]}


def three_tries(rng):
    return next((n for n in (rng.integers(4) for _ in range(3)) if n), 0)


def heads_in_a_row(rng):
    return sum(1 for _ in itertools.takewhile(lambda _: rng.random() < 0.5, itertools.count()))


def dealer(rng):
    total = 0
    while total < 2:
        total += rng.integers(3)
    return total


def two_free_cells(rng):
    taken = []
    while len(taken) < 2:
        x, y = [rng.integers(3) for _ in range(2)]
        if x == y and x not in taken:
            taken.append(x)
    return sum(taken)


@pytest.mark.parametrize(
    "draw, chances",
    [
        (three_tries, {0: 1 / 64, 1: 21 / 64, 2: 21 / 64, 3: 21 / 64}),
        (heads_in_a_row, {n: 0.5 ** (n + 1) for n in range(60)}),
        (dealer, {2: 3 / 4, 3: 1 / 4}),
        (two_free_cells, {1: 1 / 3, 2: 1 / 3, 3: 1 / 3}),
        (lambda rng: (rng.random(2) < [0.5, 0.1]).sum(), {0: 0.45, 1: 0.5, 2: 0.05}),
        (lambda rng: sum([rng.random() < 0.5 for _ in range(2)]), {0: 0.25, 1: 0.5, 2: 0.25}),
        (
            lambda rng: rng.choice(3, 2, False, [0.5, 0.25, 0.25]).sum(),
            {1: 5 / 12, 2: 5 / 12, 3: 1 / 6},
        ),
        (lambda rng: rng.binomial(2, 0.1), {0: 0.81, 1: 0.18, 2: 0.01}),
        (lambda rng: min(rng.poisson(2), 1), {0: math.exp(-2), 1: 1 - math.exp(-2)}),
        (lambda rng: min(rng.geometric(0.25), 2), {1: 0.25, 2: 0.75}),
        (lambda rng: round(rng.uniform(0, 2)), {0: 0.25, 1: 0.5, 2: 0.25}),
        (lambda rng: 0.2 <= rng.random() < 0.5, {0: 0.7, 1: 0.3}),
        (lambda rng: abs(rng.uniform(-1, 3)) < 0.5, {0: 0.75, 1: 0.25}),
        (lambda rng: 1e9 * (rng.random() < 1e-15), {0: 1, 1e9: 1e-15}),
        (
            lambda rng: np.random.default_rng(5).integers(1000),
            {np.random.default_rng(5).integers(1000): 1},
        ),
    ],
)
def test_draws_have_their_worked_chances(draw, chances):
    found = rewards_of(draw)
    assert {reward: found[reward] for reward in chances} == pytest.approx(chances, rel=1e-9, abs=0)
    assert sum(found.values()) == pytest.approx(1)


@pytest.mark.parametrize(
    "draw, words",
    [
        (lambda rng: rng.normal(), r"normal\(\) \(test_draws.py, line \d+\)"),
        (lambda rng: random.gauss(0, 1) > 0, r"gauss\(\)"),
        (lambda rng: rng.random(), r"random\(\) is used as a number"),
        (lambda rng: np.exp(rng.random()) > 2, "uniform draw is used as a number"),
        (lambda rng: rng.random() < rng.random(), "compared with another"),
        (lambda rng: rng.permutation(30)[0], r"permutation\(\).*replace=False"),
        (lambda rng: rng.integers(10**9), r"integers\(\).*100,000 ways"),
        (lambda rng: np.random.seed(0) or 0, "seeds a generator with 0"),
        (lambda rng: stats.bernoulli.rvs(1e-9), "generator in another library"),
        (lambda rng: secrets.randbelow(2), "real episodes differ"),
    ],
)
def test_a_draw_that_cannot_be_followed_is_named(draw, words):
    with pytest.raises(sg.TabulateError, match=words):
        rewards_of(draw)
    assert isinstance(random.random(), float) and isinstance(np.random.rand(), float)


def test_an_env_that_swallows_every_exception_is_still_followed():
    def careless(rng):
        try:
            return rng.integers(2)
        except:  # noqa: E722
            return 7

    assert rewards_of(careless) == {0: 0.5, 1: 0.5}
