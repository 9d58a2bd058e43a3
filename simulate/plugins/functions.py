"""A function that is given from Python in place of a plug-in's file.

Its identity is its pickle: its code, and the defaults, closure and globals that it uses. cloudpickle would write only
the name of what can be imported, and an edit would go unseen. So the user's own modules are pickled by value.
"""

import dis
import hashlib
import io
import pickle
import re
import site
import sys
import sysconfig
import traceback
import uuid
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cache, lru_cache
from numbers import Number
from pathlib import Path
from types import CodeType, FunctionType, ModuleType
from typing import Any

import cloudpickle

from ..process_state import exclusive
from .neighbours import installed
from .plugin import Named, Plugin

LIBRARIES = (sysconfig.get_path("stdlib"), *site.getsitepackages(), site.getusersitepackages())
TRACKING_ID = re.compile("[0-9a-f]{32}")  # the random name that cloudpickle gives a class in each process


@dataclass(frozen=True)
class PythonFunction(Plugin):
    """A plug-in given from Python. Its `source` is a hash of its content."""

    title: str = field(default="", compare=False)
    snapshot: bytes | Callable[..., Any] = field(default=b"", compare=False, repr=False)  # its pickle, if it has one

    @property
    def name(self) -> str:
        return self.title

    @property
    def function(self) -> Callable[..., Any]:
        return _unpickled(self.snapshot) if isinstance(self.snapshot, bytes) else self.snapshot

    @property
    def for_streams(self) -> object:
        return self.function_name  # a pickle differs between versions of Python, and its trials should not

    def line_of(self, frame: traceback.FrameSummary) -> str | None:
        return frame.line


def name_function(function: Callable[..., Any], taken: list[str]) -> Named:
    """Return a name such as python:pick, which is none of those that are `taken`."""
    inner = getattr(function, "func", function)  # of a partial
    own_name = getattr(inner, "__name__", type(inner).__name__)
    title = f"python:{own_name}"
    name = Named(f"{title}_{len(taken) + 1}" if title in taken else title)
    snapshot: Any = function
    try:
        with exclusive("cloudpickle"), _own_modules_by_value():
            snapshot = _pickled(_Pickler, function)
            content = hashlib.sha256(_pickled(_ContentPickler, function)).hexdigest()
    except Exception as error:  # an object may raise anything when it is pickled
        warnings.warn(f"the trials of {name} are not reused, since its content cannot be told: {error}", stacklevel=1)
        content = uuid.uuid4().hex
    path = getattr(getattr(inner, "__code__", None), "co_filename", "")
    name.plugin = PythonFunction(path, content, own_name, title=str(name), snapshot=snapshot)
    return name


@lru_cache(maxsize=16)
def _unpickled(snapshot: bytes) -> Callable[..., Any]:
    function: Callable[..., Any] = pickle.loads(snapshot)
    return function


class _Pickler(cloudpickle.Pickler):  # type: ignore[misc]
    """A few objects ask to be pickled by name. Of the user's own, a cached function goes by value, and others fail."""

    def reducer_override(self, part: Any) -> Any:
        if not _is_own_and_goes_by_name(part):
            return super().reducer_override(part)
        if not hasattr(part, "cache_info"):
            raise pickle.PicklingError(f"{part.__qualname__} can be pickled only by its name")
        return cache, (part.__wrapped__,)


def _is_own_and_goes_by_name(part: Any) -> bool:
    if isinstance(part, FunctionType | type) or not callable(part) or not hasattr(part, "__qualname__"):
        return False
    home = getattr(part, "__module__", None) or ""
    is_own = home == "__main__" or _is_own(home, sys.modules.get(home))
    return is_own and isinstance(part.__reduce__(), str)


def _pickled(pickler: type[_Pickler], part: Any) -> bytes:
    file = io.BytesIO()
    pickler(file).dump(part)
    return file.getvalue()


class _ContentPickler(_Pickler):
    """Leaves out what differs between processes: where code stands, random names, and the order within a set.

    A notebook gives each cell another file in each kernel. Such a pickle is only hashed, and never loaded.
    """

    def persistent_id(self, part: Any) -> Any:
        if type(part) in (set, frozenset) and len(part) > 1 and not all(map(_has_a_fixed_hash, part)):
            return type(part).__name__, sorted(_pickled(_ContentPickler, member) for member in part)
        return None

    def reducer_override(self, part: Any) -> Any:
        if type(part).__module__.startswith("numba.") and hasattr(part, "py_func"):
            return tuple, ((part.py_func, part.targetoptions),)
        if not isinstance(part, CodeType):
            reduced = super().reducer_override(part)
            if not isinstance(part, type) or reduced is NotImplemented:
                return reduced
            make, arguments, *state = reduced
            return make, tuple(each for each in arguments if not TRACKING_ID.fullmatch(str(each))), *state
        for step in dis.get_instructions(part):
            if step.opname == "IMPORT_NAME" and step.argval.split(".")[0] not in {*installed(), "learnopt"}:
                raise pickle.PicklingError(f"it imports {step.argval} only when it runs")
        return self.dispatch_table[CodeType](part.replace(co_filename="", co_firstlineno=1, co_linetable=b""))


def _has_a_fixed_hash(member: Any) -> bool:
    return all(map(_has_a_fixed_hash, member)) if isinstance(member, tuple | frozenset) else isinstance(member, Number)


@contextmanager
def _own_modules_by_value() -> Iterator[None]:
    already = cloudpickle.list_registry_pickle_by_value()
    own = [module for name, module in list(sys.modules.items()) if name not in already and _is_own(name, module)]
    for module in own:
        cloudpickle.register_pickle_by_value(module)
    try:
        yield
    finally:
        for module in own:
            cloudpickle.unregister_pickle_by_value(module)


def _is_own(name: str, module: Any) -> bool:
    """Tell whether a module is Python source that no installed package holds."""
    if type(module) is not ModuleType or name != module.__name__ or name.split(".")[0] == "learnopt":
        return False
    file = vars(module).get("__file__") or ""
    if not file.endswith(".py") or file.startswith(LIBRARIES):
        return False
    depth = name.count(".") + file.endswith("__init__.py")
    folders = Path(file).resolve().parents
    return depth >= len(folders) or name.split(".")[0] not in _installed_in(folders[depth])


@cache
def _installed_in(folder: Path) -> set[str]:
    """Return the packages that an installer has put into a folder, such as one on PYTHONPATH."""
    lines = (line for record in folder.glob("*.dist-info/RECORD") for line in record.read_text("utf-8").splitlines())
    return {re.split("[/.,]", line)[0] for line in lines}
