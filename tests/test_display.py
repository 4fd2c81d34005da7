"""Results print briefly, and in a notebook users' text stays text."""

import gymnasium as gym
import pytest
from support import Plain

import squirrel_gym as sg

TRICK = "<script>alert('$x$')</script>"


def things():
    env = sg.TableEnv([[[(1.0, 0, 1.0, True)]]])
    env.name = TRICK
    spec = {"title": TRICK, "agents": [{"name": "random", "label": TRICK}], "envs": [env]}
    results = sg.study(spec | {"seeds": 2, "episodes": 2}, workers=1)
    return env, results, sg.train(type(TRICK, (Plain,), {}), env, episodes=2)


def test_users_text_is_escaped():
    for thing in things():
        assert TRICK in repr(thing).replace("\\'", "'")
        assert "<script" not in thing._repr_html_() and "&lt;script&gt;" in thing._repr_html_()


@pytest.mark.parametrize("env", ["SquirrelMaze-8x8-v0", "Taxi-v4"])
def test_each_summary_is_short_and_has_its_main_figure(env):
    run, best = sg.train("q-learning", env, episodes=50), sg.solve(env)
    score = sg.evaluate(best, env)
    figures = f"{run.steps:,} steps", f"{len(best.values):,} states", f"{score.ceiling:.4g}"
    for thing, figure in zip((run, best, score), figures, strict=True):
        assert figure in repr(thing) and figure in thing._repr_html_()
        assert len(repr(thing).splitlines()) <= 12 and "array" not in repr(thing)


def test_a_maze_prints_its_map_and_shows_its_picture():
    env = gym.make("SquirrelMaze-stoch-v0")
    assert "map A..G ..H. .B.. S..X; slip 0.3" in str(env)
    assert '<img src="data:image/png;base64,iVBOR' in env.unwrapped._repr_html_()
