import gymnasium as gym
import numpy as np
import pytest
from hypothesis import given
from support import BUSY, LEFT, OFFSETS, RIGHT, action_lists, custom, layouts

import squirrel_gym as sg


@given(layouts(), action_lists)
def test_an_action_is_replaced_exactly_when_a_new_cell_is_on_offer(rows, actions):
    env = sg.AvoidRevisits(custom(rows, regrow_acorns=True))
    free = {(r, c) for r, row in enumerate(rows) for c, letter in enumerate(row) if letter != "#"}
    visited = [divmod(env.reset(seed=0)[0], len(rows[0]))]
    for action in actions:
        row, col = visited[-1]
        fresh = [a for a, (r, c) in OFFSETS.items() if (row + r, col + c) in free - set(visited)]
        state, _, terminated, _, info = env.step(action)
        assert info["action_replaced"] == (bool(fresh) and action not in fresh)
        assert info["action"] in fresh if info["action_replaced"] else info["action"] == action
        visited.append(divmod(state, len(rows[0])))
        if terminated:
            visited = [divmod(env.reset()[0], len(rows[0]))]


def test_revisits_go_by_the_cell_where_a_move_ends_whatever_the_phase():
    env = sg.AvoidRevisits(custom(**BUSY | {"slip": 0, "hunters_end_episode": False}))
    P, replaced = env.unwrapped.P, 0
    for seed in range(20):
        state = env.reset(seed=seed, options={"start": (0, 3)} if seed % 2 else None)[0]
        visited, over = {state % 20}, False
        while not over:
            fresh = [a for a in range(4) if P[state][a][0][1] % 20 not in visited]
            state, _, terminated, truncated, info = env.step(LEFT)
            assert info["action_replaced"] == (bool(fresh) and LEFT not in fresh)
            assert (state % 20 not in visited) == bool(fresh)
            visited.add(state % 20)
            over, replaced = terminated or truncated, replaced + info["action_replaced"]
    assert replaced > 20


def test_planes():
    env = sg.GridObservation(custom(["SAB.X", "#H..G"]))
    before = env.reset()[0]
    places = [np.argwhere(plane).tolist() for plane in before]
    assert places == [[[0, 0]], [[1, 0]], [[1, 4]], [[0, 1]], [[0, 2]], [[1, 1]], [[0, 4]]]
    env.step(RIGHT)
    after = env.step(LEFT)[0]
    assert after in env.observation_space and np.argwhere(before != after).tolist() == [[3, 0, 1]]


def test_other_envs_are_refused():
    with pytest.raises(TypeError, match="squirrel maze"):
        sg.AvoidRevisits(gym.make("FrozenLake-v1"))
