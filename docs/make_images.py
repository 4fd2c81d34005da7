"""Draw the manual's pictures again: python docs/make_images.py"""

from pathlib import Path

import gymnasium as gym
from PIL import Image, ImageSequence

import squirrel_gym as sg
from squirrel_gym.cli.main import main

IMAGES = Path(__file__).parent / "images"


def still(name, env_id, **options):
    env = gym.make(env_id, render_mode="rgb_array", **options)
    env.reset(seed=0)
    Image.fromarray(env.render()).save(IMAGES / name, optimize=True)


def small_gif(name, env_id, width=480):
    """The best policy's episode, scaled down, with only the pixels that change in each frame."""
    sg.rollout(sg.solve(env_id), env_id).save(IMAGES / name)
    with Image.open(IMAGES / name) as gif:
        size = width, gif.height * width // gif.width
        frames = [frame.convert("RGB").resize(size) for frame in ImageSequence.Iterator(gif)]
    palette = frames[0].quantize(128, Image.Quantize.FASTOCTREE)
    first, *rest = (frame.quantize(palette=palette, dither=Image.Dither.NONE) for frame in frames)
    durations = [frame.info["duration"] for frame in frames]
    first.save(IMAGES / name, save_all=True, append_images=rest, duration=durations, loop=0)


still("4x4.png", "SquirrelMaze-v0")
still("8x8.png", "SquirrelMaze-8x8-v0")
still("garden.png", "SquirrelMaze-custom-v0", maze=["S...A", ".#H.G"])
still(
    "generated.png",
    "SquirrelMaze-custom-v0",
    maze=sg.generate_maze(10, 16, seed=7, acorns=4, hunters=6),
)
for name in ("windy", "dyna", "4x3"):
    still(f"{name}.png", f"SquirrelMaze-{name}-v0")
small_gif("patrol.gif", "SquirrelMaze-patrol-v0")
main(["watch", "--rollouts", "2", "--seed", "2", "--gif", str(IMAGES / "squirrel.gif")])
sg.plots.policy_map(sg.train("sarsa", "SquirrelMaze-v0")).savefig(IMAGES / "policy.png")
