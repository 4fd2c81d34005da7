"""Seeds that take turns on one core give what each gives alone."""

import numpy as np
import pytest

import squirrel_gym as sg
from squirrel_agents import QLearning
from squirrel_gym.studies import outcomes
from squirrel_gym.studies.caller import Caller
from squirrel_gym.studies.spec import make_plan

SEEDS = list(range(11))
SCRATCH = np.zeros(16)


@sg.compiled
class SharesAnArray(QLearning):
    """Counts an episode's visits in a global, and leaves it as it was found."""

    def learn(self, state, action, reward, next_state, terminated, truncated):
        SCRATCH[state] += 1
        super().learn(state, action, reward + 1 / SCRATCH[state], next_state, terminated, truncated)
        if terminated or truncated:
            SCRATCH[:] = 0


@sg.compiled
class CountsItsKind(QLearning):
    made = 0

    def __init__(self, n_states, n_actions, rng):
        type(self).made += 1
        super().__init__(n_states, n_actions, rng, epsilon=1 / self.made)


@sg.compiled
class DrawsGlobally(QLearning):
    def __init__(self, n_states, n_actions, rng):
        super().__init__(n_states, n_actions, rng)
        self.q += getattr(np, "ran" + "dom").rand(n_states, n_actions)


@sg.compiled
class SometimesFails(QLearning):
    def __init__(self, n_states, n_actions, rng):
        super().__init__(n_states, n_actions, rng)
        self.fate = int(rng.integers(3))

    def start_episode(self, episode, episodes):
        super().start_episode(episode, episodes)
        if episode == 50:
            self.gamma = 1 / self.fate / 2


class Halver:
    def scaled(self, reward):
        return reward / 2 - 1


class Doubler:
    def scaled(self, reward):
        return reward * 2


@sg.compiled
class VariesItsParts(QLearning):
    def __init__(self, n_states, n_actions, rng):
        super().__init__(n_states, n_actions, rng)
        self.part = Halver() if rng.random() < 0.5 else Doubler()

    def learn(self, state, action, reward, next_state, terminated, truncated):
        super().learn(state, action, self.part.scaled(reward), next_state, terminated, truncated)


def alone_and_together(agent, monkeypatch, **budget):
    spec = {"agents": [agent], "envs": ["FrozenLake-v1"], "seeds": SEEDS, "checkpoints": 5}
    (setup,) = make_plan(spec | budget, "").setups
    groups, train = [], outcomes.train_in_lanes

    def counted(runs, *others):
        groups.append(len(runs))
        return train(runs, *others)

    monkeypatch.setattr(outcomes, "train_in_lanes", counted)
    batch = outcomes.Batch(setup.budget, 5, "auto", SEEDS, with_example=True)
    together = Caller().run(setup, batch).outcomes
    assert [each.seed for each in together] == SEEDS
    assert all(each.repeats(Caller().repeat(setup, each.seed)) for each in together)
    assert sum(each.example is not None for each in together) == 1
    return together, groups


@pytest.mark.parametrize("budget", [{"episodes": 400}, {"total_steps": 12_345}])
def test_seeds_take_turns_and_give_what_train_gives(budget, monkeypatch):
    together, groups = alone_and_together("sarsa", monkeypatch, **budget)
    assert groups == [6, 5]
    for outcome in together:
        run = sg.train("sarsa", "FrozenLake-v1", seed=outcome.seed, engine="stepwise", **budget)
        assert outcome.facts["steps"] == run.steps and outcome.facts["regret"] == run.regret[-1]
        assert outcome.facts["mean_return"] == sg.evaluate(run).mean_return


@pytest.mark.parametrize("agent", [SharesAnArray, CountsItsKind, DrawsGlobally, VariesItsParts])
def test_runs_that_could_meet_are_kept_apart(agent, monkeypatch):
    together, _ = alone_and_together(agent, monkeypatch, episodes=200)
    assert {outcome.facts.get("engine") for outcome in together} == {"compiled"}


def test_one_seeds_error_spares_the_others(monkeypatch):
    together, groups = alone_and_together(SometimesFails, monkeypatch, episodes=100)
    fates = [sg.make_agent(SometimesFails, 16, 4, seed).fate for seed in SEEDS]
    assert groups and [outcome.failed for outcome in together] == [fate == 0 for fate in fates]
    assert 0 in fates and "ZeroDivisionError" in together[fates.index(0)].facts["error"]
