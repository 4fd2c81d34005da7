"""Writing the files of `--out`, without losing any that were there."""

import re
from functools import partial
from pathlib import Path
from typing import Any

from filelock import FileLock

from ..files import write_atomically, write_keeping_earlier
from ..mdp.problem import Problem
from ..studies.results import Results
from ..studies.store import Store
from ..training.runs import Run
from .gallery import Picture, draw, galleries
from .page import report_html
from .ranks import overall
from .wording import by_env

MOST_ENVS_PLOTTED = 12


def write_run(run: Run, problem: Problem, folder: Path) -> list[Path]:
    """Write run.npz and the plots, and return where earlier files were moved to."""
    with (lock := FileLock(folder / ".lock")):
        kept = [write_keeping_earlier(folder / "run.npz", run.to_bytes())]
    (gallery,) = galleries(run, [problem])
    with lock:
        kept += [write_keeping_earlier(folder / f"{each.name}.png", each.png) for each in gallery]
    return [path for path in kept if path]


def write_study(results: Results, store: Store, folder: Path, workers: int | None = None) -> None:
    """Write the exports, the plots and the report, or as many of them as can be written.

    A file is replaced only if it is ours, unedited, and about runs that the new one covers too.
    """
    covers: list[list[Any]] = [[setup.key for setup in results.plan.setups], results.plan.seeds]
    envs = list(by_env(results))[:MOST_ENVS_PLOTTED]
    pictures = dict(zip(envs, galleries(results, envs, workers), strict=True))
    plots: dict[str, bytes] = {}
    for number, env in enumerate(envs, 1):
        stem = f"plots/{number}-{re.sub('[^A-Za-z0-9]+', '-', env)[:60].strip('-')}"
        pictures[env] = _with_lost_pictures(pictures[env], stem, store, covers)
        plots |= {f"{stem}-{picture.name}.png": picture.png for picture in pictures[env]}
    if lead := _overall_picture(results):
        plots["plots/overall.png"] = lead.png
    files = {
        "results.csv": results.to_csv().encode(),
        "results.json": results.to_json().encode(),
        "report.html": report_html(results, pictures, lead).encode(),
    }
    with store.transaction():
        for name, data in (files | plots).items():
            try:
                if _may_replace(name, store, covers):
                    write_atomically(folder / name, data)
                elif kept := write_keeping_earlier(folder / name, data):
                    results.kept.append(kept)
                store.note_file(name, data, covers)
            except OSError as error:  # as when a spreadsheet program has it open
                results.unwritten.append(OSError(error.errno, error.strerror, str(folder / name)))


def _overall_picture(results: Results) -> Picture | None:
    if not (results.spans_envs and any(row["rank"] for row in results.overall)):
        return None
    return draw("overall", partial(overall, results))


def _may_replace(name: str, store: Store, covers: list[list[Any]]) -> bool:
    earlier = store.written_file(name)
    if earlier is None or store.unedited_file(name) is None:
        return False
    return all(set(old) <= set(new) for old, new in zip(earlier[1], covers, strict=True))


def _with_lost_pictures(
    gallery: list[Picture], stem: str, store: Store, covers: list[list[Any]]
) -> list[Picture]:
    """Add those that were drawn of these very runs, with an env that is no longer at hand."""
    for name in sorted({"policy-map", "test-returns"} - {picture.name for picture in gallery}):
        earlier = store.written_file(file := f"{stem}-{name}.png")
        if earlier and earlier[1] == covers and (png := store.unedited_file(file)):
            gallery = [*gallery, Picture(name, name.replace("-", " "), png)]
    return gallery
