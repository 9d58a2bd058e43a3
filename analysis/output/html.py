"""Tables as HTML, in the templates of the report and of its short form for notebooks."""

from pathlib import Path
from typing import Any

from .tables.columns import Role
from .tables.digits import constant_text, readable_column
from .tables.table import Table

MOST_COLUMNS = 12  # so that a table fits a laptop's screen
LEAST_RESULTS = 3  # that are shown, however many keys vary


def page(template: str, **values: Any) -> str:
    from jinja2 import Environment, FileSystemLoader  # here, so that a table is printed sooner

    templates = Environment(loader=FileSystemLoader(Path(__file__).parent), autoescape=True, trim_blocks=True)
    return templates.get_template(f"{template}.html.jinja").render(**values).lstrip()


def shortened(table: Table, rows: int) -> dict[str, Any]:
    """Lay out the keys that vary and as many results as fit, the main ones first. Other keys go above the table."""
    keys = table.keys
    filled = [name for name in table if table[name].notna().any() and table.column(name).role is not Role.END]
    fixed = [name for name in filled if name in (*keys, "trials") and table.is_constant(name)]
    fixed = [name for name in fixed if not table.column(name).is_kept]
    varying = [name for name in dict.fromkeys([*keys, *table.main, *filled]) if name in filled and name not in fixed]
    count = max(MOST_COLUMNS, sum(name in keys for name in varying) + LEAST_RESULTS)
    shown = list(dict.fromkeys([*varying[:count], *(name for name in table.with_role(Role.REMARK) if name in filled)]))
    said = ", ".join(f"{name} = {constant_text(table, name)}" for name in fixed)
    return laid_out(table, shown, rows) | {"said": said, "left_out": [name for name in varying if name not in shown]}


def laid_out(table: Table, columns: list[str], rows: int) -> dict[str, Any]:
    """Return what table.html.jinja shows of the first rows. A cell is a pair: its text, and that of its interval."""
    head = table.take(slice(rows))

    def intervals(name: str) -> list[str]:
        if not (ends := table.column(name).ends):
            return [""] * len(head)
        pairs = zip(*(readable_column(head, end) for end in ends), strict=True)
        return [f"[{low or '?'}, {high or '?'}]" if low or high else "" for low, high in pairs]

    cells = (zip(readable_column(head, name), intervals(name), strict=True) for name in columns)
    return {"columns": columns, "rows": list(zip(*cells, strict=True)), "total": len(table)}
