import json
import pickle
import shutil
import sys
import textwrap
import types
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from support import python

import squirrel_gym as sg
from squirrel_gym.studies.spec import make_plan

ENV = "SquirrelMaze-v0"
SCORES = {0: -30, 2: -100}
SMALL = {"seeds": 1, "episodes": 1, "checkpoints": 0, "workers": 1}
AGENT = """{top}

class Agent:
    def __init__(self, n_states, n_actions, rng):
        self.n_states = n_states

    def act(self, state):
{body}

    def learn(self, state, action, reward, next_state, terminated, truncated):
        pass

    def policy(self):
        return [self.act(0)] * self.n_states
"""
CONFIG = {"config.py": "ACTION = {action}"}
PACKAGE = {"lib/__init__.py": "from .inner import ACTION", "lib/inner.py": "ACTION = {action}"}
ADD_PATH = "import sys, os; sys.path.insert(0, os.path.dirname(__file__) + '/more')"
# The top of the agent's file, the body of its `act`, and the files beside it.
STYLES = {
    "from": ("from config import ACTION", "return ACTION", CONFIG),
    "module": ("import config", "return config.ACTION", CONFIG),
    "lazy": ("", "import config\nreturn config.ACTION", CONFIG),
    "nested": (
        "",
        "def f():\n    from config import ACTION\n    return ACTION\nreturn f()",
        CONFIG,
    ),
    "relative": ("from . import config", "return config.ACTION", CONFIG),
    "importlib": ("import importlib", "return importlib.import_module('config').ACTION", CONFIG),
    "computed": (
        "from importlib import import_module",
        "return import_module('con' + 'fig'.lower()).ACTION",
        CONFIG,
    ),
    "package": ("import lib.inner", "return lib.inner.ACTION", PACKAGE),
    "lazy package": ("", "from lib import ACTION\nreturn ACTION", PACKAGE),
    "bare folder": ("", "import lib.a as a\nreturn a.ACTION", {"lib/a.py": "ACTION = {action}"}),
    "circular": (
        "ZERO = 0\nfrom helper import pick",
        "return pick()",
        {"helper.py": "def pick():\n  import agent, config\n  return agent.ZERO + config.ACTION"}
        | CONFIG,
    ),
    "sys.path": (
        f"{ADD_PATH}\nimport config",
        "import late\nreturn (config.ACTION + late.ACTION) // 2",
        {"more/config.py": "ACTION = {action}", "more/late.py": "ACTION = {action}"},
    ),
    "unpicklable": (
        "import config",
        "from config import ACTION\nreturn ACTION",
        {"config.py": "ACTION = {action}\nunused = (n for n in [1])"},
    ),
    "shadows": (
        "import random, numpy",
        "import config\nreturn int(numpy.sum(random.choice([config.ACTION])))",
        {"random.py": "1 / 0", "numpy/notes.txt": ""} | CONFIG,
    ),
}


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def submit(folder, action, top, body, siblings):
    files = {name: text.format(action=action) for name, text in siblings.items()}
    files["agent.py"] = AGENT.format(top=top, body=textwrap.indent(body, 8 * " "))
    for name, text in files.items():
        Path(folder, name).parent.mkdir(parents=True, exist_ok=True)
        Path(folder, name).write_text(text)
    return f"{folder}/agent.py:Agent"


def trained(agent):
    return sg.evaluate(sg.train(agent, ENV, episodes=1).policy, ENV).mean_return


def compared(agents, **how):
    results = sg.compare(agents, ENV, **SMALL | how)
    return results.notes or [row["error"] or row["mean_return"] for row in results.rows]


