"""Code whose meaning a processor does not share. Most of it waits until a run is well under way."""

import inspect
import itertools
import math
import random
import signal
import subprocess
import sys
import threading
import traceback
import warnings
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import numpy as np
import pytest
from support import Plain, assert_engines_agree

import squirrel_gym as sg
from squirrel_gym.compiler.operations import formulas

LAKE, EPISODES, LATE = "FrozenLake-v1", 150, 600

# Each line, and what comes of it: an engine or an exception.
HAZARDS = {
    "self.q[state, action] += int(self.visits[state, action]) ** -self.power": "compiled",
    "self.q[state, action] += ~terminated": "compiled",
    "self.q[0, 0] = min(1.0, 2 / np.sqrt(self.visits[15, 0]))": "compiled",
    "self.q[0, 0] = self.rng.choice(4, p=self.single / self.single.sum())": "compiled",
    "self.q[0, 0] = self.rng.beta(0.001, 0.001)": "compiled",
    "self.q[self.q < 0.5] = self.q[self.q < 0.5] * 0.5": "compiled",
    "self.q[0] = self.rng.choice(9, size=4, replace=False)": "compiled",
    "self.q[0, 0] = (self.q[1, 0] < 9) + (self.q[1, 1] < 9) + self.single[0] * 0.1": "compiled",
    "self.q[0, 0] = np.random.rand() + random.random()": "compiled",
    "self.q[state, action] = self.visits[state, action] ** -0.8 + 0.9 ** self.visits[0, 0]": (
        "compiled"
    ),
    "self.q[0, 0] += np.log2(self.t + 5900) - 12": "compiled",
    "turned = self.q.T * 1.0; turned.ravel()[:] = 0; self.q[0, 0] = turned.sum() / 99": "compiled",
    "self.q[0, 0] = math.copysign(1, np.clip(-0.0 * self.t, 0, 1))": "compiled",
    "self.q[0, 0] = len([each for each in (1, '1', 1.0, True) if each == 1])": "compiled",
    "self.q[0, :2] = self.visits[:, :1].sum(), self.visits[1:, 2:].max()": "compiled",
    "self.q[0, 0] = list(reversed(range(action + 1)))[0]": "compiled",
    "row = [3, 1]; row.sort(key=lambda x: x * len(row)); self.q[0, 0] = row[0]": "compiled",
    "values = (x for x in self.q[state]); self.q[0, 0] = max(values)": "stepwise",
    "self.big *= 3; self.q[0, 0] = self.big % 7": "stepwise",
    "self.a, self.b = self.b, self.a; self.a.count += 1; self.q[0, 0] = self.b.count": "stepwise",
    "self.a.doubled = state; self.q[0, 0] = self.a.doubled": "stepwise",
    "self.q[0, 0] = countdown(3)": "stepwise",
    "self.q[0, 0] = 2**53 + self.power > 2.0**53": "stepwise",
    "self.q[state] = np.nan; self.rng.choice(np.flatnonzero(self.q[state] == 0))": ValueError,
    "row = [3, 1]; row.sort(key=lambda x: row.append(x) or x)": ValueError,
    "countdown(-1)": RecursionError,
    "self.q[state] += np.ones(3)": ValueError,
    "math.log(self.power - 1)": ValueError,
    "self.q[0, 0] = unset": UnboundLocalError,
    "self.rng.normal(0, -1)": ValueError,
    "self.rng.integers(0, 0)": ValueError,
    "self.q[state + 16, 0] = 1": IndexError,
    "self.q[0, 0] = 1 / (self.power - 1)": ZeroDivisionError,
    "self.visits[0, 0] = math.inf": OverflowError,
}

SOURCE = """
import math, random, numpy as np, squirrel_gym as sg
{plain}
def countdown(n):
    return 0 if n == 0 else 1 + countdown(n - 1)

class Helper:
    def __init__(self):
        self.count = 0
    def __setattr__(self, name, value):
        object.__setattr__(self, name, 2 * value if name == "doubled" else value)

@sg.compiled
class Hazard(Plain):
    def __init__(self, n_states, n_actions, rng, *, case):
        super().__init__(n_states, n_actions, rng)
        self.visits, self.single = np.zeros(self.q.shape, int), np.float32([0.1, 0.2, 0.3, 0.7])
        self.case, self.t, self.power, self.big, self.a, self.b = case, 0, 1, 1, Helper(), Helper()

    def learn(self, state, action, reward, next_state, terminated, truncated):
        super().learn(state, action, reward, next_state, terminated, truncated)
        self.visits[state, action] += 1
        self.t += 1
        if self.t < {late}:
            unset = 0
            return
{cases}
"""


@pytest.fixture(scope="module")
def hazard_file(tmp_path_factory):
    path = tmp_path_factory.mktemp("agents") / "hazard.py"
    cases = (f"        if self.case == {n}:\n            {line}" for n, line in enumerate(HAZARDS))
    path.write_text(
        SOURCE.format(plain=inspect.getsource(Plain), late=LATE, cases="\n".join(cases))
    )
    return path


