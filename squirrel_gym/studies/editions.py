"""Deciding which stored runs still hold.

A setup's key cannot show all that its runs depend on. So the store has *editions* of a key, each
with the runs of one state of affairs. An edition is continued only if the files that it read are
unchanged, and one of its seeds comes out the same when it is run again.
"""

import uuid
from collections import deque

from ..training.runs import versions
from .caller import Caller
from .execution import Backlog, Dispatcher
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
    doubtful: dict[str, list[str]] = {}
    replays = []
    seconds_here = 0.0

    def choose(setup: Setup, replayed: Outcome) -> None:
        for edition in reversed(doubtful[setup.key] if not replayed.failed else []):
            if any(map(replayed.repeats, store.outcomes(edition, [replayed.seed]))):
                chosen[setup.key] = edition

    for key, setup in {setup.key: setup for setup in setups}.items():
        chosen[key] = f"{key}-{uuid.uuid4().hex[:8]}"
        doubtful[key] = editions = [
            edition
            for edition in store.editions(key)
            if all(caller.file_digest(path) == known for path, known in store.reads(edition))
        ]
        if not editions:
            continue
        seeds, facts = store.finished_seeds(editions[0]), store.setup_facts(editions[0])
        same_software = (facts["versions"], facts["build"]) == (versions(), build())
        if not seeds or (setup.is_all_ours and same_software):
            chosen[key] = editions[0]
            continue
        (stored,) = store.outcomes(editions[0], [min(seeds)])
        seconds_here += stored.facts["seconds"]
        if seconds_here <= _MOST_SECONDS_HERE:
            choose(setup, caller.repeat(setup, min(seeds)))
        else:
            replays.append(Backlog(setup, deque([min(seeds)]), needs_example=False))
    for arrived in dispatcher.execute(replays):
        for setup, answer in arrived:
            choose(setup, *answer.outcomes)
    return chosen
