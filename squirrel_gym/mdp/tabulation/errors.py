"""Why an env has no table."""


class TabulateError(ValueError):
    """The env's table cannot be worked out."""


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