@pytest.mark.parametrize("style", STYLES.values(), ids=STYLES)
def test_each_file_has_its_own_siblings_and_sees_their_edits(style, monkeypatch):
    callers = types.ModuleType("config")
    monkeypatch.setitem(sys.modules, "config", callers)
    path = list(sys.path)
    for actions in ((0, 2), (2, 0)):
        agents = [submit("alice", actions[0], *style), submit("bob", actions[1], *style)]
        expected = [SCORES[action] for action in actions]
        assert compared(agents) == expected
        assert [trained(agent) for agent in agents] == expected
    assert sys.modules["config"] is callers and sys.path == path
    assert not sys.modules.keys() & {"agent", "helper", "late", "lib"}


def test_agents_in_one_folder_share_no_state_and_take_turns():
    agent = submit(".", 0, "import config", "import config\nreturn config.ACTION", CONFIG)
    Path("other.py").write_text(Path("agent.py").read_text() + "config.ACTION = 2")
    first, second = sg.make_agent(agent, 1, 4), sg.make_agent("other.py:Agent", 1, 4)
    assert [first.act(0), second.act(0), first.act(0)] == [0, 2, 0]
    assert type(sg.make_agent(agent, 1, 4)) is type(pickle.loads(pickle.dumps(first)))
    assert compared([agent, "other.py:Agent"]) == [-30, -100]
    with ThreadPoolExecutor(2) as threads:
        assert compared([agent, "other.py:Agent"], executor=threads) == [-30, -100]


def test_a_file_inside_a_package_imports_that_package_by_name():
    style = "from entry import config", "return config.ACTION", CONFIG | {"__init__.py": ""}
    agents = [submit("alice/entry", 0, *style), submit("bob/entry", 2, *style)]
    assert [trained(agent) for agent in agents] == compared(agents) == [-30, -100]


def test_compiled_agents_keep_their_own_siblings():
    top = "import config, squirrel_gym\n@squirrel_gym.compiled"
    agents = [submit(str(action), action, top, "return config.ACTION", CONFIG) for action in SCORES]
    runs = [sg.train(agent, ENV, episodes=1, engine="compiled") for agent in agents]
    assert [run.returns[0] for run in runs] == compared(agents, engine="compiled") == [-30, -100]


def test_a_sibling_that_appears_later_is_found():
    top = "try:\n    from config import ACTION\nexcept ImportError:\n    ACTION = 0"
    assert trained(submit("alice", 0, top, "return ACTION", {})) == -30
    assert trained(submit("alice", 2, top, "return ACTION", CONFIG)) == -100


def test_an_edit_to_a_lazily_imported_sibling_is_not_answered_from_the_store(monkeypatch):
    monkeypatch.setattr("squirrel_gym.reports.folder.write_study", lambda *_: None)
    for action, ran in ((0, 1), (0, 0), (2, 1)):
        agent = submit("alice", action, *STYLES["lazy package"])
        results = sg.compare(agent, ENV, **SMALL, out="out")
        assert (results.ran, results.rows[0]["mean_return"]) == (ran, SCORES[action])
        trained(agent)


def test_siblings_travel_to_a_worker_that_has_no_such_files():
    agents = [submit("in/a", 2, *STYLES["lazy package"]), submit("in/b", 1, *STYLES["sys.path"])]
    plan = make_plan({"agents": agents, "envs": ENV}, "")
    Path("j").write_bytes(pickle.dumps([setup.agent.pickled.data for setup in plan.setups]))
    shutil.rmtree("in")
    agents = "(pickle.loads(data)(1, 4, 0) for data in pickle.load(open('j', 'rb')))"
    code = f"import pickle; print([agent.act(0) for agent in {agents}])"
    assert python("-c", code).stdout == "[2, 1]\n"


