"""What several test files share."""

import os
import re
import subprocess
import sys
from collections import deque
from pathlib import Path

import gymnasium as gym
import numpy as np
import pytest
from hypothesis import strategies as st
from old_gymnasium import installed_id

import squirrel_gym as sg

ROOT = Path(__file__).parents[1]
MAZE_IDS = [env_id for env_id in gym.registry if env_id.startswith("SquirrelMaze")]
#: Those that are only data on the custom maze's rules, and those of the first release.
DATA_IDS = [env_id for env_id in MAZE_IDS if "maze" in gym.spec(env_id).kwargs]
FIRST_IDS = [env_id for env_id in MAZE_IDS if env_id not in DATA_IDS]
AGENTS = [
    *("q-learning", "double-q", "sarsa", "expected-sarsa", "sarsa-lambda"),
    *("n-step-sarsa", "monte-carlo", "dyna-q", "model-based", "psrl", "ucbvi", "random"),
]
PLANNERS = ["model-based", "psrl", "ucbvi"]
RIGHT, LEFT, UP, DOWN = range(4)
OFFSETS = {RIGHT: (0, 1), LEFT: (0, -1), UP: (-1, 0), DOWN: (1, 0)}
LAKE_RECIPE = {"alpha": 0.1, "gamma": 0.99, "epsilon": "linear:1,0.01,5000"}


def custom(maze, **options):
    return gym.make("SquirrelMaze-custom-v0", maze=maze, **options)


def table_env(table, start=None, step_limit=None):
    env = sg.TableEnv(table, start or 0)
    return gym.wrappers.TimeLimit(env, step_limit) if step_limit else env


def scores(agent, env, seeds, **settings):
    runs = (sg.train(agent, env, seed=seed, **settings) for seed in range(seeds))
    return np.array([sg.evaluate(run.policy, env).mean_return for run in runs])


def assert_engines_agree(agent, env, episodes=30, engine_used="compiled", **options):
    fast = sg.train(agent, env, episodes=episodes, seed=5, **options)
    slow = sg.train(agent, env, episodes=episodes, seed=5, engine="stepwise", **options)
    assert (fast.engine, slow.engine) == (engine_used, "stepwise"), fast.why_stepwise
    for name in ("q", "policy", "returns", "lengths", "checkpoints"):
        np.testing.assert_array_equal(getattr(fast, name), getattr(slow, name), strict=True)
    return fast


def sample_agents():
    """Agents in the styles that newcomers write, by the names of their files."""
    found = {}
    for path in sorted((ROOT / "tests/samples").glob("*.py")):
        name = re.search(r"@sg.compiled\nclass (\w+)", path.read_text())[1]
        found[path.stem] = f"{path}:{name}"
    return found


def python(*arguments, cwd=None, check=True, **variables):
    words = (installed_id(str(argument)) for argument in arguments)
    command, env = [sys.executable, *words], os.environ | variables
    done = subprocess.run(command, cwd=cwd, env=env, capture_output=True, text=True, timeout=170)
    assert not check or done.returncode == 0, done.stderr
    return done


def search(rows, sources, blocked="#"):
    """Steps from the nearest of `sources` to each cell that can be reached."""
    cells = {(r, c): letter for r, row in enumerate(rows) for c, letter in enumerate(row)}
    steps = {place: 0 for place, letter in cells.items() if letter in sources}
    queue = deque(steps)
    while queue:
        row, col = queue.popleft()
        for down, right in OFFSETS.values():
            place = row + down, col + right
            if place in cells and cells[place] not in blocked and place not in steps:
                steps[place] = steps[row, col] + 1
                queue.append(place)
    return steps


@st.composite
def layouts(draw):
    n_rows, n_cols = draw(st.integers(1, 5)), draw(st.integers(2, 5))
    size = n_rows * n_cols
    letters = draw(st.lists(st.sampled_from("......##HXG"), min_size=size, max_size=size))
    start, home, *others = draw(st.permutations(range(size)))
    for cell in others[: draw(st.integers(0, 3))]:
        letters[cell] = draw(st.sampled_from("AB"))
    letters[start], letters[home] = "S", "G"
    rows = ["".join(letters[i : i + n_cols]) for i in range(0, size, n_cols)]
    cut_off = search(rows, "G", "").keys() - search(rows, "S").keys()
    if any(rows[row][col] == "G" for row, col in cut_off):
        rows = [row.replace("#", ".") for row in rows]
    return rows


