"""Why an env has no table."""

from typing import ClassVar


class TabulateError(ValueError):
    """Raised by `tabulate` when an env's table cannot be worked out. The message says why.

    Example:
        >>> blind = gym.wrappers.TransformObservation(gym.make("FrozenLake-v1"), lambda _: 0, None)
        >>> try:
        ...     sg.tabulate(blind)
        ... except sg.TabulateError:
        ...     print("the observation hides the state")
        the observation hides the state
    """


class TooLargeError(TabulateError):
    """The env has too many inner states."""


class CarryOverError(TabulateError):
    """An episode depends on those before it."""


class FixedSeedError(TabulateError):
    """The env seeds a generator with a number of its own."""


class BadObservationError(TabulateError):
    """An observation lies outside the observation space."""


class BadStepError(TabulateError):
    """The env's own code raised."""


class HiddenStateError(TabulateError):
    """Situations that look alike behave differently."""

    def __init__(self, finding: str) -> None:
        super().__init__(finding)
        #: What is hidden, without advice on how to go on.
        self.finding = finding

    def __str__(self) -> str:
        return (
            f"{self.finding} Put that in the observation, or pass reveal=True (--reveal) for the "
            "env in which such situations are told apart"
        )


class Signal(BaseException):
    """Stops the env's code from within. A bare `except:` there could swallow it, so it is noted."""

    raised: ClassVar[list["Signal"]] = []

    def __init__(self, *details: object) -> None:
        super().__init__(*details)
        self.raised.append(self)


class Unfollowable(Signal):
    """A random draw whose outcomes cannot be listed."""

    def __init__(self, reason: str, kind: type[TabulateError] = TabulateError) -> None:
        super().__init__()
        #: What to raise, once the env's code has been left.
        self.error = kind(reason)
