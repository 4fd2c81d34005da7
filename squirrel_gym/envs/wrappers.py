"""Optional wrappers for the mazes."""

from typing import Any, SupportsFloat

import gymnasium as gym
import numpy as np
from numpy.typing import NDArray

from ..maze.rules import N_MOVES, Dynamics
from ..maze.tiles import ACORN, BIG_ACORN, FIERCE_HUNTER, HOME, HUNTER, WALL
from .single import SquirrelMazeEnv, checked_action

_PLANES = "", WALL, HOME, ACORN, BIG_ACORN, HUNTER, FIERCE_HUNTER


def _maze(env: gym.Env[Any, Any], wrapper: object) -> SquirrelMazeEnv:
    if not isinstance(env.unwrapped, SquirrelMazeEnv):
        raise TypeError(f"{type(wrapper).__name__} wraps a squirrel maze, not {env.unwrapped}")
    return env.unwrapped


class AvoidRevisits(gym.Wrapper[Any, int, Any, int], gym.utils.RecordConstructorArgs):
    """Replaces an action that would bump, or return to a cell visited in this episode.

    The replacement is drawn at random from the actions that lead to a new cell; if there is none,
    the action stands. `info["action_replaced"]` and `info["action"]` tell what was done.

    The result is not Markov: it depends on the cells visited, which the observation omits.

    Args:
        env: A squirrel maze, with or without other wrappers.

    Example:
        >>> env = sg.AvoidRevisits(gym.make("SquirrelMaze-v0"))
        >>> state, info = env.reset(seed=0)
        >>> state, reward, terminated, truncated, info = env.step(1)  # left, into the border
        >>> info["action_replaced"]
        True
    """

    def __init__(self, env: gym.Env[Any, int]) -> None:
        gym.utils.RecordConstructorArgs.__init__(self)
        gym.Wrapper.__init__(self, env)
        self._maze = _maze(env, self)
        self._visited: set[int] = set()

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Any, dict[str, Any]]:
        observation, info = self.env.reset(seed=seed, options=options)
        self._visited = {self._maze.dynamics.states.decode(self._maze.scene.state).cell}
        return observation, {**info, "action_replaced": False, "action": -1}

    def step(self, action: int) -> tuple[Any, SupportsFloat, bool, bool, dict[str, Any]]:
        chosen = taken = checked_action(action)
        dynamics = self._maze.dynamics
        cells = dynamics.states.decode(dynamics.next_state[self._maze.scene.state]).cell.tolist()
        fresh = [move for move in range(N_MOVES) if cells[move] not in self._visited]
        if fresh and chosen not in fresh:
            taken = fresh[self.np_random.integers(len(fresh))]
        observation, reward, terminated, truncated, info = self.env.step(taken)
        self._visited.add(dynamics.states.decode(self._maze.scene.state).cell)
        info = {**info, "action_replaced": taken != chosen, "action": taken}
        return observation, reward, terminated, truncated, info


class GridObservation(
    gym.ObservationWrapper[NDArray[np.float32], int, int], gym.utils.RecordConstructorArgs
):
    """Gives the grid as planes of 0 and 1, shaped (7, rows, cols), for neural agents.

    The planes are squirrel, wall, home, acorn, big acorn, hunter and fierce hunter. A patrol
    shows in the hunter plane.

    Args:
        env: A squirrel maze whose observations are still its numbered states.

    Example:
        >>> planes, info = sg.GridObservation(gym.make("SquirrelMaze-v0")).reset(seed=0)
        >>> planes.shape
        (7, 4, 4)
        >>> np.argwhere(planes[0]).tolist()  # the squirrel's row and column
        [[3, 0]]
    """

    def __init__(self, env: gym.Env[int, int]) -> None:
        gym.utils.RecordConstructorArgs.__init__(self)
        gym.ObservationWrapper.__init__(self, env)
        self._dynamics: Dynamics = _maze(env, self).dynamics
        layout = self._dynamics.layout
        self._at_start = np.array([layout.holds(letter) for letter in _PLANES], np.float32)
        self._shape = len(_PLANES), *layout.shape
        self.observation_space = gym.spaces.Box(0, 1, self._shape, np.float32)

    def observation(self, observation: int) -> NDArray[np.float32]:
        planes = self._at_start.copy()
        for cell in self._dynamics.states.eaten_cells(observation):
            planes[:, cell] = 0
        planes[_PLANES.index(HUNTER), self._dynamics.hunter_cells(observation)] = 1
        planes[0, self._dynamics.states.decode(observation).cell] = 1
        return planes.reshape(self._shape)
