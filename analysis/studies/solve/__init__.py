"""study=solve: each element's gain, and the elements to choose, from a user's own observations."""

from .study import plan

__all__ = ["plan"]
