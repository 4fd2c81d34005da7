"""Print how often a study's 95% intervals hold the truth, on simulated returns, as Markdown."""

import itertools

import numpy as np

from squirrel_gym.studies import statistics

SEEDS, STUDIES = (3, 5, 10, 30), 20_000
LOW, HIGH = -30.0, 210.0
rng = np.random.default_rng(0)


def normal(shape):
    return rng.normal(size=shape)


def two_valued(chance, noise=0.0):
    def draw(shape):
        return np.where(rng.random(shape) < chance, HIGH, LOW) + noise * normal(shape)

    return draw


def paired(first, second, tests=1):
    returns = dict(enumerate(first)), dict(enumerate(second))
    return statistics.paired_difference("", ("", ""), *returns, tests)


def coverage(estimates, truth):
    """Among the studies that get an interval; in brackets, the share that get none."""
    intervals = [each.interval for each in estimates if each.interval]
    held = np.mean([low <= truth <= high for low, high in intervals])
    none = 1 - len(intervals) / len(estimates)
    return f"{held:.1%}" + (f" ({none:.0%})" if none >= 0.005 else "")


def of_one_agent(estimate, draw, truth):
    return [coverage([*map(estimate, draw((STUDIES, n)))], truth) for n in SEEDS]


def of_two_agents(first, second, truth):
    return [
        coverage([*map(paired, first((STUDIES, n)), second((STUDIES, n)))], truth) for n in SEEDS
    ]


def false_verdicts(draw, agents):
    """How often any pair of equally good agents is said to differ clearly."""
    pairs = list(itertools.combinations(range(agents), 2))
    cells = []
    for n in SEEDS:
        studies = draw((STUDIES // 4, agents, n))
        wrong = [any(paired(s[a], s[b], len(pairs)).clear for a, b in pairs) for s in studies]
        cells.append(f"{np.mean(wrong):.1%}")
    return cells


def heading(title):
    print(f"\n| {title} | {' | '.join(f'{n} seeds' for n in SEEDS)} |")
    print(f"|{'---|' * (len(SEEDS) + 1)}")


def row(label, cells):
    print(f"| {label} | {' | '.join(cells)} |", flush=True)


CHANCES = (0.5, 0.65, 0.8, 0.9, 0.95)  # those below a half mirror these

heading("Mean")
row("Normal", of_one_agent(statistics.mean, normal, 0))
for chance, noise in [*((chance, 0) for chance in CHANCES), (0.9, 5)]:
    truth = LOW + chance * (HIGH - LOW)
    label = f"Two values, {chance:.0%} high" + ", plus noise" * bool(noise)
    row(label, of_one_agent(statistics.mean, two_valued(chance, noise), truth))

heading("Interquartile mean")
row("Normal", of_one_agent(statistics.interquartile_mean, normal, 0))
for chance in CHANCES[:-1]:
    truth = LOW + min(2 * chance - 0.5, 1) * (HIGH - LOW)
    cells = of_one_agent(statistics.interquartile_mean, two_valued(chance), truth)
    row(f"Two values, {chance:.0%} high", cells)

heading("Paired difference")
row("Normal", of_two_agents(normal, normal, 0))
for first, second in [(0.5, 0.5), (0.8, 0.5), (1, 0.8)]:
    cells = of_two_agents(two_valued(first), two_valued(second), (first - second) * (HIGH - LOW))
    row(f"Two values, {first:.0%} against {second:.0%} high", cells)

heading("Any false verdict among equal agents")
for agents in (2, 5):
    row(f"{agents} agents, normal", false_verdicts(normal, agents))
    row(f"{agents} agents, two values, 50% high", false_verdicts(two_valued(0.5), agents))
