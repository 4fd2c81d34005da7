import itertools

import numpy as np
import pytest

import squirrel_gym as sg

MAZE = "SquirrelMaze-stoch-v0"


def train(measure, **how):
    return sg.train("double-q", MAZE, episodes=400, measure=measure, **how)


def test_measures_are_copied_stacked_and_saved(tmp_path):
    def measure(learner):
        return {"header": learner.q.max(), "a/../ü\0": learner.q1, "epsilon": learner.epsilon}

    run, stepped = (train(measure, engine=engine) for engine in ("compiled", "stepwise"))
    tables = run.measures["a/../ü\0"]
    assert tables.shape == (20, 64, 4) and len(run.checkpoints) == 20
    assert np.array_equal(tables[-1], run.learner.q1) and (tables[0] != tables[-1]).any()
    assert np.array_equal(run.measures["epsilon"], run.checkpoints[:, 3])
    np.testing.assert_equal(run.measures, stepped.measures)
    assert np.array_equal(run.q, train(None, engine="stepwise").q)
    run.save(tmp_path / "run.npz")
    np.testing.assert_equal(sg.load(tmp_path / "run.npz").measures, run.measures)


def test_a_compiled_run_follows_what_a_measure_changes():
    def meddle(learner):
        learner.exploration = sg.Exploration(learner.rng, learner.rng.random())
        learner.q1, learner.gamma = learner.q1 / 2, learner.gamma * 0.9
        return {"top": learner.q.max()}

    compiled, stepped = (train(meddle, engine=engine) for engine in ("compiled", "stepwise"))
    assert np.array_equal(compiled.q, stepped.q) and np.array_equal(compiled.visits, stepped.visits)


@pytest.mark.parametrize(
    ("result", "error", "message"),
    [
        (lambda n: 1.0, TypeError, "must return a dict"),
        (lambda n: {1: 1}, TypeError, "must be text"),
        (lambda n: {"a": "high"}, TypeError, "'high' for 'a'"),
        (lambda n: {"a": None}, TypeError, "None for 'a'"),
        (lambda n: {"a": [[1], [1, 2]]}, TypeError, "array of numbers"),
        (lambda n: {f"a{n}": 1}, ValueError, "same keys"),
        (lambda n: {"a": np.zeros(n)}, ValueError, "same shape"),
    ],
)
def test_bad_results(result, error, message):
    calls = itertools.count()
    with pytest.raises(error, match=message):
        train(lambda learner: result(next(calls)), engine="stepwise")


def test_measure_must_be_a_function_unless_it_is_the_agents_setting():
    class Own(sg.ValueAgent):
        def __init__(self, n_states, n_actions, rng, *, measure="mean"):
            super().__init__(n_states, n_actions, rng)
            self.measure = measure

        def learn(self, *step):
            pass

    with pytest.raises(TypeError, match="measure must be a function"):
        train("max")
    run = sg.train(Own, MAZE, episodes=2, measure="max")
    assert run.learner.measure == "max" and run.measures == {} and len(run.checkpoints) == 0
    run = sg.train(Own, MAZE, episodes=2, settings={"measure": "max"}, measure=lambda _: {"a": 1})
    assert run.learner.measure == "max" and run.measures["a"].tolist() == [1, 1]
