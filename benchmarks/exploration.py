"""How near the agents with a model come to the ceiling, on our envs and on generated MDPs.

python benchmarks/exploration.py [AGENT ...]
"""

import sys
import warnings

import gymnasium as gym
import numpy as np

import squirrel_gym as sg

SEEDS, ACTIONS, SCALES = range(20), 4, (0.01, 1, 100)
ENVS = {
    "RiverSwim": ("squirrel/RiverSwim-v0", 500),
    "DeepSea, size 20": (gym.make("squirrel/DeepSea-v0", size=20), 500),
    "FrozenLake-v1": ("FrozenLake-v1", 500),
    "SquirrelMaze-stoch-v0": ("SquirrelMaze-stoch-v0", 500),
    "SquirrelMaze-8x8-v0": ("SquirrelMaze-8x8-v0", 500),
    "SquirrelMaze-classic-stoch-v0": ("SquirrelMaze-classic-stoch-v0", 1000),
}


def moves(rng, size, count):
    return zip(rng.dirichlet(np.ones(count)), rng.choice(size, count, False).tolist(), strict=True)


def sparse(rng):
    """Random moves, of which a few pay."""
    size = rng.integers(10, 40)
    for _ in range(size):
        rewards = rng.random(ACTIONS) * (rng.random(ACTIONS) < 0.15)
        yield [[(p, to, reward, False) for p, to in moves(rng, size, 3)] for reward in rewards]


def coins(rng):
    """Random moves, each of which pays 1 with a chance of its own."""
    size = rng.integers(5, 15)
    for _ in range(size):
        tosses = [((luck, 1), (1 - luck, 0)) for luck in rng.beta(1, 3, ACTIONS)]
        yield [
            [(p * q, to, reward, False) for p, to in moves(rng, size, 2) for q, reward in toss]
            for toss in tosses
        ]


def lure(rng):
    """One action leads on towards the prize. The others go back to the start, and a trifle."""
    last, trifle = int(rng.integers(4, 11)), 10 ** rng.uniform(-4, -1.5)
    for state in range(last + 1):
        p, prize = rng.uniform(0.4, 0.9), float(state == last)
        row = [[(1, 0, trifle * (state == 0), False)]] * ACTIONS
        onward = [(p, min(state + 1, last), prize, False), (1 - p, state, prize, False)]
        row[rng.integers(ACTIONS)] = onward
        yield row


def costs(rng):
    """Random moves that all cost, and one exit."""
    size = int(rng.integers(10, 40))
    for _ in range(size):
        prices = rng.uniform(0.1, 1, ACTIONS)
        yield [[(p, to, -c, to == size - 1) for p, to in moves(rng, size, 2)] for c in prices]


def on_our_env(agent, env, episodes):
    runs = [sg.train(agent, env, episodes=episodes, seed=seed) for seed in SEEDS]
    scores = [sg.evaluate(run.policy, env) for run in runs]
    share = np.mean([score.mean_return / score.ceiling for score in scores])
    return f"{share:.1%}; {np.mean([run.regret[-1] for run in runs]):,.0f}"


def on_generated(agent, family, scale):
    """The mean and the worst score, where a random policy has 0 and the ceiling 1."""
    shares = []
    for seed in SEEDS:
        rows = family(np.random.default_rng(seed))
        P = [[[(p, s, r * scale, t) for p, s, r, t in each] for each in row] for row in rows]
        env = sg.TableEnv(P, step_limit=30)
        score = sg.evaluate(sg.train(agent, env, episodes=500, seed=seed).policy, env)
        floor = sg.evaluate(np.full((len(P), ACTIONS), 1 / ACTIONS), env).mean_return
        shares.append((score.mean_return - floor) / (score.ceiling - floor))
    return f"{np.mean(shares):.3f} ({min(shares):.3f})"


def show(*cells):
    print(f"| {' | '.join(map(str, cells))} |", flush=True)


def main(agents):
    warnings.simplefilter("ignore")
    for name, (env, episodes) in ENVS.items():
        show(name, episodes, *(on_our_env(agent, env, episodes) for agent in agents))
    for family in sparse, coins, lure, costs:
        for scale in SCALES:
            show(family.__name__, scale, *(on_generated(agent, family, scale) for agent in agents))


if __name__ == "__main__":
    main(sys.argv[1:] or ["model-based", "psrl", "ucbvi"])
