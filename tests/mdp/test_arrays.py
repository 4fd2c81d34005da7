import copy

import numpy as np
import pytest
from scipy import sparse
from support import assert_engines_agree

import squirrel_gym as sg

from_arrays = sg.TableEnv.from_arrays

# The forest of pymdptoolbox: wait, with a fire one year in ten, or cut.
BY_ACTION = np.array([[[0.1, 0.9, 0], [0.1, 0, 0.9], [0.1, 0, 0.9]], [[1, 0, 0]] * 3])
T = BY_ACTION.transpose(1, 0, 2)
R = np.array([[0.0, 0], [0, 1], [4, 2]])
R_LIKE_T = R[:, :, None].repeat(3, axis=2)
VALUES = [26.244, 29.484, 33.484]
FORMATS = [
    getattr(sparse, f"{name}_{kind}")
    for name in ("csr", "csc", "coo", "lil", "dok", "dia", "bsr")
    for kind in ("matrix", "array")
]


def values(*arrays, gamma=0.9, **options):
    return pytest.approx(sg.solve(from_arrays(*arrays, **options), gamma).values, rel=1e-6)


def objects(items):
    array = np.empty(len(items), object)
    for index, item in enumerate(items):
        array[index] = item
    return array


@pytest.mark.parametrize("rewards", [R, R.tolist(), R.astype(int), R_LIKE_T])
@pytest.mark.parametrize(
    "moves", [T, T.tolist(), T.astype(np.float32), T.astype(object), T.reshape(6, 3), objects(T)]
)
def test_the_forest(moves, rewards):
    assert values(moves, rewards) == VALUES


@pytest.mark.parametrize("form", [np.array, *FORMATS])
def test_the_forest_in_every_format(form):
    for container in list, tuple, objects:
        moves = container([*map(form, BY_ACTION)])
        like_t = container([*map(form, R_LIKE_T.transpose(1, 0, 2))])
        for rewards in R, form(R), like_t:
            assert values(moves, rewards, actions_first=True) == VALUES
    assert values([*map(form, T)], R) == VALUES
    assert values(form(T.reshape(6, 3)), form(R_LIKE_T.reshape(6, 3))) == VALUES
    assert values(form(BY_ACTION.reshape(6, 3)), R, actions_first=True) == VALUES


def test_other_mixtures():
    assert values([BY_ACTION[0], sparse.csr_array(BY_ACTION[1])], R, actions_first=True) == VALUES
    assert values(sparse.coo_array(T), sparse.coo_array(R_LIKE_T)) == VALUES
    assert values(T.reshape(6, 3), R.ravel()) == VALUES
    assert values(BY_ACTION.reshape(6, 3), R.T.ravel(), actions_first=True) == VALUES
    assert values(T, [1, 1, 1]) == [10, 10, 10]


def test_each_outcome_has_its_own_reward():
    rewards = np.arange(18.0).reshape(3, 2, 3)
    expected = [(0.1, 0, 6.0, False), (0.9, 2, 8.0, False)]
    assert from_arrays(T, rewards).P[1][0] == expected
    assert from_arrays(BY_ACTION, rewards.swapaxes(0, 1), actions_first=True).P[1][0] == expected
    assert values([[[1.0]]], [[[2.0]]]) == [20]


def test_the_engines_agree():
    assert_engines_agree("q-learning", from_arrays(T, R, [0.5, 0.5, 0], step_limit=10))


def test_the_other_order_is_named():
    for moves in BY_ACTION, [*map(sparse.csr_array, BY_ACTION)]:
        with pytest.raises(ValueError, match="pass actions_first=True"):
            from_arrays(moves, R)
    with pytest.raises(ValueError, match="pass actions_first=False"):
        from_arrays(T, R, actions_first=True)
    with pytest.raises(ValueError, match=r"T.transpose\(0, 2, 1\)"):
        from_arrays(T.transpose(0, 2, 1), R)
    with pytest.raises(ValueError, match="Pass R.T"):
        from_arrays(BY_ACTION, R.T, actions_first=True)
    with pytest.raises(ValueError, match="last axis of T must be the next state"):
        from_arrays(T.transpose(2, 1, 0), R)


