import copy
import gc
import itertools
import pickle
import threading
import weakref
from collections import defaultdict

import gymnasium as gym
import numpy as np
import pytest

import squirrel_gym as sg
from squirrel_agents import DoubleQ, QLearning

MAZE, ENGINES = "SquirrelMaze-stoch-v0", ("auto", "stepwise")


@sg.compiled
class Awkward(QLearning):
    """Holds all that is hard to put back, and needs Python at step `gives_up_at`."""

    def __init__(self, n_states, n_actions, rng, *, gives_up_at=-1, **settings):
        super().__init__(n_states, n_actions, rng, **settings)
        self.large, self.seen, self.recent = np.zeros(200_000), {1000}, [0]
        self.steps, self.gives_up_at = 0, gives_up_at

    def learn(self, state, action, reward, next_state, terminated, truncated):
        self.steps += 1
        self.large[state] += np.random.random()
        self.seen.add(self.steps * 8)
        if len(self.seen) > 6:
            self.recent.append(self.seen.pop())
        if self.steps == self.gives_up_at:
            print(end="")
        reward += self.large[state] / 100 + self.recent[-1] % 7
        super().learn(state, action, reward, next_state, terminated, truncated)


def state_of(run):
    learner = run.learner
    held = {k: v for k, v in vars(learner).items() if k not in ("rng", "exploration")}
    arrays = run.q, run.returns, run.lengths, run.visits, run.checkpoints, run.measures
    return held, learner.rng.bit_generator.state, learner.epsilon, arrays


def test_both_engines_leave_and_go_on_with_the_same_learner():
    states = []
    for engine in "compiled", "stepwise":
        first = sg.train("double-q", MAZE, episodes=50, gamma=0.9, engine=engine)
        q, policy = first.q.copy(), first.policy.copy()
        assert np.array_equal(q, (first.learner.q1 + first.learner.q2) / 2) and q.any()
        second = sg.train(first.learner, gym.make(MAZE, slip=0.4), episodes=50, engine=engine)
        assert second.learner is first.learner and not np.array_equal(second.q, q)
        assert np.array_equal(first.q, q) and np.array_equal(first.policy, policy)
        assert (second.agent, second.settings) == ("double-q", first.settings)
        states.append(state_of(second))
    np.testing.assert_equal(*states)


def test_a_made_agent_trains_as_its_class_does_and_schedules_start_again():
    settings = {"epsilon": "linear:1,0,100%"}
    how = {"episodes": 40, "seed": 3, "checkpoints": 4}
    by_name = sg.train("double-q", MAZE, **how, **settings)
    made = sg.train(sg.make_agent("double-q", 64, 4, 3, **settings), MAZE, **how)
    np.testing.assert_equal(state_of(made), state_of(by_name))
    assert (made.agent, made.settings) == (by_name.agent, by_name.settings)
    again = sg.train(made.learner, MAZE, **how)
    assert np.array_equal(again.checkpoints[:, 3], made.checkpoints[:, 3])


@pytest.mark.parametrize("gives_up_at", [-1, 700])
def test_a_trial_and_a_repeat_in_python_leave_no_trace(gives_up_at):
    runs = []
    for engine in ENGINES:
        first = sg.train(Awkward, MAZE, episodes=10, gives_up_at=gives_up_at, engine="stepwise")
        runs.append(sg.train(first.learner, MAZE, episodes=150, checkpoints=5, engine=engine))
    assert runs[0].learner.steps > 700
    assert runs[0].engine == ("compiled" if gives_up_at < 0 else "stepwise")
    np.testing.assert_equal(*map(state_of, runs))


def test_a_trial_uses_up_none_of_the_agents_iterators():
    agent = sg.make_agent("q-learning", 64, 4)
    agent.numbers = defaultdict(itertools.count().__next__)
    sg.train(agent, MAZE, episodes=5)
    assert agent.numbers["first"] == 0


def test_an_agent_that_cannot_stay_compiled_is_left_as_it_was():
    learner = sg.train(Awkward, MAZE, episodes=10, gives_up_at=700, engine="stepwise").learner
    before = copy.deepcopy((learner.q, learner.large, learner.steps, learner.seen))
    with pytest.raises(TypeError, match="cannot stay compiled"):
        sg.train(learner, MAZE, episodes=150, engine="compiled")
    np.testing.assert_equal((learner.q, learner.large, learner.steps, learner.seen), before)


