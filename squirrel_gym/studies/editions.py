"""Deciding which stored runs still hold.

A setup's key cannot show all that its runs depend on. So the store has *editions* of a key, each
with the runs of one state of affairs. The latest edition whose files are unchanged is continued,
if one of its seeds comes out the same when it is run again.
"""

import uuid
from collections import deque

from ..training.runs import versions
from .backlog import Backlog
from .caller import Caller
from .execution import Dispatcher
from .identity import build
from .outcomes import Outcome
from .plan import Setup
from .store import Store

# Workers take about this long to start, and then have to be checked themselves.
_MOST_SECONDS_HERE = 3


def choose_editions(
    setups: list[Setup], store: Store, caller: Caller, dispatcher: Dispatcher
) -> dict[str, str]:
    """For each setup's key, the edition to continue or the name of a new one."""
    chosen: dict[str, str] = {}
    doubtful: dict[Setup, tuple[str, Outcome]] = {}
    for key, setup in {setup.key: setup for setup in setups}.items():
        chosen[key] = _new_edition(key)
        editions = (
            each for each in store.editions(key) if not caller.changed_file(store.reads(each))
        )
        if edition := next(editions, None):
            seeds, facts = sorted(store.finished_seeds(edition)), store.setup_facts(edition)
            same_software = (facts["versions"], facts["build"]) == (versions(), build())
            if not seeds or (setup.is_all_ours and same_software):
                chosen[key] = edition
            else:
                doubtful[setup] = edition, max(store.outcomes(edition, seeds), key=_how_telling)

    def judge(setup: Setup, replayed: Outcome) -> None:
        edition, stored = doubtful[setup]
        chosen[setup.key] = edition if replayed.repeats(stored) else _new_edition(setup.key)

    replays, seconds = [], 0.0
    for setup, (_, stored) in doubtful.items():
        if (seconds := seconds + stored.facts["seconds"]) <= _MOST_SECONDS_HERE:
            judge(setup, caller.repeat(setup, stored.seed))
        else:
            replays.append(Backlog(setup, deque([stored.seed]), needs_example=False))
    for arrived in dispatcher.execute(replays, withdraw=lambda setup, seeds: None):
        for setup, answer in arrived:
            judge(setup, *answer.outcomes)
    return chosen


def _new_edition(key: str) -> str:
    return f"{key}-{uuid.uuid4().hex[:8]}"


def _how_telling(outcome: Outcome) -> tuple[bool, float]:
    """A run that never met a reward comes out the same under almost any update rule."""
    return outcome.has_varied, outcome.facts["mean_return"]
