import signal
import subprocess
import sys
import warnings

import gymnasium as gym
import numpy as np
import pytest
from support import AGENTS, Plain, assert_engines_agree, table_env

import squirrel_gym as sg
from squirrel_gym import progress


@pytest.mark.parametrize(
    "text, values",
    [
        (0.3, [0.3, 0.3, 0.3, 0.3]),
        ("linear:1,0.2,4", [1, 0.8, 0.6, 0.2]),
        ("linear:0,1,50%", [0, 0.2, 0.4, 1]),
        ("exp:1,0.1,0.5", [1, 0.5, 0.25, 0.1]),
        (" Geometric: 1, 0.01, 2", [1, 0.1, 0.01, 0.01]),
    ],
)
def test_schedules(text, values):
    schedule = sg.Schedule.parse(text)
    assert [schedule.at(episode, 10) for episode in (0, 1, 2, 9)] == pytest.approx(values)
    assert sg.Schedule.parse(str(schedule)) == sg.Schedule.parse(schedule) == schedule


@pytest.mark.parametrize(
    "options, message",
    [
        ({"alpha": -1}, "alpha .* from 0 to 1"),
        ({"alhpa": 0.1}, "Did you mean 'alpha'"),
        ({"epsilon": "linear:2,0,10"}, "epsilon .* from 0 to 1"),
        ({"epsilon": "linaer:1,0,10"}, "Did you mean 'linear'"),
        ({"epsilon": "linear:1,0"}, "START,END,EPISODES"),
        ({"epsilon": "linear:1,0,0"}, "positive"),
        ({"epsilon": "exp:1,0,5000"}, "FACTOR"),
        ({"temperature": 0}, "temperature"),
        ({"episodes": 0}, "episodes"),
        ({"seed": -1}, "seed"),
        ({"engine": "fast"}, "stepwise"),
    ],
)
def test_bad_settings(options, message):
    with pytest.raises(ValueError, match=message):
        sg.train("q-learning", "FrozenLake-v1", **options)


@pytest.mark.parametrize(
    "options, shares",
    [
        ({"epsilon": 0.4}, [0.1, 0.4, 0.1, 0.4]),
        ({"temperature": 2 / np.log(3)}, [0.125, 0.375, 0.125, 0.375]),
    ],
)
def test_how_often_each_action_is_chosen(options, shares):
    exploration = sg.Exploration(np.random.default_rng(0), **options)
    exploration.start_episode(0, 1)
    actions = [exploration.choose(np.array([1000.0, 1002, 1000, 1002])) for _ in range(20_000)]
    assert np.bincount(actions) / 20_000 == pytest.approx(shares, abs=0.012)


