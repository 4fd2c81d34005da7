"""How episodes begin, and whether that depends on the episodes before."""

from collections import defaultdict
from collections.abc import Hashable

from .errors import TabulateError
from .findings import carried_over
from .runner import Outcome, Outcomes, Runner
from .script import Script
from .snapshot import Snapshot

_LONGEST_CHAIN, _MOST_KINDS, _MOST_STARTS, _RESETS_TRIED = 8, 150, 20_000, 100


class Starts:
    def __init__(self, runner: Runner) -> None:
        self._runner, self._rounds = runner, 0
        self._kinds: dict[tuple[tuple[Outcome, float], ...], Outcomes] = {}

    @property
    def kinds(self) -> list[Outcomes]:
        """The outcomes of a reset, for each trace that earlier episodes can leave."""
        return list(self._kinds.values())

    def find_more(self) -> bool:
        """Reset from a sample of the states known so far, and say if any began in a new way."""
        runner, known = self._runner, len(self._kinds)
        waiting: list[tuple[Snapshot, int]] = [(each, 0) for each in _varied(runner.snapshots)]
        waiting.append((runner.fresh, 0))
        while waiting:
            before, resets = waiting.pop()
            if (kind := self._glimpse(before)) not in self._kinds:
                if kind != self._glimpse(before):
                    raise TabulateError(
                        "with the same draws, reset gives different results, so it uses the time "
                        "or a source of chance that cannot be followed. Draw from self.np_random"
                    )
                is_endless = max(resets, self._rounds) > _LONGEST_CHAIN
                is_endless |= len(self._kinds) > _MOST_KINDS
                if is_endless or (known and sum(map(len, self._kinds.values())) > _MOST_STARTS):
                    raise carried_over(runner, [each[0][0].inner for each in self._kinds][-20:])
                self._kinds[kind] = runner.starts(before)
                waiting.append((runner.snapshots[kind[0][0].inner], resets + 1))
        self._rounds += 1
        return len(self._kinds) > known

    def _glimpse(self, before: Snapshot) -> tuple[tuple[Outcome, float], ...]:
        scripts = Script((), 0), Script((), 1)
        return tuple((self._runner.reset(before, script), script.chance) for script in scripts)


def _varied(snapshots: list[Snapshot]) -> list[Snapshot]:
    """Some in which each variable has each of its values or, if it has many, a spread of them."""
    by_variable: dict[int, dict[Hashable, Snapshot]] = defaultdict(dict)
    for snapshot in snapshots:
        for variable, part in enumerate(snapshot.key):
            by_variable[variable].setdefault(part, snapshot)
    spreads = (
        [*each.values()][:: -1 - len(each) // _RESETS_TRIED] for each in by_variable.values()
    )
    return list({id(snapshot): snapshot for each in spreads for snapshot in each}.values())
