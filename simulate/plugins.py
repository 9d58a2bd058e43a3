"""A user's function, named as `path/to/file.py:function`.

It travels to workers as source, with the modules beside it that it imports, so they need no file.
"""

import ast
import builtins
import sys
import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cache
from importlib.metadata import packages_distributions
from pathlib import Path
from types import ModuleType
from typing import Any, ClassVar

from .errors import InputError, PluginError, unknown
from .files import read_text

Sources = tuple[tuple[str, str], ...]  # the names and the texts of modules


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
        function: Callable[..., Any] = getattr(_module(self.path, self.source, self.neighbours), self.function_name)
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
        neighbours = tuple(sorted(_neighbours(Path(path).expanduser(), source, {}).items())) or None
        module = _module(path, source, neighbours)
    except (Exception, SystemExit) as error:
        raise InputError(f"cannot load {path}: {type(error).__name__}: {error}") from None
    functions = [key for key, value in vars(module).items() if callable(value)]
    if function_name not in functions:
        raise unknown(f"function in {path}", function_name, functions)
    return Plugin(path, source, function_name, neighbours)


def _neighbours(path: Path, source: str, found: dict[str, str]) -> dict[str, str]:
    """The modules beside a file that it imports, and those that they import. An installed one comes first."""
    for node in ast.walk(ast.parse(source, path)):
        names = [alias.name for alias in node.names] if isinstance(node, ast.Import) else []
        if isinstance(node, ast.ImportFrom) and node.module:
            names = [node.module]
        for name in names:
            file = path.with_name(f"{name}.py")
            if name not in found and file.is_file() and name not in _installed():
                found[name] = read_text(file)
                _neighbours(file, found[name], found)
    return found


@cache
def _installed() -> set[str]:
    return {*sys.stdlib_module_names, *packages_distributions()}


@cache
def _module(path: str, source: str, neighbours: Sources | None) -> ModuleType:
    """Each plug-in has its own copies of its neighbours, since two folders may both have a `helpers.py`."""
    sources = dict(neighbours or ())
    loaded: dict[str, ModuleType] = {}

    def load(file: Path, text: str) -> ModuleType:
        module = loaded[file.stem] = ModuleType(f"learnopt_plugin_{file.stem}")
        vars(module).update(__file__=str(file), __builtins__=vars(builtins) | {"__import__": find})
        sys.modules[module.__name__] = module  # dataclasses and pickle look a class's module up here
        exec(compile(text, path if text is source else file, "exec"), vars(module))
        return module

    def find(name: str, *arguments: Any, **keywords: Any) -> ModuleType:
        if name not in sources:
            return __import__(name, *arguments, **keywords)
        return loaded.get(name) or load(Path(path).with_name(f"{name}.py"), sources[name])

    folder = str(Path(path).expanduser().resolve().parent)
    if folder not in sys.path:
        sys.path.append(folder)  # for a package beside it, which does not travel
    return load(Path(path), source)
