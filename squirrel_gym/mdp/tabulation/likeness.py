"""Whether situations behave alike, and merging those that do."""

from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Mapping
from functools import lru_cache
from typing import TypeVar

from .runner import Outcome, Outcomes, Rows

Node = TypeVar("Node", bound=Hashable)
Where = Callable[[Outcome], Hashable]


def chances(outcomes: Outcomes, where: Where) -> dict[tuple[Hashable, float], float]:
    """The chance of each place and reward, given `where` each outcome leads."""
    merged: dict[tuple[Hashable, float], float] = defaultdict(float)
    for outcome, chance in outcomes.items():
        merged[where(outcome), _rounded(outcome.reward)] += chance
    return merged


def behaviour(rows: Rows, where: Where) -> tuple[Hashable, ...]:
    """Equal for rows that differ only by rounding."""
    # The offset keeps round chances away from the point where rounding tips over.
    return tuple(
        frozenset((key, int(p * 1e10 + 0.377)) for key, p in chances(row or {}, where).items())
        for row in rows
    )


@lru_cache(maxsize=4096)
def _rounded(reward: float) -> float:
    return float(f"{reward:.12g}")


def refine(
    classes: dict[Node, int],
    sources: Mapping[Node, list[Node]],
    signature: Callable[[Node], Hashable],
) -> None:
    """Split `classes` until the nodes in each share a `signature`, which may read `classes`.

    A node's signature can change only when a node that it leads to is moved, so only the `sources`
    of moved nodes are looked at again.
    """
    sizes, shared = Counter(classes.values()), {}
    unused, doubtful = max(sizes) + 1, dict.fromkeys(classes)
    while doubtful:
        groups: dict[int, dict[Hashable, list[Node]]] = defaultdict(lambda: defaultdict(list))
        for node in doubtful:
            groups[classes[node]][signature(node)].append(node)
        doubtful = {}
        for number, parts in groups.items():
            if sum(map(len, parts.values())) == sizes[number]:
                shared[number] = max(parts, key=lambda key: len(parts[key]))
            for key, nodes in parts.items():
                if key != shared[number]:
                    shared[unused], sizes[unused] = key, len(nodes)
                    sizes[number] -= len(nodes)
                    classes.update(dict.fromkeys(nodes, unused))
                    doubtful.update((each, None) for n in nodes for each in sources.get(n, ()))
                    unused += 1
