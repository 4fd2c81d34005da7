"""Tiles, starts and patrols in training, exact scores, saved runs and studies."""

import json
import warnings

import gymnasium as gym
import numpy as np
import pytest
from support import BUSY, assert_engines_agree, assert_same_table, custom

import squirrel_gym as sg
from squirrel_gym.envs.single import SmallMazeEnv
from squirrel_gym.mdp.making import as_problem
from squirrel_gym.reports import folder
from squirrel_gym.reports.sources import learned, problem_of

MAZE = "SquirrelMaze-v0"
RIGHTWARD = [0] * 64
CHANGES = [
    {},
    {"slip": 0},
    {"slip_to": "any"},
    {"hunters_end_episode": False},
    {"regrow_acorns": True},
    {"maze": [*BUSY["maze"][:3], ".S..."]},
    {"maze": [*BUSY["maze"][:3], "....."]},
    {"patrols": None},
    {"patrols": [[[2, 2], [0, 2]], [[3, 3], [3, 4]]]},
    {"patrols": [[[0, 2], [2, 2]]]},
    {"tiles": BUSY["tiles"] | {"~": "."}},
    {"tiles": BUSY["tiles"] | {"~": {"like": ".", "push": [-1, 1]}}},
    {"tiles": BUSY["tiles"] | {"$": {"like": "B", "reward": 8}}},
    {"tiles": BUSY["tiles"] | {"$": {"like": "B", "reward": 7, "push": [0, 1]}}},
]


@pytest.mark.parametrize("change", CHANGES, ids=str)
@pytest.mark.parametrize("options", [None, {"start": (1, 4)}], ids=str)
def test_the_engines_agree(change, options):
    assert_engines_agree("q-learning", custom(**BUSY | change), 150, reset_options=options)


def test_every_option_and_start_has_its_own_digest():
    problems = [as_problem(custom(**BUSY | change)) for change in CHANGES]
    problems += [as_problem(custom(**BUSY), {"start": (row, 0)}) for row in range(4)]
    assert len({problem.digest for problem in problems}) == len(problems)


@pytest.mark.parametrize("options", [None, {"start": (1, 4)}], ids=str)
def test_tabulating_a_wrapped_maze_finds_its_table(options):
    env = custom(**BUSY | {"regrow_acorns": True})
    found = sg.tabulate(gym.Wrapper(env), reset_options=options)
    start = np.eye(80)[9] if options else env.unwrapped.initial_state_distrib
    assert_same_table(found, env.unwrapped.P, start)


def test_a_chosen_start_is_scored_exactly():
    env = gym.make(MAZE)
    for start, total in ((0, 2), 10), ((0, 1), 20), ((1, 1), -20):
        score = sg.evaluate(RIGHTWARD, env, reset_options={"start": start})
        assert (score.mean_return, score.exact) == (total, True)
    assert env.reset()[0] == 12 and sg.evaluate(RIGHTWARD, env).mean_return == -30
    with pytest.raises(ValueError, match=r"no episode can start at \(0, 3\)"):
        sg.train("random", MAZE, reset_options={"start": (0, 3)})


def test_each_start_has_its_own_ceiling():
    env = custom(["S..G"], rewards={"away": -11})
    scores = [sg.evaluate([0] * 4, env, reset_options={"start": (0, col)}) for col in range(3)]
    assert [score.ceiling for score in scores] == [30, 20, 10]


def test_a_maze_with_a_reset_of_its_own_is_still_stepped():
    class Stubborn(SmallMazeEnv):
        follows_table = True

        def reset(self, *, seed=None, options=None):
            return super().reset(seed=seed)

    score = sg.evaluate(RIGHTWARD, Stubborn(), episodes=2, reset_options={"start": (0, 2)})
    assert (score.mean_return, score.exact) == (-30, False)


def test_a_saved_run_remakes_its_maze_and_start(tmp_path):
    rows = [row.replace(".", "_") for row in BUSY["maze"]]
    (path := tmp_path / "maze.txt").write_text("\n".join(rows))
    given = {"maze": None, "maze_file": path, "tiles": BUSY["tiles"] | {"_": "."}}
    env = custom(**BUSY | given | {"patrols": np.array(BUSY["patrols"])})
    run = sg.train("q-learning", env, episodes=20, reset_options={"start": (1, 4)})
    run.save(tmp_path / "run.npz"), path.unlink()
    loaded = sg.load(tmp_path / "run.npz")
    with warnings.catch_warnings(action="error"):
        again = loaded.make_env()
        problem_of(loaded, as_problem(env, {"start": [1, 4]}))
    assert again.reset()[0] == 9 and again.unwrapped.P == custom(**BUSY).unwrapped.P
    assert sg.evaluate(loaded) == sg.evaluate(run.policy, env, reset_options={"start": (1, 4)})
    with pytest.warns(UserWarning, match="its reset options are"):
        problem_of(loaded, as_problem(env, {"start": (1, 0)}))


def test_a_study_tells_starts_apart():
    starts = [{}, {"start": [1, 4]}, {"start": [3, 0]}]
    envs = [
        {"id": "SquirrelMaze-custom-v0", "args": BUSY, "reset_options": each, "label": str(number)}
        for number, each in enumerate(starts)
    ]
    rows = sg.compare("q-learning", envs, seeds=1, episodes=30, workers=1).rows
    for row in rows:
        options = starts[int(row["env"])]
        run = sg.train(
            "q-learning", custom(**BUSY), episodes=30, seed=row["seed"], reset_options=options
        )
        assert (row["mean_return"], row["exact"]) == (sg.evaluate(run).mean_return, True)
    assert len({row["ceiling"] for row in rows}) == 3


def test_a_stored_study_keys_runs_by_their_start_and_remakes_its_maze(tmp_path, monkeypatch):
    def study(options):
        entry = {"id": "SquirrelMaze-custom-v0", "args": BUSY, "reset_options": options}
        return sg.compare("sarsa", entry, seeds=1, episodes=5, workers=1, out=tmp_path)

    monkeypatch.setattr(folder, "MOST_ENVS_PLOTTED", 0)
    starts = {"start": [1, 4]}, {"start": (1, 4)}, {"start": [1, 0]}, {}
    assert [study(options).ran for options in starts] == [1, 0, 1, 1]
    problem = learned(sg.load(tmp_path), None).problem
    assert problem.digest == as_problem(custom(**BUSY)).digest and not problem.why_stepped


def test_solve_takes_a_start(command):
    words = "solve", "SquirrelMaze-windy-v0", "--json", "--reset-option"
    facts = json.loads(command(*words, "start=[4,8]")[1])
    assert (facts["ceiling"], facts["tabulated"]) == (-1, False)
    status, _, errors = command(*words, "start=[3,7]")
    assert status and "no episode can start at (3, 7)" in errors
