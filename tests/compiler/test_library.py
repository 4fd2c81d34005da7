"""The stand-ins against NumPy itself, at sizes that generated agents do not reach."""

import gc
import heapq
import sys
import weakref

import numpy as np
from grammar import exactly
from support import Plain

import squirrel_gym as sg
from squirrel_gym.mdp.making import as_problem
from squirrel_gym.training.live_run import LiveRun


@sg.compiled
class Sizes(Plain):
    def __init__(self, *sizes):
        super().__init__(*sizes)
        self.values, self.found, self.heap = self.rng.normal(size=(3, 400)), [], []

    def start_episode(self, episode, episodes):
        count = episode + 1
        row, block = self.values[0, :count], self.values[:, :count].copy()
        self.found.append((row.sum(), row[::2].mean(), block.sum(), row.argmin()))
        self.found.append((block.sum(axis=1), block.max(axis=0), block - row * block[:, :1]))
        # Near 2**31, a quarter of the draws are rejected and made again.
        self.found.append((self.rng.integers(-5, 3 * 2**29), self.rng.integers(count, size=2)))
        self.found.append(self.rng.choice(row, p=np.abs(row) / np.abs(row).sum()))
        heapq.heappush(self.heap, (self.rng.integers(9), self.rng.uniform(1, 3), episode))
        if episode % 3 == 2:
            self.found.append(heapq.heappop(self.heap))


def trained(engine, episodes=300):
    live = LiveRun(Sizes, as_problem("FrozenLake-v1"), episodes, 0, engine, {})
    live.run_until(episodes)
    return live.agent


def test_sums_draws_and_heaps_of_every_size():
    assert exactly(trained("compiled")) == exactly(trained("stepwise"))


def test_a_kernel_keeps_no_references():
    agent, stepped = trained("compiled", 5), trained("stepwise", 5)
    for name in ("found", "heap", "rng", "q"):
        assert sys.getrefcount(getattr(agent, name)) == sys.getrefcount(getattr(stepped, name))
    arrays = [weakref.ref(each) for each in (agent.values, *agent.found[1])]
    del agent
    gc.collect()
    assert [array() for array in arrays] == [None] * 4
