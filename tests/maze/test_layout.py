import contextlib

import gymnasium as gym
import pytest
from gymnasium.envs.toy_text.frozen_lake import MAPS
from hypothesis import given
from hypothesis import strategies as st
from support import custom, layouts

from squirrel_gym import MazeError
from squirrel_gym.maze.layout import parse_maze, read_maze


@given(st.text() | st.text("SGABHXFsg.#,; \t\r\n"), st.booleans())
def test_any_text_gives_a_maze_or_our_error(text, framed):
    with contextlib.suppress(MazeError):
        layout = parse_maze(f"S{text}G" if framed else text)
        assert (
            len(layout.starts) == layout.letters.count("S") > 0
            and len(set(map(len, layout.rows))) == 1
        )


@st.composite
def typed_mazes(draw):
    """The rows of a maze, and a text of it in which each cell and line has a style of its own."""
    rows = draw(layouts().filter(lambda rows: len(rows) > 1))
    text = draw(st.sampled_from(["", "\ufeff", "\n"]))
    for row in rows:
        spellings = ([cell, cell.lower(), *("Ff" if cell == "." else "")] for cell in row)
        cells = [draw(st.sampled_from(each)) for each in spellings]
        text += draw(st.sampled_from(["", " ", "\t", ",", ";", " , "])).join(cells)
        text += draw(st.sampled_from(["\n", "\r\n", "\r", " \n\n"]))
    return rows, text


@given(typed_mazes(), st.data())
def test_a_maze_of_several_rows_is_read_whole_and_a_damaged_one_refused(maze, data):
    rows, text = maze
    assert list(parse_maze(text).rows) == rows
    cells = [place for place, letter in enumerate(text) if letter in "ABHXFGabhxfg.#"]
    place = data.draw(st.sampled_from(cells))
    for damage, message in [("?", "unknown"), (text[place] * 2, "ragged")]:
        with pytest.raises(MazeError, match=message):
            parse_maze(text[:place] + damage + text[place + 1 :])


@given(
    layouts(),
    st.sampled_from(["", " ", "\t", ",", ";", " , "]),
    st.sampled_from(["\n", "\r\n", "\r", "\n\n"]),
)
def test_a_maze_survives_printing_and_parsing(rows, separator, newline):
    layout = parse_maze(rows)
    typed = "\ufeff" + newline.join(separator.join(row.lower()) for row in rows) + newline
    assert list(layout.rows) == rows
    assert parse_maze(str(layout)) == parse_maze(typed) == parse_maze([*map(list, rows)]) == layout


def test_a_maze_may_have_several_starts():
    assert parse_maze("S.G\n.s.").starts == [0, 4]


def test_a_lake_loads_as_it_is():
    assert parse_maze(MAPS["4x4"]).rows == ("S...", ".H.H", "...H", "H..G")


@pytest.mark.parametrize(
    "text, message",
    [
        ("My maze\nS.G", "line 1, column 1: unknown letter 'M'"),
        ("S . .\n\n. ? G", "line 3, column 3: unknown letter"),
        ("S,,G", "line 1, column 3: empty cell"),
        (",S,G", "line 1, column 1: empty cell"),
        ("S\t\tG", "line 1, column 3: empty cell"),
        ("S\t\n\tG", "line 2, column 1: empty cell"),
        ("S..\n.G", "line 2, column 3: ragged"),
        ("S .\n. . G", "line 2, column 5: ragged"),
        ("S.G\n###\n.S.", "line 3, column 2: no home can be reached from this start"),
        ("..G", "no start"),
        ("", "no start"),
        ("S..", "no home"),
        ("S#G", "line 1, column 3: this home cannot be reached"),
        ("GS#G", "column 4: this home cannot be reached"),
        ("S" + "A" * 40 + "G", "40 acorns.* 4,194,304 states"),
        ("S" + "." * 4_194_303 + "G", "4,194,305 cells"),
    ],
    ids=lambda value: value[:20],
)
def test_errors_name_the_place(text, message):
    with pytest.raises(MazeError, match=message):
        parse_maze(text)


def test_acorns_that_regrow_add_no_states():
    assert custom("S" + "A" * 40 + "G", regrow_acorns=True).observation_space.n == 42


def test_files(tmp_path):
    path = tmp_path / "maze.csv"
    path.write_bytes(b"\xef\xbb\xbfS;.;\r\n;;\r\n" + b'".";"G";\r\n')
    assert read_maze(path).rows == ("S.", ".G")
    path.write_text("S.G", encoding="utf-16")
    with pytest.raises(ValueError, match="maze.csv: line 1 is not UTF-8"):
        gym.make("SquirrelMaze-custom-v0", maze_file=path)
    with pytest.raises(ValueError, match="maze_file"):
        custom(path)
