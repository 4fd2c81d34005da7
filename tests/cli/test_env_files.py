"""Envs that are named by their code, on the command line, in studies and in Python."""

import json
import sys
from pathlib import Path

import gymnasium as gym
import pytest
from support import ROOT

import squirrel_gym as sg
from squirrel_gym.mdp.making import make_env
from squirrel_gym.user_code.targets import is_in_file, split_target

ORCHARD, CHASE = (f"{ROOT}/tests/own_envs.py:{name}" for name in ("Orchard", "Chase"))
ENVS = """
import gymnasium as gym
import numpy as np
from gymnasium.envs.toy_text import FrozenLakeEnv

class Ledge(gym.Env):
    def __init__(self, length=5):
        self.observation_space = gym.spaces.Discrete(length)
        self.action_space, self.last = gym.spaces.Discrete(2), length - 1

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.place = options["place"] if options else 0
        return self.place, {}

    def step(self, action):
        import prices
        self.place += int(action)
        return self.place, -prices.STEP, self.place == self.last, False, {}

class Drawn(Ledge):
    metadata = {"render_modes": ["rgb_array"]}

    def __init__(self, render_mode=None):
        super().__init__()
        self.render_mode = render_mode

    def render(self):
        return np.full((8, 8, 3), 40 * self.place, np.uint8)

class Floating(Ledge):
    def __init__(self):
        super().__init__()
        self.observation_space = gym.spaces.Box(0, 1, (1,), float)

    def reset(self, **how):
        return np.array([super().reset(**how)[0] / 4]), {}

    def step(self, action):
        place, *rest = super().step(action)
        return np.array([place / 4]), *rest

class Old(Ledge):
    def step(self, action):
        return 0, 0.0, False, {}

class Pond(FrozenLakeEnv):
    pass

class Noisy(FrozenLakeEnv):
    def step(self, action):
        self.wind = self.np_random.normal()
        return super().step(action)

class Taxi(Ledge):
    pass

def lake(render_mode=None):
    return gym.make("FrozenLake-v1", render_mode=render_mode)

def rich_lake(render_mode=None):
    return gym.wrappers.TransformReward(lake(render_mode), lambda reward: 10 * reward)

class Doubled(gym.RewardWrapper):
    def __init__(self):
        super().__init__(lake())
        self.P = {
            state: {a: [(p, to, 2 * r, end) for p, to, r, end in ways] for a, ways in row.items()}
            for state, row in self.unwrapped.P.items()
        }

    def reward(self, reward):
        return 2 * reward

def watched_lake():
    return gym.wrappers.RecordEpisodeStatistics(lake())

def sized(length):
    return Ledge(length)

def forgetful():
    Ledge()
"""


@pytest.fixture(autouse=True)
def files(command):
    Path("mine.py").write_text(ENVS)
    Path("prices.py").write_text("STEP = 1.0\n")
    yield
    sys.modules.pop("mine", None)


@pytest.fixture
def facts(command):
    def run(*words):
        status, out, err = command(*words, "--json")
        assert status == 0, err
        return json.loads(out)

    return run


def test_arguments_and_the_step_limit_reach_the_env(facts):
    words = "train", "q-learning", "mine.py:Ledge", "--episodes", 200, "--env-arg", "length=4"
    trained = facts(*words, "--step-limit", 9, "--reset-option", "place=1")
    assert (trained["env"], trained["mean_return"], trained["step_limit"]) == ("Ledge", -2, 9)
    assert facts("solve", "mine.py:lake", "--step-limit", 200)["step_limit"] == 200


def test_python_takes_the_same_names():
    run = sg.train("q-learning", "mine.py:Ledge", episodes=200)
    assert sg.evaluate(run.policy, "mine.py:Ledge", episodes=2).mean_return == -4
    assert sg.solve("mine.py:lake").values[0] == sg.solve("FrozenLake-v1").values[0]
    assert sg.evaluate(run.policy, sg.tabulate("mine.py:Ledge")).ceiling == -4


def test_a_module_names_a_class_or_an_id(facts, monkeypatch):
    monkeypatch.setattr(gym.envs.registration, "registry", registry := dict(gym.registry))
    monkeypatch.setattr(gym, "registry", registry)
    Path("mine.py").write_text(ENVS + "gym.register('Pond-v0', Pond, max_episode_steps=7)")
    assert facts("solve", "mine:lake")["step_limit"] == 100
    for name in ("mine:Pond", "mine:Pond-v0"):
        assert facts("solve", name)["step_limit"] == 7
    assert make_env("mine:Taxi").observation_space.n == 5


