"""Unbiased estimates of rare failures of rank. `mixture` has the method, and docs/statistics.md its limits."""
