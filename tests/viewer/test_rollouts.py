import base64
import io
import pickle
import random
import re
import subprocess
import sys
import time
from types import SimpleNamespace

import gymnasium as gym
import numpy as np
import pytest
from PIL import Image, ImageSequence

import squirrel_gym as sg
from squirrel_gym.render.terminal import picture_of_text
from squirrel_gym.render.window import NoDisplayError
from squirrel_gym.viewer import replay

MAZE, LAKE = "SquirrelMaze-v0", "FrozenLake-v1"


class Corridor(gym.Env):
    """Strides of 1 or 2, by a generator that no seed reaches."""

    observation_space, action_space = gym.spaces.Discrete(8), gym.spaces.Discrete(2)

    def __init__(self):
        self.rng = np.random.default_rng()

    def stride(self):
        return int(self.rng.integers(1, 3))

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.place = options["place"] if options else 0
        return self.place, {}

    def step(self, action):
        self.place += action * self.stride()
        return self.place, -1, self.place >= 6, False, {}


class Lit(Corridor):
    def render(self):
        pixels = np.zeros((8, 384, 3), np.uint8)
        pixels[:, 48 * self.place : 48 * (self.place + 1)] = 255
        return pixels


class GloballyLit(Lit):
    def stride(self):
        return random.randint(1, 2)


class Prepared(Lit):
    def __init__(self, render_mode=None):
        self.paint = super().render if render_mode else None

    def stride(self):
        return 1

    def render(self):
        return self.paint()


class Written(Corridor):
    metadata = {"render_modes": ["ansi"]}  # noqa: RUF012

    def render(self):
        return ".\n" * self.place + "@" if self.render_mode == "ansi" else None


class Printed(Corridor):
    def render(self):
        print("." * self.place + "@")


def onward(observation):
    return 1


def frames(file):
    with Image.open(file) as film:
        return [np.asarray(frame.convert("RGB"), int) for frame in ImageSequence.Iterator(film)]


def places(file):
    return [int(frame[4, 24::48, 0].argmax()) for frame in frames(file)]


@pytest.fixture
def gif(tmp_path):
    return tmp_path / "a.gif"


@pytest.mark.parametrize("env_id", [LAKE, "Blackjack-v1", "CartPole-v1", "Pendulum-v1"])
def test_a_rollout_is_what_stepping_by_hand_gives(env_id):
    action = np.ones(1, np.float32) if env_id == "Pendulum-v1" else 1
    episode = sg.rollout(lambda observation: action, env_id, seed=3)
    env = gym.make(env_id)
    states, rewards, ending = [env.reset(seed=3)[0]], [], [False, False]
    while not any(ending):
        state, reward, *ending, _ = env.step(action)
        states.append(state)
        rewards.append(float(reward))
    np.testing.assert_equal(episode.states, states)
    assert episode.rewards == rewards and episode.actions == [action] * len(rewards)
    assert [episode.terminated, episode.truncated, episode.total_reward] == [*ending, sum(rewards)]


def test_a_run_knows_its_env():
    episode = sg.rollout(sg.train("q-learning", "CliffWalking-v1", episodes=2000))
    assert repr(episode) == "<Rollout on CliffWalking-v1: 13 steps, return -13, success>"


