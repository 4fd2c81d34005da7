import json
import string
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support import custom

import squirrel_gym as sg
from squirrel_gym.maze.layout import parse_maze, read_maze

DIGITS = {0: ".", 1: "#", 2: "S", 3: "G"}
NUMBERS = [[2, 1, 3], [0, 0, 0]]
SPACE = {" ": "."}
CHARACTERS = string.punctuation + " 01bxXF█é🌰"


@pytest.mark.parametrize(
    "maze",
    [
        "213\n000",
        "2 1 3\n0 0 0\n",
        "2, 1, 3\r\n0, 0, 0\r\n",
        '"2";"1";"3"\n"0";"0";"0"',
        NUMBERS,
        np.array(NUMBERS),
        np.array(NUMBERS, float),
        list(np.array(NUMBERS, np.uint8)),
        f"# walls are 1\ngrid = {NUMBERS}",
        json.dumps(NUMBERS, indent=2),
        str(np.array(NUMBERS)),
        str(np.array(NUMBERS, float)),
        [["S", 1, "G"], [0, 0, 0]],
    ],
    ids=repr,
)
def test_maps_of_digits(maze):
    layout = parse_maze(maze, tiles=DIGITS)
    assert (layout.letters, layout.shape) == ("S#G...", (2, 3))


@pytest.mark.parametrize("wall", CHARACTERS.replace(".", ""))
def test_any_character_can_be_a_wall(wall):
    rows = [wall * 4, f"{wall}SG{wall}", f".{wall}.."]
    assert parse_maze("\n".join(rows) + "\n", tiles={wall: "#"}).letters == "#####SG#.#.."


def test_a_padded_file_is_refused_even_with_no_last_line_break(tmp_path):
    (path := tmp_path / "maze.txt").write_text("S# \n G ")
    with pytest.raises(sg.MazeError, match="maze.txt: every line ends with a space"):
        read_maze(path, tiles=SPACE)


def test_the_other_case_keeps_its_meaning():
    assert parse_maze("sxg\nXaA", tiles={"X": "#", "a": "H"}).letters == "SXG#HA"


@settings(max_examples=300)
@given(st.text(CHARACTERS, min_size=1, max_size=6), st.integers(2, 5), st.data())
def test_rows_read_back(characters, width, data):
    tiles = dict.fromkeys(characters, ".")
    row = st.text(characters + "#", min_size=width, max_size=width)
    rows = [*data.draw(st.lists(row, min_size=1, max_size=3)), "SG" + characters[0] * (width - 2)]
    forms = [rows, "\n".join(rows), [*map(list, rows)]]
    if not set(characters) & set('["'):
        forms += [json.dumps(rows), json.dumps([*map(list, rows)], indent=1)]
    for maze in forms:
        assert list(parse_maze(maze, tiles=tiles).rows) == rows


@pytest.mark.parametrize(
    "maze",
    [
        " S \n   \n G ",
        '" S ", "   ", " G "\n',
        '    " S ",\n    "   ",\n    " G "\n',
        " ,S, \n , , \n ,G, \n",
        '" ", "S", " "\n" ", " ", " "\n" ", "G", " "',
    ],
)
def test_spaces_are_cells_once_listed(maze):
    assert parse_maze(maze, tiles=SPACE).rows == (" S ", "   ", " G ")


