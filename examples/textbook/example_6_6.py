"""Sutton and Barto's example 6.6: Q-learning walks along the cliff, and SARSA keeps away."""

import warnings

import matplotlib.pyplot as plt
import numpy as np

import squirrel_gym as sg

# With so large a step size, SARSA's greedy policy does loop for some seeds.
warnings.filterwarnings("ignore", "the learned policy loops", sg.TrainingWarning)
book = {"episodes": 500, "alpha": 0.5, "gamma": 1.0, "epsilon": 0.1}
runs = {
    agent: [sg.train(agent, "CliffWalking-v1", seed=seed, **book) for seed in range(50)]
    for agent in ("sarsa", "q-learning")
}

figure, panels = plt.subplots(3, figsize=(8, 10), height_ratios=[2, 1, 1], layout="constrained")
sg.plots.training_returns(runs, ax=panels[0], window=10)
panels[0].set_ylim(-100, -10)
for (agent, seeds), panel in zip(runs.items(), panels[1:], strict=True):
    sg.plots.policy_map(seeds[0], ax=panel)
    exploring = np.mean([run.returns[-100:] for run in seeds])
    greedy = np.median([sg.evaluate(run).mean_return for run in seeds])
    print(f"{agent}: {exploring:.0f} while exploring, {greedy:.0f} when greedy")
figure.savefig("example_6_6.png")
