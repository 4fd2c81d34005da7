import hashlib

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support import custom, search

import squirrel_gym as sg

sides, counts = st.integers(1, 9), st.integers(0, 8)


@settings(max_examples=300)
@given(sides, sides, st.integers(0, 999), st.floats(0, 0.8), counts, counts)
def test_a_maze_is_as_asked_and_safe_or_else_impossible(
    n_rows, n_cols, seed, density, acorns, hunters
):
    wishes = {"seed": seed, "wall_density": density, "acorns": acorns, "hunters": hunters}
    walls = round(density * n_rows * n_cols)
    if n_rows * n_cols - walls - hunters < max(n_rows + n_cols - 1, acorns + 2):
        with pytest.raises(ValueError, match="no room"):
            sg.generate_maze(n_rows, n_cols, **wishes)
        return
    rows = sg.generate_maze(n_rows, n_cols, **wishes)
    text = "".join(rows)
    assert [len(row) for row in rows] == [n_cols] * n_rows
    assert [sum(map(text.count, kind)) for kind in ("#", "AB", "HX")] == [walls, acorns, hunters]
    assert sum(rows[r][c] in "AB" for r, c in search(rows, "S", "#HXG")) == acorns
    assert any(rows[r][c] == "G" for r, c in search(rows, "S", "#HX"))
    assert rows == sg.generate_maze(n_rows, n_cols, **wishes)
    custom(rows)


def test_seeds_differ():
    assert len({tuple(sg.generate_maze(8, 8, seed=seed)) for seed in range(20)}) == 20


def test_too_large_a_request_is_refused_before_any_work():
    with pytest.raises(ValueError, match="limit"):
        sg.generate_maze(10**9, 10**9)


@pytest.mark.parametrize(
    "shape, wishes, digest",
    [
        ((8, 8), {}, "8446b46fa737dba7"),
        ((10, 16), {"acorns": 4, "hunters": 6}, "a6e0256810efd1b5"),
        ((1, 9), {"wall_density": 0, "hunters": 0}, "31914671c52d6445"),
        ((4, 4), {"wall_density": 0.1, "acorns": 9}, "641bcfc5e579a279"),
        ((30, 21), {"wall_density": 0.6}, "2fd876400e5f11eb"),
    ],
)
def test_each_seed_gives_the_maze_that_it_gave_in_the_first_release(shape, wishes, digest):
    mazes = [sg.generate_maze(*shape, seed=seed, **wishes) for seed in range(20)]
    assert hashlib.sha256(repr(mazes).encode()).hexdigest()[:16] == digest
