"""Which searches study=threshold makes, and its result."""

import math
from contextlib import suppress
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property, partial
from typing import TYPE_CHECKING

from ....conf.schema import KEYS
from ....simulate import limits
from ....simulate.engine.later_trials import LaterTrials
from ....simulate.engine.runner import Counts, SearchRequest
from ....simulate.engine.store import Store
from ....simulate.errors import InputError, prefix_errors, unknown
from ....simulate.formulas.formula import Formula, parse
from ....simulate.formulas.printing import show
from ...config.axes import distinct_formulas, formulas_in
from ...config.grid import require_fine_precision, with_value
from ...config.keys import Keys, require_used
from ...config.point import Point
from ...config.settings import Settings, Text, as_in_formulas
from ...estimation.exact.spelling import as_full_rank
from ...estimation.fits.models import Model, Place, models, variables_in
from ...estimation.language.asked import ALWAYS
from ...estimation.language.question import ask, known_quantities
from ...estimation.language.statement import Statement, read_statement
from ...estimation.look import NO_CONSTANTS
from ...estimation.sides import bound_at
from ...estimation.statistic import Mean
from ...output.figures import style
from ...output.figures.chart import Curves
from ...output.figures.estimates import estimates_plot, fitted_table
from ...output.figures.labels import measured_label
from ...output.outline import CURVES, Outline
from ...output.result import Result
from ...output.tables.columns import MAIN_ESTIMATE, QUESTION_KEYS, REMARK, TRIALS, Column, Role, Schema, grid_keys
from ...output.tables.fits import FIT, fit_notes, fit_table
from ...output.tables.overridden import numbers_as_used, row_as_used
from ...output.tables.rows import Row, cell_row, shared_row
from ...output.tables.table import Table
from ...output.trials import CellTrials
from ...plan import Plan
from .crossing import datum, remarks, threshold
from .ladder import rungs_between, rungs_of_rows
from .node import Node
from .search import Search

if TYPE_CHECKING:
    import pandas as pd

SURE_ROWS = 4  # times n. A search for N goes this far in any case, past the dip that least squares has near N = n
VARIED = Column("vary", Role.KEY, "varied", is_kept=True, is_formula=True)
CHECK = Column("check", Role.KEY, is_formula=True)
THRESHOLD = Schema(
    [*grid_keys(*QUESTION_KEYS), VARIED, MAIN_ESTIMATE, TRIALS], [CHECK, REMARK], most_rows=60, sorts_keys=True
)


@dataclass(frozen=True, eq=False)
class Threshold:
    """The points that differ only in the varied key, and the search along them."""

    statement: Statement
    key: str
    search: Search
    points: list[Point]  # some of them, from both ends of the search

    @cached_property
    def place(self) -> Place:
        """The place of the threshold, which has the keys that stay the same along its search."""
        keys = shared_row([row_as_used(point, self.statement.measurements) for point in self.points])
        if self.key not in ("n", "p", "k"):  # every table has these columns, though they may be empty
            keys = keys.without(self.key)
        first, *others = (point.variables for point in self.points)
        values = {key: value for key, value in first.items() if all(each[key] == value for each in others)}
        values |= numbers_as_used(keys, self.statement.measurements)
        return Place(self.statement.text, keys.typed, values, keys)

    @cached_property
    def trials(self) -> list[tuple[Node, range]]:
        """List the numbers of each node's trials, less those that another node has at the same value."""
        spans, reached = [], dict[Fraction, int]()
        for node in sorted(self.search.tried, key=lambda node: (node.value, node.first)):
            spans.append((node, range(max(node.first, reached.get(node.value, 0)), node.first + node.trials)))
            reached[node.value] = max(node.first + node.trials, reached.get(node.value, 0))
        return [(node, numbers) for node, numbers in spans if numbers]

    @cached_property
    def row(self) -> Row:
        keys: Row = self.place.labels
        counts = [sum(len(each) for other, each in self.trials if other.value == node.value) for node, _ in self.trials]
        return (
            keys
            | {"check": self.statement.text, "vary": self.key}
            | threshold(self.search).columns("estimate", "ci")
            | {"trials": max(counts, default=0)}
            | {"remark": "; ".join(remarks(self.search, self.key)) or None}
        )


