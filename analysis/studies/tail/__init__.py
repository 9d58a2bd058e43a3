"""study=tail: the probability of an event that is far too rare to see. By default that is the failure of full rank."""

from .study import plan

__all__ = ["plan"]
