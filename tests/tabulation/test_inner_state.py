"""Wherever an env keeps its state, and whatever else it keeps."""

import functools
import itertools
from collections import defaultdict
from dataclasses import dataclass, field

import gymnasium as gym
import numpy as np
import pytest
from own_envs import Corridor, corridor, timed_corridor
from support import ceiling_of

import squirrel_gym as sg
from squirrel_gym.mdp.tabulation import exploration

PLAIN = sg.tabulate(Corridor()).P
coins = set()


def test_the_plain_corridor():
    assert PLAIN[0] == {0: [(1, 0, -1, False)], 1: [(1, 1, -1, False)]}
    assert PLAIN[3][1] == [(1, 4, 10, True)]


class Bookkeeper(Corridor):
    def __init__(self):
        super().__init__()
        self.episodes, self.visits, self.counts = 0, np.zeros(5), {}

    def begin(self):
        self.episodes += 1
        self.path, self.total = [], 0.0

    def finish(self, reward, done):
        self.path.append(self.x)
        self.total += reward
        self.visits[self.x] += 1
        self.counts[self.x] = self.counts.get(self.x, 0) + 1
        self.last = {"x": self.x, "total": self.total}
        return reward, done, False


class Chatty(Bookkeeper):
    def finish(self, reward, done):
        print(f"so far {self.total}")
        return super().finish(reward, done)


def test_what_is_only_written_to_is_no_part_of_the_state():
    env = Bookkeeper()
    assert sg.tabulate(env).P == PLAIN
    assert (env.episodes, env.visits.any(), env.counts) == (0, False, {})


def test_an_attribute_that_grows_is_named_and_can_be_ignored(monkeypatch, capsys):
    monkeypatch.setattr(exploration, "MAX_STATES", 3000)
    with pytest.raises(sg.TabulateError, match=r"ignore=\['total'\]"):
        sg.tabulate(Chatty())
    assert sg.tabulate(Chatty(), ignore="total").P == PLAIN
    assert not capsys.readouterr().out


def coin_corridor(begin, take):
    """Cell 1 has a coin worth 3, so the ceiling is 10."""
    return corridor(begin=begin, finish=lambda e, r, d: (r + 3 * (e.x == 1 and take(e)), d, False))


def take_from(holder):
    return lambda env: bool(holder(env)) and bool(holder(env).pop())


@dataclass(slots=True)
class Purse:
    coins: list = field(default_factory=lambda: [1])


def take_from_view(env):
    had, env.cell[0] = env.board[1, 0], 0
    return had


def set_up_view(env):
    env.board = np.ones((2, 2))
    env.cell = env.board[1]


def in_closure():
    left = 0

    def begin(env):
        nonlocal left
        left = 1

    def take(env):
        nonlocal left
        had, left = left, 0
        return had

    return coin_corridor(begin, take)


def in_class():
    env = coin_corridor(lambda e: setattr(type(e), "stock", [1]), take_from(lambda e: e.stock))
    return env


HOLDERS = {
    "coins": lambda: coin_corridor(lambda env: coins.add(1), take_from(lambda env: coins)),
    "left": in_closure,
    "Corridor.stock": in_class,
    "purse.coins": lambda: coin_corridor(
        lambda env: setattr(env, "purse", Purse()), take_from(lambda env: env.purse.coins)
    ),
    "board": lambda: coin_corridor(set_up_view, take_from_view),
}


@pytest.mark.parametrize("name", HOLDERS)
def test_hidden_state_is_found_wherever_it_is_kept(name):
    with pytest.raises(sg.TabulateError, match=rf"hides {name}\."):
        sg.tabulate(HOLDERS[name]())
    assert ceiling_of(sg.tabulate(HOLDERS[name](), reveal=True)) == 10
    assert not coins


def test_ignoring_what_matters_is_noticed():
    with pytest.raises(sg.TabulateError, match="real episodes differ.*coins matters after all"):
        sg.tabulate(HOLDERS["purse.coins"](), ignore=["coins"])


def test_state_that_first_changes_far_from_the_start_is_found():
    def finish(self, reward, done):
        self.switches[0] |= self.x == 58
        return reward + 100 * (self.x == 0 and self.switches[0]), done, False

    env = corridor(length=60, switches=[False], finish=finish)
    type(env).begin = lambda self: self.switches.__setitem__(0, False)
    with pytest.raises(sg.TabulateError, match="hides Corridor.switches"):
        sg.tabulate(env)


