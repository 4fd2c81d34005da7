import json
import shutil

import pytest
from support import AGENTS, ROOT, python

import squirrel_gym as sg


@pytest.fixture
def install(tmp_path, monkeypatch):
    def add(distribution, entry):
        info = tmp_path / distribution / f"{distribution}-2.0.dist-info"
        info.mkdir(parents=True)
        (info / "METADATA").write_text(f"Name: {distribution}\nVersion: 2.0\n")
        (info / "entry_points.txt").write_text(f"[squirrel_gym.agents]\n{entry}\n")
        monkeypatch.syspath_prepend(info.parent)

    return add


def test_the_built_ins_are_plugins_and_typos_get_a_suggestion():
    assert set(AGENTS) <= set(sg.available_agents())
    with pytest.raises(ValueError, match="Did you mean 'q-learning'"):
        sg.make_agent("qlearning", 1, 1)


def test_a_broken_plugin_is_shown_and_harms_no_other(install, command):
    install("shaky", "wobbly = no_such_module:Agent")
    status, out, _ = command("list")
    assert status == 0 and "from shaky 2.0: ModuleNotFoundError" in out
    assert "trace_decay=0.5" in out and "alpha: step size" in out
    assert command("train", "q-learning", "--episodes", 5)[0] == 0
    assert "shaky" in command("train", "wobbly")[2]


def test_two_plugins_with_one_name_both_stay_reachable(install):
    install("rival", "sarsa = support:Plain")
    with pytest.raises(ValueError, match="rival/sarsa") as caught:
        sg.make_agent("sarsa", 1, 1)
    names = ["rival/sarsa", "squirrel-gym/sarsa"]
    assert names[1] in str(caught.value) and set(names) <= set(sg.available_agents())
    assert [type(sg.make_agent(name, 1, 1)).__name__ for name in names] == ["Plain", "Sarsa"]


@pytest.mark.parametrize("target", ["support:Plain [extra]", "support : Plain[one, two]"])
def test_an_entry_point_may_name_extras(install, target):
    install("extended", f"plain = {target}")
    assert type(sg.make_agent("plain", 1, 1)).__name__ == "Plain"


def test_agents_without_packaging(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for mark in (1, 2):
        (tmp_path / "mine.py").write_text(
            f"import support\nclass Mine(support.Plain): mark = {mark}"
        )
        assert sg.make_agent("mine.py:Mine", 1, 1).mark == mark
    assert sg.make_agent("mine:Mine", 1, 1).mark == 2
    with pytest.raises(ImportError, match="Did you mean 'Mine'"):
        sg.make_agent("mine.py:Min", 1, 1)


def test_the_example_package_works_once_pip_has_installed_it(tmp_path):
    source = shutil.copytree(ROOT / "examples/curious-agent", tmp_path / "source")
    offline = "--no-build-isolation", "--no-index"
    python("-m", "pip", "install", *offline, "--target", tmp_path / "site", source)

    def run(*words):
        return python(
            "-m", "squirrel_gym", *words, cwd=tmp_path, PYTHONPATH=str(tmp_path / "site")
        ).stdout

    assert "curious (curious-agent 1.0)" in run("list")
    trained = json.loads(run("train", "curious", "SquirrelMaze-stoch-v0", "--json"))
    assert trained["engine"] == "compiled" and trained["mean_return"] > 120
    compared = json.loads(run("compare", "--agent", "curious", "--seeds", "1", "--json"))
    assert compared["rows"][1]["mean_return"] == trained["mean_return"]
    assert "Wrote curious.gif" in run("watch", "curious", "--rollouts", "1", "--gif", "curious.gif")
