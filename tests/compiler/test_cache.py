"""Trouble with compiled code on disk, or with numba, costs time and nothing else."""

import sys

import pytest
from support import python

import squirrel_gym as sg

SCRIPT = """
import squirrel_gym as sg, sys
run = sg.train("q-learning", "FrozenLake-v1", episodes=300)
score = sg.evaluate(run.policy, "FrozenLake-v1")
print(run.engine, run.steps, f"{score.mean_return:.12f} {score.ceiling:.12f}")
print("built" if "squirrel_gym.compiler.builder" in sys.modules else "loaded")
print(run.why_stepwise)
"""


def train(folder, prelude="", **variables):
    return python(
        "-c", prelude + SCRIPT, NUMBA_CACHE_DIR=str(folder), **variables
    ).stdout.splitlines()


def expected(engine):
    run = sg.train("q-learning", "FrozenLake-v1", episodes=300, engine="stepwise")
    score = sg.evaluate(run.policy, "FrozenLake-v1")
    return f"{engine} {run.steps} {score.mean_return:.12f} {score.ceiling:.12f}"


def test_a_damaged_cache_is_compiled_afresh_and_mended(tmp_path):
    assert train(tmp_path)[:2] == [expected("compiled"), "built"]
    files = sorted(tmp_path.iterdir(), key=lambda path: path.stat().st_size)
    whole = [path.read_bytes() for path in files]
    damaged = b"", whole[1][: len(whole[1]) // 2], whole[2][:2048] + bytes(4096) + whole[2][6144:]
    for path, data in zip(files, damaged, strict=True):
        path.write_bytes(data)
    assert train(tmp_path)[:2] == [expected("compiled"), "built"]
    assert all(path.read_bytes() != data for path, data in zip(files, damaged, strict=True))
    assert train(tmp_path)[:2] == [expected("compiled"), "loaded"]


@pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX limits")
def test_no_room_to_write(tmp_path):
    full = "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100))"
    assert train(tmp_path, full)[0] == expected("compiled")
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize(
    "prelude, variables, reason",
    [
        ("", {"NUMBA_DISABLE_JIT": "1"}, "NUMBA_DISABLE_JIT"),
        ("import numba.core.interpreter as i; del i.Interpreter", {}, "Interpreter"),
        ("import sys; sys.modules['numba'] = None", {}, "numba"),
    ],
)
def test_without_a_working_numba_everything_runs_as_python(tmp_path, prelude, variables, reason):
    result, _, why = train(tmp_path, prelude, **variables)
    assert result == expected("stepwise") and reason in why and ".py" not in why


def test_a_kernel_is_used_until_any_of_its_code_is_edited(tmp_path):
    (tmp_path / "main.py").write_text("""import helper, sys, squirrel_gym as sg
@sg.compiled
class Agent(sg.ValueAgent):
    def __init__(self, *sizes):
        super().__init__(*sizes)
        self.module = helper
    def learn(self, state, action, reward, next_state, terminated, truncated):
        self.q[0, 0] = self.module.value()
run = sg.train(Agent, "FrozenLake-v1", episodes=1, engine="compiled")
print(run.q[0, 0], "squirrel_gym.compiler.builder" in sys.modules)
""")

    def run(value):
        (tmp_path / "helper.py").write_text(f"def value():\n    return {value}\n")
        return python("-B", "main.py", cwd=tmp_path, NUMBA_CACHE_DIR=str(tmp_path)).stdout.strip()

    assert [run(1.0), run(1.0), run(2.0)] == ["1.0 True", "1.0 False", "2.0 True"]
