import numpy as np
import pandas as pd
import pytest

import squirrel_gym as sg

MAZE, TABLE = "SquirrelMaze-v0", np.arange(256.0).reshape(64, 4)
NAMES = [
    "q-learning",
    "double-q",
    "sarsa",
    "expected-sarsa",
    "sarsa-lambda",
    "monte-carlo",
    "dyna-q",
]


@pytest.mark.parametrize("name", NAMES)
def test_a_table_is_copied(name):
    for given in TABLE, TABLE.tolist(), np.asfortranarray(TABLE, np.int32):
        q = sg.make_agent(name, 64, 4, initial_q=given).q
        assert np.array_equal(q, TABLE) and q.dtype == np.float64 and q.flags.c_contiguous
        assert not np.shares_memory(q, TABLE)


def test_a_table_of_one_value_trains_as_that_value_does():
    runs = [
        sg.train("double-q", MAZE, episodes=30, initial_q=value, engine=engine)
        for value in (5, np.full((64, 4), 5))
        for engine in ("compiled", "stepwise")
    ]
    assert all(np.array_equal(run.q, runs[0].q) for run in runs)


@pytest.mark.parametrize(
    ("given", "message"),
    [
        (TABLE.T, r"shape \(4, 64\).*\(64, 4\)"),
        ([1, 2, 3, 4], r"shape \(4,\)"),
        ([[1, 2], [3]], "one number for each action"),
        ([["a"] * 4] * 64, "only real numbers"),
        (np.where(TABLE == 6, np.nan, TABLE), "nan for state 1, action 2"),
        ("high", "finite number"),
    ],
)
def test_bad_tables(given, message):
    with pytest.raises(ValueError, match=message):
        sg.train("q-learning", MAZE, initial_q=given)


@pytest.mark.parametrize("convert", [np.array, np.ndarray.tolist])
def test_a_run_keeps_its_table_and_saves_it_as_an_array(convert, tmp_path):
    given = convert(TABLE)
    run = sg.train("q-learning", MAZE, episodes=5, initial_q=given)
    given[0][0] = -1
    run.save(tmp_path / "run.npz")
    loaded = sg.load(tmp_path / "run.npz")
    assert np.array_equal(loaded.settings["initial_q"], TABLE)
    assert b"255.0" not in np.load(tmp_path / "run.npz")["header"].tobytes()
    assert np.array_equal(sg.train(run.agent, MAZE, episodes=5, **loaded.settings).q, run.q)


def test_a_study_takes_a_table_as_one_value_and_sweeps_a_list_of_them():
    def labels(initial_q):
        how = {"seeds": 1, "episodes": 5, "checkpoints": 0, "workers": 1}
        results = sg.compare("q-learning", MAZE, initial_q=initial_q, **how)
        assert not results.failed
        return [row["settings"] for row in results.rows]

    (label,) = labels(TABLE)
    assert label.startswith("initial_q=64x4 table ") and len(label) < 30
    assert labels(TABLE.tolist()) == [label]
    swept = labels([0, TABLE, (TABLE + 1).tolist()])
    assert len(set(swept)) == 3 and swept[:2] == ["initial_q=0", label]


def test_a_frame_is_read_by_its_labels():
    agent = sg.make_agent("sarsa", 64, 4, initial_q=pd.DataFrame(TABLE).iloc[::-1, ::-1])
    assert np.array_equal(agent.q, TABLE)
    with pytest.raises(ValueError, match="to_numpy"):
        sg.make_agent("sarsa", 64, 4, initial_q=pd.DataFrame(TABLE, columns=[*"LRUD"]))