@pytest.mark.parametrize(
    "ending",
    [
        lambda steps, reward, done: (reward, done, steps >= 700),
        lambda steps, reward, done: (reward, done, steps == 700 and not done),
        lambda steps, reward, done: (reward, done, not 700 - steps),
        lambda steps, reward, done: (reward, done or steps > 699, False),
        lambda steps, reward, done: (reward, done, steps / 700 >= 1),
    ],
)
def test_a_step_counter_becomes_the_step_limit(ending):
    table = sg.tabulate(timed_corridor(ending))
    assert (table.P, table.step_limit) == (PLAIN, 700)
    assert sg.tabulate(gym.wrappers.TimeLimit(timed_corridor(ending), 9)).step_limit == 9


def test_a_counter_inside_a_tuple_becomes_the_limit_too():
    def finish(self, reward, done):
        self.note = ("steps", self.note[1] + 1)
        return reward, done, self.note[1] == 8

    table = sg.tabulate(corridor(begin=lambda env: setattr(env, "note", ("", 0)), finish=finish))
    assert (table.P, table.step_limit) == (PLAIN, 8)


def test_states_beyond_the_step_limit_are_kept_for_solve():
    table = sg.tabulate(timed_corridor(lambda steps, reward, done: (reward, done, steps >= 2)))
    assert (table.P, ceiling_of(table)) == (PLAIN, -2)


def test_an_endless_world_is_cut_at_the_step_limit(monkeypatch):
    class Line(Corridor):
        def step(self, action):
            self.x += 2 * action - 1
            return self.x, float(self.x), False, False, {}

    monkeypatch.setattr(exploration, "MOST_BEYOND_LIMIT", 50)
    line = Line()
    line.observation_space = gym.spaces.Box(-np.inf, np.inf, ())
    table = sg.tabulate(gym.wrappers.TimeLimit(line, 4))
    assert (table.observation_space.n, ceiling_of(table)) == (9, 1 + 2 + 3 + 4)


@pytest.mark.parametrize(
    "ending, ceiling",
    [
        (lambda steps, reward, done: (reward + 50 * (steps == 6), done, steps == 6), 55),
        (lambda steps, reward, done: (10 * done / steps, done, steps >= 20), 2.5),
        (lambda steps, reward, done: (reward * (1 + (steps > 7)), done, False), 13),
    ],
)
def test_a_counter_that_does_more_is_hidden_state(ending, ceiling):
    with pytest.raises(sg.TabulateError, match="hides steps"):
        sg.tabulate(timed_corridor(ending))
    assert ceiling_of(sg.tabulate(timed_corridor(ending), reveal=True)) == ceiling


def test_truncation_by_place_is_an_ending():
    table = sg.tabulate(corridor(finish=lambda env, reward, done: (reward, done, env.x == 2)))
    assert (table.P[1][1], table.step_limit) == ([(1, 2, -1, True)], None)


def test_an_episode_that_depends_on_earlier_ones_is_refused():
    def harder(env):
        env.level += 1
        env.x = int(env.level > 5000)

    def finish(env, reward, done):
        env.has_won |= done
        return reward, done, False

    def after_a_win(env):
        env.x = int(env.has_won)

    with pytest.raises(sg.TabulateError, match=r"carries over level.*ignore=\['level'\]"):
        sg.tabulate(corridor(level=0, begin=harder))
    with pytest.raises(sg.TabulateError, match="carries over .*has_won"):
        sg.tabulate(corridor(length=80, has_won=False, begin=after_a_win, finish=finish))


def test_an_iterator_is_refused_untouched():
    env = corridor(finish=lambda env, reward, done: (next(env.prizes), done, False))
    env.prizes = itertools.cycle([1, 2])
    with pytest.raises(sg.TabulateError, match="prizes holds a cycle"):
        sg.tabulate(env)
    assert next(env.prizes) == 1


def test_an_action_that_the_mask_rules_out_may_raise():
    class Strict(Corridor):
        def reset(self, *, seed=None, options=None):
            return super().reset(seed=seed)[0], {"action_mask": np.array([0, 1], np.int8)}

        def step(self, action):
            assert self.x or action
            return *super().step(action)[:4], {"action_mask": np.array([self.x > 0, 1], np.int8)}

    assert sg.tabulate(Strict()).P[0] == {1: PLAIN[0][1]}