def test_an_undrawn_rollout_loads_no_pygame():
    code = (
        f"import sys, squirrel_gym as sg; repr(sg.rollout([0] * 16, {LAKE!r}));"
        "assert not {'pygame', 'PIL'} & set(sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


@pytest.mark.parametrize("kind", [Lit, GloballyLit])
def test_the_gif_is_that_very_episode(kind, gif):
    env = kind()
    episodes = [
        sg.rollout(lambda _: random.randint(1, 1), env, seed=seed, reset_options={"place": 1})
        for seed in range(4)
    ]
    env.place = 3
    for episode in episodes * 2:
        episode.save(gif)
        assert places(gif) == episode.states and episode.states[0] == 1
    assert env.place == 3


def test_an_episode_that_cannot_be_repeated_is_not_faked(gif):
    class Clocked(Lit):
        def step(self, action):
            return 6, time.perf_counter(), True, False, {}

    with pytest.raises(ValueError, match=r"something else at step 1.*sg\.watch"):
        sg.rollout(onward, Clocked()).save(gif)
    sg.watch(onward, Clocked(), gif=gif)
    assert places(gif) == [0, 0]


def test_a_named_env_is_made_to_draw(gif):
    sg.rollout(onward, f"{__file__}:Prepared").save(gif)
    assert places(gif) == list(range(7))
    sg.watch(onward, f"{__file__}:Prepared", gif=gif, reset_options={"place": 4})
    assert places(gif) == [4, 5, 6]


def test_an_instance_is_left_without_a_render_mode(gif, tmp_path):
    lake, best = gym.make(LAKE), sg.solve(LAKE)
    sg.watch(best, lake, gif=gif, seed=1)
    assert lake.render_mode is None and lake.unwrapped.window_surface is None
    assert pickle.loads(pickle.dumps(lake)).render_mode is None
    sg.rollout(best, gym.make(LAKE, render_mode="ansi"), seed=1).save(tmp_path / "b.gif")
    assert gif.read_bytes() == (tmp_path / "b.gif").read_bytes()


@pytest.mark.parametrize(
    "env", [gym.make(MAZE), gym.make(LAKE, desc=["SF", "HG"], is_slippery=False)]
)
def test_a_tabulated_env_looks_like_its_source(env, gif):
    table, best = sg.tabulate(env), sg.solve(env)
    sg.watch(best, env, gif=gif, overlay=True, speed=50)
    expected = frames(gif)
    sg.watch(best, table, gif=gif, overlay=True, speed=50)
    assert np.abs(np.subtract(frames(gif), expected)).mean() < 1
    sg.rollout(best, table).save(gif)
    assert len(frames(gif)) == len(expected) and table.render() is None


def test_a_wrapper_draws(gif):
    class Mirrored(gym.Wrapper):
        def render(self):
            return self.env.render()[:, ::-1]

    episode = sg.rollout(onward, gym.wrappers.RecordEpisodeStatistics(Mirrored(Lit())))
    episode.save(gif)
    assert places(gif) == [7 - state for state in episode.states]


@pytest.mark.parametrize("kind", [Written, Printed])
def test_text_becomes_pictures(kind, gif, capsys):
    episode = sg.rollout(onward, kind())
    episode.save(gif)
    assert len(frames(gif)) == len(episode.states) and capsys.readouterr().out == ""


def test_text_keeps_its_columns_and_colours():
    assert picture_of_text("iii").shape == picture_of_text("\x1b[41mWWW\x1b[0m\n").shape
    assert not np.array_equal(picture_of_text("\x1b[41m \x1b[0m."), picture_of_text(" ."))


def test_an_env_that_cannot_draw_still_has_rollouts(gif):
    episode = sg.rollout(onward, Corridor())
    assert episode.terminated and episode._repr_html_() is None
    for draw in episode.save, lambda path: sg.watch(onward, Corridor(), gif=path):
        with pytest.raises(ValueError, match="Corridor cannot be shown"):
            draw(gif)


def test_limits_are_told(gif, monkeypatch):
    with pytest.warns(UserWarning, match="stops after 200 steps"):
        sg.watch(lambda _: 0, Lit(), gif=gif)
    assert len(frames(gif)) == 201
    monkeypatch.setattr(replay, "MOST_GIF_FRAMES", 5)
    with pytest.warns(UserWarning, match="first 5 of 1,000 steps") as caught:
        sg.rollout(lambda _: 0, Lit()).save(gif)
    assert caught[0].filename == __file__


@pytest.mark.parametrize(
    "policy, env, options, cure",
    [
        ([0, 1], "CartPole-v1", {}, "must be a function"),
        (onward, None, {}, "name the env"),
        (onward, LAKE, {"learning": True}, "name an agent"),
        (onward, LAKE, {"speed": 0}, "speed must be"),
        (onward, LAKE, {"gif": "a.mp4"}, "name the file a.gif"),
        ("sarsa", "Taxi-v4", {"learning": True}, "no such map"),
    ],
)
def test_a_mistake_is_told_its_cure(policy, env, options, cure):
    with pytest.raises((TypeError, ValueError), match=cure):
        sg.watch(policy, env, **options)


def test_without_a_display_the_error_offers_a_gif(monkeypatch):
    import pygame

    pygame.display.init()
    monkeypatch.delenv("SDL_VIDEODRIVER")
    with pytest.raises(NoDisplayError, match="gif="):
        sg.watch(onward, LAKE)


def test_a_notebook_gets_one_animation_a_call_and_names_stay_text(monkeypatch):
    shown = []
    shell = SimpleNamespace(kernel=None)
    monkeypatch.setitem(sys.modules, "IPython", SimpleNamespace(get_ipython=lambda: shell))
    display = SimpleNamespace(display=lambda forms, raw: shown.append(forms["text/html"]))
    monkeypatch.setitem(sys.modules, "IPython.display", display)
    env = type('<b x="', (Lit,), {})()
    assert [sg.watch(onward, env) for _ in range(2)] == [None, None] and len(shown) == 2
    for page in shown[0], sg.rollout(onward, env)._repr_html_():
        data = base64.b64decode(re.search('base64,(.*?)"', page)[1])
        assert places(io.BytesIO(data))[-1] >= 6 and "<b x" not in page and "&lt;b x" in page
