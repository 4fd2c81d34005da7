"""The peers' side of each comparison. This runs in the peers' own environment."""

import gymnasium as gym
import numpy as np
import timing
from timing import EPISODES, rendering, seconds_per_unit  # noqa: F401


def three_outcomes(P):
    """A slippery lake's next states, rewards and endings, each shaped (states, 4, 3)."""
    rows = [[P[state][action] for action in range(4)] for state in range(len(P))]
    padded = [
        [outcomes if len(outcomes) == 3 else outcomes * 3 for outcomes in row] for row in rows
    ]
    table = np.array(padded)
    return table[..., 1].astype(np.int32), table[..., 2], table[..., 3].astype(np.int32)


def quantecon(size):
    """The quicker of its two methods, stopped at a residual of 1e-8; reading P is included."""
    from quantecon.markov import DiscreteDP
    from scipy.sparse import csr_matrix

    P = timing.random_lake(size).unwrapped.P

    def work(method, epsilon):
        outcomes = [(row[action] * 3)[:3] for row in P.values() for action in range(4)]
        successors = np.array([each[1] for three in outcomes for each in three])
        rewards = np.array([each[2] for three in outcomes for each in three]).reshape(-1, 3)
        pairs = np.arange(len(outcomes))
        odds = csr_matrix(
            (np.full(len(successors), 1 / 3), (pairs.repeat(3), successors)), (len(pairs), len(P))
        )
        problem = DiscreteDP(rewards.mean(axis=1), odds, 0.99, pairs // 4, pairs % 4)
        problem.solve(method, epsilon=epsilon, max_iter=10_000)
        return 1

    stops = {"vi": 1e-8 * 2 * 99, "mpi": 1e-8 * 99}
    return min(seconds_per_unit(lambda stop=stop: work(*stop), repeats=3) for stop in stops.items())


def gymnax(size):
    """Stepped from Python, with its results left on the device, which is its quickest way."""
    import gymnax
    import jax

    env, params = gymnax.make("FrozenLake-misc")

    @jax.jit
    def step(key, states, actions):
        keys = jax.random.split(key, size + 1)
        observations, states, *rest = jax.vmap(env.step, (0, 0, 0, None))(
            keys[1:], states, actions, params
        )
        return keys[0], states, (observations, *rest[:3])

    first_key, batches = jax.random.key(0), timing.action_batches(size)
    first_states = jax.vmap(env.reset, (0, None))(jax.random.split(first_key, size), params)[1]

    def work():
        key, states = first_key, first_states
        for actions in batches:
            key, states, _ = step(key, states, actions)
        jax.block_until_ready(states)
        return batches.size

    return seconds_per_unit(work)


def jax_q_learning(seeds):
    """The lake recipe written for JAX on the lake's table; the quicker of two kinds of update."""
    import jax
    import jax.numpy as jnp

    successors, rewards, endings = three_outcomes(gym.make("FrozenLake-v1").unwrapped.P)
    packed = jnp.asarray((successors + 16 * endings + 32 * rewards.astype(np.int32)).ravel())

    def scatter(q, state, action, change):
        return q.at[state, action].add(change, mode="promise_in_bounds")

    def one_hot(q, state, action, change):
        return q + change * (jnp.arange(64).reshape(16, 4) == 4 * state + action)

    def measure(update):
        def step(carry, noise):
            (q, state, length, episode, steps), (bits, slip) = carry, noise
            row = q[state]
            first_half = jnp.maximum(row[0], row[1]) >= jnp.maximum(row[2], row[3])
            greedy = jnp.where(first_half, row[1] > row[0], 2 + (row[3] > row[2]))
            epsilon = jnp.maximum(0.01, 1 - episode * (0.99 / 5000))
            action = jnp.where(bits >> 2 < epsilon * 2**30, (bits & 3).astype(int), greedy)
            outcome = packed[12 * state + 3 * action + slip]
            next_state, counts = outcome & 15, episode < EPISODES
            error = (outcome >> 5) + 0.99 * q[next_state].max() - row[action]
            over = (outcome & 16 > 0) | (length >= 99)
            place = jnp.where(over, 0, next_state), jnp.where(over, 0, length + 1)
            q = update(q, state, action, counts * 0.1 * error)
            return (q, *place, episode + over, steps + counts), None

        def block(progress):
            key, for_agent, for_env = jax.random.split(progress[0], 3)
            slips = (jax.random.bits(for_env, (1024,)) % 3).astype(int)
            return key, jax.lax.scan(
                step, progress[1], (jax.random.bits(for_agent, (1024,)), slips)
            )[0]

        def learn(key):
            start = key, (jnp.zeros((16, 4)), *[jnp.int32(0)] * 4)
            q, *_, steps = jax.lax.while_loop(lambda now: now[1][3] < EPISODES, block, start)[1]
            return q, steps

        keys = jax.random.split(jax.random.key(0), seeds)
        run, keys = (jax.jit(learn), keys[0]) if seeds == 1 else (jax.jit(jax.vmap(learn)), keys)
        return seconds_per_unit(
            lambda: int(np.asarray(run(keys)[1], np.int64).sum()), 3 if seeds < 100 else 1
        )

    return min(measure(scatter), measure(one_hot))


if __name__ == "__main__":
    timing.serve(globals())
