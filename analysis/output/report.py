"""The report: one page that needs no other file and no network."""

from base64 import b64encode
from pathlib import Path
from typing import Any

import pandas as pd
from jinja2 import Environment, FileSystemLoader

from ..config.settings import Settings
from .result import Result
from .tables import readable_column

ROWS = 300


def report(settings: Settings, result: Result, pictures: dict[str, bytes]) -> str:
    templates = Environment(loader=FileSystemLoader(Path(__file__).parent), autoescape=True, trim_blocks=True)
    page = templates.get_template("report.html.jinja")
    return page.render(
        study=settings.study,
        command=settings.command(),
        lead=result.lead,
        lead_table=_cells(result.lead.table) if result.lead else None,
        notes=result.notes,
        figures=[(plot, b64encode(pictures[plot.name]).decode()) for plot in result.plots],
        tables={name: _cells(table) for name, table in result.tables.items()},
    ).lstrip()


def _cells(table: pd.DataFrame) -> dict[str, Any]:
    columns = (readable_column(column) for _, column in table.head(ROWS).items())
    return {"columns": list(table), "rows": list(zip(*columns, strict=True)), "total": len(table)}