rule_options = st.fixed_dictionaries(
    {
        "slip": st.sampled_from([0, 0.3, 0.75, 1]),
        "regrow_acorns": st.booleans(),
        "hunters_end_episode": st.booleans(),
        "rewards": st.dictionaries(
            st.sampled_from(
                ["acorn", "big_acorn", "hunter", "fierce_hunter", "home", "closer", "away"]
            ),
            st.integers(-99, 99),
        ),
    }
)
tile_meanings = st.fixed_dictionaries(
    {"like": st.sampled_from("...SABHXG")},
    optional={"reward": st.integers(-9, 9), "push": st.tuples(*[st.integers(-2, 2)] * 2)},
)


@st.composite
def full_mazes(draw):
    """The arguments of a custom maze of 12 to 30 cells, with every kind of option."""
    n_rows, n_cols = draw(st.integers(3, 5)), draw(st.integers(4, 6))
    rng = np.random.default_rng(draw(st.integers(0, 9999)))  # Hypothesis would repeat one letter
    tiles = {key: draw(tile_meanings) for key in "12~"} | {"%": "#"}
    likes = {key: tiles[key]["like"] for key in "12~"} | {"%": "#"}
    grid = rng.choice(list("........#%HXS12~12~AB"), (n_rows, n_cols))

    def holding(letters):
        return [place for place in np.ndindex(grid.shape) if like(grid[place]) in letters]

    def like(character):
        return likes.get(character, character)

    for place in holding("AB")[2:]:
        grid[place] = "."
    grid.flat[rng.choice(grid.size, 2, replace=False)] = ["S", "G"]
    plain = [[like(character) for character in row] for row in grid]
    if (
        set(holding("S")) - search(plain, "G").keys()
        or set(holding("G")) - search(plain, "S").keys()
    ):
        grid[np.isin(grid, ["#", "%"])] = "."
    patrols, barred = [], set(holding("#G"))
    wanted = draw(st.sampled_from([1, 2, 0]))
    for _ in range(30):
        top, left = int(rng.integers(n_rows)), int(rng.integers(n_cols))
        low, right = top + int(rng.integers(2)), left + int(rng.integers(3))
        corners = [(top, left), (top, right), (low, right), (low, left)][:: rng.choice([1, -1])]
        covered = {(r, c) for r in range(top, low + 1) for c in range(left, right + 1)}
        fits = low < n_rows and right < n_cols and not covered & barred
        if fits and len(patrols) < wanted and corners[0] not in holding("S"):
            patrols.append(list(dict.fromkeys(corners)))
    maze = {"maze": ["".join(row) for row in grid], "tiles": tiles, "patrols": patrols}
    return maze | draw(rule_options) | {"slip_to": draw(st.sampled_from(["any", "sides"]))}


#: A maze with one of everything.
BUSY = {
    "maze": ["S.A~G", ".#.~.", "S.$.H", "..S.."],
    "tiles": {"~": {"like": ".", "push": [1, -1]}, "$": {"like": "B", "reward": 7}},
    "patrols": [[[0, 2], [2, 2]], [[3, 3], [3, 4]]],
    "slip": 0.2,
    "slip_to": "sides",
    "max_episode_steps": 15,
}
action_lists = st.lists(st.integers(0, 3), max_size=40)


class Plain:
    """A correct Q-learner, uncompiled, for tests to break in one way each."""

    def __init__(self, n_states, n_actions, rng, *, alpha=0.2):
        self.q, self.rng, self.alpha = np.zeros((n_states, n_actions)), rng, alpha

    def act(self, state):
        if self.rng.random() < 0.5:
            return self.rng.integers(0, self.q.shape[1])
        return np.argmax(self.q[state])

    def learn(self, state, action, reward, next_state, terminated, truncated):
        future = 0.0 if terminated else self.q[next_state].max()
        self.q[state, action] += self.alpha * (reward + 0.9 * future - self.q[state, action])

    def policy(self):
        return self.q.argmax(axis=1)


def merged(outcomes):
    """The chance of each (next state, reward, terminated), however the outcomes are listed."""
    chances = {}
    for chance, *outcome in outcomes:
        if chance:
            chances[tuple(outcome)] = chances.get(tuple(outcome), 0) + chance
    return chances


def reachable(P, start):
    """The states in which an action can come to be taken."""
    found = np.flatnonzero(start).tolist()
    for state in found:
        outcomes = (outcome for row in P[state].values() for outcome in row)
        found += {after for p, after, _, ends in outcomes if p and not ends} - set(found)
    return found


def assert_same_table(env, P, start):
    assert env.initial_state_distrib == pytest.approx(start)
    for state in reachable(P, start):
        for action, outcomes in P[state].items():
            assert merged(env.P[state][action]) == pytest.approx(merged(outcomes), abs=1e-12)


def ceiling_of(env):
    return sg.evaluate(np.zeros(env.observation_space.n, int), env).ceiling