def test_a_drive_is_part_of_the_path():
    assert split_target(r"C:\envs\mine.py:Ledge") == (r"C:\envs\mine.py", "Ledge")
    assert is_in_file(r"C:\envs\mine.py:Ledge")


@pytest.mark.parametrize(
    "words, cause",
    [
        ("solve mine.py", "name the class as well, as in mine.py:MyEnv"),
        (r"solve C:\envs\mine.py", "name the class as well"),
        ("solve mine.py:Ledeg", "Did you mean 'Ledge'"),
        ("solve missing.py:Ledge", "cannot load the env 'missing.py:Ledge'"),
        ("solve mine.py:Ledge --env-arg lenght=3", "Did you mean 'length'"),
        ("solve mine.py:sized", "'length'. Give it in --env-arg"),
        ("solve mine.py:forgetful", "gave a NoneType, which is no env"),
        ("watch sarsa mine.py:Ledge --gif a.gif", "takes no render_mode"),
        (f"train sarsa {ORCHARD} --tabulate", "--reveal"),
        ("play mine.py:rich_lake", "try --tabulate"),
    ],
)
def test_a_mistake_gets_one_line(command, words, cause):
    status, out, err = command(*words.split())
    assert (status, out) == (1, "") and err.count("\n") == 1 and cause in err


@pytest.mark.parametrize("flags", [(), ("--tabulate",)])
def test_watching_and_watching_again(command, flags):
    making = "mine.py:Drawn", *flags
    training = "q-learning", *making, "--episodes", 200, "--reset-option", "place=2"
    show = "--gif", "a.gif", "--rollouts", 1
    assert command("watch", *training, *show)[1].endswith("Returns: -2\n")
    assert command("train", *training, "--out", "out")[0] == 0
    assert "--env" in command("watch", "out", *show)[2]
    assert command("watch", "out", *making, *show)[1:] == ("Wrote a.gif\nReturns: -2\n", "")


def test_playing_against_a_tabulated_ceiling(command, monkeypatch):
    monkeypatch.setattr("squirrel_gym.viewer.playing.Game.in_window", lambda g: print(g.ceiling))
    out = command("play", "mine.py:rich_lake", "--tabulate")[1]
    assert float(out) == pytest.approx(7.4419, abs=1e-3)


def test_a_sampled_score_points_to_tabulating(command):
    for words in ("train sarsa", "compare --workers 1 --seeds 1 --agent sarsa --env"):
        words = *words.split(), "mine.py:Ledge", "--episodes", 100
        assert "try --tabulate" in command(*words)[1]
        assert "try --tabulate" not in command(*words, "--tabulate")[1]


def test_what_was_tabulated_outlives_its_file(command, facts):
    words = "mine.py:Ledge", "--tabulate", "--episodes", 200
    assert facts("train", "sarsa", *words, "--out", "run")["engine"] == "compiled"
    facts("compare", "--agent", "sarsa", "--seeds", 1, "--out", "study", "--env", *words)
    Path("mine.py").write_text("raise SystemExit")
    run = sg.load("run")
    assert sg.evaluate(run.policy, run.make_env()).ceiling == -4
    (picture,) = Path("study/plots").glob("*test-returns.png")
    picture.unlink()
    assert command("report", "study")[0] == 0 and picture.exists()


def test_a_study_file_finds_its_env_and_sees_edits():
    Path("course").mkdir()
    for name in ("mine.py", "prices.py"):
        Path(name).rename(Path("course", name))
    Path("course/study.toml").write_text(
        'agents = "q-learning"\nseeds = 2\nepisodes = 100\n'
        'envs = [{ id = "mine.py:Ledge", args = { length = 3 }, step_limit = 9 }]'
    )

    def run():
        results = sg.study("course/study.toml", "out", workers=2)
        assert not results.notes and not results.failed
        return results.ran, {(row["env"], row["mean_return"]) for row in results.rows}

    label = "mine.py:Ledge (length=3), 9 steps"
    assert [run(), run()] == [(2, {(label, -2)}), (0, {(label, -2)})]
    Path("course/prices.py").write_text("STEP = 3.0\n")
    assert run() == (2, {(label, -6)})
    Path("course/mine.py").write_text(ENVS.replace("-prices.STEP", "-prices.STEP - 1"))
    assert run() == (2, {(label, -8)})


