"""Resolves `objective=`: a name in conf/objective, a YAML file of the same form, a data file, or a plug-in."""

import hashlib
import itertools
import keyword
from collections.abc import Callable, Collection, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cache, lru_cache
from os.path import exists
from pathlib import Path
from typing import Any

import numpy as np

from ...conf import FOLDER
from ...simulate import limits
from ...simulate.errors import InputError, prefix_errors, unknown
from ...simulate.files import Given, read_bytes, read_yaml
from ...simulate.formulas.formula import Formula, parse, without_constants
from ...simulate.formulas.printing import show
from ...simulate.kernels import Array
from ...simulate.libraries import sparse
from ...simulate.optimize.count_formula import CountFormula
from ...simulate.optimize.draws import LAWS
from ...simulate.optimize.objectives import LARGEST, SMALLEST, Additive, Facilities, Groups, Objective, PluggedIn
from ...simulate.plugins.plugin import is_plugin, load_plugin
from ..readers.common import what_was_read
from ..readers.networks import graph_coverage, neighbourhoods, read_coverage
from .settings import as_in_formulas

BUILT_IN = {path.stem: path for path in sorted((FOLDER / "objective").glob("*.yaml"))}
NETWORKS = "karate_club_graph", "les_miserables_graph", "davis_southern_women_graph", "florentine_families_graph"
# The key of a law's parameter, its default and its range.
PARAMETERS = {"pareto": ("shape", "3/2", 0.5, 100.0), "sparse": ("share", "1/10", SMALLEST, 1.0)}

NUMBERS = "weights", "similarity", "shape", "share", "power", "cap"  # the keys whose values are numbers

ObjectiveKeys = dict[str, Any]
# The elements, and the elements × items matrix of what each covers.
Coverage = tuple[tuple[str, ...], "sparse.csr_array"]


def load_objective(text: str, format: str | None = None) -> "Objective | ObjectiveFormula | CountFormula":
    """Return the objective that `text` names. `format` is that of a data file.

    >>> load_objective("either_or").n, load_objective("pareto").n
    (3, None)
    """
    if isinstance(text, Given) and isinstance(text.content, dict):
        return _from_yaml(str(text), Path(text), text.content)
    if isinstance(text, Given):
        return Facilities.from_matrix(str(text), *graph_coverage(text.content))
    if is_plugin(text):
        return PluggedIn(text, load_plugin(text, "objective"))
    if text.lower() in BUILT_IN:
        return _from_yaml(text.lower(), BUILT_IN[text.lower()], read_yaml(BUILT_IN[text.lower()]))
    if text.lower().removesuffix(".gz").endswith((".yaml", ".yml")):
        return _from_yaml(text, Path(text), read_yaml(Path(text)))
    if text.endswith(".py"):
        raise InputError(f"name the plug-in's function too, as in objective={text}:make")
    if not exists(text) and not {".", "/", ":"} & set(text):  # noqa: PTH110  (Path.exists raises on a long name)
        raise unknown("objective", text, BUILT_IN)
    return _from_file(text, text, format)


@dataclass(frozen=True, eq=False)
class ObjectiveFormula:
    """Stands for an objective's file whose numbers are formulas in other keys, until a point gives them values."""

    path: Path
    entry: ObjectiveKeys
    formulas: dict[str, Formula]  # by their texts
    outline: Objective  # with 1, which is valid everywhere, for each formula. It gives the name and the size

    @property
    def name(self) -> str:
        return self.outline.name

    @property
    def n(self) -> int | None:
        return self.outline.n

    def n_at(self, values: Mapping[str, Any]) -> int | None:
        return self.n

    @property
    def notes(self) -> tuple[str, ...]:
        return self.outline.notes

    def reads(self, variables: Collection[str]) -> list[str]:
        names = (name for formula in self.formulas.values() for name in formula.names)
        return without_constants(names, variables)

    def bound(self, values: Mapping[str, Any]) -> Objective:
        return _objective_at(self, tuple(values.items()))


@lru_cache(maxsize=1024)
def _objective_at(file: ObjectiveFormula, values: tuple[tuple[str, Any], ...]) -> Objective:
    with prefix_errors(file.path):
        numbers = {text: formula(dict(values)) for text, formula in file.formulas.items()}
    return _from_entry(file.name, file.path, _with_numbers(file.entry, lambda text: numbers.get(text, text)))


def _from_yaml(name: str, path: Path, entry: ObjectiveKeys) -> Objective | ObjectiveFormula | CountFormula:
    if str(entry.get("kind")).lower() == "groups" and ("value" in entry or isinstance(entry.get("sizes"), dict)):
        with prefix_errors(path):
            return _count_formula(name, entry)
    formulas = {}

    def one_if_formula(text: str) -> str:
        with suppress(InputError):  # what is no formula is refused with the name of its key
            if set((formula := parse(text)).names) - {"nan", "inf"}:
                formulas[text] = formula
        return "1" if text in formulas else text

    outline = _from_entry(name, path, _with_numbers(entry, one_if_formula))
    return ObjectiveFormula(path, entry, formulas, outline) if formulas else outline


