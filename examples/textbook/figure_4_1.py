"""Sutton and Barto's figure 4.1: the random policy's values, sweep by sweep, on a 4x4 grid."""

import matplotlib.pyplot as plt
import numpy as np

import squirrel_gym as sg

MOVES = (0, 1), (0, -1), (-1, 0), (1, 0)


def outcome(state, move, chance):
    row, col = np.clip(np.add(divmod(state, 4), move), 0, 3)
    return chance, 4 * row + col, -1, False


ends = {0: {}, 15: {}}
P = ends | {s: [[outcome(s, move, 1)] for move in MOVES] for s in range(1, 15)}
grid = sg.TableEnv(P, start=dict.fromkeys(range(1, 15), 1 / 14))
# With moving at random as its only action, value iteration is the book's policy evaluation.
walk = ends | {s: [[outcome(s, move, 0.25) for move in MOVES]] for s in range(1, 15)}
sweeps = [solution.values for solution in sg.value_iteration(walk, gamma=1)]
shown = {f"k = {k}": sweeps[k - 1] for k in (1, 2, 3, 10)}
shown["k = ∞"] = sg.policy_values(np.full((16, 4), 0.25), grid, gamma=1)

figure, panels = plt.subplots(2, 5, figsize=(16, 7), layout="constrained")
for (title, values), (above, below) in zip(shown.items(), panels.T, strict=True):
    above.matshow(values.reshape(4, 4), cmap="Blues_r", vmin=-45, vmax=0)
    for (row, col), value in np.ndenumerate(values.reshape(4, 4)):
        above.text(col, row, f"{value + 0:.1f}", ha="center", va="center")
    above.set(title=title, xticks=[], yticks=[])
    q = np.array([[values[outcome(s, move, 1)[1]] for move in MOVES] for s in range(16)])
    best = np.isclose(q, q.max(axis=1, keepdims=True))
    sg.plots.policy_map(best / best.sum(axis=1)[:, None], grid, below, shape=(4, 4), gamma=1)
    below.set_title("greedy policy")
figure.savefig("figure_4_1.png")
print(shown["k = ∞"].reshape(4, 4).round(6))
