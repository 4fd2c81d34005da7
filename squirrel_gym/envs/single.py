"""The squirrel maze as a Gymnasium env."""

import copy
import io
import operator
from functools import cached_property
from typing import Any, ClassVar

import gymnasium as gym
import numpy as np
from gymnasium.envs.registration import EnvSpec
from numpy.typing import NDArray

from ..display import Overview, ShownEnv, show_through_wrappers
from ..maze import maps
from ..maze.rules import MOVES, N_MOVES
from ..maze.tiles import HOME, Event
from ..mdp.table import Floats, Table
from ..mdp.toy_text import ToyTextP, write_toy_text
from ..render.renderer import FRAMES_PER_SECOND, RENDER_MODES, Renderer
from ..render.scene import Scene
from ..validation import check_names
from .options import build_dynamics

ACTION_HELP = "0 (right), 1 (left), 2 (up) or 3 (down)"

_START = Event.START.value
# Drawn in a block, random numbers cost far less each, and form the same stream.
_DRAWS_AT_ONCE = 1024
_MOST_CELLS_PRINTED = 64


class SquirrelMazeEnv(ShownEnv, gym.Env[Any, Any]):
    """A squirrel gathers acorns and avoids hunters on its way home.

    Observations: `Discrete`, numbered `eaten * n_cells + row * n_cols + col`, with row 0 on top.
    Bit i of `eaten` says whether the i-th acorn, in reading order, is gone. Patrols add their
    phase as a still higher digit, so `state % n_cells` is always the cell.

    Actions: `Discrete(4)`. 0 is right, 1 left, 2 up and 3 down. (FrozenLake's differ.)

    Rewards: each step pays the first of these that applies. `rewards` changes them by name.

        meeting a patrol                     hunter -20
        hitting a wall or the border         away -10
        entering home                        home +10
        entering an uneaten acorn            acorn +50, big_acorn +80
        entering a hunter's cell             hunter -20, fierce_hunter -50
        getting closer to the nearest home   closer +10
        anything else                        away -10

    Endings: home terminates the episode, and so does a hunter if `hunters_end_episode`. The id's
    step limit truncates it; `gym.make` takes `max_episode_steps` to change that.

    Info: `move` is the move made after any slip, `event` the value of an `sg.Event`, and
    `is_success` whether the squirrel got home.

    The defaults below are those of `SquirrelMaze-v0`; `env.spec.kwargs` shows what another id
    changes. Ids with a fixed map refuse the last four: give them to `SquirrelMaze-custom-v0`.

    Args:
        render_mode: "human" for a window, "rgb_array" for frames, "ansi" for text, or None.
        slip: The chance of a move other than the chosen one; 0 by default.
        slip_to: "any" (the default) shares that chance among the three other moves, and "sides"
            between the two at right angles.
        regrow_acorns: Whether an acorn pays on every visit, so that `eaten` stays 0; False by
            default.
        hunters_end_episode: True by default. If False, hunters only cost their reward.
        rewards: Changes to the rewards above, such as `{"away": -1}`.
        maze: The map, as text or a list of rows: `S` start, `G` home, `.` ground, `#` wall,
            `A` acorn, `B` big acorn, `H` hunter, `X` fierce hunter. Each `S` is equally likely.
        maze_file: A text file that holds the map, in place of `maze`.
        tiles: More characters for the map. Each stands for a letter, as in `{"%": "#"}`, or for
            a dict of `like` (a letter), and its own `reward` or a `push` of `[down, right]`.
        patrols: For each walking hunter, the `(row, col)` corners of its round.

    Example:
        >>> env = gym.make("SquirrelMaze-v0", rewards={"closer": 1})
        >>> env.reset(seed=0)[0]  # row 3, column 0
        12
        >>> env.step(2)[:3]  # up: the next state, the reward, and whether it terminated
        (8, 1.0, False)
    """

    metadata = {"render_modes": list(RENDER_MODES), "render_fps": FRAMES_PER_SECOND}  # noqa: RUF012
    #: Each action, as (down, right).
    action_moves = MOVES
    fixed_map: ClassVar[str | None] = None
    _spec: EnvSpec | None = None

    def __init__(self, render_mode: str | None = None, **options: Any) -> None:
        self.dynamics = build_dynamics(self.fixed_map, options)
        self.observation_space = gym.spaces.Discrete(self.dynamics.n_states)
        self.action_space = gym.spaces.Discrete(N_MOVES)
        self.metadata = dict(self.metadata)  # users and vector envs write into it
        self.render_mode = render_mode
        self.renderer = Renderer(self.dynamics, render_mode)
        self._view_tables()
        self._effects: list[Any] = [tuple(effect) for effect in self.dynamics.effects]
        self._starts = self.dynamics.layout.starts
        self._state = self._previous = self.dynamics.layout.starts[0]
        self._action = self._move = -1
        self._steps, self._return = 0, 0.0
        self._running = self._started = False
        self._slips: list[int] = []
        self._slips_source: np.random.Generator | None = None
        show_through_wrappers()

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[int, dict[str, Any]]:
        """Start an episode, with every acorn back in place.

        Args:
            seed: Seeds the slips and the choice among starts. With None, their stream goes on.
            options: `{"start": (row, col)}` chooses where this episode starts.

        Returns:
            `(state, info)`.
        """
        chosen = self.chosen_start(options) if options else None
        if seed is not None:
            super().reset(seed=operator.index(seed))
        # Like the toy-text envs, spend one random number on every reset and every step.
        if len(self._starts) > 1:
            self._state = self.dynamics.pick_start(self._draw())
        else:
            if not self._slips or self._slips_source is not self._np_random:
                self._draw_slips()
            self._slips.pop()
            self._state = self._starts[0]
        if chosen is not None:
            self._state = chosen
        self._steps, self._return = 0, 0.0
        self._running = self._started = True
        if self.render_mode == "human":
            self.render()
        return self._state, {"move": -1, "event": _START, "is_success": False}

    def chosen_start(self, options: dict[str, Any]) -> int:
        """The state that these reset options start in."""
        check_names("reset option", options, ["start"])
        return self.dynamics.start_at(options["start"])

    def step(self, action: int) -> tuple[int, float, bool, bool, dict[str, Any]]:
        """Try a move, which may slip.

        Args:
            action: 0 (right), 1 (left), 2 (up) or 3 (down).

        Returns:
            `(next_state, reward, terminated, truncated, info)`. Only the `TimeLimit` wrapper,
            which `gym.make` adds, ever makes `truncated` True.
        """
        if not self._running:
            raise gym.error.ResetNeeded("call reset() before the first step and after an ending")
        if type(action) is not int or not 0 <= action < N_MOVES:
            action = checked_action(action)
        if not self._slips or self._slips_source is not self._np_random:
            self._draw_slips()
        self._action = action
        self._move = move = action ^ self._slips.pop()
        self._previous = self._state
        index = self._state * N_MOVES + move
        self._state = state = self._next_state[index]
        reward, event, terminated, is_success = self._effects[self._effect[index]]
        self._steps += 1
        self._return += reward
        if terminated:
            self._running = False
        if self.render_mode == "human":
            self.render()
        info = {"move": move, "event": event, "is_success": is_success}
        return state, reward, terminated, False, info

    def render(self) -> Any:
        """Draw the maze as it is now.

        Returns:
            An image array for "rgb_array", text for "ansi", and otherwise None.
        """
        if not self._started:
            raise gym.error.ResetNeeded("call reset() before render()")
        return self.renderer.render(self.scene, self.metadata.get("render_fps"))

    def close(self) -> None:
        """Close the window, if there is one."""
        self.renderer.close()

    @property
    def scene(self) -> Scene:
        """What there is to draw."""
        last_step = self._previous, self._action, self._move
        return Scene.after(self.dynamics, self._state, self._steps, self._return, *last_step)

    @property
    def table(self) -> Table:
        """The transitions, in the form that the solvers read. `P` is easier to look through."""
        return self.dynamics.table

    @property
    def table_recipe(self) -> list[NDArray[Any]] | None:
        """All that decides the table, start and goals, unless a subclass has its own of those."""
        names = "table", "initial_state_distrib", "goal_states"
        if any(getattr(type(self), name) is not getattr(SquirrelMazeEnv, name) for name in names):
            return None
        return self.dynamics.recipe

    @cached_property
    def P(self) -> ToyTextP:
        """`P[state][action]` lists (probability, next_state, reward, terminated)."""
        return write_toy_text(self.table)

    @property
    def initial_state_distrib(self) -> Floats:
        """The chance of starting in each state."""
        chances = np.zeros(self.dynamics.n_states)
        chances[self._starts] = 1 / len(self._starts)
        return chances

    @property
    def goal_states(self) -> list[int]:
        """The states in which the squirrel is home."""
        is_home = np.tile(self.dynamics.layout.holds(HOME), self.dynamics.states.n_layers)
        return list(map(int, np.flatnonzero(is_home)))

    def suggest_step_limit(self, start: int | None) -> int:
        """Ten times the shortest way home from `start`, or else from the furthest of its own."""
        starts = self._starts if start is None else [start]
        return 10 * int(self.dynamics.layout.distance_home[starts].max())

    @property
    def spec(self) -> EnvSpec | None:
        """The id and arguments that `gym.make` made it with, or None."""
        return self._spec

    @spec.setter
    def spec(self, spec: EnvSpec | None) -> None:
        """`gym.make` hands over the caller's own dicts and lists, which may yet be edited."""
        if spec is not None:
            editable = {k: v for k, v in spec.kwargs.items() if type(v) in (dict, list, np.ndarray)}
            spec.kwargs = spec.kwargs | copy.deepcopy(editable)
        self._spec = spec

    def _overview(self) -> Overview:
        dynamics, (n_rows, n_cols) = self.dynamics, self.dynamics.layout.shape
        facts = {"size": f"{n_rows}x{n_cols}, {dynamics.n_states:,} states"}
        if dynamics.layout.n_cells <= _MOST_CELLS_PRINTED:
            facts["map"] = " ".join(dynamics.layout.rows)
        facts["slip"] = f"{dynamics.slip_chances[dynamics.slips > 0].sum():g}"
        return Overview(self.spec.id if self.spec else type(self).__name__, facts)

    def _picture(self) -> bytes:
        from PIL import Image  # stepping needs no pictures

        file = io.BytesIO()
        Image.fromarray(self.renderer.painter.frame(self.scene)).save(file, "PNG")
        return file.getvalue()

    def _draw_slips(self) -> None:
        self._slips_source = self.np_random
        draws = self.np_random.random(_DRAWS_AT_ONCE if self._draws_blocks else 1)
        self._slips = self.dynamics.pick_slips(draws)[::-1].tolist()
        if self._draws_blocks and len(self._starts) > 1:
            self._block = draws

    def _draw(self) -> float:
        """The next random number itself, in place of the slip that it would give."""
        if not self._draws_blocks:
            return self.np_random.random()
        if not self._slips or self._slips_source is not self._np_random:
            self._draw_slips()
        self._slips.pop()
        return float(self._block[-1 - len(self._slips)])

    @property
    def _draws_blocks(self) -> bool:
        """`tabulate` follows every draw of its own generators, so those give one at a time."""
        return type(self.np_random) is np.random.Generator

    def _view_tables(self) -> None:
        # Indexing a memoryview gives a plain int, several times faster than indexing an array.
        self._next_state = self.dynamics.next_state.reshape(-1).data
        self._effect = self.dynamics.effect.reshape(-1).data

    def __getstate__(self) -> dict[str, Any]:
        derived = ("P", "_next_state", "_effect")
        return {key: value for key, value in vars(self).items() if key not in derived}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        self._view_tables()


class SmallMazeEnv(SquirrelMazeEnv):
    __doc__ = SquirrelMazeEnv.__doc__
    fixed_map = maps.SMALL
    follows_table = True


class LargeMazeEnv(SquirrelMazeEnv):
    __doc__ = SquirrelMazeEnv.__doc__
    fixed_map = maps.LARGE
    follows_table = True


class CustomMazeEnv(SquirrelMazeEnv):
    __doc__ = SquirrelMazeEnv.__doc__
    follows_table = True

    def portable_arguments(self, given: dict[str, Any]) -> dict[str, Any]:
        """The maze itself in place of its path, which may not outlive a saved run."""
        others = {key: value for key, value in given.items() if key != "maze_file"}
        return {**others, "maze": list(self.dynamics.layout.rows)}


def checked_action(action: Any) -> int:
    """The action as a plain int. NumPy's integers and 0-d arrays are welcome."""
    try:
        if 0 <= (number := operator.index(action)) < N_MOVES:
            return number
    except TypeError:
        pass
    raise ValueError(f"an action is the integer {ACTION_HELP}, not {action!r}")
