import compileall
import gc
import os
import sys

import old_gymnasium
import pytest
from hypothesis import settings

from squirrel_gym.cli.main import main

os.environ["SDL_VIDEODRIVER"] = "dummy"
os.environ["SDL_AUDIODRIVER"] = "dummy"

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")

old_gymnasium.adapt()


def pytest_configure(config):
    # Where Python is told to write no bytecode, each of a few hundred processes would compile ours.
    if not hasattr(config, "workerinput"):
        for folder in "squirrel_gym", "agents":
            compileall.compile_dir(config.rootpath / folder, quiet=2)


def pytest_collection_modifyitems(items):
    gc.freeze()  # all that is loaded by now lasts, and would be searched again and again
    gc.set_threshold(20_000)
    for item in items:
        old_gymnasium.skip_if_env_is_missing(item)


@pytest.fixture(autouse=True)
def close_figures():
    yield
    if pyplot := sys.modules.get("matplotlib.pyplot"):
        pyplot.close("all")


class Clock:
    """Stands in for the `time` module. Only sleeping takes time."""

    now = 0.0

    def monotonic(self):
        return self.now

    def sleep(self, seconds):
        self.now += seconds


@pytest.fixture
def clock():
    return Clock()


@pytest.fixture
def command(capsys, tmp_path, monkeypatch):
    """Run squirrel-gym in an empty folder, and return its status, output and errors."""
    monkeypatch.chdir(tmp_path)

    def run(*words):
        status = main([str(word) for word in words])
        return status, *capsys.readouterr()

    return run
