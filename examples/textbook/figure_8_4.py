"""Sutton and Barto (2018), figure 8.4: the short way home is blocked, and a longer one opens."""

import warnings

import gymnasium as gym
import matplotlib.pyplot as plt
import numpy as np
from dyna_q_plus import DynaQPlus

import squirrel_gym as sg

REWARDS = {"home": 1, "closer": 0, "away": 0}
SETTINGS = {"alpha": 1, "epsilon": 0.1, "gamma": 0.95}
TIME = np.arange(3001)
# While these agents explore, their greedy policy does loop now and then.
warnings.filterwarnings("ignore", "the learned policy loops", sg.TrainingWarning)


def maze(wall):
    rows = ["........G", ".........", ".........", wall, ".........", "...S....."]
    return gym.make("SquirrelMaze-custom-v0", maze=rows, rewards=REWARDS, max_episode_steps=3000)


def cumulative_reward(kappa, seed):
    first = sg.train(DynaQPlus, before, total_steps=1000, seed=seed, kappa=kappa, **SETTINGS)
    second = sg.train(first.learner, after, total_steps=2000, seed=seed)
    ends = np.append(first.lengths, second.lengths).cumsum()
    return (ends <= TIME[:, None]) @ np.append(first.returns, second.returns)


before, after, rewards = maze("########."), maze(".########"), {}
for name, kappa in {"Dyna-Q+": 1e-3, "Dyna-Q": 0}.items():
    rewards[name] = np.mean([cumulative_reward(kappa, seed) for seed in range(30)], axis=0)
    print(f"{name}: {rewards[name][1000]:.0f} by step 1,000, {rewards[name][3000]:.0f} by 3,000")
    plt.plot(TIME, rewards[name], label=name)

plt.axvline(1000, color="grey", linestyle=":", label="The wall moves")
plt.xlabel("Time steps")
plt.ylabel("Cumulative reward")
plt.legend()
plt.savefig("figure_8_4.png")
