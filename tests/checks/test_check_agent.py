import itertools
import math
import random

import numpy as np
import pytest
from support import AGENTS, PLANNERS, ROOT, Plain

import squirrel_gym as sg
from squirrel_gym.checks.agents import PROMISES
from squirrel_gym.compiler.operations import formulas

RELEASED = {
    *("contract", "actions in range", "repeatable", "policy() changes nothing", "learns"),
    *("bootstraps on truncation", "stops at termination", "engines agree"),
}


@pytest.mark.parametrize("name", AGENTS[:-1])
def test_every_learner_keeps_every_promise(name):
    if name in PLANNERS:  # they have no update rule to check, and other tests compare the engines
        assert {*sg.check_agent(name, skip=["engines agree"]), "engines agree"} == RELEASED
    else:
        assert set(sg.check_agent(name)) == set(PROMISES)


def test_a_plain_class_has_no_engines_to_compare():
    assert set(PROMISES) - set(sg.check_agent(Plain)) == {"engines agree", "discounts"}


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
    ],
)
def test_each_fault_is_found_and_no_other(agent, promise, advice):
    with pytest.raises(sg.AgentCheckError, match=advice) as caught:
        sg.check_agent(agent)
    assert list(caught.value.failures) == [promise]


def test_a_skipped_promise_is_waived_and_those_that_rest_on_it_are_checked():
    kept = sg.check_agent(Backwards, skip=["learns"])
    assert "learns" not in kept
    with pytest.raises(sg.AgentCheckError) as caught:
        sg.check_agent(TruncationEnds, skip=["contract", "learns"])
    assert list(caught.value.failures) == ["bootstraps on truncation"]


def test_an_agent_that_must_run_as_python_passes_with_a_note():
    with pytest.warns(sg.TrainingWarning, match="outgrows"):
        assert "engines agree" not in sg.check_agent(Overflows)


def test_a_late_fault_of_the_compiler_is_found(monkeypatch, tmp_path):
    @sg.compiled
    class Sine(Plain):
        def start_episode(self, episode, episodes):
            if episode == 199:
                self.q[3, 0] = math.sin(episode)

    monkeypatch.setenv("NUMBA_CACHE_DIR", str(tmp_path))
    monkeypatch.setitem(formulas.FORMULAS, math.sin, formulas.FORMULAS[math.cos])
    with pytest.raises(sg.AgentCheckError, match="engines agree"):
        sg.check_agent(Sine, skip=list(PROMISES)[2:-1])


def test_engines_are_not_blamed_for_runs_that_never_repeat():
    unrepeatable = sg.compiled(type("Unrepeatable", (OwnGenerator,), {}))
    assert "engines agree" not in sg.check_agent(unrepeatable, skip="repeatable")


def test_an_unknown_promise_gets_a_suggestion():
    with pytest.raises(ValueError, match="unknown promise 'learn'. Did you mean 'learns'"):
        sg.check_agent(Plain, skip=["learn"])


def test_settings_may_share_a_name_with_the_parameters():
    received = set()

    class Clashing(Plain):
        def __init__(self, n_states, n_actions, rng, *, skip=0, agent=0, settings=0, other=0):
            super().__init__(n_states, n_actions, rng)
            received.add((skip, agent, settings, other))

    sg.check_agent(Clashing, settings={"skip": 1, "agent": 2, "settings": 3}, other=4)
    assert received == {(1, 2, 3, 4)}
    with pytest.raises(ValueError, match="'other' is given both"):
        sg.check_agent(Clashing, settings={"other": 1}, other=2)


def test_the_callers_global_generators_are_left_as_they_were():
    random.seed(5)
    np.random.seed(5)
    for agent in NumpyGlobal, PythonGlobal:
        sg.check_agent(agent, skip=["repeatable"])
    assert random.random() == random.Random(5).random()
    assert np.random.random() == np.random.RandomState(5).random()


def test_the_command_takes_skip_more_than_once(command):
    words = "check-agent", "support:Plain", "--set", "alpha=0"
    assert command(*words, "--skip", "repeatable")[0] == 1
    status, out, _ = command(*words, "--skip", "repeatable", "--skip", "learns")
    assert status == 0 and "contract" in out
    assert "repeatable" not in out and "learns" not in out


def test_the_manual_names_every_promise():
    page = (ROOT / "docs/checking.md").read_text(encoding="utf-8")
    assert [promise for promise in PROMISES if f"| `{promise}` |" not in page] == []
