"""Writing the files of `--out`, without losing any that were there."""

import re
from pathlib import Path
from typing import Any

from ..files import write_atomically, write_keeping_earlier
from ..mdp.problem import Problem
from ..studies.choices import digest
from ..studies.results import Results
from ..studies.store import Store
from ..training.runs import Run
from .gallery import pictures
from .page import report_html
from .wording import by_env

MOST_ENVS_PLOTTED = 12


def write_run(run: Run, problem: Problem, folder: Path) -> list[Path]:
    """Write run.npz and the plots, and return where earlier files were moved to."""
    kept = [write_keeping_earlier(folder / "run.npz", run.to_bytes())]
    for picture in pictures(run, problem):
        kept.append(write_keeping_earlier(folder / f"{picture.name}.png", picture.png))
    return [path for path in kept if path]


def write_study(results: Results, store: Store, folder: Path) -> None:
    """Write the exports, the plots and the report.

    A file is replaced only if it is ours, unedited, and about runs that the new one covers too.
    """
    envs = list(by_env(results))[:MOST_ENVS_PLOTTED]
    galleries = {env: pictures(results, env) for env in envs}
    files = {
        "results.csv": results.to_csv().encode(),
        "results.json": results.to_json().encode(),
        "report.html": report_html(results, galleries).encode(),
    }
    for number, (env, gallery) in enumerate(galleries.items(), 1):
        stem = f"{number}-{re.sub('[^A-Za-z0-9]+', '-', env)[:60].strip('-')}"
        files |= {f"plots/{stem}-{picture.name}.png": picture.png for picture in gallery}

    covers: list[list[Any]] = [[setup.key for setup in results.plan.setups], results.plan.seeds]
    with store.transaction():
        for name, data in files.items():
            path, earlier = folder / name, store.written_file(name)
            if (
                earlier is not None
                and path.is_file()
                and earlier[0] == digest(path.read_bytes())
                and all(set(old) <= set(new) for old, new in zip(earlier[1], covers, strict=True))
            ):
                write_atomically(path, data)
            elif kept := write_keeping_earlier(path, data):
                results.kept.append(kept)
            store.note_file(name, digest(data), covers)
