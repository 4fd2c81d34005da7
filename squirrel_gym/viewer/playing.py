"""Playing an env by hand."""

import time
from contextlib import closing
from functools import cached_property

import numpy as np

from ..maze.rules import MOVE_NAMES, MOVES
from ..mdp.backups import Backups
from ..mdp.ceilings import ceiling
from ..mdp.problem import Problem
from ..mdp.solving import Solution, solve
from ..mdp.tabulation.tabulated_env import TabulatedEnv
from ..numerals import number
from ..render.canvas import Frame
from ..render.window import REFRESH_SECONDS, Window
from .stage import Stage
from .walk import Walk

KEYS = "arrows: move, H: best move, R: restart, Q: quit"
_MOVE_SECONDS = 0.15


class Game:
    def __init__(self, problem: Problem, seed: int, tabulated: TabulatedEnv | None = None) -> None:
        """The ceiling and the hints come from the env's own table, or else from `tabulated`."""
        self.problem, self.walk = problem, Walk(problem.env, seed)
        self.stage = Stage(self.walk)
        if self.stage.grid is None:
            raise ValueError(f"arrow keys play the mazes, lakes and cliff, but not {problem.name}")
        moves = self.stage.grid.moves
        self._actions = {
            name: moves.index(move) for name, move in zip(MOVE_NAMES, MOVES, strict=True)
        }
        if tabulated and not tabulated.keeps_numbering:
            raise ValueError(f"hints need a table of just what {problem.name} shows on its map")
        self._model = Problem(tabulated) if tabulated else problem
        try:
            self.ceiling = ceiling(self._model)
        except ValueError as error:
            raise ValueError(f"{error}. The ceiling needs one, so try --tabulate") from error
        self.hint: int | None = None
        self.returns = self.walk.returns
        self.finished = False
        self._moved = 0.0

    def press(self, key: str) -> None:
        if key in self._actions and not self.walk.over:
            self.walk.step(self.problem.actions.element(self._actions[key]))
            self.hint, self._moved = None, time.monotonic()
        elif key == "h" and not self.walk.over:
            self.hint = self.best_action()
        elif key == "r":
            self.stage.restart()
            self.hint = None
        elif key in ("q", "escape"):
            self.finished = True

    def best_action(self) -> int:
        """The action that earns most in the steps that are left; of equals, the most direct."""
        table, state = self._model.table, self.walk.state
        backups = Backups(table, 1.0, in_place=False, start=self._model.start)
        backups.repeat(self._model.step_limit - self.walk.steps - 1, 0.0)
        values = table.action_values(backups.values, 1.0)[state]
        best = np.isclose(values, values.max(), rtol=1e-9, atol=0)
        return int(np.where(best, self._discounted.q[state], -np.inf).argmax())

    @cached_property
    def _discounted(self) -> Solution:
        return solve(self._model)

    def frame(self) -> Frame:
        stage, walk = self.stage, self.walk
        left = walk.ending or f"{self._model.step_limit - walk.steps} steps left"
        if self.hint is not None:
            left = f"best: {next(key for key, a in self._actions.items() if a == self.hint)}"
        score = f"score {walk.total:g}, ceiling {number(self.ceiling)}, {left}"
        frame = stage.frame(
            min(1.0, (time.monotonic() - self._moved) / _MOVE_SECONDS), [score, KEYS]
        )
        if self.hint is not None:
            stage.draw_hint(frame, self.hint)
        return frame

    def in_window(self) -> None:
        with self.stage:
            height, width, _ = self.frame().shape
            with closing(Window(self.problem.name, (width, height))) as window:
                while not self.finished and not window.closed:
                    window.show(self.frame())
                    for key in window.pressed_keys():
                        self.press(key)
                    time.sleep(REFRESH_SECONDS)