def test_the_command_compares_submissions_and_names_each_broken_one(command):
    def compare(*agents):
        words = [word for agent in agents for word in ("--agent", agent)]
        small = "--seeds", 1, "--episodes", 1, "--workers", 1
        return command("compare", *words, "--env", ENV, *small, "--json")

    good = submit("alice", 0, *STYLES["from"]), submit("bob", 2, *STYLES["from"])
    rows = json.loads(compare(*good)[1])["rows"]
    assert {row["agent"]: row["mean_return"] for row in rows} == {good[0]: -30, good[1]: -100}
    broken = (
        submit("carol", 0, "from config import ACTION", "pass", {}),
        submit("dan", 0, "import config", "pass", {"config.py": "\n1 / 0"}),
        submit("eve", 0, "", "pass", {}),
    )
    Path("eve/agent.py").write_text("class Agent: pass")
    status, _, error = compare(*good, *broken)
    assert status == 1 and "alice" not in error and "bob" not in error
    assert "'carol/agent.py:Agent': ModuleNotFoundError: No module named 'config'" in error
    assert "'dan/agent.py:Agent': ZeroDivisionError: division by zero (config.py, line 2)" in error
    assert "eve/agent.py:Agent is not an agent yet: add the method" in error


HELPERS = {
    "cache": "@functools.cache\ndef pick(n):\n    return pick(n - 1) if n else 2",
    "lru_cache": "@functools.lru_cache(maxsize=2, typed=True)\ndef pick(n):\n    return 2",
    "method": "class Box:\n  @functools.cache\n  def pick(self, n): return 2\npick = Box().pick",
    "cached_property": (
        "class Box:\n    @functools.cached_property\n    def two(self): return 2\n"
        "pick = lambda n: Box().two"
    ),
    "singledispatch": (
        "@functools.singledispatch\ndef pick(n): return 0\n@pick.register\ndef _(n: int): return 2"
    ),
    "partial": "pick = functools.partial(functools.cache(lambda a, n: a), 2)",
    "vectorize": "import numpy\ntwo = numpy.vectorize(lambda n: 2)\npick = lambda n: int(two(n))",
    "lock": "import threading\nlock = threading.Lock()\ndef pick(n):\n    with lock: return 2",
    "annotations": (
        "import dataclasses, typing\nif typing.TYPE_CHECKING:\n    from numpy import ndarray\n"
        "@dataclasses.dataclass\nclass Box:\n    size: NDARRAY = 2\n"
        "class Pair(typing.NamedTuple):\n    first: NDARRAY\n"
        "@functools.cache\ndef pick(n: NDARRAY) -> NDARRAY: return Pair(Box().size).first"
    ).replace("NDARRAY", "ndarray" if sys.version_info >= (3, 14) else "'ndarray'"),
}


@pytest.mark.parametrize("helper", HELPERS.values(), ids=HELPERS)
def test_helpers_work_in_a_study_from_a_file_a_sibling_or_a_notebook(helper):
    helper = f"import functools\n{helper}"
    cell = {"__name__": "__main__"}
    exec(AGENT.format(top=helper, body="        return pick(3)"), cell)
    agents = [
        submit("own", 0, helper, "return pick(3)", {}),
        submit("beside", 0, "import tools", "return tools.pick(3)", {"tools.py": helper}),
        cell["Agent"],
    ]
    assert [trained(agent) for agent in agents] == compared(agents) == [-100] * 3


@pytest.mark.skipif(sys.version_info < (3, 14), reason="annotations are evaluated at once")
def test_a_method_may_be_annotated_with_a_name_that_only_type_checkers_see():
    agent = submit("typed", 0, "", "return 2", {})
    file = Path("typed/agent.py")
    text = file.read_text().replace("rng)", "rng: Generator, *, size: Size = 1)")
    file.write_text(
        text.replace("self, state)", "self, state: State) -> Action") + "    size: Size"
    )
    assert [trained(agent)] == compared(agent, size=2) == [-100]


@pytest.mark.parametrize("error", ["EOFError", "BrokenPipeError", "SystemExit"])
def test_the_command_shows_an_agents_error_as_its_own(error, command):
    agent = submit("alice", 0, "", f"raise {error}(32, 'no more')", {})
    status, _, errors = command("train", agent)
    assert status == 1 and errors.startswith(f"Error: {error}") and "agent.py, line 8" in errors
    assert command("train", submit("bob", 0, "", "raise KeyboardInterrupt", {}))[0] == 130
