"""Sutton and Barto (2018), figure 8.2: planning shortens the episodes in the Dyna maze."""

import gymnasium as gym
import matplotlib.pyplot as plt
import numpy as np

import squirrel_gym as sg

MAZE = [".......#G", "..#....#.", "S.#....#.", "..#......", ".....#...", "........."]
REWARDS = {"home": 1, "closer": 0, "away": 0}
SETTINGS = {"episodes": 50, "alpha": 0.1, "epsilon": 0.1, "gamma": 0.95}

env = gym.make("SquirrelMaze-custom-v0", maze=MAZE, rewards=REWARDS, max_episode_steps=100_000)
steps = {}
for n in 0, 5, 50:
    runs = [sg.train("dyna-q", env, seed=seed, planning_steps=n, **SETTINGS) for seed in range(30)]
    steps[n] = np.mean([run.lengths for run in runs], axis=0)
    print(f"{n} planning steps: under 25 steps by episode {np.argmax(steps[n] < 25) + 1}")
    plt.plot(range(2, 51), steps[n][1:], label=f"{n} planning steps")  # the first is a random walk

plt.xlabel("Episodes")
plt.ylabel("Steps per episode")
plt.legend()
plt.savefig("figure_8_2.png")
