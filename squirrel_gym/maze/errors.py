"""Why a maze is refused."""


class MazeError(ValueError):
    """Raised for a maze that cannot be read or played. The message says what to change.

    Example:
        >>> try:
        ...     gym.make("SquirrelMaze-custom-v0", maze=["S#G"])
        ... except sg.MazeError:
        ...     print("a wall bars the way home")
        a wall bars the way home
    """
