"""study=measure: any measurement over any grid, with its interval, and the distribution of a bare expression."""

from .study import plan

__all__ = ["plan"]