def _with_numbers(entry: ObjectiveKeys, change: Callable[[str], Any]) -> ObjectiveKeys:
    def changed(value: Any) -> Any:
        if isinstance(value, dict):
            return {key: changed(item) for key, item in value.items()}
        return [changed(item) for item in value] if isinstance(value, list) else change(value)

    return {key: changed(value) if key in NUMBERS else value for key, value in entry.items()}


def _from_entry(name: str, path: Path, entry: ObjectiveKeys) -> Objective:
    with prefix_errors(path):
        if "kind" not in entry:
            raise InputError(f"it needs a kind: one of {', '.join(KINDS)}")
        build, keys = KINDS[_choice(entry, "kind", KINDS)]
        for key in entry:
            if key != "kind" and key not in keys:
                raise unknown(f"{entry['kind']} key", key, keys)
        if "file" in entry:
            entry["file"] = path.parent / Path(_text(entry, "file")).expanduser()
        objective = build(name, entry)
        limits.require_at_most("the number of elements", objective.n or 0, limits.COLUMNS)
    return objective


def _additive(name: str, entry: ObjectiveKeys, power: float | None = None, cap: float | None = None) -> Additive:
    law = _choice(entry, "law", LAWS) if _one_of(entry, "law", "weights") == "law" else None
    parameter = None
    for owner, (key, default, least, most) in PARAMETERS.items():
        if owner == law:
            parameter = _number(key, entry.get(key, default), least, most)
        elif key in entry:
            raise InputError(f"{key} goes with law: {owner}")
    return Additive(name, None if law else _weights("weights", entry["weights"]), law, parameter, power, cap)


def _concave(name: str, entry: ObjectiveKeys) -> Additive:
    if "power" not in entry and "cap" not in entry:
        raise InputError("a concave objective needs a power, a cap, or both")
    power = _number("power", entry["power"], 0.001, 1) if "power" in entry else None
    cap = _number("cap", entry["cap"], SMALLEST, LARGEST) if "cap" in entry else None
    return _additive(name, entry, power, cap)


def _coverage(name: str, entry: ObjectiveKeys) -> Facilities:
    source = _one_of(entry, "covers", "network", "file")
    for key, owner in ("weights", "covers"), ("format", "file"):
        if key in entry and source != owner:
            raise InputError(f"{key} goes with {owner}")
    if source == "network":
        return Facilities.from_matrix(name, *_network(_choice(entry, "network", NETWORKS)))
    if source == "file":
        format = _text(entry, "format") if "format" in entry else None
        return _from_file(name, str(entry["file"]), format)

    covers, given = entry["covers"], entry.get("weights", {})
    lists = list(covers.values()) if isinstance(covers, dict) else []
    if not lists or not all(isinstance(own, list) and all(isinstance(item, str) for item in own) for own in lists):
        raise InputError("covers must give each element a list of items, as in {a: [x, y], b: [y]}")
    if not isinstance(given, dict):
        raise InputError("weights must give items their weights, as in {x: 4}")
    index = {item: place for place, item in enumerate(dict.fromkeys(item for own in lists for item in own))}
    weights = np.ones(len(index))
    for item, text in given.items():
        if item not in index:
            raise unknown("item in weights", item, index)
        weights[index[item]] = _weight(f"the weight of {item}", text)
    pairs = {(element, index[item]) for element, own in enumerate(lists) for item in own}
    elements, items = np.array(sorted(pairs), int).reshape(-1, 2).T
    gains = sparse.csr_array((weights[items], (elements, items)), (len(lists), len(index)))
    return Facilities.from_matrix(name, tuple(covers), gains)


def _facility_location(name: str, entry: ObjectiveKeys) -> Facilities:
    if _one_of(entry, "similarity", "network") == "network":
        from scipy.sparse.csgraph import shortest_path

        names, neighbours = _network(_choice(entry, "network", NETWORKS))
        return Facilities.from_matrix(name, names, 0.5 ** shortest_path(neighbours, unweighted=True))
    rows = entry["similarity"]
    if not isinstance(rows, dict) or not rows:
        raise InputError("similarity must give each element a list of numbers, as in {a: [1, 0], b: [1/2, 1]}")
    similarity = [_weights(f"the similarity of {element}", row) for element, row in rows.items()]
    if len({len(row) for row in similarity}) > 1:
        raise InputError("the lists of similarity must be equally long: one number for each client")
    return Facilities.from_matrix(name, tuple(rows), np.array(similarity))


