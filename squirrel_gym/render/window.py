"""A window that shows frames. Several can be open at once."""

import os
import time
from collections.abc import Callable
from typing import ClassVar
from weakref import WeakSet

from .canvas import Frame, pygame, surface_of

# isort: split
# Plain pygame has several windows only here, and pygame-ce offers the same names.
from pygame._sdl2 import video

REFRESH_SECONDS = 1 / 60
# Later releases of pygame-ce queue all of a window's events under this type, which has no name.
_SDL_WINDOWEVENT = 0x200


class NoDisplayError(RuntimeError):
    """There is no screen to open a window on."""


class Window:
    """Showing frames leaves pygame's events to the program, whose own loop may want them."""

    # pygame has one event queue, so whichever window reads it serves all of them.
    _open: ClassVar[WeakSet["Window"]] = WeakSet()

    def __init__(self, title: str, size: tuple[int, int]) -> None:
        self.closed = False
        self._title, self._size = title, size
        self._create()

    def _create(self) -> None:
        if not pygame.display.get_init():
            self._release_all()
        start_display()
        room = pygame.display.get_desktop_sizes()[0]
        scale = min(1.0, *(0.9 * have / need for have, need in zip(room, self._size, strict=True)))
        size = max(1, round(self._size[0] * scale)), max(1, round(self._size[1] * scale))
        self._window = video.Window(self._title, size, resizable=True)
        # In software, as a graphics card's context would not outlive pygame.display.quit().
        self._screen = video.Renderer(self._window, accelerated=0)
        self._quit_was_waiting = pygame.event.peek(pygame.QUIT)
        self._open.add(self)
        pygame.register_quit(self._release_all)

    def show(self, frame: Frame) -> None:
        """Show `frame` as large as fits, and obey the close button."""
        if self.closed:
            return
        if self not in self._open or not pygame.display.get_init():  # another env has quit pygame
            self._create()
        picture = surface_of(frame)
        place = picture.get_rect().fit(pygame.Rect((0, 0), self._window.size))
        if place.size != picture.get_size():
            picture = pygame.transform.smoothscale(picture, (max(1, place.w), max(1, place.h)))
        self._screen.draw_color = pygame.Color("black")
        self._screen.clear()
        video.Texture.from_surface(self._screen, picture).draw(dstrect=place)
        self._screen.present()
        self._notice_closing()

    def animate(self, draw: Callable[[float], Frame], seconds: float) -> None:
        """Show `draw(progress)` as progress goes from 0 to 1, and return after `seconds`."""
        now = start = time.monotonic()
        progress = 0.0
        while progress < 1 and not self.closed:
            until = min(now + REFRESH_SECONDS, start + seconds)
            progress = (until - start) / seconds if until < start + seconds else 1.0
            self.show(draw(progress))
            time.sleep(max(0.0, until - time.monotonic()))
            now = time.monotonic()

    def pressed_keys(self) -> list[str]:
        """The names of the keys pressed since the last call. This empties pygame's event queue."""
        if self not in self._open:
            return []
        events = pygame.event.get()
        for event in events:
            self._obey(event)
        keys = (event for event in events if event.type == pygame.KEYDOWN and self._receives(event))
        return [pygame.key.name(event.key) for event in keys]

    def close(self) -> None:
        self._release()
        self.closed = True

    def _release(self) -> None:
        if self in self._open:
            self._open.remove(self)
            del self._screen  # before its window
            self._window.destroy()

    @classmethod
    def _release_all(cls) -> None:
        """Let go before the display starts again, when new windows may take the old addresses."""
        for window in list(cls._open):
            window._release()

    def _notice_closing(self) -> None:
        # Only by taking an event can one see which window it is for.
        for event in pygame.event.get([pygame.WINDOWCLOSE, _SDL_WINDOWEVENT]):
            if not self._obey(event):
                pygame.event.post(event)
        # A QUIT that nobody has read since before this window opened was meant for another.
        waiting = pygame.event.peek(pygame.QUIT)
        if waiting and not self._quit_was_waiting:
            self.close()
        self._quit_was_waiting = waiting

    def _obey(self, event: pygame.event.Event) -> bool:
        """Close the windows that `event` asks to close, and return whether there were any."""
        if event.type == pygame.WINDOWCLOSE:
            windows = [w for w in self._open if getattr(event, "window", None) is w._window]
        elif event.type == pygame.QUIT and not self._quit_was_waiting:
            windows = list(self._open)
        else:
            return False
        for window in windows:
            window.close()
        return bool(windows)

    def _receives(self, event: pygame.event.Event) -> bool:
        source = getattr(event, "window", None)
        return source is None or source is self._window


def keep_responding() -> None:
    """Call this during long work, or the desktop takes any open window for hung."""
    if pygame.display.get_init():
        pygame.event.pump()


def start_display() -> None:
    """Raises a NoDisplayError if no window could be seen."""
    os.environ.setdefault("SDL_NO_SIGNAL_HANDLERS", "1")  # or the process would ignore SIGTERM
    try:
        pygame.display.init()
        invisible = pygame.display.get_driver() in ("dummy", "offscreen")
    except pygame.error:
        invisible = True
    if not pygame.display.get_init() or (invisible and not os.environ.get("SDL_VIDEODRIVER")):
        raise NoDisplayError(
            "there is no display to open a window on. Record a GIF with `squirrel-gym watch "
            "--gif FILE` or sg.watch(..., gif='a.gif'), or use render_mode='rgb_array'"
        )
