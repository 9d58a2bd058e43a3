"""A table as CSV and as short text. A user's text stays text in each."""

from typing import Any

from ....simulate.libraries import pd
from .columns import Role
from .digits import constant_text, readable_column
from .table import Table

THINNED_ROWS = 24


def as_csv(table: Table) -> str:
    def inert(value: Any) -> Any:
        """Put a quote before a text that a spreadsheet would run as a formula."""
        runs = isinstance(value, str) and value.lstrip(" ").startswith(("=", "+", "-", "@", "\t", "\r"))
        return f"'{value}" if runs else value

    texts = {name: table[name].map(inert) for name in table if not pd.api.types.is_numeric_dtype(table[name])}
    return str(table.frame.assign(**texts).rename(columns=inert).to_csv(index=False, lineterminator="\n"))


def as_terminal(title: str, table: Table) -> str:
    """Write the main columns. Keys that never change go above them, and a long table is thinned."""
    from tabulate import tabulate

    names = []
    for column in map(table.column, table.main):
        names += [column.name, *column.ends] if column.interval == "columns" else [column.name]
    names = [name for name in names if table[name].notna().any()]
    settings = [name for name in names[:-1] if table.is_setting(name)]  # the last stays, so that a table is left
    fixed = [name for name in settings if table.is_constant(name) and not table.column(name).is_kept]
    varying = [name for name in names if name not in fixed]

    rows = table if len(table) <= table.schema.most_rows else table.thinned(THINNED_ROWS)
    cells = zip(*(_in_terminal(rows, name) for name in varying), strict=True)
    sides = ["right" if pd.api.types.is_numeric_dtype(table[name]) else "left" for name in varying]
    lines = [
        " ".join([f"{title}:", *(f"{name}={constant_text(table, name)}" for name in fixed)]),
        tabulate(list(cells), varying, disable_numparse=True, colalign=sides if len(rows) else None),
    ]
    if len(rows) < len(table):
        lines.append(f"({len(rows)} of {len(table):,} rows)")
    for name in table.with_role(Role.REMARK):
        if name not in names and not table.schema.has_remarks_in_notes and len(remarks := table[name].dropna()):
            lines.append(f"({len(remarks):,} of {len(table):,} rows have a remark, such as: {remarks.iloc[0]})")
    return "\n".join(lines)


def _in_terminal(table: Table, name: str) -> list[str]:
    def bracketed(value: str, low: str, high: str) -> str:
        if not value:
            return ""
        return f"{value} [{low}, {high}]" if high else f"not known, >= {low}"  # with no upper end it says little

    if table.column(name).interval != "brackets":
        return readable_column(table, name)
    return list(map(bracketed, *(readable_column(table, each) for each in (name, *table.column(name).ends))))
