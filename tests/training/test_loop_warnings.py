import gymnasium as gym
import numpy as np
import pytest
from support import Plain, python, table_env

import squirrel_gym as sg
from squirrel_gym.training import recording


class Opaque(gym.Env):
    """An env with its table, goals and step limit out of sight."""

    def __init__(self, env):
        self.observation_space, self.action_space = env.observation_space, env.action_space
        self.reset, self.step = env.reset, env.step


class Fixed(Plain):
    """Tries every action, and ends up with action 0."""

    def learn(self, *step):
        pass


def loop_notes(agent, env, **options):
    return [note for note in sg.train(agent, env, **options).notes if "loops" in note]


def stay(reward=0.0):
    return [(1.0, 0, reward, False)]


def end(reward):
    return [(1.0, 1, reward, True)]


def slowly(chance):
    return [(1 - chance, 0, 0.0, False), (chance, 1, 1.0, True)]


def choice(*actions):
    return [list(actions), [end(0.0)] * len(actions)]


def corridor(length):
    return [
        [[(1.0, min(s + 1, length), float(s + 1 == length), s + 1 >= length)], stay()]
        for s in range(length + 1)
    ]


in_every_guise = pytest.mark.parametrize("guise", [lambda env: env, gym.Wrapper, Opaque])


@pytest.mark.parametrize("guise", [gym.Wrapper, Opaque, gym.wrappers.RecordEpisodeStatistics])
def test_a_stepped_cliff_warns_as_the_plain_one_does(guise):
    plain, stepped = (
        [loop_notes("q-learning", make(), episodes=40, seed=seed) for seed in range(3)]
        for make in (lambda: "CliffWalking-v1", lambda: guise(gym.make("CliffWalking-v1")))
    )
    assert stepped == plain and "loops until the step limit of 1000" in plain[0][0]


@pytest.mark.parametrize(
    "env_id, episodes",
    [("Taxi-v4", 5), ("FrozenLake8x8-v1", 20), ("SquirrelMaze-classic-stoch-v0", 1000)],
)
def test_untried_actions_and_unseen_goals_do_not_hide_a_loop(env_id, episodes):
    plain = loop_notes("q-learning", env_id, episodes=episodes)
    assert loop_notes("q-learning", gym.Wrapper(gym.make(env_id)), episodes=episodes) == plain != []


def test_the_stepwise_engine_warns_too():
    assert loop_notes("q-learning", "CliffWalking-v1", episodes=40, engine="stepwise")


def test_a_wrapper_that_renumbers_states_is_judged_as_the_agent_saw_it():
    env = gym.make("CliffWalking-v1")
    env = gym.wrappers.TransformObservation(env, lambda s: 47 - s, env.observation_space)
    assert loop_notes("q-learning", env, episodes=40)
    assert not loop_notes("q-learning", env, episodes=500)


@in_every_guise
@pytest.mark.parametrize(
    "table",
    [
        pytest.param(choice(stay(), end(1.0)), id="a prize is left"),
        pytest.param(choice(stay(-1.0), end(-1.0)), id="each step costs"),
        pytest.param(choice(stay(1.0), end(5.0)), id="the rewards favour a loop"),
        pytest.param(choice(slowly(0.002), end(1.0)), id="it ends only by accident"),
    ],
)
def test_keeping_from_a_goal_warns(table, guise):
    (note,) = loop_notes(Fixed, guise(table_env(table, step_limit=10)), episodes=300)
    assert "step limit of 10." in note


@in_every_guise
@pytest.mark.parametrize(
    "table",
    [
        pytest.param([[stay(1.0), stay()]], id="no ending"),
        pytest.param([[stay(-1.0), stay(-2.0)], [end(9.0)] * 2], id="no way to the ending"),
        pytest.param(choice(stay(0.1), end(0.1)), id="staying alive pays"),
        pytest.param(choice(stay(), end(-1.0)), id="the ending is a failure"),
        pytest.param(corridor(10), id="success on the last step"),
        pytest.param(corridor(12), id="success just too late"),
        pytest.param(choice(slowly(0.009), stay()), id="slow but sure"),
        pytest.param(choice(slowly(0.004), slowly(0.001)), id="every way is slow"),
    ],
)
def test_a_good_policy_gets_no_warning(table, guise):
    assert not loop_notes(Fixed, guise(table_env(table, step_limit=10)), episodes=1000)


def test_a_good_policy_on_a_lake_with_little_time_gets_no_warning():
    env = gym.make("FrozenLake8x8-v1", max_episode_steps=25)

    class Optimal(Fixed):
        def policy(self):
            return sg.solve(env).policy

    assert not loop_notes(Optimal, env, episodes=50)
    assert not loop_notes(Optimal, gym.Wrapper(env), episodes=50)


def test_a_wrapper_that_takes_the_ending_away_gets_no_warning():
    class Endless(gym.Wrapper):
        def step(self, action):
            state, reward, terminated, _, info = self.env.step(action)
            return self.env.reset()[0] if terminated else state, reward, False, False, info

    env = gym.wrappers.TimeLimit(Endless(gym.make("FrozenLake-v1", is_slippery=False)), 50)
    assert not loop_notes("q-learning", env, episodes=300)


def test_judging_takes_no_step_and_changes_no_bit():
    env = gym.wrappers.RecordEpisodeStatistics(gym.make("CliffWalking-v1", max_episode_steps=200))
    run = sg.train("q-learning", env, episodes=10)
    assert "loops" in " ".join(run.notes)
    assert list(env.length_queue) == run.lengths.tolist() and env.episode_count == 10
    plain = sg.train("q-learning", gym.make("CliffWalking-v1", max_episode_steps=200), episodes=10)
    assert np.array_equal(run.q, plain.q) and np.array_equal(run.returns, plain.returns)


def test_a_vast_step_limit_is_not_waited_for():
    env = gym.Wrapper(table_env(choice(stay(), end(1.0)), step_limit=10**15))
    assert loop_notes(Fixed, env, episodes=5)


def test_a_record_that_lacks_some_steps_is_no_evidence(monkeypatch):
    env = Opaque(table_env(choice(stay(), end(1.0), end(2.0), end(3.0)), step_limit=10))
    assert loop_notes(Fixed, env, episodes=100)
    monkeypatch.setattr(recording, "_MOST_OUTCOMES", 3)
    assert not loop_notes(Fixed, env, episodes=100)


def test_a_stepped_run_that_goes_well_loads_no_numba():
    code = """if True:
        import sys, squirrel_gym as sg
        sg.train("q-learning", "Blackjack-v1", episodes=50)
        print("numba" in sys.modules)
    """
    assert python("-c", code).stdout == "False\n"
