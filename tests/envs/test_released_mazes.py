"""The first release's ids step as they did. The digests were taken from that release."""

import hashlib

import gymnasium as gym
import numpy as np
import pytest
from support import FIRST_IDS

from squirrel_gym.mdp.problem import Problem

#: For each id, digests of its single env's steps, of its vector env's, and of its table.
DIGESTS = {
    "SquirrelMaze-v0": ("a3fab8b716c1", "c7e54301c2b0", "672ca30bf5fe35b0f1bd0ce6e46ea0aa"),
    "SquirrelMaze-stoch-v0": ("3916192ad7e6", "17ebdc263859", "ea3cb3a530b493f608d9cfa607d9661f"),
    "SquirrelMaze-classic-v0": ("87038a0156a5", "d9a032b94310", "35be3b457d8fe5202ab0c84b18db84fc"),
    "SquirrelMaze-classic-stoch-v0": (
        "15581c919bcc",
        "1c339d0016bc",
        "f56b974bb88b09ccd5b946e5093cfc87",
    ),
    "SquirrelMaze-8x8-v0": ("d1295c4f955f", "38d19e55fe00", "eee568fccd59ce08a5bb6a53b44d3c59"),
    "SquirrelMaze-8x8-stoch-v0": (
        "b382c421dde3",
        "4b79b6b38c1c",
        "80f2a92a4a182107f88213b4a77a5e7d",
    ),
    "SquirrelMaze-custom-v0": ("aa1b5f16c815", "081708a3f44a", "672ca30bf5fe35b0f1bd0ce6e46ea0aa"),
}


def trail_digest(env, n_envs=None):
    trail = []
    for seed in (0, 1, 12345):
        trail.append(env.reset(seed=seed)[0])
        # Enough steps to use up a block of random numbers, and actions that no library can alter.
        for byte in hashlib.shake_128(str(seed).encode()).digest(300 if n_envs else 1200):
            *outcome, info = env.step((byte >> 2 * np.arange(n_envs)) % 4 if n_envs else byte % 4)
            trail += [*outcome, info["move"], info["event"], info["is_success"]]
            if not n_envs and any(outcome[2:]):
                trail.append(env.reset()[0])
    return hashlib.sha256(np.array(trail, "<f8").tobytes()).hexdigest()[:12]


@pytest.mark.parametrize("env_id", FIRST_IDS)
def test_trajectories_and_the_digest_in_saved_runs_are_unchanged(env_id):
    single, vector = trail_digest(gym.make(env_id)), trail_digest(gym.make_vec(env_id, 4), 4)
    assert (single, vector, Problem(gym.make(env_id)).digest) == DIGESTS[env_id]
