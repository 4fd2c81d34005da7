"""Solving and scoring, held against exact arithmetic on small random tables.

The oracle tries every deterministic policy, in fractions. It treats gamma 1 as the limit of
discounting, and so shares no method with the solver. For a longer run than the test's:
`PYTHONPATH=tests python tests/mdp/test_exactness.py 0 500`.
"""

import itertools
import random
import sys
from collections import Counter
from fractions import Fraction

import pytest
from support import table_env

import squirrel_gym as sg

REWARDS = {
    "ties": [0, 0, 1, -1, 2, -2],
    "zero loops": [0, 0, 0, 0, 0, 1, -2],
    "costs": [0, -1, -1, -2, -3],
    "tenths": [Fraction(n, 10) for n in (0, 0, 1, 2, -3, -1, -7)],
    "tiny": [Fraction(n, 10**12) for n in (0, 0, 1, -1, 2, -3)],
    "huge": [n * 10**17 for n in (0, 0, 1, -1, 2, -3)],
    "one penalty": [0, 0, 1, -1, -2, -(10**17)],
    "mixed": [0, 0, 0, 1, -1, Fraction(1, 10**12), Fraction(-2, 10**12), 10**17, -3 * 10**17],
    "swings": [1, -1],
}
WEIGHTS = [[1], [1], [1], [1, 1], [1, 2], [9, 11], [1, 1, 1], [1, 99]]
GAMMAS = [Fraction(0), Fraction(1, 2), Fraction(9, 10), Fraction(99, 100), Fraction(999, 1000)]
# Near enough to 1 that finite values stay within NOTHING of their limits, and others pass ENDLESS.
ALMOST_ONE, ENDLESS, NOTHING = 1 - Fraction(1, 10**200), 10**100, Fraction(1, 10**100)


def random_table(rng, rewards, weights=WEIGHTS):
    n_states, n_actions = rng.choice([(1, 3), (2, 2), (2, 3), (3, 2), (3, 3), (4, 2), (5, 2)])
    endings = rng.choice([0.1, 0.25, 0.5])

    def outcomes():
        parts = rng.choice(weights)
        return [
            (
                Fraction(part, sum(parts)),
                rng.randrange(n_states),
                Fraction(rng.choice(rewards)),
                rng.random() < endings,
            )
            for part in parts
        ]

    return [[outcomes() for _ in range(n_actions)] for _ in range(n_states)]


def as_env(table, step_limit=None):
    rows = [[[(float(p), s, float(r), end) for p, s, r, end in a] for a in row] for row in table]
    return table_env(rows, step_limit=step_limit)


def absolute(table):
    """Floats can only be right to a share of the absolute rewards met on the way."""
    return [[[(p, s, abs(r), end) for p, s, r, end in a] for a in row] for row in table]


def backup(table, values, gamma):
    return [
        [sum(p * (r + (0 if end else gamma * values[s])) for p, s, r, end in a) for a in row]
        for row in table
    ]


def policy_values(table, policy, gamma):
    """By Gauss-Jordan elimination."""
    n = len(table)
    rows = [[Fraction(i == j) for j in range(n + 1)] for i in range(n)]
    for state, action in enumerate(policy):
        for p, s, r, end in table[state][action]:
            rows[state][n] += p * r
            rows[state][s] -= 0 if end else gamma * p
    for i in range(n):
        rows[i] = [x / rows[i][i] for x in rows[i]]
        for j in range(n):
            if j != i and rows[j][i]:
                rows[j] = [x - rows[j][i] * y for x, y in zip(rows[j], rows[i], strict=True)]
    return [row[n] for row in rows]


def sizes(table, policy, gamma):
    """The absolute rewards that `policy` meets, or their mean, where it bets fairly for ever."""
    met = policy_values(absolute(table), policy, gamma)
    return [x * (1 - gamma) if x > ENDLESS else x for x in met]


def settles(table, policy):
    """Whether the steps' mean rewards have a finite absolute sum."""
    means = backup(table, [0] * len(table), 0)
    paid = [
        [[(p, s, abs(mean), end) for p, s, _, end in a] for a, mean in zip(*rows, strict=True)]
        for rows in zip(table, means, strict=True)
    ]
    return max(policy_values(paid, policy, ALMOST_ONE)) < ENDLESS


