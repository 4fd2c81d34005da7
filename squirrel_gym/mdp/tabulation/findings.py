"""Saying, in terms of the env's own attributes, why it has no table."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Mapping
from itertools import combinations
from typing import Any

from .errors import CarryOverError, HiddenStateError, TooLargeError
from .graph import Situation
from .likeness import Where, behaviour, chances
from .runner import Rows, Runner
from .texts import entries

_Fields = dict[str, tuple[Hashable, Any]]
_MOST_COMPARED, _MOST_SAMPLED, _MOST_NAMED = 40, 300, 3


def hidden_state(
    runner: Runner, alike: Mapping[Situation, Rows], where: Where
) -> HiddenStateError | None:
    """Show the two most similar of these look-alikes that behave differently, if any do."""
    kinds: dict[Hashable, list[Situation]] = defaultdict(list)
    for situation, rows in alike.items():
        kinds[behaviour(rows, where)].append(situation)
    if len(kinds) == 1:
        return None
    groups = [each[:_MOST_COMPARED] for each in list(kinds.values())[:_MOST_NAMED]]
    fields = {each: _fields(runner, each) for group in groups for each in group}
    pairs = ((a, b) for one, other in combinations(groups, 2) for a in one for b in other)
    first, second = min(pairs, key=lambda pair: len(_varying(map(fields.__getitem__, pair))))
    names = list(_varying([fields[first], fields[second]]))

    ignored = " or ".join(sorted(runner.memory.ignored))
    one, other = _differences(runner, names, first, second)
    return HiddenStateError(
        f"the observation of {runner.name} hides {' and '.join(names) or 'part of its state'}. Two "
        f"situations both look like {runner.observations.texts[first.observation]}: one with "
        f"{one}, and one with {other}. "
        f"{_contrast(runner, alike[first], alike[second], where)}"
        + (f" The cause may also be {ignored}, which is ignored." if ignored else "")
    )


def _differences(runner: Runner, names: list[str], *pair: Situation) -> list[str]:
    def texts(situation: Situation) -> dict[str, str]:
        fields = _fields(runner, situation)
        return dict(each for n in names if n in fields for each in entries(n, fields[n][1]))

    first, second = both = list(map(texts, pair))
    shown = [name for name in first | second if first.get(name) != second.get(name)] or list(first)
    return [", ".join(f"{n} = {each.get(n, 'unset')}" for n in shown[:4]) for each in both]


def _contrast(runner: Runner, first: Rows, second: Rows, where: Where) -> str:
    looks = behaviour(first, where), behaviour(second, where)
    action = next(a for a, (one, other) in enumerate(zip(*looks, strict=True)) if one != other)
    name = f"action {runner.actions.element(action)}"
    if not (one := first[action]) or not (other := second[action]):
        return f"Yet {name} is legal in only one."
    a, b = chances(one, where), chances(other, where)
    key = max([*a, *b], key=lambda key: abs(a[key] - b[key]))
    (observation, ends), reward = key  # type: ignore[misc]
    arrival = f"{'end' if ends else 'go on'} in {runner.observations.texts[observation]}"  # type: ignore[has-type]
    return (
        f"Yet the chance that {name} will pay {reward:g} and {arrival} is {a[key]:.4g} in the "
        f"first and {b[key]:.4g} in the second."
    )


def carried_over(runner: Runner, inners: Iterable[int]) -> CarryOverError:
    names = list(_varying([_fields(runner, Situation(inner, 0)) for inner in inners]))
    return CarryOverError(
        f"an episode depends on those before it, as reset carries over "
        f"{' and '.join(names) or 'part of the state'}. Set that afresh in reset or, if it changes "
        f"no outcome, {_ignoring(names)}"
    )


def too_many_states(runner: Runner, found: list[Situation], limit: int) -> TooLargeError:
    # Among situations that look alike, only what the observation leaves out can vary.
    observation, count = Counter(each.observation for each in found).most_common(1)[0]
    crowd = [each for each in found if count < 100 or each.observation == observation]
    sample = crowd[:: len(crowd) // _MOST_SAMPLED + 1]
    counts = _varying([_fields(runner, situation) for situation in sample])
    names = [name for name, n in counts.most_common(_MOST_NAMED) if 5 * n > max(counts.values())]
    size = f"{limit:,} inner states" if len(found) > limit else "400 MB of inner states"
    return TooLargeError(
        f"it has more than the limit of {size}, as ever more values turn up for "
        f"{' and '.join(names)}. For what changes no outcome, {_ignoring(names)}"
    )


def reads_its_clock(runner: Runner) -> TooLargeError:
    names = list(runner.clocks(0))
    return TooLargeError(
        f"{' and '.join(names)} grows with each step and is computed with or printed, so each "
        "state would have to be tried at each time, and those are too many. Only compare it with a "
        f"limit or, if it changes no outcome, {_ignoring(names)}"
    )


def _ignoring(names: list[str]) -> str:
    return f"pass ignore={names!r} ({' '.join(f'--ignore {name}' for name in names)})"


def _fields(runner: Runner, situation: Situation) -> _Fields:
    clocks = {name: (value, value) for name, value in runner.clocks(situation.time).items()}
    return runner.memory.fields(runner.snapshots[situation.inner]) | clocks


def _varying(each: Iterable[_Fields]) -> Counter[str]:
    """The number of values of each field that has several."""
    every = list(each)
    names = dict.fromkeys(name for fields in every for name in fields)
    counts = {name: len({fields.get(name, (None,))[0] for fields in every}) for name in names}
    return Counter({name: count for name, count in counts.items() if count > 1})
