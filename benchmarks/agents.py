"""Time agents that are written in ordinary Python, compiled and stepwise, on FrozenLake."""

import re
import statistics
import sys
import warnings
from pathlib import Path

from timing import seconds_per_unit

import squirrel_gym as sg

SAMPLES = Path(__file__).resolve().parents[1] / "tests/samples"
EPISODES = 1000


def seconds_per_step(agent, engine):
    def work():
        return sg.train(agent, "FrozenLake-v1", episodes=EPISODES, engine=engine).steps

    return seconds_per_unit(work, repeats=3)


def main(names):
    warnings.simplefilter("ignore")
    print("| Agent | Stepwise | Compiled | Times faster |\n|---|---|---|---|")
    ratios = []
    for path in [SAMPLES / f"{name}.py" for name in names] or sorted(SAMPLES.glob("*.py")):
        agent = f"{path}:{re.search(r'compiled.class (.+?)[(:]', path.read_text(), re.DOTALL)[1]}"
        slow, fast = (seconds_per_step(agent, engine) for engine in ("stepwise", "compiled"))
        ratios.append(slow / fast)
        print(f"| `{path.stem}` | {slow * 1e6:.3g} µs | {fast * 1e6:.3g} µs | {slow / fast:.0f} |")
    print(f"Median: {statistics.median(ratios):.0f} times")


if __name__ == "__main__":
    main(sys.argv[1:])
