"""The report, one page that needs no other file and no network, and a shorter form of it for notebooks."""

from base64 import b64encode
from pathlib import Path
from typing import Any

import pandas as pd
from jinja2 import Environment, FileSystemLoader

from ..config.settings import Settings
from .result import Result, View
from .tables.columns import intervals_of, key_columns
from .tables.text import readable, readable_column

ROWS, NOTEBOOK_ROWS = 300, 12
MOST_COLUMNS = 12  # so that a table fits a laptop's screen
NOTEBOOK_FIGURES = 4


def report(settings: Settings, result: Result, pictures: dict[str, bytes]) -> str:
    return _page(
        "report",
        study=settings.study,
        command=settings.command(),
        findings=result.findings,
        lead=result.lead,
        lead_table=_cells(result.lead.table, list(result.lead.table), ROWS) if result.lead else None,
        notes=result.notes,
        figures={plot.name: (plot, b64encode(pictures[plot.name]).decode()) for plot in result.plots},
        tables={name: _shortened(table, result.printed[name][0], ROWS) for name, table in result.tables.items()},
    )


def in_a_notebook(result: Result) -> str:
    views = result.views or {name: view for name, (view, _) in result.printed.items()}
    shown = [result.figure(plot.name) for plot in result.plots[:NOTEBOOK_FIGURES]]
    return _page(
        "notebook",
        result=result,
        tables={name: _shortened(result.tables[name], view, NOTEBOOK_ROWS) for name, view in views.items()},
        figures=[(figure.get_figwidth(), b64encode(figure.as_bytes("png")).decode()) for figure in shown],  # type: ignore[attr-defined]
    )


def _page(name: str, **values: Any) -> str:
    templates = Environment(loader=FileSystemLoader(Path(__file__).parent), autoescape=True, trim_blocks=True)
    return templates.get_template(f"{name}.html.jinja").render(**values).lstrip()


def _shortened(table: pd.DataFrame, view: View, rows: int) -> dict[str, Any]:
    """What never changes is said once, above it. Of the results, those of the view come first."""
    keys, ends = key_columns(table), [end for pair in intervals_of(table).values() for end in pair]
    filled = [name for name in table if table[name].notna().any() and name not in ends]
    fixed = [name for name in filled if name in (*keys, "trials") and table[name].nunique(dropna=False) == 1]
    fixed = [name for name in fixed if name not in view.kept]
    varying = [name for name in dict.fromkeys([*keys, *view.columns, *filled]) if name in filled and name not in fixed]
    count = max(MOST_COLUMNS, sum(name in keys for name in varying) + 3)
    shown = list(dict.fromkeys([*varying[:count], *(name for name in ["remark"] if name in filled)]))
    said = ", ".join(f"{name} = {readable(table[name].iloc[0])}" for name in fixed)
    return _cells(table, shown, rows) | {"said": said, "left_out": [name for name in varying if name not in shown]}


def _cells(table: pd.DataFrame, columns: list[str], rows: int) -> dict[str, Any]:
    """A cell is a text, and that of its interval."""
    head, intervals = table.head(rows), intervals_of(table)

    def ends(name: str) -> list[str]:
        if name not in intervals:
            return [""] * len(head)
        pairs = zip(*(readable_column(head, end) for end in intervals[name]), strict=True)
        return [f"[{low or '?'}, {high or '?'}]" if low or high else "" for low, high in pairs]

    cells = (zip(readable_column(head, name), ends(name), strict=True) for name in columns)
    return {"columns": columns, "rows": list(zip(*cells, strict=True)), "total": len(table)}
