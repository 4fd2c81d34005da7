"""Why a maze is refused."""


class MazeError(ValueError):
    """A maze that cannot be read or played."""
