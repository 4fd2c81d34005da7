import json
import warnings
from concurrent.futures import ThreadPoolExecutor

import pytest
from support import Plain

import squirrel_gym as sg
from squirrel_gym.compiler.failures import CompileError
from squirrel_gym.studies import outcomes

SMALL = {"envs": "FrozenLake-v1", "seeds": 2, "episodes": 20}


@pytest.fixture(autouse=True)
def no_report(monkeypatch):
    monkeypatch.setattr("squirrel_gym.reports.folder.write_study", lambda *_: None)


def engines(rows):
    return {row["engine"] for row in rows}


def test_a_forced_engine_runs_and_is_never_answered_by_the_other(tmp_path):
    def compare(engine):
        return sg.compare("q-learning", **SMALL, engine=engine, out=tmp_path)

    auto, stepwise, compiled = map(compare, ("auto", "stepwise", "compiled"))
    assert engines(auto.rows + compiled.rows) == {"compiled"}
    assert engines(stepwise.rows) == {"stepwise"}
    assert [row["steps"] for row in stepwise.rows] == [row["steps"] for row in compiled.rows]
    again = compare("stepwise")
    assert again.ran == 0 and engines(again.rows) == {"stepwise"}


def test_files_and_commands_take_an_engine(command, tmp_path):
    def ran_on(*words):
        return engines(json.loads(command(*words, "--json")[1])["rows"])

    (tmp_path / "s.toml").write_text(
        'agents = "q-learning"\nenvs = "FrozenLake-v1"\nepisodes = 2\nengine = "stepwise"'
    )
    assert ran_on("study", "s.toml", "--out", "out") == {"stepwise"}
    assert ran_on("study", "s.toml", "--out", "out", "--engine", "auto") == {"compiled"}
    assert ran_on("compare", "--episodes", 2, "--seeds", 1, "--engine", "stepwise") == {"stepwise"}


@pytest.mark.parametrize(
    "agent, env, engine, message",
    [
        ("sarsa", "FrozenLake-v1", "compile", "Did you mean 'compiled'"),
        (Plain, "FrozenLake-v1", "compiled", r"agents\[0\] \(Plain\).*not marked"),
        ("sarsa", "Blackjack-v1", "compiled", "on Blackjack-v1: the compiled engine cannot"),
    ],
)
def test_an_engine_that_cannot_be_used_is_refused_at_once(agent, env, engine, message, tmp_path):
    with pytest.raises(ValueError, match=message):
        sg.compare(agent, env, engine=engine, out=tmp_path / "out")
    assert not (tmp_path / "out").exists()


def test_a_class_that_does_not_compile_stops_a_compiled_study():
    @sg.compiled
    class Dynamic(Plain):
        def act(self, state):
            return eval("0")

    with pytest.raises(CompileError, match="Dynamic"):
        sg.compare(Dynamic, **SMALL, engine="compiled")


def test_a_fallback_is_noted_once_for_each_agent_and_adds_no_column(monkeypatch, tmp_path):
    class FallsBackLate(outcomes.LiveRun):
        def run_until(self, *arguments):
            super().run_until(*arguments)
            if type(self.agent).__name__ != "Sarsa":
                self.fallback = self.why_stepwise = "line 3 needs Python"

    agents = ["q-learning", "sarsa", "double-q"]
    columns = sg.compare(agents, **SMALL, alpha=0.1, engine="stepwise").rows[0].keys()
    monkeypatch.setattr(outcomes, "LiveRun", FallsBackLate)
    for _ in ("run", "resumed"):
        with ThreadPoolExecutor(1) as here, warnings.catch_warnings(record=True) as notes:
            warnings.simplefilter("always", sg.TrainingWarning)
            results = sg.compare(agents, **SMALL, alpha=[0.1, 0.2], executor=here, out=tmp_path)
        assert [str(note.message) for note in notes if note.category is sg.TrainingWarning] == [
            "q-learning: line 3 needs Python",
            "double-q: line 3 needs Python",
        ]
        assert results.rows[0].keys() == columns and results.rows[0]["engine"] == "stepwise"
