"""A window that shows frames. Several can be open at once."""

import os
import time
from collections.abc import Callable
from typing import ClassVar
from weakref import WeakValueDictionary

from .canvas import Frame, pygame, surface_of

REFRESH_SECONDS = 1 / 60


class NoDisplayError(RuntimeError):
    """There is no screen to open a window on."""


class Window:
    # pygame has one event queue, so whichever window reads it serves all of them.
    _open: ClassVar[WeakValueDictionary[int, "Window"]] = WeakValueDictionary()

    def __init__(self, title: str, size: tuple[int, int]) -> None:
        self.closed = False
        self._title, self._size = title, size
        self._keys: list[str] = []
        self._create()

    def _create(self) -> None:
        _start_display()
        room = pygame.display.get_desktop_sizes()[0]
        scale = min(1.0, *(0.9 * have / need for have, need in zip(room, self._size, strict=True)))
        size = max(1, round(self._size[0] * scale)), max(1, round(self._size[1] * scale))
        self._window = pygame.Window(self._title, size, resizable=True)
        self._id = self._window.id
        self._open[self._id] = self
        pygame.register_quit(self._open.clear)

    def show(self, frame: Frame) -> None:
        """Show `frame` as large as fits, and read the events that have arrived."""
        if self.closed:
            return
        if self._open.get(self._id) is not self:  # another env has called pygame.quit()
            self._create()
        screen, picture = self._window.get_surface(), surface_of(frame)
        place = picture.get_rect().fit(screen.get_rect())
        screen.fill("black")
        screen.blit(pygame.transform.smoothscale(picture, place.size), place)
        self._window.flip()
        self._read_events()

    def animate(self, draw: Callable[[float], Frame], seconds: float) -> None:
        """Show `draw(progress)` as progress goes from 0 to 1 over `seconds`."""
        start, progress = time.monotonic(), 0.0
        while progress < 1 and not self.closed:
            progress = min(1.0, (time.monotonic() - start) / seconds) if seconds else 1.0
            self.show(draw(progress))
            if progress < 1:
                time.sleep(REFRESH_SECONDS)

    def pressed_keys(self) -> list[str]:
        """The names of the keys pressed since the last call."""
        keys, self._keys = self._keys, []
        return keys

    def close(self) -> None:
        if not self.closed and self._open.pop(self._id, None) is self:
            self._window.destroy()
        self.closed = True

    def _read_events(self) -> None:
        for event in pygame.event.get():
            source = getattr(event, "window", None)
            for window in list(self._open.values()):
                if source is not None and source is not window._window:
                    continue
                if event.type in (pygame.QUIT, pygame.WINDOWCLOSE):
                    window.close()
                elif event.type == pygame.KEYDOWN:
                    window._keys.append(pygame.key.name(event.key))


def _start_display() -> None:
    os.environ.setdefault("SDL_NO_SIGNAL_HANDLERS", "1")  # or the process would ignore SIGTERM
    try:
        pygame.display.init()
        invisible = pygame.display.get_driver() in ("dummy", "offscreen")
    except pygame.error:
        invisible = True
    if not pygame.display.get_init() or (invisible and not os.environ.get("SDL_VIDEODRIVER")):
        raise NoDisplayError(
            "there is no display to open a window on. Record a GIF with `squirrel-gym watch "
            "--gif FILE`, or use render_mode='rgb_array'"
        )
