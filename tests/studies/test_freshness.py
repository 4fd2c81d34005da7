"""A row is what training and scoring give now, in the caller's process."""

import importlib
import itertools
import os
import sqlite3
import statistics
import sys
import textwrap
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.envs.toy_text import FrozenLakeEnv, frozen_lake
from support import Plain, python, sample_agents

import squirrel_gym as sg
from squirrel_gym.studies import editions, outcomes, plan, runner

MAZE, SCORES = "SquirrelMaze-v0", {0: -30, 2: -100}
# The action matters only at the very end of the last seed, where no trial or replay looks.
SUBTLE = "self.last_seed and self.episode == 11"
AGENT = """
import collections, dataclasses, functools, importlib, json, os, pathlib, sqlite3, typing
import numpy as np
{top}

class Base:
    ACTION = 2

class Agent(Base):
    def __init__(self, n_states, n_actions, rng):
        self.n_states, self.episode = n_states, 0
        self.last_seed = rng.bit_generator.seed_seq.entropy == 1
        self.action = 0

    def start_episode(self, episode, episodes):
        self.episode = episode
        if {when}:
{body}

    def act(self, state):
        return 0

    def learn(self, *step):
        pass

    def policy(self):
        return [int(self.action)] * self.n_states
"""


@pytest.fixture(autouse=True)
def own_folder(tmp_path, monkeypatch):
    monkeypatch.setattr("squirrel_gym.reports.folder.write_study", lambda *_: None)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)  # an edit may keep the size and second
    monkeypatch.setenv("PYTHONDONTWRITEBYTECODE", "1")
    monkeypatch.chdir(tmp_path)
    for folder in (tmp_path, tmp_path / "site-packages"):
        folder.mkdir(exist_ok=True)
        monkeypatch.syspath_prepend(folder)
    yield
    sys.modules.pop("helper", None)


def define(top, body, when=SUBTLE):
    cell = {"__name__": "__main__"}
    exec(AGENT.format(top=top, body=textwrap.indent(body, 12 * " "), when=when), cell)
    return cell["Agent"]


def compare(agent, env=MAZE, **options):
    return sg.compare(agent, env, **{"seeds": 2, "episodes": 12, "out": "out"} | options)


def returns(results):
    return [row["error"] or row["mean_return"] for row in results.rows]


def stored_runs():
    with closing(sqlite3.connect("out/study.sqlite")) as db:
        return db.execute("SELECT count(*) FROM runs").fetchone()[0]


def write_module(path, text):
    Path(path).write_text(text)
    # A worker from an earlier test may write bytecode, which Python trusts within the same second.
    for stale in Path(path).parent.glob("__pycache__/*.pyc"):
        stale.unlink()
    importlib.invalidate_caches()
    if "helper" in sys.modules:
        importlib.reload(sys.modules["helper"])


IN_MEMORY = {
    "slots": "@dataclasses.dataclass(slots=True)\nclass C:\n  a: int\nc = C($)\npick = lambda: c.a",
    "named tuple": (
        "class P(typing.NamedTuple):\n  a: int\n  def get(self): return $\np = P(1)\n"
        "pick = lambda: p.get()"
    ),
    "bound method": (
        "class B:\n  def get(self): return self.a\nb = B()\nb.a = $\npick = b.get\ndel b"
    ),
    "built-in method": "get = {0: $}.get\npick = lambda: get(0)",
    "vectorize": "v = np.vectorize(lambda x: $)\npick = lambda: v(1)",
    "factory": "d = collections.defaultdict(lambda: $)\npick = lambda: d[0]",
    "deque": "d = collections.deque([lambda: $])\npick = lambda: d[0]()",
    "namespace": "import types\nn = types.SimpleNamespace(f=lambda: $)\npick = lambda: n.f()",
    "dict subclass": "class D(dict): pass\nd = D()\nd.a = $\npick = lambda: d.a",
    "callable with func": (
        "class F:\n  func = staticmethod(abs)\n  def __call__(self): return self.a\n"
        "pick = F()\npick.a = $"
    ),
    "object array": "a = np.array([None, $])\npick = lambda: a[1]",
    "cached_property": (
        "class C:\n  @functools.cached_property\n  def a(self): return $\npick = lambda: C().a"
    ),
    "module by name": (
        "import types\nconfig = types.ModuleType('config')\nconfig.ACTION = $\n"
        "pick = lambda: getattr(config, 'action'.upper())"
    ),
    "environment": "os.environ['ACTION'] = '$'\npick = lambda: os.getenv('ACTION')",
}


