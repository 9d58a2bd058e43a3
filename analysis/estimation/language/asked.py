"""The keys `of` and `fit` of a run: what is to be measured, each over its own grid, and the laws to fit."""

from collections.abc import Mapping
from dataclasses import dataclass

from ....simulate import limits
from ....simulate.formulas.formula import Formula
from ...config.axes import distinct_formulas
from ...config.keys import Keys, require_used
from ...config.point import Point
from ...config.settings import OF_THE_RUN, Settings, Text
from ..fits.models import variables_in
from .combination import Combination, read_side
from .measurement import read_measurement
from .question import Question, ask, known_quantities

ALWAYS = "seed", "trials", "confidence", "precision"  # the keys that count as used, whatever is measured


@dataclass(frozen=True)
class Asked:
    keys: Keys
    laws: list[Formula]
    questions: list[Question]
    points: list[tuple[Combination, bool, Point]]  # each with what is measured there, and whether that is bare

    @property
    def notes(self) -> list[str]:
        return [note for question in self.questions for note in question.grid.notes]


def read_asked(settings: Settings, defaults: Mapping[str, Text]) -> Asked:
    formulas, laws = (distinct_formulas(key, settings.values[key]) for key in ("of", "fit"))
    usual = {key: text for key, text in defaults.items() if key not in (*OF_THE_RUN, "of", "fit")}
    _, given = settings.apart_from("of", "fit")
    keys = Keys.of(usual, given, [*formulas, *laws])
    known = known_quantities(keys)

    sides = [read_side(formula, keys, known) for formula in formulas]
    measured = [Combination.of(read_measurement(x, keys, known)) if isinstance(x, Formula) else x for x in sides]
    always = [*ALWAYS, *variables_in(laws, keys)]
    if any("objective" in each.reads(keys.variables) for of in measured for each in of.measurements):
        always += "objective", "format"  # one command has one n and one usual density, and the objective sets both
    questions = [ask([of], keys, known, always) for of in measured]
    require_used(given, {key for question in questions for key in question.used}, "key", usual)
    what = "the number of measurements"
    limits.require_at_most(what, sum(question.least_size for question in questions), limits.GRID_POINTS)
    limits.require_at_most(what, sum(len(question.grid.points) for question in questions), limits.GRID_POINTS)
    points = [
        (of, isinstance(side, Formula), point)
        for side, of, question in zip(sides, measured, questions, strict=True)
        for point in question.grid.points
    ]
    return Asked(keys, laws, questions, points)
