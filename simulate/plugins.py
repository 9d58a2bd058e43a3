"""A user's function, named as `path/to/file.py:function`. It travels to workers as source, so they need no file."""

import sys
import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from types import ModuleType
from typing import Any, ClassVar

from .errors import InputError, PluginError, unknown
from .files import read_text


@dataclass(frozen=True)
class Plugin:
    is_user_code: ClassVar[bool] = True

    path: str = field(compare=False)
    source: str = field(repr=False)
    function_name: str

    @property
    def name(self) -> str:
        return f"{self.path}:{self.function_name}"

    @property
    def function(self) -> Callable[..., Any]:
        function: Callable[..., Any] = getattr(_module(self.path, self.source), self.function_name)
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
        module = _module(path, source)
    except (Exception, SystemExit) as error:
        raise InputError(f"cannot load {path}: {type(error).__name__}: {error}") from None
    functions = [key for key, value in vars(module).items() if callable(value)]
    if function_name not in functions:
        raise unknown(f"function in {path}", function_name, functions)
    return Plugin(path, source, function_name)


@cache
def _module(path: str, source: str) -> ModuleType:
    module = ModuleType(f"learnopt_plugin_{Path(path).stem}")
    module.__file__ = path
    sys.modules[module.__name__] = module  # dataclasses and pickle look a class's module up here
    exec(compile(source, path, "exec"), vars(module))
    return module
