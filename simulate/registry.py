"""Names, and where the objects that they stand for are defined."""

from collections.abc import Iterator, Mapping
from functools import cache
from pkgutil import resolve_name
from typing import TypeVar

from .errors import unknown

Item = TypeVar("Item")
_resolve = cache(resolve_name)


class Registry(Mapping[str, Item]):
    """An entry is imported when it is first used, so that `--help` can list the names without loading numba."""

    def __init__(self, what: str, package: str | None, places: dict[str, str]) -> None:
        """A place is `module:attribute`, within the package."""
        self.what = what
        self._places = {name: f"{package}.{place}" for name, place in places.items()}

    def __getitem__(self, name: str) -> Item:
        entry: Item = _resolve(self._places[name])
        return entry

    def __iter__(self) -> Iterator[str]:
        return iter(self._places)

    def __len__(self) -> int:
        return len(self._places)

    def find(self, name: str) -> Item:
        """Return the entry that a user named, or refuse the name and suggest the nearest."""
        if name not in self._places:
            raise unknown(self.what, name, self)
        return self[name]
