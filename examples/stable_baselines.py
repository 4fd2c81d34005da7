"""A neural agent learns the maze. Needs `pip install stable-baselines3`."""

import gymnasium as gym
import numpy as np
from stable_baselines3 import PPO
from stable_baselines3.common.env_checker import check_env

import squirrel_gym as sg

env = gym.make("SquirrelMaze-v0")
check_env(env)
model = PPO("MlpPolicy", env, seed=0, device="cpu").learn(30_000)

# Asked for its action in every state, a network is a policy like any other, and scores exactly.
policy, _ = model.predict(np.arange(env.observation_space.n), deterministic=True)
score = sg.evaluate(policy, env)
print(f"return {score.mean_return:g} of {score.ceiling:g}, home {score.success_rate:.0%}")
