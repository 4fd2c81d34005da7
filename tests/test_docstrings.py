"""`help()` teaches: every public callable has a full docstring, and every example holds."""

import dataclasses
import doctest
import importlib
import inspect
import re
from concurrent.futures import ThreadPoolExecutor
from functools import cached_property
from pathlib import Path

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.envs.registration import load_env_creator

import squirrel_agents
import squirrel_gym as sg
from squirrel_gym import experiments, leaderboards
from squirrel_gym.envs import options, registration
from squirrel_gym.envs.single import SquirrelMazeEnv
from squirrel_gym.envs.vector import SquirrelMazeVectorEnv
from squirrel_gym.viewer.playback import Playback

MAZES = SquirrelMazeEnv, SquirrelMazeVectorEnv
SPECS = [gym.spec(env_id) for env_id in (*registration.ENV_IDS, *registration.BENCHMARK_IDS)]
ENVS = {
    target.partition(":")[2]: load_env_creator(target)
    for spec in SPECS
    for target in (spec.entry_point, spec.vector_entry_point)
    if target
}
PUBLIC = ENVS | {
    name: getattr(module, name)
    for module in (sg, sg.plots, squirrel_agents)
    for name in module.__all__
    if name not in ("plots", "ScheduleLike")  # a module and a type alias
}
# Only the package itself uses these, though their names have no underscore.
INTERNAL = {
    "Run.find_regret",
    "Run.to_bytes",
    "Score.facts",
    "Solution.within",
    "SquirrelMazeEnv.chosen_start",
    "SquirrelMazeEnv.suggest_step_limit",
    "SquirrelMazeVectorEnv.close_extras",
}


def members():
    """The public methods and properties. `sg.Agent` speaks for those of the built-in agents."""
    classes = [each for name in sg.__all__ if inspect.isclass(each := getattr(sg, name))]
    for cls in (*classes, *MAZES):
        for name, member in vars(cls).items():
            label, member = f"{cls.__name__}.{name}", getattr(member, "__func__", member)
            if name.startswith("_") or label in INTERNAL:
                continue
            if issubclass(cls, gym.Wrapper):  # its methods inherit Gymnasium's docstrings
                continue
            if inspect.isfunction(member) or isinstance(member, property | cached_property):
                yield label, member


def docstrings_with_examples():
    """Each one once, though subclasses may share it."""
    found = {}
    for package in (sg, squirrel_agents):
        folder = Path(package.__file__).parent
        for path in sorted(folder.rglob("*.py")):
            if ">>>" in path.read_text(encoding="utf-8"):
                parts = package.__name__, *path.relative_to(folder).with_suffix("").parts
                module = importlib.import_module(".".join(parts).removesuffix(".__init__"))
                found |= {
                    t.docstring: t for t in doctest.DocTestFinder().find(module) if t.examples
                }
    return list(found.values())


MEMBERS, EXAMPLES = dict(members()), docstrings_with_examples()


def entries(doc, heading):
    """The names that a section explains. One entry may have several, as in `a, b: text`."""
    section = re.search(rf"^{heading}:\n((?:    .*\n?)+)", doc, re.MULTILINE)
    lists = re.findall(r"^    ([\w*, ]+): \S", section[1] if section else "", re.MULTILINE)
    return {name.lstrip("*") for names in lists for name in names.split(", ")}


def parameters(thing):
    if not inspect.isclass(thing):
        return set(inspect.signature(thing).parameters) - {"self"} - {"cls"}
    if thing is sg.Agent or issubclass(thing, BaseException | sg.Event):
        return set()  # users do not make these
    names = parameters(thing.__init__)
    if issubclass(thing, MAZES):
        return names - {"options"} | parameters(options._dynamics)
    return names


def gaps(thing, needs_example=True):
    """What the docstring lacks."""
    if not (doc := inspect.cleandoc(thing.__doc__ or "")):
        return ["a docstring"]
    if not callable(thing):
        return []
    explained = entries(doc, "Args")
    if dataclasses.is_dataclass(thing):
        explained |= entries(doc, "Attributes")
    lacking = [
        f"an entry for {name}"
        for name in sorted(parameters(thing) - explained)
        if not name.startswith("_") and f"{thing.__name__}.{name}" not in INTERNAL
    ]
    has_result = inspect.isfunction(thing) and thing.__annotations__.get("return") is not None
    if has_result and not re.search(r"^(Returns|Yields):$", doc, re.MULTILINE):
        lacking.append("Returns")
    if needs_example and "Example:\n    >>> " not in doc:
        lacking.append("an example")
    return lacking


def test_every_public_callable_has_a_full_docstring():
    found = {name: gaps(thing) for name, thing in PUBLIC.items()}
    found |= {name: gaps(member, needs_example=False) for name, member in MEMBERS.items()}
    assert {name: lacking for name, lacking in found.items() if lacking} == {}


def test_gaps_are_noticed():
    def bare(): ...

    def thin(given, forgotten) -> int:
        """A summary.

        Args:
            given: Explained.
        """

    assert gaps(bare) == ["a docstring"]
    assert gaps(thin) == ["an entry for forgotten", "Returns", "an example"]


def test_every_public_example_is_among_those_run():
    run = {test.docstring for test in EXAMPLES}
    docs = {name: thing.__doc__ or "" for name, thing in (PUBLIC | MEMBERS).items()}
    assert [name for name, doc in docs.items() if ">>>" in doc and doc not in run] == []


@pytest.mark.parametrize("name", ENVS)
def test_an_env_gives_its_spaces_rewards_and_endings(name):
    for heading in ("Observations", "Actions", "Rewards", "Endings"):
        assert f"{heading}: " in ENVS[name].__doc__


@pytest.fixture
def shortcuts(monkeypatch):
    """Leave out what is slow and has tests of its own: processes, reports and waiting."""
    open_pool, only_q = experiments.open_pool, {"q-learning": leaderboards.plugins()["q-learning"]}
    monkeypatch.setattr(leaderboards, "plugins", lambda: only_q)
    monkeypatch.setattr(leaderboards, "ENVS", leaderboards.ENVS[:1])
    monkeypatch.setattr(experiments, "_write_folder", lambda *_: None)
    monkeypatch.setattr(Playback, "_play", lambda self, window: None)
    with ThreadPoolExecutor(1) as thread:
        monkeypatch.setattr(experiments, "open_pool", lambda *_: open_pool(1, None, thread))
        yield


@pytest.mark.parametrize("test", EXAMPLES, ids=lambda test: test.name)
def test_the_example_holds(test, shortcuts, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert not any(example.options.get(doctest.SKIP) for example in test.examples)
    test.globs, report = {"__name__": "__main__", "sg": sg, "np": np, "gym": gym}, []
    runner = doctest.DocTestRunner(verbose=False, optionflags=doctest.ELLIPSIS)
    assert not runner.run(test, out=report.append).failed, "".join(report)
