import re

import gymnasium as gym
import pytest
from support import MAZE_IDS, ROOT, ceiling_of

import squirrel_gym as sg


def test_the_gallery_gives_every_ids_ceiling():
    text = (ROOT / "docs/gallery.md").read_text(encoding="utf-8")
    stated = dict(re.findall(r"^\| `(\S+)` \| (\S+) \|", text, re.MULTILINE))
    assert stated == {each: f"{ceiling_of(gym.make(each)):.4g}" for each in MAZE_IDS[:-1]}


@pytest.mark.parametrize("cost, state, action", [(-0.04, 10, 1), (-0.2, 10, 2), (-2, 6, 0)])
def test_the_cost_of_a_step_decides_the_way_in_the_4x3_world(cost, state, action):
    env = gym.make("SquirrelMaze-4x3-v0", rewards={"closer": cost, "away": cost})
    assert sg.solve(env, 1).policy[state] == action
