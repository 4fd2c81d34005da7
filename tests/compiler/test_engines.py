import collections
import inspect
import json
import random

import gymnasium as gym
import numpy as np
import pytest
from hypothesis import given, settings
from support import (
    AGENTS,
    DATA_IDS,
    FIRST_IDS,
    PLANNERS,
    Plain,
    assert_engines_agree,
    custom,
    layouts,
    python,
    rule_options,
    table_env,
)

import squirrel_gym as sg


@pytest.mark.parametrize("agent", AGENTS)
def test_every_agent_gives_the_same_bits(agent):
    for env in (*FIRST_IDS, "FrozenLake-v1"):
        assert_engines_agree(agent, env)
    for env_id in DATA_IDS:
        assert_engines_agree(agent, gym.make(env_id, max_episode_steps=20), episodes=4)
    # Each number of actions takes a kernel. The planners' are slow to compile, and other tests
    # need the one for RiverSwim anyway.
    for env_id in "CliffWalking-v1", "squirrel/RiverSwim-v0" if agent in PLANNERS else "Taxi-v4":
        assert_engines_agree(agent, gym.make(env_id, max_episode_steps=60), episodes=12)


@pytest.mark.parametrize("agent", ["q-learning", "expected-sarsa"])
def test_softmax_and_every_schedule_give_the_same_bits(agent):
    options = {"temperature": "geometric:30,1,50%", "alpha": "exp:0.9,0.1,0.99", "initial_q": 50}
    assert_engines_agree(agent, "SquirrelMaze-stoch-v0", 300, **options)


@settings(max_examples=25)
@given(layouts(), rule_options)
def test_any_maze_gives_the_same_bits(rows, options):
    assert_engines_agree("q-learning", custom(rows, max_episode_steps=30, **options))


def test_uneven_odds_and_other_variants_give_the_same_bits():
    wide = [(0.1, state % 2, float(state), state == 0) for state in range(10)]
    table = [
        [wide, [(0.0, 0, 9.0, True), (1.0, 1, 1.0, False)]],
        [[(0.3, 0, 1.0, False), (0.7, 1, 2.0, True)], wide],
    ]
    assert_engines_agree("q-learning", table_env(table, [0.25, 0.75]), 500)
    assert_engines_agree("q-learning", gym.make("FrozenLake-v1", success_rate=0.8), 300)
    assert_engines_agree("q-learning", gym.make("CliffWalking-v1", is_slippery=True), 5)
    assert_engines_agree("q-learning", gym.make("Taxi-v4", is_rainy=True), 10)


@pytest.mark.parametrize(
    "env, cause",
    [
        (gym.wrappers.TransformReward(gym.make("FrozenLake-v1"), abs), "TransformReward"),
        (
            gym.wrappers.RecordEpisodeStatistics(gym.make("FrozenLake-v1")),
            "RecordEpisodeStatistics",
        ),
        (gym.make("Taxi-v4", fickle_passenger=True), "fickle_passenger"),
        (gym.make("FrozenLake-v1", success_rate=1.5), "negative probability"),
        (gym.make("SquirrelMaze-v0", render_mode="human", max_episode_steps=1), "window"),
    ],
)
def test_an_untrusted_table_falls_back_to_stepping(env, cause):
    run = sg.train("q-learning", env, episodes=1)
    assert run.engine == "stepwise" and cause in run.why_stepwise
    with pytest.raises(ValueError, match=cause):
        sg.train("q-learning", env, engine="compiled")
    env.close()


def test_a_subclass_is_compiled_only_if_marked_again():
    class Subclass(type(sg.make_agent("q-learning", 1, 1))):
        pass

    assert sg.train(Subclass, "FrozenLake-v1", episodes=1).engine == "stepwise"


def test_global_randomness_makes_no_difference():
    first = sg.train("double-q", "FrozenLake-v1", seed=1)
    np.random.seed(0), random.seed(0)
    assert np.array_equal(first.q, sg.train("double-q", "FrozenLake-v1", seed=1).q)
    assert not np.array_equal(first.q, sg.train("double-q", "FrozenLake-v1", seed=2).q)


