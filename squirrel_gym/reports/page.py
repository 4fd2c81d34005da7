"""The report of a study, as one self-contained page."""

import base64
from pathlib import Path

import jinja2

from ..studies.results import Results
from . import standings, wording
from .gallery import Picture

MOST_ROWS = 50


def report_html(results: Results, pictures: dict[str, list[Picture]], lead: Picture | None) -> str:
    templates = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).parent),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.filters["base64"] = lambda data: base64.b64encode(data).decode()
    return templates.get_template("report.html").render(
        results=results,
        plan=results.plan,
        wording=wording,
        standings=standings,
        lead=lead,
        groups=wording.by_env(results),
        pictures=pictures,
        most_rows=MOST_ROWS,
        versions=results.plan.versions,
    )
