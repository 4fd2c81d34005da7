import json
from pathlib import Path

import gymnasium as gym
import pytest

import squirrel_gym as sg
from squirrel_gym.plugins.contract import settings_of


def test_compare_with_no_arguments(command):
    status, out, _ = command("compare")
    assert status == 0 and "120 new" in out and out.count("Return [95% interval]") == 3
    assert all(
        text in out for text in ("210.0 (all 10 seeds)", "153.7", "0.7442", "expected-sarsa")
    )


def test_train_save_and_watch_on_a_maze_of_ones_own(command):
    Path("maze.txt").write_text("S A\n. G\n")
    words = (
        "train",
        "q-learning",
        "--maze",
        "maze.txt",
        "--env-arg",
        'rewards={"home": 1}',
        "--episodes",
        300,
    )
    status, out, _ = command(*words, "--out", "out", "--json")
    assert status == 0 and json.loads(out)["mean_return"] == 51
    assert len(list(Path("out").glob("*.png"))) == 7
    assert "run.1.npz" in command(*words, "--out", "out", "--seed", 1)[2]
    assert [sg.load(f"out/{name}.npz").seed for name in ("run.1", "run")] == [0, 1]
    Path("maze.txt").unlink()
    assert command("watch", "out/run.npz", "--gif", "a.gif", "--rollouts", 2)[1].endswith(
        "51, 51\n"
    )


def test_watching_a_wrapped_run_asks_for_the_env(command):
    sg.train("q-learning", sg.AvoidRevisits(gym.make("SquirrelMaze-v0")), episodes=1).save(
        "run.npz"
    )
    words = "watch", "run.npz", "--gif", "a.gif", "--rollouts", 1
    status, _, err = command(*words)
    assert status == 1 and "AvoidRevisits" in err and "--env" in err
    assert command(*words, "--env", "SquirrelMaze-v0")[0] == 0


def test_solve_draws_the_policy(command):
    Path("maze.txt").write_text("S...G\n####.")
    status, out, _ = command("solve", "--maze", "maze.txt", "--plot", "policy.png")
    assert status == 0 and "S→  →  →  → G \n#  #  #  #   ↑" in out and Path("policy.png").exists()
    solved = json.loads(command("solve", "FrozenLake-v1", "--env-arg", "map_name=8x8", "--json")[1])
    assert solved["start_value"] == pytest.approx(0.414640, abs=1e-6) and solved["findings"] == []


@pytest.mark.parametrize(
    "words, finding",
    [
        ("SquirrelMaze-classic-v0", "never ends the episode. It farms the loop (2, 1) -> "),
        ("SquirrelMaze-classic-stoch-v0", "never ends the episode unless it slips. It farms"),
        ("SquirrelMaze-v0 --step-limit 5", "beyond the step limit: it is 6 steps away"),
        ("SquirrelMaze-custom-v0 --env-arg maze=SHG", "Home cannot be reached"),
        ("SquirrelMaze-v0 --env-arg rewards={'away':1}", "pays 11.00 every 2 steps"),
    ],
)
def test_the_audit(command, words, finding):
    assert finding in command("solve", *words.split())[1]


def test_check_agent(command):
    assert command("check-agent", "support:Plain")[0] == 0
    status, out, _ = command("check-agent", "support:Plain", "--set", "alpha=0")
    assert status == 1 and "- learns:" in out


@pytest.mark.parametrize(
    "words, cause",
    [
        ("trian", "train"),
        ("train", "AGENT"),
        ("train q-lerning", "Did you mean 'q-learning'"),
        ("train sarsa SquirelMaze-v0", "Did you mean 'SquirrelMaze-v0'"),
        ("train sarsa FrozenLake-v0", "v1"),
        ("train sarsa CartPole-v1", "continuous"),
        ("train sarsa --set alpha", "KEY=VALUE"),
        ("train sarsa --set alpha=0,1", "alpha must be"),
        ("train sarsa --set seed=1", "unknown Sarsa setting 'seed'"),
        ("train sarsa --episodes many", "--episodes"),
        ("train sarsa --env-arg slip=2", "slip must be"),
        ("train sarsa FrozenLake-v1 --env-arg map_name=9x9", "9x9"),
        ("train sarsa --step-limit 0", "step limit"),
        ("train sarsa --maze missing.txt", "missing.txt: No such file"),
        ("train sarsa SquirrelMaze-v0 --maze m.txt", "SquirrelMaze-custom-v0"),
        ("train missing.py:Agent", "missing.py"),
        ("solve SquirrelMaze-classic-v0 --gamma 1", "infinite"),
        ("watch missing.npz", "missing.npz"),
        ("watch sarsa --set seed=1", "unknown Sarsa setting 'seed'"),
        ("play Taxi-v4", "arrow keys"),
        ("compare --set planning_steps=3", "planning_steps"),
        ("compare --seeds 0", "seeds"),
        ("study missing.toml --out out", "missing.toml"),
    ],
)
@pytest.mark.filterwarnings("ignore::DeprecationWarning")
def test_a_mistake_gets_one_line(command, words, cause):
    status, out, err = command(*words.split())
    assert status != 0 and out == ""
    assert err.startswith("Error: ") and err.count("\n") == 1 and cause in err


@pytest.mark.parametrize(
    "words, cure",
    [("watch no-such-agent --gif m.mp4", "m.gif"), ("solve NoSuchEnv-v0 --plot x.pdf", "x.png")],
)
def test_another_formats_name_is_refused_before_any_work(command, words, cure):
    status, _, err = command(*words.split())
    assert status == 2 and f"name it {cure}" in err and list(Path().iterdir()) == []


@pytest.mark.parametrize("name", ["film.GIF", "film"])
def test_a_name_that_claims_no_other_format_is_taken(command, name):
    assert command("watch", "--episodes", 1, "--rollouts", 1, "--speed", 64, "--gif", name)[0] == 0
    assert Path(name).read_bytes().startswith(b"GIF89a")


def test_a_settings_help_goes_on_over_indented_lines():
    found = settings_of(sg.ValueAgent)
    assert found["initial_q"].help.endswith("a high one makes the agent try everything")
    assert found["gamma"].help == "discount, from 0 to 1"
