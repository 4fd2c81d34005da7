"""Writes small random agents, and holds the default engine against stepping on them.

`python tests/grammar.py FIRST LAST` tries those seeds, and prints what became of each kind.
"""

import random
import re
import sys
import warnings
from collections import Counter, deque

import numpy as np

from squirrel_gym.mdp.making import as_problem
from squirrel_gym.plugins.budget import Budget
from squirrel_gym.training.live_run import LiveRun

EPISODES = 150

# In a template, {name} stands for any of that name's forms. Those before the | have no parts.
FORMS = {
    "action": """
        action; 0; 3; -1; self.last; int(self.rng.integers(4)); self.rng.choice(4)
        |
        {int} % 4; np.argmax({row}); {row}.argmin(); self.rng.integers(1, 4); np.argmax({floats});
        self.rng.choice([0, 2, 3]); self.rng.choice(4, p=[0.25, 0.5, 0, 0.25]);
        max(range(4), key=lambda a: self.q[{state}, a]);
        np.where(self.q[state] == self.q[state].max())[0][0];
        min((1, 2), key=self.q[state].__getitem__); np.random.randint(4); random.randrange(4)
    """,
    "state": """
        state; next_state; 0; -1; np.int64(5)
        |
        {int} % 16; -1 - {int} % 16
    """,
    "int": """
        state; action; self.t; 7; -3; len(self.log); self.last; i; self.counts[state]
        |
        self.n[{state}, {action}]; self.small[{state}]; ({int} + {int}); ({int} - {int});
        ({int} % 9 * ({int} % 9)); ({int} // 3); ({int} % 5); abs({int}); -{int}; int({bool});
        ~{int}; max({int}, {int}); min({int}, 4, {int}); ({int} & 6); ({int} ^ {int});
        ({int} >> 1); ({int} % 7) ** 2; (1 << {action} % 4); ({int} if {bool} else {int});
        ({int} + {bool}); sum(k * v for k, v in enumerate((1, 2, {int}))); ({row} > 0).sum();
        round(clipped({float})); int(clipped({float})); math.floor(clipped({float}));
        len(self.seen); self.counts[{state}]; np.count_nonzero({row}); divmod({int}, 4)[1];
        self.n[{state}].max(); self.helper.bump({int} % 3); len([x for x in {floats} if x > 0]);
        len({{x % 3 for x in range({action} % 4 + 1)}}); self.n.max(axis=1)[{state}];
        next((k for k in range(4) if self.q[state, k] > 0), 9)
    """,
    "float": """
        reward; 0.5; -1.25; self.rate; x; float(terminated); self.rng.random(); self.mixed
        |
        self.q[{state}, {action}]; self.q[{state}][{action}]; self.single[{state}];
        ({float} + {float}); ({float} - {int}); (0.5 * {float}); ({float} / (1 + abs({float})));
        ({int} / 4); abs({float}); ({bool} * {float}); {row}.max(); np.min({row}); {row}.sum();
        np.mean({row}); max({row}); max({floats}); sum({floats}); np.max({floats});
        min({float}, {int}); ({float} if {bool} else 0); math.sqrt(abs({float}));
        np.sqrt(abs({float})); math.exp(-abs({float})); abs({float}) ** 0.5;
        math.log(1 + abs({float})); ({float} // 2); ({float} % 1.5); round({float}, 2);
        self.q.sum(); self.table[{state}][{action}];
        self.model.get(({state}, {action}), (0, 0))[0]; clipped({float}); self.rng.uniform(-1, 2);
        self.rng.normal(); np.dot({row}, {row}); self.rows[{state}][{action}]; (self.best or 0.25);
        (0 if self.best is None else self.best); (1 + {int} % 5) ** -1; np.clip({float}, -1, 1);
        np.maximum({float}, {int}); float({int}); self.helper.level; super_value(self);
        sum(a * b for a, b in zip({row}, reversed({floats}))); sorted({floats})[1];
        random.random()
    """,
    "bool": """
        terminated; truncated; True; self.flag; self.best is None; bool(self.queue)
        |
        ({float} < {float}); ({int} == {int}); ({int} >= {float}); (not {bool});
        ({bool} and {bool}); ({bool} or {bool}); ({bool} & {bool}); (0 < {float} <= 1);
        ({state} in self.seen); ({row} > 0).any(); np.all({row} == {row});
        (({state}, {action}) in self.model); any(v > 0 for v in {floats});
        all(self.rng.random() < 0.7 for _ in range(3)); isinstance({float}, int);
        ({int} in (1, 2, 3)); (({int}, {float}) < ({int}, {float})); (self.mode == "a")
    """,
    "row": """
        self.q[state]; self.q[next_state, :]; self.trace; np.ones(4); self.q[2:6, 1]
        |
        ({row} + {row}); ({row} * {float}); ({float} - {row}); np.abs({row}); {row}[::-1];
        {row}.copy(); np.eye(4)[{action}]; np.where({row} > 0, {row}, 0.5); self.q.max(axis=0);
        (self.n[{state}] / 2); np.array({floats}, dtype=float); self.rows[{state}];
        np.full(4, 0.5); np.maximum({row}, 0); (self.q * {row})[{state}]; np.cumsum({row});
        np.sqrt(np.abs({row})); (np.arange(4) * 0.5); (self.single[:4] * 2 + {row});
        self.q[[0, 1, 2, 3], {action}]; (({row} > 0) * 1.5)
    """,
    "floats": """
        self.table[state]; [1, 0.5, 2, 0]
        |
        [{float}, 1, {float}, {int}]; list({row}); [v * 0.5 for v in {row}]; {row}.tolist();
        self.table[{state}][:]
    """,
    "statement": """
        self.flag = not self.flag; self.trace *= 0.5; self.trace[:] = 0;
        self.q += 0.01 * self.trace; self.trace, self.other = self.other, self.trace;
        self.best = None; self.seen.discard(state); self.mode = "b"; self.other = self.q[state];
        self.q[1:] -= 0.5 * self.q[:-1] - self.q[1:] * 0.25; self.q[1:3] = self.q[:2];
        self.kept = self.log; self.log = []; self.seen.add(next_state * 8)
        |
        x = clipped({float}); i = {int} % 50; self.q[{state}, {action}] += 0.1 * clipped({float});
        self.q[{state}] = np.clip({row}, -9, 9); self.q[{state}] += 0.01 * np.sign({row});
        self.n[{state}, {action}] += 1; self.n[{state}, {action}] = clipped({float});
        self.small[{state}] = {int} % 20; self.single[{state}] = clipped({float});
        self.mixed = clipped({float}); self.mixed = {int} % 9; self.best = clipped({float});
        self.last = {action}; self.log.append(({float}, {int})); self.recent.append({int} % 99);
        self.counts[{state}] += 1; self.flag = {bool};
        self.table[{state}][{action}] = clipped({float});
        self.model[{state}, {action}] = clipped({float}), {int} % 9;
        heapq.heappush(self.queue, (clipped({float}), {int} % 9)); self.seen.add({int} % 40);
        self.fresh = {int} % 5; self.rows[{state}][{action}] += 0.25;
        self.trace = np.clip({row}, -2, 2); x, i = clipped({float}), {int} % 7;
        if self.queue: x, i = heapq.heappop(self.queue); self.helper.level = clipped({float});
        self.q[self.q > 2] = clipped({float}); self.trace.fill({bool}); self.kept.append((x, i));
        for i in self.seen: self.last = i % 4;
        for i, (x, _) in enumerate(self.log[-3:]): x = clipped(x);
        for i in reversed(self.recent): self.n[state, i % 4] += 1;
        for i in range(9, {int} % 5, -2): x *= 0.5;
        for (i, _), (x, _) in self.model.items(): self.mixed = x; i, *rest = 1, 2, {int}
    """,
    "hazard": """
        self.t = self.t * 3 ** 30; x = 1 / (self.t - self.t); x = 1 / np.sqrt(self.n[0, 0] * 0);
        x = math.log(0); self.q[state] += np.ones(3); self.q[state, 4] = 1; x = self.q[-17, 0];
        i = ~terminated; self.rng.normal(0, -1); x = self.best + 1;
        self.mixed = (2 ** 53 + self.t) - 0.5 * (2 ** 53 + 1 > 2.0 ** 53);
        self.small[state] = 200 + i; i = self.small[0] * 0 + 127 + np.int8(1); x = (-2.0) ** 0.5;
        self.q[0, 0] = np.nan; self.rng.choice(np.flatnonzero(self.q[0] > 1e99));
        x = self.table[99][0]; x = self.model[99, 9]; x = unset;
        self.rng.choice(4, p=[0.5, 0.2, 0.2, 0.2]); self.rng.integers(0, 0);
        self.n[0, 0] = float("inf"); x = self.fresh; self.mixed = np.True_ + (self.q[0, 0] < 1e9);
        self.q = self.q.astype(np.float32); self.best = "text"; x = self.missing;
        self.rate = self.single[0] * 0.1; heapq.heappop([]); self.n += 0.5; self.q[True] = 1;
        i = i // -2; x = 1e308 * 10.0; self.seen.add(None); self.log.append("end"); x = endless(1);
        assert self.t < 0, f"at {{self.t:>5}}"; SHARED.append(i);
        self.helper, self.spare = self.spare, self.helper;
        self.mixed = int(self.n[state, 0] + 1) ** -1; a, b = self.log
        |
    """,
}

