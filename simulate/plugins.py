"""A user's function, named as `path/to/file.py:function`.

It travels to workers as source, with the modules beside it that it imports, so they need no file.
"""

import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, ClassVar

from .errors import InputError, PluginError, unknown
from .files import read_text
from .neighbours import Sources, load_module, neighbours_of


@dataclass(frozen=True)
class Plugin:
    is_user_code: ClassVar[bool] = True

    path: str = field(compare=False)
    source: str = field(repr=False)
    function_name: str
    neighbours: Sources | None = field(default=None, repr=False)

    @property
    def name(self) -> str:
        return f"{self.path}:{self.function_name}"

    @property
    def function(self) -> Callable[..., Any]:
        function: Callable[..., Any] = getattr(load_module(self.path, self.source, self.neighbours), self.function_name)
        return function

    @contextmanager
    def blamed(self, trial: int) -> Iterator[None]:
        """Report whatever is raised inside as this plug-in's failure in this trial, with its own frames alone."""
        try:
            yield
        except (Exception, SystemExit) as error:
            report = traceback.TracebackException.from_exception(error)
            lines = self.source.splitlines()
            own = [frame for frame in report.stack if frame.filename == self.path]
            report.stack = traceback.StackSummary.from_list(
                [(self.path, frame.lineno or 1, frame.name, lines[(frame.lineno or 1) - 1]) for frame in own]
            )
            trace = "".join(report.format(chain=False)).rstrip()
            raise PluginError(f"the plug-in {self.name} failed in trial {trial}:\n{trace}", trial) from None


def is_plugin(name: str) -> bool:
    return name.rpartition(":")[0].endswith(".py")


def load_plugin(name: str) -> Plugin:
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
    return Plugin(path, source, function_name, neighbours)
