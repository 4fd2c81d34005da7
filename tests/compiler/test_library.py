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
from squirrel_gym.plugins.budget import Budget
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
    live = LiveRun(Sizes, as_problem("FrozenLake-v1"), Budget(episodes), 0, engine, {})
    live.run_until(episodes)
    return live.agent


def test_sums_draws_and_heaps_of_every_size():
    assert exactly(trained("compiled")) == exactly(trained("stepwise"))


def test_numpy_rounds_in_its_own_way():
    @sg.compiled
    class Rounds(Plain):
        def __init__(self, *sizes):
            super().__init__(*sizes)
            self.counts, self.found = np.arange(1, 30_001), np.zeros((30_000, 15))

        def start_episode(self, episode, episodes):
            for index in range(episode * 100, episode * 100 + 100):
                n, x, row = self.counts[index], index / 1000 + 0.01, self.found[index]
                row[0], row[1], row[2], row[3] = n**0.8, n**0.5, n**-1.0, 0.999**n
                row[4], row[5], row[6], row[7] = np.exp(x), np.log(n), np.log2(n), np.tanh(x)
                row[8], row[9], row[10] = np.log10(x), np.log1p(x), np.sin(x) * np.cos(x)
                row[11:13], row[13:] = np.exp(-row[5:7]), np.log(row[:2])

    def found(engine):
        live = LiveRun(Rounds, as_problem("FrozenLake-v1"), Budget(300), 0, engine, {})
        live.run_until(300)
        return live.agent.found

    np.testing.assert_array_equal(found("compiled"), found("stepwise"))


def test_a_kernel_keeps_no_references():
    agent, stepped = trained("compiled", 5), trained("stepwise", 5)
    for name in ("found", "heap", "rng", "q"):
        assert sys.getrefcount(getattr(agent, name)) == sys.getrefcount(getattr(stepped, name))
    arrays = [weakref.ref(each) for each in (agent.values, *agent.found[1])]
    del agent
    gc.collect()
    assert [array() for array in arrays] == [None] * 4
