import re
import shlex
from pathlib import Path

import pytest
from support import ROOT

import squirrel_gym as sg

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
BLOCK = re.compile(r"^```(\w+) ?(\S*)\n(.*?)^```", re.MULTILINE | re.DOTALL)


def text_of(page):
    return page.read_text(encoding="utf-8")


@pytest.mark.parametrize(
    "page", [p for p in PAGES if "```python" in text_of(p)], ids=lambda p: p.name
)
def test_the_manuals_code_runs_and_prints_what_it_says(page, command, capsys):
    namespace = {"__name__": "__main__"}
    for language, name, code in BLOCK.findall(text_of(page)):
        if name:
            Path(name).write_text(code)
        elif language == "python":
            exec(compile(code, page.name, "exec"), namespace)
            assert capsys.readouterr().out.splitlines() == re.findall(r"print\(.*\)  # (.*)", code)
        elif language == "sh":
            for line in code.splitlines():
                status, _, errors = command(*shlex.split(line)[1:])
                assert status == 0, errors


def test_links_lead_somewhere():
    for page in PAGES:
        for link in re.findall(r'(?:\]\(|src=")(?!https:)([^)"#]+)', text_of(page)):
            assert (page.parent / link).exists(), f"{page.name}: {link}"


def test_every_public_name_exists_and_is_documented():
    reference = text_of(ROOT / "docs/api.md")
    assert [
        name for name in sg.__all__ if f"sg.{name}" not in reference or not getattr(sg, name)
    ] == []


def test_ci_runs_the_readmes_test_command():
    (line,) = (line for line in text_of(PAGES[0]).splitlines() if line.endswith("pytest"))
    assert line in text_of(ROOT / ".ci/run")
