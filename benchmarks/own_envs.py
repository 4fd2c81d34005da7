"""Time the tabulating of envs, training on the result, and making a large TableEnv."""

import resource
import runpy
import sys
import time
import warnings
from pathlib import Path

import gymnasium as gym
import numpy as np
from scipy import sparse
from timing import seconds_per_unit

import squirrel_gym as sg

ENVS = runpy.run_path(str(Path(__file__).resolve().parents[1] / "tests/own_envs.py"))


def ring(n_states, n_actions=4, n_outcomes=3):
    """Each action leads to three of the states nearby."""
    pairs = np.arange(n_states * n_actions, dtype=np.int32)
    hops = np.arange(n_outcomes, dtype=np.int32)
    targets = ((pairs // n_actions + pairs % n_actions)[:, None] + hops) % n_states
    offsets = np.arange(0, targets.size + 1, n_outcomes, dtype=np.int32)
    T = sparse.csr_array((np.full(targets.size, 1 / n_outcomes), targets.ravel(), offsets))
    return T, np.random.default_rng(0).random((n_states, n_actions))


def main():
    warnings.simplefilter("ignore")
    print("| Work | Result |\n|---|---|")
    arrays, started = ring(1_000_000), time.perf_counter()
    sg.TableEnv.from_arrays(*arrays)
    seconds, peak = (
        time.perf_counter() - started,
        resource.getrusage(resource.RUSAGE_SELF).ru_maxrss,
    )
    megabytes = peak / (1e6 if sys.platform == "darwin" else 1e3)
    print(f"| `from_arrays`, a million states | {seconds:.2g} s, {megabytes:.0f} MB in all |")

    cases = {
        "FrozenLake": gym.make("FrozenLake-v1"),
        "CliffWalking": gym.make("CliffWalking-v1"),
        "rainy Taxi": gym.make("Taxi-v4", is_rainy=True),
        "fickle Taxi": gym.make("Taxi-v4", fickle_passenger=True),
        "`Chase`": ENVS["Chase"](),
        "`Orchard`": ENVS["Orchard"](),
    }
    for name, env in cases.items():
        seconds = seconds_per_unit(lambda env=env: bool(sg.tabulate(env, reveal=True)), 3)
        print(f"| `tabulate`, {name} | {seconds:.2g} s |")

    def cost(env):
        return seconds_per_unit(lambda: sg.train("q-learning", env).steps, 3)

    stepped, compiled = cost(cases["`Orchard`"]), cost(sg.tabulate(cases["`Orchard`"], reveal=True))
    times = f"{stepped * 1e6:.3g} µs stepped, {compiled * 1e9:.3g} ns tabulated"
    print(f"| A step of training on `Orchard` | {times}: {stepped / compiled:.0f} times as fast |")


if __name__ == "__main__":
    main()
