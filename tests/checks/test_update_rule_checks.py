"""Slips in the update rule are named, and correct agents of every family pass."""

from collections import defaultdict

import numpy as np
import pytest

import squirrel_gym as sg
from squirrel_agents import DoubleQ as BuiltInDoubleQ
from squirrel_agents import ExpectedSarsa
from squirrel_gym.checks.agents import examine
from squirrel_gym.checks.candidate import Candidate

# Each rule gives the new q[s, a] from the old one, alpha, the reward, gamma and the future.
RULES = {
    "right": lambda q, alpha, r, gamma, future: q + alpha * (r + gamma * future - q),
    "no - q": lambda q, alpha, r, gamma, future: q + alpha * (r + gamma * future),
    "no alpha": lambda q, alpha, r, gamma, future: q + (r + gamma * future - q),
    "no gamma": lambda q, alpha, r, gamma, future: q + alpha * (r + future - q),
    "no reward": lambda q, alpha, r, gamma, future: q + alpha * (gamma * future - q),
    "no future": lambda q, alpha, r, gamma, future: q + alpha * (r - q),
    "gamma on q": lambda q, alpha, r, gamma, future: q + alpha * (r + gamma * (future - q)),
    "gamma on both": lambda q, alpha, r, gamma, future: q + alpha * (gamma * (r + future) - q),
    "gamma on reward": lambda q, alpha, r, gamma, future: q + alpha * (gamma * r + future - q),
    "-=": lambda q, alpha, r, gamma, future: q - alpha * (r + gamma * future - q),
    "- future": lambda q, alpha, r, gamma, future: q + alpha * (r - gamma * future - q),
    "=": lambda q, alpha, r, gamma, future: alpha * (r + gamma * future - q),
    "- q outside": lambda q, alpha, r, gamma, future: q + alpha * (r + gamma * future) - q,
    "whole target": lambda q, alpha, r, gamma, future: (1 - alpha) * q + r + gamma * future,
}
# Each gives the future from the rows of this state and the next, and the action just taken.
FUTURES = {
    "mean": lambda here, there, action: np.mean(there),
    "min": lambda here, there, action: min(there),
    "sum": lambda here, there, action: sum(there),
    "argmax": lambda here, there, action: np.argmax(there),
    "q[state]": lambda here, there, action: max(here),
    "same action": lambda here, there, action: there[action],
}


class Slipping:
    """Mixed into a learner; `slip` is a key of RULES or of FUTURES."""

    slip = "right"

    def updated(self, row, next_row, action, reward, terminated, future, alpha, gamma):
        if self.slip in FUTURES:
            future = FUTURES[self.slip](row, next_row, action)
        rule = RULES.get(self.slip, RULES["right"])
        return rule(row[action], alpha, reward, gamma, 0.0 if terminated else future)


def with_slip(cls, slip):
    return type(cls.__name__, (cls,), {"slip": slip})


def explore(values, epsilon, rng):
    if rng.random() < epsilon:
        return int(rng.random() * len(values))
    return sg.greedy_action(values, rng)


class ArrayQ(Slipping):
    def __init__(self, n_states, n_actions, rng, *, alpha=0.1, gamma=0.99, epsilon=0.1):
        self.values, self.rng = np.zeros((n_states, n_actions)), rng
        self.alpha, self.gamma, self.epsilon = alpha, gamma, epsilon

    def act(self, state):
        return explore(self.values[state], self.epsilon, self.rng)

    def learn(self, state, action, reward, next_state, terminated, truncated):
        row, ahead = self.values[state], self.values[next_state]
        step = action, reward, terminated, max(ahead)
        row[action] = self.updated(row, ahead, *step, self.alpha, self.gamma)

    def policy(self):
        return self.values.argmax(axis=1)


class DictQ(ArrayQ):
    """Its constants are not settings."""

    def __init__(self, n_states, n_actions, rng):
        super().__init__(n_states, n_actions, rng, alpha=0.3, gamma=0.99, epsilon=0.3)
        self.values, self.n_states = defaultdict(lambda: [0.0] * n_actions), n_states

    def policy(self):
        return [np.argmax(self.values[state]) for state in range(self.n_states)]


