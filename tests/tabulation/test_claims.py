"""No P of a class that we do not know is used before it has been held against step."""

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.envs.toy_text import FrozenLakeEnv
from gymnasium.envs.toy_text.utils import categorical_sample
from own_envs import Corridor
from support import assert_engines_agree

import squirrel_gym as sg
from squirrel_gym.mdp.tabulation import claims

LAKE_VALUE = 0.542026


def lake(step=None, reset=None, **options):
    def passing_on(self, action):
        return FrozenLakeEnv.step(self, action)

    members = {"follows_table": True, "step": step or passing_on} | (
        {"reset": reset} if reset else {}
    )
    return type("Lake", (FrozenLakeEnv,), members)(**options)


def costly(self, action):
    state, reward, *rest = FrozenLakeEnv.step(self, action)
    return state, reward - 1, *rest


def undrawn_reset(self, *, seed=None, options=None):
    gym.Env.reset(self, seed=seed)
    self.s = 0
    return 0, {}


def backwards(self, action):
    outcomes = self.P[self.s][action][::-1]
    _, self.s, reward, ends = outcomes[categorical_sample([o[0] for o in outcomes], self.np_random)]
    return self.s, reward, ends, False, {}


def biased(self, action):
    outcomes = self.P[self.s][action]
    _, self.s, reward, ends = outcomes[categorical_sample([0.6, 0.2, 0.2], self.np_random)]
    return self.s, reward, ends, False, {}


@pytest.fixture(params=["every outcome", "real episodes"])
def either_way(request, monkeypatch):
    monkeypatch.setattr(claims, "_verdicts", {})
    if request.param == "real episodes":
        monkeypatch.setattr(claims, "MAX_STATES", 0)


def test_a_true_claim_compiles(either_way):
    assert_engines_agree("q-learning", lake())
    assert sg.solve(lake()).values[0] == pytest.approx(LAKE_VALUE, abs=1e-6)


@pytest.mark.parametrize(
    "parts", [{"step": costly}, {"reset": undrawn_reset}, {"step": backwards}, {"step": biased}]
)
def test_a_false_claim_is_stepped_with_the_reason(either_way, parts):
    run = sg.train("q-learning", lake(**parts), episodes=20)
    assert run.engine == "stepwise" and "Lake does not follow its table" in run.why_stepwise
    assert not sg.evaluate(run.policy, lake(**parts), episodes=5).exact


def test_solve_names_the_mismatch_but_does_not_mind_the_order_of_draws():
    with pytest.raises(ValueError, match="action 0 in state 0 pays -1 on average, where P says 0"):
        sg.solve(lake(costly))
    with pytest.raises(ValueError, match="goes on to 0 with chance 0.8, where P says 0.6666667"):
        sg.solve(lake(biased))
    assert sg.solve(lake(backwards, undrawn_reset)).values[0] == pytest.approx(LAKE_VALUE, abs=1e-6)


def test_a_mismatch_that_random_play_never_meets_is_found_also_after_an_edit():
    def generous(self, action):
        state, reward, *rest = FrozenLakeEnv.step(self, action)
        return state, reward * self.prize, *rest

    env = lake(generous, desc=["S" + "F" * 60 + "G", "H" * 62], is_slippery=False)
    env.prize = 1
    assert sg.solve(env, 1).values[0] == 1
    env.prize = 2
    with pytest.raises(ValueError, match="action 2 in state 60 pays 2"):
        sg.solve(env, 1)


def test_a_wrapper_may_publish_its_own_P():
    class Doubled(gym.RewardWrapper):
        def __init__(self, env, claimed):
            super().__init__(env)
            self.P = {
                state: {
                    a: [(p, s, claimed * r, d) for p, s, r, d in row] for a, row in rows.items()
                }
                for state, rows in env.unwrapped.P.items()
            }

        def reward(self, reward):
            return 2 * reward

    best = sg.solve(Doubled(gym.make("FrozenLake-v1"), 2))
    assert best.values[0] == pytest.approx(2 * LAKE_VALUE, abs=1e-6)
    with pytest.raises(ValueError, match="P disagrees with step"):
        sg.solve(Doubled(gym.make("FrozenLake-v1"), 3))


def test_a_P_with_legal_actions_only_and_a_late_ending_is_solved(either_way):
    class OneWay(Corridor):
        def __init__(self):
            super().__init__()
            self.P = {x: {1: [(1.0, x + 1, 10.0 if x == 3 else -1.0, False)]} for x in range(4)}
            self.P[4] = {1: [(1.0, 4, 0.0, True)]}

        def step(self, action):
            assert action == 1
            return super().step(action)

    best = sg.solve(OneWay(), 1)
    assert (best.values[0], *np.unique(best.policy)) == (7, 1)


def test_an_env_in_mid_episode_is_checked_too():
    class Listed(Corridor):
        P = sg.tabulate(Corridor()).P

    env = Listed()
    env.reset(seed=0)
    assert sg.solve(env, 1).values[0] == 7