@pytest.mark.parametrize("top", IN_MEMORY.values(), ids=IN_MEMORY)
def test_an_edit_in_memory_is_seen(top, monkeypatch):
    monkeypatch.setenv("ACTION", "")
    for action, ran in ((0, 2), (0, 0), (2, 2), (0, 0)):
        results = compare(define(top.replace("$", str(action)), "self.action = pick()"))
        assert (returns(results), results.ran, results.notes) == ([-30, SCORES[action]], ran, [])
    assert stored_runs() == 4


IMPORTS = {
    "late": ("helper.py", "", "import helper\nself.action = helper.pick()"),
    "late from": ("helper.py", "", "from helper import pick\nself.action = pick()"),
    "by name": ("helper.py", "", "self.action = importlib.import_module('helper').pick()"),
    "computed": ("helper.py", "", "self.action = __import__('HELPER'.lower()).pick()"),
    "installed": ("site-packages/helper.py", "import helper", "self.action = helper.pick()"),
    "installed late": ("site-packages/helper.py", "", "import helper\nself.action = helper.pick()"),
}


@pytest.mark.parametrize("path, top, body", IMPORTS.values(), ids=IMPORTS)
def test_an_edit_to_a_helper_is_seen_by_warm_workers_and_by_the_store(path, top, body):
    for action, ran in ((0, 2), (0, 0), (2, 2), (2, 0)):
        if ran:
            write_module(path, f"def pick(): return {action}")
        results = compare(agent := define(top, body))
        assert (returns(results), results.ran, results.notes) == ([-30, SCORES[action]], ran, [])
        sg.train(agent, MAZE, episodes=12, seed=1)


def test_a_helper_counts_as_it_is_in_memory_not_as_it_is_on_disk():
    write_module("helper.py", "ACTION = 0")
    importlib.import_module("helper")
    agent = define("", "import helper\nself.action = helper.ACTION")
    assert returns(compare(agent)) == [-30, -30]
    Path("helper.py").write_text("ACTION = 2")
    assert returns(compare(agent, out=None)) == [-30, -30]
    Path("helper.py").write_text("ACTION = 0")
    sys.modules["helper"].ACTION = 2
    with pytest.warns(sg.TrainingWarning, match="Agent on .* ran in this process alone"):
        assert returns(compare(agent)) == [-30, -100]


def test_a_study_leaves_no_module_imported_and_no_cache_filled():
    top = "@functools.cache\ndef read(): return int(pathlib.Path('data.txt').read_text())"
    agent = define(top, "import helper\nself.action = helper.ACTION + read()", when="True")
    for code, data, action in ((0, 0, 0), (2, 0, 2), (0, 0, 0), (0, 2, 2)):
        Path("helper.py").write_text(f"ACTION = {code}")
        Path("data.txt").write_text(str(data))
        results = compare(agent)
        assert (returns(results), results.notes) == ([SCORES[action]] * 2, [])


def test_no_script_is_run_merely_because_an_agent_names_it():
    body = "            if self.modules('other'): import script"
    source = AGENT.format(top="", body=body, when="False")
    start = "open('starts', 'a').write('x')\n"
    Path("other.py").write_text(start)
    Path("script.py").write_text(
        f"{source}{start}import squirrel_gym as sg\nsg.compare(Agent, {MAZE!r}, episodes=1)"
    )
    python("script.py")
    assert Path("starts").read_text() == "x"


def test_a_patch_that_shows_only_late_is_caught_by_a_whole_run(monkeypatch):
    agent = define("import statistics", "self.action = statistics.median([0])", "episode == 11")
    assert returns(compare(agent)) == [-30, -30]
    monkeypatch.setattr("statistics.median", lambda numbers: 2)
    assert returns(compare(agent)) == [-100, -100]


