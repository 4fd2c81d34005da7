"""The env ids."""

from typing import Any

import gymnasium as gym

from ..maze import maps
from .vector_choice import use_maze_spec

# Our envs check their own use, so these two wrappers would only slow every step.
_UNWRAPPED: dict[str, Any] = {"order_enforce": False, "disable_env_checker": True}
_STOCHASTIC = {"slip": 0.3}
_CLASSIC = {"regrow_acorns": True, "hunters_end_episode": False}

# Each id's class, step limit, reward threshold (a little below its ceiling) and arguments.
_IDS: dict[str, tuple[str, int | None, float | None, dict[str, object]]] = {
    "SquirrelMaze-v0": ("SmallMaze", 20, 200, {}),
    "SquirrelMaze-stoch-v0": ("SmallMaze", 20, 145, {**_STOCHASTIC}),
    "SquirrelMaze-classic-v0": ("SmallMaze", 10, 430, {**_CLASSIC}),
    "SquirrelMaze-classic-stoch-v0": ("SmallMaze", 10, 265, {**_CLASSIC, **_STOCHASTIC}),
    "SquirrelMaze-8x8-v0": ("LargeMaze", 100, 420, {}),
    "SquirrelMaze-8x8-stoch-v0": ("LargeMaze", 100, 245, {**_STOCHASTIC}),
    "SquirrelMaze-patrol-v0": ("CustomMaze", 50, 210, {**maps.PATROL}),
    "SquirrelMaze-patrol-stoch-v0": ("CustomMaze", 50, 105, {**maps.PATROL, **_STOCHASTIC}),
    "SquirrelMaze-windy-v0": ("CustomMaze", 1000, -16, {**maps.WINDY}),
    "SquirrelMaze-dyna-v0": ("CustomMaze", 1000, 0.95, {**maps.DYNA}),
    "SquirrelMaze-4x3-v0": ("CustomMaze", 100, 0.7, {**maps.FOUR_BY_THREE}),
    "SquirrelMaze-custom-v0": ("CustomMaze", None, None, {}),
}
#: The mazes.
ENV_IDS = tuple(_IDS)
CUSTOM_ID = ENV_IDS[-1]

# Each benchmark's class, step limit and reward threshold. DeepSea sets its own limit, by its size.
_BENCHMARKS = {
    "squirrel/RiverSwim-v0": ("river_swim:RiverSwimEnv", 20, 3.2),
    "squirrel/DeepSea-v0": ("deep_sea:DeepSeaEnv", None, 0.9),
}
BENCHMARK_IDS = tuple(_BENCHMARKS)


def register_envs() -> None:
    for env_id, (name, step_limit, threshold, arguments) in _IDS.items():
        gym.register(
            env_id,
            entry_point=f"squirrel_gym.envs.single:{name}Env",
            vector_entry_point=f"squirrel_gym.envs.vector:{name}VectorEnv",
            max_episode_steps=step_limit,
            reward_threshold=threshold,
            kwargs=arguments,
            **_UNWRAPPED,
        )
        use_maze_spec(env_id)
    for env_id, (target, step_limit, threshold) in _BENCHMARKS.items():
        gym.register(
            env_id,
            entry_point=f"squirrel_gym.envs.{target}",
            max_episode_steps=step_limit,
            reward_threshold=threshold,
            **_UNWRAPPED,
        )
