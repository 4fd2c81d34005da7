import pickle

import numpy as np
import pandas as pd
import pytest

import squirrel_gym as sg

LAKE = "FrozenLake-v1"
Q = np.random.default_rng(0).normal(size=(16, 4))
TABLE = pd.DataFrame(Q)
NAMED = pd.DataFrame(Q, columns=["Left", "Down", "Right", "Up"]).rename_axis("state")
SHUFFLED = TABLE.sample(frac=1, random_state=0)


@pytest.mark.parametrize(
    "write",
    [
        lambda file: np.save(file, Q),
        lambda file: np.savetxt(file, Q),
        lambda file: np.savetxt(file, Q, delimiter=",", header="my table, of 2027\nalpha 0.1"),
        lambda file: np.savetxt(file, Q, delimiter=", ", header="a,b,c,d", comments=""),
        lambda file: np.savetxt(file, Q[:, ::-1], header="U R D L"),
        lambda file: np.savetxt(file, np.column_stack([range(16), Q])[::-1]),
        TABLE.to_csv,
        SHUFFLED.to_csv,
        TABLE[[2, 0, 3, 1]].to_csv,
        TABLE[[2, 0, 3, 1]].add_prefix("a").to_csv,
        NAMED[["Up", "Down", "Left", "Right"]].to_csv,
        lambda file: TABLE.to_csv(file, index=False),
        lambda file: SHUFFLED.to_csv(file, header=False),
        lambda file: TABLE.to_csv(file, index=False, header=False),
        lambda file: TABLE.to_csv(file, sep=" "),
        lambda file: NAMED.to_csv(file, sep=";", encoding="utf-8-sig", lineterminator="\r\n"),
    ],
)
def test_a_table_is_read_as_it_was_meant(write, tmp_path):
    with (tmp_path / "q").open("wb") as file:
        write(file)
    assert np.array_equal(sg.load_q(tmp_path / "q", LAKE), Q)


@pytest.mark.parametrize(
    "write, cause",
    [
        (lambda file: pickle.dump(Q, file), "pickle can run code"),
        (lambda file: np.save(file, {0: Q}), "Python objects"),
        (lambda file: np.savez(file, Q), "archive"),
        (lambda file: np.save(file, Q.T), "Save q.T"),
        (lambda file: np.save(file, Q.reshape(4, 4, 4)), r"reshape\(16, 4\)"),
        (lambda file: None, "16 states"),
        (TABLE[:15].to_csv, "looks like a header"),
        (lambda file: TABLE[:15].to_csv(file, index=False), "looks like a header"),
        (lambda file: TABLE[[0, 1, 2]].to_csv(file, header=False), "looks like an index"),
        (TABLE[[0, 1, 2]].to_csv, "looks like an index"),
        (lambda file: np.savetxt(file, np.ones((17, 4))), "no header"),
        (lambda file: np.savetxt(file, np.ones((16, 5))), "no index"),
        (TABLE.set_axis(range(1, 17)).to_csv, "no index"),
        (TABLE.mask(Q[2, 1] == Q).to_csv, "line 4 has ''"),
        (lambda file: TABLE.to_csv(file, sep=";", decimal=","), "not a number"),
    ],
)
def test_a_doubtful_file_is_refused(write, cause, tmp_path):
    with (tmp_path / "q").open("wb") as file:
        write(file)
    with pytest.raises(ValueError, match=cause):
        sg.load_q(tmp_path / "q", LAKE)
