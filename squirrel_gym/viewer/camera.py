"""Pictures of any env that renders, whatever `render_mode` it was made with."""

import io
import os
import warnings
from collections.abc import Callable
from contextlib import redirect_stdout, suppress
from typing import Any

import gymnasium as gym
import numpy as np

from ..mdp import trust
from ..mdp.table_env import TableEnv
from ..mdp.tabulation.namespaces import ABSENT, Entries
from ..mdp.tabulation.tabulated_env import TabulatedEnv
from ..render.canvas import Frame
from ..render.terminal import picture_of_text


class CannotDrawError(ValueError):
    """The env gives neither pictures nor text."""


def made_to_draw(make: Callable[[dict[str, Any]], trust.Env]) -> trust.Env:
    """Call `make` with a render_mode among the arguments or, if the env takes none, without."""
    with suppress(Exception), warnings.catch_warnings():  # any other fault comes again below
        warnings.filterwarnings("ignore", ".*render_mode")
        return make({"render_mode": "rgb_array"})
    return make({})


def source_of(env: trust.Env) -> trust.Env:
    """The env whose code does the drawing. A CannotDrawError says why there is none."""
    base = env.unwrapped
    if isinstance(base, TabulatedEnv) and base.source is not None:
        env = base.source
    if _drawing_layer(env) is None:
        raise _refusal(env)
    return env


class Camera:
    """Within `with`, the env has a render_mode. Afterwards it keeps no trace of having drawn."""

    def __init__(self, env: trust.Env) -> None:
        source_of(env)  # refuses an env that has no render()
        self._env, self._layer = env, _drawing_layer(env) or env.unwrapped
        self._attributes = Entries(vars(env.unwrapped))
        #: What each attribute was before it was changed for the sake of drawing.
        self._earlier: dict[str, Any] = {}
        modes = env.metadata.get("render_modes") or [env.render_mode]
        self._mode = "ansi" if "ansi" in modes and "rgb_array" not in modes else "rgb_array"

    def __enter__(self) -> "Camera":
        # Gymnasium's envs start pygame's display, which would make the process ignore SIGTERM.
        os.environ.setdefault("SDL_NO_SIGNAL_HANDLERS", "1")
        self._earlier = {"render_mode": self._attributes.read().get("render_mode", ABSENT)}
        self._attributes.write("render_mode", self._mode)
        return self

    def __exit__(self, *exception: object) -> None:
        for name, value in self._earlier.items():
            self._attributes.write(name, value)

    def picture(self) -> Frame:
        """What the env draws, or a picture of the text that it returns or prints."""
        before = self._attributes.read()
        drawn: Any = None
        try:
            with suppress(NotImplementedError), redirect_stdout(io.StringIO()) as printed:
                drawn = self._layer.render()
        except Exception as error:
            if self._earlier["render_mode"] != self._mode:
                error.add_note(f"The env may need to be made with render_mode={self._mode!r}.")
            raise
        finally:
            for name, value in self._attributes.read().items():
                if before.get(name, ABSENT) is not value:
                    self._earlier.setdefault(name, before.get(name, ABSENT))
        drawn = printed if drawn is None else drawn
        drawn = drawn.getvalue() if isinstance(drawn, io.StringIO) else drawn
        if isinstance(drawn, str) and drawn.strip():
            return picture_of_text(drawn)
        pixels = np.asarray(drawn)
        if pixels.ndim != 3 or pixels.shape[2] < 3:
            raise _refusal(self._env)
        is_shares = pixels.dtype.kind == "f" and pixels.max() <= 1  # as matplotlib reads floats
        return np.array(pixels[..., :3] * (255 if is_shares else 1), np.uint8)


def _drawing_layer(env: trust.Env) -> trust.Env | None:
    """The outermost layer that draws, past those that only check or collect its frames."""
    passive = *trust.STANDARD_WRAPPERS, *trust.OBSERVING_WRAPPERS
    inherited = gym.Env.render, gym.Wrapper.render, TabulatedEnv.render
    layers = (each for each in trust.layers(env) if type(each) not in passive)
    return next((each for each in layers if type(each).render not in inherited), None)


def _refusal(env: trust.Env) -> CannotDrawError:
    name = trust.name_of(env)
    if isinstance(env.unwrapped, TableEnv):
        return CannotDrawError(
            f"{name} is only a table, which draws nothing. Name an env that draws, as env or --env"
        )
    return CannotDrawError(
        f"{name} cannot be shown: it takes no render_mode, or its render() gives nothing. Give it "
        'a render() that returns an image for "rgb_array", or text for "ansi"'
    )