def plan(settings: Settings) -> Plan:
    if settings["check"] is None:
        raise InputError("say which inequality, as in check='P(full_rank) >= 0.95'")
    check, laws = parse(settings["check"]), distinct_formulas("fit", settings.values["fit"])
    key, ends = as_in_formulas(settings["vary"].strip()), formulas_in("between", settings.values["between"])
    usual, given = settings.apart_from("check", "vary", "between", "fit")
    keys = Keys.of(usual, given | {key: _first_value(key, ends, usual, given)}, [check, *laws, *ends])

    known = known_quantities(keys)
    statement = read_statement(check, keys, known)
    if len(statement.inequalities) > 1:
        raise InputError("a threshold is that of one inequality, so check takes neither == nor a chain of two")
    question = ask(statement.sides, keys, known, [*ALWAYS, *variables_in([*laws, *ends], keys)])
    _require_variable(key, keys, question.used, usual)
    require_used(given, question.used, "key", usual)
    require_fine_precision(question.grid)
    limits.require_at_most("the number of thresholds", len(question.grid.points), limits.THRESHOLDS)

    lines = [_threshold(statement, question.keys, point, key, ends) for point in question.grid.points]
    lasts = [line.search.node(line.search.rungs[line.search.first_rungs - 1]) for line in lines]
    notes = question.grid.notes + [note for node in lasts for statistic in node.statistics for note in statistic.notes]
    requests = [
        SearchRequest(tuple(each for statistic in node.statistics for each in statistic.experiments), line.search.steps)
        for line, node in zip(lines, lasts, strict=True)
    ]
    tables = {"threshold": THRESHOLD} | ({"fit": FIT} if laws else {})
    cells = [line.place.labels | {"of": statement.text} for line in lines]
    laws_to_fit = models(laws, [line.place for line in lines], keys)
    return Plan(
        requests, partial(_summarise, lines, laws_to_fit, notes), Outline(tables, {"threshold": CURVES}, lambda: cells)
    )


def _first_value(key: str, ends: list[Formula], usual: dict[str, Text], given: dict[str, Text]) -> str:
    """Return the value that the varied key has while the grid of the others is laid out: its upper end, or N = n."""
    if not key.isidentifier():
        raise InputError(f"vary takes the name of one key or variable, not {key!r}")
    if key in given:
        raise InputError(f"{key} is the key that varies, so give its range as between=low,high")
    if key in usual and not (KEYS[key].is_number and KEYS[key].many and key != "seed"):
        raise InputError(f"vary takes a number such as N, p, k or a variable, and not {key}")
    if len(ends) != 2 and (ends or key != "N"):
        raise InputError(f"say where to search for {key} by two values, as in between=0.01,0.5")
    if not ends:
        return "n"
    return f"floor({ends[1].text})" if key in usual and KEYS[key].kind == "whole" else ends[1].text


def _require_variable(key: str, keys: Keys, used: set[str], usual: dict[str, Text]) -> None:
    if key not in used and key not in usual:
        others = [name for name in keys.numbers if name not in (key, *ALWAYS)]
        raise unknown("key, or unused variable, to vary", key, others)
    if key not in used:
        raise InputError(f"the check does not depend on {key}: name another key in vary=")
    for other in filter(keys.is_axis, used - {key}):
        formulas = getattr(keys.axis(other), "formulas", [])
        if any(key in keys.reached(each.names) for each in formulas if each.is_list or other in ALWAYS):
            raise InputError(f"{key} varies, so the values of {other} cannot depend on it in this way")


def _threshold(statement: Statement, keys: Keys, point: Point, key: str, ends: list[Formula]) -> Threshold:
    """Set up the search at one point. Its first rungs are made now, so that their mistakes show before any trial."""
    is_whole = keys.schema(key).kind == "whole"

    followers = [formula for formula in point.axes.values() if formula and key in formula.names]
    is_only_rows = key == "N" and not followers and not point.pattern.takes("N")

    def point_at(value: Fraction) -> Point:
        """Move the point. Where nothing else moves with N, which is usual, its grid need not be laid out again."""
        return point.with_axis(key, int(value)) if is_only_rows and not ends else with_value(keys, point, key, value)

    def make_node(value: Fraction) -> Node:
        with prefix_errors(f"at {key}={show(value)}"):
            return Node(statement, point_at(value), value)

    nodes, errors = dict[Fraction, Node](), []
    further = rungs_between(*_range(ends, point, is_whole), is_whole) if ends else rungs_of_rows(point["n"])
    while further and (ends or len(nodes) < 2 or further[0] <= SURE_ROWS * point["n"]):
        rung = further.pop(0)
        try:
            nodes[rung] = make_node(rung)
        except InputError as error:  # too few rows for the design, or more than the limits allow
            errors.append(error)
    if errors and (ends or len(nodes) < 2):
        raise errors[0]
    points = [node.point for node in nodes.values()]
    for rung in reversed(further):  # a key that follows N may change only far up
        with suppress(InputError):
            row_as_used(far := point_at(rung), statement.measurements)  # an override such as N=2*N may pass a limit
            points.append(far)
            break
    is_quantile = is_only_rows and _is_of_rows_needed(statement, list(nodes.values()), points)
    search = Search(point, make_node, [*nodes, *further], len(nodes), is_whole, nodes, is_quantile)
    return Threshold(statement, key, search, points)