def test_a_study_tabulates_each_step_limit_and_instances():
    from own_envs import Orchard

    envs = [
        {"id": "mine.py:Ledge", "tabulate": True, "step_limit": [2, 9]},
        {"id": Orchard(), "reveal": True},
        {"id": "mine.py:Ledge", "ignore": ["last"], "reset_options": {"place": 3}},
    ]
    rows = sg.compare("sarsa", envs, seeds=1, episodes=10, workers=1).rows
    assert {row["env"]: row["ceiling"] for row in rows} == {
        "mine.py:Ledge (tabulated), 2 steps": -2,
        "mine.py:Ledge (tabulated), 9 steps": -4,
        "Orchard (tabulated, revealed)": pytest.approx(6.407180, abs=1e-6),
        "mine.py:Ledge (place=3, tabulated, ignoring last)": -1,
    }


@pytest.mark.parametrize("entry", [{"tabulate": "no"}, {"ignore": "last"}, {"reset_options": 3}])
def test_a_bad_entry_is_named(entry):
    with pytest.raises(ValueError, match=rf"envs\[0\]: {next(iter(entry))} must be"):
        sg.compare("sarsa", [{"id": "mine.py:Ledge", **entry}])


def test_solve_reveals_what_is_hidden_and_says_so(command, facts):
    solved = facts("solve", ORCHARD)
    assert solved["ceiling"] == pytest.approx(6.407180, abs=1e-6) and solved["exact"]
    assert "apples" in solved["hidden_state"] and "an agent that sees" in solved["hidden_state"]
    assert len(solved["states"]) == len(solved["policy"]) > 16
    out = command("solve", ORCHARD)[1]
    assert out.index(solved["hidden_state"]) < out.index("start value")


def test_solve_tabulates_by_itself(facts):
    solved = facts("solve", CHASE, "--step-limit", 20)
    assert solved["ceiling"] == pytest.approx(7.613674, abs=1e-6) and solved["exact"]
    assert (solved["tabulated"], solved["hidden_state"], solved["findings"]) == (True, None, [])
    assert facts("solve", "mine.py:Floating")["ceiling"] == -4
    assert facts("solve", "mine.py:Ledge", "--reset-option", "place=3")["ceiling"] == -1


@pytest.mark.parametrize("name, exact", [("Pond", True), ("watched_lake", True), ("Noisy", False)])
def test_solve_keeps_all_that_a_usable_table_gives(command, facts, name, exact):
    words, plain = (f"mine.py:{name}", "--step-limit", 100), facts("solve", "FrozenLake-v1")
    solved = facts("solve", *words)
    assert (solved["values"], solved["policy"]) == (plain["values"], plain["policy"])
    assert solved["exact"] is exact
    assert solved["success_rate"] == pytest.approx(
        plain["success_rate"], abs=1e-9 if exact else 0.05
    )
    status, out, _ = command("solve", *words, "--plot", "map.png")
    assert status == 0 and out.endswith(command("solve", "FrozenLake-v1")[1].split("policy")[1])


def test_solve_draws_the_map_of_a_wrapped_lake(command):
    status, out, _ = command("solve", "mine.py:rich_lake", "--plot", "map.png")
    assert status == 0 and "7.442" in out and "S←" in out and Path("map.png").exists()


def test_solve_heeds_a_wrapper_that_has_its_own_table(facts):
    solved = facts("solve", "mine.py:Doubled")
    assert solved["ceiling"] == pytest.approx(2 * 0.744190, abs=1e-5) and solved["exact"]


def test_check_env(command):
    status, out, _ = command(
        "check-env", "mine.py:Ledge", "--env-arg", "length=3", "--step-limit", 9
    )
    assert status == 0 and out.startswith("ok  ")
    status, out, _ = command("check-env", ORCHARD)
    assert status == 1 and "apples" in out
    Path("bare.py").write_text("class Bare:\n    def step(self, action): return 0, 0, False, {}")
    for env in ("mine.py:Old", "bare.py:Bare"):
        status, out, err = command("check-env", env, "--step-limit", 9)
        assert (status, err) == (1, "") and out
