import gymnasium as gym
import pytest

import squirrel_gym as sg
from squirrel_gym.mdp.problem import Problem
from squirrel_gym.reports.audit import findings


def go(state, reward=0.0, chance=1.0):
    return chance, state, reward, False


def end(state, reward=0.0, chance=1.0):
    return chance, state, reward, True


def audit(env, gamma=0.9):
    return findings(Problem(env), sg.solve(env, gamma))


def test_a_loop_that_only_some_starts_lead_to():
    P = {0: {0: [end(2, 1)]}, 1: {0: [go(1, 2)], 1: [end(2, 1)]}, 2: {}}
    assert audit(sg.TableEnv(P, [0.7, 0.3, 0])) == [
        "The best policy never ends 30.0% of episodes, such as those that start at state 1. "
        "It farms the loop state 1 -> state 1, which pays 2.000 every step."
    ]


def test_a_loop_pays_the_mean_of_outcomes_that_lead_to_one_place():
    P = {0: {0: [go(1, 0, 0.5), go(1, 8, 0.5)], 1: [end(0)]}, 1: {0: [go(0, -1)]}}
    assert "state 0 -> state 1 -> state 0, which pays 3.000 every 2" in audit(sg.TableEnv(P))[0]


@pytest.mark.parametrize("gamma", [0.9, 1])
def test_waiting_for_luck_is_no_loop(gamma):
    P = {0: {0: [go(0, 0, 0.9), end(1, 1, 0.1)]}, 1: {}}
    assert audit(sg.TableEnv(P, step_limit=2), gamma) == [
        "The best policy is still under way at the step limit of 2 in 81.0% of episodes."
    ]


def test_an_env_that_has_no_ending():
    assert audit(sg.TableEnv({0: {0: [go(0, -1)]}})) == [
        "Only the step limit can end an episode. "
        "The best policy stays in the loop state 0 -> state 0, which pays -1.000 a lap."
    ]


def test_goals_are_not_called_home():
    P = {0: {0: [go(1)]}, 1: {0: [go(2)]}, 2: {0: [end(3, 1)]}, 3: {}, 4: {}}
    assert audit(sg.TableEnv(P, goal_states=[4])) == [
        "The goal cannot be reached: no actions lead there."
    ]
    (finding,) = audit(sg.TableEnv(P, {0: 0.5, 1: 0.5}, goal_states=[3], step_limit=1))
    assert finding.startswith("The goal lies beyond the step limit: it is 2 steps from the nearest")


def test_a_tabulated_envs_states_go_by_their_observations():
    class Swing(gym.Env):
        observation_space = gym.spaces.Tuple([gym.spaces.Discrete(2), gym.spaces.Discrete(2)])
        action_space = gym.spaces.Discrete(2)

        def reset(self, *, seed=None, options=None):
            self.side = 0
            return (1, self.side), {}

        def step(self, action):
            self.side = 1 - self.side
            return (1, self.side), 1.0, bool(action), False, {}

    assert "farms the loop (1, 0) -> (1, 1) -> (1, 0)" in audit(sg.tabulate(Swing()))[0]


@pytest.mark.parametrize(
    "maze, finding",
    [
        ("S.G .## ... S..", "From (3, 0), it is 5 steps away, and episodes stop after 3."),
        ("S.G ### SHG", "From (2, 0), no actions lead there."),
    ],
)
def test_starts_from_which_home_is_out_of_reach_are_named(command, maze, finding):
    rows = f"maze={maze.split()}"
    output = command("solve", "SquirrelMaze-custom-v0", "--env-arg", rows, "--step-limit", 3)[1]
    assert f"Home cannot be reached in 50.0% of episodes. {finding}" in output


def test_a_loop_that_chance_can_break_says_so():
    P = {0: {0: [go(0, 2, 0.6), go(1, -4, 0.4)]}, 1: {0: [go(0)]}}
    assert "pays 2.000 every step when chance keeps it on" in audit(sg.TableEnv(P))[0]
