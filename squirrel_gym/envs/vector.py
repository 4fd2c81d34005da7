"""Many mazes stepped at once with NumPy."""

from collections.abc import Sequence
from typing import Any, ClassVar

import gymnasium as gym
import numpy as np
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space
from numpy.typing import NDArray

from ..maze import maps
from ..maze.rules import N_MOVES, Effect
from ..maze.tiles import Event
from ..mdp.table import Flags, Floats, Integers
from ..render.renderer import Renderer
from ..render.scene import Scene
from ..validation import check_integer, check_names
from .options import build_dynamics
from .single import ACTION_HELP, SquirrelMazeEnv
from .vector_starts import RandomStarts

_RESTART = Effect(0.0, Event.START.value, False, False)
_NO_LIMIT = 2**62
_DRAWS_AT_ONCE = 16_384


class SquirrelMazeVectorEnv(VectorEnv[Integers, Integers, NDArray[Any]]):
    """Many copies of one maze, stepped at once with NumPy. They share one random generator.

    The rules are those of one maze, which `help(gym.make("SquirrelMaze-v0").unwrapped)` gives in
    full. Every array has an entry for each copy.

    Observations: `MultiDiscrete`. `state % n_cells` is the cell, counted row by row.

    Actions: `MultiDiscrete`. 0 is right, 1 left, 2 up and 3 down.

    Rewards: by default +10 for home, +50 or +80 for an acorn, -20 or -50 for a hunter, and
    otherwise +10 for getting closer to home and -10 for not.

    Endings: home terminates a copy's episode, and so does a hunter if `hunters_end_episode`. The
    step limit truncates it.

    Args:
        num_envs: The number of copies.
        max_episode_steps: The step limit, which is the id's own by default; -1 for none.
        autoreset_mode: When a copy that has ended starts again: "NextStep" (the default),
            "SameStep", or "Disabled", which leaves it to `reset`.
        render_mode: As for one maze. `render` gives a frame for each copy; a window shows one.
        slip, slip_to, regrow_acorns, hunters_end_episode, rewards: As for one maze.
        maze, maze_file, tiles, patrols: As for one maze, with `SquirrelMaze-custom-v0`.

    Example:
        >>> envs = gym.make_vec("SquirrelMaze-v0", num_envs=2)
        >>> states, info = envs.reset(seed=0)
        >>> states, rewards, terminated, truncated, info = envs.step(np.array([2, 1]))
        >>> states.tolist(), rewards.tolist()  # one went up, and one hit the border
        ([8, 12], [10.0, -10.0])
    """

    metadata = {**SquirrelMazeEnv.metadata, "autoreset_mode": AutoresetMode.NEXT_STEP}  # noqa: RUF012
    fixed_map: ClassVar[str | None] = None

    def __init__(
        self,
        num_envs: int = 1,
        max_episode_steps: int | None = None,
        autoreset_mode: AutoresetMode | str = AutoresetMode.NEXT_STEP,
        render_mode: str | None = None,
        **options: Any,
    ) -> None:
        self.num_envs = check_integer("num_envs", num_envs, 1)
        unlimited = max_episode_steps in (None, -1)
        self._limit = check_integer(
            "max_episode_steps", _NO_LIMIT if unlimited else max_episode_steps, 1
        )
        self.autoreset_mode = AutoresetMode(autoreset_mode)
        self._same_step = self.autoreset_mode is AutoresetMode.SAME_STEP
        self._manual = self.autoreset_mode is AutoresetMode.DISABLED
        self.metadata = {**self.metadata, "autoreset_mode": self.autoreset_mode}
        self.dynamics = dynamics = build_dynamics(self.fixed_map, options)
        self.render_mode = render_mode
        self.renderer = Renderer(dynamics, render_mode)
        self.single_observation_space = gym.spaces.Discrete(dynamics.n_states)
        self.single_action_space = gym.spaces.Discrete(N_MOVES)
        self.observation_space = batch_space(self.single_observation_space, num_envs)
        self.action_space = batch_space(self.single_action_space, num_envs)

        # An env that has ended waits in one extra state, from which every move leads to the
        # start. So resetting on the next step is a look-up like any other.
        self._start, self._ended = dynamics.layout.starts[0], dynamics.n_states
        self._shape = dynamics.n_states + 1, N_MOVES
        self._next_state = np.append(dynamics.next_state, [self._start] * N_MOVES).astype(np.int64)
        # A result numbers an effect together with the move that had it.
        effects = np.vstack([dynamics.effect, np.full(N_MOVES, len(dynamics.effects), np.intp)])
        self._result = (effects * N_MOVES + np.arange(N_MOVES)).ravel()
        columns = zip(*dynamics.effects, _RESTART, strict=True)
        self._reward, self._event, self._terminated, self._is_success = (
            np.repeat(column, N_MOVES) for column in columns
        )
        self._move = np.array([*range(N_MOVES)] * len(dynamics.effects) + [-1] * N_MOVES)

        self._all = np.ones(num_envs, np.bool_)
        self._observations = self._states = np.full(num_envs, self._ended)
        self._clock, self._started = 0, False
        # The time at which each env is truncated, which saves counting every env's steps.
        self._deadlines = np.zeros(num_envs, np.int64)
        self._slips: list[NDArray[np.intp]] = []
        self._slips_source: np.random.Generator | None = None
        self._scenes = [Scene(self._start)] * num_envs if render_mode else []
        has_several = len(dynamics.layout.starts) > 1
        self._random_starts = RandomStarts(dynamics, num_envs) if has_several else None
        self._has_more_to_do = has_several or bool(self._scenes)

    def reset(
        self,
        *,
        seed: int | Sequence[int | None] | None = None,
        options: dict[str, Any] | None = None,
    ) -> tuple[Integers, dict[str, Any]]:
        """Start an episode in every copy, or in some.

        Args:
            seed: One seed, or one for each copy. With None, the random stream goes on.
            options: `reset_mask`, a bool array, picks the copies to reset. `start`, a
                `(row, col)`, chooses where they start, for this episode only.

        Returns:
            `(states, info)`.
        """
        options = options or {}
        check_names("reset option", options, ["reset_mask", "start"])
        chosen = self.dynamics.start_at(options["start"]) if "start" in options else None
        mask = options.get("reset_mask", self._all)
        if getattr(mask, "dtype", None) != np.bool_ or mask.shape != (self.num_envs,):
            raise ValueError(f"reset_mask must be a bool array of shape ({self.num_envs},)")
        if not self._started and not mask.all():
            raise gym.error.ResetNeeded("the first reset() must reset every env")
        self._seed(seed, mask)
        self._started = True
        info = self._restart(mask, chosen)
        self._observations = np.where(mask, self._states, self._observations)
        if self.render_mode == "human":
            self.render()
        return self._observations.copy(), info

    def step(self, actions: Integers) -> tuple[Integers, Floats, Flags, Flags, dict[str, Any]]:
        """Try a move in every copy.

        Args:
            actions: An integer for each copy. Under "NextStep", one that has just ended starts
                again instead of moving.

        Returns:
            `(next_states, rewards, terminated, truncated, info)`: four arrays and a dict of arrays.
        """
        if not self._started or (self._manual and self._states.max() == self._ended):
            raise gym.error.ResetNeeded("call reset() before the first step and after an ending")
        if not self._slips or self._slips_source is not self._np_random:
            self._draw_slips()
        actions = np.asarray(actions)
        try:
            if actions.shape != self._states.shape:
                raise ValueError
            moves = actions ^ self._slips[-1]
            index = np.ravel_multi_index((self._states, moves), self._shape)  # checks the range
        except (TypeError, ValueError):
            raise ValueError(
                f"expected {self.num_envs} integer actions, each {ACTION_HELP}, not {actions!r}"
            ) from None
        self._slips.pop()
        self._clock += 1
        self._observations, result = self._next_state[index], self._result[index]
        rewards, terminated = self._reward[result], self._terminated[result]
        truncated = self._deadlines == self._clock
        info = {
            "move": self._move[result],
            "_move": self._all.copy(),
            "event": self._event[result],
            "_event": self._all.copy(),
            "is_success": self._is_success[result],
            "_is_success": self._all.copy(),
        }
        if self._has_more_to_do:
            self._scatter_restarts()
            if self._scenes:
                self._follow_scenes(actions, info["move"], rewards)
        over = (terminated | truncated).nonzero()[0]
        self._states = self._observations.copy()
        if len(over) and self._same_step:
            info = self._restart_at_once(terminated | truncated, info)
        elif len(over):
            self._states[over] = self._ended
            self._deadlines[over] = self._clock + 1 + self._limit
        if self.render_mode == "human":
            self.render()
        return self._observations.copy(), rewards, terminated, truncated, info

    def render(self) -> tuple[Any, ...]:
        """Draw the copies as they are now. A window shows only the first.

        Returns:
            For each copy, an image array for "rgb_array", text for "ansi", and otherwise None.
        """
        if not self._started:
            raise gym.error.ResetNeeded("call reset() before render()")
        shown = self._scenes[:1] if self.render_mode == "human" else self._scenes
        frames = [self.renderer.render(scene, self.metadata.get("render_fps")) for scene in shown]
        return (*frames, *[None] * (self.num_envs - len(frames)))

    def close_extras(self, **kwargs: Any) -> None:
        self.renderer.close()

    def _seed(self, seed: int | Sequence[int | None] | None, mask: Flags) -> None:
        seeds: Sequence[int | None]
        if isinstance(seed, Sequence | np.ndarray):
            if len(seed) != self.num_envs:
                raise ValueError(f"expected one seed or {self.num_envs} seeds, not {len(seed)}")
            seeds = [each if each is None else check_integer("seed", each, 0) for each in seed]
            given = [each for each in seeds if each is not None]
            seed = int(np.random.SeedSequence(given).generate_state(1)[0]) if given else None
        elif seed is not None:
            seed = check_integer("seed", seed, 0)
            seeds = range(seed, seed + self.num_envs)
        if seed is not None:
            super().reset(seed=seed)
            if self._random_starts:
                self._random_starts.seed(seeds, mask, self._clock, self.np_random)

    def _scatter_restarts(self) -> None:
        """The look-up has put each env that was waiting on the first start. Draw its real one."""
        if self._random_starts and (waiting := self._states == self._ended).any():
            starts = self._random_starts.pick(
                waiting, self._clock, self.np_random, replaces_step=True
            )
            np.copyto(self._observations, starts, where=waiting)

    def _restart(self, mask: Flags, chosen: int | None = None) -> dict[str, Any]:
        """Put the envs in `mask` at a start, and return their info."""
        starts: int | Integers = self._start
        if self._random_starts:  # a reset spends its random number even if the start is chosen
            starts = self._random_starts.pick(mask, self._clock, self.np_random)
        self._states = np.where(mask, starts if chosen is None else chosen, self._states)
        self._deadlines[mask] = self._clock + self._limit
        if self._scenes:
            for env in np.flatnonzero(mask):
                self._scenes[env] = Scene(int(self._states[env]))
        return _only(mask, {"move": -1, "event": _RESTART.event, "is_success": False})

    def _restart_at_once(self, over: Flags, info: dict[str, Any]) -> dict[str, Any]:
        final_obs = np.full(self.num_envs, None, object)
        final_obs[over] = self._observations[over]
        fresh = self._restart(over)
        self._observations = self._states
        keys = [key for key in info if not key.startswith("_")]
        return {
            **info,
            **{key: np.where(over, fresh[key], info[key]) for key in keys},
            "final_obs": final_obs,
            "_final_obs": over,
            "final_info": _only(over, {key: info[key] for key in keys}),
            "_final_info": over.copy(),
        }

    def _follow_scenes(self, actions: Integers, moves: Integers, rewards: Floats) -> None:
        columns = (array.tolist() for array in (self._observations, actions, moves, rewards))
        self._scenes = [
            Scene(state)
            if move < 0
            else Scene.after(
                self.dynamics, state, last.steps + 1, last.total + reward, last.state, action, move
            )
            for last, state, action, move, reward in zip(self._scenes, *columns, strict=True)
        ]

    def _draw_slips(self) -> None:
        self._slips_source = self.np_random
        if len(self.dynamics.slips) == 1:
            self._slips = [np.zeros(self.num_envs, np.intp)] * _DRAWS_AT_ONCE
            return
        steps = max(1, _DRAWS_AT_ONCE // self.num_envs)
        slips = self.dynamics.pick_slips(self.np_random.random(steps * self.num_envs))
        self._slips = list(slips.reshape(steps, self.num_envs))


def _only(mask: Flags, values: dict[str, Any]) -> dict[str, Any]:
    """Info in Gymnasium's vector form, in which only the envs in `mask` have values."""
    info = {}
    for key, value in values.items():
        info[key], info[f"_{key}"] = mask * value, mask.copy()
    return info


class SmallMazeVectorEnv(SquirrelMazeVectorEnv):
    __doc__ = SquirrelMazeVectorEnv.__doc__
    fixed_map = maps.SMALL


class LargeMazeVectorEnv(SquirrelMazeVectorEnv):
    __doc__ = SquirrelMazeVectorEnv.__doc__
    fixed_map = maps.LARGE


class CustomMazeVectorEnv(SquirrelMazeVectorEnv):
    __doc__ = SquirrelMazeVectorEnv.__doc__
