import gc
import weakref

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.envs.toy_text import FrozenLakeEnv, TaxiEnv, frozen_lake
from old_gymnasium import installed_id
from support import Plain

import squirrel_gym as sg
from squirrel_gym.mdp.making import as_problem


@pytest.fixture
def windy_lake(monkeypatch):
    """FrozenLake as a later Gymnasium might have it, with an option that we do not know."""
    released = FrozenLakeEnv.__init__

    def init(self, render_mode=None, map_name="4x4", wind=0.0, **more):
        released(self, render_mode, map_name=map_name)

    monkeypatch.setattr(FrozenLakeEnv, "__init__", init)


@pytest.fixture
def register(monkeypatch):
    def add(**kwargs):
        entry_point = gym.spec("FrozenLake-v1").entry_point
        spec = gym.envs.registration.EnvSpec("Pond-v0", entry_point, kwargs=kwargs)
        monkeypatch.setitem(gym.registry, spec.id, spec)
        return spec.id

    return add


@pytest.mark.parametrize(
    "env_id, options",
    [
        ("FrozenLake-v1", {"desc": ["SF", "HG"], "success_rate": 0.5, "render_mode": "ansi"}),
        ("FrozenLake-v1", {"is_slippery": False, "reward_schedule": (5, -1, 0)}),
        ("CliffWalking-v1", {"is_slippery": True}),
        ("Taxi-v4", {"is_rainy": True, "rainy_probability": 0.6, "fickle_probability": 1.0}),
        ("Taxi-v4", {"fickle_passenger": False}),
    ],
)
def test_safe_options_keep_the_table(env_id, options):
    assert as_problem(gym.make(env_id, **options)).why_stepped is None


class Draws:
    """Stands in for a generator: gives one number, and counts how often it was asked."""

    def __init__(self, number):
        self.number, self.count = number, 0

    def random(self):
        self.count += 1
        return self.number


@pytest.mark.parametrize(
    "env_id, options",
    [
        ("FrozenLake-v1", {}),
        ("FrozenLake8x8-v1", {"is_slippery": False}),
        ("FrozenLake-v1", {"success_rate": 0.5, "reward_schedule": (5, -1, 0)}),
        ("CliffWalking-v1", {}),
        ("CliffWalking-v1", {"is_slippery": True}),
        ("Taxi-v4", {}),
        ("Taxi-v4", {"is_rainy": True}),
        ("Taxi-v4", {"is_rainy": True, "rainy_probability": 0.6, "fickle_probability": 1.0}),
    ],
)
@pytest.mark.filterwarnings("ignore:.*out of date")
def test_the_installed_gymnasium_gives_every_outcome_that_its_table_lists(env_id, options):
    problem = as_problem(gym.make(installed_id(env_id), **options))
    env, table = problem.base, problem.table
    assert problem.why_stepped is None
    for state in np.flatnonzero(problem.start):
        env.np_random = draws = Draws(problem.start[:state].sum() + problem.start[state] / 2)
        assert (env.reset()[0], draws.count) == (state, 1)
    for outcome, pair in enumerate(table.pair.tolist()):
        passed = table.probability[table.offsets[pair] : outcome].sum()
        env.np_random = draws = Draws(passed + table.probability[outcome] / 2)
        env.s, action = divmod(pair, table.n_actions)
        listed = table.next_state[outcome], table.reward[outcome], table.terminated[outcome]
        assert (*env.step(action)[:4], draws.count) == (*listed, False, 1)


def test_an_unknown_option_is_stepped_unless_it_is_known_to_be_at_its_default(windy_lake):
    assert as_problem(gym.make("FrozenLake-v1")).why_stepped is None
    assert as_problem(gym.make("FrozenLake-v1", wind=0)).why_stepped is None
    assert "option wind" in as_problem(gym.make("FrozenLake-v1", wind=0.5)).why_stepped
    assert "option fog" in as_problem(gym.make("FrozenLake-v1", fog=True)).why_stepped
    assert "option wind" in as_problem(FrozenLakeEnv(wind=0.5)).why_stepped


def test_an_option_counts_however_it_was_set():
    class Cab(TaxiEnv):
        def __init__(self, colour="red", **options):
            super().__init__(**options)

    changed = gym.make("Taxi-v4", fickle_passenger=False)
    changed.unwrapped.fickle_passenger = True
    for env in (changed, TaxiEnv(fickle_passenger=True), Cab(fickle_passenger=True)):
        with pytest.raises(ValueError, match="fickle_passenger"):
            sg.solve(env)
    assert np.array_equal(sg.solve(Cab("blue")).values, sg.solve(TaxiEnv()).values)


def test_an_id_keeps_its_table_and_no_env(register, monkeypatch):
    made, released = weakref.WeakSet(), FrozenLakeEnv.__init__

    def init(self, map_name):
        made.add(self)
        released(self, map_name=map_name)

    monkeypatch.setattr(FrozenLakeEnv, "__init__", init)
    first, second = as_problem(pond := register(map_name="4x4")), as_problem(pond)
    assert first.table is second.table
    sg.evaluate(np.zeros(16, int), pond)
    assert len(made) == 1
    assert first.env is not second.env
    sg.train(Plain, pond, episodes=2)
    del first, second
    gc.collect()
    assert len(made) == 0


def test_a_kept_table_follows_edits_and_patches(register, monkeypatch):
    assert as_problem("FrozenLake-v1").table.n_states == 16
    monkeypatch.setitem(frozen_lake.MAPS, "4x4", ["SF", "HG"])
    assert as_problem("FrozenLake-v1").table.n_states == 4
    random_lake = register(map_name=None)
    assert as_problem(random_lake).table is not as_problem(random_lake).table
    monkeypatch.setattr(FrozenLakeEnv, "step", lambda self, action: (0, -1.0, True, False, {}))
    assert sg.evaluate(np.zeros(4, int), "FrozenLake-v1", episodes=2).mean_return == -1


def test_one_table_has_a_ceiling_for_each_step_limit():
    maze = gym.make("SquirrelMaze-v0").unwrapped
    policy = np.zeros(maze.observation_space.n, int)
    short, long = (sg.evaluate(policy, gym.wrappers.TimeLimit(maze, n)).ceiling for n in (1, 20))
    assert short < long == 210
