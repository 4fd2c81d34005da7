"""Running a plan: whatever the store lacks, and then each sweep's winner again."""

from collections import defaultdict, deque

from ..training.progress import progress_bar
from .execution import Backlog, execute
from .plan import Plan, Setup
from .pools import Pool
from .results import Results, rankings
from .samples import Sample
from .spec import MAX_SEED
from .store import Store

FRESH_SEED_OFFSET = MAX_SEED + 1


def run_plan(plan: Plan, store: Store, pool: Pool, progress: bool | None) -> Results:
    swept = _swept_settings(plan.setups)
    fresh_seeds = [seed + FRESH_SEED_OFFSET for seed in plan.seeds]
    done = ran = 0

    def gather(setups: list[Setup], seeds: list[int]) -> list[Sample]:
        nonlocal done, ran
        backlogs = {}
        for setup in setups:
            finished = store.finished_seeds(setup)
            missing = deque(seed for seed in seeds if seed not in finished)
            backlogs[setup.key] = Backlog(setup, missing, needs_example=not finished)
        done += len(setups) * len(seeds) - sum(len(each.seeds) for each in backlogs.values())
        for arrived in execute(list(backlogs.values()), pool):
            store.add(arrived)
            count = sum(len(outcomes) for _, outcomes in arrived)
            done, ran = done + count, ran + count
            report(done)
        return [Sample(s, store.outcomes(s, seeds), swept[s.agent.label]) for s in setups]

    n_envs = len({setup.env.label for setup in plan.setups})
    n_retests = n_envs * sum(2 if names else 1 for names in swept.values()) * any(swept.values())
    with progress_bar("Runs", (len(plan.setups) + n_retests) * len(plan.seeds), progress) as report:
        samples = gather(plan.setups, plan.seeds)
        ranked = rankings(samples)
        # The best of many settings owes part of its score to luck. Its rivals get the same fresh
        # seeds, so that differences stay paired.
        finalists = [
            sample.setup
            for agents in ranked.values()
            if any(len(group) > 1 for group in agents.values())
            for group in agents.values()
            for sample in group[:2]
        ]
        retests = {sample.setup: sample for sample in gather(finalists, fresh_seeds)}
    examples = {}
    for env, agents in ranked.items():
        best = max((group[0] for group in agents.values()), key=lambda s: s.mean_return)
        examples[env] = best, store.example(best.setup)
    return Results(plan, samples, retests, examples, ran, done - ran)


def _swept_settings(setups: list[Setup]) -> dict[str, tuple[str, ...]]:
    """For each agent, the names of the settings that take more than one value."""
    values: dict[str, dict[str, set[str]]] = {
        setup.agent.label: defaultdict(set) for setup in setups
    }
    for setup in setups:
        for name, value in setup.all_settings.items():
            values[setup.agent.label][name].add(repr(value))
    return {
        agent: tuple(name for name, seen in settings.items() if len(seen) > 1)
        for agent, settings in values.items()
    }
