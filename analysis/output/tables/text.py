"""A table as CSV and as short text. A user's text stays text in each."""

from numbers import Integral, Real
from typing import Any

import numpy as np
import pandas as pd

from ....conf.schema import KEYS
from ....simulate.designs.registry import DESIGN_KEYS
from ..result import View

THINNED_ROWS = 24


def as_csv(table: pd.DataFrame) -> str:
    def inert(value: Any) -> Any:
        runs = isinstance(value, str) and value.lstrip(" ").startswith(("=", "+", "-", "@", "\t", "\r"))
        return f"'{value}" if runs else value

    texts = {name: table[name].map(inert) for name in table if not pd.api.types.is_numeric_dtype(table[name])}
    return str(table.assign(**texts).rename(columns=inert).to_csv(index=False, lineterminator="\n"))


def readable(value: Any) -> str:
    """Four significant digits: of the distance from 1 where a number is near 1, so that it never looks like 1."""
    if pd.isna(value):
        return ""
    if isinstance(value, Integral) or not isinstance(value, Real):
        return str(value)
    number = float(value)
    gap = abs(1 - abs(number))
    digits = min(16, 2 - int(np.floor(np.log10(gap)))) if 1e-15 < gap < 0.01 else 4
    return f"{number:.0f}" if 1e4 <= abs(number) < 1e9 else f"{number:.{digits}g}"


def readable_column(table: pd.DataFrame, name: str) -> list[str]:
    """A logarithm has its digits after the point, however large it is. Values of a key never look alike."""
    values, is_logarithm = table[name].tolist(), name.startswith("log10_")
    texts = [f"{value:.3f}" if is_logarithm and abs(value) >= 1 else readable(value) for value in values]
    is_key = name in KEYS or name in table.attrs.get("variables", {}).values()
    if is_key and pd.api.types.is_float_dtype(table[name]) and len(set(texts)) < table[name].nunique(dropna=False):
        return ["" if pd.isna(value) else f"{value:.15g}" for value in values]
    return texts


def as_terminal(name: str, table: pd.DataFrame, view: View) -> str:
    """A table for the terminal: parameters that never change go above it, and a long one is thinned."""
    from tabulate import tabulate

    variables = list(table.attrs.get("variables", {}).values())
    shown = [column for column in view.columns if column not in variables]
    after_keys = max((place + 1 for place, column in enumerate(shown) if column in DESIGN_KEYS), default=0)
    if after_keys:
        shown[after_keys:after_keys] = variables
    columns = [column for column in shown if column in table and table[column].notna().any()]
    fixed = [
        column for column in columns[:-1] if column in (*KEYS, *variables) and table[column].nunique(dropna=False) == 1
    ]
    fixed = [column for column in fixed if column not in view.kept]
    heading = " ".join([f"{name}:", *(f"{column}={readable(table[column].iloc[0])}" for column in fixed)])
    varying = [column for column in columns if column not in fixed]
    whole = len(table) <= view.most_rows
    rows = table if whole else table.iloc[np.linspace(0, len(table) - 1, THINNED_ROWS).round().astype(int)]
    texts = (_bracketed(rows, name) if name in view.bracketed else readable_column(rows, name) for name in varying)
    cells = zip(*texts, strict=True)
    sides = ["right" if pd.api.types.is_numeric_dtype(table[column]) else "left" for column in varying]
    body = tabulate(list(cells), varying, disable_numparse=True, colalign=sides if len(rows) else None)
    lines = [heading, body] if whole else [heading, body, f"({len(rows)} of {len(table):,} rows)"]
    if "remark" in table and "remark" not in columns and view.counts_remarks and table["remark"].notna().any():
        remarks = table["remark"].dropna()
        lines.append(f"({len(remarks):,} of {len(table):,} rows have a remark, such as: {remarks.iloc[0]})")
    return "\n".join(lines)


def _bracketed(table: pd.DataFrame, name: str) -> list[str]:
    """An estimate with no upper end says little, so only its lower end is shown."""

    def text(value: str, low: str, high: str) -> str:
        if not value:
            return ""
        return f"{value} [{low}, {high}]" if high else f"not known, >= {low}"

    return list(map(text, *(readable_column(table, column) for column in (name, f"{name}_low", f"{name}_high"))))