class PairQ(Slipping):
    """A dict keyed by state and action, and a step size that falls with each try."""

    def __init__(self, n_states, n_actions, rng, *, discount=0.9):
        self.table, self.tries = {}, defaultdict(int)
        self.n_states, self.n_actions, self.rng, self.discount = n_states, n_actions, rng, discount

    def row(self, state):
        return [self.table.get((state, action), 0.0) for action in range(self.n_actions)]

    def act(self, state):
        return explore(self.row(state), 0.2, self.rng)

    def learn(self, state, action, reward, next_state, terminated, truncated):
        self.tries[state, action] += 1
        alpha, ahead = self.tries[state, action] ** -0.6, self.row(next_state)
        step = action, reward, terminated, max(ahead), alpha, self.discount
        self.table[state, action] = self.updated(self.row(state), ahead, *step)

    def policy(self):
        return [np.argmax(self.row(state)) for state in range(self.n_states)]


class KitQ(sg.ValueAgent, Slipping):
    def learn(self, state, action, reward, next_state, terminated, truncated):
        row, ahead = self.q[state], self.q[next_state]
        step = action, reward, terminated, max(ahead)
        row[action] = self.updated(row, ahead, *step, self.alpha, self.gamma)


class Sarsa(ArrayQ):
    planned = None

    def act(self, state):
        return super().act(state) if self.planned is None else self.planned

    def learn(self, state, action, reward, next_state, terminated, truncated):
        row, ahead, chosen = self.values[state], self.values[next_state], super().act(next_state)
        step = action, reward, terminated, ahead[chosen]
        row[action] = self.updated(row, ahead, *step, self.alpha, self.gamma)
        self.planned = None if terminated or truncated else chosen


class DoubleQ(Slipping):
    def __init__(self, n_states, n_actions, rng, *, lr=0.2, gamma=0.95):
        self.a, self.b = np.zeros((2, n_states, n_actions))
        self.rng, self.lr, self.gamma = rng, lr, gamma

    def act(self, state):
        return explore(self.a[state] + self.b[state], 0.2, self.rng)

    def learn(self, state, action, reward, next_state, terminated, truncated):
        picks, judges = (self.a, self.b) if self.rng.random() < 0.5 else (self.b, self.a)
        row, ahead = picks[state], judges[next_state]
        step = action, reward, terminated, ahead[picks[next_state].argmax()]
        row[action] = self.updated(row, ahead, *step, self.lr, self.gamma)

    def policy(self):
        return (self.a + self.b).argmax(axis=1)


class NStep(ArrayQ):
    def start_episode(self, episode, episodes):
        self.steps = []

    def learn(self, state, action, reward, next_state, terminated, truncated):
        self.steps.append((state, action, reward))
        while self.steps and (terminated or truncated or len(self.steps) == 4):
            target = 0.0 if terminated else max(self.values[next_state])
            for _, _, paid in reversed(self.steps):
                target = paid + self.gamma * target
            pair = self.steps.pop(0)[:2]
            self.values[pair] += self.alpha * (target - self.values[pair])


class LastOutcomeDyna(ArrayQ):
    def __init__(self, n_states, n_actions, rng, *, planning_steps=5, **settings):
        super().__init__(n_states, n_actions, rng, **settings)
        self.model, self.planning_steps = {}, planning_steps

    def learn(self, state, action, *outcome):
        super().learn(state, action, *outcome)
        self.model[state, action] = outcome
        pairs = list(self.model)
        for pick in self.rng.integers(len(pairs), size=self.planning_steps):
            super().learn(*pairs[pick], *self.model[pairs[pick]])


