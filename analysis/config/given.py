"""Objects that stand in for the files of `objective` and `file`: weights, mappings, graphs, arrays and DataFrames."""

from collections.abc import Collection, Iterable, Mapping
from numbers import Number
from typing import Any

from ...simulate.files import Given


def as_given(key: str, value: Any, taken: list[str]) -> Given | None:
    """Give such an object a name that is not yet taken. Return None for any other value, such as a list of names."""
    is_listed = isinstance(value, Collection) and not isinstance(value, str) and getattr(value, "ndim", 1) > 0
    if key == "file" and (getattr(value, "ndim", 0) == 2 or (is_listed and all(isinstance(x, list) for x in value))):
        kind, content = "table", value
    elif key != "objective" or not is_listed:
        return None
    elif hasattr(value, "nodes") and hasattr(value, "edges"):
        kind, content = "network", value
    elif isinstance(value, Mapping):
        kind, content = value.get("kind", "objective"), _as_typed(value)
    elif getattr(value, "ndim", 1) > 1 or any(isinstance(item, Number) for item in value):
        kind, content = "additive", {"kind": "additive", "weights": _as_typed(value)}
    else:
        return None
    name = Given(f"given:{kind}_{len(taken) + 1}" if f"given:{kind}" in taken else f"given:{kind}")
    name.content = content
    return name


def _as_typed(value: Any) -> Any:
    """Turn a value into what a YAML file would hold. A float's text gives the same float back."""
    if isinstance(value, Mapping):
        return {str(key): _as_typed(item) for key, item in value.items() if item is not None}
    if isinstance(value, Iterable) and not isinstance(value, str):
        return list(map(_as_typed, sorted(value, key=str) if isinstance(value, set | frozenset) else value))
    return str(value)
