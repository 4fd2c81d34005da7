"""Draw the manual's pictures again: python docs/make_images.py"""

from pathlib import Path

import gymnasium as gym
from PIL import Image

import squirrel_gym as sg
from squirrel_gym.cli.main import main

IMAGES = Path(__file__).parent / "images"


def still(name, env_id, **options):
    env = gym.make(env_id, render_mode="rgb_array", **options)
    env.reset(seed=0)
    Image.fromarray(env.render()).save(IMAGES / name, optimize=True)


still("4x4.png", "SquirrelMaze-v0")
still("8x8.png", "SquirrelMaze-8x8-v0")
still("garden.png", "SquirrelMaze-custom-v0", maze=["S...A", ".#H.G"])
still(
    "generated.png",
    "SquirrelMaze-custom-v0",
    maze=sg.generate_maze(10, 16, seed=7, acorns=4, hunters=6),
)
main(["watch", "--rollouts", "2", "--seed", "2", "--gif", str(IMAGES / "squirrel.gif")])
sg.plots.policy_map(sg.train("sarsa", "SquirrelMaze-v0")).savefig(IMAGES / "policy.png")