TEMPLATE = """
import heapq, math, random
from collections import Counter, defaultdict, deque
import numpy as np
import squirrel_gym as sg

SHARED = []

def clipped(x):
    return x if -9 < x < 9 else 1.5

def endless(n):
    return endless(n + 1)

def super_value(agent):
    return agent.value()

class Helper:
    def __init__(self):
        self.level, self.calls = 0, 0
    def bump(self, by=1):
        self.calls += by
        return self.calls % 11

class Base:
    def value(self):
        return self.rate

@sg.compiled
class Agent(Base):
    def __init__(self, n_states, n_actions, rng):
        self.rng, self.shared = rng, SHARED
        self.q, self.n = rng.random((16, 4)).round(1), np.zeros((16, 4), int)
        self.small, self.single = np.ones(16, np.int8), np.full(16, 0.1, np.float32)
        self.trace, self.other = np.zeros(4), np.ones(4)
        self.t, self.last, self.rate, self.mixed, self.flag = 0, 1, 0.3, 1, False
        self.best, self.mode, self.helper, self.spare = None, "a", Helper(), Helper()
        self.log, self.kept, self.queue, self.recent, self.seen = [], [], [], deque(maxlen=3), set()
        self.table, self.model, self.counts = [[0] * 4 for _ in range(16)], {{}}, Counter()
        self.rows = defaultdict(lambda: np.zeros(n_actions))

    def value(self):
        return 2 * super().value()

    def act(self, state):
        return self.rng.integers(4) if self.rng.random() < 0.5 else self.last % 4

    def learn(self, state, action, reward, next_state, terminated, truncated):
        self.t, x, i = self.t + 1, 0.0, 0
{body}
        self.result = x, i
        if self.t < 0:
            unset = 0

    def policy(self):
        return [int(np.argmax(self.rows[state] + self.q[state])) for state in range(16)]
"""


