import hashlib

import pytest

import squirrel_gym as sg

# Recorded with version 0.1.0. A linear schedule keeps the C library's pow out of them.
DIGESTS = {
    "double-q": "b39724b4cddb",
    "dyna-q": "aa22c7158f16",
    "expected-sarsa": "36aed5e26c49",
    "model-based": "2fe6bf2ee043",
    "monte-carlo": "96210031b68e",
    "q-learning": "154ad224fc33",
    "random": "06397c7785b0",
    "sarsa": "94224b91bc14",
    "sarsa-lambda": "e652aecebaa9",
}


@pytest.mark.parametrize("agent", DIGESTS)
def test_a_seed_gives_the_bits_that_it_gave_when_released(agent):
    digest = hashlib.sha256()
    own = {"random": {}, "model-based": {"surveys": 0}}  # which was released without surveys
    settings = own.get(agent, {"alpha": "linear:0.5,0.1,100%"})
    for env in ("FrozenLake-v1", "SquirrelMaze-stoch-v0"):
        run = sg.train(agent, env, episodes=300, seed=1, **settings)
        for array in (run.returns, run.lengths, run.policy, run.q):
            digest.update(b"" if array is None else array.tobytes())
    assert digest.hexdigest()[:12] == DIGESTS[agent]
