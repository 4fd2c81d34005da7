"""Time squirrel-gym beside its peers, and print how many times faster it is.

python benchmarks/run.py --install-peers    once, into .venv-peers
python benchmarks/run.py [WORD ...]         all rows, or those that contain a word
"""

import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
import venv
from functools import cache, partial
from pathlib import Path

HERE = Path(__file__).resolve().parent
PEERS = Path(os.environ.get("PEERS_VENV", HERE.parent / ".venv-peers"))
PEERS_PYTHON = PEERS / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
NEW_FOLDER = object()
ENVIRONMENT = {
    **os.environ,
    "PYTHONDONTWRITEBYTECODE": "",
    "SDL_VIDEODRIVER": "dummy",
    # Without this flag, JAX is forty times slower on a single seed.
    "XLA_FLAGS": "--xla_backend_extra_options=xla_cpu_small_while_loop_byte_threshold=10000000",
}


def output(*command, **variables):
    options = {"env": ENVIRONMENT | variables, "stdout": subprocess.PIPE, "text": True}
    return subprocess.run(command, check=True, **options).stdout


@cache
def case(python, script, *call):
    if not Path(python).exists():
        return "the peers are missing; run with --install-peers"
    return json.loads(output(python, HERE / script, json.dumps(call)).splitlines()[-1])


@cache
def process(*arguments, cold=False):
    """The median time of a whole process. A cold one starts with nothing compiled."""
    times = []
    for _ in range(4):
        with tempfile.TemporaryDirectory() as empty:
            words = [empty if word is NEW_FOLDER else word for word in arguments]
            started = time.perf_counter()
            output(sys.executable, *words, **({"NUMBA_CACHE_DIR": empty} if cold else {}))
            times.append(time.perf_counter() - started)
    return statistics.median(times[1:])


def ours(*call):
    return partial(case, sys.executable, "ours.py", *call)


def peer(*call):
    return partial(case, PEERS_PYTHON, "peers.py", *call)


def command(*arguments, cold=False):
    return partial(process, "-m", "squirrel_gym", *arguments, cold=cold)


TRAIN = [
    "train",
    "q-learning",
    "FrozenLake-v1",
    "--set",
    "alpha=0.1",
    "--set",
    "epsilon=linear:1,0.01,5000",
]
LOOP = "textbook.py", ours("textbook_loop")
SCRIPT = "textbook.py", partial(process, HERE / "textbook.py")
IMPORT = "import gymnasium", partial(process, "-c", "import gymnasium")
LAKE = "FrozenLake-v1", ours("stepping", "FrozenLake-v1")
MINIGRID = "Minigrid", peer("rendering", "minigrid:MiniGrid-Empty-8x8-v0", 3)

# The work, its unit (None for seconds), our side, and the peer and its side.
ROWS = [
    ("sg.train", "steps", ours("train", "compiled"), *LOOP),
    ("sg.train", "steps", ours("train", "compiled"), "JAX", peer("jax_q_learning", 1)),
    *(
        (f"sg.compare, {n:,} seeds", "steps", ours("compare", n), "JAX", peer("jax_q_learning", n))
        for n in (64, 1024)
    ),
    ("sg.train, a third party's agent", "steps", ours("train_stranger", True), *LOOP),
    ("sg.train, the same undecorated", "steps", ours("train_stranger", False), *LOOP),
    ("sg.train, stepwise", "steps", ours("train", "stepwise"), *LOOP),
    ("squirrel-gym train", None, command(*TRAIN), *SCRIPT),
    ("squirrel-gym train, first run", None, command(*TRAIN, cold=True), *SCRIPT),
    ("squirrel-gym compare", None, command("compare"), *SCRIPT),
    ("squirrel-gym compare --out", None, command("compare", "--out", NEW_FOLDER), *SCRIPT),
    ("squirrel-gym compare, first run", None, command("compare", cold=True), *SCRIPT),
    *(
        (f"sg.solve, {n}x{n} lake", None, ours("solve", n), "quantecon", peer("quantecon", n))
        for n in (100, 300)
    ),
    ("squirrel-gym --help", None, command("--help"), *IMPORT),
    ("squirrel-gym list", None, command("list"), *IMPORT),
    ("env.step", "steps", ours("stepping", "SquirrelMaze-stoch-v0"), *LAKE),
    *(
        (
            f"vector step, {n:,} envs",
            "steps",
            ours("vector_stepping", n),
            "gymnax",
            peer("gymnax", n),
        )
        for n in (16, 1024, 65_536)
    ),
    ("rgb_array", "pixels", ours("rendering", "SquirrelMaze-stoch-v0"), *MINIGRID),
]


def shown(cost, unit):
    return f"{cost:.3g} s" if unit is None else f"{1e-6 / cost:,.4g}M {unit}/s"


def main(words):
    if "--install-peers" in words:
        venv.create(PEERS, with_pip=True)
        output(PEERS_PYTHON, "-m", "pip", "install", "-r", HERE / "requirements.txt")
        return
    print("| Work | Ours | Peer | Times faster |\n|---|---|---|---|")
    for work, unit, our_side, name, their_side in ROWS:
        if words and not any(word in work for word in words):
            continue
        mine, theirs = our_side(), their_side()
        if isinstance(theirs, str):
            result = f"{name}: {theirs} | -"
        else:
            result = f"{name}: {shown(theirs, unit)} | {theirs / mine:.3g}"
        print(f"| {work} | {shown(mine, unit)} | {result} |", flush=True)


if __name__ == "__main__":
    main(sys.argv[1:])
