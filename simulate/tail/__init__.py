"""Unbiased estimates of rare failures of rank. `experiment` has the method, and docs/tail.md its limits."""
