import functools
import json
from collections import namedtuple

import numpy as np
import pytest
from support import Plain

import squirrel_gym as sg
from squirrel_gym.studies.spec import make_plan, read_plan

ENV = "SquirrelMaze-v0"
Size = namedtuple("Size", "rows cols")


class Clashing(Plain):
    """Takes action 2, for a score of -100, only if its own `episodes` is 7."""

    def __init__(self, n_states, n_actions, rng, *, episodes=0, seed=0, engine="", **settings):
        super().__init__(n_states, n_actions, rng, **settings)
        self.episodes, self.seed = episodes, seed

    def policy(self):
        return np.full(len(self.q), 2 if self.episodes == 7 else 0)


class Shaped(Plain):
    def __init__(self, *given, bounds=(0.0, 1.0), spans=((0, 1),), size=Size(1, 1), alpha=0.1):  # noqa: B008
        super().__init__(*given)
        self.bounds, self.size = bounds, size


def test_settings_reach_names_that_the_function_uses_itself():
    own = {"episodes": 7, "seed": 5, "engine": "steam"}
    run = sg.train(Clashing, ENV, episodes=2, settings=own, alpha=0.5)
    assert (run.episodes, run.seed, run.policy[0], run.settings) == (2, 0, 2, own | {"alpha": 0.5})
    assert sg.make_agent(Clashing, 1, 1, seed=1, settings=own).seed == 5
    rows = sg.compare(Clashing, ENV, seeds=1, episodes=2, settings={"episodes": [1, 7]}).rows
    found = [(row["episodes"], row["setting_episodes"], row["mean_return"]) for row in rows]
    assert found == [(2, 1, -30), (2, 7, -100)]
    with pytest.raises(TypeError, match="'alpha' is given both"):
        sg.train(Clashing, ENV, settings={"alpha": 0.1}, alpha=0.2)
    with pytest.raises(TypeError, match="settings must be a dict"):
        sg.train(Clashing, ENV, settings=7)
    with pytest.raises(ValueError, match="Did you mean 'episodes'"):
        sg.train(Clashing, ENV, settings={"episode": 7})


def test_the_commands_set_goes_to_the_agent(command, tmp_path):
    agent = f"{__file__}:Clashing"
    words = "--episodes", 2, "--set", "episodes=7", "--set", "seed=5"
    trained = json.loads(command("train", agent, ENV, *words, "--json")[1])
    assert (trained["episodes"], trained["seed"], trained["mean_return"]) == (2, 0, -100)
    compared = command("compare", "--agent", agent, "--env", ENV, "--seeds", 1, *words, "--json")
    assert json.loads(compared[1])["rows"][0]["mean_return"] == -100
    watched = command("watch", agent, ENV, *words, "--rollouts", 1, "--gif", "a.gif")
    assert "Returns: -100" in watched[1]
    assert "unknown QLearning setting 'seed'" in command("train", "q-learning", *words[4:])[2]


def test_a_setting_may_itself_be_called_settings():
    class Configured(Plain):
        def __init__(self, *given, settings=None):
            super().__init__(*given)

    for given in ({"rate": 1}, {"settings": {"rate": 1}}):
        run = sg.train(Configured, ENV, episodes=1, settings=given)
        assert run.settings == {"settings": {"rate": 1}}
    rows = sg.compare(Configured, ENV, seeds=1, episodes=1, settings="fast").rows
    assert rows[0]["setting_settings"] == "fast"


@pytest.mark.parametrize(
    "name, given, values",
    [
        ("bounds", (-1.0, 5.0), [(-1.0, 5.0)]),
        ("bounds", [-1.0, 5.0], [(-1.0, 5.0)]),
        ("bounds", np.array([-1.0, 5.0]), [(-1.0, 5.0)]),
        ("bounds", [], [()]),
        ("bounds", [(0, 1), (0, 2)], [(0, 1), (0, 2)]),
        ("bounds", [[0, 1], None], [(0, 1), None]),
        ("spans", [[0, 1], [2, 3]], [((0, 1), (2, 3))]),
        ("spans", [[[0, 1]], [[2, 3]]], [((0, 1),), ((2, 3),)]),
        ("alpha", (0.1, 0.2), [0.1, 0.2]),
    ],
)
def test_a_tuple_setting_is_swept_only_by_a_list_of_such_tuples(name, given, values):
    for spec in (
        {"agents": Shaped, "settings": {name: given}},
        {"agents": {"name": Shaped, "settings": {name: given}}},
    ):
        plan = make_plan(spec | {"envs": ENV}, "")
        assert [setup.settings[name] for setup in plan.setups] == values


def test_lists_from_a_file_or_the_command_become_the_defaults_kind_of_tuple(command, tmp_path):
    (tmp_path / "s.toml").write_text(
        f"agents = '{__file__}:Shaped'\nenvs = '{ENV}'\nsettings.bounds = [-1.0, 5.0]"
    )
    assert [setup.settings for setup in read_plan("s.toml").setups] == [{"bounds": (-1.0, 5.0)}]
    assert sg.make_agent(Shaped, 1, 1, size=[2, 3]).size.cols == 3
    for text in ("bounds=[-1,5]", "bounds=(-1,5)"):
        words = "--env", ENV, "--seeds", 1, "--episodes", 1, "--set", text, "--json"
        rows = json.loads(command("compare", "--agent", f"{__file__}:Shaped", *words)[1])["rows"]
        assert [(row["bounds"], row["error"]) for row in rows] == [([-1, 5], None)]


def test_a_class_is_read_as_it_is_now():
    class Growing:
        __init__, act, policy = Plain.__init__, Plain.act, Plain.policy

    def settings():
        return sg.train(Growing, ENV, episodes=1).settings

    with pytest.raises(TypeError, match="add the method learn"):
        settings()
    Growing.learn = Plain.learn
    assert settings() == {"alpha": 0.2}
    Growing.__init__ = lambda self, *given, rate=1: Plain.__init__(self, *given)
    assert settings() == {"rate": 1}
    Growing.__init__.__kwdefaults__ = {"rate": 2}  # as IPython's autoreload does
    assert settings() == {"rate": 2}
    for act in (lambda self: 0, lambda self, state, more: 0, lambda self, state, *, more: 0):
        Growing.act = act
        with pytest.raises(TypeError, match=r"signature to act\(self, state\)"):
            settings()


def test_a_decorated_init_keeps_its_settings():
    class Logged(Plain):
        @functools.wraps(Plain.__init__)
        def __init__(self, *arguments, **keywords):
            super().__init__(*arguments, **keywords)

    assert sg.make_agent(Logged, 1, 1, alpha=0.7).alpha == 0.7


def test_a_table_or_a_named_tuple_is_one_value_and_a_row_of_numbers_a_sweep():
    class Primed(Plain):
        def __init__(self, *sizes, prior=None):
            super().__init__(*sizes)

    def count(prior):
        spec = {"agents": Primed, "envs": "FrozenLake-v1", "settings": {"prior": prior}}
        return len(make_plan(spec, "").setups)

    pair = namedtuple("Pair", "low high")(0, 1)
    assert [count(each) for each in (np.eye(3), pair, np.arange(3), [np.arange(3)])] == [1, 1, 3, 1]
