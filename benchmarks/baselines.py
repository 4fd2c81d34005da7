"""Print every agent's default result on every built-in and toy-text env, as Markdown."""

import squirrel_gym as sg
from squirrel_gym.envs.registration import ENV_IDS
from squirrel_gym.numerals import number

LARGE_LAKE = {"id": "FrozenLake-v1", "label": "FrozenLake-v1, 8x8", "args": {"map_name": "8x8"}}
ENVS = [*ENV_IDS, "FrozenLake-v1", LARGE_LAKE, "CliffWalking-v1", "Taxi-v4"]

agents = sg.available_agents()
summary = sg.compare(agents, ENVS, seeds=20, checkpoints=0).summary
print(f"| Env | Ceiling | {' | '.join(agents)} |\n|{'---|' * (len(agents) + 2)}")
for first in range(0, len(summary), len(agents)):
    row = summary[first : first + len(agents)]
    cells = [row[0]["ceiling"], *(each["mean_return"] for each in row)]
    print(f"| {row[0]['env']} | {' | '.join(map(number, cells))} |")
