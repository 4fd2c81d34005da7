import contextlib
import json
import pprint

import gymnasium as gym
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import custom, layouts

import squirrel_gym as sg
from squirrel_gym.maze.layout import parse_maze

LAKE = ["SFF", "FHF", "FFG"]


@pytest.mark.parametrize(
    "maze",
    [
        '"SFF", "FHF", "FFG"',
        "'SFF','FHF','FFG',",
        '"SFF" "FHF"\n"FFG"',
        '    "SFF",\n    "FHF",\n    "FFG"\n',
        '["SFF", "FHF", "FFG"]',
        "\ufeff('SFF', 'FHF', 'FFG',)\r\n",
        '# The lake\ndesc = [\n    "SFF",  # it\'s "cold"\n    "FHF",\n    "FFG",\n]',
        'MAP: list[str] = "SFF", "FHF", "FFG"',
        '["S", "F", "F"],\n["F", "H", "F"],\n["F", "F", "G"]',
        '["S F F", "F,H,F", "FFG"]',
        '"S","F","F"\n"F","H","F"\n"F","F","G"',
        "\"S \";\"F\";F\n'F';'H';'F'\n\"FFG\";",
        b"SFF\nFHF\nFFG",
        [b"SFF", b"FHF", b"FFG"],
        np.array(LAKE),
        np.array(LAKE, "S"),
        np.array([*map(list, LAKE)]),
        np.array([*map(list, LAKE)], object),
        np.asarray(LAKE, "c"),
        list(np.asarray(LAKE, "c")),
    ],
    ids=repr,
)
def test_three_rows_of_three(maze):
    assert parse_maze(maze).rows == ("S..", ".H.", "..G")


@given(layouts())
def test_rows_come_back_however_python_prints_them(rows):
    for value in rows, [*map(list, rows)]:
        printed = repr(value), json.dumps(value, indent=2), pprint.pformat(value, width=20)
        for text in *printed, str(np.array(value)), str(np.array(value, "S")):
            assert list(parse_maze(text).rows) == rows


@given(st.text("SG.b\"'[](),= #\n"))
def test_any_punctuation_gives_a_maze_or_our_error(text):
    with contextlib.suppress(sg.MazeError):
        assert set(parse_maze(text).letters) <= set("SG.B#")


@pytest.mark.parametrize(
    "maze",
    [
        ["######", "#S  G#", "######"],
        '["######", "#S  G#", "######"]',
        ["#####", "# S #", "# G #", "#####"],
        ["#S #", "# G#"],
        ["S   ", "   G"],
        ["S  ", " # ", "  G"],
        '"S   ", "   G"',
        "S  .\n# #\n G",
        "#S  G#",
        "SFF FHF FFG",
        [["S", " "], ["G", " "]],
    ],
    ids=repr,
)
def test_spaces_that_stand_for_ground_are_named(maze):
    with pytest.raises(sg.MazeError, match=r"Spaces are not cells: write \. for open.*tiles="):
        parse_maze(maze)


@pytest.mark.parametrize(
    "text", ["S #\n. G", "S   #\n.  G ", "    S#\n    .G\n  ", "S#\n    .G", "S, #\n .,G"]
)
def test_spaces_still_separate_and_indent(text):
    assert parse_maze(text).rows == ("S#", ".G")


@pytest.mark.parametrize(
    "text, message",
    [
        ("SFF,FHF,FFG", "line 1, column 5: these look like several rows"),
        ("SF; FH\nFF; FG", "several rows"),
        ("SFF\tFHG", "several rows"),
        ('"SFF", "FH", "FFG"', "line 1, string 2, column 3: ragged"),
        ('["SFF", "F?F", "FFG"]', "row 2, column 2: unknown letter '\\?'"),
        ('["SFF",\n FFG]', "line 2, column 2: unexpected 'F'.*in quotes"),
        ('["SFF", "FFG"', "closing bracket"),
        ('["SFF", "FFG"]]', "column 15: unexpected '\\]'"),
        ('[[["SG"]]]', "column 3: unexpected"),
        ('a = ["SG"]\nb = ["GS"]', "line 2, column 1: unexpected"),
        (b"S\xffG", "column 2: unknown letter"),
        (np.zeros((2, 2), int), "text or rows of text"),
    ],
)
def test_doubtful_text_is_refused(text, message):
    with pytest.raises(sg.MazeError, match=message):
        parse_maze(text)


def test_a_lakes_array_survives_saving_and_studies(tmp_path):
    desc = gym.make("FrozenLake-v1").unwrapped.desc
    rows = ["S...", ".H.H", "...H", "H..G"]
    run = sg.train("q-learning", custom(desc), episodes=20)
    run.save(tmp_path / "run.npz")
    assert sg.load(tmp_path / "run.npz").make_env().unwrapped.P == custom(rows).unwrapped.P
    assert gym.make_vec("SquirrelMaze-custom-v0", 2, maze=desc).single_observation_space.n == 16
    envs = [custom(desc), {"id": "SquirrelMaze-custom-v0", "args": {"maze": desc}, "label": "id"}]
    study = sg.compare("random", envs, seeds=1, episodes=2, workers=1, out=tmp_path / "study")
    assert [row["ceiling"] for row in study.rows] == [60, 60]  # five steps closer, then home
