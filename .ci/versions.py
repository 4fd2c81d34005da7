#!/usr/bin/env python3
"""Run the tests on the lowest versions that pyproject.toml allows, and on the newest Python."""

import argparse
import os
import re
import subprocess
import sys
import tomllib
from collections.abc import Iterable
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
PYPROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))
DRAWING_TESTS = ("tests/render", "tests/viewer")

Version = tuple[int, ...]


def lowest(requirements: Iterable[str]) -> list[str]:
    """Each requirement pinned to its lower bound, with its marker and without its extras."""
    pins = []
    for requirement in requirements:
        wanted, semicolon, marker = requirement.partition(";")
        name = re.split(r"[^\w.-]", wanted)[0]
        if bound := re.search(r">=\s*([\w.]+)", wanted):
            pins.append(f"{name}=={bound[1]}{semicolon}{marker}")
        elif name != PYPROJECT["project"]["name"]:
            sys.exit(f"{requirement} has no lower bound to test")
    return pins


def lowest_pins() -> list[str]:
    project = PYPROJECT["project"]
    extras = project["optional-dependencies"]
    return lowest([*project["dependencies"], *extras["dask"], *extras["test"]])


def find_pythons() -> dict[Version, Path]:
    """The released Pythons on PATH and in pyenv's folder."""
    pyenv = Path(os.environ.get("PYENV_ROOT", Path.home() / ".pyenv"))
    folders = [*map(Path, os.get_exec_path()), *pyenv.glob("versions/*/bin")]
    paths = [path for folder in folders for path in folder.glob("python*")]
    found = {}
    for path in (*paths, Path(sys.executable)):
        if re.fullmatch(r"python(3(\.\d+)?)?(\.exe)?", path.name) and os.access(path, os.X_OK):
            said = subprocess.run([path, "--version"], capture_output=True, text=True).stdout
            if number := re.fullmatch(r"Python ([\d.]+)\s*", said):
                found[tuple(map(int, number[1].split(".")))] = path
    return found


def supported_pythons() -> list[Path]:
    """From the oldest to the newest."""
    least = tuple(map(int, PYPROJECT["project"]["requires-python"].removeprefix(">=").split(".")))
    return [path for version, path in sorted(find_pythons().items()) if version >= least]


class Venv:
    def __init__(self, name: str, python: Path) -> None:
        self.folder = ROOT / f".venv-{name}"
        subprocess.run([python, "-m", "venv", "--clear", self.folder], check=True)
        self.python = self.folder / ("Scripts" if os.name == "nt" else "bin") / "python"
        self.run("--version")

    def run(self, *arguments: str | Path) -> bool:
        variables = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
        return subprocess.run([self.python, *arguments], cwd=ROOT, env=variables).returncode == 0

    def install(self, *arguments: str | Path) -> None:
        if not self.run("-m", "pip", "install", "--progress-bar", "off", *arguments):
            sys.exit(f"could not install into {self.folder}")


def check_lowest(python: Path, for_pytest: list[str]) -> bool:
    venv = Venv("lowest", python)
    pins = venv.folder / "pins.txt"
    pins.write_text("\n".join(lowest_pins()), encoding="utf-8")
    venv.install("--constraint", pins, "--editable", ".[test]")
    draws = venv.run("-m", "pytest", "-n", "0", *DRAWING_TESTS)
    # Over pygame-ce's files, as happens when another package asks for it.
    venv.install(*lowest(PYPROJECT["dependency-groups"]["plain-pygame"]))
    return venv.run("-m", "pytest", *for_pytest) and draws


def check_newest(python: Path, for_pytest: list[str]) -> bool:
    venv = Venv("newest", python)
    venv.install("--editable", ".[test]")
    return venv.run("-m", "pytest", *for_pytest)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, epilog="Words after -- go to pytest.")
    parser.add_argument("which", nargs="?", choices=["lowest", "newest"], help="default: both")
    parser.add_argument("--python", type=Path, help="default: the oldest or the newest found")
    words = sys.argv[1:]
    split = words.index("--") if "--" in words else len(words)
    given, for_pytest = parser.parse_args(words[:split]), words[split + 1 :]
    if given.python and not given.which:
        parser.error("say whether --python is for lowest or for newest")
    pythons = [given.python] if given.python else supported_pythons()
    checks = {"lowest": (check_lowest, pythons[0]), "newest": (check_newest, pythons[-1])}
    passed = {
        name: check(python, for_pytest)
        for name, (check, python) in checks.items()
        if given.which in (None, name)
    }
    for name, success in passed.items():
        print(f"{name}: {'passed' if success else 'FAILED'}")
    return int(not all(passed.values()))


if __name__ == "__main__":
    sys.exit(main())
