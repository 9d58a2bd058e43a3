"""A user's function, named as `path/to/file.py:function`.

It travels to workers as source, with the modules beside it that it imports, so they need no file.
"""

import dis
import inspect
import traceback
from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from fractions import Fraction
from functools import lru_cache
from pathlib import Path
from typing import Any, ClassVar, Self

from ..errors import InputError, PluginError, unknown
from ..files import read_text
from .neighbours import Sources, load_module, neighbours_of

# The parameters that each kind of plug-in starts with. Any further one receives a variable or a key.
SIGNATURES = {
    "design": ("rng", "count", "n", "p", "k"),
    "matrix": ("rng", "N", "n"),
    "objective": ("rng", "n"),
    "optimizer": ("A", "b", "budget", "rng"),
    "quantity": ("A", "rng"),
}
OF_THE_TRIAL = "b", "f", "chosen"  # a quantity's further parameter of such a name receives that part of the trial


@dataclass(frozen=True)
class Plugin:
    is_user_code: ClassVar[bool] = True

    path: str = field(compare=False)
    source: str = field(repr=False)
    function_name: str
    neighbours: Sources | None = field(default=None, repr=False)
    arguments: tuple[tuple[str, Any], ...] | None = None  # of its further parameters
    role: str = field(default="", compare=False)  # one of SIGNATURES

    @property
    def name(self) -> str:
        return f"{self.path}:{self.function_name}"

    @property
    def function(self) -> Callable[..., Any]:
        function: Callable[..., Any] = getattr(load_module(self.path, self.source, self.neighbours), self.function_name)
        return function

    def __call__(self, *leading: Any, **of_the_trial: Any) -> Any:
        return self.function(*leading, **dict(self.arguments or ()), **of_the_trial)

    @property
    def for_streams(self) -> object:
        """Return what names its random streams. All values of its variables see the same random numbers."""
        return replace(self, neighbours=None, arguments=None)

    def reads(self, variables: Collection[str]) -> list[str]:
        """Return the names that it receives. A built-in key reaches only a parameter without a default."""
        further = (each for each in _further_parameters(self, self.role) if each.name not in self.sees(variables))
        return [each.name for each in further if each.name in variables or each.default is each.empty]

    def sees(self, variables: Collection[str]) -> list[str]:
        """Return the parts of the trial that it receives. A variable or a default of that name comes first."""
        required = [each.name for each in _further_parameters(self, self.role) if each.default is each.empty]
        return [name for name in OF_THE_TRIAL if self.role == "quantity" and name in required and name not in variables]

    def may_use(self, parameter: str) -> bool:
        """Tell whether its code mentions this parameter of its signature. Any callable but a plain function may."""
        function, place = self.function, SIGNATURES[self.role].index(parameter)
        if not inspect.isfunction(function) or place >= function.__code__.co_argcount:
            return True
        name = function.__code__.co_varnames[place]
        operands = (step.argval for step in dis.get_instructions(function) if step.opcode in dis.haslocal + dis.hasfree)
        return any(name in (each if isinstance(each, tuple) else (each,)) for each in operands)

    def keeps_defaults(self, variables: Collection[str]) -> list[str]:
        """Return the further parameters that receive nothing."""
        received = [*self.reads(variables), *self.sees(variables)]
        return [each.name for each in _further_parameters(self, self.role) if each.name not in received]

    def bound(self, values: Mapping[str, Any]) -> Self:
        """Return the plug-in with these values for the names that it reads."""
        further = (each for each in _further_parameters(self, self.role) if each.name in values)
        return replace(self, arguments=tuple((each.name, self._argument(each, values)) for each in further) or None)

    def _argument(self, parameter: inspect.Parameter, values: Mapping[str, Any]) -> Any:
        """A whole number comes as an int, unless the parameter has a float as its default or its type."""
        name, value = parameter.name, values[parameter.name]
        if value is None:
            raise InputError(f"the plug-in {self.name} has the parameter {name}, which has no value: give {name}=")
        if not isinstance(value, int | Fraction):
            return getattr(value, "name", value)
        wants_float = isinstance(parameter.default, float) or parameter.annotation in (float, "float")
        if value.denominator == 1 and not wants_float:
            return int(value)
        if not -1e308 < value < 1e308:
            raise InputError(f"{name} is too large for the float that the plug-in {self.name} would receive")
        return float(value)

    @contextmanager
    def reporting_failures(self, trial: int) -> Iterator[None]:
        """Report whatever is raised inside as this plug-in's failure in this trial, with its own frames alone."""
        try:
            yield
        except (Exception, SystemExit) as error:
            report = traceback.TracebackException.from_exception(error)
            own = [frame for frame in report.stack if frame.filename == self.path]
            report.stack = traceback.StackSummary.from_list(
                [(self.path, frame.lineno or 1, frame.name, self.line_of(frame)) for frame in own]
            )
            trace = "".join(report.format(chain=False)).rstrip()
            raise PluginError(f"the plug-in {self.name} failed in trial {trial}:\n{trace}", trial) from None

    def line_of(self, frame: traceback.FrameSummary) -> str | None:
        return self.source.splitlines()[(frame.lineno or 1) - 1]


@lru_cache(maxsize=256)
def _further_parameters(plugin: Plugin, role: str) -> list[inspect.Parameter]:
    try:
        parameters = list(inspect.signature(plugin.function).parameters.values())
    except ValueError:  # a compiled function may not tell
        return []
    positional = [each for each in parameters if each.kind in (each.POSITIONAL_ONLY, each.POSITIONAL_OR_KEYWORD)]
    keywords = [each for each in parameters if each.kind == each.KEYWORD_ONLY]
    return [each for each in positional[len(SIGNATURES[role]) :] if each.kind != each.POSITIONAL_ONLY] + keywords


class Named(str):
    """The name of a function from Python. It carries its plug-in through a run's keys, which are text."""

    plugin: Plugin


def is_plugin(name: str) -> bool:
    return isinstance(name, Named) or name.rpartition(":")[0].endswith(".py")


def load_plugin(name: str, role: str) -> Plugin:
    if isinstance(name, Named):
        return replace(name.plugin, role=role)
    if not is_plugin(name):
        signature = f"function({', '.join(SIGNATURES[role])})"
        raise InputError(f"write {role}=file.py:function, where the file defines {signature}, not {role}={name}")
    path, _, function_name = name.rpartition(":")
    source = read_text(path)
    try:
        neighbours = neighbours_of(Path(path).expanduser(), source) or None
        module = load_module(path, source, neighbours)
    except (Exception, SystemExit) as error:
        raise InputError(f"cannot load {path}: {type(error).__name__}: {error}") from None
    functions = [key for key, value in vars(module).items() if callable(value)]
    if function_name not in functions:
        raise unknown(f"function in {path}", function_name, functions)
    return Plugin(path, source, function_name, neighbours, role=role)
