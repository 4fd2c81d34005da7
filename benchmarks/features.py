"""Time every feature on a small, a middling and a large env, from Python and as a command."""

import subprocess
import sys
import tempfile
import warnings
from pathlib import Path

import gymnasium as gym
import numpy as np
from timing import seconds_per_unit

import squirrel_gym as sg
from squirrel_gym.mdp import memo
from squirrel_gym.reports.gallery import galleries


def timed(work):
    return unless_refused(lambda: [work(), 1][1], repeats=3, at_least=0.05)


def unless_refused(work, **how):
    try:
        return seconds_per_unit(work, **how)
    except ValueError:  # too large for a value at each step
        return None


def shown(seconds):
    if seconds is None:
        return "refused"
    for unit, size in (("s", 1), ("ms", 1e-3), ("µs", 1e-6), ("ns", 1e-9)):
        if seconds >= size:
            return f"{seconds / size:.3g} {unit}"


def measure(env_id, maze, folder):
    arguments = {"maze_file": maze} if maze else {}
    env = gym.make(env_id, **arguments)
    drawn = gym.make(env_id, render_mode="rgb_array", **arguments)
    drawn.reset(seed=0)
    run, saved = sg.train("q-learning", env, checkpoints=20), folder / "run.npz"
    envs, actions = gym.make_vec(env_id, 64, **arguments), np.zeros(64, int)
    envs.reset(seed=0)

    def command(*words):
        where = [env_id, *(["--maze", maze] if maze else [])]
        line = [sys.executable, "-m", "squirrel_gym", *words, *where]
        return timed(lambda: subprocess.run(line, check=True, capture_output=True))

    def score():
        memo._known.clear()  # or only the call that warms up would find it
        sg.evaluate(run.policy, env)

    def step_of(agent, **budget):
        return unless_refused(lambda: sg.train(agent, env, **budget).steps, repeats=1)

    def report():
        sg.compare(envs=env, seeds=2, episodes=1000, out=tempfile.mkdtemp(dir=folder))

    yield "`gym.make`", timed(lambda: gym.make(env_id, **arguments))
    yield "`reset` and `step`", timed(lambda: (env.reset(), env.step(0)))
    yield "step of 64 envs", timed(lambda: envs.step(actions))
    yield "`render`", timed(drawn.render)
    yield "`sg.solve`", timed(lambda: sg.solve(env))
    yield "`sg.solve`, `horizon=20`", timed(lambda: sg.solve(env, 1, horizon=20))
    yield "`sg.evaluate`, ceiling included", timed(score)
    for agent in sg.available_agents():
        yield f"`sg.train`, a step of `{agent}`", step_of(agent, episodes=2000)
    yield "the same for `q-learning` with `total_steps`", step_of("q-learning", total_steps=10**6)
    yield "`run.save`", timed(lambda: run.save(saved))
    yield "`sg.load`", timed(lambda: sg.load(saved))
    yield "all plots of a run", timed(lambda: galleries(run, [env]))
    yield "`sg.compare`, 8 runs, with report", timed(report)
    yield "`squirrel-gym train`", command("train", "q-learning")
    yield "`squirrel-gym solve`", command("solve")
    yield "`squirrel-gym compare`, 8 runs", command("compare", "--seeds", "2", "--env")
    yield "`squirrel-gym watch --gif`", command("watch", "--gif", folder / "a.gif", saved)


def main():
    warnings.simplefilter("ignore")
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        maze = folder / "maze.txt"
        maze.write_text("\n".join(sg.generate_maze(100, 100, seed=11, acorns=4, hunters=20)))
        cases = ("SquirrelMaze-stoch-v0", None), ("Taxi-v4", None), ("SquirrelMaze-custom-v0", maze)
        print("| Work | 4x4 | Taxi | 100x100 |\n|---|---|---|---|")
        for row in zip(*(list(measure(*case, folder)) for case in cases), strict=True):
            print(f"| {row[0][0]} | {' | '.join(shown(seconds) for _, seconds in row)} |")


if __name__ == "__main__":
    main()