@pytest.mark.parametrize("name", ["q-learning", "model-based", "random"])
@pytest.mark.parametrize("sizes", [(16, 4), (65, 4), (64, 3), (64, 5)])
@pytest.mark.parametrize("known", [True, False])
def test_other_sizes_are_refused_before_anything_changes(name, sizes, known):
    agent = sg.make_agent(name, *sizes, seed=0)
    agent = agent if known else copy.deepcopy(agent)
    before = pickle.dumps(agent)
    with pytest.raises(ValueError, match="has 64 states and 4 actions"):
        sg.train(agent, MAZE)
    assert pickle.dumps(agent) == before


def test_an_edited_agent_cannot_reach_beyond_its_arrays():
    agent = sg.make_agent("double-q", 64, 4)
    agent.q2 = np.zeros((2, 4))
    with pytest.raises(ValueError, match="table q2 for 2 states"):
        sg.train(agent, MAZE)

    agent = sg.make_agent("double-q", 64, 4)
    with pytest.raises(IndexError):
        sg.train(agent, MAZE, measure=lambda it: setattr(it, "q2", np.zeros((1, 4))) or {})


def test_an_agent_of_the_users_making_is_named_by_its_class():
    run = sg.train(
        DoubleQ(64, 4, np.random.default_rng(0), gamma=0.5), MAZE, engine="stepwise", episodes=5
    )
    assert (run.agent, run.settings) == ("DoubleQ", {"gamma": 0.5})


def test_wrong_arguments_say_what_to_pass():
    run = sg.train("q-learning", MAZE, episodes=5)
    for agent, settings, advice in (
        (run, {}, "pass run.learner"),
        (None, {}, "initial_q=run.q"),
        (run.q, {}, "no method act"),
        (run.learner, {"alpha": 0.1}, "cannot be given alpha"),
        (run.learner, {"settings": {"gamma": 0.1}}, "cannot be given gamma"),
    ):
        with pytest.raises(TypeError, match=advice):
            sg.train(agent, MAZE, **settings)
    with pytest.raises(ValueError, match="pass the class, QLearning"):
        sg.compare([run.learner], MAZE)


def test_a_run_can_be_pickled_and_copied_whatever_its_learner_holds():
    run = sg.train("q-learning", MAZE, episodes=5)
    twin = copy.deepcopy(run).learner
    assert twin is not run.learner and np.array_equal(twin.q, run.q)
    run.learner.lock = threading.Lock()
    assert copy.copy(run).learner is run.learner
    for other in pickle.loads(pickle.dumps(run)), copy.deepcopy(run):
        assert other.learner is None and np.array_equal(other.q, run.q)


@pytest.mark.parametrize("engine", ENGINES)
def test_a_run_keeps_no_env_alive_and_nothing_else_keeps_its_learner(engine):
    env = gym.make(MAZE)
    run = sg.train("double-q", env, episodes=5, engine=engine, measure=lambda learner: {})
    env, learner = weakref.ref(env.unwrapped), weakref.ref(run.learner)
    gc.collect()
    assert env() is None
    del run
    gc.collect()
    assert learner() is None


def test_a_measure_is_called_once_a_checkpoint_though_the_run_is_repeated():
    @sg.compiled
    class GivesUp(QLearning):
        def start_episode(self, episode, episodes):
            super().start_episode(episode, episodes)
            self.q[0, 0] += np.random.random()
            if episode == 60:
                print(end="")

    def train(engine):
        log = []

        def meddle(learner):
            log.append(learner.rng.random())
            learner.q *= 0.5
            learner.exploration = sg.Exploration(learner.rng, 1 / len(log))
            return {"top": learner.q.max()}

        run = sg.train(GivesUp, MAZE, episodes=100, checkpoints=5, measure=meddle, engine=engine)
        return run, log

    (repeated, log), (stepped, stepped_log) = map(train, ENGINES)
    assert "GivesUp ran as Python" in repeated.notes[0]
    assert log == stepped_log and len(log) == 5
    np.testing.assert_equal(state_of(repeated), state_of(stepped))
