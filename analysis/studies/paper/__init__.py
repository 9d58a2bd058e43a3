"""study=paper: the named runs of a file, on one pool and one store, as the figures, tables and numbers of a paper."""

from .study import plan

__all__ = ["plan"]
