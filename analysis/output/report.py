"""The report: one page that needs no other file and no network."""

from base64 import b64encode
from pathlib import Path

from jinja2 import Environment, FileSystemLoader

from ..config.settings import Settings
from ..plan import Result
from .tables import readable_column

ROWS = 300
VERDICT = ["claim", "verdict", "evidence", "slack", "says", "witness"]


def report(settings: Settings, result: Result, pictures: dict[str, bytes]) -> str:
    verdicts = {"verdicts": result.tables["claims"][VERDICT]} if "claims" in result.tables else {}
    tables = {
        name: {
            "columns": list(table),
            "rows": list(zip(*(readable_column(column) for _, column in table.head(ROWS).items()), strict=True)),
            "total": len(table),
        }
        for name, table in (verdicts | result.tables).items()
    }
    figures = [(plot, b64encode(pictures[plot.name]).decode()) for plot in result.plots]
    templates = Environment(loader=FileSystemLoader(Path(__file__).parent), autoescape=True, trim_blocks=True)
    page = templates.get_template("report.html.jinja")
    return page.render(
        study=settings.study, command=settings.command(), notes=result.notes, tables=tables, figures=figures
    ).lstrip()
