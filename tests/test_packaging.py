import runpy
import shutil
import tarfile
import tomllib

import pytest
from packaging.requirements import Requirement
from support import ROOT, python

PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]


def allowed(requirements, platform="linux", machine="x86_64", version="3.12"):
    system = {"sys_platform": platform, "platform_machine": machine, "python_version": version}
    parsed = [
        r for r in map(Requirement, requirements) if not r.marker or r.marker.evaluate(system)
    ]
    assert len({r.name for r in parsed}) == len(parsed)
    return {r.name: r.specifier for r in parsed}


def test_rllibs_pins_are_allowed():
    assert all(pin in allowed(PROJECT["dependencies"])["gymnasium"] for pin in ("1.1.1", "1.2.2"))


def test_intel_macs_get_only_a_numba_that_has_a_wheel():
    intel = allowed(PROJECT["dependencies"], "darwin")
    assert "0.62.1" in intel["numba"] and "0.63.0" not in intel["numba"]
    assert "0.45.1" in intel["llvmlite"] and "0.46.0" not in intel["llvmlite"]
    newest = allowed(PROJECT["dependencies"], "darwin", version="3.14")
    assert not {"numba", "llvmlite"} & newest.keys()


@pytest.mark.parametrize("system", [("darwin", "arm64"), ("linux", "x86_64"), ("win32", "AMD64")])
def test_other_systems_get_any_numba(system):
    assert "0.68.1" in allowed(PROJECT["dependencies"], *system, "3.14")["numba"]


def test_every_dependency_is_pinned_to_its_lower_bound():
    script = runpy.run_path(str(ROOT / ".ci/versions.py"))
    assert script["lowest"](["a[b]>=1.2,<2; os_name == 'nt'"]) == ["a==1.2; os_name == 'nt'"]
    pins = allowed(script["lowest_pins"]())
    for name, versions in allowed(PROJECT["dependencies"]).items():
        assert str(pins[name]) == str(versions).replace(">=", "==")
    with pytest.raises(SystemExit, match="no lower bound"):
        script["lowest"](["a"])


def test_the_sdist_holds_the_packages_and_no_tests(tmp_path):
    for name in ("pyproject.toml", "MANIFEST.in", "README.md"):
        shutil.copy(ROOT / name, tmp_path)
    for name in ("agents", "squirrel_gym", "tests"):
        shutil.copytree(ROOT / name, tmp_path / name, ignore=shutil.ignore_patterns("__pycache__"))
    python("-c", "import setuptools.build_meta as b; b.build_sdist('dist')", cwd=tmp_path)
    with tarfile.open(next((tmp_path / "dist").iterdir())) as archive:
        names = {name.partition("/")[2] for name in archive.getnames()}
    sources = (path.relative_to(tmp_path) for path in tmp_path.glob("*/**/*.py"))
    wanted = {path.as_posix() for path in sources if path.parts[0] != "tests"}
    assert {name for name in names if name.endswith(".py")} == wanted
    assert "tests" not in names and "squirrel_gym/reports/report.html" in names