@pytest.mark.parametrize(
    "row, reward, fault",
    [
        ([0.5, 0, 0], 0, "probabilities that do not sum to 1, but to 0.5"),
        ([2, -1, 0], 0, "a negative probability"),
        ([np.nan, 1, 0], 0, "a negative probability, or one that is not a number"),
        ([0, 0, 0], 0, "no outcomes.*terminal"),
        ([1, 0, 0], np.inf, "a reward that is not finite"),
    ],
)
def test_errors_name_the_state_and_the_action(row, reward, fault):
    moves, rewards = T.copy(), R.copy()
    moves[2, 1], rewards[2, 1] = row, reward
    for array, actions_first in (moves, False), (moves.swapaxes(0, 1), True):
        with pytest.raises(ValueError, match=f"state 2, action 1 has {fault}"):
            from_arrays(array, rewards, actions_first=actions_first)


@pytest.mark.parametrize(
    "moves, rewards, message",
    [
        ([], R, "T must be indexed"),
        (None, R, "T must be"),
        ([[[1.0]], [[0.5, 0.5]]], R, "T must be an array of numbers"),
        ([sparse.eye(2), sparse.eye(3)], R, "differ in shape"),
        (T, np.zeros(4), "R must be indexed"),
        (T, None, "R must be"),
    ],
)
def test_what_is_no_table_is_refused(moves, rewards, message):
    with pytest.raises(ValueError, match=message):
        from_arrays(moves, rewards)


@pytest.mark.parametrize(
    "terminal", [2, [2], {2}, range(2, 3), np.array([2]), iter([2]), {2: 0}.keys(), R[:, 0] > 0]
)
def test_a_terminal_state_ends_the_episode_and_its_rows_are_not_read(terminal):
    moves, rewards = T.copy(), np.ones((3, 2))
    moves[2], rewards[2] = np.nan, np.nan
    moves[:2, 1] = moves[:2, 0]
    # Two good years in a row take 1 / 0.9 + 1 / 0.81 years.
    steps = 1 / 0.9 + 1 / 0.81
    assert values(moves, rewards, terminal=terminal, gamma=1) == [steps, 1 + 0.1 * steps, 0]


@pytest.mark.parametrize("terminal", [[3], [-1], [0.5], [True, False], [0, 0, 1]])
def test_a_doubtful_terminal_is_refused(terminal):
    with pytest.raises(ValueError, match="terminal must list states from 0 to 2"):
        from_arrays(T, R, terminal=terminal)


@pytest.mark.parametrize("terminal", [(), [1]])
@pytest.mark.parametrize("form", ["dense", "csr", "list"])
def test_the_callers_arrays_are_neither_changed_nor_kept(form, terminal):
    # Unsorted, with a duplicate and a stored zero, and with rows that miss 1 by a little.
    parts = [0.25, 0.5, 0.2500001, 0.0, 1.0], [1, 0, 1, 0, 1], [0, 3, 5]
    moves, rewards = (sparse.csr_array(tuple(map(np.array, parts))) for _ in range(2))
    start, raw = np.array([1.0, 0]), [moves.data, moves.indices, rewards.data, rewards.indices]
    if form == "dense":
        moves, rewards = raw = [moves.toarray(), np.ones((2, 1))]
    if form == "list":
        moves, rewards = [moves], [rewards]
    before = copy.deepcopy(raw)
    env = from_arrays(moves, rewards, start, terminal, actions_first=form == "list")
    np.testing.assert_equal(raw, before)
    table = copy.deepcopy(env.table)
    for array in *raw, start:
        array[:] = 0
    assert env.P == sg.TableEnv(table).P and env.initial_state_distrib.tolist() == [1, 0]
    assert [outcome[0] for outcome in env.P[0][0]] == pytest.approx([0.5, 0.5])


@pytest.mark.parametrize("actions_first", [False, True])
def test_rewards_find_their_outcomes_in_a_large_table(actions_first):
    states = np.arange(70_000)
    targets = [(states + stride) % len(states) for stride in (1, 5)]
    moves = [sparse.coo_array((np.ones(len(states)), (states, each))) for each in targets]
    rewards = [sparse.coo_array((2 * states + a, (states, targets[a]))) for a in (0, 1)]
    if not actions_first:
        order = np.arange(2 * len(states)).reshape(2, -1).T.ravel()
        moves, rewards = (sparse.vstack(each, "csr")[order] for each in (moves, rewards))
    table = from_arrays(moves, rewards, actions_first=actions_first).table
    np.testing.assert_array_equal(table.reward, np.arange(2 * len(states)))
    np.testing.assert_array_equal(table.next_state, np.transpose(targets).ravel())
