"""study=claims: a verdict for each inequality, from the best evidence at each point of its grid."""

from .study import plan

__all__ = ["plan"]
