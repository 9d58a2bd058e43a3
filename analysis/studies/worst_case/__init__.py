"""study=worst_case: the least ratio of ranking by average weight, with endless samples, on any submodular f."""

from .study import plan

__all__ = ["plan"]
