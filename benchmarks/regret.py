"""The regret and speed of `ucbvi` beside those of rlberry's UCBVI, on the same tables.

python benchmarks/regret.py --install-peer    once, into .venv-rlberry
python benchmarks/regret.py [SEEDS]           20 by default
"""

import json
import logging
import os
import subprocess
import sys
import time
import venv
from functools import partial
from pathlib import Path

import numpy as np

# rlberry pins an old Gymnasium, so it cannot share an environment with us or the other peers.
PEER = Path(os.environ.get("RLBERRY_VENV", Path(__file__).resolve().parents[1] / ".venv-rlberry"))
PEER_PYTHON = PEER / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
ENVS = "squirrel/RiverSwim-v0", "FrozenLake-v1"
EPISODES = 500
BONUS_SCALES = 1.0, 0.1, 0.01


def measure(train, seeds):
    """The mean regret and the steps a second. `train` gives one seed's regret and steps."""
    started = time.perf_counter()
    regrets, steps = zip(*map(train, range(seeds)), strict=True)
    return float(np.mean(regrets)), float(sum(steps) / (time.perf_counter() - started))


def ours(env_id, seeds):
    import squirrel_gym as sg

    def train(seed):
        run = sg.train("ucbvi", env_id, episodes=EPISODES, seed=seed, engine="compiled")
        return run.regret[-1], run.steps

    train(0)  # compiles
    return measure(train, seeds)


def describe(env_id):
    """The env as plain data, for the peer's process."""
    import gymnasium as gym

    import squirrel_gym as sg

    env = gym.make(env_id)
    limit = env.spec.max_episode_steps
    P = [list(row.values()) for row in env.unwrapped.P.values()]
    return {"P": P, "limit": limit, "ceiling": sg.solve(env, 1, horizon=limit).values[0, 0]}


def theirs(seeds, P, limit, ceiling):
    """The figures of the bonus scale with the least regret. This runs in the peer's environment."""
    from rlberry.envs.finite_mdp import FiniteMDP
    from rlberry_scool.agents import UCBVIAgent

    logging.disable(logging.INFO)
    shape = len(P), len(P[0])
    rewards, chances = np.zeros(shape), np.zeros((*shape, len(P)))
    for state, action in np.ndindex(shape):
        for chance, next_state, reward, _ in P[state][action]:
            chances[state, action, next_state] += chance
            rewards[state, action] += chance * reward

    def train(seed, scale):
        # Endings absorb rather than terminate. It takes a state it never acts in for the best.
        env = FiniteMDP(rewards, chances, 0)
        agent = UCBVIAgent(env, horizon=limit, bonus_scale_factor=scale, seeder=seed)
        earned = sum(agent._run_episode() for _ in range(EPISODES))  # `fit` hides the returns
        return EPISODES * ceiling - earned, agent.N_sa.sum()

    train(0, 1.0)  # compiles
    return min(measure(partial(train, scale=scale), seeds) for scale in BONUS_SCALES)


def ask_peer(env_id, seeds):
    question = json.dumps({"seeds": seeds, **describe(env_id)})
    options = {"input": question, "stdout": subprocess.PIPE, "text": True, "check": True}
    answer = subprocess.run([PEER_PYTHON, __file__, "--as-peer"], **options).stdout
    return json.loads(answer.splitlines()[-1])


def main(words):
    if "--as-peer" in words:
        print(json.dumps(theirs(**json.load(sys.stdin))))
    elif "--install-peer" in words:
        venv.create(PEER, with_pip=True)
        subprocess.run([PEER_PYTHON, "-m", "pip", "install", "rlberry-scool==0.7.*"], check=True)
    elif not PEER_PYTHON.exists():
        sys.exit("rlberry is missing; run with --install-peer")
    else:
        compare(int(words[0]) if words else 20)


def compare(seeds):
    print("| Env | Our regret | rlberry's | Our steps/s | rlberry's | Times faster |")
    print("|---" * 6 + "|")
    for env_id in ENVS:
        (regret, speed), (their_regret, their_speed) = ours(env_id, seeds), ask_peer(env_id, seeds)
        ratio = speed / their_speed
        print(
            f"| {env_id} | {regret:.1f} | {their_regret:.1f} | {speed:,.0f} | {their_speed:,.0f} "
            f"| {ratio:,.1f} |",
            flush=True,
        )


if __name__ == "__main__":
    main(sys.argv[1:])