class Sparse(Plain):
    """Seeds 0 and 1 stay put, and so never meet a reward."""

    def __init__(self, n_states, n_actions, rng):
        super().__init__(n_states, n_actions, rng)
        self.is_stuck = rng.bit_generator.seed_seq.entropy in (0, 1, 2**36)

    def act(self, state):
        return 0 if self.is_stuck else super().act(state)

    def learn(self, *step):
        self.alpha = statistics.median([0.5])
        super().learn(*step)

    def policy(self):
        return super().policy() if self.q.any() else [0] * 3


def test_the_runs_that_are_checked_are_ones_that_met_a_reward(monkeypatch):
    env = gym.make("FrozenLake-v1", desc=["SFG"], is_slippery=False, max_episode_steps=5)
    options = {"seeds": 5, "episodes": 30, "workers": 1}
    compare(Sparse, env, **options)
    monkeypatch.setattr(statistics, "median", lambda numbers: 0.0)
    results = compare(Sparse, env, **options)
    fresh = [fresh_score(Sparse, env, seed, 30).mean_return for seed in range(5)]
    assert (returns(results), results.ran) == (fresh, 5) and fresh != returns(
        sg.load("out").earlier[0]
    )


def test_an_environment_variable_with_a_prefix_is_seen(monkeypatch):
    agent = define("", "self.action = os.getenv('RL_' + 'action'.upper(), 0)")
    compare(agent)
    monkeypatch.setenv("RL_ACTION", "2")
    assert returns(compare(agent)) == [-30, -100]


def test_a_run_that_fails_only_in_a_worker_is_made_here():
    agent = define("ACTION = 2", "self.action = globals()['action'.upper()]")
    assert returns(compare(agent)) == [-30, -100]


def test_a_library_with_a_version_is_caught_by_the_replay_and_by_the_trial():
    agent = None
    for action in SCORES:
        write_module("site-packages/helper.py", f"__version__ = '1'\nACTION = {action}")
        agent = define("import helper", "self.action = helper.ACTION", when="True")
        assert returns(compare(agent)) == [SCORES[action]] * 2
    sys.modules["helper"].ACTION = 0
    assert returns(compare(agent, out=None)) == [-30, -30]


READERS = {
    "open": "self.action = int(open('data.txt').read())",
    "pathlib": "self.action = json.loads(pathlib.Path('data.txt').read_text())",
    "numpy": "self.action = np.loadtxt('data.txt')",
    "listing": "self.action = max(int(p.name) for p in pathlib.Path('names').iterdir())",
    "cached": "self.action = read()",
}


@pytest.mark.filterwarnings("ignore::ResourceWarning")
@pytest.mark.parametrize("body", READERS.values(), ids=READERS)
def test_a_data_file_is_read_from_the_present_folder_and_its_edits_are_seen(body, tmp_path):
    top = "@functools.cache\ndef read(): return int(pathlib.Path('data.txt').read_text())"
    for folder, action, ran in (("a", 0, 2), ("a", 0, 0), ("a", 2, 2), ("b", 0, 0), ("b", 2, 0)):
        (tmp_path / folder).mkdir(exist_ok=True)
        os.chdir(tmp_path / folder)
        Path("data.txt").write_text(str(action))
        Path("names", str(action)).mkdir(parents=True, exist_ok=True)
        results = compare(define(top, body), out=tmp_path / "out")
        assert (returns(results), results.ran, results.notes) == ([-30, SCORES[action]], ran, [])


def test_a_file_that_appears_is_seen_and_a_log_is_not():
    body = """with open('log.txt', 'a') as log: log.write('x')
try: self.action = int(pathlib.Path('data.txt').read_text())
except FileNotFoundError: pass"""
    assert [compare(define("", body)).ran for _ in range(2)] == [2, 0]
    Path("data.txt").write_text("2")
    assert returns(compare(define("", body))) == [-30, -100]


