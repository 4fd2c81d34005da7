"""Time solving, scoring and training on large open mazes. Each is done once."""

import time
import warnings

import gymnasium as gym

import squirrel_gym as sg


def open_maze(size, slip):
    rows = ["S".ljust(size, "."), *["." * size] * (size - 2), "G".rjust(size, ".")]
    return gym.make("SquirrelMaze-custom-v0", maze=rows, slip=slip)


def timed(work, *arguments, **keywords):
    started = time.perf_counter()
    return work(*arguments, **keywords), time.perf_counter() - started


def solve_and_score(size, slip):
    """Each gets a new env, and so pays for building the table."""
    solution, solving = timed(sg.solve, open_maze(size, slip))
    _, scoring = timed(sg.evaluate, solution, open_maze(size, slip))
    return f"| {size:,} | {slip} | {solving:.3g} s | {scoring:.3g} s | {scoring / solving:.1f} |"


warnings.simplefilter("ignore")
solve_and_score(100, 0)  # compiles
sg.train("q-learning", open_maze(100, 0), episodes=1)
print("| Side | Slip | `sg.solve` | `sg.evaluate` | Ratio |\n|---|---|---|---|---|")
for slip in 0, 0.3:
    for size in 512, 1024:
        print(solve_and_score(size, slip), flush=True)
env, making = timed(open_maze, 2048, 0)
run, training = timed(sg.train, "q-learning", env, episodes=10)
_, scoring = timed(sg.evaluate, run, env)
print(f"\nSide 2,048: making {making:.1f} s, 10 episodes {training:.1f} s, scoring {scoring:.1f} s")
