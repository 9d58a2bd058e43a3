"""Runs a plug-in's source with the modules and packages beside it, which are carried as text.

Each plug-in has its own copies of them, since two folders may both have a `helpers.py`.
"""

import ast
import builtins
import sys
from collections.abc import Iterator
from functools import cache
from importlib.metadata import packages_distributions
from importlib.util import resolve_name
from pathlib import Path
from types import ModuleType
from typing import Any

from ..files import read_text
from ..process_state import exclusive

Sources = tuple[tuple[str, str], ...]  # paths from the plug-in's folder, and their texts


def neighbours_of(path: Path, source: str) -> Sources:
    """Return the files beside a plug-in that it imports, directly or not. An installed module comes first."""
    found: dict[str, str] = {}
    waiting = [source]
    while waiting:
        for name in _imported(waiting.pop()):
            for file in [*path.parent.glob(f"{name}.py"), *path.parent.glob(f"{name}/**/*.py")]:
                place = file.relative_to(path.parent).as_posix()
                if place not in found and name not in installed():
                    found[place] = read_text(file)
                    waiting.append(found[place])
    return tuple(sorted(found.items()))


def _imported(source: str) -> Iterator[str]:
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.Import):
            yield from (alias.name.split(".")[0] for alias in node.names)
        elif isinstance(node, ast.ImportFrom) and node.module and not node.level:
            yield node.module.split(".")[0]


@cache
def installed() -> set[str]:
    return {*sys.stdlib_module_names, *packages_distributions()}


def load_module(path: str, source: str, neighbours: Sources | None) -> ModuleType:
    with exclusive("plugins"):  # so that two threads do not both run the file
        return _loaded(path, source, neighbours)


@cache
def _loaded(path: str, source: str, neighbours: Sources | None) -> ModuleType:
    return _Importer(Path(path).parent, neighbours or ()).run(Path(path).stem, path, source)


class _Importer:
    def __init__(self, folder: Path, neighbours: Sources) -> None:
        self.folder, self.texts = folder, dict(neighbours)
        self.loaded: dict[str, ModuleType] = {}

    def run(self, name: str, file: str, text: str) -> ModuleType:
        module = self.loaded[name] = ModuleType(f"learnopt_plugin_{name}")
        package = name if file.endswith("__init__.py") else name.rpartition(".")[0]
        vars(module).update(__file__=file, __package__=package, __builtins__=vars(builtins) | {"__import__": self})
        sys.modules[module.__name__] = module  # dataclasses and pickle look a class's module up here
        exec(compile(text, file, "exec"), vars(module))
        return module

    def __call__(self, name: str, globals: Any = None, locals: Any = None, fromlist: Any = (), level: int = 0) -> Any:
        """Import as Python's `__import__` does, but from the carried texts where they have the module."""
        if level:
            name = resolve_name("." * level + name, globals["__package__"])
        if not self._has(name):
            return __import__(name, globals, locals, fromlist)
        module = self._load(name)
        for item in fromlist or ():
            if self._has(f"{name}.{item}"):
                self._load(f"{name}.{item}")
        return module if fromlist else self._load(name.split(".")[0])

    def _has(self, name: str) -> bool:
        stem = name.replace(".", "/")
        return any(place == f"{stem}.py" or place.startswith(f"{stem}/") for place in self.texts)

    def _load(self, name: str) -> ModuleType:
        parent, _, last = name.rpartition(".")
        package = self._load(parent) if parent else None
        if name not in self.loaded:
            stem = name.replace(".", "/")
            place = f"{stem}.py" if f"{stem}.py" in self.texts else f"{stem}/__init__.py"
            module = self.run(name, str(self.folder / place), self.texts.get(place, ""))
            if package:
                setattr(package, last, module)
        return self.loaded[name]