@pytest.mark.filterwarnings("ignore::RuntimeWarning", "ignore:Bitwise inversion")
@pytest.mark.parametrize("case, line", list(enumerate(HAZARDS)))
def test_python_has_the_last_word(hazard_file, case, line):
    agent, expected = f"{hazard_file}:Hazard", HAZARDS[line]
    number = [each.strip() for each in hazard_file.read_text().splitlines()].index(line) + 1
    if isinstance(expected, str):
        run = assert_engines_agree(agent, LAKE, EPISODES, expected, case=case, checkpoints=4)
        assert run.steps > LATE
        if expected == "stepwise":
            (note,) = (note for note in run.notes if "ran as Python" in note)
            assert note.endswith(run.why_stepwise) and "\n" not in note
            assert "countdown" in line or f"hazard.py, line {number} " in note
            with pytest.raises(TypeError, match=r"hazard.py, line \d+ .*: \w+"):
                sg.train(agent, LAKE, episodes=EPISODES, seed=5, engine="compiled", case=case)
        return
    for engine in ("stepwise", "auto", "compiled"):
        with pytest.raises(expected) as caught:
            sg.train(agent, LAKE, episodes=EPISODES, engine=engine, case=case)
        frames = traceback.extract_tb(caught.value.__traceback__)
        assert (str(hazard_file), number) in [(frame.filename, frame.lineno) for frame in frames]


LOG = []


@sg.compiled
class Talker(Plain):
    def __init__(self, n_states, n_actions, rng, *, after=10**9, notes=None):
        super().__init__(n_states, n_actions, rng)
        self.after, self.notes = after, notes

    def start_episode(self, episode, episodes):
        LOG.append(episode)
        self.notes.append(episode)
        if episode == self.after:
            print(f"episode {episode:>4}")


@pytest.mark.parametrize("after, engine", [(10**9, "compiled"), (3, "stepwise"), (140, "stepwise")])
def test_what_an_agent_does_to_the_world_outside_happens_once(after, engine, capsys):
    LOG.clear()
    notes = []
    assert sg.train(Talker, LAKE, episodes=EPISODES, after=after, notes=notes).engine == engine
    assert LOG == notes == list(range(EPISODES))
    assert capsys.readouterr().out == (f"episode {after:>4}\n" if engine == "stepwise" else "")


def test_a_repeat_also_repeats_what_policy_did_to_the_agent():
    class Restless(Talker):
        def policy(self):
            self.rng.random()
            return super().policy()

    options = {"after": 140, "notes": [], "checkpoints": 5}
    assert_engines_agree(sg.compiled(Restless), LAKE, EPISODES, "stepwise", **options)


@pytest.mark.parametrize("after, engine", [(10**9, "compiled"), (140, "stepwise")])
def test_what_init_does_to_the_world_outside_happens_once(after, engine):
    def train(engine):
        pool, config, draws = [*range(20)], SimpleNamespace(alpha=1.0), random.Random(0)
        made = 0

        @sg.compiled
        class Taker(Talker):
            count = 0

            def __init__(self, *sizes):
                nonlocal made
                super().__init__(*sizes, after=after, notes=[])
                made, Taker.count, config.alpha = made + 1, Taker.count + 1, config.alpha / 2
                self.alpha = config.alpha * draws.random() / (pool.pop() + made + Taker.count)

        run = sg.train(Taker, "SquirrelMaze-v0", episodes=EPISODES, engine=engine)
        return run.engine, (run.q.tolist(), pool, config, draws.random(), made, Taker.count)

    assert train("auto") == (engine, train("stepwise")[1])


@pytest.mark.parametrize("way", range(5))
def test_a_default_factory_never_sees_a_stale_attribute(way):
    @sg.compiled
    class Lazy(Plain):
        def __init__(self, *sizes):
            super().__init__(*sizes)
            factories = lambda: self.t, self, self.ask, lambda: vars(self)["t"], lambda: int(self)
            self.t, self.first_seen = 0, defaultdict(factories[way])

        def __call__(self):
            return self.t

        __int__ = now = __call__

        def ask(self):
            return self.now()

        def learn(self, state, action, *rest):
            self.t += 1
            self.q[state, action] = self.first_seen[state]

    assert "factory uses" in assert_engines_agree(Lazy, LAKE, EPISODES, "stepwise").why_stepwise


def test_policy_may_ask_whether_two_arrays_are_one():
    @sg.compiled
    class Keeper(Plain):
        last, kept = None, None

        def start_episode(self, episode, episodes):
            self.last = np.zeros(2)
            self.kept = [self.last]

        def policy(self):
            return np.full(16, self.last is self.kept[0], int)

    assert assert_engines_agree(Keeper, LAKE, EPISODES, "stepwise").policy.all()


