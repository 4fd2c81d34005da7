import pytest
from support import ROOT

import squirrel_gym as sg
from squirrel_gym.studies.spec import make_plan, read_plan

BASE = {"agents": ["q-learning"], "envs": ["FrozenLake-v1"]}


def test_a_setting_goes_to_the_agents_that_have_it():
    agents = ["random", "sarsa", {"name": "dyna-q", "settings": {"alpha": 0.9}}]
    envs = [{"id": "FrozenLake-v1", "args": {"map_name": "8x8"}, "step_limit": [5, 9]}]
    plan = make_plan(
        {"agents": agents, "envs": envs, "settings": {"alpha": [0.1, 0.2], "planning_steps": 2}}, ""
    )
    assert [(setup.agent.label, setup.settings) for setup in plan.setups] == 2 * [
        ("random", {}),
        ("sarsa", {"alpha": 0.1}),
        ("sarsa", {"alpha": 0.2}),
        ("dyna-q", {"alpha": 0.9, "planning_steps": 2}),
    ]
    assert plan.setups[-1].env.label == "FrozenLake-v1 (map_name=8x8), 9 steps"
    assert plan.setups[-1].env.problem.step_limit == 9


@pytest.mark.parametrize(
    "change, message",
    [
        ({"seed": 3}, "unknown key 'seed'. Did you mean 'seeds'"),
        ({"seeds": "10"}, "seeds must be a whole number"),
        ({"seeds": [1, 1]}, "seeds lists a seed twice"),
        ({"episodes": 0}, "episodes must be"),
        ({"agents": []}, "agents must list"),
        ({"agents": ["sarsa", "sarza"]}, r"agents\[1\]: unknown agent 'sarza'"),
        ({"agents": [{"name": "sarsa", "alpha": 1}]}, r"agents\[0\]: unknown key 'alpha'"),
        ({"agents": [{"name": "sarsa", "settings": {"alfa": 1}}]}, r"agents\[0\].*'alfa'"),
        ({"settings": {"planning_steps": 5}}, "settings: unknown setting 'planning_steps'"),
        ({"settings": {"alpha": [0.1, 7]}}, "alpha must be .* not 7"),
        ({"settings": {"alpha": []}}, "settings.alpha must list"),
        ({"envs": ["CartPole-v1"]}, r"envs\[0\]: .*continuous"),
        (
            {"envs": [{"id": "FrozenLake-v1", "args": {"slippery": 0}}]},
            "Did you mean 'is_slippery'",
        ),
        ({"envs": [{"id": "FrozenLake-v1", "step_limit": 0}]}, r"envs\[0\]: step_limit"),
        ({"settings": dict.fromkeys(["alpha", "gamma", "epsilon"], range(10**4))}, "limits are"),
        ({"seeds": 10**12}, "seeds must be"),
    ],
)
def test_errors_name_the_key_before_anything_is_written(change, message, tmp_path):
    with pytest.raises(ValueError, match=message):
        sg.study(BASE | change, tmp_path / "out")
    assert not (tmp_path / "out").exists()


def test_a_file_as_windows_saves_it(tmp_path):
    path = tmp_path / "mine.toml"
    path.write_bytes(b'\xef\xbb\xbfagents = "sarsa"\r\nenvs = "Taxi-v4"\r\n')
    assert (read_plan(path).title, read_plan(path).seeds) == ("mine", list(range(10)))
    path.write_text("agents = sarsa")
    with pytest.raises(ValueError, match="mine.toml: .*line 1"):
        read_plan(path)


def test_the_example_studies_are_valid():
    paths = (ROOT / "examples/studies").glob("*.toml")
    sizes = {path.stem: len(read_plan(path).setups) for path in paths}
    assert sizes == {"lake": 8, "classic": 6, "classic-sweep": 54, "maze-size": 12}
