"""The report: one page that needs no other file and no network."""

from base64 import b64encode

from ..config.settings import Settings
from . import html
from .result import Result

ROWS = 300  # of each table


def report(settings: Settings, result: Result, pictures: dict[str, bytes]) -> str:
    return html.page(
        "report",
        study=settings.study,
        command=settings.command(),
        findings=result.findings,
        lead=result.lead,
        lead_table=html.laid_out(result.lead.table, result.lead.table.main, ROWS) if result.lead else None,
        notes=result.notes,
        figures={plot.name: (plot, b64encode(pictures[plot.name]).decode()) for plot in result.plots},
        tables={name: html.shortened(table, ROWS) for name, table in result.declared.items()},
    )
