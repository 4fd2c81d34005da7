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
    """A value for each episode. Make one with `Schedule.parse`.

    `pace` is the factor of an `exp` schedule. Otherwise it is the number of episodes from `start`
    to `end` or, if `relative`, their percentage of the run.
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
        """Read a setting called `name`, whose values must stay between `low` and `high`."""
        if isinstance(value, str):
            value = cls._from_text(value, name)
        if not isinstance(value, Schedule):
            number = check_number(name, value, low, high)
            return cls(_CONSTANT, number, number)
        check_number(name, value.start, low, high)
        check_number(name, value.end, low, high)
        return value

    def at(self, episode: int, episodes: int) -> float:
        """The value in `episode`, counted from 0, of a run of `episodes`."""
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
