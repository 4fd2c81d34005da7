import json

import pytest
from grammar import compare_engines
from support import assert_engines_agree, sample_agents

import squirrel_gym as sg

SAMPLES = sample_agents()


@pytest.mark.parametrize("name", SAMPLES)
def test_ordinary_code_compiles_unchanged(name):
    assert_engines_agree(SAMPLES[name], "SquirrelMaze-stoch-v0", episodes=40, checkpoints=3)


def test_a_study_and_the_command_give_the_stepwise_result(command):
    names = [SAMPLES[name] for name in ("dict_q", "prioritized_sweeping", "speedy_q")]
    env = "SquirrelMaze-stoch-v0"
    for row in sg.compare(names, env, seeds=[3], episodes=30, checkpoints=0).rows:
        run = sg.train(row["agent"], env, episodes=30, seed=3, engine="stepwise")
        expected = "compiled", run.steps, sg.evaluate(run.policy, env).mean_return
        printed = command("train", row["agent"], env, "--episodes", 30, "--seed", 3, "--json")[1]
        for facts in (row, json.loads(printed)):
            assert (facts["engine"], facts["steps"], facts["mean_return"]) == expected


def test_generated_agents_do_what_python_does():
    assert {"compiled", "raised"} <= {compare_engines(seed) for seed in range(8)}