def test_a_deleted_class_attribute_is_gone_in_warm_workers():
    agent = define("", "self.action = self.ACTION")
    agent.ACTION = 0
    assert returns(compare(agent, workers=1)) == [-30, -30]
    del agent.ACTION
    results = compare(agent, workers=1)
    assert (returns(results), results.notes) == ([-30, -100], [])


@pytest.mark.parametrize("patched", [False, True])
def test_each_run_starts_from_the_state_that_the_caller_has(patched, monkeypatch):
    class Shares(Plain):
        table = np.zeros((16, 4))

        def __init__(self, *sizes, seen=None):
            super().__init__(*sizes)
            self.q = self.table
            seen.append(1)
            self.alpha /= len(seen)

    if patched:  # which keeps the runs in this process
        step = FrozenLakeEnv.step
        monkeypatch.setattr(FrozenLakeEnv, "step", lambda env, action: step(env, action))
    env, seen = gym.make("FrozenLake-v1", is_slippery=False, desc=["FSGF", *["FFFF"] * 3]), []
    rows = sg.compare(Shares, env, seeds=6, episodes=9, seen=[seen], workers=1).rows
    assert not Shares.table.any() and not seen
    for row in rows:
        Shares.table[:] = 0
        assert row["steps"] == sg.train(Shares, env, episodes=9, seed=row["seed"], seen=[]).steps


def fresh_score(agent, env, seed=0, episodes=12):
    run = sg.train(agent, env, episodes=episodes, seed=seed)
    return sg.evaluate(run.policy, env, seed=seed)


def test_a_patched_env_is_scored_with_its_patch(monkeypatch):
    step = FrozenLakeEnv.step
    compare("random", "FrozenLake-v1", seeds=1)
    for cost in (1, 2):

        def costly(env, action, cost=cost):
            state, reward, *rest = step(env, action)
            return state, reward - cost, *rest

        monkeypatch.setattr(FrozenLakeEnv, "step", costly)
        (row,) = compare("random", "FrozenLake-v1", seeds=1).rows
        assert not row["exact"] and row["mean_return"] < -7 * cost
        assert row["mean_return"] == fresh_score("random", "FrozenLake-v1").mean_return


def test_a_patch_that_no_digest_sees_is_caught_by_the_trial(monkeypatch):
    monkeypatch.setattr(frozen_lake, "categorical_sample", lambda chances, rng: 0)
    (row,) = compare(Plain, "FrozenLake-v1", seeds=1).rows
    assert row["steps"] == sg.train(Plain, "FrozenLake-v1", episodes=12).steps


class Prize(gym.Env, gym.utils.EzPickle):
    observation_space = action_space = gym.spaces.Discrete(1)

    def __init__(self, file=None):
        gym.utils.EzPickle.__init__(self, file)
        self.file, self.prize, self.played = file, 1.0, 0

    def reset(self, *, seed=None, options=None):
        self.played += 1
        return 0, {}

    def step(self, action):
        prize = float(Path(self.file).read_text()) if self.file else self.prize
        return 0, prize * (self.played > 500), True, False, {}


def test_an_env_counts_as_it_was_given_and_is_left_so():
    env = Prize()
    for env.prize, ran in ((1.0, 2), (8.0, 2), (8.0, 0)):
        results = compare("random", env)
        assert (returns(results), results.ran) == ([env.prize / 2] * 2, ran)
        sg.plots.test_returns(results, episodes=600)
        assert env.played == 0


def test_a_file_that_the_env_reads_is_seen():
    for prize, ran in ((1, 2), (1, 0), (3, 2)):
        Path("prize.txt").write_text(str(prize))
        results = compare("random", Prize("prize.txt"))
        assert (returns(results), results.ran, results.notes) == ([prize / 2] * 2, ran, [])


def test_what_cannot_be_pickled_runs_here():
    agent = define("import threading\nlocal = threading.local()", "self.action = local and 2")
    with pytest.warns(sg.TrainingWarning, match="cannot be copied .*_thread._local"):
        assert returns(compare(agent)) == [-30, -100]


ITERATORS = {"list": lambda: iter([2, 0] * 5000)}
if sys.version_info < (3, 12):  # later ones warn of pickling it, and then refuse
    ITERATORS["cycle"] = lambda: itertools.cycle([2, 0])


