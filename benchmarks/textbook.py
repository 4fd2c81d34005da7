"""Q-learning as tutorials write it, with NumPy and Gymnasium: the lake recipe on FrozenLake."""

import gymnasium as gym
import numpy as np


def learn(seed=0):
    """Return the number of steps taken."""
    env, rng = gym.make("FrozenLake-v1"), np.random.default_rng([seed, 1])
    q = np.zeros((env.observation_space.n, env.action_space.n))
    steps = 0
    for episode, epsilon in enumerate(np.interp(range(10_000), [0, 5000], [1, 0.01]).tolist()):
        state, _ = env.reset(seed=None if episode else seed)
        terminated = truncated = False
        while not (terminated or truncated):
            explore = rng.random() < epsilon
            action = int(rng.integers(4) if explore else np.argmax(q[state]))
            next_state, reward, terminated, truncated, _ = env.step(action)
            future = 0.0 if terminated else np.max(q[next_state])
            q[state, action] += 0.1 * (reward + 0.99 * future - q[state, action])
            state = next_state
            steps += 1
    return steps


if __name__ == "__main__":
    learn()
