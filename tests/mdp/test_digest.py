import gymnasium as gym
import numpy as np
from support import custom, table_env

import squirrel_gym as sg
from squirrel_gym.mdp import digest as digests
from squirrel_gym.mdp.digest import table_digest
from squirrel_gym.mdp.problem import Problem


def digest(env):
    return table_digest(Problem(env))


def test_digests_stay_as_saved_runs_hold_them():
    assert digest(gym.make("SquirrelMaze-stoch-v0")) == "ea3cb3a530b493f608d9cfa607d9661f"
    assert (
        digest(gym.make("FrozenLake-v1", is_slippery=False)) == "d96d63512928d00c79c387db30bfdca8"
    )


def test_every_part_of_a_table_counts():
    def small(first=(0.5, 0, 1.0, False), start=None):
        row = [[first, (1 - first[0], 1, 0.0, True)]]
        return table_env([row, row], start)

    others = (0.4, 0, 1.0, False), (0.5, 1, 1.0, False), (0.5, 0, 2.0, False), (0.5, 0, 1.0, True)
    with_goal = small()
    with_goal.goal_states = [1]
    envs = [small(), *map(small, others), small(start=[0.0, 1.0]), with_goal]
    assert len(set(map(digest, envs))) == len(envs)
    assert digest(small()) == digest(gym.wrappers.TimeLimit(small(), 3))


def test_every_option_of_a_maze_counts():
    names = "acorn", "big_acorn", "hunter", "fierce_hunter", "home", "closer", "away"
    options = [{}, {"slip": 0.1}, {"slip": 0.75}, {"slip": 1}, {"regrow_acorns": True}]
    options += [{"hunters_end_episode": False}, *({"rewards": {name: 3}} for name in names)]
    envs = [custom(["SABH", ".X.G"], **each) for each in options]
    envs += [custom(["SABH.X.G"]), custom(["SABH", "X..G"])]
    assert len(set(map(digest, envs))) == len(envs)
    assert digest(gym.make("SquirrelMaze-custom-v0")) == digest(gym.make("SquirrelMaze-v0"))


def test_a_maze_with_a_start_of_its_own_is_known_by_that():
    class Elsewhere(type(gym.make("SquirrelMaze-v0").unwrapped)):
        initial_state_distrib = np.eye(64)[0]

    first, second = Elsewhere(), Elsewhere()
    second.initial_state_distrib = np.eye(64)[1]
    assert digest(first) != digest(second)


def test_training_hashes_neither_a_mazes_table_nor_a_kept_one_again(monkeypatch):
    sg.train("random", "Taxi-v4", episodes=1)
    hashed, released = [], digests._digest

    def count(arrays):
        hashed.extend(array.nbytes for array in arrays)
        return released(arrays)

    monkeypatch.setattr(digests, "_digest", count)
    sg.train("random", "Taxi-v4", episodes=1)
    assert hashed == []
    sg.train("random", gym.make("SquirrelMaze-8x8-stoch-v0"), episodes=1)
    assert 0 < sum(hashed) < 300
