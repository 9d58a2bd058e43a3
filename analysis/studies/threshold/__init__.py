"""study=threshold: the value of a key at which an inequality starts, or ceases, to hold."""

from .study import plan

__all__ = ["plan"]