def _is_of_rows_needed(statement: Statement, nodes: list[Node], points: list[Point]) -> bool:
    """Tell whether it compares P(full_rank), from plain trials, with a bound. Neither that nor the design reads N."""
    sampled = [statistic for node in nodes for statistic in node.sampled]
    return (
        len(nodes[0].statistics) == 1
        and not any(isinstance(side, Formula) and "N" in side.names for side in statement.sides)
        and not any(each.changes_keys for each in statement.measurements)
        and all(point.design.has_rows_needed and point.design == points[0].design for point in points)
        and bool(sampled)
        and all(isinstance(each, Mean) and each.method.reads_plain_trials for each in sampled)
        and all(as_full_rank(each.variables[0]) for each in sampled)
    )


def _range(ends: list[Formula], point: Point, is_whole: bool) -> tuple[Fraction, Fraction]:
    with prefix_errors("between"):
        low, high = (Fraction(bound_at(end, point, NO_CONSTANTS)) for end in ends)
    if is_whole:
        low, high = Fraction(math.ceil(low)), Fraction(math.floor(high))
    if not -1e300 < low < high < 1e300:
        raise InputError(f"between must go from a lower value to a higher one, not from {show(low)} to {show(high)}")
    return low, high


def _in_symbols(statement: Statement) -> str:
    [(small, large, is_strict)] = statement.inequalities
    sides = [
        style.formula(side) if isinstance(side, Formula) else measured_label(side) or "…" for side in statement.sides
    ]
    sign = ("<" if is_strict else r"\leq") if small < large else (">" if is_strict else r"\geq")
    return f"{sides[0]} ${sign}$ {sides[1]}"


@dataclass(frozen=True)
class _LaterCell(CellTrials):
    first: int = 0

    def frame(self) -> "pd.DataFrame":
        frame = super().frame()
        return frame.assign(trial=frame["trial"] + self.first)


def _cell(node: Node, numbers: range, store: Store) -> CellTrials:
    methods = [(method, len(numbers)) for statistic in node.sampled for method in statistic.methods]
    own = LaterTrials(store, node.experiments, numbers.start)
    return _LaterCell(cell_row(node.point), own, methods, first=numbers.start)


def _summarise(lines: list[Threshold], laws: list[Model], notes: list[str], store: Store, counts: Counts) -> Result:
    tables = {"threshold": Table.of(THRESHOLD, (line.row for line in lines))}
    data = {line.place: datum(line.search, store) for line in lines} if laws else {}
    fits = [(model, model.fitted(data, store)) for model in laws]
    if fits:
        tables["fit"] = fit_table(fits)
    key, text = lines[0].key, lines[0].statement.text
    caption = f"The value of {key} at the boundary of {text}. Points are estimates, with their intervals."
    is_about_choosing = "optimizer" in tables["threshold"]
    labels = style.AXIS_LABELS | (style.CHOICE_LABELS if is_about_choosing else {})
    ylabel = f"{labels.get(key) or style.name_label(key)} at which\n{_in_symbols(lines[0].statement)}"
    drawn = fitted_table(THRESHOLD, {line.place: line.row for line in lines}, fits)
    chart = Curves("", "estimate", ylabel, ["optimizer"])
    plot = estimates_plot("threshold", caption, drawn, chart, fits, is_scaling=True)
    cells = [_cell(node, numbers, store) for line in lines for node, numbers in line.trials]
    return Result(tables, [plot], notes + fit_notes(fits), sources=dict.fromkeys(tables, cells) if cells else {})
