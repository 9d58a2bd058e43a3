"""Objects that stand in for the files of `objective` and `file`: weights, mappings, graphs, arrays and DataFrames."""

from collections.abc import Collection, Iterable, Mapping
from numbers import Number
from typing import Any

from ...simulate.errors import InputError
from ...simulate.files import Given


def as_given(key: str, value: Any, taken: list[str]) -> Given | None:
    """Give such an object a name that is not yet taken. Return None for any other value, such as a list of names."""
    is_listed = _is_listed(value)
    if hasattr(value, "compressed") and value.count() < value.size:
        raise InputError(f"{key} has masked entries: fill them in or leave them out")
    if key == "file" and (getattr(value, "ndim", 0) == 2 or (is_listed and all(map(_is_listed, value)))):
        kind, content = "table", value
    elif key != "objective" or not is_listed:
        return None
    elif hasattr(value, "nodes") and hasattr(value, "edges"):
        kind, content = "network", value
    elif isinstance(value, Mapping):
        kind, content = value.get("kind", "objective"), _as_typed({k: x for k, x in value.items() if x is not None})
    elif getattr(value, "ndim", 1) > 1 or any(isinstance(item, Number) for item in value):
        kind, content = "additive", {"kind": "additive", "weights": _as_typed(value)}
    else:
        return None
    name = Given(f"given:{kind}_{len(taken) + 1}" if f"given:{kind}" in taken else f"given:{kind}")
    name.content = content
    return name


def _is_listed(value: Any) -> bool:
    return isinstance(value, Collection) and not isinstance(value, str) and getattr(value, "ndim", 1) > 0


def _as_typed(value: Any) -> Any:
    """Turn a value into what a YAML file would hold. A float's text gives the same float back."""
    if isinstance(value, Mapping):
        if len(set(map(str, value))) < len(value):
            raise InputError("no two keys of an objective's mapping may print alike, as 1 and '1' do")
        return {str(key): _as_typed(item) for key, item in value.items()}
    if hasattr(value, "columns"):  # iterating over it would give their names
        raise InputError("an objective takes one column of a DataFrame as its weights, and not the whole frame")
    if isinstance(value, Iterable) and not isinstance(value, str):
        return list(map(_as_typed, sorted(value, key=str) if isinstance(value, set | frozenset) else value))
    return str(value)
