"""Print a stored leaderboard as the manual's Markdown tables.

squirrel-gym leaderboard --seeds 20 --out results/leaderboard
python benchmarks/baselines.py results/leaderboard
"""

import sys

import squirrel_gym as sg
from squirrel_gym.numerals import number
from squirrel_gym.studies.overall import ranking_table


def print_table(headings, *rows):
    print(f"| {' | '.join(headings)} |\n|{'---|' * len(headings)}")
    print("".join(f"| {' | '.join(row)} |\n" for row in rows))


def by_agent(name):
    cells = {(row["agent"], row["env"]): number(row[name]) for row in results.summary}
    agents = [row["agent"] for row in results.overall]
    return [[agent, *(cells[agent, env] for env in results.scales)] for agent in agents]


if len(sys.argv) != 2:
    sys.exit(__doc__)
results = sg.load(sys.argv[1])
ceilings = ["*Ceiling*", *(number(scale.ceiling) for scale in results.scales.values())]
print_table(*ranking_table(results.overall))
print_table(["Return", *results.scales], ceilings, *by_agent("mean_return"))
print_table(["Regret", *results.scales], *by_agent("regret"))