def test_an_error_in_a_far_state_names_the_state_and_the_action():
    env = corridor(length=50, move=lambda env, direction: direction + 0 // (env.x - 40))
    with pytest.raises(sg.TabulateError, match="ZeroDivisionError.*action 0 with x = 40"):
        sg.tabulate(env)


def test_reset_options_choose_the_start():
    class Placed(Corridor):
        def reset(self, *, seed=None, options=None):
            self.x = options.pop("x")
            return self.x, {}

    assert ceiling_of(sg.tabulate(Placed(), reset_options={"x": 3})) == 10


def test_the_length_of_a_path_may_count_the_steps():
    def finish(self, reward, done):
        self.path.append(self.x)
        return reward, done, len(self.path) > 30

    table = sg.tabulate(corridor(begin=lambda env: setattr(env, "path", [0]), finish=finish))
    assert (table.P, table.step_limit) == (PLAIN, 30)


@pytest.mark.parametrize("most_steps, wrapper, limit", [(99, 99, 20), (99, 7, 7), (9, 99, 9)])
def test_the_shortest_of_several_limits_holds(most_steps, wrapper, limit):
    def begin(self):
        self.steps, self.hours = 0, 0.0

    def finish(self, reward, done):
        self.steps, self.hours = self.steps + 1, self.hours + 0.5
        return 1.0, False, self.hours >= 10 or self.steps >= most_steps

    table = sg.tabulate(gym.wrappers.TimeLimit(corridor(begin=begin, finish=finish), wrapper))
    assert (table.step_limit, ceiling_of(table)) == (limit, limit)


@pytest.mark.parametrize(
    "succeeds, goals",
    [
        (lambda steps, done: done, [4]),
        (lambda steps, done: steps == 6 and not done, None),
        (lambda steps, done: done and steps < 6, None),
        (lambda steps, done: done and steps < 5, None),
    ],
)
def test_success_is_known_only_if_the_last_state_tells(succeeds, goals):
    def step(self, action):
        *result, _ = Corridor.step(self, action)
        return *result, {"is_success": succeeds(self.steps, result[2])}

    env = timed_corridor(lambda steps, reward, done: (reward, done, steps >= 6), step=step)
    assert sg.tabulate(env).goal_states == goals


def test_a_counter_that_reset_forgets_is_named():
    env = timed_corridor(lambda steps, reward, done: (reward, done, steps >= 900))
    type(env).begin, env.steps = Corridor.begin, 0
    with pytest.raises(sg.TabulateError, match="reset carries over steps"):
        sg.tabulate(env)


def test_a_cached_function_may_compute_but_not_draw():
    price, prize = functools.cache(lambda x: -1.0), functools.cache(lambda x: np.random.randint(3))
    assert (
        sg.tabulate(corridor(finish=lambda e, r, d: (r if d else price(e.x), d, False))).P == PLAIN
    )
    with pytest.raises(sg.TabulateError, match="draws .* and is cached"):
        sg.tabulate(corridor(finish=lambda env, reward, done: (prize(env.x), done, False)))
    assert price.cache_info().currsize == prize.cache_info().currsize == 0


def test_reading_a_defaultdict_adds_no_states(monkeypatch):
    monkeypatch.setattr(exploration, "MAX_STATES", 5)
    env = corridor(finish=lambda env, reward, done: (env.prices[env.x], done, False))
    env.prices = defaultdict(lambda: -1.0, {4: 10.0})
    assert (sg.tabulate(env).P, env.prices) == (PLAIN, {4: 10.0})


def test_grids_where_discrete_was_declared_are_numbered_as_found():
    env = gym.wrappers.TransformObservation(Corridor(), lambda x: np.eye(20)[x], None)
    with pytest.warns(UserWarning, match="numbered as found"):
        table = sg.tabulate(env)
    assert (table.P, table.describe(2)) == (PLAIN, "all 0 but 1 at [2]")


def test_a_long_value_is_shown_where_it_differs():
    def begin(env):
        env.board = [[1] * 40 for _ in range(2)]

    with pytest.raises(sg.TabulateError, match=r"board\[1\]\[39\] = 1, and one with .*= unset"):
        sg.tabulate(coin_corridor(begin, lambda env: len(env.board[1]) > 39 and env.board[1].pop()))
