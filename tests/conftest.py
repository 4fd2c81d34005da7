import os

import pytest
from hypothesis import settings

from squirrel_gym.cli.main import main

os.environ["SDL_VIDEODRIVER"] = "dummy"
os.environ["SDL_AUDIODRIVER"] = "dummy"

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")


@pytest.fixture
def command(capsys, tmp_path, monkeypatch):
    """Run squirrel-gym in an empty folder, and return its status, output and errors."""
    monkeypatch.chdir(tmp_path)

    def run(*words):
        status = main([str(word) for word in words])
        return status, *capsys.readouterr()

    return run
