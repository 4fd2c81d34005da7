import numpy as np
import pytest
from support import custom

from squirrel_gym import MazeError

MAZE = ["...G", ".#..", "S..."]


@pytest.mark.parametrize(
    "patrols, message",
    [
        ("0,0", "patrols must list each hunter's corners"),
        (np.array(3), "patrols must list"),
        ([(0, 0), (0, 2)], r"patrols\[0\]: it must list a hunter's corners"),
        ([[(0, 0)], []], r"patrols\[1\]: it must list"),
        ([[(0, 0), (0, 1.5)]], r"a corner must be two whole numbers.*\(0, 1.5\)"),
        ([[(0, 0), (0, 4)]], r"corner \(0, 4\) lies outside the 3x4 maze"),
        ([[(-1, 0)]], r"corner \(-1, 0\) lies outside"),
        ([[(0, 0), (2, 2)]], r"leg from \(0, 0\) to \(2, 2\) is neither"),
        ([[(0, 0), (0, 2), (2, 2)]], r"leg from \(2, 2\) to \(0, 0\) is neither"),
        ([[(1, 0), (1, 3)]], r"leg from \(1, 0\) to \(1, 3\) crosses a wall at \(1, 1\)"),
        ([[(0, 0), (0, 3)]], r"leg from \(0, 0\) to \(0, 3\) crosses home at \(0, 3\)"),
        ([[(1, 1)]], "crosses a wall"),
        ([[(2, 0), (2, 3)]], r"begins on the start \(2, 0\)"),
    ],
)
def test_errors_name_the_patrol_and_the_leg(patrols, message):
    with pytest.raises(MazeError, match=message):
        custom(MAZE, patrols=patrols)


@pytest.mark.parametrize(
    "patrols",
    [
        [[(0, 0), (0, length)] for length in range(1, 100)] * 1000 + ["never read"],
        [[(0, 0), (0, 99)] * 500_000 + ["never read"]],
    ],
    ids=["many", "long"],
)
def test_too_many_states_are_refused_before_the_rest_is_read(patrols):
    with pytest.raises(MazeError, match=r"patrols\[\d+\]: .*200 cells and patrols.*limit"):
        custom(["." * 100, "S" + "." * 98 + "G"], patrols=patrols)


def test_acorns_count_against_the_limit_unless_they_regrow():
    maze, patrols = ["S" + "A" * 16 + "G", "." * 18], [[(1, 0), (1, 2)]]
    with pytest.raises(MazeError, match="16 acorns.*patrols.*limit"):
        custom(maze, patrols=patrols)
    assert custom(maze, patrols=patrols, regrow_acorns=True).observation_space.n == 36 * 4