def check_solve(table, gamma):
    """Compare `solve` with the oracle, and return which kind of answer was right."""
    env, discount = as_env(table), min(gamma, ALMOST_ONE)
    policies = itertools.product(range(len(table[0])), repeat=len(table))
    earned = {policy: policy_values(table, policy, discount) for policy in policies}
    values = [max(column) for column in zip(*earned.values(), strict=True)]
    optima = [
        policy
        for policy, own in earned.items()
        if all(v - x < NOTHING for v, x in zip(values, own, strict=True))
        and (gamma < 1 or settles(table, policy))
    ]
    if not optima:
        kind = "infinite" if max(map(abs, values)) > ENDLESS else "no limit"
        try:
            sg.solve(env, float(gamma))
        except sg.ConvergenceError:
            return kind
        raise AssertionError(f"solved, though the answer is: {kind}")

    best = sg.solve(env, float(gamma))
    policy = tuple(best.policy.tolist())
    assert gamma < 1 or settles(table, policy)
    each = (sizes(table, candidate, discount) for candidate in {policy, *optima})
    size = [max(column) for column in zip(*each, strict=True)]
    stakes = backup(absolute(table), [0] * len(table), 0)
    smallest = min((stake for row in stakes for stake in row if stake), default=1)
    # The default tolerance is a Bellman error, which adds up over 1 / (1 - gamma) steps.
    floor = min(1, 10 * smallest) / (1 - gamma) / 10**10 if gamma < 1 else NOTHING
    share = Fraction(1, 10**14) / (1 - gamma) if gamma < 1 else Fraction(1, 10**13)
    q, q_sizes = backup(table, values, discount), backup(absolute(table), size, discount)
    for state, value in enumerate(values):
        allowed = floor + share * size[state]
        assert abs(Fraction(best.values[state]) - value) <= allowed, "values"
        assert value - earned[policy][state] <= 2 * allowed, "the policy's own value"
        assert best.optimal_actions[state, policy[state]], "the policy's own action"
        for action, flagged in enumerate(best.optimal_actions[state]):
            loss, margin = value - q[state][action], allowed + share * q_sizes[state][action]
            assert abs(Fraction(best.q[state, action]) - q[state][action]) <= margin, "q"
            assert flagged or loss > NOTHING, "an optimal action is left out"
            assert not flagged or loss <= 8 * margin, "a worse action is called optimal"
    return "finite"


def check_scores(table, step_limit, policy):
    """Compare the ceiling and a policy's return with backward induction."""
    top = top_size = own = own_size = [0] * len(table)
    for _ in range(step_limit):
        q, q_sizes = backup(table, top, 1), backup(absolute(table), top_size, 1)
        top = [max(row) for row in q]
        top_size = [q_sizes[s][row.index(top[s])] for s, row in enumerate(q)]
        own = [row[a] for row, a in zip(backup(table, own, 1), policy, strict=True)]
        rows = backup(absolute(table), own_size, 1)
        own_size = [row[a] for row, a in zip(rows, policy, strict=True)]
    score = sg.evaluate(policy, as_env(table, step_limit))
    assert score.exact
    assert abs(Fraction(score.ceiling) - top[0]) <= top_size[0] / 10**12, "ceiling"
    assert abs(Fraction(score.mean_return) - own[0]) <= own_size[0] / 10**12, "return"


def check_case(rewards, seed, weights=WEIGHTS):
    rng = random.Random(seed)
    table = random_table(rng, rewards, weights)
    check_scores(table, rng.choice([1, 3, 10, 25]), [rng.randrange(len(row)) for row in table])
    check_solve(table, rng.choice(GAMMAS))
    return check_solve(table, Fraction(1))


@pytest.mark.parametrize("kind", REWARDS)
def test_random_tables_agree_with_fractions(kind):
    answers = Counter(check_case(REWARDS[kind], seed) for seed in range(25))
    assert answers["finite"] and answers["infinite"], "both sides must be tried"


if __name__ == "__main__":
    for kind, rewards in REWARDS.items():
        answers = Counter()
        for seed in range(*map(int, sys.argv[1:])):
            try:
                answers[check_case(rewards, seed)] += 1
            except (AssertionError, sg.ConvergenceError) as error:
                print(f"{kind}, seed {seed}: {error}")
        print(kind, dict(answers))