@pytest.mark.parametrize("make", ITERATORS.values(), ids=ITERATORS)
def test_each_run_gets_an_iterator_as_it_was_given(make):
    agent = define("", "self.action = next(self.actions)", when="episode == 11")
    agent.actions, rewards = make(), make()
    env = gym.wrappers.TransformReward(gym.make(MAZE, max_episode_steps=1), lambda _: next(rewards))
    for ran in (6, 0):
        results = compare(agent, [MAZE, env], seeds=3)
        assert (returns(results), results.ran, results.notes) == ([-100] * 3 + [1] * 3, ran, [])
    assert [next(each) for each in (agent.actions, rewards) for _ in "abc"] == [2, 0, 2] * 2


def test_what_can_be_neither_copied_nor_put_back_is_refused():
    with pytest.raises(ValueError, match="generator, which one run would use up"):
        compare(define("rest = (n for n in [1])", "self.action = next(rest)"))
    env = Prize()
    with Path(__file__).open() as env.prize, pytest.raises(ValueError, match="open for reading"):
        compare("random", env)


def test_an_agent_that_does_not_repeat_stays_in_the_workers_and_is_not_reused():
    agent = define("", "self.q = np.random.default_rng().random((1, 1))", when="True")
    for _ in range(2):
        results = compare(agent)
        assert (results.ran, results.notes) == (2, [])


@pytest.mark.parametrize("top", ["from random import random", "from numpy.random import random"])
def test_a_name_taken_from_a_global_generator_follows_the_seed(top):
    agent = define(top, "self.action = 4 * random()", when="True")
    results = compare(agent, seeds=8)
    assert returns(results) == [fresh_score(agent, MAZE, seed).mean_return for seed in range(8)]
    assert len(set(returns(results))) > 1 and results.notes == []


def test_a_method_may_share_its_name_with_a_function_of_ours():
    class Namesake(Plain):
        def train(self, state):
            return sg.greedy_action(self.q[state], self.rng) if self.evaluate else sg.solve

        act, evaluate = train, True

    for ran in (2, 0):
        results = compare(Namesake)
        assert (results.ran, results.notes) == (ran, [])
        sg.evaluate(sg.train("sarsa", gym.make(MAZE, slip=0.1), episodes=1).policy, MAZE)


def test_ordinary_agents_and_envs_stay_in_the_workers():
    envs = [
        gym.wrappers.RecordEpisodeStatistics(sg.AvoidRevisits(gym.make(MAZE, max_episode_steps=2))),
        gym.wrappers.TransformReward(gym.make("Blackjack-v1"), lambda reward: 2 * reward),
    ]
    for env in envs:
        env.reset(seed=0)
    small = {"seeds": 1, "episodes": 2, "engine": "stepwise", "checkpoints": 0}
    for agents, env in (([*sample_agents().values()], MAZE), (["q-learning", Plain], envs)):
        results = sg.compare(agents, env, **small)
        assert (results.notes, results.failed) == ([], 0)


@pytest.mark.parametrize("agent, replays", [("q-learning", 0), (Plain, 1)])
def test_resuming_replays_one_seed_at_most_and_survives_a_new_numpy(agent, replays, monkeypatch):
    runs, run = [], outcomes._outcome
    monkeypatch.setattr(outcomes, "_outcome", lambda *given: runs.append(1) or run(*given))

    def counts():
        runs.clear()
        with ThreadPoolExecutor(1) as here:
            return compare(agent, seeds=20, executor=here).ran, len(runs)

    assert (counts(), counts()) == ((20, 20 + replays), (0, replays))
    newer = runner.versions() | {"numpy": "9.0"}
    monkeypatch.setattr(editions, "versions", lambda: newer)
    monkeypatch.setattr(np, "__version__", "9.0")
    assert counts() == (0, 1)


def test_checkpoints_and_our_version_are_part_of_the_key(monkeypatch):
    assert [compare("random", checkpoints=count).ran for count in (2, 2, 3)] == [2, 0, 2]
    monkeypatch.setattr(plan, "VERSION", "99")
    assert compare("random", checkpoints=3).ran == 2