def test_an_init_that_reads_a_shared_iterator_runs_once():
    numbers = itertools.cycle([0.1, 0.2, 0.3])

    @sg.compiled
    class Numbered(Plain):
        def __init__(self, *sizes):
            super().__init__(*sizes, alpha=next(numbers))

    assert "shared cycle" in sg.train(Numbered, LAKE, episodes=5).why_stepwise
    assert [next(numbers) for _ in range(3)] == [0.2, 0.3, 0.1]


def test_a_default_in_the_class_may_be_assigned_late():
    @sg.compiled
    class Cooling(Plain):
        rate = 0.5

        def start_episode(self, episode, episodes):
            if episode > 100:
                self.rate *= 0.9
            self.alpha = self.rate

    assert_engines_agree(Cooling, "SquirrelMaze-v0", EPISODES)


def test_a_closure_sees_later_assignments():
    @sg.compiled
    class Late(Plain):
        def start_episode(self, episode, episodes):
            value = 0

            def read():
                return value

            if episode > 100:
                value = 1
            self.q[0, 0] = read()

    assert assert_engines_agree(Late, LAKE, EPISODES, "stepwise").q[0, 0] > 0.5


@pytest.mark.parametrize("strictness", ["errstate", "warnings"])
def test_numpy_raises_if_asked_to(strictness):
    @sg.compiled
    class Divides(Plain):
        def start_episode(self, episode, episodes):
            if episode > 100:
                self.q[15] = 1 / self.q[15]

    strict = {
        "errstate": np.errstate(divide="raise"),
        "warnings": warnings.catch_warnings(action="error"),
    }
    with strict[strictness], pytest.raises((FloatingPointError, RuntimeWarning), match="divide"):
        sg.train(Divides, LAKE, episodes=EPISODES)


def test_strict_numpy_leaves_an_agent_that_plans_with_infinity_compiled():
    with np.errstate(all="raise"):
        assert_engines_agree("model-based", "SquirrelMaze-v0")


def test_the_rehearsal_catches_a_wrong_compiler(monkeypatch, tmp_path):
    @sg.compiled
    class Sine(Plain):
        def start_episode(self, episode, episodes):
            self.q[0, 0] = math.sin(episode)

    monkeypatch.setenv("NUMBA_CACHE_DIR", str(tmp_path))
    monkeypatch.setitem(formulas.FORMULAS, math.sin, formulas.FORMULAS[math.cos])
    run = assert_engines_agree(Sine, LAKE, EPISODES, "stepwise")
    assert "came out differently" in run.why_stepwise


class GlobalDraws(Plain):
    def __init__(self, *sizes):
        super().__init__(*sizes)
        self.q += np.random.rand()

    def act(self, state):
        return np.random.randint(2) + random.randrange(3)


@pytest.mark.parametrize("agent", [GlobalDraws, sg.compiled(type("Compiled", (GlobalDraws,), {}))])
def test_global_generators_follow_the_seed_and_are_left_as_they_were(agent):
    def learned(seed):
        return sg.train(agent, LAKE, episodes=300, seed=seed, checkpoints=9).q.tobytes()

    def draws():
        return np.random.randn(), random.random()  # randn keeps a second number in hand

    np.random.seed(1), random.seed(1), draws()
    expected = draws()
    np.random.seed(1), random.seed(1), draws()
    alone = [learned(seed) for seed in range(4)]
    with ThreadPoolExecutor(4) as threads:
        assert list(threads.map(learned, range(4))) == alone
    assert len(set(alone)) == 4 and draws() == expected


def test_runs_that_need_no_global_generator_do_not_wait_for_each_other():
    together = threading.Barrier(3, timeout=60)

    class Meets(Plain):
        def start_episode(self, episode, episodes):
            together.wait()

    with ThreadPoolExecutor(3) as threads:
        runs = threads.map(lambda seed: sg.train(Meets, LAKE, episodes=2, seed=seed), range(3))
        assert [run.episodes for run in runs] == [2, 2, 2]


@pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals")
def test_ctrl_c_stops_an_act_that_never_returns():
    code = """if True:
        import signal, squirrel_gym as sg
        signal.signal(signal.SIGINT, signal.default_int_handler)
        @sg.compiled
        class Stuck(sg.ValueAgent):
            def learn(self, *step): pass
            def act(self, state):
                while self.gamma == 0: pass
                return 0
        print(sg.train(Stuck, "FrozenLake-v1").engine, flush=True)
        sg.train(Stuck, "FrozenLake-v1", gamma=0)
    """
    with subprocess.Popen([sys.executable, "-c", code], stdout=-1, stderr=-1, text=True) as child:
        try:
            assert child.stdout.readline() == "compiled\n"
            with pytest.raises(subprocess.TimeoutExpired):
                child.wait(0.5)
            child.send_signal(signal.SIGINT)
            assert child.communicate(timeout=60)[1].endswith("KeyboardInterrupt\n")
        finally:
            child.kill()
