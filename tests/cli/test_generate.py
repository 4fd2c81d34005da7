import re
from pathlib import Path

import gymnasium as gym
import numpy as np
import pytest
from PIL import Image

import squirrel_gym as sg


def test_it_prints_the_generators_maze_which_reads_back(command):
    wishes = "--seed", "0", "--wall-density", "0.3", "--acorns", "3", "--hunters", "1"
    status, printed, errors = command("generate", "5", "7", *wishes)
    assert (status, errors) == (0, "")
    assert printed.split() == sg.generate_maze(5, 7, seed=0, wall_density=0.3, acorns=3, hunters=1)
    Path("maze.txt").write_text(printed)
    assert command("solve", "--maze", "maze.txt")[0] == 0


def test_it_names_the_seed_that_it_picked(command):
    _, printed, errors = command("generate", "8", "9")
    seed = int(re.search(r"--seed (\d+)", errors)[1])
    assert printed.split() == sg.generate_maze(8, 9, seed=seed)


def test_it_draws_the_maze(command):
    assert command("generate", "4", "6", "--seed", "1", "--plot", "maze.png")[0] == 0
    maze = sg.generate_maze(4, 6, seed=1)
    env = gym.make("SquirrelMaze-custom-v0", maze=maze, render_mode="rgb_array")
    env.reset(seed=0)
    with Image.open("maze.png") as picture:
        assert picture.format == "PNG" and np.array_equal(picture, env.render())


@pytest.mark.parametrize(
    "arguments, message",
    [
        ("2 2", "no room"),
        ("0 5", "rows"),
        ("5 5 --seed -1", "seed"),
        ("5 5 --wall-density 2", "wall_density"),
        ("9999 9999", "limit"),
        ("5 5 --plot maze.jpg", "only PNG"),
    ],
)
def test_a_bad_request_gets_one_line(command, arguments, message):
    status, printed, errors = command("generate", *arguments.split())
    assert status and not printed and message in errors and errors.count("\n") == 1
