import numpy as np
import pytest
from support import ROOT

import squirrel_gym as sg


def test_both_engines_count_every_step():
    compiled, stepped = (
        sg.train("q-learning", "SquirrelMaze-stoch-v0", episodes=100, engine=engine)
        for engine in ("compiled", "stepwise")
    )
    assert compiled.visits.dtype == np.int64 and compiled.visits.sum() == compiled.steps
    assert np.array_equal(compiled.visits, stepped.visits)


@pytest.mark.parametrize("one", [1, True, np.uint8(1)])
def test_visits_are_counted_by_state_and_action(one):
    class AlwaysOne(sg.ValueAgent):
        def act(self, state):
            return one

        def learn(self, *step):
            pass

    stay, onward, end = [(1.0, 0, 0.0, False)], [(1.0, 1, 0.0, False)], [(1.0, 2, 1.0, True)]
    env = sg.TableEnv([[stay, onward], [end, end], [end, end]], start=0)
    assert sg.train(AlwaysOne, env, episodes=7).visits.tolist() == [[0, 7], [0, 7], [0, 0]]


def test_a_file_of_the_first_release_has_none():
    run = sg.load(ROOT / "tests/data/run-v1.npz")
    assert run.visits is None and run.measures == {}


def test_a_study_keeps_the_visits_of_its_example():
    results = sg.compare("q-learning", "SquirrelMaze-v0", seeds=1, episodes=100, workers=1)
    ((_, arrays),) = results.examples.values()
    assert arrays["visits"].sum() == results.rows[0]["steps"]
