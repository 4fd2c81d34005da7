"""How episodes begin, and whether that depends on the episodes before."""

from collections import defaultdict
from collections.abc import Hashable, Iterable

from .errors import TabulateError
from .findings import carried_over
from .runner import Outcome, Outcomes, Runner
from .script import Script
from .snapshot import Snapshot

#: How a few resets went, each with its chance.
_Glimpse = tuple[tuple[Outcome, float], ...]
_LONGEST_CHAIN, _MOST_KINDS, _MOST_STARTS, _RESETS_TRIED = 8, 150, 20_000, 100


class Starts:
    def __init__(self, runner: Runner) -> None:
        self._runner, self._rounds = runner, 0
        self._kinds: dict[_Glimpse, Outcomes] = {}

    @property
    def kinds(self) -> list[Outcomes]:
        """The outcomes of a reset, for each trace that earlier episodes can leave."""
        return list(self._kinds.values())

    def find_more(self) -> bool:
        """Reset from a sample of the states known so far, and say if any began in a new way."""
        new = self._new_kinds()
        for kind, before in new.items():
            if sum(map(len, self._kinds.values())) > _MOST_STARTS:
                raise self._refusal(new)
            self._kinds[kind] = self._runner.starts(before)
        self._rounds += 1
        return bool(new)

    def _new_kinds(self) -> dict[_Glimpse, Snapshot]:
        runner, new = self._runner, {}
        waiting = [(each, 0) for each in (*_varied(runner.snapshots), runner.fresh)]
        while waiting:
            before, resets = waiting.pop()
            if (kind := self._glimpse(before)) in self._kinds or kind in new:
                continue
            if kind != self._glimpse(before):
                raise TabulateError(
                    "with the same draws, reset gives different results, so it uses the time or a "
                    "source of chance that cannot be followed. Draw from self.np_random"
                )
            new[kind] = before
            is_endless = max(resets, self._rounds) > _LONGEST_CHAIN
            if is_endless or len(self._kinds) + len(new) > _MOST_KINDS:
                raise self._refusal(new)
            waiting.append((runner.snapshots[kind[0][0].inner], resets + 1))
        return new

    def _refusal(self, new: Iterable[_Glimpse]) -> TabulateError:
        return carried_over(self._runner, [kind[0][0].inner for kind in [*self._kinds, *new][-20:]])

    def _glimpse(self, before: Snapshot) -> _Glimpse:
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
