"""Following a policy through the env itself."""

from typing import Any, NamedTuple

from ..global_random import GlobalRandom
from .problem import Problem
from .reading import read_policy
from .stepping import SteppedWorld

# Test episodes must not replay the luck of the training episodes.
_TEST_SEED_OFFSET = 2**40


class Episode(NamedTuple):
    total_reward: float
    length: int
    success: bool | None


def sample_episodes(
    policy: Any, problem: Problem, count: int, seed: int, gamma: float = 1.0
) -> list[Episode]:
    """Step the env by `policy`, on another stream than training from `seed` would use."""
    seed += _TEST_SEED_OFFSET
    act, world = read_policy(policy, problem).follower(seed), SteppedWorld(problem, seed)
    episodes = []
    with GlobalRandom(seed):
        for _ in range(count):
            state, total, length, over = world.reset(), 0.0, 0, False
            while not over:
                state, reward, terminated, truncated = world.step(state, act(state, length))
                total, length = total + gamma**length * reward, length + 1
                over = terminated or truncated or length == world.step_limit
            episodes.append(Episode(total, length, world.succeeded(state)))
    return episodes