Limits = collections.namedtuple("Limits", "low high")
BONUS, ODDS = 1.0, np.array([0.1, 0.0, 0.6, 0.3])


def shaped(reward, weight=2.0):
    return weight * reward + BONUS


@sg.compiled
class Everything(Plain):
    """Uses most of what an agent's author might reach for."""

    DECAY = 0.5

    def __init__(self, n_states, n_actions, rng):
        super().__init__(n_states, n_actions, rng)
        self.name, self.notes, self.limits = "x", ["unused by the loop"], Limits(-5.0, 5.0)
        self.trace, self.calls = np.zeros_like(self.q), 0
        self.schedule = sg.Schedule.parse("linear:0.5,0.1,100%")

    @property
    def noise(self):
        return self.rng.normal() + self.rng.random(2)[1] + self.rng.random()

    @staticmethod
    def halved(values):
        return values / 2

    def act(self, state):
        best = np.flatnonzero(self.q[state] == self.q[state].max())
        options = self.rng.choice(best), self.rng.integers(4), self.rng.choice(4, p=ODDS)
        return options[self.rng.choice(3)]

    def start_episode(self, episode, episodes):
        self.trace, self.alpha = np.zeros_like(self.q), self.schedule.at(episode, episodes)

    def learn(self, state, action, reward, next_state, terminated, truncated):
        self.calls += 1
        self.trace *= self.DECAY
        self.trace[state, action] = min(self.limits.high, self.noise)
        self.q += 0.01 * self.halved(self.trace)
        Plain.learn(self, state, action, shaped(reward), next_state, terminated, truncated)

    def policy(self):
        return np.full(len(self.q), self.calls % 4)


def test_an_ordinary_class_compiles_unchanged_and_follows_its_constants(monkeypatch):
    assert_engines_agree(Everything, "FrozenLake-v1", 200)
    monkeypatch.setitem(shaped.__globals__, "BONUS", 7.0)
    assert_engines_agree(Everything, "FrozenLake-v1", 200)


def test_a_class_with_no_source_file_compiles():
    cell = {}
    exec(inspect.getsource(Plain), cell)
    cell["np"] = np
    assert_engines_agree(sg.compiled(cell["Plain"]), "FrozenLake-v1", 200)


def overrun(q, state):
    return q[state + 10**6, 0]


def test_a_compiled_plugin_cannot_leave_its_arrays_or_its_actions():
    @sg.compiled
    class Stray(Plain):
        def act(self, state):
            return int(overrun(self.q, state)) if self.alpha == 0 else int(self.alpha)

    with pytest.raises(IndexError):
        sg.train(Stray, "FrozenLake-v1", alpha=0.0)
    for engine in ("compiled", "stepwise"):
        for action in (4, -1):
            with pytest.raises(ValueError, match=f"act returned {action} in state 0"):
                sg.train(Stray, "FrozenLake-v1", alpha=action, engine=engine)


@pytest.mark.parametrize("constant", ["0", "collections.namedtuple('Pair', 'a b')(1, 2)"])
def test_what_one_process_compiles_from_a_file_serves_any_other(tmp_path, constant):
    (tmp_path / "mine.py").write_text(
        "import collections, numpy as np, squirrel_gym as sg\n"
        f"VALUE = {constant}\nPair = type(VALUE)\n"
        f"@sg.compiled\n{inspect.getsource(Plain)}    CONSTANT = VALUE\n"
    )

    def mean_return(env, *words):
        line = "-m", "squirrel_gym", *words, env, "--episodes", 200, "--json"
        printed = python(*line, cwd=tmp_path).stdout
        result = json.loads(printed)
        return result.get("rows", [result])[0]["mean_return"]

    here = "train", "mine.py:Plain"
    in_a_worker = "compare", "--agent", "mine.py:Plain", "--seeds", 1, "--env"
    # The worker compiles the study's kernel, and the caller loads it to repeat the first run.
    assert mean_return("SquirrelMaze-v0", *in_a_worker) == mean_return("SquirrelMaze-v0", *here)