class ScaledRewards(ArrayQ):
    def __init__(self, n_states, n_actions, rng, *, scale=10.0, shift=0.0, **settings):
        super().__init__(n_states, n_actions, rng, **settings)
        self.scale, self.shift = scale, shift

    def learn(self, state, action, reward, *rest):
        super().learn(state, action, self.scale * reward + self.shift, *rest)


class Optimist:
    """Q-learning with a count-based bonus in its targets, and no random actions."""

    def __init__(self, n_states, n_actions, rng, *, bonus=0.5, gamma=0.9):
        self.q, self.tries = np.full((n_states, n_actions), 10.0), np.zeros((n_states, n_actions))
        self.bonus, self.gamma = bonus, gamma

    def act(self, state):
        return self.q[state].argmax()

    def learn(self, state, action, reward, next_state, terminated, truncated):
        self.tries[state, action] += 1
        tries = self.tries[state, action]
        future = 0.0 if terminated else max(self.q[next_state])
        target = reward + self.bonus / tries**0.5 + self.gamma * future
        self.q[state, action] += 11 / (10 + tries) * (target - self.q[state, action])

    def policy(self):
        return self.q.argmax(axis=1)


class Episodic:
    """Hands each step of a finished episode to `credit`, with the return that followed."""

    def start_episode(self, episode, episodes):
        self.steps = []

    def learn(self, state, action, reward, next_state, terminated, truncated):
        self.steps.append((state, action, reward))
        if terminated or truncated:
            following = 0.0
            for state, action, reward in reversed(self.steps):
                following = reward + self.gamma * following
                self.credit(state, action, following)


class MonteCarlo(Episodic, ArrayQ):
    def credit(self, state, action, following):
        self.values[state, action] += self.alpha * (following - self.values[state, action])


class TotalsMonteCarlo(Episodic):
    """Its table of totals grows without end, and rightly so."""

    def __init__(self, n_states, n_actions, rng, *, gamma=1.0):
        self.totals, self.tries = np.zeros((2, n_states, n_actions))
        self.rng, self.gamma = rng, gamma

    def act(self, state):
        return explore(self.totals[state] / np.maximum(self.tries[state], 1), 0.1, self.rng)

    def credit(self, state, action, following):
        self.totals[state, action] += following
        self.tries[state, action] += 1

    def policy(self):
        return (self.totals / np.maximum(self.tries, 1)).argmax(axis=1)


class Softmax:
    def __init__(self, n_states, n_actions, rng, *, lr=0.1, gamma=0.99, greedy=False):
        self.theta, self.v = np.zeros((n_states, n_actions)), np.zeros(n_states)
        self.rng, self.lr, self.gamma, self.greedy = rng, lr, gamma, greedy

    def chances(self, state):
        weights = np.exp(self.theta[state] - self.theta[state].max())
        return weights / weights.sum()

    def act(self, state):
        return self.chances(state).cumsum()[:-1].searchsorted(self.rng.random())

    def credit(self, state, action, advantage):
        self.theta[state] -= self.lr * advantage * self.chances(state)
        self.theta[state, action] += self.lr * advantage

    def policy(self):
        rows = np.array([self.chances(state) for state in range(len(self.v))])
        return rows.argmax(axis=1) if self.greedy else rows


class Reinforce(Episodic, Softmax):
    pass


class ActorCritic(Softmax):
    def learn(self, state, action, reward, next_state, terminated, truncated):
        error = reward + self.gamma * self.v[next_state] * (not terminated) - self.v[state]
        self.v[state] += 0.1 * error
        self.credit(state, action, error)


class MirrorDescent(Softmax):
    """Its preferences add up a critic's action values, like a Q-learner without `- q[s, a]`."""

    def __init__(self, n_states, n_actions, rng, **settings):
        super().__init__(n_states, n_actions, rng, **settings)
        self.critic = np.zeros((n_states, n_actions))

    def learn(self, state, action, reward, next_state, terminated, truncated):
        future = 0.0 if terminated else self.chances(next_state) @ self.critic[next_state]
        self.critic[state, action] += 0.1 * (
            reward + self.gamma * future - self.critic[state, action]
        )
        self.theta[state] += self.lr * self.critic[state]


