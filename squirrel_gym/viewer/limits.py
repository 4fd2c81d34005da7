"""What a show can be asked for. Checking it loads nothing that draws."""

from pathlib import Path

from ..files import FilePath
from ..validation import check_number
from .walk import Walk

DEFAULT_SPEED, MIN_SPEED, MAX_SPEED = 3.0, 0.25, 64.0
#: More would make a GIF slow to draw, and too long to watch.
MOST_GIF_FRAMES = 1200


def speed_for(walk: Walk, speed: float | None) -> float:
    """Steps a second. A simulation, such as CartPole, runs at its own rate unless told."""
    if speed is not None:
        return check_number("speed", speed, MIN_SPEED, MAX_SPEED)
    own = None if walk.problem else walk.env.metadata.get("render_fps")
    return min(max(float(own or DEFAULT_SPEED), MIN_SPEED), MAX_SPEED)


def check_gif_name(path: FilePath) -> None:
    if Path(path).suffix.lower() not in ("", ".gif"):
        raise ValueError(f"only GIF is written, so name the file {Path(path).with_suffix('.gif')}")
