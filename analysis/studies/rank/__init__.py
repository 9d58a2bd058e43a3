"""study=rank: the probability of full rank against N, the rows needed, and why rank fails."""

from .study import plan

__all__ = ["plan"]
