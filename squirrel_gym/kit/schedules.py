"""Settings that change from episode to episode."""

import math
from dataclasses import dataclass

from ..validation import check_names, check_number

_KINDS = ("constant", "linear", "geometric", "exp")
_CONSTANT, _LINEAR, _GEOMETRIC, _EXP = range(len(_KINDS))
_FORMS = (
    "a number, linear:START,END,EPISODES, geometric:START,END,EPISODES or exp:START,FLOOR,FACTOR"
)


@dataclass(frozen=True)
class Schedule:
    """A setting, such as epsilon, that changes from episode to episode. Make one with `parse`.

    The built-in agents take its text as it is, as in `epsilon="linear:1,0.1,80%"`:

        0.1                           constant
        linear:START,END,EPISODES     a straight line to END, where it stays
        geometric:START,END,EPISODES  the same factor each episode, until it is at END
        exp:START,FLOOR,FACTOR        multiplied by FACTOR each episode, down to FLOOR

    EPISODES is a number, or a share of the run such as `80%`.

    Attributes:
        kind: Which of those four forms it has, counted from 0.
        start: The value in the first episode.
        end: The value at which it stays in the end.
        pace: FACTOR for `exp`, and otherwise EPISODES.
        relative: Whether `pace` is a percentage of the run.

    Example:
        >>> epsilon = sg.Schedule.parse("linear:1,0,50%")
        >>> [epsilon.at(episode, 100) for episode in (0, 25, 50, 99)]
        [1.0, 0.5, 0.0, 0.0]
    """

    kind: int
    start: float
    end: float
    pace: float = 1.0
    relative: bool = False

    @classmethod
    def parse(
        cls, value: "ScheduleLike", name: str = "a schedule", low: float = 0, high: float = math.inf
    ) -> "Schedule":
        """Read a setting as a schedule, and check its range.

        Args:
            value: A number, text in one of the forms that `Schedule` lists, or a Schedule.
            name: What an error calls the setting.
            low: The least value that it may take.
            high: The greatest.

        Returns:
            The schedule.

        Raises:
            ValueError: If the text has none of those forms, or a value is out of range.
        """
        if isinstance(value, str):
            value = cls._from_text(value, name)
        if not isinstance(value, Schedule):
            number = check_number(name, value, low, high)
            return cls(_CONSTANT, number, number)
        check_number(name, value.start, low, high)
        check_number(name, value.end, low, high)
        return value

    def at(self, episode: int, episodes: int) -> float:
        """Look up the value for an episode.

        Args:
            episode: The episode, counted from 0.
            episodes: How many the run has, which matters only for a share such as `80%`.

        Returns:
            The value.
        """
        if self.kind == _CONSTANT:
            return self.start
        if self.kind == _EXP:
            value = self.start * math.pow(self.pace, float(episode))
            return value if value > self.end else self.end
        span = self.pace * episodes / 100 if self.relative else self.pace
        if episode >= span:
            return self.end
        if self.kind == _LINEAR:
            return self.start + (self.end - self.start) * (episode / span)
        return self.start * math.pow(self.end / self.start, episode / span)

    def __str__(self) -> str:
        start, end, pace = (repr(x).removesuffix(".0") for x in (self.start, self.end, self.pace))
        if self.kind == _CONSTANT:
            return start
        return f"{_KINDS[self.kind]}:{start},{end},{pace}{'%' * self.relative}"

    @classmethod
    def _from_text(cls, text: str, name: str) -> "Schedule | float":
        word, colon, numbers = text.strip().lower().partition(":")
        relative = numbers.endswith("%")
        try:
            if not colon:
                return float(word)
            start, end, pace = map(float, numbers.removesuffix("%").split(","))
        except ValueError:
            raise ValueError(f"{name} must be {_FORMS}, not {text!r}") from None
        check_names(f"kind of schedule for {name}:", [word.strip()], _KINDS[1:])
        kind = _KINDS.index(word.strip())
        if kind == _EXP and (relative or not 0 < pace <= 1 or end > start):
            raise ValueError(f"{name}: {text!r} needs FLOOR <= START and 0 < FACTOR <= 1")
        if kind != _EXP and not 0 < pace < math.inf:
            raise ValueError(f"{name}: {text!r} needs a positive number of episodes")
        if kind == _GEOMETRIC and min(start, end) <= 0:
            raise ValueError(f"{name}: {text!r} needs START and END above 0")
        return cls(kind, start, end, pace, relative)


ScheduleLike = float | str | Schedule