class GreedyPreferences(ActorCritic):
    """The actor adds up the critic's errors, so its table looks like scaled action values."""

    def credit(self, state, action, advantage):
        self.theta[state, action] += self.lr * advantage


class PlansOnDemand:
    """It stores mean rewards but no values, and these must not be taken for action values."""

    def __init__(self, n_states, n_actions, rng, *, gamma=0.95):
        self.rewards, self.tries = np.zeros((2, n_states, n_actions))
        self.arrivals = np.zeros((n_states, n_actions, n_states))
        self.rng, self.gamma = rng, gamma

    def act(self, state):
        return self.tries[state].argmin()

    def learn(self, state, action, reward, next_state, terminated, truncated):
        self.tries[state, action] += 1
        surprise = reward - self.rewards[state, action]
        self.rewards[state, action] += surprise / self.tries[state, action]
        self.arrivals[state, action, next_state] += not terminated

    def policy(self):
        q = self.rewards
        for _ in range(20):
            future = self.arrivals @ q.max(axis=1) / np.maximum(self.tries, 1)
            q = self.rewards + self.gamma * future
        return q.argmax(axis=1)


def failures_of(agent, **settings):
    try:
        sg.check_agent(agent, skip=["engines agree"], **settings)
    except sg.AgentCheckError as error:
        return error.failures
    return {}


STYLES = ArrayQ, DictQ, PairQ, KitQ, Sarsa, DoubleQ
CAUSES = {
    "no - q": ("moves towards its target", "does not subtract q[s, a]"),
    "no alpha": ("averages outcomes", "alpha is probably missing"),
    "gamma on q": ("discounts", "multiplies q[s, a]"),
    "mean": ("looks ahead", "the mean"),
    "no gamma": ("discounts", "gamma is probably missing"),
    "no reward": ("learns", "includes the reward"),
    "no future": ("looks ahead", "never arrives"),
    "gamma on both": ("discounts", "multiplies the reward"),
    "gamma on reward": ("discounts", "on the reward instead"),
    "-=": ("moves towards its target", "sign"),
    "- future": ("looks ahead", "sign"),
    "=": ("moves towards its target", "= for +="),
    "- q outside": ("moves towards its target", "alpha on the target alone"),
    "min": ("looks ahead", "the min"),
    "sum": ("looks ahead", "the sum"),
    "argmax": ("looks ahead", "argmax for max"),
    "q[state]": ("looks ahead", "reads q[state]"),
    "same action": ("looks ahead", "q[next_state, action]"),
    "whole target": ("discounts", "not multiplied by alpha"),
}
# The commonest slips are tried in every style, and the rest in one each.
CASES = [
    (style, slip)
    for turn, slip in enumerate(CAUSES)
    for style in (STYLES if turn < 5 else [STYLES[turn % len(STYLES)]])
]


@pytest.mark.parametrize("style, slip", CASES)
def test_a_slip_is_named_and_nothing_else_is_blamed(style, slip):
    promise, cause = CAUSES[slip]
    failures = failures_of(with_slip(style, slip))
    assert cause in failures[promise]
    assert set(failures) <= {promise, "learns"}


@pytest.mark.parametrize(
    "agent, settings",
    [
        *((style, {}) for style in STYLES),
        *((family, {}) for family in (NStep, Optimist, TotalsMonteCarlo, ActorCritic)),
        (PlansOnDemand, {}),
        (PlansOnDemand, {"gamma": 0.05}),
        (ScaledRewards, {}),
        (ScaledRewards, {"scale": 0.1, "gamma": 1}),
        (LastOutcomeDyna, {"alpha": 0.9}),
        (MirrorDescent, {"greedy": True}),
        (GreedyPreferences, {"greedy": True, "lr": 0.07}),
        ("q-learning", {"alpha": 1, "gamma": 1}),
        ("q-learning", {"gamma": 0.05, "initial_q": 300}),
        ("double-q", {"alpha": "exp:0.5,0,0.99"}),
        ("expected-sarsa", {"epsilon": 1}),
        ("expected-sarsa", {"alpha": "exp:0.5,0,0.99", "gamma": 0.5, "initial_q": -5}),
        ("sarsa-lambda", {"trace_decay": 1, "temperature": 1}),
    ],
)
def test_a_correct_agent_passes(agent, settings):
    assert failures_of(agent, **settings) == {}


