import gymnasium as gym
import numpy as np
import pytest
from support import Plain, assert_engines_agree

import squirrel_gym as sg

FORWARD = [1] * 6


class Ledge(gym.Env):
    """It keeps the list that it is given, and walks by changing it."""

    observation_space, action_space = gym.spaces.Discrete(6), gym.spaces.Discrete(2)

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.place = options["place"] if options else [0]
        return int(self.place[0]), {}

    def step(self, action):
        self.place[0] += action
        return int(self.place[0]), -1.0, bool(self.place[0] == 5), False, {}


@pytest.fixture
def ledge(monkeypatch):
    spec = gym.envs.registration.EnvSpec("Ledge-v0", Ledge, max_episode_steps=30)
    monkeypatch.setitem(gym.registry, spec.id, spec)
    return spec.id


def chain():
    rows = {s: {a: [(1.0, s + a, -1.0, s + a == 5)] for a in (0, 1)} for s in range(5)}
    return sg.TableEnv(rows | {5: {}}, step_limit=30)


def test_every_reset_gets_its_own_copy(ledge):
    options = {"place": [3]}
    score = sg.evaluate(FORWARD, ledge, episodes=5, reset_options=options)
    assert (score.mean_return, score.exact) == (-2, False)
    run = sg.train("q-learning", ledge, episodes=50, reset_options=options)
    assert run.returns.max() == -2 and not run.q[:3].any()
    assert options == run.reset_options == {"place": [3]} and options is not run.reset_options


def test_options_keep_a_trusted_table_from_standing_in():
    score = sg.evaluate([0] * 16, "FrozenLake-v1", episodes=2, reset_options={"start": 14})
    assert not score.exact and score.ceiling is None and "reset options" in score.why_sampled
    assert sg.evaluate([0] * 16, "FrozenLake-v1", reset_options={}).exact


def test_the_start_of_a_table_env_stays_exact(tmp_path):
    env, options = chain(), {"start": 4}
    score = sg.evaluate(FORWARD, env, reset_options=options)
    assert (score.mean_return, score.ceiling, score.exact) == (-1, -1, True)
    run = assert_engines_agree("q-learning", env, reset_options=options)
    watched = gym.wrappers.RecordEpisodeStatistics(env)
    stepped = sg.train("q-learning", watched, episodes=30, seed=5, reset_options=options)
    assert stepped.engine == "stepwise" and np.array_equal(stepped.q, run.q)
    run.save(tmp_path / "run.npz")
    assert sg.load(tmp_path / "run.npz").make_env().reset()[0] == 4 and env.reset()[0] == 0
    with pytest.raises(ValueError, match="start must be"):
        sg.evaluate(FORWARD, env, reset_options={"start": 6})


@pytest.mark.parametrize("extra", [(1, 2), np.array([1, 2], np.int8), np.float32(2), {1: "a"}, "3"])
def test_a_saved_run_has_them_as_they_were(ledge, extra, tmp_path):
    options = {"place": [3], "extra": extra}
    sg.train("random", ledge, episodes=1, reset_options=options).save(tmp_path / "run.npz")
    run = sg.load(tmp_path / "run.npz")
    assert repr(run.reset_options) == repr(options) and run.make_env().reset()[0] == 3


def test_an_option_that_no_file_can_hold(ledge, tmp_path):
    run = sg.train("random", ledge, episodes=1, reset_options={"place": [3], "log": print})
    assert run.make_env().reset()[0] == 3
    run.save(tmp_path / "run.npz")
    with pytest.raises(ValueError, match="reset options that a file cannot hold"):
        sg.load(tmp_path / "run.npz").make_env()


@pytest.mark.filterwarnings("error::UserWarning:test_reset_options")
def test_a_plot_starts_a_given_env_as_the_run_did():
    run = sg.train("q-learning", Ledge(), episodes=200, reset_options={"place": [3]})
    legend = sg.plots.test_returns(run, Ledge(), episodes=3).axes[0].get_legend()
    assert legend.get_texts()[0].get_text() == "mean -2.000"


def test_a_setting_of_that_name_still_reaches_the_agent(ledge):
    class Resetting(Plain):
        def __init__(self, n_states, n_actions, rng, *, reset_options=0):
            super().__init__(n_states, n_actions, rng)

    run = sg.train(Resetting, ledge, episodes=1, reset_options=7)
    assert (run.settings, run.reset_options) == ({"reset_options": 7}, {})
    both = {"settings": {"reset_options": 7}, "reset_options": {"place": [3]}}
    run = sg.train(Resetting, ledge, episodes=1, **both)
    assert (run.settings, run.reset_options) == (both["settings"], both["reset_options"])
    with pytest.raises(TypeError, match="reset_options must be a dict"):
        sg.train("sarsa", ledge, reset_options=7)


def test_in_a_study(ledge):
    envs = [{"id": ledge, "reset_options": {"place": [place]}} for place in (3, 4)]
    rows = sg.compare("q-learning", envs, seeds=1, episodes=100, workers=1).rows
    found = {row["env"]: (row["mean_return"], row["exact"]) for row in rows}
    assert found == {"Ledge-v0 (place=[3])": (-2, False), "Ledge-v0 (place=[4])": (-1, False)}
