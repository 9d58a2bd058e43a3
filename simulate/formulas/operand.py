"""What an operation of a formula is, and how its arguments choose which of its forms computes it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar

from flint import fmpq

from ..theory.reals import WorkingPrecision

# A comparison is the set of signs of x − y at which it is true.
COMPARISONS = {"<": {-1}, "<=": {-1, 0}, ">": {1}, ">=": {0, 1}, "==": {0}, "!=": {-1, 1}}


@dataclass(frozen=True)
class Operation:
    """An operator or function, with a form for each kind of number. `operations.py` has the table of them."""

    name: str
    arities: tuple[int, ...]
    exact: Callable[..., Any]  # takes the working precision, and rationals or balls
    span: Callable[..., Any]  # takes the working precision, this operation, and `Span`s
    floats: Callable[..., Any] | None  # takes `Floats`. None where no bound on its rounding error is known
    array: Callable[..., Any]  # takes NumPy's arrays


class Operand:
    """A formula can be evaluated on these, as on numbers. Where kinds meet, that of highest `rank` computes."""

    rank: ClassVar[int] = 0

    @staticmethod
    def apply(work: WorkingPrecision, operation: Operation, arguments: Sequence[Any]) -> Any:
        raise NotImplementedError


def apply(work: WorkingPrecision, operation: Operation, *arguments: Any) -> Any:
    """Carry out one operation. A truth value counts as 0 or 1, and `if` takes one and its two results."""
    if len(arguments) not in operation.arities or any(isinstance(argument, list) for argument in arguments):
        raise TypeError
    arguments = tuple(fmpq(int(x)) if isinstance(x, bool) else x for x in arguments)
    if operation.name == "if" and not isinstance(arguments[0], Operand):  # the result not chosen must not blur it
        return operation.exact(work, *arguments)
    if special := [argument for argument in arguments if isinstance(argument, Operand)]:
        return max(special, key=lambda operand: operand.rank).apply(work, operation, arguments)
    result = operation.exact(work, *arguments)
    return result if isinstance(result, bool) else work.kept(result)