def _groups(name: str, entry: ObjectiveKeys) -> Groups:
    sizes = entry.get("sizes")
    is_listed = isinstance(sizes, list) and 0 < len(sizes) < limits.YAML_DEPTH
    if not sizes or not is_listed or not all(str(size).isdecimal() and 0 < float(size) < 1e9 for size in sizes):
        raise InputError("sizes must list how many elements each group has, as in [2, 6]")
    shape = [int(size) + 1 for size in sizes]
    texts: list[Any] = [entry.get("values")]
    for group, length in enumerate(shape, 1):
        if not all(isinstance(inner, list) and len(inner) == length for inner in texts):
            raise InputError(f"values must nest a list for each group. Those of group {group} need {length} entries")
        texts = list(itertools.chain.from_iterable(texts))
    values = _weights("values", texts).reshape(shape)
    _require_monotone_submodular(values)
    return Groups(name, values)


def _count_formula(name: str, entry: ObjectiveKeys) -> CountFormula:
    sizes = entry.get("sizes")
    if entry.keys() != {"kind", "sizes", "value"} or not isinstance(sizes, dict):
        raise InputError("a formula needs just sizes with names and value, as in sizes: {a: 2, b: 6} and value: a*b")
    limits.require_at_most("the number of groups", len(sizes), limits.YAML_DEPTH)
    for group in sizes:
        if not group.isidentifier() or keyword.iskeyword(group):
            raise InputError(f"a formula cannot name the group {group!r}: use letters, digits and _")
    formulas = {as_in_formulas(group): parse(_text(sizes, group)) for group in sizes}
    return CountFormula(name, formulas, parse(_text(entry, "value")))


def _require_monotone_submodular(values: Array) -> None:
    rounding, axes = 4 * np.spacing(values.max()), range(values.ndim)
    if values.flat[0] != 0:
        raise InputError("the first of the values is that of the empty set, and must be 0")
    for first, second in itertools.product(axes, axes):
        gains = np.diff(values, axis=first)
        if (gains < 0).any():
            raise InputError(f"values is not monotone: an element of group {first + 1} lowers the value of some set")
        if (np.diff(gains, axis=second) > rounding).any():
            raise InputError(f"values is not submodular: the gain in group {first + 1} grows with group {second + 1}")


KINDS: dict[str, tuple[Callable[[str, ObjectiveKeys], Objective], tuple[str, ...]]] = {
    "additive": (_additive, ("law", "shape", "share", "weights")),
    "concave": (_concave, ("law", "shape", "share", "weights", "power", "cap")),
    "coverage": (_coverage, ("covers", "weights", "network", "file", "format")),
    "facility_location": (_facility_location, ("similarity", "network")),
    "groups": (_groups, ("sizes", "values")),
}


@cache
def _network(generator: str) -> Coverage:
    import networkx

    graph = getattr(networkx, generator)()
    nodes = tuple(map(str, graph))
    return nodes, neighbourhoods(nodes, [(str(u), str(v)) for u, v in graph.edges()])


def _from_file(name: str, path: str, format: str | None) -> Facilities:
    coverage, notes = _parsed(path, format, hashlib.sha256(read_bytes(path)).digest())
    return replace(Facilities.from_matrix(name, *coverage), notes=(what_was_read(path, *notes),))


@lru_cache(maxsize=4)
def _parsed(path: str, format: str | None, content: bytes) -> tuple[Coverage, list[str]]:
    """Read a coverage function. The digest `content` only keys the cache, so that an edited file is read again."""
    elements, covers, notes = read_coverage(path, format)
    return (elements, covers), notes


def _one_of(entry: ObjectiveKeys, *keys: str) -> str:
    present = [key for key in keys if key in entry]
    if len(present) != 1:
        raise InputError(f"give exactly one of {', '.join(keys)}")
    return present[0]


def _text(entry: ObjectiveKeys, key: str) -> str:
    if not isinstance(entry[key], str):
        raise InputError(f"{key} takes one value")
    return str(entry[key])


def _choice(entry: ObjectiveKeys, key: str, known: Any) -> str:
    name = _text(entry, key).lower()
    if name not in known:
        raise unknown(key, entry[key], known)
    return name


def _weights(what: str, texts: Any) -> Array:
    if not isinstance(texts, list) or not texts:
        raise InputError(f"{what} must be a list of numbers, as in [1, 0.5, 1/3]")
    return np.array([_weight(f"entry {place} of {what}", text) for place, text in enumerate(texts, 1)])


def _weight(what: str, text: Any) -> float:
    return _number(what, text, SMALLEST, LARGEST, or_zero=True)


def _number(what: str, text: Any, least: float, most: float, *, or_zero: bool = False) -> float:
    try:
        value = parse(text)({}) if isinstance(text, str) else text
    except InputError:
        value = None
    if or_zero and value == 0:
        return 0.0
    if not isinstance(value, Fraction) or not Fraction(str(least)) <= value <= Fraction(str(most)):
        zero, told = "0 or " if or_zero else "", show(text) if isinstance(text, Fraction) else str(text)
        raise InputError(f"{what} must be {zero}a number from {least:g} to {most:g}, not {told[:40]!r}")
    return float(value)
