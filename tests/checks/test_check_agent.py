import itertools
import random

import numpy as np
import pytest
from support import AGENTS, Plain

import squirrel_gym as sg


@pytest.mark.parametrize("name", AGENTS[:-1])
def test_every_learner_keeps_every_promise(name):
    assert len(sg.check_agent(name)) == 8


def test_a_plain_class_passes():
    assert len(sg.check_agent(Plain)) == 7


class OldSignature(Plain):
    def learn(self, state, action, reward, next_state, done):
        pass


class OffByOne(Plain):
    def act(self, state):
        return super().act(state) + 1


class FractionalAction(Plain):
    def act(self, state):
        return 0.5


class NumpyGlobal(Plain):
    def act(self, state):
        return np.random.randint(self.q.shape[1])


class PythonGlobal(Plain):
    def act(self, state):
        return random.randrange(self.q.shape[1])


class OwnGenerator(Plain):
    seeds = itertools.count()

    def __init__(self, n_states, n_actions, rng):
        super().__init__(n_states, n_actions, np.random.default_rng(next(self.seeds)))


class PolicyDraws(Plain):
    def policy(self):
        self.rng.random()
        return super().policy()


class PolicyDecays(Plain):
    def policy(self):
        self.q *= 0.5
        return super().policy()


class Backwards(Plain):
    def policy(self):
        return self.q.argmin(axis=1)


class TruncationEnds(Plain):
    def learn(self, state, action, reward, next_state, terminated, truncated):
        super().learn(state, action, reward, next_state, terminated or truncated, False)


class NeverEnds(Plain):
    def learn(self, state, action, reward, next_state, terminated, truncated):
        super().learn(state, action, reward, next_state, False, truncated)


class TruncationWins(Plain):
    def learn(self, state, action, reward, next_state, terminated, truncated):
        super().learn(state, action, reward, next_state, terminated and not truncated, truncated)


@sg.compiled
class Overflows(Plain):
    def learn(self, state, action, reward, next_state, terminated, truncated):
        Plain.learn(self, state, action, reward, next_state, terminated, truncated)
        self.q[state, action] += 1e-9 * ((state + 2) * 2**62 > 0)


@pytest.mark.parametrize(
    "agent, promise, advice",
    [
        (object, "contract", "add the method act"),
        (OldSignature, "contract", "terminated, truncated"),
        (OffByOne, "actions in range", "from 0 to 2"),
        (FractionalAction, "actions in range", "must be an int"),
        (NumpyGlobal, "repeatable", "global randomness"),
        (PythonGlobal, "repeatable", "global randomness"),
        (OwnGenerator, "repeatable", "two results"),
        (PolicyDraws, "policy() changes nothing", "rng"),
        (PolicyDecays, "policy() changes nothing", "update q"),
        (Backwards, "learns", "best action"),
        (TruncationEnds, "bootstraps on truncation", "keep the next state's value"),
        (NeverEnds, "stops at termination", "reward alone"),
        (TruncationWins, "stops at termination", "reward alone"),
        (Overflows, "engines agree", "64 bits"),
    ],
)
def test_each_fault_is_found_and_no_other(agent, promise, advice):
    with pytest.raises(sg.AgentCheckError, match=advice) as caught:
        sg.check_agent(agent)
    assert list(caught.value.failures) == [promise]