@pytest.mark.parametrize(
    "maze, tiles, message",
    [
        ("S%\n?G", {"%": "#"}, r"line 2, column 1: unknown letter '\?'.*'%'.*list it in tiles"),
        ("S%G", None, "column 2: unknown letter '%'.*tiles"),
        ([[2, 3], [0, 4]], DIGITS, "row 2, cell 2: unknown number 4.*tiles"),
        ([[2], [10], [3]], DIGITS, "row 2, cell 1: unknown number 10"),
        ("[[2, 0.5, 3]]", DIGITS, "row 1, cell 2: unknown number 0.5"),
        ("2,10,3", DIGITS, "column 3: '10' stands for one cell"),
        ("2.0,3.0", DIGITS, "column 1: '2.0' stands for one cell"),
        ("S, ,G\n   \n", SPACE, "line 2: only spaces"),
        ("00\n01", DIGITS, "no start.*tile"),
        ("S, G", SPACE, "column 3: ' G' stands for one cell"),
        ("S\n G", SPACE, "line 2, column 2: ragged.*editors cut"),
        ("S \n\n G", SPACE, "line 2: an empty line"),
        ("S\xa0G", SPACE, "column 2: unknown letter"),
        ("\n    S #\n    # G\n    ", SPACE, "every line begins with a space"),
        ("S # \n# G \n", SPACE, "every line ends with a space"),
        (r'["S\G"]', {"\\": "."}, "line 1, column 2: .*backslash twice"),
        ("SG", ["%"], "tiles must be a dict"),
        ("SG", {"ab": "#"}, "tile 'ab': .*one character"),
        ("SG", {"\t": "#"}, r"tile '\\t': .*printed"),
        ("SG", {1: "#", "1": "."}, "tile '1': it is listed twice"),
        ("SG", {"%": "wall"}, "tile '%': it must be like one of"),
        ("SG", {"%": {"reward": 1}}, "tile '%': it must be like"),
        ("SG", {"%": {"like": ".", "pull": 1}}, "tile '%': .*pull"),
        ("SG", {"%": {"like": "#", "reward": 1}}, "tile '%': a wall"),
        ("SG", {"%": {"like": ".", "reward": float("nan")}}, "tile '%': reward"),
        ("SG", {"%": {"like": ".", "push": [1]}}, "tile '%': push must be two"),
    ],
)
def test_errors_name_the_place_or_the_tile(maze, tiles, message):
    with pytest.raises(sg.MazeError, match=message):
        parse_maze(maze, tiles=tiles)


@pytest.mark.parametrize(
    "maze, tiles",
    [
        (np.array(NUMBERS), DIGITS),
        (["   ", " S,", ' "G'], SPACE | {",": "A", '"': {"like": ".", "push": (-1, 0)}}),
    ],
)
def test_a_saved_run_and_a_study_make_the_same_env(maze, tiles, tmp_path):
    env = custom(maze, tiles=tiles, patrols=[[(1, 2), (1, 0)]])
    run = sg.train("q-learning", env, episodes=5, engine="stepwise")
    run.save(tmp_path / "run.npz")
    assert sg.load(tmp_path / "run.npz").make_env().unwrapped.P == env.unwrapped.P
    study = sg.compare("random", [env], seeds=1, episodes=2, workers=1, out=tmp_path / "study")
    assert study.rows[0]["ceiling"] == sg.evaluate(run.policy, env).ceiling


def test_a_study_file_and_the_command_line_take_tiles_and_patrols(command):
    Path("maze.txt").write_text("S $\n%  \n")
    Path("study.toml").write_text("""
        seeds = 1
        episodes = 2
        agents = ["random"]
        [[envs]]
        id = "SquirrelMaze-custom-v0"
        step_limit = 2
        args.maze = ["S $", "%  "]
        args.tiles = { " " = ".", "%" = "#", "$" = { like = "G", reward = 7 } }
        args.patrols = [[[1, 1], [1, 2]]]
    """)
    study = sg.study("study.toml", out="study", workers=1)
    assert [row["ceiling"] for row in study.rows] == [10 + 7]  # a step closer, then home
    tiles = 'tiles={" ": ".", "%": "#", "$": {"like": "G", "reward": 7}}'
    arguments = "--env-arg", tiles, "--env-arg", "patrols=[[(1, 1), (1, 2)]]", "--step-limit", "2"
    _, printed, _ = command("solve", "--maze", "maze.txt", *arguments, "--json")
    assert json.loads(printed)["ceiling"] == 10 + 7


def test_a_header_of_listed_digits_is_not_taken_for_a_row():
    tiles = dict(zip("0123", ".#SG", strict=True))
    with pytest.raises(sg.MazeError, match="line 1 numbers the columns"):
        parse_maze("0,1,2,3\n2,0,0,3", tiles=tiles)
    assert parse_maze("0123\n2003", tiles=tiles).letters == ".#SGS..G"
    for maze in ([[0, 1, 2, 3], [2, 0, 0, 3]], "[[0, 1, 2, 3], [2, 0, 0, 3]]"):
        keys = dict(zip(np.arange(4), ".#SG", strict=True))
        assert parse_maze(maze, tiles=keys).letters == ".#SGS..G"


def test_editing_the_tiles_afterwards_does_not_change_what_a_run_records():
    tiles = {"$": {"like": "G", "reward": 1}}
    env = custom("S$", tiles=tiles)
    tiles["$"]["reward"] = 100
    assert sg.evaluate(sg.train("q-learning", env, episodes=5)).ceiling == 1