@pytest.mark.parametrize("episodes", [100, 5000])
def test_default_schedules_stretch_and_checkpoints_change_nothing(episodes):
    run = sg.train("q-learning", "FrozenLake-v1", episodes=episodes, checkpoints=2)
    assert np.array_equal(run.q, sg.train("q-learning", "FrozenLake-v1", episodes=episodes).q)
    early, last = run.checkpoints
    assert early[[0, 1, 3]] == pytest.approx(
        [episodes / 4, run.lengths[: episodes // 4].sum(), 0.72], abs=0.02
    )
    assert last.tolist() == [
        episodes,
        run.steps,
        sg.evaluate(run.policy, "FrozenLake-v1").mean_return,
        0.1,
    ]


def test_the_loop_tells_the_agent_what_happened():
    calls = []

    class Spy(Plain):
        def start_episode(self, *numbers):
            calls.append(numbers)

        def learn(self, *step):
            calls.append(step)

    run = sg.train(
        Spy,
        table_env([[[(1.0, 1, 2.0, False)]], [[(1.0, 0, 3.0, False)]]], step_limit=2),
        episodes=2,
    )
    steps = [(0, 0, 2, 1, False, False), (1, 0, 3, 0, False, True)]
    assert calls == [(0, 2), *steps, (1, 2), *steps]
    assert (run.returns.tolist(), run.lengths.tolist()) == ([5, 5], [2, 2])


def test_blackjack_learns_to_stick_on_twenty():
    env = gym.make("Blackjack-v1")
    run = sg.train("monte-carlo", env, episodes=5000)
    number = sg.numbering(env.observation_space).index
    assert [run.policy[number((20, dealer, 0))] for dealer in range(2, 11)] == [0] * 9
    assert sg.evaluate(run.policy, env, episodes=200).success_rate is None


def test_spaces_that_do_not_start_at_zero():
    class Shifted(gym.Env):
        observation_space, action_space = (
            gym.spaces.Discrete(2, start=5),
            gym.spaces.Discrete(2, start=-1),
        )

        def __init__(self):
            self.P = {s: {a: [(1.0, 6, float(a == -1), True)] for a in (-1, 0)} for s in (5, 6)}

        def reset(self, *, seed=None, options=None):
            return 5, {}

        def step(self, action):
            return *self.P[5][action][0][1:], False, {}

    run = sg.train("q-learning", Shifted(), episodes=100)
    assert run.q[0] == pytest.approx([1, 0], abs=0.01) and sg.solve(Shifted()).q[0].tolist() == [
        1,
        0,
    ]
    assert sg.evaluate(run.policy, Shifted()).mean_return == 1


def test_other_mistakes():
    with pytest.raises(ValueError, match="Box space is continuous"):
        sg.train("q-learning", "CartPole-v1")
    with pytest.raises(ValueError, match="Did you mean 'FrozenLake-v1'"):
        sg.train("q-learning", "FrozenLak-v1")
    with pytest.raises(ValueError, match="Pass its class"):
        sg.train(Plain(1, 1, None), "FrozenLake-v1")


class Exploding(Plain):
    def learn(self, state, action, *rest):
        self.q[state, action] = np.inf


@pytest.mark.parametrize(
    "agent, env, options, note",
    [
        (
            "q-learning",
            gym.make("FrozenLake-v1", max_episode_steps=3),
            {},
            "no reward was ever seen",
        ),
        ("q-learning", "SquirrelMaze-v0", {"epsilon": "linear:1,0,1000000"}, "still near 1"),
        ("q-learning", "SquirrelMaze-classic-v0", {}, "loops until the step limit of 10"),
        (Exploding, "SquirrelMaze-v0", {"episodes": 5}, "non-finite"),
    ],
)
def test_a_run_says_what_went_wrong(agent, env, options, note):
    with pytest.warns(sg.TrainingWarning, match=note):
        assert note in " ".join(sg.train(agent, env, **options).notes)


def test_a_good_run_is_silent():
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        assert sg.train("q-learning", "SquirrelMaze-stoch-v0").notes == []


def test_a_long_run_shows_progress(monkeypatch, capsys):
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.setattr(progress, "_PATIENCE_SECONDS", -1)
    sg.train("q-learning", "FrozenLake-v1", progress=True)
    assert "Episodes" in capsys.readouterr().err


@pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals")
@pytest.mark.parametrize("agent", ["q-learning", "dyna-q"])
def test_ctrl_c_stops_even_one_endless_compiled_episode(agent):
    code = f"""if True:
        import signal, gymnasium as gym, squirrel_gym as sg
        signal.signal(signal.SIGINT, signal.default_int_handler)
        sg.train("{agent}", "SquirrelMaze-v0")
        env = gym.make("SquirrelMaze-classic-v0", max_episode_steps=10**15)
        print(flush=True)
        sg.train("{agent}", env, epsilon=0, episodes=10**7)
    """
    with subprocess.Popen([sys.executable, "-c", code], stdout=-1, stderr=-1, text=True) as child:
        try:
            child.stdout.readline()
            with pytest.raises(subprocess.TimeoutExpired):
                child.wait(0.5)
            child.send_signal(signal.SIGINT)
            assert child.communicate(timeout=60)[1].endswith("KeyboardInterrupt\n")
        finally:
            child.kill()


@pytest.mark.parametrize("name", AGENTS)
def test_acting_on_what_reset_returns_says_to_unpack_it(name):
    agent = sg.make_agent(name, 16, 4)
    agent.start_episode(0, 1)
    with pytest.raises(TypeError, match=r"unpack \(state, info\)"):
        agent.act(gym.make("FrozenLake-v1").reset())


@pytest.mark.parametrize("env", ["FrozenLake-v1", "Taxi-v4", "SquirrelMaze-patrol-stoch-v0"])
def test_an_unmarked_agent_samples_the_table_as_the_env_would_step(env):
    assert_engines_agree(Plain, env, episodes=60, engine_used="stepwise")
