"""Print how often a study's 95% intervals hold the truth, on simulated returns, as Markdown."""

import itertools

import numpy as np
from scipy.stats import trim_mean

from squirrel_gym.studies import bootstrap, statistics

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


def scores_about(centre, spread):
    return lambda shape: centre + spread * normal(shape)


def short_of_ceiling(mean_gap):
    return lambda shape: 1 - rng.exponential(mean_gap, shape)


def solved(chance, otherwise=0.0, noise=0.0):
    def draw(shape):
        return np.where(rng.random(shape) < chance, 1, otherwise) - noise * abs(normal(shape))

    return draw


def across_envs(envs):
    """Our interval's coverage, and then that of the plain percentile bootstrap."""
    truth = trim_mean(np.concatenate([draw(1_000_000) for draw in envs]), 0.25)
    cells = []
    for n in SEEDS:
        studies = np.stack([draw((STUDIES // 10, n)) for draw in envs], axis=1)
        estimates = [*map(bootstrap.stratified_iqm, studies)]
        plain = [
            statistics.Estimate(each.value, each.interval and bootstrap.percentile_interval(study))
            for each, study in zip(estimates, studies, strict=True)
        ]
        cells.append(f"{coverage(estimates, truth)} / {coverage(plain, truth).split()[0]}")
    return cells


heading("Overall: ours / plain")
for label, envs in {
    "2 envs, normal": [scores_about(0.5, 0.1)] * 2,
    "3 envs, normal, far apart": [scores_about(centre, 0.05) for centre in (0.2, 0.5, 0.8)],
    "3 envs, of which one varies": [solved(1), solved(0), scores_about(0.5, 0.15)],
    "4 envs, skewed below the ceiling": [*map(short_of_ceiling, (0.01, 0.05, 0.1, 0.3))],
    "4 envs, solved by 30 to 90% of seeds": [*map(solved, (0.3, 0.5, 0.7, 0.9))],
    "3 envs, solved by 70%, plus noise": [solved(0.7, noise=0.02)] * 3,
    "8 envs of all these kinds": [
        *map(short_of_ceiling, (0.01, 0.03, 0.2)),
        *(solved(1), solved(0.6, 0.8), solved(0.5), solved(0.2), scores_about(0.8, 0.05)),
    ],
}.items():
    row(label, across_envs(envs))
