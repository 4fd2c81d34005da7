"""What a failed check raises."""


class CheckError(AssertionError):
    """`failures` says, for each broken promise, what to fix."""

    def __init__(self, subject: str, failures: dict[str, str]) -> None:
        super().__init__(subject, failures)
        self.failures = failures

    def __str__(self) -> str:
        lines = (f"\n- {promise}: {advice}" for promise, advice in self.failures.items())
        return f"{self.args[0]} breaks {len(self.failures)} of its promises:{''.join(lines)}"
