"""A study is resumed between generated edits, and held against fresh training each time."""

import importlib
import os
import sys
import tempfile
from pathlib import Path
from unittest import mock

import gymnasium as gym
from hypothesis import Phase, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, rule

import squirrel_gym as sg

EPISODES = 12
PLACES = ("agent", "attribute", "top", "late", "installed", "data", "variable")
ENV_PLACES = ("env code", "env attribute", "env data", "wrapper")
# An edit sets a number for one seed only, and it shows only in the last episode.
NOTEBOOK = """
import os, pathlib, gymnasium as gym, top_helper, installed_helper

class Agent:
    def __init__(self, n_states, n_actions, rng):
        self.seed, self.action = rng.bit_generator.seed_seq.entropy, 0

    def start_episode(self, episode, episodes):
        if episode + 1 == episodes:
            import late_helper
            edits = [{agent}, self.edit, top_helper.edit(), late_helper.EDIT]
            edits += [installed_helper.Edit().value, os.environ["AGENT_EDIT"].split()]
            edits += [pathlib.Path("data.txt").read_text().split()]
            self.action = sum(int(number) for seed, number in edits if int(seed) == self.seed)

    def act(self, state):
        return self.action

    def learn(self, *step):
        pass

    def policy(self):
        return [self.action]

class Env(gym.Env):
    observation_space, action_space = gym.spaces.Discrete(1), gym.spaces.Discrete(99)

    def reset(self, *, seed=None, options=None):
        if seed is not None:
            self.seed = seed % 2**32
            self.number = int(pathlib.Path("env.txt").read_text().split()[1])
        return 0, {{}}

    def step(self, action):
        edits = [{env_code}, self.edit]
        bonus = sum(number for seed, number in edits if seed == self.seed) + self.number
        return 0, action + 100 * bonus, True, False, {{}}
"""
MODULES = {
    "top": ("top_helper.py", "def edit(): return {}"),
    "late": ("late_helper.py", "EDIT = {}"),
    "installed": ("site-packages/installed_helper.py", "class Edit: value = {}"),
}


class Edits(RuleBasedStateMachine):
    @initialize()
    def start(self):
        self.before, self.folder = Path.cwd(), tempfile.TemporaryDirectory()
        os.chdir(root := Path(self.folder.name))
        (root / "site-packages").mkdir()
        self.patches = [
            mock.patch.object(sys, "path", [str(root), str(root / "site-packages"), *sys.path]),
            mock.patch.object(sys, "dont_write_bytecode", True),
            mock.patch.dict(os.environ, PYTHONDONTWRITEBYTECODE="1"),
            mock.patch("squirrel_gym.reports.folder.write_study"),
        ]
        for patch in self.patches:
            patch.start()
        self.edits = dict.fromkeys((*PLACES, *ENV_PLACES), (0, 0))
        for place in self.edits:
            self.write(place)
        self.stored = set()
        self.resume(3)

    def write(self, place):
        edit = self.edits[place]
        if place in MODULES:
            path, text = MODULES[place]
            Path(path).write_text(text.format(edit))
            importlib.invalidate_caches()
            if module := sys.modules.get(Path(path).stem):
                importlib.reload(module)
        elif place in ("data", "env data"):
            Path("data.txt" if place == "data" else "env.txt").write_text("{} {}".format(*edit))
        elif place == "variable":
            os.environ["AGENT_EDIT"] = "{} {}".format(*edit)

    def make(self):
        edits, cell = self.edits, {"__name__": "__main__"}
        exec(NOTEBOOK.format(agent=edits["agent"], env_code=edits["env code"]), cell)
        agent, env = cell["Agent"], cell["Env"]()
        agent.edit, env.edit, extra = (
            edits["attribute"],
            edits["env attribute"],
            edits["wrapper"][1],
        )
        return agent, gym.wrappers.TransformReward(env, lambda reward: reward + extra / 8)

    @rule(rng=st.randoms(use_true_random=True))
    def edit_and_resume(self, rng):
        for place in rng.sample([*self.edits], rng.choice([1, 1, 1, 2])):
            self.edits[place] = rng.randrange(3), rng.randrange(4)
            self.write(place)
        self.resume(rng.choice([2, 3, 3]))

    @rule()
    def resume_unchanged(self):
        assert self.resume(self.seeds) == 0

    def resume(self, seeds):
        options = {"seeds": seeds, "episodes": EPISODES, "out": "out", "workers": 1}
        results, self.seeds = sg.compare(*self.make(), **options), seeds
        for row in results.rows:
            agent, env = self.make()
            run = sg.train(agent, env, episodes=EPISODES, seed=row["seed"])
            score = sg.evaluate(run.policy, env, episodes=2, seed=row["seed"])
            assert row["mean_return"] == score.mean_return, row["error"]
        self.stored |= {(row["seed"], row["mean_return"]) for row in results.rows}
        loaded = sg.load("out")
        rows = [row for each in (loaded, *loaded.earlier) for row in each.rows]
        assert {(row["seed"], row["mean_return"]) for row in rows} == self.stored
        return results.ran

    def teardown(self):
        if hasattr(self, "folder"):
            for patch in self.patches:
                patch.stop()
            for path, _ in MODULES.values():
                sys.modules.pop(Path(path).stem, None)
            os.chdir(self.before)
            self.folder.cleanup()


TestEdits = Edits.TestCase
TestEdits.settings = settings(max_examples=6, stateful_step_count=20, phases=[Phase.generate])