@pytest.mark.parametrize(
    "candidate",
    [
        Candidate(BuiltInDoubleQ, {"epsilon": 0.01}, seed=701),
        Candidate(ExpectedSarsa, {"alpha": 0.01, "initial_q": -5.0}, seed=758),
    ],
)
def test_bad_luck_that_looks_like_a_slip_is_not_blamed(candidate):
    _, failures = examine(candidate, skipped=["engines agree"])
    assert failures == {}


def test_counts_are_not_taken_for_values_when_an_agent_never_changes_its_mind():
    stubborn = {"alpha": 0.01, "epsilon": 0.01, "initial_q": -5, "planning_steps": 1}
    assert set(failures_of("dyna-q", **stubborn)) <= {"learns"}


@pytest.mark.parametrize("agent", [MonteCarlo, Reinforce])
def test_an_agent_that_never_bootstraps_need_not_on_truncation(agent):
    kept = sg.check_agent(agent)
    assert "stops at termination" in kept and "bootstraps on truncation" not in kept


@pytest.mark.parametrize("agent", [Sarsa, NStep, ActorCritic])
def test_an_agent_that_bootstraps_must_on_truncation(agent):
    class Done(agent):
        def learn(self, state, action, reward, next_state, terminated, truncated):
            super().learn(state, action, reward, next_state, terminated or truncated, False)

    assert list(failures_of(Done)) == ["bootstraps on truncation"]


def test_a_policy_may_read_a_defaultdict_but_not_write_to_it():
    class Writes(DictQ):
        def policy(self):
            self.values[0][0] -= 1e-3
            return super().policy()

    assert "policy() changes nothing" in failures_of(Writes)


class ByAction(ArrayQ):
    """Keeps table[action, state], and reaches it through a property."""

    @property
    def values(self):
        return self.table.T

    @values.setter
    def values(self, values):
        self.table = values.T.copy()


def test_a_table_may_have_its_actions_first():
    assert "discounts" in sg.check_agent(ByAction)
    with pytest.raises(sg.AgentCheckError, match="averages outcomes"):
        sg.check_agent(with_slip(ByAction, "no alpha"))


class Unnamed(ArrayQ):
    def __init__(self, n_states, n_actions, rng):
        super().__init__(n_states, n_actions, rng, gamma=None)

    def learn(self, state, action, reward, next_state, terminated, truncated):
        row, ahead = self.values[state], self.values[next_state]
        row[action] = self.updated(row, ahead, action, reward, terminated, max(ahead), 0.1, 0.9)


class Spread(ArrayQ):
    def policy(self):
        return 0.9 * np.eye(self.values.shape[1])[super().policy()] + 0.1 / self.values.shape[1]


class SpreadKit(KitQ):
    def policy(self):
        return 0.9 * np.eye(self.q.shape[1])[super().policy()] + 0.1 / self.q.shape[1]


@pytest.mark.parametrize(
    "agent, slip, settings, broken",
    [
        (Unnamed, "no gamma", {}, []),
        (Unnamed, "gamma on q", {}, ["discounts"]),
        (LastOutcomeDyna, "no alpha", {"planning_steps": 1}, []),
        (ArrayQ, "mean", {"epsilon": 1}, []),
        (Spread, "no gamma", {}, []),
        (SpreadKit, "no gamma", {}, ["discounts"]),
    ],
)
def test_the_limits_are_as_the_manual_says(agent, slip, settings, broken):
    assert list(failures_of(with_slip(agent, slip), **settings)) == broken
