"""The runs that a plot of curves compares, and the labels that tell them apart."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from ..mdp.making import EnvLike
from ..studies.records import argument_label
from ..studies.results import Results
from ..studies.samples import Sample
from ..training.runs import Run
from .figures import COLOURS, NothingToPlot
from .sources import chosen_env
from .wording import by_env

Seeds = Run | Sequence[Run]
Runs = Results | Run | Sequence[Seeds] | Mapping[Any, Seeds]


class Group(NamedTuple):
    """The runs of one line: a user's, or those of a study's setup."""

    label: str
    runs: Sequence[Run] = ()
    sample: Sample | None = None

    @property
    def settings(self) -> dict[str, Any]:
        return self.sample.setup.all_settings if self.sample else self.runs[0].settings


class Comparison(NamedTuple):
    groups: list[Group]
    env_name: str
    #: Says what was left out, if anything was.
    note: str | None = None

    @property
    def runs(self) -> list[Run]:
        """Empty for a study, which keeps only a summary of each run."""
        return [run for group in self.groups for run in group.runs]

    @property
    def in_steps(self) -> bool:
        """Whether curves go by steps, as they do if any budget was in steps."""
        budgets = (sample.setup.budget.total_steps for sample in self.samples)
        return any(budgets) or any(run.total_steps for run in self.runs)

    @property
    def unit(self) -> str:
        return "step" if self.in_steps else "episode"

    @property
    def samples(self) -> list[Sample]:
        return [group.sample for group in self.groups if group.sample]


def compared(source: Runs, env: EnvLike | None) -> Comparison:
    if isinstance(source, Results):
        return _best_setups(source, chosen_env(source, env))
    if isinstance(source, Mapping):
        groups = [Group(str(label), _seeds(each)) for label, each in source.items()]
    else:
        seeds = [*map(_seeds, source if isinstance(source, list | tuple) else [source])]
        groups = [*map(Group, _labels(seeds), seeds)]
    if not groups:
        raise NothingToPlot("there are no runs to draw")
    names = list({run.env_name: None for run in Comparison(groups, "").runs})
    return Comparison(groups, " and ".join(names) if len(names) <= 2 else f"{len(names)} envs")


def _best_setups(results: Results, env: str) -> Comparison:
    """As many of the env's best setups as there are colours, in the study's order."""
    best = [sample for sample in by_env(results)[env] if sample.finished]
    if not best:
        raise NothingToPlot("no run finished")
    shown = set(best[: len(COLOURS)])
    groups = [Group(each.name, sample=each) for each in results.samples if each in shown]
    note = f"The best {len(shown)} of {len(best)}" if len(best) > len(shown) else None
    return Comparison(groups, env, note)


def _seeds(given: Any) -> list[Run]:
    runs = list(given) if isinstance(given, list | tuple) and given else [given]
    for run in runs:
        if not isinstance(run, Run):
            raise TypeError(
                "a curve needs a run from sg.train, a list or dict of runs, or a study's results, "
                f"not {run!r:.60}"
            )
    return runs


def _labels(groups: list[list[Run]]) -> list[str]:
    """Each group's agent, and what differs among the groups. The seed is the last resort."""
    firsts = [runs[0] for runs in groups]
    arguments = {(run.env_name, name): None for run in firsts for name in run.env_args}
    facts = [
        _facts(run, [name for env, name in arguments if env == run.env_name]) for run in firsts
    ]

    def label(run: Run, own: dict[str, str], with_seed: bool) -> str:
        details = [
            text
            for name, text in own.items()
            if any(other.get(name, text) != text for other in facts)
        ]
        details += [f"seed {run.seed}"] * with_seed
        return f"{run.agent} ({', '.join(details)})" if details else run.agent

    labels = [label(run, own, False) for run, own in zip(firsts, facts, strict=True)]
    labels = [
        label(run, own, labels.count(text) > 1)
        for run, own, text in zip(firsts, facts, labels, strict=True)
    ]
    return [f"{text} #{n}" if labels.count(text) > 1 else text for n, text in enumerate(labels, 1)]


def _facts(run: Run, arguments: list[str]) -> dict[str, str]:
    """All that may set a run apart, in words. Settings are compared only within one agent."""
    given = {name: run.env_args.get(name, "default") for name in arguments}
    return {
        "env": run.env_name,
        **{f"{run.agent} {name}": f"{name}={value}" for name, value in run.settings.items()},
        **{f"{run.env_name} {name}": _argument(name, arg) for name, arg in given.items()},
        f"{run.env_name} limit": f"step limit {run.step_limit:,}",
        "budget": f"{run.steps:,} steps" if run.total_steps else f"{run.episodes:,} episodes",
    }


def _argument(name: str, value: Any) -> str:
    label = argument_label(name, value)
    return f"{name}={value if label == '...' else label!s:.30}"
