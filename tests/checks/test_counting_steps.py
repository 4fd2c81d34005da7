"""Checks of agents that keep a table for each step."""

import numpy as np
import pytest

import squirrel_gym as sg
from squirrel_gym.checks.agents import PROMISES


class ByStep:
    def __init__(self, n_states, n_actions, rng, task, *, alpha=0.1, gamma=0.9, slip=None):
        self.q = np.zeros((task.step_limit + 1, n_states, n_actions))
        self.rng, self.alpha, self.gamma, self.slip = rng, alpha, gamma, slip

    def start_episode(self, episode, episodes):
        self.step = 0

    def act(self, state):
        if self.rng.random() < 0.3:
            return sg.random_action(self.q.shape[2], self.rng)
        return sg.greedy_action(self.q[self.step, state], self.rng)

    def learn(self, state, action, reward, next_state, terminated, truncated):
        place, self.step = (self.step, state, action), self.step + 1
        future = 0 if terminated else self.q[self.step, next_state].max()
        target = reward + (1 if self.slip == "gamma" else self.gamma) * future
        old = 0 if self.slip == "old value" else self.q[place]
        self.q[place] += (1 if self.slip == "alpha" else self.alpha) * (target - old)

    def policy(self):
        return self.q[:-1].argmax(axis=2)


def test_a_sound_agent_keeps_every_promise_that_applies():
    # What it learns of a state at one step is of no use at another, so truncation cannot show.
    assert set(PROMISES) - set(sg.check_agent(ByStep)) == {
        "bootstraps on truncation",
        "engines agree",
    }


@pytest.mark.parametrize(
    "slip, promise",
    [
        ("gamma", "discounts"),
        ("alpha", "averages outcomes"),
        ("old value", "moves towards its target"),
    ],
)
def test_slips_are_found_in_its_first_table(slip, promise):
    with pytest.raises(sg.AgentCheckError) as caught:
        sg.check_agent(ByStep, slip=slip)
    assert promise in caught.value.failures