def expand(rng, name, depth):
    simple, compound = (
        [" ".join(form.split()) for form in part.split(";") if form.strip()]
        for part in FORMS[name].split("|")
    )
    form = rng.choice(compound if compound and depth > 0 and rng.random() < 0.8 else simple)
    filled = re.sub(r"(?<!{){(\w+)}", lambda part: expand(rng, part[1], depth - 1), form)
    return filled.replace("{{", "{").replace("}}", "}")


def write_agent(seed):
    rng, lines = random.Random(seed), []
    for _ in range(rng.randint(3, 7)):
        statement = expand(rng, "statement", 3)
        if rng.random() < 0.3:
            lines += [f"if {expand(rng, 'bool', 2)}:", f"    {statement}"]
        else:
            lines.append(statement)
    if rng.random() < 0.4:  # most hazards wait until the opening steps are long past
        hazard = f"if self.t >= {rng.choice([1, 400, 700])}: {expand(rng, 'hazard', 0)}"
        lines.append(hazard)
    return TEMPLATE.format(body="\n".join(8 * " " + line for line in lines))


def exactly(value):
    """A form that is equal only for the same types, the same order and the same bits."""
    if isinstance(value, np.ndarray):
        return value.dtype, value.shape, repr(value.tolist())
    if type(value) is int:  # its repr may be too long for Python to write
        return hex(value)
    if isinstance(value, np.random.Generator):
        return repr(value.bit_generator.state)
    if isinstance(value, dict | list | tuple | set | deque):
        return type(value), [*map(exactly, value.items() if isinstance(value, dict) else value)]
    return exactly(dict(sorted(vars(value).items()))) if hasattr(value, "__dict__") else repr(value)


def outcome(source, engine, rng):
    """How the run went, and all that it left behind or the exception that it raised."""
    namespace = {"__name__": "generated"}
    exec(compile(source, "generated.py", "exec"), namespace)
    live = LiveRun(namespace["Agent"], as_problem("FrozenLake-v1"), Budget(EPISODES), 0, engine, {})

    def cut_anew(done=0):
        live._slice = rng.choice([1, 2, 7, 50, 300])

    try:
        with warnings.catch_warnings(action="ignore"):
            for episode in (20, 90, EPISODES):
                cut_anew()
                live.run_until(episode, cut_anew)
                live.policy()
    except Exception as error:
        return "raised", (type(error), str(error)[:40])
    return live.why_stepwise or "compiled", exactly(
        (live.agent, live.loop.returns, live.loop.lengths)
    )


def compare_engines(seed):
    source, rng = write_agent(seed), random.Random(seed)
    how, result = outcome(source, "auto", rng)
    assert result == outcome(source, "stepwise", rng)[1], f"the engines differ on:\n{source}"
    # Either would be the right result, but by way of a bug in the compiler.
    assert "compiler failed" not in how and "differently" not in how, f"{how}\n{source}"
    return how


if __name__ == "__main__":
    tally = Counter()
    for seed in range(int(sys.argv[1]), int(sys.argv[2])):
        try:
            how = compare_engines(seed)
        except AssertionError as error:
            how = f"WRONG: {str(error).splitlines()[0]}"
        tally[how.rpartition(": ")[2] if "WRONG" not in how else how] += 1
        print(seed, how, file=sys.stderr)
    print(*(f"{count:5} {how}" for how, count in tally.most_common()), sep="\n")
